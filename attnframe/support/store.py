"""The one store, through which results, cached maps, fits and training all resume."""

import re
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
import numpy as np
from numpy.typing import NDArray

from attnframe.support.files import atomic_write, cache_dir

Arrays = dict[str, NDArray[Any]]

CACHES = {"maps": "maps", "fits": "trials of fits", "exports": "parsed exports"}
"""The stores in the user's cache folder, with what each holds."""
_ENTRY = re.compile(r"([0-9a-f]{2})/\1[0-9a-f]{62}\.npz")


@dataclass(frozen=True)
class Store:
    """Arrays under a key: the `digest_of` everything that made them. Any number of processes may share one."""

    folder: Path
    optional: bool = False
    """Failing to write costs time and nothing else, so it is no error."""

    @classmethod
    def cache(cls, name: str) -> Store:
        """One of `CACHES`."""
        return cls(cache_dir() / name, optional=True)

    def remember(self, key: str | None, compute: Callable[[], Arrays]) -> Arrays:
        """The stored value, or else a new one, which is then stored. What has no key is never stored."""
        if key is None:
            return compute()
        if (arrays := self.load(key)) is not None:
            return arrays
        excused = (OSError, NotImplementedError) if self.optional else ()
        lock = self._path(key).with_suffix(".lock")
        with ExitStack() as holding:
            with suppress(*excused):
                lock.parent.mkdir(parents=True, exist_ok=True)
                holding.callback(_remove, lock)
                holding.enter_context(filelock.FileLock(lock))
            # Another process may have made it while this one waited.
            if (arrays := self.load(key)) is None:
                arrays = compute()
                with suppress(*excused):
                    self.save(key, arrays)
        return arrays

    def load(self, key: str) -> Arrays | None:
        """None if there is no such value, or it is damaged."""
        try:
            with self._path(key).open("rb") as file, np.load(file) as stored:
                # Reading an array checks its CRC. The key says that none has dropped out of the archive's index.
                arrays = {name: stored[name] for name in stored.files}
            return arrays if arrays.pop("key").tolist() == [key, *arrays] else None
        except Exception:  # Damage shows as any of a dozen kinds, by the byte that it hit.
            return None

    def save(self, key: str, arrays: Arrays) -> None:
        with atomic_write(self._path(key)) as partial:
            np.savez(partial, **arrays, key=np.array([key, *arrays]))  # type: ignore[arg-type]

    def entries(self) -> list[Path]:
        """The files that a store wrote. The folder may hold others, which are the user's."""
        found = self.folder.glob("??/*.npz")
        return [path for path in found if _ENTRY.fullmatch(f"{path.parent.name}/{path.name}") and path.is_file()]

    def clear(self, keep: Collection[str] = ()) -> None:
        """Removes every value but those under these keys."""
        for path in self.entries():
            if path.stem not in keep:
                path.unlink(missing_ok=True)
                with suppress(OSError):
                    path.parent.rmdir()

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.npz"


def _remove(lock: Path) -> None:
    # Whoever still waits on it finds the value, and at worst two processes write the same one.
    with suppress(OSError):
        lock.unlink()
