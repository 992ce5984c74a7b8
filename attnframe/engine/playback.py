"""One observer's viewing simulated again, to be stopped and looked into at any time, since no run keeps its fields."""

import math
from collections.abc import Mapping

import numpy as np

from attnframe.core.maps import Map
from attnframe.core.mass import Mass
from attnframe.engine.scene import Scene
from attnframe.engine.stepper import Stepper
from attnframe.spec.definition import Spec
from attnframe.stimuli import Stimulus

# A solver may keep the inhibition to itself, so the one here follows the gaze in steps of this rate.
_INHIBITION_HZ = 50


class Playback:
    """Time only moves on. `scene` has not played yet."""

    def __init__(self, spec: Spec, scene: Scene, stimulus: Stimulus, seed: int, number: int = 0) -> None:
        self.scene, self.time_s = scene, 0.0
        self.inhibition = np.zeros(scene.view.shape, np.float32)
        self._spans = scene.play(stimulus)
        self._span = next(self._spans)
        self._stepper = Stepper(spec, scene.view, seed, [number])
        (self.observer,) = self._stepper.observers
        self._stepper.advance(self._span, 0.0)

    @property
    def maps(self) -> Mapping[str, Map]:
        return (self.observer.sight or self._span).maps

    @property
    def mass(self) -> Mass:
        """Before inhibition."""
        return (self.observer.sight or self._span).mass

    def advance(self, time_s: float) -> None:
        """Move on to that time, or to the end of the viewing if that comes first."""
        while True:
            while self.time_s < (end_s := min(time_s, self._span.end_s)):
                self._step_towards(end_s)
            if time_s < self._span.end_s or (span := next(self._spans, None)) is None:
                return
            self._span = span

    def _step_towards(self, end_s: float) -> None:
        if inhibition := self.mass.inhibition:
            end_s = min(end_s, (math.floor(self.time_s * _INHIBITION_HZ + 1e-6) + 1) / _INHIBITION_HZ)
            inhibition.advance(self.inhibition, self.observer.xy, end_s - self.time_s)
        self._stepper.advance(self._span, end_s)
        self.time_s = end_s
