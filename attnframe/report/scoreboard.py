"""A comparison's scores in the form in which they are looked up and written down."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from attnframe.evaluation.behavior import BEHAVIOR
from attnframe.evaluation.findings import Findings
from attnframe.evaluation.references import REFERENCE_ROWS
from attnframe.evaluation.tables import FILLED
from attnframe.support.phrases import counted_stimuli

UNDEFINED = "–"
ARROWS = {"higher": "↑", "lower": "↓", "human": "≈"}
_VALUES = "mean", "ci_low", "ci_high"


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
    def of(cls, values: Sequence[float | None]) -> Estimate:
        return cls(*(math.nan if each is None else each for each in values))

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
        self.references = [row for row in REFERENCE_ROWS if row in comparison.scores["model"]]
        self.rows = [*self.models, *self.references]
        skipped, scored = pl.col("n_skipped").sum(), pl.col("n_scored").sum()
        share = (skipped / (skipped + scored)).fill_nan(1).alias("skipped_share")
        shares = comparison.scores_by_stimulus.group_by("model", "metric").agg(share)
        table = comparison.scores.join(shares, on=["model", "metric"]).select(
            "model", "metric", *_VALUES, "skipped_share"
        )
        self._scores = {line[:2]: Estimate.of(line[2:]) for line in table.iter_rows()}
        self._lines: dict[str, dict[tuple[Any, ...], tuple[float | None, ...]]] = {}
        self.ranked_by, self.ranking = comparison.selection.ranking(comparison.scores)
        present = {metric for _, metric in self._scores}
        self.metrics = [name for name in comparison.selection.scores if name in present]
        """Without the measures of behaviour."""
        self.headline = [name for name in comparison.selection.headline if name in present]
        self.behavior = [name for name in BEHAVIOR if not name.endswith("_px")]
        self.factors: list[str] = comparison.settings["by"] or []
        self.onsets_filled = FILLED in comparison.time_course["onsets"]
        """For people or for any model."""
        self.stimulus_count = counted_stimuli(len(comparison.stimuli))
        self._decimals = {name: self._decimals_of(name) for name in (*self.metrics, *BEHAVIOR)}

    def score(self, row: str, metric: str) -> Estimate:
        return self._scores.get((row, metric), Estimate())

    def difference(self, model: str, versus: str, *key: Any, table: str = "differences") -> Estimate:
        """The model minus another row, in the score that `key` names in that table."""
        if self.rows.index(model) > self.rows.index(versus):
            other = self.difference(versus, model, *key, table=table)
            return Estimate(-other.mean, -other.high, -other.low)
        return self.estimate(table, model, versus, *key)

    def estimate(self, table: str, *key: Any) -> Estimate:
        """A line of a table, by its columns before `mean`."""
        if table not in self._lines:
            lines = getattr(self.comparison, table)
            names = lines.columns[: lines.columns.index("mean")]
            self._lines[table] = {line[:-3]: line[-3:] for line in lines.select(*names, *_VALUES).iter_rows()}
        return Estimate.of(self._lines[table].get(key, ()))

    def is_minor(self, metric: str) -> bool:
        """A variant of another score, which neither the protocol nor the user has singled out."""
        return metric not in self.headline and (metric.endswith("_best") or metric.startswith("multimatch_simplified"))

    def levels(self, factor: str) -> list[str]:
        assert self.comparison.groups is not None
        return self.comparison.groups.filter(factor=factor)["level"].unique(maintain_order=True).to_list()

    def title(self, metric: str) -> str:
        return f"{metric} {self.arrow(metric)}"

    def arrow(self, metric: str) -> str:
        return ARROWS[self.comparison.selection.better(metric)]

    def number(self, value: float, metric: str, sign: str = "") -> str:
        """With the same decimals for all values of a metric."""
        return UNDEFINED if math.isnan(value) else f"{value:{sign}z.{self._decimals.get(metric, 3)}f}"

    def ranked(self, metric: str) -> list[str]:
        """The models that have the score, the best first."""
        return self.comparison.selection.ranked(self.comparison.scores, metric)

    def rows_with(self, metrics: Sequence[str], most_models: int | None = None) -> list[str]:
        """The models, and the reference rows that have any of these scores."""
        references = (row for row in self.references if any(self.has(row, name) for name in metrics))
        return [*self.leading(most_models or len(self.models)), *references]

    def has(self, row: str, metric: str) -> bool:
        return (row, metric) in self._scores

    def winner(self, metric: str) -> str | None:
        """The best model, if it has a rival."""
        ranking = self.ranked(metric)
        return ranking[0] if len(ranking) > 1 else None

    def leading(self, count: int) -> list[str]:
        """At most that many models, in their own order: the best ones by the first headline score."""
        kept = list(dict.fromkeys([*self.ranking, *self.models]))[:count]
        return self.models if len(kept) == len(self.models) else [label for label in self.models if label in kept]

    def _decimals_of(self, metric: str) -> int:
        means = (abs(self.score(row, metric).mean) for row in self.rows)
        largest = max(filter(math.isfinite, means), default=0.0)
        return 3 - sum(largest > limit for limit in (1.0, 20.0, 1000.0))
