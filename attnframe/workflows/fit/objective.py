"""The one number that a fit maximises."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from attnframe.evaluation.tally import defined_mean
from attnframe.metrics.kinds import Better

Table = NDArray[np.float64]
"""A row for each stimulus, with the columns of `Measures`. What is not defined is NaN."""

COUNT_TOLERANCE = 1.1
AMPLITUDE_TOLERANCE = 1.15
PENALTY_PER_LOG_UNIT = 4.0
# Likeness has a bound only where the user asked for one, and it raises most scores, so it must be held more firmly.
LIKENESS_WEIGHT = 4.0
LARGEST_LOG_ERROR = 5.0


class Measures(NamedTuple):
    """Means over stimuli, as `compare` reports them."""

    score: float
    fixation_count: float
    saccade_amplitude_deg: float
    self_scanmatch: float

    @classmethod
    def of(cls, table: Table) -> Measures:
        return cls(*defined_mean(table.T).tolist())


@dataclass(frozen=True)
class Objective:
    """score − 4·σ·(w·(excess(count) + excess(amplitude)) + 4·excess(likeness))

    An excess is the log of the factor by which a measure lies beyond its bound: 10% from the humans' count, 15% from
    their amplitude, or above `max_likeness`. σ, the score's spread over stimuli, puts any metric on one scale.
    """

    better: Better
    human_weight: float = 1.0
    max_likeness: float | None = None

    def value(self, model: Measures, humans: Measures, spread: float) -> float:
        merit = {"higher": model.score, "lower": -model.score, "human": -abs(model.score - humans.score)}[self.better]
        excess = self.human_weight * (
            _excess(model.fixation_count, humans.fixation_count, COUNT_TOLERANCE)
            + _excess(model.saccade_amplitude_deg, humans.saccade_amplitude_deg, AMPLITUDE_TOLERANCE)
        )
        if self.max_likeness and model.self_scanmatch > self.max_likeness:
            excess += LIKENESS_WEIGHT * math.log(model.self_scanmatch / self.max_likeness)
        return merit - PENALTY_PER_LOG_UNIT * spread * excess


def spread_of(table: Table) -> float:
    """The score's standard deviation over stimuli, or a tenth of its size where the stimuli are few or alike."""
    scores = table[~np.isnan(table[:, 0]), 0]
    return float(max(scores.std(), abs(scores.mean()) / 10)) or 1.0


def _excess(model: float, humans: float, tolerance: float) -> float:
    if not humans > 0:
        return 0.0
    error = abs(math.log(model / humans)) if model > 0 else math.inf
    return max(min(error, LARGEST_LOG_ERROR) - math.log(tolerance), 0.0)
