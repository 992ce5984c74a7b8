"""Scanpaths from a table with a row for each fixation: a study's, a tracker's or another program's."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from attnframe.datasets.cells import LABELS, Cells, read_cells
from attnframe.datasets.dataset import Trial
from attnframe.datasets.names import match_names
from attnframe.datasets.settings import TableFormat
from attnframe.stimuli import Stimulus
from attnframe.support.errors import InputError
from attnframe.support.phrases import examples
from attnframe.support.tables import unguard

# A typical fixation lasts 0.25 s, which is 250 in the wrong unit one way and 0.00025 the other.
LONGEST_TYPICAL_S = 30.0
SHORTEST_TYPICAL_S = 0.003
# A single whole number this far above the rest was typed in milliseconds.
STRAY_RATIO = 300
# Trackers let neighbouring fixations overlap a little. Two viewings mixed into one fill the time twice.
MAX_FILL = 1.4


def read_fixations(
    path: str | Path,
    stimuli: Sequence[Stimulus] | None = None,
    notes: list[str] | None = None,
    table: TableFormat | None = None,
) -> dict[str, list[Trial]]:
    """The trials in a table like `fixations.csv`, by stimulus, as they were recorded. What is missing is NaN.

    Given `stimuli`, the keys are their names, which the table may write without folder or extension, and a sentence
    on the rows that belong to none of them is appended to `notes`.
    """
    table = table or TableFormat()
    cells = _in_order(read_cells(Path(path), table))
    _check_times(cells)
    _check_coordinates(cells, table)
    trials = _trials(cells.frame)
    if stimuli is None:
        return trials
    known = [stimulus.name for stimulus in stimuli]
    matches = match_names(list(trials), known, str(path))
    if not matches:
        raise InputError(f"{path} names {examples(trials)}, but none of the stimuli, which are {examples(known)}.")
    if notes is not None and (strangers := [name for name in trials if name not in matches]):
        notes.append(f"Stimuli in {Path(path).name} that are not in the data set: {examples(strangers)}.")
    return {matches[name]: found for name, found in trials.items() if name in matches}


def _in_order(cells: Cells) -> Cells:
    """With every column present, a number for each `scanpath`, and the rows of each together and in sequence."""
    frame = cells.frame
    for role in ("stimulus", "observer"):
        cells.refuse(pl.col(role) == "", f"the {role} is missing. Every row must name it.")
    cells.refuse(pl.col("observer").str.contains(r"(?i)^(nan|#?n/a|#.+[!?])$"), "'{observer}' is no observer's name.")
    if "end" in frame.columns and "onset" in frame.columns:
        frame = frame.with_columns(duration=pl.col("end") - pl.col("onset"))
    absent = {role: pl.lit(None, pl.Float64) for role in ("index", "onset", "duration") if role not in frame.columns}
    frame = frame.with_columns(**absent, trial=pl.col("trial") if "trial" in frame.columns else pl.lit(""))
    # macOS writes é as two characters and other systems as one, and a table may have been edited on both.
    forms: dict[str, Any] = {"stimulus": "NFC", "observer": "NFKC", "trial": "NFKC"}
    frame = frame.with_columns(pl.col(role).first().over(pl.col(role).str.normalize(forms[role])) for role in LABELS)
    frame = frame.with_columns(scanpath=pl.col("line").min().over(LABELS))
    has_all = {role: pl.col(role).is_not_null().all().over("scanpath") for role in ("index", "onset")}
    position = pl.when(has_all["index"]).then("index").when(has_all["onset"]).then("onset").otherwise("line")
    cells = replace(cells, frame=frame.with_columns(position=position).sort("scanpath", "position", "line"))
    cells.refuse(
        (pl.col("scanpath").diff() == 0) & (pl.col("position").diff() == 0),
        "observer {observer} already has this fixation of {stimulus}, with the same index or onset. Remove the row "
        "if it is a copy. If it is from another viewing, add a `trial` column that tells them apart.",
    )
    return cells


def _check_times(cells: Cells) -> None:
    onset, duration = pl.col("onset"), pl.col("duration")
    rename = "If they are milliseconds, convert them, or end the heading in _ms."
    is_stray = (duration == duration.round()) & (duration > STRAY_RATIO * duration.filter(duration > 0).median())
    cells.refuse(duration < 0, "the fixation lasts {duration:g} s. Leave the cell empty if it is not known.")
    cells.refuse(
        (duration > LONGEST_TYPICAL_S) & (_is_typically_long(duration) | is_stray),
        f"durations such as {{duration:g}} are too long to be seconds. {rename}",
    )
    step = onset.diff().over("scanpath")
    cells = replace(cells, frame=cells.frame.with_columns(step=step))
    cells.refuse(
        (pl.col("step") > LONGEST_TYPICAL_S) & _is_typically_long(pl.col("step")),
        f"onsets such as {{onset:g}} are too far apart to be seconds. {rename}",
    )
    for times in (duration, pl.col("step")):
        cells.refuse(
            (times > 0) & (times.filter(times > 0).median() < SHORTEST_TYPICAL_S),
            "the fixations follow each other within milliseconds. Check the unit of the times, and that each row "
            "is a fixation and not a sample of the gaze.",
        )
    cells.refuse(
        (onset > LONGEST_TYPICAL_S)
        & (onset.filter(pl.col("scanpath").is_first_distinct()).median() > LONGEST_TYPICAL_S),
        "most trials begin long after 0, as this one at {onset:g} s. Count each onset from when its stimulus appeared.",
    )
    span = (onset + duration).max() - onset.min()
    cells.refuse(
        (onset.is_not_null().all() & (duration.sum() > MAX_FILL * span)).over("scanpath"),
        "the fixations of observer {observer} on {stimulus} overlap in time. If they are from several viewings, add "
        "a `trial` column that tells them apart. Otherwise check that the durations are not end times.",
    )


def _is_typically_long(times: pl.Expr) -> pl.Expr:
    """In the whole table, or in one scanpath that has enough of them to tell."""
    is_long = times.median() > LONGEST_TYPICAL_S
    return is_long | (is_long & (times.count() > 1)).over("scanpath")


def _check_coordinates(cells: Cells, table: TableFormat) -> None:
    reach = pl.max_horizontal(pl.col("x").abs(), pl.col("y").abs())
    if table.coordinates == "fractions":
        cells.refuse((reach > 2) & (reach.median() > 2), "({x:g}, {y:g}) and the like are not fractions from 0 to 1.")
        return
    # Trackers write (0, 0) for a lost eye, which is no sign of a unit.
    is_small = reach.filter(reach > 0).median() <= 1
    cells.refuse(
        (reach > 0) & (reach <= 1) & (is_small | (is_small & ((reach > 0).sum() > 1)).over("scanpath")),
        "coordinates such as ({x}, {y}) lie in 0..1, and must be pixels. Multiply them by the image's size or, in a "
        "study's dataset.yaml, set `table.coordinates` to fractions.",
    )


def _trials(frame: pl.DataFrame) -> dict[str, list[Trial]]:
    starts = frame.with_row_index("row").filter(pl.col("scanpath").is_first_distinct())
    scanpaths = np.split(
        frame.select("x", "y", "onset", "duration").to_numpy(order="c", writable=True), starts["row"][1:].to_list()
    )
    trials = defaultdict(list)
    for (stimulus, observer, trial), scanpath in zip(starts.select(LABELS).iter_rows(), scanpaths, strict=True):
        trials[unguard(stimulus)].append(Trial(unguard(observer), unguard(trial), scanpath))
    return dict(trials)
