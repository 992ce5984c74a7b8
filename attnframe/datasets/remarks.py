"""What the user is told about the reading of a study."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import polars as pl

from attnframe.datasets.cells import Cells


@dataclass
class Remarks:
    """Sentences, each said once however many files it holds for, and counts for each observer."""

    notes: list[str] = field(default_factory=list)
    left_out: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    messages: dict[str, None] = field(default_factory=dict)
    """The experimenter's messages, of which one may mark the onset."""

    def say(self, *notes: str) -> None:
        self.notes += [note for note in notes if note not in self.notes]

    def without(self, cells: Cells, rows: pl.Expr, reason: str) -> Cells:
        """The cells without these rows, which are counted."""
        dropped = cells.frame.select("observer", is_dropped=rows).filter("is_dropped")
        for observer, count in dropped["observer"].value_counts().iter_rows():
            self.left_out[observer][reason] += count
        return cells.filter(~rows) if dropped.height else cells
