"""A study, a run's folder or a table of gaze, each as a data set."""

import csv
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from attnframe.core.scanpath import Fixation
from attnframe.datasets import Dataset, Trial, Viewing, load_dataset
from attnframe.datasets.loading import read_dataset, readers
from attnframe.datasets.names import match_names
from attnframe.runs.manifest import Manifest
from attnframe.runs.pipeline import viewed
from attnframe.runs.places import Places
from attnframe.runs.run import Run
from attnframe.stimuli import Stimulus, find_stimuli
from attnframe.support.errors import InputError, UsageError
from attnframe.support.files import file_digest
from attnframe.support.layout import FIXATIONS, MANIFEST
from attnframe.support.tables import unguard

Source = str | os.PathLike[str] | Dataset | Run


def read_source(
    source: Source, stimuli: Any, root: Any, split: str | None, pixels_per_degree: float | None, plugins: Sequence[Any]
) -> Dataset:
    if isinstance(source, Dataset):
        return source
    path = source.folder if isinstance(source, Run) else Path(source).expanduser()
    is_named = isinstance(source, str) and source in readers(plugins)
    # A folder's own table is read as the folder describes it.
    is_own = path.is_file() and path.stem in ("fixations", "gaze")
    folder = path.parent if is_own else path
    if not is_named and (manifest := Manifest.read(folder)):
        _refuse(root=root, split=split)
        return _of_run(folder, manifest, find_stimuli(stimuli) if stimuli else [], pixels_per_degree)
    is_study = (folder / "stimuli").is_dir() and (not stimuli or os.path.samefile(stimuli, folder / "stimuli"))
    if not is_named and path.is_file() and not is_study:
        _refuse(root=root)
        return _of_table(path, stimuli, split, pixels_per_degree, plugins)
    if (
        inside := []
        if is_named or is_study
        else sorted([*path.glob(f"*/{MANIFEST}"), *path.glob(f"runs/*/{MANIFEST}")])
    ):
        raise UsageError(f"{path} holds several runs. Draw one of them, such as {inside[0].parent}.")
    if not is_named and not path.exists():
        raise UsageError(f"{path} does not exist. Name a study, a public data set, a run's folder or a table of gaze.")
    _refuse(stimuli=not is_study and stimuli)
    return load_dataset(str(source) if is_named else folder, root, split, pixels_per_degree, plugins)


def _refuse(**options: Any) -> None:
    if given := [name for name, value in options.items() if value]:
        raise UsageError(f"--{given[0]} has no meaning for this source. Leave it out.")


def _of_table(path: Path, stimuli: Any, split: str | None, pixels_per_degree: float | None, plugins: Any) -> Dataset:
    # Only these need the table library.
    from attnframe.datasets.settings import StudySettings
    from attnframe.datasets.study import Study, settings_file

    if not stimuli and not (stimuli := path.with_name("stimuli")).is_dir():
        raise UsageError(f"Say where the images or videos of {path} are, with --stimuli DIR.")
    settings = StudySettings.read(file) if (file := settings_file(path.parent)) else StudySettings()
    # A dataset.yaml beside it holds only for the files that it names.
    if not (settings.table.file and path.match(settings.table.file)):
        settings = StudySettings()
    settings = settings.model_copy(update={"table": settings.table.model_copy(update={"file": path.name})})
    study = Study.at(path.parent, plugins, settings, find_stimuli(stimuli))
    return read_dataset(study, path.parent, split, pixels_per_degree)


def _of_run(folder: Path, manifest: Manifest, moved: Sequence[Stimulus], pixels_per_degree: float | None) -> Dataset:
    if not (folder / FIXATIONS).is_file():
        raise InputError(f"The run in {folder} is not complete. Its command carries on from where it stopped.")
    rows: dict[tuple[str, str], dict[str, list[list[float]]]] = defaultdict(lambda: defaultdict(list))
    with (folder / FIXATIONS).open(encoding="utf-8", errors="replace", newline="") as file:
        try:
            for row in csv.DictReader(file):
                key = unguard(row["stimulus"]), unguard(row.get("trial", ""))
                rows[key][row["observer"]].append([float(row[name]) for name in Fixation._fields])
        except (KeyError, ValueError, TypeError) as error:
            raise InputError(
                f"{folder / FIXATIONS} was edited. Copy it elsewhere, and draw that as a table."
            ) from error

    places, given = Places(folder, manifest.folder), {each.name: each.path for each in moved}
    matches = match_names(list(dict.fromkeys(each.name for each in manifest.inputs)), list(given), str(folder))
    viewings: dict[str, Viewing] = {}
    failures = {}
    for each in manifest.inputs:
        path = given[matches[each.name]] if each.name in matches else places.find(each.path) if each.path else None
        if path is None or not path.is_file():
            failures[each.name] = f"{each.path or each.name} is not there. Say where it is, with --stimuli DIR."
        elif each.sha256 and file_digest(path) != each.sha256:
            failures[each.name] = f"{path} has changed since the run, so the scanpaths are not of this picture."
        else:
            stimulus = viewed(Stimulus(each.name, path, each.pixels_per_degree), pixels_per_degree, None)
            viewings.setdefault(each.name, Viewing(stimulus, [])).trials.extend(
                Trial(observer, each.trial, np.array(scanpath), each.conditions)
                for observer, scanpath in rows[each.name, each.trial].items()
            )
    return Dataset(folder.resolve().name, list(viewings.values()), failures=failures, folder=folder)
