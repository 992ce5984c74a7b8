"""A map of where people look, learned from their fixations."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Literal
from weakref import WeakKeyDictionary

import numpy as np

from attnframe import FeatureProducer, Frame, Map, View
from attnframe_learned.phases import PHASE_ONSETS_S, PHASE_SHARES
from attnframe_learned.weights_file import PRIORITY, SHIPPED, Weights, backbone_file, read_weights

if TYPE_CHECKING:
    from attnframe import Training

# One pass of the network gives every phase, and a pipeline usually asks for them all.
_densities: WeakKeyDictionary[Frame, dict[Weights, Map]] = WeakKeyDictionary()


class LearnedPriority(FeatureProducer):
    """The density of human fixations in free viewing, as predicted by a small readout of DINOv2-small.

    It includes the centre bias. The backbone, 88 MB, is downloaded from the Hugging Face hub on first use.
    """

    name = "learned_priority"
    reads_conditions = ()
    cached = True
    depends_on_view = False

    phase: Literal["all", "early", "middle", "late"] = "all"
    """Which fixations: those that begin before 0.6 s, from then to 1.5 s, later, or all those of 3 s."""
    weights: Path | None = None
    """A `priority.safetensors` from `attnframe train`. Unset: the weights trained on OSIE and MIT1003."""

    def compute(self, frame: Frame) -> Map:
        from attnframe_learned.ensemble import predict

        weights, known = self._trained(), _densities.setdefault(frame, {})
        if weights not in known:
            known[weights] = predict(frame.full, backbone_file(), weights, frame.view.device)
        if self.phase == "all":
            return np.tensordot(np.array(PHASE_SHARES, np.float32), known[weights], 1)
        return known[weights][list(PHASE_ONSETS_S).index(self.phase)]

    def files(self, view: View) -> list[Path]:
        return [self._file(), backbone_file()]

    def fitted_on(self) -> frozenset[str]:
        return self._trained().fitted_on

    def fitted_pictures(self) -> frozenset[str]:
        return self._trained().fitted_pictures

    @classmethod
    def train(cls, training: Training) -> list[str]:
        """Trains this map, and then `learned_sampler` on top of it."""
        from attnframe_learned.training import train

        return train(training)

    def _file(self) -> Path:
        return self.weights or SHIPPED / PRIORITY

    def _trained(self) -> Weights:
        return read_weights(self._file(), PRIORITY)
