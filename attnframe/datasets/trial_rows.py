"""From a file's rows to those of trials: one eye, a row for each fixation or sample, and time 0 at the stimulus."""

from dataclasses import replace

import polars as pl

from attnframe.datasets.cells import Cells
from attnframe.datasets.clocks import from_stimulus_onset, refuse_running_clock
from attnframe.datasets.formats import LABELS, OWN_TABLE, ExportFormat
from attnframe.datasets.remarks import Remarks
from attnframe.datasets.settings import Rows, TableFormat
from attnframe.support.errors import InputError

NOT_KEPT = "Rows left out for being of a kind that does not count"
NO_STIMULUS = "Rows left out for naming no stimulus"
OTHER_EYE = "Rows left out for being the other eye's"

# Event rows may stand a little out of order among the samples, and name no stimulus.
DISORDER_S = 0.1
SHORTEST_PAUSE_S = 0.2
# A sampling interval at 25 Hz, twice.
FIXATION_EDGES_S = 0.08


def trial_rows(cells: Cells, rows: Rows, form: ExportFormat, table: TableFormat, remarks: Remarks) -> Cells:
    """With all of `LABELS`, a number for each `scanpath`, and `onset` and `duration`. A sample's time is its onset."""
    cells = _with_times(cells, rows)
    messages = cells.filter(pl.col("message") != "").frame if cells.has("message") else None
    is_one_per_fixation = rows == "fixations"
    cells = remarks.without(cells, ~pl.col("is_kept"), NOT_KEPT)
    cells = cells.with_columns(row=pl.int_range(pl.len(), dtype=pl.UInt32))
    is_between_stimuli = pl.col("stimulus") == ""
    if form is OWN_TABLE and is_one_per_fixation:
        cells.refuse(is_between_stimuli, "the stimulus is missing. Every row must name it.")
    elif is_one_per_fixation:
        cells = remarks.without(cells, is_between_stimuli, NO_STIMULUS)
    else:
        cells = cells.filter(~is_between_stimuli)
    cells.refuse(pl.col("observer") == "", "the observer is missing. Every row must name it.")
    cells.refuse(pl.col("observer").str.contains(r"(?i)^(nan|#?n/a|#.+[!?])$"), "'{observer}' is no observer's name.")
    cells = _of_one_eye(cells, table, remarks)
    if not cells.frame["is_gaze"].any():
        raise InputError(
            f"{cells.path} has no row of {'gaze' if rows == 'samples' else 'a fixation'} on a stimulus. In "
            "dataset.yaml, check `table.keep`, try the other `table.eye`, or set `table.rows` to samples."
        )
    cells = _numbered(cells, rows, form, table)
    if (clock := table.clock or form.clock) is None and not (cells.has("stimulus_onset") or table.onset_message):
        refuse_running_clock(cells)
    cells = from_stimulus_onset(cells, messages, clock, form, table, remarks)
    if is_one_per_fixation:
        return remarks.without(cells, ~pl.col("is_gaze"), NOT_KEPT)
    if rows == "samples":
        return cells.filter(pl.col("is_gaze") & pl.col("time").is_not_null()).with_columns(onset=pl.col("time"))
    return _one_row_each(cells.filter(pl.col("is_gaze")), rows)


def _with_times(cells: Cells, rows: Rows) -> Cells:
    """`time` is when a row stands in its recording, whatever it holds."""
    if cells.has("end", "onset"):
        cells = cells.with_columns(duration=pl.col("end") - pl.col("onset"))
    elif cells.has("end", "duration"):
        cells = cells.with_columns(onset=pl.col("end") - pl.col("duration"))
    elif cells.has("time") and not cells.has("onset"):
        cells = cells.with_columns(onset=pl.col("time"))
    if rows == "samples" and not cells.has("onset"):
        raise InputError(f"{cells.path}: samples need times, in a column `time_s` or under `table.columns.time`.")
    absent = {role: pl.lit(None, pl.Float64) for role in ("index", "onset", "duration") if not cells.has(role)}
    cells = cells.with_columns(**absent)
    return cells if cells.has("time") else cells.with_columns(time=pl.col("onset"))


def _of_one_eye(cells: Cells, table: TableFormat, remarks: Remarks) -> Cells:
    if not cells.has("eye"):
        return cells
    letter = pl.col("eye").str.to_lowercase().str.extract(r"^(l|r)(?:$|e|i)").replace({"l": "left", "r": "right"})
    eye = pl.when(pl.col("eye") != "").then(letter.fill_null(pl.col("eye").replace({"0": "left", "1": "right"})))
    trial = [role for role in LABELS if cells.has(role)]
    cells = cells.with_columns(eye=eye)
    if table.eye:
        is_other = pl.col("eye").is_in(["left", "right"]) & (pl.col("eye") != table.eye)
        cells.refuse(
            is_other.all().over("observer"),
            f"observer {{observer}} has no row of the {table.eye} eye. Take `table.eye` out of dataset.yaml.",
        )
    else:
        # Of two eyes, "left" sorts first. One that was mostly lost is passed over.
        cells = cells.with_columns(seen=pl.col("x").count().over(*trial, "eye"))
        is_other = pl.col("eye") != pl.col("eye").filter(2 * pl.col("seen") >= pl.col("seen").max()).min().over(trial)
    kept = remarks.without(cells, is_other.fill_null(False), OTHER_EYE)
    if kept.frame.height < cells.frame.height:
        others = cells.frame.filter(is_other)["eye"].unique().sort()
        for other in others:
            used = {"left": "right", "right": "left"}.get(other, "first")
            where = (
                "Where both eyes were recorded" if table.eye or used != "right" else "Where the left was mostly lost"
            )
            remarks.say(f"{where}, the {used} eye is used.")
    return kept


def _numbered(cells: Cells, rows: Rows, form: ExportFormat, table: TableFormat) -> Cells:
    """Where a tracker numbers no trials, one ends when the stimulus changes or goes, or the clock starts again."""
    # macOS writes é as two characters and other systems as one, and a table may have been edited on both.
    for role in filter(cells.has, LABELS):
        written = cells.frame[role].unique(maintain_order=True)
        composed = written.str.normalize("NFC" if role == "stimulus" else "NFKC").str.replace_all("\xa0", " ")
        if composed.n_unique() < len(written):
            spellings = pl.DataFrame({"written": written, "composed": composed})
            firsts = spellings.select(pl.col("written").first().over("composed")).to_series()
            cells = cells.with_columns(pl.col(role).replace(written, firsts))
    follows_in_time = form is not OWN_TABLE or (table.clock == "session" and rows != "fixations")
    if not cells.has("trial") and follows_in_time:
        labels = [role for role in ("stimulus", "observer", "recording") if cells.has(role)]
        step_s = pl.col("time").forward_fill().diff()
        if rows == "fixations":
            starts = (step_s < 0) | (pl.col("index").diff() < 0)
        else:
            starts = (step_s < -DISORDER_S) | ((pl.col("row").diff() > 1) & (step_s > SHORTEST_PAUSE_S))
        starts = starts.fill_null(False) | pl.any_horizontal(pl.col(labels).ne_missing(pl.col(labels).shift()))
        cells = cells.with_columns(starts=starts).with_columns(
            trial=pl.col("starts").cum_sum().over("observer").cast(pl.String)
        )
    elif not cells.has("trial"):
        cells = cells.with_columns(trial=pl.lit(""))
    return cells.with_columns(scanpath=pl.col("row").min().over(LABELS))


def _one_row_each(cells: Cells, rows: Rows) -> Cells:
    shared = ["fixation_id"] if cells.has("fixation_id") else ["x", "y", "duration"]
    if not cells.has("fixation_id"):
        cells = cells.filter(pl.col("x").is_not_null())
    position = pl.col("x", "y").mean() if rows == "labelled_samples" else pl.col("x", "y").drop_nulls().last()
    fixations = (
        cells.sorted("scanpath")
        .frame.with_columns(fixation=pl.struct("scanpath", *shared).rle_id())
        .group_by("fixation", maintain_order=True)
        .agg(pl.exclude("x", "y", "duration").first(), position, pl.col("duration").max(), last=pl.col("time").last())
    )
    span_s = pl.col("last") - pl.col("time")
    # A fixation that began before the stimulus has only its later rows here, but its whole duration.
    began_earlier = pl.col("scanpath").is_first_distinct() & (pl.col("time") == pl.col("onset")) & (span_s > 0)
    began_earlier &= (pl.col("duration") > span_s + FIXATION_EDGES_S) & (pl.col("time") < FIXATION_EDGES_S)
    began_earlier &= ~pl.col("scanpath").is_last_distinct()
    onset = pl.col("last") - pl.col("duration")
    fixations = fixations.with_columns(
        onset=pl.when(began_earlier).then(onset).otherwise("onset"),
        duration=pl.col("duration").fill_null(span_s),
        index=pl.lit(None, pl.Float64),
    )
    return replace(cells, frame=fixations)
