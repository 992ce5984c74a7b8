"""What samplers on a saliency map share: where they start and how long they rest."""

import math
from abc import abstractmethod
from typing import Annotated, ClassVar, Literal

import numpy as np
import pydantic

from attnframe.core.maps import Map
from attnframe.core.stages import GazeIntegrator
from attnframe.core.states import Field, Gaze, Move
from attnframe.core.view import Point, View


class JumpingIntegrator(GazeIntegrator):
    """A gaze that jumps and then rests for a log-normal time. The default times are those of MIT1003."""

    continuous: ClassVar[bool] = False

    first: Literal["center", "map"] = "center"
    """The first fixation: the middle of the image, as after a fixation cross, or already a choice from the map."""
    median_duration_s: pydantic.PositiveFloat = 0.225
    """The median of the fixations' durations."""
    duration_spread: Annotated[float, pydantic.Field(ge=0, le=3)] = 0.754
    """The standard deviation of their logarithm. The mean duration is the median times exp(spread² / 2)."""
    saccade_s: pydantic.NonNegativeFloat = 0.087
    """The time from the end of one fixation to the start of the next."""


class JumpingGaze(Gaze):
    """The eye of a `JumpingIntegrator`. A subclass says where it jumps next."""

    def __init__(self, stage: JumpingIntegrator, view: View, rng: np.random.Generator) -> None:
        self._timing = stage
        self.view = view
        self.rng = rng
        self.position = view.center

    @abstractmethod
    def jump(self, potential: Map) -> Point:
        """The next landing point from `position`."""

    def begin(self, field: Field) -> Move:
        if self._timing.first == "map" and self.view.start is None:
            return self.step(field, 0.0)
        return self._rest(self.view.start or self.view.center, 0.0)

    def step(self, field: Field, time_s: float) -> Move:
        return self._rest(self.jump(field.map()), time_s)

    def impose(self, x: float, y: float, time_s: float) -> None:
        """Every landing passes through here, the gaze's own too, so extend this to remember them."""
        self.position = x, y

    def _rest(self, landing: Point, time_s: float) -> Move:
        self.impose(*landing, time_s)
        duration_s = self.rng.lognormal(math.log(self._timing.median_duration_s), self._timing.duration_spread)
        return *landing, time_s + duration_s + self._timing.saccade_s
