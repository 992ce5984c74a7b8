"""What a fit found, as a value, as text and as a spec file."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from attnframe.runs.pipeline import Pipeline
from attnframe.support.errors import UsageError
from attnframe.support.files import atomic_write
from attnframe.workflows.fit.objective import Measures
from attnframe.workflows.fit.search import Attempt


@dataclass(frozen=True)
class Scores:
    """The starting spec, the fitted one and the humans, on the same stimuli."""

    stimuli: list[str]
    before: Measures | None
    """None if the metric is not defined for the starting spec."""
    after: Measures
    humans: Measures


@dataclass(frozen=True, repr=False)
class Fit:
    """`pipeline` is ready to run, and records the stimuli that it was fitted on."""

    pipeline: Pipeline
    dataset: str
    metric: str
    protocol: str
    changes: dict[str, tuple[Any, Any]]
    """Each varied key's value before and after."""
    training: Scores
    held_out: Scores | None
    """On stimuli that neither this fit nor any earlier one saw. None if there are none."""
    trials: list[Attempt]
    notes: list[str]
    failures: dict[str, str]
    """Why each stimulus that cannot be read was left out."""

    def summary(self) -> str:
        skipped = sum(bool(trial.skipped) for trial in self.trials)
        lines = [
            f"Fitted for {self.metric} on {self.dataset}, under the {self.protocol} protocol, "
            f"in {len(self.trials)} trials ({skipped} skipped).",
            *(f"  {path}: {_number(before)} -> {_number(after)}" for path, (before, after) in self.changes.items()),
            *self._table("training", self.training),
            *(self._table("held-out", self.held_out) if self.held_out else []),
        ]
        return "\n".join(lines)

    def _table(self, kind: str, scores: Scores) -> list[str]:
        names = [self.metric, *Measures._fields[1:]]
        title = f"On {len(scores.stimuli)} {kind} stimuli"
        width = max(map(len, [title, *names])) + 2
        rows = zip(names, scores.before or [math.nan] * len(names), scores.after, scores.humans, strict=True)
        return [
            "",
            f"{title:{width}}{'before':>10}{'after':>10}{'humans':>10}",
            *(f"  {name:{width - 2}}" + "".join(f"{_score(value):>10}" for value in values) for name, *values in rows),
        ]

    def __repr__(self) -> str:
        return "\n".join([self.summary(), "", *self.notes])


class SpecFile:
    """The file for a fitted spec. One that holds anything else is refused before the search, and again after it."""

    def __init__(self, path: Path, identity: str, overwrite: bool) -> None:
        self._path, self._overwrite = path, overwrite
        self._signature = f"# Fit {identity[:16]}\n"
        if path.is_dir():
            raise UsageError(f"{path} is a folder. --out names the spec file to write, such as fitted.yaml.")
        if not overwrite and path.exists() and self._signature.encode() not in path.read_bytes():
            raise self._refusal()
        path.parent.mkdir(parents=True, exist_ok=True)

    def write(self, fit: Fit) -> None:
        comment = "".join(f"# {line}".rstrip() + "\n" for line in fit.summary().splitlines())
        content = (comment + self._signature + fit.pipeline.to_yaml()).encode(errors="replace")
        if not self._overwrite and self._path.exists() and self._path.read_bytes() != content:
            raise self._refusal()
        with atomic_write(self._path) as partial:
            partial.write_bytes(content)

    def _refusal(self) -> UsageError:
        return UsageError(f"{self._path} holds something other than this fit. Choose another --out, or --overwrite.")


def _number(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else "unset" if value is None else str(value)


def _score(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.4f}"
