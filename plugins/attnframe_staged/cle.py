"""Constrained Lévy Exploration (Boccignone and Ferraro 2004, with the batch of candidates of 2013)."""

import math
from pathlib import Path
from typing import Annotated

import numpy as np
import pydantic
from pydantic import NonNegativeFloat, PositiveFloat

from attnframe import Gaze, JumpingGaze, JumpingIntegrator, Map, PluginError, Point, View


class Cle(JumpingIntegrator):
    """A random walk with heavy-tailed jumps, drawn to high saliency.

    The potential is scaled to a saliency s in 0..100. Each attempt draws K candidates
    r′ = r − 0.05·∇V + ℓ·(cos θ, sin θ), with V = 100·exp(−τ·s), θ uniform and ℓ Cauchy. The one with the highest s is
    accepted with probability min(1, exp(G / T)), where G is the gain in s under a window exp(−d²) at d pixels.
    """

    name = "cle"
    reads_conditions = ()

    candidates: Annotated[int, pydantic.Field(ge=1, le=10_000)] = 50
    """K: the jumps drawn in each attempt. Those that leave the image are dropped."""
    jump_scale: PositiveFloat = 4.27
    """κ: the Cauchy scale of ℓ, in shorter sides of the retina. The default is the authors' at 768 pixels."""
    temperature: PositiveFloat = 25.0
    """T: a higher one accepts more jumps to lower saliency."""
    steepness: NonNegativeFloat = 0.01
    """τ: how steeply V falls with s."""
    repeat_rejected: bool = False
    """Record a rejected jump as a second fixation on the same point, as the authors' Python does. Else try again."""

    def start(self, view: View, rng: np.random.Generator, dt: float) -> Gaze:
        return CleGaze(self, view, rng)

    def files(self, view: View) -> list[Path]:
        return []


class CleGaze(JumpingGaze):
    def __init__(self, stage: Cle, view: View, rng: np.random.Generator) -> None:
        super().__init__(stage, view, rng)
        self._stage = stage

    def jump(self, potential: Map) -> Point:
        from attnframe_staged.cle_kernel import shift

        stage = self._stage
        low, high = float(potential.min()), float(potential.max())
        if not math.isfinite(high - low) or potential.size == 1:
            raise PluginError("'cle' needs a finite potential of more than one pixel. Check the solver and the retina.")
        height, width = potential.shape
        start = min(max(round(self.position[0]), 0), width - 1), min(max(round(self.position[1]), 0), height - 1)
        saliency = potential, low, 100 / (high - low) if high > low else 0.0
        walk = stage.candidates, stage.jump_scale * min(potential.shape), stage.temperature, stage.steepness
        x, y = shift(saliency, start, walk, stage.repeat_rejected, self.rng)
        return self.position if (x, y) == start else (float(x), float(y))
