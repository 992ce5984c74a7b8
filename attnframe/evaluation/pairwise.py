"""Scores scanpaths against the humans', pair by pair."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from attnframe.datasets.model import Viewing
from attnframe.errors import UsageError
from attnframe.evaluation.behavior import movement
from attnframe.evaluation.protocols import Protocol, find_protocol
from attnframe.evaluation.selection import select_metrics
from attnframe.evaluation.tally import Tally, checked, defined_mean
from attnframe.evaluation.truth import GroundTruth, Observers
from attnframe.metrics.kinds import ScanpathMetric
from attnframe.metrics.pairs import Pairs
from attnframe.metrics.scanpaths import scanmatch_pairs
from attnframe.scanpath import Scanpath


def score_scanpaths(
    viewing: Viewing,
    scanpaths: Sequence[Scanpath] | None,
    *,
    starts_at_center: bool = False,
    protocol: str | Protocol = "standard",
    metrics: Sequence[str] = ("scanmatch",),
    plugins: Sequence[Any] = (),
) -> dict[str, float]:
    """One stimulus's scanpath scores as `compare` gives them, with the measures of `BEHAVIOR`. NaN is undefined.

    `scanpaths` are a model's, as it made them. None gives the human row.
    """
    protocol = find_protocol(protocol)
    selection = select_metrics(metrics, protocol, plugins)
    if others := [name for name, metric in selection.scores.items() if not isinstance(metric, ScanpathMetric)]:
        raise UsageError(f"'{others[0]}' is not a metric of scanpaths. Choose one such as scanmatch.")
    truth = GroundTruth.of(viewing, protocol, starts_at_center)
    observers = truth.humans if scanpaths is None else truth.prepare(scanpaths)
    tallies = score_pairs(truth, observers, selection.of_kind(ScanpathMetric))
    chosen = {name: tallies[name] for name in selection.scores} | score_behavior(truth, observers)
    return {name: tally.value for name, tally in chosen.items()}


def score_pairs(truth: GroundTruth, observers: Observers, metrics: Sequence[ScanpathMetric]) -> dict[str, Tally]:
    """Each observer against each human. The humans themselves are each compared with the other people."""
    humans = truth.humans
    shape = len(observers.scanpaths), len(humans.scanpaths)
    chosen = humans.different_people() if observers is humans else np.ones(shape, dtype=bool)
    pairs = _pairs(truth, humans, observers, chosen)
    tallies = {}
    for metric in metrics:
        scores = checked(metric, len(pairs), metric.score_pairs, pairs, truth.setting)
        for name, values in zip(metric.part_names, scores.T, strict=True):
            table = np.full(shape, np.nan)
            table[chosen] = values
            tallies[name] = Tally.of(values, defined_mean(table))
            if metric.with_best:
                best = (np.fmin if metric.better == "lower" else np.fmax).reduce(table, axis=1, initial=np.nan)
                tallies[f"{name}_best"] = tallies[name]._replace(value=float(defined_mean(best)), by_observer=best)
    return tallies


def score_behavior(truth: GroundTruth, observers: Observers) -> dict[str, Tally]:
    """The measures of `BEHAVIOR`."""
    setting = truth.setting
    own_pairs = _pairs(truth, observers, observers, observers.different_people())
    alike = scanmatch_pairs(own_pairs, setting.size, setting.scanmatch_grid, setting.scanmatch_bin_s)
    measures = movement(observers.scanpaths, setting.pixels_per_degree)
    return {name: Tally.of(value) for name, value in measures.items()} | {"self_scanmatch": Tally.of(alike)}


def _pairs(truth: GroundTruth, first: Observers, second: Observers, chosen: np.ndarray) -> Pairs:
    equal_lengths = truth.protocol.equal_lengths and not truth.is_video
    return Pairs.between(first.scanpaths, second.scanpaths, chosen, equal_lengths)
