"""Which stimulus each row belongs to, where a tracker's file says so in a column of any name, or not at all."""

import re
from collections.abc import Sequence

import polars as pl

from attnframe.datasets.cells import Cells
from attnframe.datasets.columns import FURTHER
from attnframe.datasets.names import match_names
from attnframe.datasets.remarks import Remarks
from attnframe.datasets.settings import TableFormat
from attnframe.stimuli.discovery import SUFFIXES
from attnframe.support.errors import InputError
from attnframe.support.phrases import examples

UNNAMED = "?"
"""Stands for the stimulus until trials.csv gives it."""


def with_stimulus(cells: Cells, known: Sequence[str], table: TableFormat, is_listed: bool, remarks: Remarks) -> Cells:
    """With a `stimulus` column. `is_listed`: trials.csv gives each trial's stimulus."""
    if isinstance(table.stimulus, str):
        return _with_one_stimulus(cells, table.stimulus)
    if cells.has("stimulus") and table.stimulus:
        return cells.with_columns(pl.col("stimulus").replace(table.stimulus))
    if cells.has("stimulus") and (table.columns.stimulus or _names_stimuli(cells.frame["stimulus"], known)):
        return cells

    further = [cells.frame[name].unique().cast(pl.String) for name in cells.frame.columns if name.startswith(FURTHER)]
    # Numbers fit pictures that are called 1.jpg and 2.jpg by chance, as a trial's number does.
    worded = [values for values in further if values.str.contains(r"[^\d.,\s-]").any()]
    fitting = {
        values.name: cells.frame[values.name].cast(pl.String).replace_strict(found, default="")
        for values in worded
        if (found := _matches(values, known))
    }
    if fitting:
        name, stimuli = max(fitting.items(), key=lambda item: (item[1] != "").sum())
        if rivals := [other for other, theirs in fitting.items() if ((theirs != "") & (theirs != stimuli)).any()]:
            raise _unnamed(cells, f"both {name[1:]} and {rivals[0][1:]} name stimuli")
        remarks.say(f"The stimulus is named by '{name[1:]}'.")
        named = cells.frame.with_columns(stimulus=pl.col(name).cast(pl.String).fill_null(""))
        return Cells(cells.path, named.drop(name))
    if cells.has("stimulus") and (cells.frame["stimulus"] != "").any():
        return cells
    if is_listed:
        return cells.with_columns(stimulus=pl.lit(UNNAMED))
    file_name = rf"(?i)({'|'.join(map(re.escape, SUFFIXES))})$"
    if len(known) == 1 and not any(values.str.contains(file_name).any() for values in worded):
        remarks.say(f"No stimulus is named, so all the gaze is on the only one, {known[0]}.")
        return cells.with_columns(stimulus=pl.lit(known[0]))
    raise _unnamed(cells, f"nothing in it names the stimuli, which are {examples(known)}")


def _with_one_stimulus(cells: Cells, name: str) -> Cells:
    written = [each for each in cells.frame["stimulus"].unique().sort() if each] if cells.has("stimulus") else []
    if len(written) > 1:
        raise InputError(
            f"{cells.path} names {examples(written)}, so `table.stimulus` must give the file for each, as in "
            f"`stimulus: {{{written[0]}: {name}}}`."
        )
    return cells.with_columns(stimulus=pl.col("stimulus").replace(written[0], name) if written else pl.lit(name))


def _names_stimuli(column: pl.Series, known: Sequence[str]) -> bool:
    return any(_matches(pl.Series([name]), known) for name in column.unique())


def _matches(column: pl.Series, known: Sequence[str]) -> dict[str, str]:
    try:
        return match_names([name for name in column.unique() if name], known, "")
    except InputError:
        return {}


def _unnamed(cells: Cells, cause: str) -> InputError:
    further = [name.removeprefix(FURTHER) for name in cells.frame.columns if name.startswith(FURTHER)]
    return InputError(
        f"{cells.path} has no column 'stimulus', and {cause}. In dataset.yaml, write "
        "`table: {columns: {stimulus: HEADING}}`, or `table: {stimulus: FILE}` if there was one stimulus. Or give each "
        f"trial's stimulus in trials.csv.{f' Its further columns are {examples(further, 20)}.' * bool(further)}"
    )
