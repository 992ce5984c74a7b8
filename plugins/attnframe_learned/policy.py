"""The sampler's two small networks: where the gaze goes next, and how long it stays.

`jump_scores` and `rest_scores` take NumPy's arrays in a run, and batches of PyTorch's tensors in training.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attnframe_learned.cues import (
    HALF_LOG_PRIORITY,
    HALF_LOG_SOFT_PRIORITY,
    LOG_LENGTH,
    POSITION,
    History,
    Terrain,
    Values,
    departure,
    situation,
    targets,
)

REST_EDGES_S = np.geomspace(0.04, 2.5, 33)
"""The bins of the time from one fixation's onset to the next one's."""
# No saccade follows so soon, and the sampler never makes one. In a recording it means that the gaze was not where it
# is assumed to have been, as in a study without a fixation cross, so the history counts only half.
_SOONEST_S, _LAPSE_TOO_SOON = 0.039, 0.5
_LEAST_PRIORITY = 0.2
_OFF_SCREEN_FALL = 4


@dataclass(frozen=True, eq=False)
class Policy:
    """With the defaults, the densities that were fitted. `LearnedSampler` explains the three exponents."""

    weights: Mapping[str, Values]
    lapse: float = 0.0
    """The share of jumps that go by the priority alone. It bounds the cost of one that the network never met."""
    focus: float = 0.0
    reach: float = 0.0
    regularity: float = 1.0

    def where(self, terrain: Terrain, history: History, time_s: float) -> NDArray[np.float64]:
        """The probability of landing in each cell."""
        cues = targets(terrain, history)
        scores = jump_scores(self.weights, departure(terrain, history, time_s), cues)
        scores += self.focus * 2 * cues[HALF_LOG_SOFT_PRIORITY] + self.reach * cues[LOG_LENGTH]
        lapses = terrain.priority + _LEAST_PRIORITY
        if terrain.grid.scrolls:
            beyond = np.abs(cues[POSITION]).max(axis=0) - 1
            # The network knows nothing of what is off the screen, and people scroll little at a time.
            nearness = -_OFF_SCREEN_FALL * np.clip(beyond, 0, 1) - np.log1p(np.maximum(beyond, 0))
            scores = np.where(beyond > 0, np.minimum(scores, np.median(scores[beyond <= 0])), scores) + nearness
            lapses = lapses * np.exp(nearness)
        is_too_soon = time_s - history.onsets_s[-1] < _SOONEST_S
        lapse = _LAPSE_TOO_SOON if is_too_soon and self.lapse else self.lapse
        return (1 - lapse) * _softmax(scores) + lapse / lapses.sum(dtype=np.float64) * lapses.astype(float)

    def how_long(self, terrain: Terrain, history: History) -> NDArray[np.float64]:
        """The probability of each bin of `REST_EDGES_S`."""
        return _softmax(self.regularity * rest_scores(self.weights, situation(terrain, history)))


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


def _softmax(scores: Values) -> NDArray[np.float64]:
    odds = np.exp(np.maximum(scores - scores.max(), -80)).astype(np.float64)
    return odds / odds.sum()
