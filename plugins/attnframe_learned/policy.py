"""The sampler's two small networks, in NumPy: where the gaze goes next, and how long it stays."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from attnframe_learned.cues import (
    HALF_LOG_PRIORITY,
    HALF_LOG_SOFT_PRIORITY,
    LOG_LENGTH,
    History,
    Terrain,
    Values,
    departure,
    situation,
    targets,
)

REST_EDGES_S = np.geomspace(0.04, 2.5, 33)
"""The bins of the time from one fixation's onset to the next one's."""


@dataclass(frozen=True, eq=False)
class Policy:
    """With the defaults, the densities that were fitted. `LearnedSampler` explains the three exponents."""

    weights: Mapping[str, Values]
    focus: float = 0.0
    reach: float = 0.0
    regularity: float = 1.0

    def where(self, terrain: Terrain, history: History, time_s: float) -> NDArray[np.float64]:
        """The log probability of landing in each cell."""
        context = _relu(self._layer("context", departure(terrain, history, time_s)[:, None]))
        cues = targets(terrain, history)
        hidden = self.weights["first.weight"] @ cues
        hidden += self._layer("first_shift", context)
        hidden = self.weights["second.weight"] @ _relu(hidden)
        hidden += self._layer("second_shift", context)
        fitted = self._layer("votes", context)[:, 0] @ _relu(hidden) + 2 * cues[HALF_LOG_PRIORITY]
        return _log_softmax(fitted + self.focus * 2 * cues[HALF_LOG_SOFT_PRIORITY] + self.reach * cues[LOG_LENGTH])

    def how_long(self, terrain: Terrain, history: History) -> NDArray[np.float64]:
        """The log probability of each bin of `REST_EDGES_S`."""
        hidden = _relu(self._layer("rest_hidden", situation(terrain, history)[:, None]))
        return _log_softmax(self.regularity * self._layer("rest", hidden)[:, 0])

    def _layer(self, name: str, values: Values) -> Values:
        return self.weights[f"{name}.weight"] @ values + self.weights[f"{name}.bias"][:, None]


def _relu(values: Values) -> Values:
    return np.maximum(values, 0, out=values)


def _log_softmax(scores: Values) -> NDArray[np.float64]:
    shifted = scores.astype(np.float64) - scores.max()
    return shifted - np.log(np.exp(shifted).sum())
