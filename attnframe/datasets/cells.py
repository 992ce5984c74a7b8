"""A fixation table as people and trackers save it, read into columns of text and of numbers."""

from __future__ import annotations

import csv
import difflib
import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import polars as pl

from attnframe.datasets.settings import TableFormat
from attnframe.support.errors import InputError
from attnframe.support.files import decode

LABELS = ("stimulus", "observer", "trial")
TIMES = ("onset", "duration", "end")
NUMBERS = ("index", "x", "y", *TIMES)
REQUIRED = ("stimulus", "observer", "x", "y")
SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6}
MISSING = ["", ".", "-", "na", "n/a", "#n/a", "nan", "null", "none"]
DELIMITERS = ",;\t| "
MAX_TITLE_LINES = 100
ROWS_IN_A_BATCH = 5000


@dataclass(frozen=True)
class Cells:
    """The columns that matter, under the names of `LABELS` and `NUMBERS`, beside each row's `line` in the file."""

    path: Path
    frame: pl.DataFrame
    headings: Mapping[str, str]

    def refuse(self, rows: pl.Expr, problem: str) -> None:
        """Raise at the first of these rows, if there is one. `problem` may name its cells, as in `{x}`."""
        for row in self.frame.filter(rows).sort("line").head(1).iter_rows(named=True):
            raise InputError(f"{self.path}, line {row['line']}: {problem.format_map(row)}")


def read_cells(path: Path, table: TableFormat) -> Cells:
    """Labels as text and numbers as floats, with times in seconds. A number that is missing is null."""
    try:
        text = decode(path.read_bytes()) or ""
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    try:
        header, rows = _find_header(path, text, table)
        positions = _find_columns(path, header, table)
        batches = list(_batches(_data_rows(path, header, rows), positions))
    except csv.Error as error:
        raise InputError(f"{path} is not a whole table: {error}. Look for a quotation mark left open.") from None
    if not batches:
        raise InputError(f"{path} has no row below its headings.")
    frame = pl.concat(batches).with_columns(pl.col(pl.String).str.strip_chars("\0").str.strip_chars())
    cells = Cells(path, frame, {role: header[position].strip() for role, position in positions.items()})
    return Cells(path, _with_numbers(cells, table), cells.headings)


def _plain(heading: str) -> str:
    """`Duration (s)` and `duration_s` are one heading."""
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")


def _spellings(role: str, table: TableFormat) -> list[str]:
    if stated := table.headings().get(role):
        return [_plain(stated)]
    endings = SECONDS if role in TIMES else ["px"] if role in ("x", "y") else []
    return [role, *(f"{role}_{ending}" for ending in endings)]


def _find_header(path: Path, text: str, table: TableFormat) -> tuple[list[str], Any]:
    """The first line that names most of the required columns, and a `csv.reader` of the rest."""
    required = [set(_spellings(role, table)) for role in REQUIRED]
    stream = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")
    top = list(islice(stream, MAX_TITLE_LINES))
    if not "".join(top).strip():
        raise InputError(f"{path} is empty, or is not text. Save the table as CSV in UTF-8.")

    def named(candidate: tuple[int, str]) -> int:
        cells = next(csv.reader([top[candidate[0]]], delimiter=candidate[1], skipinitialspace=True), [])
        plain = {_plain(cell) for cell in cells}
        return sum(bool(plain & spellings) for spellings in required)

    candidates = [(line, delimiter) for delimiter in DELIMITERS for line in range(len(top))]
    line, delimiter = best = max(candidates, key=named)
    if not named(best):
        raise InputError(
            f"{path} has no line of headings that names {', '.join(REQUIRED)}. It begins: {top[0].strip()[:200]!r}. "
            + _how_to_map(text)
        )
    # Titles become blank lines, which keeps the count. Without `strict`, an open quotation mark swallows rows.
    lines = chain(["\n"] * line, top[line:], stream)
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    return next(row for row in rows if rows.line_num > line), rows


def _how_to_map(text: str) -> str:
    if "CURRENT_FIX_X" in text:
        return "For an EyeLink report, dataset.yaml needs `table: {format: eyelink, columns: {stimulus: HEADING}}`."
    return "Rename the headings or, in a study's dataset.yaml, give them under `table: {columns: {x: HEADING, ...}}`."


def _find_columns(path: Path, header: list[str], table: TableFormat) -> dict[str, int]:
    plain = [_plain(heading) for heading in header]
    positions = {}
    for role in (*LABELS, *NUMBERS):
        found = [position for position, heading in enumerate(plain) if heading in _spellings(role, table)]
        if len(found) > 1:
            both = " and ".join(f"'{header[position]}'" for position in found)
            raise InputError(f"{path} has more than one column for {role}: {both}. Remove or rename one.")
        if found:
            positions[role] = found[0]
        elif role in REQUIRED or role in table.headings():
            raise InputError(
                f"{path} has no column '{table.headings().get(role, role)}'. Its headings are: {', '.join(header)}. "
                + _how_to_map(" ".join(header))
            )
    if "duration" in positions:
        positions.pop("end", None)
    # Passing over a misspelt heading would lose its column without a word.
    unused = {heading: header[position] for position, heading in enumerate(plain) if position not in positions.values()}
    for expected in ("trial", "index", "onset_s", "duration_s"):
        near = difflib.get_close_matches(expected, unused, n=1, cutoff=0.8)
        if near and expected.removesuffix("_s") not in positions and not table.headings():
            raise InputError(f"{path} has a column '{unused[near[0]]}'. Name it '{expected}', or remove it.")
    return positions


def _data_rows(path: Path, header: list[str], rows: Any) -> Iterator[list[Any]]:
    """Each row with its line appended, but for blank ones and the headings that joining several files repeats."""
    width = max(position for position, heading in enumerate(header, 1) if heading.strip())
    for row in rows:
        if row == header or not "".join(row).strip():
            continue
        if len(row) < width or (len(row) > len(header) and "".join(row[len(header) :]).strip()):
            raise InputError(
                f"{path}, line {rows.line_num}: {width} headings, but cells for {len(row)}: {row[:12]}. "
                "Mend or remove the line. If it is the last, the file may have been cut off."
            )
        row.append(rows.line_num)
        yield row


def _batches(rows: Iterator[list[Any]], positions: Mapping[str, int]) -> Iterator[pl.DataFrame]:
    """As Python strings, a whole table would take ten times the memory."""
    picked = map(itemgetter(*positions.values(), -1), rows)
    while batch := list(islice(picked, ROWS_IN_A_BATCH)):
        yield pl.DataFrame(dict(zip([*positions, "line"], zip(*batch, strict=True), strict=True)))


def _with_numbers(cells: Cells, table: TableFormat) -> pl.DataFrame:
    roles = [role for role in NUMBERS if role in cells.headings]
    typeset = pl.col(roles).str.normalize("NFKC").str.replace("−", "-", literal=True)
    cells = replace(cells, frame=cells.frame.with_columns(typeset.str.replace_all(r"(\d)[ '’](\d{3})\b", "$1$2")))
    decimal = table.decimal or _decimal_mark(cells, roles)
    grouping = "," if decimal == "." else "."
    numbers = {}
    for role in roles:
        text = pl.col(role)
        ungrouped = pl.when(text.str.contains(_grouped(grouping))).then(text.str.replace_all(f"[{grouping}]", ""))
        readable = ungrouped.when(~text.str.contains(grouping, literal=True)).then(text).str.replace(",", ".")
        number = cells.frame.select(readable.cast(pl.Float64, strict=False).fill_nan(None)).to_series()
        unread = replace(cells, frame=cells.frame.filter(~number.is_finite().fill_null(False)))
        unread.refuse(~text.str.to_lowercase().is_in(MISSING), f"'{{{role}}}' is not a number, as {role} must be.")
        numbers[role] = number * _seconds(cells, role, table) if role in TIMES else number
    return cells.frame.with_columns(**numbers)


def _grouped(mark: str) -> str:
    """A pattern for the numbers in which this mark could be separating thousands."""
    return rf"^[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([^\d{mark}]\d+)?$"


def _decimal_mark(cells: Cells, roles: list[str]) -> str:
    """The mark that stands somewhere in the table where it cannot be separating thousands."""
    numbers = pl.concat([cells.frame[role] for role in roles])
    proofs = {
        mark: (numbers.str.contains(rf"[{mark}]\d") & ~numbers.str.contains(_grouped(mark))).sum() for mark in ".,"
    }
    if not any(proofs.values()):
        for role in roles:
            text = pl.col(role)
            # A program that prints three decimals prints them everywhere, and not on one number among whole ones.
            is_lone_dot = text.str.contains(r"^[1-9]\.\d{3}$") & text.str.contains(r"^[1-9]\d+$").any()
            cells.refuse(
                text.str.contains(_grouped(",")) | is_lone_dot,
                f"the mark in '{{{role}}}' could separate decimals or thousands. Write numbers without a thousands "
                "separator and with a decimal point or, in a study's dataset.yaml, set `table.decimal` to ',' or '.'.",
            )
    return max(proofs, key=proofs.__getitem__)


def _seconds(cells: Cells, role: str, table: TableFormat) -> float:
    """Seconds in one unit of a column of times."""
    heading = cells.headings[role]
    unit = table.stated_time_unit() or _plain(heading).rpartition("_")[2]
    if unit not in SECONDS:
        raise InputError(
            f"{cells.path}: the column '{heading}' has no unit. Name it {role}_s or {role}_ms or, in a study's "
            "dataset.yaml, set `table.time_unit` to s, ms or us."
        )
    return SECONDS[unit]
