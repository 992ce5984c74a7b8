"""The one table reader: it applies a format's declaration, and what dataset.yaml says, to a table's cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from attnframe.datasets.cells import Cells, NumberReader
from attnframe.datasets.columns import FURTHER, find_columns, further_columns, position_of, seconds_in_unit
from attnframe.datasets.formats import LABELS, NUMBERS, OWN_TABLE, TIMES, ExportFormat, places_of
from attnframe.datasets.settings import Rows, TableFormat
from attnframe.datasets.sheets import Sheet, tidy
from attnframe.support.errors import InputError

LEAST_CONFIDENCE = 0.6
ROWS_THAT_SHOW_THE_RATE = 1000


@dataclass(frozen=True)
class Parsed:
    """One file's rows under the names of `ROLES`, with times in seconds, and what else the file says.

    `is_kept` marks the rows that dataset.yaml wants, and `is_gaze` those of the kind that the format counts.
    """

    cells: Cells
    rows: Rows
    headings: Mapping[str, str]
    screen: Mapping[str, Any] = field(default_factory=dict)
    starts_at_center: bool = False
    notes: Sequence[str] = ()
    messages: Sequence[str] = ()


def parse(sheet: Sheet, form: ExportFormat, table: TableFormat, required: Sequence[str] = ()) -> Parsed:
    """A block at a time, of which only what matters is kept, so that memory does not grow with the file."""
    roles = find_columns(sheet, form, table, required)
    rows = (table.rows if form is OWN_TABLE else None) or form.rows
    headings = {role: sheet.headings[place] for role, place in roles.items()}
    tests = {f"keep {heading}": position_of(heading, sheet) for heading in table.keep or {}}
    tests |= {f"lost {name}": place for name in form.lost_when for place in places_of(name, sheet.headings)}
    further = further_columns(sheet, form, roles)
    numbers, seconds = NumberReader(table.decimal), dict[str, float]()
    parts: list[pl.DataFrame] = []
    for block in sheet.blocks():
        frame = block(roles | tests | further)
        words = [name for name in roles if not frame.schema[name].is_numeric() or name not in NUMBERS]
        cells = Cells(sheet.path, frame.cast(dict.fromkeys(words, pl.String)))
        if not seconds and (head := tidy(cells.frame.head(ROWS_THAT_SHOW_THE_RATE), headings)).height:
            seconds = _seconds(replace(cells, frame=head), headings, form, table)
        if rows == "repeated_fixations":
            cells = _without_repeats(cells, [*roles, *tests])
        cells = _marked(replace(cells, frame=tidy(cells.frame, headings)), form, table)
        cells = numbers.read(cells, [role for role in NUMBERS if role in roles])
        cells = _with_lost_gaze(cells, form).with_columns(*(pl.col(role) * seconds[role] for role in seconds))
        if parts:
            further = _steady(cells.frame, further)
        texts = [name for name in further if cells.frame.schema[name] == pl.String]
        parts.append(cells.frame.drop(*tests, "valid", strict=False).cast(dict.fromkeys(texts, pl.Categorical)))
    frame = pl.concat([part.select(parts[-1].columns) for part in parts], rechunk=False)
    if frame.is_empty():
        raise InputError(f"{sheet.path} has no row below its headings.")
    facts = sheet.screen, sheet.starts_at_center, sheet.notes, sheet.messages
    return Parsed(Cells(sheet.path, frame), rows, headings, *facts)


def _seconds(cells: Cells, headings: Mapping[str, str], form: ExportFormat, table: TableFormat) -> dict[str, float]:
    """Seconds in one unit of each column of times."""
    seconds: dict[str, float] = {}
    for role in (role for role in TIMES if role in headings):
        unit_s = seconds_in_unit(role, headings[role], cells, form, table)
        if role == "stimulus_onset":
            unit_s = unit_s or seconds.get("onset") or seconds.get("time")
        if unit_s is None:
            raise InputError(
                f"{cells.path}: the column '{headings[role]}' has no unit. Name it {role}_s or {role}_ms or, in a "
                f"study's dataset.yaml, set `table.time_unit` or `table.units.{role}` to s, ms, us or ns."
            )
        seconds[role] = unit_s
    return seconds


def _without_repeats(cells: Cells, columns: Sequence[str]) -> Cells:
    """The first and the last row of each run in which only the time changes."""
    changes = pl.any_horizontal(
        pl.col(name).ne_missing(pl.col(name).shift()) for name in columns if name not in ("time", "onset", "index")
    )
    return cells.filter(changes | changes.shift(-1, fill_value=True))


def _is_among(name: str, values: str | Sequence[str]) -> pl.Expr:
    wanted = [value.lower() for value in ([values] if isinstance(values, str) else values)]
    return pl.col(name).cast(pl.String).str.to_lowercase().str.replace(r"^(\d+)[.,]0+$", "$1").is_in(wanted)


def _marked(cells: Cells, form: ExportFormat, table: TableFormat) -> Cells:
    is_kept = pl.all_horizontal(True, *(_is_among(f"keep {name}", of) for name, of in (table.keep or {}).items()))
    is_gaze = _is_among("event", form.fixation_events) if cells.has("event") else pl.lit(True)
    if cells.has("fixation_id"):
        is_gaze &= ~_is_among("fixation_id", ["", "-", "nan"])
    cells = cells.with_columns(is_kept=is_kept, is_gaze=is_gaze)
    # What the other rows hold in these columns need not be a number.
    unread = [role for role in ("index", "x", "y", "duration", "end") if cells.has(role)]
    return cells.with_columns(*(pl.when(pl.col("is_kept") & pl.col("is_gaze")).then(role) for role in unread))


def _with_lost_gaze(cells: Cells, form: ExportFormat) -> Cells:
    signs = [_is_among(f"lost {name}", of) for name, of in form.lost_when.items() if cells.has(f"lost {name}")]
    is_lost = pl.all_horizontal(signs) if signs else pl.lit(False)
    if cells.has("valid"):
        confidence = pl.col("valid").cast(pl.String).str.replace(",", ".").cast(pl.Float64, strict=False)
        is_lost |= _is_among("valid", ["false", "no", "invalid"]) | (confidence < LEAST_CONFIDENCE).fill_null(False)
    return cells.with_columns(pl.when(~is_lost).then(pl.col("x", "y")))


def _steady(frame: pl.DataFrame, further: Mapping[str, int]) -> dict[str, int]:
    """Without the columns that change much more often than trials do. They cannot be conditions, and cost memory."""
    if "time" not in frame.columns or not further:
        return dict(further)
    labels = [pl.col(role).rle_id().max() for role in LABELS if role in frame.columns]
    most = frame.select(pl.sum_horizontal((pl.col("time").diff() < 0).sum(), *labels)).item() or 0
    changes = {name: frame[name].rle_id().max() or 0 for name in further if name.startswith(FURTHER)}
    return {name: place for name, place in further.items() if changes[name] <= 4 * most + 10}  # type: ignore[operator]
