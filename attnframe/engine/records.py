"""Stored arrays that are handed back only while everything that made them is unchanged."""

from __future__ import annotations

import contextlib
import json
import zipfile
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attnframe.engine.provenance import Sources
from attnframe.support.files import atomic_write, cache_dir


@dataclass(frozen=True)
class Record:
    key: str
    """A hash of what was known beforehand to go into the arrays."""
    sources: Sources
    """What turned out to go into them."""
    arrays: dict[str, NDArray[Any]]

    def save(self, path: Path) -> None:
        about = json.dumps({"key": self.key, "sources": asdict(self.sources)}).encode()
        with atomic_write(path) as partial:
            np.savez(partial, allow_pickle=False, about=np.frombuffer(about, np.uint8), **self.arrays)

    @classmethod
    def cached(cls, kind: str, key: str, compute: Callable[[Sources], dict[str, NDArray[Any]]]) -> Record:
        """From the user's cache, or else computed and put there. `compute` notes what it reads in its argument."""
        path = cache_dir() / kind / key[:2] / f"{key}.npz"
        if (record := cls.load(path, key)) is None:
            record = cls(key, sources := Sources(), compute(sources))
            # A cache that cannot be written costs time, and nothing else.
            with contextlib.suppress(OSError):
                record.save(path)
        return record

    @classmethod
    def load(cls, path: Path, key: str) -> Record | None:
        """None if the record is missing, damaged or stale."""
        try:
            with path.open("rb") as file, np.load(file) as stored:
                about = json.loads(stored["about"].tobytes())
                sources = Sources(**about["sources"])
                if about["key"] != key or not sources.unchanged():
                    return None
                return cls(key, sources, {name: stored[name] for name in stored.files if name != "about"})
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return None
