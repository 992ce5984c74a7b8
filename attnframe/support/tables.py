"""CSV files in which text stays text."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from attnframe.support.files import atomic_write

# Text that already starts with the guard gets another, so that `unguard` is exact.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")


class RowWriter(Protocol):
    def __call__(self, rows: Iterable[Sequence[Any]], /) -> None: ...


def guard(text: str) -> str:
    """Text that a spreadsheet would run as a formula, behind the apostrophe that marks it as text."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


@contextmanager
def csv_writer(path: Path, header: Sequence[str]) -> Iterator[RowWriter]:
    """Streams rows to a file that appears when the block ends well."""
    with atomic_write(path) as partial, partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")

        def write(rows: Iterable[Sequence[Any]]) -> None:
            writer.writerows([guard(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)

        write([header])
        yield write


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with csv_writer(path, header) as write:
        write(rows)
