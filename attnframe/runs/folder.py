"""Keeps a folder of results to one run: nothing in it is lost or mixed unasked."""

from __future__ import annotations

import itertools
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from attnframe.runs.manifest import Manifest
from attnframe.support.errors import UsageError
from attnframe.support.files import PARTIAL_PREFIX, atomic_write
from attnframe.support.layout import (
    EARLIER,
    FIXATIONS,
    MANIFEST,
    OUTPUT_FOLDERS,
    STORE,
    is_below,
    output_paths,
    record_path,
)

_SUPERSEDED = f"{STORE}/superseded"


def conflict(folder: Path, manifest: Manifest) -> str | None:
    """Why this run cannot carry on in the folder."""
    if earlier := Manifest.read(folder / MANIFEST):
        reasons = "; ".join(manifest.differences(earlier))
        return f"holds a different run: {reasons}" if reasons else None
    if foreign := [name for name in (MANIFEST, FIXATIONS) if (folder / name).exists()]:
        return f"already holds {' and '.join(foreign)}, from elsewhere"
    return None


@contextmanager
def claimed(folder: Path, manifest: Manifest, overwrite: bool) -> Iterator[Manifest]:
    """Holds the folder for a run. Within the block, the caller writes the table and the complete manifest."""
    _protect_foreign_files(folder, manifest)
    with held(folder, lambda: conflict(folder, manifest), overwrite):
        if earlier := Manifest.read(folder / MANIFEST):
            manifest = manifest.model_copy(update={"outputs": sorted({*manifest.outputs, *earlier.outputs})})
        _make_way(folder, earlier, manifest, overwrite)
        manifest.write(folder / MANIFEST)
        try:
            yield manifest
        finally:
            _remove_partial_files(folder)


def keep_superseded(folder: Path) -> Path | None:
    """If an edited input or plugin changed rows that the folder held, keeps that table under `earlier/`."""
    stash = folder / _SUPERSEDED
    if (stash / FIXATIONS).exists():
        lost = set((stash / FIXATIONS).read_bytes().splitlines()) - set((folder / FIXATIONS).read_bytes().splitlines())
        if lost:
            return keep_earlier(stash, folder)
    shutil.rmtree(stash, ignore_errors=True)
    return None


def keep_earlier(files: Path, folder: Path) -> Path:
    """Moves a folder of superseded files to the next free `earlier/N`."""
    (folder / EARLIER).mkdir(exist_ok=True)
    places = (folder / EARLIER / str(number) for number in itertools.count(1))
    return files.rename(next(place for place in places if not place.exists()))


@contextmanager
def held(folder: Path, find_conflict: Callable[[], str | None], overwrite: bool) -> Iterator[None]:
    """Locks a folder of results, unless something in it would be replaced unasked."""

    def check() -> None:
        if not overwrite and (reason := find_conflict()):
            raise UsageError(f"{folder} {reason}. Choose another --out, or pass --overwrite to replace it.")

    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. --out takes a folder.")
    # Once before the lock, whose file would be left in a folder that is not ours, and once under it.
    check()
    (folder / STORE).mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / STORE / "lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout as error:
        raise UsageError(f"Another run is writing to {folder}. Wait for it, or choose another --out.") from error
    try:
        check()
        yield
    finally:
        lock.release()


def _protect_foreign_files(folder: Path, manifest: Manifest) -> None:
    """A run clears files out of its subfolders, so not even --overwrite lets it take over those of a data set."""
    earlier = Manifest.read(folder / MANIFEST)
    ours = earlier.outputs if earlier else []
    if foreign := [name for name in manifest.outputs if name not in ours and any((folder / name).glob("*"))]:
        raise UsageError(f"{folder} already holds {foreign[0]}, from elsewhere. Choose another --out.")
    taken = [folder.resolve() / name for name in ours]
    for each in manifest.inputs if taken else ():
        if each.path and not set(taken).isdisjoint(Path(each.path).resolve().parents):
            raise UsageError(f"The input {each.path} lies among the results in {folder}. Choose another --out.")


def _make_way(folder: Path, earlier: Manifest | None, manifest: Manifest, overwrite: bool) -> None:
    """Removes what the new manifest would not account for, and only files that the earlier one names."""
    stash = folder / _SUPERSEDED
    if earlier is None:
        # Someone else's table may be the only copy of a study, so it is moved aside even under --overwrite.
        if foreign := [name for name in (MANIFEST, FIXATIONS) if (folder / name).exists()]:
            stash.mkdir(exist_ok=True)
            kept = keep_earlier(stash, folder)
            for name in foreign:
                (folder / name).replace(kept / name)
        return
    if overwrite:
        shutil.rmtree(stash, ignore_errors=True)
    elif earlier.complete and (folder / FIXATIONS).exists():
        with atomic_write(stash / MANIFEST) as partial:
            shutil.copyfile(folder / MANIFEST, partial)
        (folder / FIXATIONS).replace(stash / FIXATIONS)
    # The table stands only for a whole run.
    (folder / FIXATIONS).unlink(missing_ok=True)
    same_settings = (earlier.spec, earlier.seed, earlier.device) == (manifest.spec, manifest.seed, manifest.device)
    output_names = {each.name: each.output_name for each in manifest.inputs}
    for each in earlier.inputs:
        if not (same_settings and output_names.get(each.name) == each.output_name) and is_below(each.output_name):
            for path in (
                record_path(folder, each.name),
                *output_paths(folder, each.output_name, earlier.outputs).values(),
            ):
                path.unlink(missing_ok=True)


def _remove_partial_files(folder: Path) -> None:
    """Those of a worker that was stopped, now or by a kill in an earlier run."""
    pattern = f"{PARTIAL_PREFIX}*"
    inside = (path for name in (STORE, *OUTPUT_FOLDERS) for path in (folder / name).rglob(pattern))
    for path in [*folder.glob(pattern), *inside]:
        path.unlink(missing_ok=True)
