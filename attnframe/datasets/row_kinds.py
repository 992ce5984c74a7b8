"""What the rows of a table without a tracker's format are. The headings alone do not tell."""

from dataclasses import replace

import polars as pl

from attnframe.datasets.cells import Cells
from attnframe.datasets.columns import FURTHER
from attnframe.datasets.formats import LABELS
from attnframe.datasets.parsing import Parsed
from attnframe.datasets.settings import TableFormat
from attnframe.datasets.sheets import plain
from attnframe.support.errors import InputError

# Between a frame at 25 Hz and the briefest typical fixation.
LONGEST_SAMPLE_S = 0.055
FEWEST_ROWS_TO_JUDGE, ENOUGH_ROWS_TO_JUDGE = 20, 1_000_000
# From one fixation to the next, the gaze crosses about half the spread of all of them.
SAMPLES_STEP_SHARE = 0.1

_FIXATION = r"(?i)^(e?fix(ation)?s?([ _]?(l|r|left|right))?|visual intake|f)$"
_OTHER_EVENT = r"(?i)^(e?sacc?(ade)?s?|e?blinks?|[sb]$)"
_EVENT_HEADINGS = ("event", "event_type", "eventtype", "type", "eye_movement_type", "gaze_event_type", "is_fixation")


def with_kind_of_rows(parsed: Parsed, table: TableFormat) -> Parsed:
    """Samples where the times say so, and fixations told from other events. What stays in doubt is refused."""
    cells = parsed.cells
    labels = [pl.col(role) for role in (*LABELS, "eye") if cells.has(role)] or [pl.lit(0)]
    cells = cells.with_columns(group=pl.col("line").min().over(labels).cast(pl.Int64))
    rows = parsed.rows
    if table.rows is None and rows == "fixations":
        is_long = cells.frame.select(pl.len().over("group").median()).item() >= FEWEST_ROWS_TO_JUDGE
        if is_long and cells.has("duration"):
            _refuse_repeats(cells)
        if cells.has("time") and (_typical_step_s(cells, "time") or 1) < LONGEST_SAMPLE_S:
            rows = "samples"
        elif is_long:
            _refuse_samples(cells)
    if rows == "fixations" and "time" not in table.headings():
        cells = replace(cells, frame=cells.frame.drop("time", strict=False))
    if rows != "samples" and table.keep is None:
        cells = _with_events_told_apart(cells)
    return replace(parsed, cells=replace(cells, frame=cells.frame.drop("group")), rows=rows)


def _typical_step_s(cells: Cells, role: str) -> float | None:
    step = pl.col(role).sort().diff().over("group")
    median: float | None = cells.frame.head(ENOUGH_ROWS_TO_JUDGE).select(step.filter(step > 0).median()).item()
    return median


def _refuse_repeats(cells: Cells) -> None:
    """A model may rest on one point too, but then its fixations do not overlap, or it never moves at all."""
    same = [pl.col(role).diff() == 0 for role in ("group", "x", "y", "duration")]
    repeats = pl.all_horizontal(same) & ((pl.col("x") != 0) | (pl.col("y") != 0))
    repeats &= pl.col("x").drop_nulls().n_unique().over("group") > 1
    if cells.has("onset"):
        repeats &= pl.col("onset").diff() < pl.col("duration") / 2
    cells.refuse(
        repeats & (repeats.sum() > 0.6 * pl.col("x").count()),
        "most rows repeat the row before, as where a fixation is written on each of its samples. Keep one row for "
        "each fixation or, in a study's dataset.yaml, set `table.rows` to repeated_fixations.",
    )


def _refuse_samples(cells: Cells) -> None:
    if cells.has("onset") and (step_s := _typical_step_s(cells, "onset")):
        # Shorter steps are more likely a wrong unit, which has its own message.
        are_samples = pl.lit(1 / 2500 <= step_s < LONGEST_SAMPLE_S)
    elif cells.has("duration") and cells.frame["duration"].count():
        are_samples = pl.col("duration").median().is_between(1 / 2500, LONGEST_SAMPLE_S)
    else:
        step = (pl.col("x").diff() ** 2 + pl.col("y").diff() ** 2).sqrt().over("group")
        spread = (pl.col("x").var() + pl.col("y").var()).sqrt().over("group")
        are_samples = (step.median() < SAMPLES_STEP_SHARE * spread.median()) & (pl.len().over("group").median() >= 50)
    cells.refuse(
        are_samples,
        "the rows follow each other as raw samples of the gaze do, and not as fixations. To have the fixations "
        "detected, set `table.rows` to samples in a study's dataset.yaml, and give the samples' times under "
        "`table.columns.time` if they are not the onsets. If the rows are fixations, set it to fixations.",
    )


def _with_events_told_apart(cells: Cells) -> Cells:
    for name in (name for name in cells.frame.columns if name.startswith(FURTHER)):
        values, heading = cells.frame[name].unique().cast(pl.String), name.removeprefix(FURTHER)
        is_named_so = plain(heading) in _EVENT_HEADINGS
        has_both = values.str.contains(_FIXATION).any() and values.str.contains(_OTHER_EVENT).any()
        varies = pl.col(name).n_unique().over("group") > 1
        if not (has_both or is_named_so) or not cells.frame.select(varies.any()).item():
            continue
        if has_both and (is_named_so or values.str.len_chars().max() > 1):  # type: ignore[operator]
            return cells.with_columns(is_kept=pl.col(name).cast(pl.String).str.contains(_FIXATION))
        if is_named_so:
            raise InputError(
                f"{cells.path}: the column '{heading}' may tell fixations from other events. In a study's "
                f"dataset.yaml, say which rows count, as in `table: {{keep: {{{heading}: VALUE}}}}`, or that all do, "
                "with `keep: {}`."
            )
    return cells
