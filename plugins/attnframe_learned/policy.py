"""The sampler's two small networks, in NumPy: where the gaze goes next, and how long it stays."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from attnframe_learned.cues import History, Scene, Values, departure, situation, targets

REST_EDGES_S = np.geomspace(0.04, 2.5, 33)
"""The bins of the time from one fixation's onset to the next one's."""


class Policy:
    def __init__(self, weights: Mapping[str, Values]) -> None:
        self._weights = weights

    def where(self, scene: Scene, history: History, time_s: float) -> NDArray[np.float64]:
        """The log probability of landing in each cell."""
        context = _relu(self._layer("context", departure(scene, history, time_s)[:, None]))
        hidden = self._weights["first.weight"] @ targets(scene, history)
        hidden += self._layer("first_shift", context)
        hidden = self._weights["second.weight"] @ _relu(hidden)
        hidden += self._layer("second_shift", context)
        return _log_softmax(self._layer("votes", context)[:, 0] @ _relu(hidden) + 2 * scene.levels[0])

    def how_long(self, scene: Scene, history: History) -> NDArray[np.float64]:
        """The log probability of each bin of `REST_EDGES_S`."""
        hidden = _relu(self._layer("rest_hidden", situation(scene, history)[:, None]))
        return _log_softmax(self._layer("rest", hidden)[:, 0])

    def _layer(self, name: str, values: Values) -> Values:
        return self._weights[f"{name}.weight"] @ values + self._weights[f"{name}.bias"][:, None]


def _relu(values: Values) -> Values:
    return np.maximum(values, 0, out=values)


def _log_softmax(scores: Values) -> NDArray[np.float64]:
    shifted = scores.astype(np.float64) - scores.max()
    return shifted - np.log(np.exp(shifted).sum())
