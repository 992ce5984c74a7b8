"""Finds the metrics that plugins offer, and picks those that were asked for."""

import functools
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from attnframe.evaluation.behavior import BEHAVIOR
from attnframe.evaluation.protocols import DISTANCE, Protocol
from attnframe.evaluation.references import HUMAN, REFERENCE_ROWS
from attnframe.metrics.kinds import Better, DensityMetric, MapMetric, Metric, ScanpathMetric
from attnframe.registry import Registry
from attnframe.support.errors import PluginError, UsageError, suggest


@dataclass(frozen=True)
class Selection:
    """The scores to report, each with the metric that computes it."""

    scores: dict[str, Metric]
    headline: list[str]
    """Those that figures show: the ones asked for by name, or else the protocol's and the plugins'."""

    def of_kind(self, kind: type) -> list[Any]:
        return [metric for metric in dict.fromkeys(self.scores.values()) if isinstance(metric, kind)]

    def densities(self, linked: bool) -> list[DensityMetric]:
        return [metric for metric in self.of_kind(DensityMetric) if metric.linked == linked]

    def better(self, score: str) -> Better:
        return self.scores[score].better if score in self.scores else "human"

    def ranked(self, scores: pl.DataFrame, score: str) -> list[str]:
        """The models that have this score in a table of means, the best first."""
        means = dict(scores.filter(metric=score).drop_nulls("mean").select("model", "mean").iter_rows())
        human, better = means.get(HUMAN, math.nan), self.better(score)
        costs = {row: {"higher": -it, "lower": it, "human": abs(it - human)}[better] for row, it in means.items()}
        models = (row for row, cost in costs.items() if row not in REFERENCE_ROWS and not math.isnan(cost))
        return sorted(models, key=costs.__getitem__)

    def ranking(self, scores: pl.DataFrame) -> tuple[str | None, list[str]]:
        """The first headline score that the most models have, and those models, the best first."""
        rankings = ((score, ranked) for score in self.headline if (ranked := self.ranked(scores, score)))
        return max(rankings, key=lambda each: len(each[1]), default=(None, []))


def available_metrics(plugins: Iterable[Any] = ()) -> list[Metric]:
    """The metrics of the installed plugins and of these, the built-in ones first."""
    announced = Registry(plugins).collect("attnframe_metrics")
    offered = [each() if isinstance(each, type) else each for each in announced]
    metrics = sorted({type(each): each for each in offered}.values(), key=lambda each: not _is_built_in(each))
    owners = dict.fromkeys(BEHAVIOR, "attnframe itself")
    for metric in metrics:
        origin = f"{type(metric).__module__}.{type(metric).__qualname__}"
        if not isinstance(metric, ScanpathMetric | MapMetric | DensityMetric):
            raise PluginError(f"The metric {origin} must be a subclass of ScanpathMetric, MapMetric or DensityMetric.")
        if not re.fullmatch(r"[a-z][a-z0-9_]*", getattr(metric, "name", "")):
            raise PluginError(f"The metric {origin} needs a `name` of lower-case letters, digits and underscores.")
        for name in dict.fromkeys([metric.name, *metric.score_names]):
            if name in owners:
                raise PluginError(f"Both {owners[name]} and {origin} define the metric '{name}'. Rename one.")
            owners[name] = origin
    return metrics


def select_metrics(names: Sequence[str] | None, protocol: Protocol, plugins: Sequence[Any] = ()) -> Selection:
    """The named scores, or all. A metric's own name, such as `multimatch`, stands for all its scores."""
    metrics = available_metrics(plugins) if plugins else _installed_metrics()
    groups = {name: {name: metric} for metric in metrics for name in metric.score_names}
    groups |= {metric.name: dict.fromkeys(metric.score_names, metric) for metric in metrics}
    allowed = [metric.name for metric in metrics if protocol.name in (metric.protocols or [protocol.name])]
    scores: dict[str, Metric] = {}
    for name in allowed if names is None else (name for name in names if name not in BEHAVIOR):
        if name not in groups:
            raise UsageError(f"There is no metric '{name}'. {suggest(name, [*groups, *BEHAVIOR])}")
        metric = next(iter(groups[name].values()))
        if metric.name not in allowed:
            raise UsageError(f"The metric '{name}' needs --protocol {' or '.join(metric.protocols or ())}.")
        scores |= groups[name]
    added = [name for name, metric in scores.items() if not _is_built_in(metric)]
    asked = sorted(scores, key=lambda name: name != DISTANCE)
    return Selection(scores, [*protocol.headline, *added] if names is None else asked)


@functools.cache
def _installed_metrics() -> list[Metric]:
    return available_metrics()


def _is_built_in(metric: Metric) -> bool:
    return type(metric).__module__.startswith("attnframe.")
