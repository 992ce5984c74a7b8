"""A table as people and trackers save it: its headings, and its cells as text, a block of rows at a time."""

from __future__ import annotations

import csv
import functools
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from attnframe.support.errors import InputError
from attnframe.support.files import text_encoding

DELIMITERS = "\t,;|"
MAX_TITLE_LINES = 100
BLOCK_CHARACTERS = 16_000_000
ROWS_IN_A_BATCH = 5000
NOT_ASCII = bytes(range(128, 256))
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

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


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """The bytes of a file, which may be gzipped."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file  # type: ignore[misc]
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def text_blocks(path: Path) -> Iterator[str]:
    """The text of a file in pieces of whole lines, each of which ends in `\\n`. A workbook gives its first sheet."""
    with opened(path) as file:
        head = file.read(BLOCK_CHARACTERS)
        if head.startswith(WORKBOOK_SIGNATURES):
            yield _workbook_as_text(path, head + file.read())
            return
        # A cut through a letter would make the text look like another encoding.
        encoding = text_encoding(head if len(head) < BLOCK_CHARACTERS else head.rstrip(NOT_ASCII))
        if encoding is None or not head:
            raise InputError(f"{path} is empty, or is not text. Save the table as CSV in UTF-8.")
        file.seek(0)
        stream = io.TextIOWrapper(file, encoding)
        try:
            while block := stream.read(BLOCK_CHARACTERS) + stream.readline():
                # A quoted cell may hold a line's end.
                if '"' in block and block.count('"') % 2:
                    block += _until_quote(stream)
                yield (block if block.endswith("\n") else f"{block}\n").removeprefix("\ufeff")
        except UnicodeError:
            raise InputError(f"{path} is not in one encoding throughout. Save it as UTF-8.") from None


def _until_quote(stream: IO[str]) -> str:
    lines = []
    for line in islice(stream, MAX_TITLE_LINES):
        lines.append(line)
        if line.count('"') % 2:
            break
    return "".join(lines)


def _workbook_as_text(path: Path, content: bytes) -> str:
    import fastexcel

    try:
        sheet = fastexcel.read_excel(content).load_sheet(0, header_row=None, skip_rows=0, dtypes="string")
    except fastexcel.FastExcelError as error:
        raise InputError(f"{path} is not a workbook that can be read: {str(error).splitlines()[0]}.") from None
    return pl.DataFrame(sheet).write_csv(include_header=False, separator="\t") or "\n"


def open_sheet(path: Path, is_known: Callable[[str], object]) -> Sheet:
    """The table under the line that has most known headings. Titles may stand above it."""
    top = next(text_blocks(path), "").split("\n", MAX_TITLE_LINES)[:MAX_TITLE_LINES]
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
        for number, text in enumerate(text_blocks(self.path)):
            content = (text if number else text.split("\n", self.heading_line)[-1]).encode()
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
        rows = csv.reader(io.StringIO(content.decode()), delimiter=self.delimiter, skipinitialspace=True, strict=True)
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
