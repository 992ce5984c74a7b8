"""One score of one row on one stimulus, with the count of what went into it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from attnframe.metrics.kinds import DensityMetric, MapMetric, Metric
from attnframe.metrics.pairs import Scores
from attnframe.support.errors import PluginError


class Tally(NamedTuple):
    """The mean over pairs of scanpaths, or over maps or fixations, and how many of them had a score."""

    value: float
    scored: int
    skipped: int
    by_observer: Scores | None = None
    """The mean for each of the row's scanpaths, where the score is one of scanpaths."""
    shifts: Scores | None = None
    """For each person of the `Roster`, the value minus what it would be without them. None if it rests on no one."""

    @classmethod
    def of(cls, values: Any) -> Tally:
        """NaN counts as skipped."""
        values = np.asarray(values, dtype=np.float64).ravel()
        scored = int(np.count_nonzero(~np.isnan(values)))
        return cls(float(defined_mean(values)), scored, len(values) - scored)


def defined_mean(values: NDArray[np.float64]) -> Scores:
    """The mean of what is not NaN along the last axis, or NaN if nothing is."""
    defined = ~np.isnan(values)
    counts = defined.sum(axis=-1)
    return np.where(defined, values, 0).sum(axis=-1) / np.where(counts, counts, np.nan)


def checked(metric: Metric, count: int, method: Callable[..., Any], *arguments: Any) -> Scores:
    """What a metric's method returns, as [count, part]. A metric that fails is named."""
    try:
        return np.asarray(method(*arguments), dtype=np.float64).reshape(count, len(metric.parts) or 1)
    except Exception as error:
        raise PluginError(f"The metric '{metric.name}' failed: {type(error).__name__}: {error}") from error


def score_case(metrics: Sequence[MapMetric | DensityMetric], *case: Any) -> Scores:
    """A value for each of `part_names`. The case is the arguments of the metrics' `score`."""
    return np.hstack([checked(metric, 1, metric.score, *case) for metric in metrics])[0]


def part_names(metrics: Sequence[Metric]) -> list[str]:
    return [name for metric in metrics for name in metric.part_names]
