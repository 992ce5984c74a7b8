"""Notices which files a plugin reads, so that a stored result is renewed when one of them changes."""

from __future__ import annotations

import functools
import importlib.util
import os
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

LIBRARY_FOLDERS = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_NOT_DATA = (*LIBRARY_FOLDERS, "/proc/", "/sys/", "/dev/")
_COMPILED = (".pyc", ".nbi", ".nbc")


@dataclass
class Reads:
    files: set[Path] = field(default_factory=set)
    written: set[Path] = field(default_factory=set)
    asked: set[str] = field(default_factory=set)
    """Of the stimulus's name and path. A plugin that asks probably goes for a file that belongs to it."""


_current: ContextVar[Reads | None] = ContextVar("reads", default=None)


@contextmanager
def watching() -> Iterator[Reads]:
    _install()
    token = _current.set(reads := Reads())
    try:
        yield reads
    finally:
        _current.reset(token)


@contextmanager
def unwatched() -> Iterator[None]:
    """For the framework's own reading on a plugin's behalf."""
    token = _current.set(None)
    try:
        yield
    finally:
        _current.reset(token)


def note_asked(what: str) -> None:
    if (reads := _current.get()) is not None:
        reads.asked.add(what)


def _note_file(file: object, writing: bool = False) -> None:
    if (reads := _current.get()) is not None and isinstance(file, str | bytes | os.PathLike):
        path = os.path.abspath(os.fsdecode(file))
        if not writing and path.endswith(".pyc") and "__pycache__" in path:
            # Once a module is compiled, importing it does not open its source.
            with suppress(ValueError):
                path = importlib.util.source_from_cache(path)
        if not path.startswith(_NOT_DATA) and not path.endswith(_COMPILED) and "__pycache__" not in path:
            (reads.written if writing else reads.files).add(Path(path))


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        _note_file(arguments[0], writing=bool(arguments[2] & (os.O_WRONLY | os.O_CREAT)))


@functools.cache
def _install() -> None:
    import cv2

    sys.addaudithook(_audit)
    # OpenCV opens files in C++, which raises no audit event, and it is how many people read a mask.
    imread = cv2.imread

    @functools.wraps(imread)
    def noted_imread(filename: Any, *args: Any, **kwargs: Any) -> Any:
        _note_file(filename)
        return imread(filename, *args, **kwargs)

    cv2.imread = noted_imread
