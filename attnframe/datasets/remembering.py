"""A large export is parsed once, and then read from the store."""

import inspect
import json
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

import numpy as np
import polars as pl

from attnframe.datasets.cells import Cells
from attnframe.datasets.exports import Export
from attnframe.datasets.formats import ExportFormat
from attnframe.datasets.parsing import Parsed, parse
from attnframe.datasets.settings import TableFormat
from attnframe.support.files import digest_of, file_digest
from attnframe.support.store import Arrays, Store

LARGE_BYTES = 8_000_000


def parse_export(export: Export, table: TableFormat, required: Sequence[str]) -> tuple[Parsed, ExportFormat]:
    def afresh() -> tuple[Parsed, ExportFormat]:
        sheet, form = export.open(table)
        return parse(sheet, form, table, required), form

    status = export.path.stat()
    is_packed = export.path.suffix.lower() in (".gz", ".xlsx", ".edf")
    if status.st_size * (10 if is_packed else 1) < LARGE_BYTES or export.layouts[0].companions:
        return afresh()

    def as_arrays() -> Arrays:
        parsed, form = afresh()
        facts = {each.name: getattr(parsed, each.name) for each in fields(parsed) if each.name != "cells"}
        rows = parsed.cells.frame.write_ipc(None, compression="lz4").getbuffer()
        return {
            "rows": np.frombuffer(rows, np.uint8),
            "facts": np.array(json.dumps([export.layouts.index(form), facts])),
        }

    # Hashing the content would take as long as parsing it. No edit leaves a file's time of last change as it was.
    stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    key = digest_of(export.path.name, stamp, table.model_dump(), required, _identity(export.layouts))
    stored = Store.cache("exports").remember(key, as_arrays)
    layout, facts = json.loads(stored["facts"].item())
    return Parsed(Cells(export.path, pl.read_ipc(stored.pop("rows").tobytes())), **facts), export.layouts[layout]


def _identity(layouts: Sequence[ExportFormat]) -> object:
    """The declarations, and the code that applies them."""
    converters = (
        Path(inspect.getfile(getattr(each.convert, "func", each.convert))) for each in layouts if each.convert
    )
    sources = {file for path in (Path(__file__), *converters) for file in path.parent.glob("*.py")}
    declared = [[value for value in vars(each).values() if not callable(value)] for each in layouts]
    return declared, sorted(map(file_digest, sources)), pl.__version__
