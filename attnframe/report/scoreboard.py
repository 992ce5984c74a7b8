"""A comparison's scores in the form in which they are looked up and written down."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import polars as pl

from attnframe.evaluation.behavior import BEHAVIOR
from attnframe.evaluation.findings import Findings
from attnframe.evaluation.references import REFERENCE_ROWS
from attnframe.support.phrases import counted_stimuli

UNDEFINED = "–"
ARROWS = {"higher": "↑", "lower": "↓", "human": "≈"}


def shortened(label: str, most: int = 48, ellipsis: str = "…") -> str:
    """The end is kept, since it tells the points of a sweep apart."""
    return label if len(label) <= most else ellipsis + label[len(ellipsis) - most :]


@dataclass(frozen=True)
class Estimate:
    """A mean over stimuli, with its interval. NaN is undefined."""

    mean: float = math.nan
    low: float = math.nan
    high: float = math.nan
    skipped_share: float = 0.0
    """Of the pairs, maps or fixations, on the stimuli that were scored."""

    @classmethod
    def of(cls, row: dict[str, Any]) -> Estimate:
        mean, low, high = (math.nan if row[name] is None else row[name] for name in ("mean", "ci_low", "ci_high"))
        return cls(mean, low, high, row.get("skipped_share") or 0.0)

    @property
    def has_interval(self) -> bool:
        return not math.isnan(self.low)

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0

    @property
    def skipped(self) -> str:
        """The share as a percentage, which is 0% or 100% only if that is exact. Empty if there is none."""
        if self.skipped_share in (0, 1):
            return "100%" * int(self.skipped_share)
        return "<1%" if self.skipped_share < 0.01 else f"{min(self.skipped_share, 0.99):.0%}"


class Scoreboard:
    def __init__(self, comparison: Findings) -> None:
        self.comparison = comparison
        self.models = [model.label for model in comparison.models]
        self.rows = [*self.models, *REFERENCE_ROWS]
        skipped, scored = pl.col("n_skipped").sum(), pl.col("n_scored").sum()
        share = (skipped / (skipped + scored)).fill_nan(1).alias("skipped_share")
        shares = comparison.scores_by_stimulus.group_by("model", "metric").agg(share)
        table = comparison.scores.join(shares, on=["model", "metric"])
        self._scores = {(row["model"], row["metric"]): Estimate.of(row) for row in table.iter_rows(named=True)}
        present = {metric for _, metric in self._scores}
        self.metrics = [name for name in comparison.selection.scores if name in present]
        """Without the measures of behaviour."""
        self.headline = [name for name in comparison.selection.headline if name in present]
        self.behavior = [name for name in BEHAVIOR if not name.endswith("_px")]
        self.stimulus_count = counted_stimuli(len(comparison.stimuli))
        self._decimals = {name: self._decimals_of(name) for name in (*self.metrics, *BEHAVIOR)}

    def score(self, row: str, metric: str) -> Estimate:
        return self._scores.get((row, metric), Estimate())

    def differences(self, model: str, versus: str) -> dict[str, Estimate]:
        """By metric: the model minus another row."""
        if self.rows.index(model) > self.rows.index(versus):
            return {name: Estimate(-it.mean, -it.high, -it.low) for name, it in self.differences(versus, model).items()}
        rows = self.comparison.differences.filter(model=model, versus=versus).iter_rows(named=True)
        return {row["metric"]: Estimate.of(row) for row in rows}

    def is_minor(self, metric: str) -> bool:
        """A variant of another score, which neither the protocol nor the user has singled out."""
        return metric not in self.headline and (metric.endswith("_best") or metric.startswith("multimatch_simplified"))

    def arrow(self, metric: str) -> str:
        return ARROWS[self.comparison.selection.better(metric)]

    def number(self, value: float, metric: str, sign: str = "") -> str:
        """With the same decimals for all values of a metric."""
        return UNDEFINED if math.isnan(value) else f"{value:{sign}z.{self._decimals[metric]}f}"

    def ranked(self, metric: str) -> list[str]:
        """The models that have the score, the best first."""
        better, human = self.comparison.selection.better(metric), self.score(REFERENCE_ROWS[0], metric).mean
        means = {label: self.score(label, metric).mean for label in self.models}
        costs = {
            label: {"higher": -mean, "lower": mean, "human": abs(mean - human)}[better] for label, mean in means.items()
        }
        return sorted((label for label, cost in costs.items() if not math.isnan(cost)), key=costs.__getitem__)

    def winner(self, metric: str) -> str | None:
        """The best model, if it has a rival."""
        ranking = self.ranked(metric)
        return ranking[0] if len(ranking) > 1 else None

    def leading(self, count: int) -> list[str]:
        """At most that many models, in their own order: the best ones by the first headline score."""
        ranking = self.ranked(self.headline[0]) if self.headline else []
        kept = list(dict.fromkeys([*ranking, *self.models]))[:count]
        return [label for label in self.models if label in kept]

    def _decimals_of(self, metric: str) -> int:
        means = (abs(self.score(row, metric).mean) for row in self.rows)
        largest = max(filter(math.isfinite, means), default=0.0)
        return 3 - sum(largest > limit for limit in (1.0, 20.0, 1000.0))
