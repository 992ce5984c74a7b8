"""Scores scanpaths against the humans', pair by pair."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from attnframe.evaluation.behavior import movement
from attnframe.evaluation.tally import Tally, checked, defined_mean
from attnframe.evaluation.truth import GroundTruth, Observers
from attnframe.metrics.builtin import ScanMatch
from attnframe.metrics.kinds import ScanpathMetric
from attnframe.metrics.pairs import Pairs

# The pairs among a model's observers grow with the square of their number, and these are plenty.
MOST_IN_OWN_PAIRS = 100


def score_pairs(
    truth: GroundTruth, observers: Observers, metrics: Sequence[ScanpathMetric], humans: Observers | None = None
) -> dict[str, Tally]:
    """Each observer against each human. The humans themselves are each compared with the other people."""
    humans = humans or truth.humans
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
    few = Observers(observers.people[:MOST_IN_OWN_PAIRS], observers.scanpaths[:MOST_IN_OWN_PAIRS])
    alike = ScanMatch().score_pairs(_pairs(truth, few, few, few.different_people()), setting)
    measures = movement(observers.scanpaths, setting.pixels_per_degree)
    return {name: Tally.of(value) for name, value in measures.items()} | {"self_scanmatch": Tally.of(alike)}


def _pairs(truth: GroundTruth, first: Observers, second: Observers, chosen: np.ndarray) -> Pairs:
    equal_lengths = truth.protocol.equal_lengths and not truth.stimulus.is_video
    return Pairs.between(first.scanpaths, second.scanpaths, chosen, equal_lengths)
