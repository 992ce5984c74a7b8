"""A table as people and trackers save it: its headings, and its cells as text, a block of rows at a time."""

import csv
import functools
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from attnframe.datasets.file_text import text_blocks, utf8_blocks
from attnframe.support.errors import InputError

DELIMITERS = "\t,;|"
MAX_TITLE_LINES = 100
MAX_TITLE_BYTES = 500_000
ROWS_IN_A_BATCH = 5000

Block = Callable[[Mapping[str, int]], pl.DataFrame]
"""Reads the columns at these positions under these names, beside each row's `line` in the file."""


@dataclass(frozen=True)
class Sheet:
    """A table that has not been interpreted yet, with what else its file says."""

    path: Path
    headings: Sequence[str]
    blocks: Callable[[], Iterator[Block]]
    screen: Mapping[str, Any] = field(default_factory=dict)
    """Keys of `screen` in dataset.yaml."""
    starts_at_center: bool = False
    notes: Sequence[str] = ()
    messages: Sequence[str] = ()
    """The experimenter's messages, which `dataset init` offers for `table.onset_message`."""

    @classmethod
    def of(cls, path: Path, rows: pl.DataFrame, **facts: Any) -> Sheet:
        """The table that was made from a file of another kind. A column `line` says where each row came from."""
        rows = rows if "line" in rows.columns else rows.with_row_index("line", 1)
        headings = [heading for heading in rows.columns if heading != "line"]

        def block(positions: Mapping[str, int]) -> pl.DataFrame:
            return rows.select("line", **{name: rows[headings[position]] for name, position in positions.items()})

        return cls(path, headings, lambda: iter([block]), **facts)

    def rows(self) -> pl.DataFrame:
        """All the cells under their headings, beside each row's `line`."""
        positions = {heading: place for place, heading in enumerate(self.headings) if heading not in ("", "line")}
        return pl.concat(tidy(block(positions), {name: name for name in positions}) for block in self.blocks())


def plain(heading: str) -> str:
    """`Duration (s)` and `duration_s` are one heading."""
    return re.sub(r"[\W_]+", "_", heading.casefold().replace("μ", "u")).strip("_")


def tidy(rows: pl.DataFrame, headings: Mapping[str, str]) -> pl.DataFrame:
    """Without space around the cells, blank rows, or the headings that joining several files repeats."""
    rows = rows.with_columns(pl.col(pl.String).fill_null("").str.strip_chars("\0\ufeff").str.strip_chars())
    if any(rows.schema[name] != pl.String for name in headings):
        return rows
    is_blank = pl.all_horizontal(pl.col(pl.String) == "")
    return rows.filter(~is_blank & ~pl.all_horizontal(rows[name] == heading for name, heading in headings.items()))


def open_sheet(path: Path, is_known: Callable[[str], object]) -> Sheet:
    """The table under the line that has most known headings. Titles may stand above it."""
    top = next(text_blocks(path, MAX_TITLE_BYTES), "").split("\n", MAX_TITLE_LINES)[:MAX_TITLE_LINES]
    if not "".join(top).strip():
        raise InputError(f"{path} is empty, or is not text. Save the table as CSV in UTF-8.")

    def cells(line: int, delimiter: str) -> list[str]:
        text = top[line][: csv.field_size_limit()]
        return [cell.strip() for cell in next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])]

    def merit(candidate: tuple[int, str]) -> tuple[int, int]:
        found = cells(*candidate)
        words = [cell for cell in found if cell[:1].isalpha()]
        return sum(bool(is_known(cell)) for cell in set(words)), len(words)

    # Headings may have spaces in them, so a space separates only where nothing else does.
    delimiters = [[each for each in DELIMITERS if each in text.strip()] or [" "] for text in top]
    line, delimiter = max(((line, each) for line in range(len(top)) for each in delimiters[line]), key=merit)
    headings = cells(line, delimiter)
    return Sheet(path, headings, _Rows(path, headings, delimiter, line + 1).blocks)


@dataclass(frozen=True)
class _Rows:
    path: Path
    headings: list[str]
    delimiter: str
    heading_line: int

    @functools.cached_property
    def width(self) -> int:
        """Without the empty headings that a delimiter at the end of the line makes."""
        return max((place for place, heading in enumerate(self.headings, 1) if heading), default=0)

    def blocks(self) -> Iterator[Block]:
        above = self.heading_line
        for number, block in enumerate(utf8_blocks(self.path)):
            content = block if number else block.split(b"\n", self.heading_line)[-1]
            letters = np.frombuffer(content, np.uint8)
            ends = np.flatnonzero(letters == ord("\n"))
            if len(ends) and self._is_regular(content, letters, ends):
                yield functools.partial(self._at_once, content, above)
            else:
                yield functools.partial(self._row_by_row, content, above)
            above += len(ends)

    def _is_regular(self, content: bytes, letters: Any, ends: Any) -> bool:
        """Every line has its cells. polars would pad a short row and cut a long one without a word."""
        if self.delimiter == " " or b'"' in content:
            return False
        is_delimiter = (letters == ord(self.delimiter)).view(np.uint8)
        counts = np.add.reduceat(is_delimiter, np.append(0, ends[:-1] + 1), dtype=np.uint16)
        return bool((counts == counts[0]).all() and self.width <= counts[0] + 1 <= len(self.headings))

    def _at_once(self, content: bytes, above: int, positions: Mapping[str, int]) -> pl.DataFrame:
        places = sorted(set(positions.values()))
        rows = pl.read_csv(content, has_header=False, separator=self.delimiter, infer_schema=False, columns=places)
        named = {name: rows.to_series(places.index(place)) for name, place in positions.items()}
        return pl.DataFrame(named).with_row_index("line", above + 1)

    def _row_by_row(self, content: bytes, above: int, positions: Mapping[str, int]) -> pl.DataFrame:
        """In batches, since as Python strings a table takes ten times the memory."""
        rows = ([line, *(row[place] for place in positions.values())] for line, row in self._whole(content, above))
        schema = pl.Schema({"line": pl.UInt32, **dict.fromkeys(positions, pl.String)})
        batches = [schema.to_frame()]
        while batch := list(islice(rows, ROWS_IN_A_BATCH)):
            batches.append(pl.DataFrame(list(zip(*batch, strict=True)), schema, orient="col"))
        return pl.concat(batches)

    def _whole(self, content: bytes, above: int) -> Iterator[tuple[int, list[str]]]:
        # Without `strict`, an open quotation mark swallows rows.
        rows = csv.reader(
            io.StringIO(content.decode(), None), delimiter=self.delimiter, skipinitialspace=True, strict=True
        )
        try:
            for row in rows:
                if not "".join(row).strip():
                    continue
                if len(row) < self.width or "".join(row[len(self.headings) :]).strip():
                    raise InputError(
                        f"{self.path}, line {above + rows.line_num}: {self.width} headings, but cells for {len(row)}: "
                        f"{row[:12]}. Mend or remove the line. If it is the last, the file may have been cut off."
                    )
                yield above + rows.line_num, row
        except csv.Error as error:
            raise InputError(
                f"{self.path} is not a whole table: {error}. Look for a quotation mark left open."
            ) from None
