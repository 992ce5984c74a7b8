"""What `compare` returns."""

from dataclasses import dataclass, field
from pathlib import Path

from attnframe.evaluation.findings import Findings
from attnframe.report.terminal import as_text
from attnframe.workflows.compare.folder import REPORT


@dataclass(repr=False, eq=False)
class Comparison(Findings):
    """The findings, and the folder that they were written to. It prints as a table of means."""

    folder: Path
    tracebacks: dict[str, str] = field(default_factory=dict)
    reused: dict[str, int] = field(default_factory=dict)
    """For each pipeline, how many stimuli it did not have to simulate again."""
    earlier: Path | None = None
    """Where the folder's earlier report and tables are kept, if these differ from them."""

    @property
    def report(self) -> Path:
        return self.folder / REPORT

    def __repr__(self) -> str:
        return as_text(self)
