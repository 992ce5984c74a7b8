"""What all folders of output share: one writer at a time, nothing replaced unasked, and a place that may move."""

import itertools
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from attnframe.support.errors import UsageError
from attnframe.support.layout import EARLIER, LOCK, STORE


def keep_earlier(files: Path, folder: Path) -> Path:
    """Moves a folder of superseded files to the next free `earlier/N`."""
    (folder / EARLIER).mkdir(exist_ok=True)
    places = (folder / EARLIER / str(number) for number in itertools.count(1))
    return files.rename(next(place for place in places if not place.exists()))


@contextmanager
def held(folder: Path, find_conflict: Callable[[], str | None], overwrite: bool) -> Iterator[None]:
    """Locks a folder, unless something in it would be replaced unasked."""

    def check() -> None:
        if not overwrite and (reason := find_conflict()):
            raise UsageError(f"{folder} {reason}. Choose another --out, or pass --overwrite to replace it.")

    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. --out takes a folder.")
    # Once before the lock, whose file would be left in a folder that is not ours, and once under it.
    check()
    (folder / STORE).mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / LOCK)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout as error:
        raise UsageError(f"Another run is writing to {folder}. Wait for it, or choose another --out.") from error
    try:
        check()
        yield
    finally:
        lock.release()


def seen_from(folder: str | Path, value: object) -> object:
    """An absolute path as the way to it from a folder, which stays the same when both move. Else the value itself."""
    if isinstance(value, str) and os.path.isabs(value):
        # No way leads from one drive to another.
        with suppress(ValueError):
            return os.path.relpath(value, folder)
    return value


def is_same(now: object, folder: str | Path, before: object, folder_before: str | None) -> bool:
    """Equal values, or a path that has moved together with a folder of results."""
    return now == before or seen_from(folder, now) == seen_from(folder_before or folder, before)
