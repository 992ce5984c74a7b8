"""Signs that a table's numbers are not what they were taken for."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from attnframe.core.view import Size
from attnframe.datasets.cells import Cells
from attnframe.datasets.columns import SAMPLING_INTERVALS_S
from attnframe.datasets.dataset import Trial

# A typical fixation lasts 0.25 s, which is 250 in the wrong unit one way and 0.00025 the other.
LONGEST_TYPICAL_S = 30.0
SHORTEST_TYPICAL_S = 0.003
# A single whole number this far above the rest was typed in milliseconds.
STRAY_RATIO = 300
# Trackers let neighbouring fixations overlap a little. Two viewings mixed into one fill the time twice.
MAX_FILL = 1.4
FEWEST_TO_JUDGE_THE_FRAME = 30
ENOUGH_TO_JUDGE_THE_FRAME = 100_000
FEWEST_LOOKS_TO_JUDGE_THE_FRAME = 3


def fixations_in_order(cells: Cells) -> Cells:
    """With the rows of each scanpath together and in sequence. Raises if the times cannot be those of fixations."""
    has_all = {role: pl.col(role).is_not_null().all().over("scanpath") for role in ("index", "onset")}
    position = pl.when(has_all["index"]).then("index").when(has_all["onset"]).then("onset").otherwise("line")
    cells = cells.with_columns(position=position).sorted("scanpath", "position")
    cells.refuse(
        (pl.col("scanpath").diff() == 0) & (pl.col("position").diff() == 0),
        "observer {observer} already has this fixation of {stimulus}, with the same index or onset. Remove the row "
        "if it is a copy. If it is from another viewing, add a `trial` column that tells them apart. If it is the "
        "other eye's, name the column of eyes `eye`, or give it under `table.columns.eye` in dataset.yaml.",
    )
    _check_times(cells)
    return cells


def samples_in_order(cells: Cells) -> Cells:
    """The same for raw samples."""
    step = pl.col("onset").diff().over("scanpath")
    cells.with_columns(step=step).refuse(
        pl.col("step") < -0.1,
        "the time falls back within the samples of observer {observer} on {stimulus}. Sort them by time or, if they "
        "are from several viewings or both eyes, add a column `trial` or `eye` that tells them apart.",
    )
    cells = cells.sorted("scanpath", "onset").with_columns(step=step)
    step, (shortest_s, longest_s) = pl.col("step"), SAMPLING_INTERVALS_S
    typical = step.filter(step > 0).median()
    cells.refuse(
        (step > 0) & ~typical.is_between(shortest_s, longest_s * 1.01),
        "the samples follow each other by about {step:g} s, but fixations are detected only at 20 to 2500 Hz. "
        "Check `table.time_unit` in dataset.yaml, and that `table.rows` and `detection` are meant for these rows.",
    )
    cells.refuse(
        # A clock of whole milliseconds repeats itself at 2000 Hz.
        (step == 0) & ((step == 0).mean() > 0.4) & (typical > 0.0015),
        "most times stand twice, as where each eye has a row. Name the column of eyes `eye`, or give it under "
        "`table.columns.eye` in dataset.yaml.",
    )
    return cells


def _check_times(cells: Cells) -> None:
    onset, duration = pl.col("onset"), pl.col("duration")
    rename = "If they are milliseconds, end the heading in _ms, or set `table.time_unit` in a study's dataset.yaml."
    is_stray = (duration == duration.round()) & (duration > STRAY_RATIO * duration.filter(duration > 0).median())
    cells.refuse(duration < 0, "the fixation lasts {duration:g} s. Leave the cell empty if it is not known.")
    cells.refuse(
        (duration > LONGEST_TYPICAL_S) & (_is_typically_long(duration) | is_stray),
        f"durations such as {{duration:g}} are too long to be seconds. {rename}",
    )
    step = onset.diff().over("scanpath")
    cells = cells.with_columns(step=step)
    cells.refuse(
        (pl.col("step") > LONGEST_TYPICAL_S) & _is_typically_long(pl.col("step")),
        f"onsets such as {{onset:g}} are too far apart to be seconds. {rename}",
    )
    for times in (duration, pl.col("step")):
        cells.refuse(
            (times > 0) & (times.filter(times > 0).median() < SHORTEST_TYPICAL_S),
            "the fixations follow each other within milliseconds. Check the unit of the times. If the rows are "
            "samples of the gaze, set `table.rows` to samples in a study's dataset.yaml, and if each "
            "eye has its own, give the column of eyes under `table.columns.eye`.",
        )
    span = (onset + duration).max() - onset.min()
    cells.refuse(
        (onset.is_not_null().all() & (duration.sum() > MAX_FILL * span)).over("scanpath"),
        "the fixations of observer {observer} on {stimulus} overlap in time. If they are from several viewings, add "
        "a `trial` column that tells them apart, and if from both eyes, an `eye` column (`table.columns.eye` in "
        "dataset.yaml). Otherwise check that the durations are not end times.",
    )


def _is_typically_long(times: pl.Expr) -> pl.Expr:
    """In the whole table, or in one scanpath that has enough of them to tell."""
    is_long = times.median() > LONGEST_TYPICAL_S
    return is_long | (is_long & (times.count() > 1)).over("scanpath")


def check_coordinates(cells: Cells, coordinates: str) -> None:
    reach = pl.max_horizontal(pl.col("x").abs(), pl.col("y").abs())
    if coordinates in ("fractions", "height", "norm"):
        cells.refuse((reach > 2) & (reach.median() > 2), "({x:g}, {y:g}) and the like are not fractions of the screen.")
    elif coordinates != "degrees":
        # Trackers write (0, 0) for a lost eye, which is no sign of a unit.
        is_small = reach.filter(reach > 0).median() <= 1
        cells.refuse(
            (reach > 0) & (reach <= 1) & (is_small | (is_small & ((reach > 0).sum() > 1)).over("scanpath")),
            "coordinates such as ({x}, {y}) lie in 0..1, and must be pixels. Multiply them by the image's size or, in "
            "a study's dataset.yaml, set `table.coordinates` to fractions.",
        )


def frame_doubt(trials: Mapping[str, Sequence[Trial]], sizes: Mapping[str, Size]) -> str | None:
    """Why the positions look like those on a smaller or a larger copy of the stimuli, if they do."""
    each = [np.concatenate([trial.scanpath[:, :2] for trial in trials[name]]) / size for name, size in sizes.items()]
    each = [found for shares in each if len(found := shares[np.isfinite(shares).all(axis=1)])]
    looks = sum(len(trials[name]) for name in sizes)
    if sum(map(len, each)) < FEWEST_TO_JUDGE_THE_FRAME or looks < FEWEST_LOOKS_TO_JUDGE_THE_FRAME:
        return None
    shares = np.concatenate(each)
    shares = shares[:: len(shares) // ENOUGH_TO_JUDGE_THE_FRAME + 1]
    low, middle, high = np.quantile(shares, [0.005, 0.5, 0.995], axis=0)
    beyond, before = (shares >= 1).any(axis=1).mean(), (shares < 0).any(axis=1).mean()
    if beyond + before > 0.5:
        return None  # Cleaning refuses this, with its likelier causes.
    # On one picture people may look to one side. Over many, they look around the middle.
    doubt = 0.04 + 0.2 / np.sqrt(len(each))
    is_cut = (high < 0.88) & (low < (1 - high) / 2)
    is_short = is_cut & (middle < 0.5 - doubt)
    if (
        (high < 0.45).all()
        or (is_short.any() and (is_cut & (middle < 0.47)).all())
        or (len(each) >= 5 and (is_short & (high < 0.75)).any())
    ):
        return f"the gaze lies within {high[0]:.0%} of the width and {high[1]:.0%} of the height from the top left"
    if beyond > 0.05 and before < beyond / 10 and (middle > 0.5 + doubt).any():
        return f"{beyond:.0%} of the gaze lies to the right of the image or below it, and next to none elsewhere off it"
    return None
