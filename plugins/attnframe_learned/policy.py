"""The sampler's two small networks: where the gaze goes next, and how long it stays.

`jump_scores` and `rest_scores` take NumPy's arrays in a run, and batches of PyTorch's tensors in training.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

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
        cues = targets(terrain, history)
        fitted = jump_scores(self.weights, departure(terrain, history, time_s), cues)
        return _log_softmax(fitted + self.focus * 2 * cues[HALF_LOG_SOFT_PRIORITY] + self.reach * cues[LOG_LENGTH])

    def how_long(self, terrain: Terrain, history: History) -> NDArray[np.float64]:
        """The log probability of each bin of `REST_EDGES_S`."""
        return _log_softmax(self.regularity * rest_scores(self.weights, situation(terrain, history)))


def _relu(values: Values) -> Values:
    return np.maximum(values, 0, out=values)


def jump_scores(weights: Mapping[str, Any], departures: Any, cues: Any, relu: Callable[[Any], Any] = _relu) -> Any:
    """[..., cell], from departures [..., cue] and the cells' cues [..., cue, cell]."""
    context = relu(_layer(weights, "context", departures[..., None]))
    hidden = weights["first.weight"] @ cues
    hidden += _layer(weights, "first_shift", context)
    hidden = weights["second.weight"] @ relu(hidden)
    hidden += _layer(weights, "second_shift", context)
    return (_layer(weights, "votes", context).mT @ relu(hidden))[..., 0, :] + 2 * cues[..., HALF_LOG_PRIORITY, :]


def rest_scores(weights: Mapping[str, Any], situations: Any, relu: Callable[[Any], Any] = _relu) -> Any:
    """[..., bin], from situations [..., cue]."""
    return _layer(weights, "rest", relu(_layer(weights, "rest_hidden", situations[..., None])))[..., 0]


def _layer(weights: Mapping[str, Any], name: str, columns: Any) -> Any:
    return weights[f"{name}.weight"] @ columns + weights[f"{name}.bias"][..., None]


def _log_softmax(scores: Values) -> NDArray[np.float64]:
    shifted = scores.astype(np.float64) - scores.max()
    return shifted - np.log(np.exp(shifted).sum())
