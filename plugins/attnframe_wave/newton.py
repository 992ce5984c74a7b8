"""The gaze as a particle in the potential (Eq. 1)."""

import functools
import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import Field as Bounds
from pydantic import NonNegativeFloat, PositiveFloat

from attnframe import Field, Gaze, GazeIntegrator, InputError, Mass, Move, Parameters, Point, View
from attnframe_wave.carrier import Carrier

# Bilinear interpolation of central differences reads this far from the nearest pixel.
FORCE_RADIUS_PX = 2
# No speed across or down, and no half step left over from the last move.
AT_REST = (0.0, 0.0, 0.0, 0.0)
START_GLIDE_DEG = 0.25
NOT_FINITE = "The force on the gaze is not finite. Lower the mass's weights or the gain."


class Noise(Parameters):
    """A random force, which makes observers differ by more than their starting points."""

    drift_deg_per_s: NonNegativeFloat
    """The standard deviation, on each axis, of the speed that it would give the gaze on a level potential."""
    interval_s: float = Bounds(default=0.2, ge=0.001)
    """It is drawn this often and is linear in between, so the clock rate does not change it."""


class Newton(GazeIntegrator):
    """Eq. 1: a″ + ϖ·a′ = z·∇φ(a), from rest near the centre. The gaze stays on the image.

    The equation is stiff, so each tick is cut into as many steps as the potential asks for.
    """

    name = "newton"
    reads_conditions = ()

    damping_per_s: PositiveFloat = 142.0
    """ϖ: how fast the gaze loses its speed."""
    gain: NonNegativeFloat = 6.05e10
    """z: the acceleration, in retina pixels per second², that a slope of 1 per retina pixel gives."""
    start_radius_deg: NonNegativeFloat = 2.5
    """The gaze starts anywhere within this distance of the centre."""
    noise: Noise | None = None
    """A random force. Unset: none."""

    def start(self, view: View, rng: np.random.Generator, dt: float) -> Gaze:
        return Particle(self, view, rng, dt)

    def fast_forward(
        self, gazes: Sequence[Gaze], fields: Sequence[Field], mass: Mass, times_s: NDArray[np.float64]
    ) -> NDArray[np.float64] | None:
        particles = [gaze for gaze in gazes if isinstance(gaze, Particle) and _obeys_newton_alone(type(gaze))]
        if len(particles) < len(gazes) or not isinstance(fields[0], Carrier):
            return None
        motions = np.array([each._motion for each in particles])
        trace = fields[0].carry(mass, particles[0].dt, motions, np.array([each._legs(times_s) for each in particles]))
        if np.isnan(trace).any():
            raise InputError(NOT_FINITE)
        for particle, motion in zip(particles, motions, strict=True):
            particle._motion = motion
            particle.x, particle.y, particle.time_s = float(motion[0]), float(motion[1]), float(times_s[-1])
        return trace

    def files(self, view: View) -> list[Path]:
        return []


class Particle(Gaze):
    """One observer's gaze under `newton`. A subclass can override `starting_point` and `drift`."""

    def __init__(self, stage: Newton, view: View, rng: np.random.Generator, dt: float) -> None:
        self.stage, self.view, self.rng, self.dt = stage, view, rng, dt
        self.x, self.y = view.center
        self.time_s = 0.0
        self._motion = np.array([*view.center, *AT_REST, stage.damping_per_s, stage.gain, *np.subtract(view.retina, 1)])
        self._draws: list[Point] = []
        self._drawn = 0

    @functools.cached_property
    def _move(self) -> Callable[..., tuple[float, float, float]]:
        from attnframe_wave.motion import move

        return move

    def starting_point(self) -> Point:
        """Uniform over the part of the starting disc that lies on the image."""
        center = np.array(self.view.center)
        radius_px = self.stage.start_radius_deg * np.array(self.view.retina_px_per_degree)
        extent = center / np.maximum(radius_px, center)
        while math.hypot(*(offset := self.rng.uniform(-extent, extent))) > 1:
            pass
        x, y = (center + offset * radius_px).tolist()
        return x, y

    def drift(self, time_s: float) -> Point:
        """The force beside the potential's, as the speed that it sustains in retina pixels per second."""
        noise = self.stage.noise
        if noise is None:
            return 0.0, 0.0
        interval, share = divmod(time_s / noise.interval_s, 1)
        while self._drawn < interval + 2:
            x, y = (self.rng.normal(0, noise.drift_deg_per_s, 2) * self.view.retina_px_per_degree).tolist()
            self._draws = [*self._draws[-1:], (x, y)]
            self._drawn += 1
        (from_x, from_y), (to_x, to_y) = self._draws
        return from_x + share * (to_x - from_x), from_y + share * (to_y - from_y)

    def begin(self, field: Field) -> Move:
        self.impose(*(self.view.start or self.starting_point()), 0.0)
        if self.view.start:
            # Nothing else would tell observers apart who all start on one point.
            glide_deg = self.rng.normal(0, min(self.stage.start_radius_deg, START_GLIDE_DEG), 2)
            self.glide(*glide_deg * self.view.retina_px_per_degree)
        return self.x, self.y, self.dt

    def glide(self, across_px: float, down_px: float) -> None:
        """Gives a gaze at rest the speed that would carry it so far on a level potential."""
        fade, kick = 1, 0
        self._motion[2:6] = across_px * self.stage.damping_per_s, down_px * self.stage.damping_per_s, fade, kick

    def step(self, field: Field, time_s: float) -> Move:
        x, y, remaining_s = self.x, self.y, time_s - self.time_s
        drift_x, drift_y = self.drift(time_s - remaining_s / 2)
        while remaining_s > 0:
            values, left, top = field.patch(x, y, FORCE_RADIUS_PX)
            x, y, remaining_s = self._move(self._motion, values, left, top, drift_x, drift_y, remaining_s)
        if math.isnan(remaining_s):
            raise InputError(NOT_FINITE)
        self.x, self.y, self.time_s = x, y, time_s
        return x, y, time_s + self.dt

    def impose(self, x: float, y: float, time_s: float) -> None:
        width, height = self.view.retina
        self.x, self.y, self.time_s = min(max(x, 0.0), width - 1.0), min(max(y, 0.0), height - 1.0), time_s
        self._motion[:6] = self.x, self.y, *AT_REST

    def _legs(self, times_s: NDArray[np.float64]) -> NDArray[np.float64]:
        """The drift and the duration of a `step` to each of these times."""
        legs = np.zeros((len(times_s), 3))
        legs[0, 2], legs[1:, 2] = times_s[0] - self.time_s, times_s[1:] - times_s[:-1]
        if self.stage.noise:
            legs[:, :2] = [self.drift(time_s) for time_s in (times_s - legs[:, 2] / 2).tolist()]
        return legs


def _obeys_newton_alone(kind: type[Particle]) -> bool:
    """Whether a kernel can stand in for it. A subclass's drift, for one, may depend on where the gaze has got to."""
    return all(getattr(kind, name) is getattr(Particle, name) for name in ("begin", "step", "impose", "drift"))
