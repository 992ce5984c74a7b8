"""The wave model's gaze, with the rhythm of fixations and saccades."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
from pydantic import Field as Bounds

from attnframe import Field, Gaze, Move, View
from attnframe_wave import Newton, Particle


class PacedNewton(Newton):
    """`newton` with a brake: the gaze is held for a rest, and then obeys Eq. 1 for one short flight, by turns.

    The wave and the inhibition go on meanwhile. A strong `noise` can then send observers to different peaks without
    shaking their fixations apart. A flight that ends where it began only prolongs the fixation.
    """

    name = "paced_newton"
    reads_conditions = ()

    rest_s: float = Bounds(default=0.25, ge=0.001)
    """The median time for which the gaze is held. The times are log-normal."""
    rest_spread: float = Bounds(default=0.25, ge=0, le=3)
    """The standard deviation of their logarithm."""
    first_rest_s: float = Bounds(default=0.16, ge=0.001)
    """The median of the rest at the starting point."""
    flight_s: float = Bounds(default=0.04, ge=0.001)
    """How long the gaze is free between two rests."""

    def start(self, view: View, rng: np.random.Generator, dt: float) -> Gaze:
        return PacedParticle(self, view, rng, dt)

    def files(self, view: View) -> list[Path]:
        return []


class PacedParticle(Particle):
    stage: PacedNewton

    def step(self, field: Field, time_s: float) -> Move:
        # A tick is cut where the brake changes, so that the clock rate does not round the length of a flight.
        while self._release_s < time_s and self.time_s < time_s:
            self.time_s = max(self.time_s, self._release_s)
            landing_s = self._release_s + self.stage.flight_s
            super().step(field, min(landing_s, time_s))
            if landing_s <= time_s:
                self.impose(self.x, self.y, landing_s)
        return self.x, self.y, time_s + self.dt

    def impose(self, x: float, y: float, time_s: float) -> None:
        """Begins a rest."""
        super().impose(x, y, time_s)
        median_s = self.stage.rest_s if time_s else self.stage.first_rest_s
        self._release_s = time_s + self.rng.lognormal(math.log(median_s), self.stage.rest_spread)
