"""What `compare` returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from attnframe.evaluation.folder import REPORT
from attnframe.evaluation.models import Model
from attnframe.evaluation.protocols import Protocol
from attnframe.evaluation.selection import Selection


@dataclass(repr=False, eq=False)
class Comparison:
    """The tables of a comparison as polars data frames, each named as its CSV file. It prints as a table of means."""

    scores: pl.DataFrame
    scores_by_stimulus: pl.DataFrame
    scores_by_observer: pl.DataFrame
    differences: pl.DataFrame
    time_course: pl.DataFrame
    time_course_by_stimulus: pl.DataFrame
    distributions: pl.DataFrame
    sweep: pl.DataFrame | None

    folder: Path
    title: str
    """The data set and its split."""
    protocol: Protocol
    models: list[Model]
    selection: Selection
    stimuli: list[str]
    """Those that were scored, which are the same for all models."""
    settings: dict[str, Any]
    notes: list[str]
    """What was left out or assumed."""
    failures: dict[str, str]
    """By stimulus."""
    tracebacks: dict[str, str] = field(default_factory=dict)
    reused: dict[str, int] = field(default_factory=dict)
    """For each pipeline, how many stimuli it did not have to simulate again."""
    earlier: Path | None = None
    """Where the folder's earlier report and tables are kept, if these differ from them."""

    @property
    def report(self) -> Path:
        return self.folder / REPORT

    def mean(self, model: str, metric: str) -> float | None:
        """One score, as in `mean("wave", "scanmatch")`. None if it is undefined."""
        means = self.scores.filter(model=model, metric=metric)["mean"]
        if means.is_empty():
            raise KeyError(f"The comparison has no score '{metric}' for '{model}'.")
        return means.item()

    def __repr__(self) -> str:
        from attnframe.report.terminal import as_text

        return as_text(self)
