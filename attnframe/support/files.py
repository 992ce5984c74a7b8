"""Writing files whole or not at all, and telling whether one has changed."""

from __future__ import annotations

import functools
import hashlib
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer
import platformdirs

PARTIAL_PREFIX = ".partial-"


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """A temporary path with the same suffix, which takes the place of `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL_PREFIX}{secrets.token_hex(8)}{path.suffix}")
    try:
        yield partial
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def decode(content: bytes) -> str | None:
    """Text as editors and spreadsheets save it, or None if it is not text."""
    # Judged by how its text looks, valid UTF-8 with a few foreign names is often taken for another encoding. With
    # these settings the first encoding that can decode the bytes wins.
    best = charset_normalizer.from_bytes(
        content, steps=1, chunk_size=1, threshold=100, cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    return None if best is None else str(best)


def cache_dir() -> Path:
    return Path(os.environ.get("ATTNFRAME_CACHE") or platformdirs.user_cache_path("attnframe"))


def digest_of(*values: object) -> str:
    """A hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()


def file_digest(path: Path) -> str:
    """The SHA-256 of a file. A folder is told by its listing, and a path that is not there has a digest too."""
    if path.is_dir():
        return digest_of(sorted((entry.name, _stamp(entry.stat())) for entry in os.scandir(path) if entry.is_file()))
    if not path.is_file():
        return "missing"
    status = path.stat()
    # A small file can be rewritten within one step of the file system's clock, and is cheap to hash again.
    return (_remembered_hash if status.st_size > 4_000_000 else _hash)(path, _stamp(status))


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _hash(path: Path, stamp: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


_remembered_hash = functools.lru_cache(maxsize=256)(_hash)
