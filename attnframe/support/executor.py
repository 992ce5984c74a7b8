"""Spreads work over cores or over a cluster, with the same code for both."""

import functools
import itertools
import math
import os
import pickle
import signal
import sys
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from typing import Any, Self

import cloudpickle

from attnframe.support import code_identity, progress, threads
from attnframe.support.errors import AttnframeError, UsageError

_THREAD_SETTINGS = (
    *(f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "BLIS")),
    *("OPENCV_FOR_THREADS_NUM", "POLARS_MAX_THREADS", "VECLIB_MAXIMUM_THREADS"),
)
_MAX_WORKERS = 1024
_IDLE_TIMEOUT_S = 120


class Executor:
    """Workers start on first use, are spawned on every platform, and stay warm between calls.

    Args:
        workers: Processes on this machine. Unset: one for each core. 1 works in this process, on one core.
        scheduler: The address of a Dask scheduler, whose workers see the same files, to use instead.
    """

    def __init__(self, workers: int | None = None, scheduler: str | None = None) -> None:
        if workers is not None and not 1 <= workers <= _MAX_WORKERS:
            raise UsageError(f"workers should lie between 1 and {_MAX_WORKERS}, not {workers}.")
        self._workers = workers
        self.scheduler = scheduler
        self._pool: _Processes | _Cluster | None = None

    @property
    def workers(self) -> int:
        return self._workers or cores()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if self._pool:
            self._pool.close(abort=failure is not None)
        self._pool = None

    def map[Item, Value](
        self,
        function: Callable[[Item], Value],
        items: Iterable[Item],
        description: str | None = None,
        crashed: Callable[[Item], Value] | None = None,
    ) -> Iterator[Value]:
        """`function` of each item, in order. `crashed` gives the value for an item that kills its worker."""
        items = list(items)
        alone = not self.scheduler and ((len(items) <= 1 and not self._pool) or self.workers == 1)
        # One item needs no count of the cores, which is slow to get: OpenCV has its own.
        share = 1 if self._workers == 1 or len(items) > 1 else threads.spare_cores()
        with progress.bar(description, len(items)) as bar, threads.at_most(share) if alone else nullcontext():
            for value in map(function, items) if alone else self._spread(function, items, crashed):
                if bar:
                    bar.advance()
                yield value

    def _spread[Item, Value](
        self, function: Callable[[Item], Value], items: list[Item], crashed: Callable[[Item], Value] | None
    ) -> Iterator[Value]:
        pool = self._pool = self._pool or (_Cluster(self.scheduler) if self.scheduler else _Processes(self.workers))
        # Marked, so that a warm worker keeps nothing that a stage derived from files in an earlier call.
        packed = cloudpickle.dumps((function, uuid.uuid4()))
        waiting = iter(items)
        running: deque[tuple[Item, Any]] = deque()

        def submit(item: Item) -> Any:
            return pool.submit(packed, cloudpickle.dumps(item))

        def alone(item: Item) -> Value:
            try:
                return pickle.loads(submit(item).result())
            except pool.crash as error:
                if crashed is None:
                    raise AttnframeError("A worker crashed or ran out of memory. Try fewer --workers.") from error
                return crashed(item)

        while True:
            # Only a few are under way at a time, so that memory does not grow with the work.
            running += [(item, submit(item)) for item in itertools.islice(waiting, pool.backlog() - len(running))]
            if not running:
                return
            try:
                value = pickle.loads(running[0][1].result())
            except pool.crash:
                # Any of those under way may be the cause, so each is tried on its own.
                while running:
                    yield alone(running.popleft()[0])
            else:
                running.popleft()
                yield value


def cores() -> int:
    """Those that this process may use, within its affinity and a container's quota."""
    import loky

    return int(loky.cpu_count())


class _Processes:
    """Loky's workers need no `if __name__ == "__main__"` in the caller's script, and serve notebooks too."""

    def __init__(self, workers: int) -> None:
        import loky

        self.crash = loky.BrokenProcessPool
        self._workers = workers
        # Libraries that each use every core in every worker run many times slower.
        settings = dict.fromkeys(_THREAD_SETTINGS, str(max(1, cores() // workers)))
        # Loky would take a loaded network for a leak and restart the worker, which then has to load it again.
        settings["LOKY_MAX_MEMORY_LEAK_SIZE"] = "1e15"
        # Workers outlive a call, so they are replaced when the settings that they inherited change.
        inherited = {name: value for name, value in os.environ.items() if name.startswith(("ATTNFRAME_", "HF_"))}
        inherited["ATTNFRAME_RELOADS"] = str(code_identity.reloads)
        self._executor = functools.partial(
            loky.get_reusable_executor,
            workers,
            timeout=_IDLE_TIMEOUT_S,
            initializer=_start_worker,
            initargs=(os.getpid(), os.getcwd()),
            env=settings | inherited,
        )

    def backlog(self) -> int:
        return 8 * self._workers

    def submit(self, function: bytes, item: bytes) -> Any:
        return self._executor().submit(_call, function, item)

    def close(self, abort: bool) -> None:
        if abort:
            self._executor().shutdown(kill_workers=True)


class _Cluster:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError as error:
            raise UsageError('--scheduler needs Dask. In the checkout, run: pip install ".[cluster]"') from error
        self.crash = distributed.KilledWorker
        try:
            self._client = distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UsageError(f"No Dask scheduler answers at {address}: {error}") from error
        self._backlog, self._counted_at = 0, -math.inf

    def backlog(self) -> int:
        # A batch system adds workers while the job runs.
        if time.monotonic() - self._counted_at > 2:
            self._backlog = max(self._backlog, 16, 8 * sum(self._client.nthreads().values()))
            self._counted_at = time.monotonic()
        return self._backlog

    def submit(self, function: bytes, item: bytes) -> Any:
        return self._client.submit(_call_on_one_core, function, item, pure=False)

    def close(self, abort: bool) -> None:
        self._client.close()


def _call(function: bytes, item: bytes) -> bytes:
    """Takes and gives bytes, so that a scheduler never has to import a plugin."""
    return cloudpickle.dumps(_unpacked(function)[0](pickle.loads(item)))


def _call_on_one_core(function: bytes, item: bytes) -> bytes:
    """Dask runs a task for each core, in workers whose environment is not ours to set."""
    with threads.at_most(1):
        return _call(function, item)


_unpacked = functools.lru_cache(maxsize=2)(pickle.loads)


def _start_worker(parent: int, folder: str) -> None:
    def end_with_parent() -> None:
        if sys.platform == "win32":
            import _winapi

            _winapi.WaitForSingleObject(_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent), _winapi.INFINITE)
        else:
            while os.getppid() == parent:
                time.sleep(0.2)
        os._exit(1)

    # Ctrl-C is for the parent to handle. If that is killed outright, no worker may go on writing results.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    os.chdir(folder)
