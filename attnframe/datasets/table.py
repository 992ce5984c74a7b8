"""Trials from files of gaze: a study's own table, a tracker's exports, or another program's fixations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import polars as pl

from attnframe.core.view import Size
from attnframe.datasets.cells import Cells
from attnframe.datasets.columns import FURTHER
from attnframe.datasets.conditions import MEANINGFUL, TrialList
from attnframe.datasets.dataset import Trial
from attnframe.datasets.exports import Export, stem
from attnframe.datasets.formats import LABELS, OWN_TABLE, PLACES
from attnframe.datasets.names import match_names
from attnframe.datasets.naming import UNNAMED, with_stimulus
from attnframe.datasets.placing import Placement
from attnframe.datasets.plausibility import check_coordinates, fixations_in_order, frame_doubt, samples_in_order
from attnframe.datasets.remarks import Remarks
from attnframe.datasets.remembering import parse_export
from attnframe.datasets.row_kinds import with_kind_of_rows
from attnframe.datasets.settings import StudySettings, TableFormat
from attnframe.datasets.sheets import plain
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
    screens: dict[tuple[int, int], None] = field(default_factory=dict)
    """The sizes of screen that the files give."""
    strangers: dict[str, None] = field(default_factory=dict)
    """The names that are no stimulus's."""
    _varying: set[str] = field(default_factory=set)
    _unframed: dict[str, Size] = field(default_factory=dict)

    def read(self, export: Export, required: Sequence[str] = ()) -> None:
        table = self.settings.table
        parsed, form = parse_export(export, table, required)
        self.remarks.say(*parsed.notes)
        self.starts_at_center |= parsed.starts_at_center
        labels = {role: pl.lit(name) for role, name in export.labels.items() if not parsed.cells.has(role)}
        parsed = replace(parsed, cells=parsed.cells.with_columns(**labels))
        if form is OWN_TABLE:
            parsed = with_kind_of_rows(parsed, table)
        if table.eye is None and (eye := {"left", "right"} & set(plain(parsed.headings["x"]).split("_"))):
            self.remarks.say(f"The {eye.pop()} eye is used.")
        cells = parsed.cells.with_columns(pl.col("stimulus").replace(form.no_stimulus, "")) if form.no_stimulus and parsed.cells.has("stimulus") else parsed.cells
        if self.stimuli is not None and (form is not OWN_TABLE or not cells.has("stimulus") or table.stimulus):
            is_listed = bool(self.trial_list and self.trial_list.gives_stimuli)
            cells = with_stimulus(cells, list(self.stimuli), table, is_listed, self.remarks)
        placement = Placement(export.path, form, self.settings, parsed.screen)
        cells = trial_rows(_with_lost_gaze(cells, placement), parsed.rows, form, table, self.remarks)
        cells.refuse(pl.col("observer").str.contains(r"(?i)^(nan|#?n/a|#.+[!?])$"), "'{observer}' is no observer's name.")
        cells = samples_in_order(cells) if parsed.rows == "samples" else fixations_in_order(cells)
        check_coordinates(cells, placement.coordinates)
        for name, trial in self._trials(cells, placement, Trace if parsed.rows == "samples" else Trial):
            self._add(name, trial, export)
        if size := parsed.screen.get("size_px"):
            self.screens[size[0], size[1]] = None

    def finish(self, source: str) -> dict[str, list[Trial]]:
        if not self.trials:
            raise InputError(
                f"{source} names {examples(self.strangers)}, but none of the stimuli, which are "
                f"{examples(self.stimuli or ())}. Rename the files or, in a study's dataset.yaml, give the file for "
                "each name, as in `table: {stimulus: {NAME: FILE}}`."
            )
        if self.strangers:
            self.remarks.say(f"Stimuli in {Path(source).name} that are not in the data set: {examples(self.strangers)}.")
        for trial in (trial for found in self.trials.values() for trial in found) if self._varying else ():
            for name in self._varying & trial.conditions.keys():
                del trial.conditions[name]  # type: ignore[attr-defined]
        return self.trial_list.added_to(self.trials, self.remarks.notes) if self.trial_list else self.trials

    def frame_doubt(self) -> str | None:
        """Why positions for which nothing states a frame do not seem to be the stimuli's pixels."""
        return frame_doubt(self.trials, self._unframed)

    def _trials(self, cells: Cells, placement: Placement, kind: type[Trial]) -> Iterator[tuple[str, Trial]]:
        frame = cells.frame.with_columns(row=pl.int_range(pl.len()))
        firsts = frame.filter(pl.col("scanpath").is_first_distinct())
        rows = frame.select("x", "y", "onset", "duration").to_numpy(order="c", writable=True)
        scanpaths = np.split(rows, firsts["row"][1:].to_list())
        labels = [tuple(map(unguard, each)) for each in firsts.select(LABELS).iter_rows()]
        names = self._files(cells.path, labels)
        by_place = defaultdict(list)
        places = [role for role in PLACES if cells.has(role)]
        for name, scanpath, (_, *place) in zip(names, scanpaths, firsts.select("row", *places).iter_rows(), strict=True):
            by_place[name, *place].append(scanpath)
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
        size = None
        with suppress(InputError, AssertionError):
            size = on.size
        if size is None:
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
            if (frame[column].ne_missing(frame[column].shift()) & is_same_trial).any():
                self._varying.add(name)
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

    _seen: dict[tuple[str, str, str], Trial] = field(default_factory=dict)


def _with_lost_gaze(cells: Cells, placement: Placement) -> Cells:
    lost = placement.settings.table.lost
    if lost is None and placement.is_centred:
        at_origin = (pl.col("x") == 0) & (pl.col("y") == 0)
        cells.refuse(
            at_origin & (at_origin.sum() > 2) & (at_origin.mean() > 0.02),
            "many positions are exactly (0, 0), which could be the centre or lost gaze. In dataset.yaml, set "
            "`table.lost` to [0] if it is lost gaze, and to [] if it is not.",
        )
    values = lost if lost is not None else [] if placement.is_centred else [0.0]
    is_lost = pl.col("x").is_in(values) & pl.col("y").is_in(values)
    return cells.with_columns(pl.when(~is_lost.fill_null(False)).then(pl.col("x", "y"))) if values else cells


def read_fixations(
    path: str | Path,
    stimuli: Sequence[Stimulus] | None = None,
    notes: list[str] | None = None,
    table: TableFormat | None = None,
) -> dict[str, list[Trial]]:
    """The trials in a table like `fixations.csv`, by stimulus, as they were recorded. What is missing is NaN.

    Given `stimuli`, the keys are their names, which the table may write without folder or extension, and a sentence
    on the rows that belong to none of them is appended to `notes`. Columns `width` and `height` then give the frame
    of the coordinates, from which they are scaled to each stimulus.
    """
    # A model may well look at the corner.
    settings = StudySettings(table=table or TableFormat(lost=[]))
    gaze = Gaze(settings, None if stimuli is None else {stimulus.name: stimulus for stimulus in stimuli})
    gaze.read(Export(Path(path)), required=("stimulus", "observer"))
    trials = gaze.finish(str(path))
    if any(isinstance(found[0], Trace) for found in trials.values()):
        raise InputError(f"{path} holds raw samples. Find their fixations first, with `attnframe.detect_fixations`.")
    if doubt := gaze.frame_doubt():
        raise InputError(
            f"{path}: {doubt}, as if it were from copies of the stimuli in another size. Add the columns `width` and "
            "`height`, with the size of the picture that the coordinates refer to, even if that is the stimulus's own."
        )
    if notes is not None:
        notes += gaze.remarks.notes
    return trials
