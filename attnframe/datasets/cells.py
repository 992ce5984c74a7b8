"""A table's columns under the names of what they hold, and their text as numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from attnframe.support.errors import InputError

MISSING = ["", ".", "-", "na", "n/a", "#n/a", "nan", "null", "none"]
ROWS_THAT_USUALLY_SHOW_THE_MARK = 2000


@dataclass(frozen=True)
class Cells:
    """Columns beside each row's `line` in the file."""

    path: Path
    frame: pl.DataFrame

    def refuse(self, rows: pl.Expr, problem: str) -> None:
        """Raise at the first of these rows, if there is one. `problem` may name its cells, as in `{x}`."""
        for row in self.frame.filter(rows).bottom_k(1, by="line").iter_rows(named=True):
            raise InputError(f"{self.path}, line {row['line']}: {problem.format_map(row)}")

    def has(self, *columns: str) -> bool:
        return set(columns) <= set(self.frame.columns)

    def with_columns(self, *columns: pl.Expr, **named: pl.Expr | pl.Series) -> Cells:
        return replace(self, frame=self.frame.with_columns(*columns, **named))

    def filter(self, rows: pl.Expr) -> Cells:
        wanted = self.frame.with_columns(wanted=rows)["wanted"].fill_null(False)
        return self if wanted.all() else replace(self, frame=self.frame.filter(wanted))

    def sorted(self, *columns: str) -> Cells:
        """Rows that are equal in these keep their order. Millions of samples are not copied if they are in order."""
        order = self.frame.select(pl.arg_sort_by(columns, maintain_order=True)).to_series()
        return self if order.is_sorted() else replace(self, frame=self.frame[order])


class NumberReader:
    """Reads the numbers of one table, block after block, with the decimal mark that the table has shown."""

    def __init__(self, decimal: str | None = None) -> None:
        self._decimal = decimal

    def read(self, cells: Cells, columns: Sequence[str]) -> Cells:
        """With these columns as floats. A number that is missing is null."""
        texts = [name for name in columns if cells.frame.schema[name] == pl.String]
        plain = {name: cells.frame[name].cast(pl.Float64, strict=False).fill_nan(None) for name in columns}
        odd = [name for name in texts if _unread(cells, name, plain[name]).frame.height]
        if odd:
            typeset = pl.col(odd).str.normalize("NFKC").str.replace("−", "-", literal=True)
            is_spaced = typeset.str.contains(r"^[-+]?\d{1,3}([ '’]\d{3})+\b")
            cells = cells.with_columns(pl.when(is_spaced).then(typeset.str.replace_all("[ '’]", "")).otherwise(typeset))
        self._decimal = self._decimal or (_decimal_mark(cells, texts) if texts else None)
        marked = {name: _numbers(cells, name, self._decimal) for name in (texts if self._decimal == "," else odd)}
        return cells.with_columns(**plain | marked)


def _unread(cells: Cells, name: str, numbers: pl.Series) -> Cells:
    failed = replace(cells, frame=cells.frame.select("line", name).filter(~numbers.is_finite().fill_null(False)))
    return failed.filter(~pl.col(name).str.to_lowercase().is_in(MISSING))


def _numbers(cells: Cells, name: str, decimal: str | None) -> pl.Series:
    text, grouping = pl.col(name), "." if decimal == "," else ","
    ungrouped = pl.when(text.str.contains(_grouped(grouping))).then(text.str.replace_all(f"[{grouping}]", ""))
    readable = ungrouped.when(~text.str.contains(grouping, literal=True)).then(text).str.replace(",", ".")
    numbers = cells.frame.select(readable.cast(pl.Float64, strict=False).fill_nan(None)).to_series()
    _unread(cells, name, numbers).refuse(pl.lit(True), f"'{{{name}}}' is not a number, as {name} must be.")
    return numbers


def _grouped(mark: str) -> str:
    """A pattern for the numbers in which this mark could be separating thousands."""
    return rf"^[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([^\d{mark}]\d+)?$"


def _proofs(frame: pl.DataFrame, columns: Sequence[str]) -> Mapping[str, int]:
    numbers = pl.concat([frame[name] for name in columns])
    numbers = numbers.filter(numbers.str.contains_any([".", ","]))
    return {
        mark: int((~numbers.filter(numbers.str.contains(rf"[{mark}]\d")).str.contains(_grouped(mark))).sum())
        for mark in ".,"
    }


def _decimal_mark(cells: Cells, columns: Sequence[str]) -> str | None:
    """The mark that stands somewhere in the table where it cannot be separating thousands."""
    for frame in (cells.frame.head(ROWS_THAT_USUALLY_SHOW_THE_MARK), cells.frame):
        if any((proofs := _proofs(frame, columns)).values()):
            return max(proofs, key=proofs.__getitem__)
    for name in (name for name in columns if cells.frame[name].str.contains_any([".", ","]).any()):
        text = pl.col(name)
        # A program that prints three decimals prints them everywhere, and not on one number among whole ones.
        is_lone_dot = text.str.contains(r"^[1-9]\.\d{3}$") & text.str.contains(r"^[1-9]\d+$").any()
        cells.refuse(
            text.str.contains(_grouped(",")) | is_lone_dot,
            f"the mark in '{{{name}}}' could separate decimals or thousands. Write numbers without a thousands "
            "separator and with a decimal point or, in a study's dataset.yaml, set `table.decimal` to ',' or '.'.",
        )
    return None
