"""Keeps a folder of results to one run: nothing in it is lost or mixed unasked."""

import filecmp
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from attnframe.runs.manifest import Manifest
from attnframe.support.errors import UsageError
from attnframe.support.files import PARTIAL_PREFIX, files_below
from attnframe.support.folders import held, keep_earlier
from attnframe.support.layout import FIXATIONS, MANIFEST, OUTPUT_FOLDERS, STORE, is_below, output_paths
from attnframe.support.store import Store

_SUPERSEDED = f"{STORE}/superseded"


def store_in(folder: Path) -> Store:
    return Store(folder / STORE)


def conflict(folder: Path, manifest: Manifest) -> str | None:
    """Why this run cannot carry on in the folder."""
    if earlier := Manifest.read(folder):
        reasons = "; ".join(manifest.differences(earlier, folder))
        return f"holds a different run: {reasons}" if reasons else None
    if foreign := [name for name in (MANIFEST, FIXATIONS) if (folder / name).exists()]:
        return f"already holds {' and '.join(foreign)}, from elsewhere"
    return None


@contextmanager
def claimed(folder: Path, manifest: Manifest, overwrite: bool) -> Iterator[Manifest]:
    """Holds the folder for a run. Within the block, the caller writes the table and the complete manifest."""
    _protect_foreign_files(folder, manifest)
    with held(folder, lambda: conflict(folder, manifest), overwrite):
        earlier = Manifest.read(folder)
        outputs = sorted({*manifest.outputs, *(earlier.outputs if earlier else ())})
        manifest = manifest.model_copy(update={"outputs": outputs, "folder": str(folder.absolute())})
        if earlier:
            _make_way(folder, earlier, manifest, overwrite)
        elif any((folder / name).exists() for name in (MANIFEST, FIXATIONS)):
            # Someone else's table may be the only copy of a study, so it is kept even under --overwrite.
            set_aside(folder, [folder / MANIFEST, folder / FIXATIONS])
            keep_earlier(folder / _SUPERSEDED, folder)
        manifest.write(folder)
        try:
            yield manifest
        finally:
            _remove_partial_files(folder)


def set_aside(folder: Path, paths: Iterable[Path]) -> None:
    """Moves files out of the way, until `keep_superseded` tells whether anything would be lost with them."""
    for path in filter(Path.exists, paths):
        aside = folder / _SUPERSEDED / path.relative_to(folder)
        aside.parent.mkdir(parents=True, exist_ok=True)
        # One that is there already belongs to the last complete run, and this one to a run that was cut short.
        if aside.exists():
            path.unlink()
        else:
            path.replace(aside)


def keep_superseded(folder: Path, overwrite: bool) -> Path | None:
    """Keeps what was set aside under `earlier/`, if the folder does not hold it again."""
    stash, lost = folder / _SUPERSEDED, False
    for path in [] if overwrite else files_below(stash):
        now = folder / path.relative_to(stash)
        if path == stash / FIXATIONS:
            lost |= not set(path.read_bytes().splitlines()) <= set(now.read_bytes().splitlines())
        elif path != stash / MANIFEST:
            lost |= not (now.exists() and filecmp.cmp(path, now, shallow=False))
    if lost:
        return keep_earlier(stash, folder)
    shutil.rmtree(stash, ignore_errors=True)
    return None


def _protect_foreign_files(folder: Path, manifest: Manifest) -> None:
    """A run clears files out of its subfolders, so not even --overwrite lets it take over those of a data set."""
    earlier = Manifest.read(folder)
    ours = earlier.outputs if earlier else []
    if foreign := [name for name in manifest.outputs if name not in ours and any((folder / name).glob("*"))]:
        raise UsageError(f"{folder} already holds {foreign[0]}, from elsewhere. Choose another --out.")
    taken = [folder.resolve() / name for name in ours]
    for each in manifest.inputs if taken else ():
        if each.path and not set(taken).isdisjoint(Path(each.path).resolve().parents):
            raise UsageError(f"The input {each.path} lies among the results in {folder}. Choose another --out.")


def _make_way(folder: Path, earlier: Manifest, manifest: Manifest, overwrite: bool) -> None:
    """Sets aside what the new manifest would not account for, and only files that the earlier one names."""
    # The table stands only for a whole run.
    set_aside(folder, [folder / FIXATIONS])
    if not (aside := folder / _SUPERSEDED / MANIFEST).exists() and (folder / MANIFEST).exists():
        aside.parent.mkdir(exist_ok=True)
        shutil.copyfile(folder / MANIFEST, aside)
    replaced = overwrite and any(manifest.setting_differences(earlier, folder))
    carried_on = set() if replaced else {each.slot for each in manifest.inputs}
    for each in earlier.inputs:
        if each.slot not in carried_on and is_below(each.output_name):
            set_aside(folder, output_paths(folder, each.output_name, earlier.outputs).values())


def _remove_partial_files(folder: Path) -> None:
    """Those of a worker that was stopped, now or by a kill in an earlier run."""
    pattern = f"{PARTIAL_PREFIX}*"
    inside = (path for name in (STORE, *OUTPUT_FOLDERS) for path in (folder / name).rglob(pattern))
    for path in [*folder.glob(pattern), *inside]:
        path.unlink(missing_ok=True)
