"""Trials from files of gaze: a study's own table, a tracker's exports, or another program's fixations."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from attnframe.core.view import Size
from attnframe.datasets.cells import MISSING, Cells
from attnframe.datasets.columns import FURTHER
from attnframe.datasets.conditions import MEANINGFUL, TrialList
from attnframe.datasets.dataset import Trial
from attnframe.datasets.exports import Export
from attnframe.datasets.formats import LABELS, OWN_TABLE, PLACES, ExportFormat
from attnframe.datasets.names import match_names
from attnframe.datasets.naming import UNNAMED, with_stimulus
from attnframe.datasets.parsing import Parsed
from attnframe.datasets.placing import Placement
from attnframe.datasets.plausibility import check_coordinates, fixations_in_order, frame_doubt, samples_in_order
from attnframe.datasets.remarks import Remarks
from attnframe.datasets.remembering import parse_export
from attnframe.datasets.row_kinds import with_kind_of_rows
from attnframe.datasets.settings import StudySettings
from attnframe.datasets.sheets import plain
from attnframe.datasets.study_files import stem
from attnframe.datasets.trial_rows import trial_rows
from attnframe.stimuli import Stimulus
from attnframe.support.errors import InputError
from attnframe.support.phrases import examples
from attnframe.support.tables import unguard


class Trace(Trial):
    """A trial whose rows are raw samples, with each one's time as its onset."""


@dataclass
class Gaze:
    """Gathers the trials of one file after another, in the pixels of their stimuli."""

    settings: StudySettings
    stimuli: Mapping[str, Stimulus] | None
    """By name. None: the trials stay under the names, and in the coordinates, that the table has."""
    trial_list: TrialList | None = None
    remarks: Remarks = field(default_factory=Remarks)
    trials: dict[str, list[Trial]] = field(default_factory=dict)
    pixels_per_degree: dict[str, float] = field(default_factory=dict)
    """Of the stimuli for which the screen tells it."""
    starts_at_center: bool = False
    strangers: dict[str, None] = field(default_factory=dict)
    """The names that are no stimulus's."""
    _varying: set[str] = field(default_factory=set)
    """A column that changes within a trial of one file is no condition in the others either."""
    _unframed: dict[str, Size] = field(default_factory=dict)
    _seen: dict[tuple[str, str, str], Trial] = field(default_factory=dict)

    def read(self, export: Export, required: Sequence[str] = ()) -> None:
        table = self.settings.table
        parsed, form = parse_export(export, table, required)
        self._note_facts(parsed)
        parsed = replace(parsed, cells=_with_labels(parsed.cells, export, form))
        if form is OWN_TABLE:
            parsed = with_kind_of_rows(parsed, table)
        cells = parsed.cells
        if self.stimuli is not None and (form is not OWN_TABLE or not cells.has("stimulus") or table.stimulus):
            is_listed = bool(self.trial_list and self.trial_list.gives_stimuli)
            cells = with_stimulus(cells, list(self.stimuli), table, is_listed, self.remarks)
        placement = Placement(export.path, form, self.settings, parsed.screen)
        cells = trial_rows(placement.with_lost_gaze(cells), parsed.rows, form, table, self.remarks)
        cells = samples_in_order(cells) if parsed.rows == "samples" else fixations_in_order(cells)
        check_coordinates(cells, placement.coordinates)
        for name, trial in self._trials(cells, placement, Trace if parsed.rows == "samples" else Trial):
            self._add(name, trial, export)

    def finish(self, source: str) -> dict[str, list[Trial]]:
        if not self.trials:
            raise InputError(
                f"{source} names {examples(self.strangers)}, but none of the stimuli, which are "
                f"{examples(self.stimuli or ())}. Rename the files or, in a study's dataset.yaml, give the file for "
                "each name, as in `table: {stimulus: {NAME: FILE}}`."
            )
        if self.strangers:
            self.remarks.say(
                f"Stimuli in {Path(source).name} that are not in the data set: {examples(self.strangers)}."
            )
        for found in self.trials.values() if self._varying else ():
            found[:] = [replace(each, conditions=_without(each.conditions, self._varying)) for each in found]
        return self.trial_list.added_to(self.trials, self.remarks.notes) if self.trial_list else self.trials

    def frame_doubt(self) -> str | None:
        """Why positions for which nothing states a frame do not seem to be the stimuli's pixels."""
        return frame_doubt(self.trials, self._unframed)

    def _note_facts(self, parsed: Parsed) -> None:
        self.remarks.say(*parsed.notes)
        self.remarks.messages |= dict.fromkeys(parsed.messages)
        self.starts_at_center |= parsed.starts_at_center
        for eye in {"left", "right"} & set(plain(parsed.headings["x"]).split("_")):
            self.remarks.say(f"The {eye} eye is used.")
        if size := parsed.screen.get("size_px"):
            self.remarks.say(f"The files give a screen of {size[0]} x {size[1]} pixels.")

    def _trials(self, cells: Cells, placement: Placement, kind: type[Trial]) -> Iterator[tuple[str, Trial]]:
        frame = cells.frame.with_columns(row=pl.int_range(pl.len()))
        firsts = frame.filter(pl.col("scanpath").is_first_distinct())
        rows = frame.select("x", "y", "onset", "duration").to_numpy(order="c", writable=True)
        scanpaths = np.split(rows, firsts["row"][1:].to_list())
        labels = [tuple(map(unguard, each)) for each in firsts.select(LABELS).iter_rows()]
        names = self._files(cells.path, labels)
        by_place: dict[tuple[Any, ...], list[np.ndarray]] = defaultdict(list)
        places = [role for role in PLACES if cells.has(role)]
        each_place = firsts.select(places).rows() if places else [()] * len(names)
        for name, scanpath, where in zip(names, scanpaths, each_place, strict=True):
            by_place[name, *where].append(scanpath)
        for (name, *place), alike in by_place.items():
            if name and self.stimuli:
                given = {role: value for role, value in zip(places, place, strict=True) if value is not None}
                self._place(alike, self.stimuli[name], placement, given)
        conditions = self._conditions(frame, firsts)
        for name, (_, observer, trial), scanpath, known in zip(names, labels, scanpaths, conditions, strict=True):
            if name:
                yield name, kind(observer, trial, scanpath, known)

    def _files(self, path: Path, labels: Sequence[tuple[str, ...]]) -> list[str | None]:
        """Each trial's stimulus."""
        written = [stimulus for stimulus, _, _ in labels]
        if self.trial_list and UNNAMED in written:
            keys = [key for key in self.trial_list.keys if key != "stimulus"]
            listed = self.trial_list.by(keys)
            wanted = [tuple(each[LABELS.index(key)] for key in keys) for each in labels]
            written = [listed.get(key, {}).get("stimulus", f"{' and '.join(keys)} {', '.join(key)}") for key in wanted]
        if self.stimuli is None:
            return list(written)
        files = match_names(list(dict.fromkeys(written)), list(self.stimuli), str(path))
        self.strangers |= {name: None for name in written if name not in files}
        return [files.get(name) for name in written]

    def _place(self, scanpaths: Sequence[np.ndarray], on: Stimulus, by: Placement, place: Mapping[str, float]) -> None:
        if on.path is None and on.pixels is None:
            return
        try:
            size = on.size
        except InputError:
            return  # It is named among the failures, and none of its trials is used.
        if by.form.frame == "either" and not place and not self.settings.screen and not self.settings.table.coordinates:
            self._unframed[on.name] = size
        points, pixels_per_degree = by.to_image(np.concatenate([each[:, :2] for each in scanpaths]), on, place)
        start = 0
        for scanpath in scanpaths:
            scanpath[:, :2] = points[start : (start := start + len(scanpath))]
        if pixels_per_degree:
            self.pixels_per_degree.setdefault(on.name, pixels_per_degree)

    def _conditions(self, frame: pl.DataFrame, firsts: pl.DataFrame) -> list[dict[str, str]]:
        """The further columns that are the same on all the rows of each trial."""
        is_same_trial = frame["scanpath"].diff() == 0
        steady = {}
        for column in (name for name in frame.columns if name.startswith(FURTHER)):
            name = plain(column) if plain(column) in MEANINGFUL else column.removeprefix(FURTHER)
            changes = frame[column].ne_missing(frame[column].shift()) & is_same_trial
            if changes.any():
                self._varying.add(name)
                if changes.sum() < firsts.height / 4:
                    line = frame["line"].filter(changes)[0]
                    self.remarks.say(f"'{name}' is no condition, since it changes within a trial, as in line {line}.")
            else:
                steady[name] = firsts[column].cast(pl.String).to_list()
        return [
            {name: unguard(cells[row]) for name, cells in steady.items() if cells[row] not in (None, "", ".")}
            for row in range(firsts.height)
        ]

    def _add(self, name: str, trial: Trial, export: Export) -> None:
        """One person's trials in two files may have the same number."""
        known = self.trials.setdefault(name, [])
        key = name, trial.observer, trial.trial
        if (earlier := self._seen.setdefault(key, trial)) is not trial:
            if np.array_equal(earlier.scanpath, trial.scanpath, equal_nan=True):
                raise InputError(
                    f"{export.path} repeats a trial of {trial.observer} on {name} that another file has. Remove the "
                    "copy, or leave it out of `table.file` in dataset.yaml."
                )
            trial = replace(trial, trial=f"{stem(export.path)}/{trial.trial}")
        known.append(trial)


def _without(conditions: Mapping[str, str], names: set[str]) -> dict[str, str]:
    return {name: level for name, level in conditions.items() if name not in names}


def _with_labels(cells: Cells, export: Export, form: ExportFormat) -> Cells:
    """With what the file's path says, where the table itself does not."""
    is_blank = {role: form is not OWN_TABLE and cells.frame[role].eq("").all() for role in filter(cells.has, LABELS)}
    cells = cells.with_columns(
        **{role: pl.lit(said) for role, said in export.labels.items() if is_blank.get(role, True)}
    )
    if not cells.has("observer"):
        raise InputError(
            f"{export.path} names no observer, and files in other folders have its name. In dataset.yaml, show which "
            "part of the path is the observer, as in `table: {file: 'raw/{observer}/*.csv'}`."
        )
    if cells.has("stimulus") and form is not OWN_TABLE:
        return cells.with_columns(pl.col("stimulus").replace([*MISSING, *form.no_stimulus], ""))
    return cells
