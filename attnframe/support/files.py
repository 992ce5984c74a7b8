"""Writing files whole or not at all, and telling whether one has changed."""

import functools
import hashlib
import json
import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL_PREFIX = ".partial-"
_CLOCK_STEP_NS = 2_000_000_000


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
    encoding = text_encoding(content)
    return None if encoding is None else content.decode(encoding).removeprefix("\ufeff")


def text_encoding(content: bytes) -> str | None:
    import charset_normalizer

    # Judged by how its text looks, valid UTF-8 with a few foreign names is often taken for another encoding. With
    # these settings the first encoding that can decode the bytes wins.
    best = charset_normalizer.from_bytes(
        content, steps=1, chunk_size=1, threshold=100, cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    return None if best is None else best.encoding


def cache_dir() -> Path:
    import platformdirs

    return Path(os.environ.get("ATTNFRAME_CACHE") or platformdirs.user_cache_path("attnframe"))


def digest_of(*values: object) -> str:
    """A hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()


def file_digest(path: Path) -> str:
    """The SHA-256 of a file, or a hash of all that lies below a folder. A path that is not there has a digest too."""
    if path.is_dir():
        return digest_of([(file.relative_to(path).as_posix(), file_digest(file)) for file in files_below(path)])
    if not (stamp := file_stamp(path)):
        return "missing"
    # A file can be rewritten within one step of the file system's clock, so a fresh one's stamp proves nothing.
    return (_remembered_hash if time.time_ns() - max(stamp[-2:]) > _CLOCK_STEP_NS else _hash)(path, stamp)


def file_stamp(path: Path) -> tuple[int, ...]:
    """What changes when a file is written or replaced. Empty if it is no file."""
    if not path.is_file():
        return ()
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def files_below(folder: Path, passes_over: Callable[[str], bool] = "__pycache__".__eq__) -> Iterator[Path]:
    """To any depth and through links, but not in the folders whose names it `passes_over`."""
    seen = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        seen.add(os.path.realpath(parent))
        folders[:] = [
            name
            for name in sorted(folders)
            if not passes_over(name) and os.path.realpath(Path(parent, name)) not in seen
        ]
        yield from (Path(parent, name) for name in sorted(files))


def keep_loaded[Loaded](load: Callable[..., Loaded]) -> Callable[..., Loaded]:
    """Like `functools.cache`, for a function that loads the `Path`s among its arguments: an edit loads them again."""

    @functools.lru_cache(maxsize=4)
    def kept(digests: tuple[str, ...], *arguments: object) -> Loaded:
        return load(*arguments)

    @functools.wraps(load)
    def current(*arguments: object) -> Loaded:
        return kept(tuple(file_digest(each) for each in arguments if isinstance(each, Path)), *arguments)

    return current


def _hash(path: Path, stamp: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


_remembered_hash = functools.lru_cache(maxsize=50_000)(_hash)
