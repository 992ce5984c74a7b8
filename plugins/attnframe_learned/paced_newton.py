"""The wave model's gaze, with the rhythm of fixations and saccades."""

import math
from pathlib import Path

import numpy as np
from pydantic import Field as Bounds

from attnframe import Field, Gaze, Move, Parameters, Point, View
from attnframe_wave import Newton, Particle

_THROWS = 48


class Throw(Parameters):
    """A random impulse at the start of each flight."""

    median_deg: float = Bounds(default=7.0, gt=0, le=100)
    """How far it would carry the gaze on a level potential. The distances are log-normal."""
    spread: float = Bounds(default=0.8, ge=0, le=3)
    """The standard deviation of their logarithm."""
    upright: float = Bounds(default=0.7, gt=0, le=10)
    """How far it carries up or down, as a share of how far it carries across."""
    aim: float = Bounds(default=0.0, ge=0, le=10)
    """An impulse is likelier by the potential where it would end, to this power. At 0 it is blind."""


class PacedNewton(Newton):
    """`newton` with a brake: the gaze is held for a rest, and then obeys Eq. 1 for one short flight, by turns.

    The wave and the inhibition go on meanwhile. A `throw` or a strong `noise` can then send observers to different
    peaks without shaking their fixations apart. A flight that ends where it began only prolongs the fixation.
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
    pace_spread: float = Bounds(default=0.0, ge=0, le=3)
    """Each observer's rests are longer or shorter by a factor of their own, whose logarithm has this deviation."""
    video_factor: float = Bounds(default=1.0, gt=0, le=10)
    """On video, the rests are this many times as long."""
    throw: Throw | None = None
    """Unset: each flight starts from rest."""

    def start(self, view: View, rng: np.random.Generator, dt: float) -> Gaze:
        return PacedParticle(self, view, rng, dt)

    def files(self, view: View) -> list[Path]:
        return []


class PacedParticle(Particle):
    stage: PacedNewton

    def __init__(self, stage: PacedNewton, view: View, rng: np.random.Generator, dt: float) -> None:
        super().__init__(stage, view, rng, dt)
        self._slowness = rng.lognormal(0, stage.pace_spread) if stage.pace_spread else 1.0
        self._slowness *= stage.video_factor if view.is_video else 1

    def step(self, field: Field, time_s: float) -> Move:
        # A tick is cut where the brake changes, so that the clock rate does not round the length of a flight.
        while self._release_s < time_s and self.time_s < time_s:
            if self.time_s <= self._release_s and self.stage.throw:
                self.glide(*self._thrown_by(self.stage.throw, field))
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
        self._release_s = time_s + self.rng.lognormal(math.log(median_s * self._slowness), self.stage.rest_spread)

    def _thrown_by(self, throw: Throw, field: Field) -> Point:
        """The way that an impulse would carry the gaze: one of several that would end on the retina."""
        angles = self.rng.uniform(0, math.tau, _THROWS)
        lengths = self.rng.lognormal(math.log(throw.median_deg), throw.spread, (_THROWS, 1))
        ways = (
            lengths * np.column_stack([np.cos(angles), throw.upright * np.sin(angles)]) * self.view.retina_px_per_degree
        )
        ends = np.rint(np.add(ways, (self.x, self.y))).astype(int)
        if not (on_retina := ((ends >= 0) & (ends < self.view.retina)).all(axis=1)).any():
            return 0.0, 0.0
        heights = np.maximum(field.map()[*ends[on_retina].T[::-1]], 0, dtype=np.float64)
        odds = np.cumsum((heights / (heights.max() or 1) + 1e-6) ** throw.aim)
        x, y = ways[on_retina][odds[:-1].searchsorted(self.rng.random() * odds[-1])].tolist()
        return x, y
