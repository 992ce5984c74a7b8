"""A map of where people look, learned from their fixations."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from attnframe import FeatureProducer, Frame, Map, View
from attnframe_learned.phases import PHASE_ONSETS_S, PHASE_SHARES
from attnframe_learned.weights_file import PRIORITY, QUICK, SHIPPED, Weights, backbone_file, read_weights

if TYPE_CHECKING:
    from attnframe import Training


class LearnedPriority(FeatureProducer):
    """The density of human fixations in free viewing, as predicted by small readouts of DINOv2-small.

    It includes the centre bias. A tall page or a panorama is seen a screenful at a time. On video it is the density of
    the gaze at each moment, which follows the motion and is renewed ten times a second. The backbone, 88 MB, is
    downloaded from the Hugging Face hub on first use.
    """

    name = "learned_priority"
    reads_conditions = ()
    cached = True
    remembers = True
    depends_on_view = False

    phase: Literal["all", "early", "middle", "late"] = "all"
    """Which fixations on a still: those that begin before 0.6 s, from then to 1.5 s, later, or all those of 3 s."""
    network: Literal["full", "quick"] = "full"
    """Which of the shipped networks. `quick` sees the picture less sharply, in about a tenth of the time."""
    weights: Path | None = None
    """A `priority.safetensors` or `quick.safetensors` from `attnframe train`, in place of a shipped network."""

    def compute(self, frame: Frame) -> Map:
        from attnframe_learned.ensemble import ensemble_on
        from attnframe_learned.watcher import Watcher

        # One pass of the network gives every phase, and a pipeline usually asks for them all.
        weights = self._trained()
        ensemble, key, memory = ensemble_on(frame.view.device, weights), (weights, self.rate_hz), frame.memory
        if frame.view.is_video:
            if key not in memory:
                memory[key] = Watcher(ensemble, frame.view.size)
            return memory[key].density(frame.full, frame.time_s)
        if weights not in memory:
            memory[weights] = ensemble.predict(frame.full)
        if self.phase == "all":
            return np.tensordot(np.array(PHASE_SHARES, np.float32), memory[weights], 1)
        return memory[weights][list(PHASE_ONSETS_S).index(self.phase)]

    def warm_up(self, view: View) -> None:
        self.compute(Frame(np.zeros((*view.size[::-1], 3), np.uint8), view))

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
        return self.weights or SHIPPED / (PRIORITY if self.network == "full" else QUICK)

    def _trained(self) -> Weights:
        return read_weights(self._file(), PRIORITY)
