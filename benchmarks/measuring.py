"""Clocks and tables for the benchmarks."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __str__(self) -> str:
        lines = (f"| {' | '.join(row)} |" for row in [self.header, ["---"] * len(self.header), *self.rows])
        return "\n".join([f"### {self.title}", "", *lines, ""])


class Process(NamedTuple):
    seconds: float
    peak_mb: float
    """Of the largest single process."""
    output: str


def best_of(repeats: int, work: Callable[[], object]) -> float:
    """The shortest of several wall-clock times, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def python(*arguments: object, cores: int | None = None) -> Process:
    """Runs Python in a fresh process and an empty folder, on Linux held to that many cores."""
    allowed = sorted(os.sched_getaffinity(0))[:cores] if cores and sys.platform == "linux" else None
    with tempfile.TemporaryDirectory() as folder, Path(folder, "output").open("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=folder,
            stdout=output,
            preexec_fn=(lambda: os.sched_setaffinity(0, allowed)) if allowed else None,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        output.seek(0)
        return Process(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output.read())


def command(*arguments: object, cores: int | None = None) -> Process:
    return python("-m", "attnframe", *arguments, cores=cores)


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}" if seconds / size < 999 else f"{seconds / size:.0f} {unit}"
    return f"{seconds * 1e6:.3g} µs"
