"""`dataset init`: a commented dataset.yaml from a look at a study's files."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from attnframe.datasets import ExportFormat, TableFormat
from attnframe.datasets.exports import export_formats, find_exports
from attnframe.datasets.loading import read_dataset
from attnframe.datasets.placing import UnknownScreenError
from attnframe.datasets.remarks import Remarks
from attnframe.datasets.settings import Screen, StudySettings
from attnframe.datasets.sheets import open_sheet, plain
from attnframe.datasets.study import SETTINGS_FILES, Study, settings_file, study_stimuli
from attnframe.datasets.study_files import TABLE_SUFFIXES, candidates
from attnframe.support.errors import InputError, UsageError
from attnframe.support.files import atomic_write
from attnframe.support.layout import DEFAULT_PARENT, STORE
from attnframe.support.phrases import counted_stimuli, examples
from attnframe.workflows.dataset_template import settings_text

LIKELY_HEADINGS = {
    "stimulus": "stim|image|img|picture|media|video|scene",
    "observer": "observer|subj|participant|person|user",
    "trial": "trial",
    "x": "(^|_)x($|_)|x$",
    "y": "(^|_)y($|_)|[^tr]y$",
    "onset": "onset|start|begin",
    "duration": "dur",
    "time": "time",
}


@dataclass
class Draft:
    """The file that was written."""

    path: Path
    found: list[str] = field(default_factory=list)
    """What the study's files showed, as sentences."""
    questions: list[str] = field(default_factory=list)
    """What the user must add before the study can be read rightly."""


def init_dataset(folder: str | Path, overwrite: bool = False, plugins: Iterable[Any] = ()) -> Draft:
    """Only what is certain becomes a setting. A guess is written as a comment."""
    folder, plugins = Path(folder), list(plugins)
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Make one with stimuli/ and the tracker's files in it.")
    earlier = settings_file(folder)
    if earlier and not overwrite:
        raise UsageError(f"{earlier} is there already. Edit it, or start afresh with --overwrite.")
    stimuli = study_stimuli(folder)
    sizes = Counter[tuple[int, int]]()
    for stimulus in stimuli:
        with suppress(InputError):
            sizes[stimulus.size] += 1
    draft = Draft(folder / SETTINGS_FILES[0])
    shapes = [f"{width} x {height}" for (width, height), _ in sizes.most_common()]
    draft.found.append(f"Found {counted_stimuli(len(stimuli))}, of {examples(shapes).replace(chr(39), '')} pixels.")

    table, guesses = _table(folder, export_formats(plugins))
    study, needs_screen = _attempt(folder, plugins, table, max(sizes, default=(1920, 1080)), draft)
    text = settings_text(draft.found, draft.questions, study, needs_screen, table, guesses)
    if earlier:
        numbers = itertools.chain([""], map(str, itertools.count(2)))
        earlier.rename(next(spare for each in numbers if not (spare := Path(f"{earlier}.bak{each}")).exists()))
    with atomic_write(draft.path) as partial:
        partial.write_text(text, encoding="utf-8", errors="replace")
    return draft


def _table(folder: Path, formats: Sequence[ExportFormat]) -> tuple[TableFormat, dict[str, str]]:
    """With guesses at the columns, if the gaze is in tables of no known format."""
    with suppress(InputError):
        exports = find_exports(folder, TableFormat(), formats, Remarks())
        return TableFormat(), _guesses(exports[0].path) if exports[0].layouts[0] is formats[0] else {}
    results = [path.parent for path in folder.rglob(STORE)] + [folder / DEFAULT_PARENT]
    tables = {
        path: guesses
        for path in candidates(folder)
        if set(map(str.lower, path.suffixes)) & set(TABLE_SUFFIXES) and not any(map(path.is_relative_to, results))
        if {"x", "y"} <= (guesses := _guesses(path)).keys()
    }
    if not tables:
        return TableFormat(), {}
    # The files of one study have the same headings.
    alike = max(([path for path in tables if tables[path] == each] for each in tables.values()), key=len)
    return TableFormat(file=_pattern([path.relative_to(folder) for path in alike])), tables[alike[0]]


def _guesses(path: Path) -> dict[str, str]:
    def roles(heading: str) -> list[str]:
        return [role for role, pattern in LIKELY_HEADINGS.items() if re.search(pattern, plain(heading))]

    try:
        headings = open_sheet(path, roles).headings
    except InputError:
        return {}
    return {roles(heading)[0]: heading for heading in sorted(headings, key=len, reverse=True) if roles(heading)}


def _pattern(paths: Sequence[Path]) -> str:
    if len(paths) == 1:
        return paths[0].as_posix()
    ending = paths[0].suffix * (len({path.suffix for path in paths}) == 1)
    if len({len(path.parts) for path in paths}) > 1:
        return f"**/*{ending}"
    *folders, name = (each[0] if len(set(each)) == 1 else "*" for each in zip(*(p.parts for p in paths), strict=True))
    return "/".join([*folders, name + ending * (name == "*")])


def _attempt(
    folder: Path, plugins: Sequence[Any], table: TableFormat, size: tuple[int, int], draft: Draft
) -> tuple[Study | None, bool]:
    """The study as far as it can be read, and whether it lacks its screen."""
    study, needs_screen = None, False
    try:
        try:
            study = Study.at(folder, plugins, StudySettings(table=table))
        except UnknownScreenError:
            needs_screen = True
            draft.questions.append("the size of the screen in pixels, under `screen`. The files do not give it.")
            # Any screen will do to find out the rest.
            study = Study.at(folder, plugins, StudySettings(table=table, screen=Screen(size_px=size)))
        trials = [trial for found in study.recorded.values() for trial in found]
        observers = dict.fromkeys(trial.observer for trial in trials)
        draft.found += [
            *study.sources(folder),
            f"Trials: {len(trials)}, on {counted_stimuli(len(study.recorded))}, by {examples(observers)}.",
            *study.gaze.remarks.notes,
        ]
        if conditions := {name: None for trial in trials for name in trial.conditions}:
            draft.found.append(f"Conditions: {examples(conditions, 8)}.")
        if study.gaze.remarks.messages and any("start of recording" in note for note in draft.found):
            draft.questions.append(
                "whether the picture appeared when recording started. If one of the messages "
                f"{examples(study.gaze.remarks.messages, 12)} marks it, give that under `table.onset_message`."
            )
        if not needs_screen:
            read_dataset(study, folder)
    except InputError as error:
        draft.questions.append(str(error))
    return study, needs_screen
