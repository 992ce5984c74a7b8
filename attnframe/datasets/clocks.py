"""When each stimulus appeared, on the clock of a table's times."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from attnframe.datasets.cells import Cells
from attnframe.datasets.formats import ExportFormat
from attnframe.datasets.remarks import Remarks
from attnframe.datasets.settings import Clock, TableFormat
from attnframe.support.errors import InputError
from attnframe.support.phrases import examples

NO_ONSET = "Rows left out because nothing says when their stimulus appeared"
AFTER_THE_END = "Rows left out for coming after the stimulus had gone"

# People's first fixation begins within about a second of the stimulus.
LATE_START_S = 2.0
VERY_LATE_START_S = 30.0
FEWEST_ROWS = 3
# A tracker writes its own mark of a stimulus within a few samples of the first row that names it.
MARK_TOLERANCE_S = 0.5


def refuse_running_clock(cells: Cells) -> None:
    """Raises if trials begin late, or each begins where the same person's last one ended."""
    start, end = pl.col("start"), pl.col("end")
    trials = (
        cells.frame.group_by("scanpath")
        .agg(
            pl.col("observer", "line").first(),
            start=pl.col("time").min(),
            end=(pl.col("time") + pl.col("duration").fill_null(0)).max(),
            rows=pl.len(),
            step=pl.col("time").sort().diff().median(),
        )
        .drop_nulls("start")
        .sort("observer", "start")
    )
    # Onsets in the wrong unit are late too, and have their own message.
    if (trials["step"].median() or 0) > VERY_LATE_START_S:  # type: ignore[operator]
        return
    follows = (start >= end.shift().over("observer") - MARK_TOLERANCE_S) & (start > LATE_START_S / 2)
    is_late = start.median() > (end - start).median().clip(LATE_START_S, VERY_LATE_START_S)
    runs_on = follows.filter(end.shift().over("observer").is_not_null()).mean() > 0.5
    replace(cells, frame=trials).refuse(
        (((runs_on & follows) | (is_late & (start >= start.median()))) & (pl.col("rows").median() >= FEWEST_ROWS))
        | ((start.median() > VERY_LATE_START_S) & (start > VERY_LATE_START_S)),
        "most trials begin long after 0, as this one at {start:g} s. Count each onset from when its stimulus appeared "
        "or, in a study's dataset.yaml, set `table.clock` to session, and give that moment under "
        "`table.columns.stimulus_onset` if a column has it. If the times are right, set `table.clock` to stimulus.",
    )


def from_stimulus_onset(
    cells: Cells,
    messages: pl.DataFrame | None,
    clock: Clock | None,
    form: ExportFormat,
    table: TableFormat,
    remarks: Remarks,
) -> Cells:
    """With `time` and `onset` counted from the stimulus's appearance."""
    first_row = pl.col("time").min().over("scanpath")
    if cells.has("stimulus_onset"):
        cells = cells.with_columns(zero=pl.col("stimulus_onset").min().over("scanpath"))
    elif table.onset_message:
        cells = _with_time_of(table.onset_message, "zero", cells, messages)
    elif clock == "session" and messages is not None and form.onset_messages:
        cells = _with_marks(form.onset_messages, "zero", cells, messages)
        is_near = (pl.col("zero") - first_row).abs() < MARK_TOLERANCE_S
        cells = cells.with_columns(zero=pl.when(is_near).then("zero").otherwise(first_row))
    elif clock == "session":
        remarks.say("Nothing marks when a stimulus appeared, so time 0 is the first row of each trial.")
        cells = cells.with_columns(zero=first_row)
    else:
        cells = cells.with_columns(zero=pl.lit(0.0))
    if table.end_message and not form.convert:
        cells = _with_time_of(table.end_message, "gone", cells, messages)
        cells = remarks.without(cells, (pl.col("time") >= pl.col("gone")).fill_null(False), AFTER_THE_END)
    cells = remarks.without(cells, pl.col("zero").is_null() & pl.col("time").is_not_null(), NO_ONSET)
    return cells.with_columns(pl.col("time", "onset") - pl.col("zero") - table.onset_delay_s)


def _with_time_of(words: str, name: str, cells: Cells, messages: pl.DataFrame | None) -> Cells:
    if messages is None:
        raise InputError(f"{cells.path} has no messages in which to find '{words}'. Set `table.columns.message`.")
    cells = _with_marks([words], name, cells, messages)
    if not cells.frame[name].count():
        raise no_such_message(str(cells.path), words, messages["message"].to_list())
    return cells


def no_such_message(source: str, words: str, messages: Sequence[str]) -> InputError:
    return InputError(
        f"{source}: no trial has the message '{words}' that dataset.yaml names under `table`. "
        f"Its messages are {examples(dict.fromkeys(messages), 12) or 'none'}."
    )


def _with_marks(words: Sequence[str], name: str, cells: Cells, messages: pl.DataFrame) -> Cells:
    """With the time of each trial's message. An onset may stand just above the trial's rows, and an end just below."""
    marks = messages.filter(pl.col("message").str.contains_any(list(words), ascii_case_insensitive=True))
    marks = marks.select("line", pl.col("time").alias(name), at="line").sort("line")
    first, last = pl.col("line").min().alias("first"), pl.col("line").max().alias("last")
    trials = cells.frame.group_by("scanpath").agg(first, last).sort("first")
    if name == "zero":
        trials = trials.with_columns(first=pl.min_horizontal("first", pl.col("last").shift(fill_value=0) + 1))
    else:
        trials = trials.with_columns(last=pl.max_horizontal("last", pl.col("first").shift(-1).fill_null(2**32 - 1) - 1))
    found = trials.sort("first").join_asof(marks, left_on="first", right_on="line", strategy="forward")
    found = found.filter(pl.col("at") <= pl.col("last")).select("scanpath", name)
    return replace(cells, frame=cells.frame.join(found, "scanpath", "left", maintain_order="left"))
