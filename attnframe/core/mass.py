"""Mass, and its inhibition of return (Eqs. 3 and 4 of the wave paper)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from attnframe.core.maps import Map, gaussian_profile
from attnframe.core.parameters import Parameters
from attnframe.core.view import Point


class Inhibition(Parameters):
    """Inhibition of return: ∂I/∂t + β·I = β·exp(−|x − gaze|² / 2σ²), from I = 0."""

    rate_per_s: NonNegativeFloat = 14.2
    """β: how fast inhibition builds up at the gaze and fades elsewhere."""
    sigma_retina_px: PositiveFloat = 60.4
    """σ: how far it reaches."""
    exempt: tuple[str, ...] = ()
    """Features that are never inhibited."""

    def blend(self, dt: float) -> float:
        """The share of the way that I moves to the Gaussian in `dt` seconds. Exact for a resting gaze."""
        return -math.expm1(-self.rate_per_s * dt)

    def advance(self, level: Map, gaze: Point, dt: float) -> None:
        """Move `level`, one observer's I, on by `dt` seconds in place."""
        across = gaussian_profile(level.shape[1], gaze[0], self.sigma_retina_px)
        down = gaussian_profile(level.shape[0], gaze[1], self.sigma_retina_px)
        blend = self.blend(dt)
        level *= 1 - blend
        level += np.outer(blend * down, across)


@dataclass(frozen=True, eq=False)
class Mass:
    """μ = inhibitable·(1 − I) + steady, on the retina without its padding.

    One object stands until a frame or a schedule changes it and is shared by all observers, so a stage may
    keep what it derives from a mass for as long as it is handed the same object.
    """

    inhibitable: Map
    steady: Map | None = None
    """None where it would be zero."""
    inhibition: Inhibition | None = None
    """The inhibition that is still to be applied, if any."""
    totals: Mapping[str, float] = field(default_factory=dict)
    """How much mass each feature put in, before inhibition."""

    def __post_init__(self) -> None:
        # Compiled solvers rely on this layout.
        for name in ("inhibitable", "steady"):
            if (part := getattr(self, name)) is not None:
                object.__setattr__(self, name, np.ascontiguousarray(part, dtype=np.float32))

    @classmethod
    def weighted(cls, maps: Mapping[str, Map], weights: Mapping[str, float], inhibition: Inhibition | None) -> Mass:
        """The weighted sum of feature maps, split by what `inhibition` exempts."""
        inhibitable = np.zeros_like(next(iter(maps.values())))
        steady = np.zeros_like(inhibitable)
        exempt = inhibition.exempt if inhibition else ()
        totals = {}
        for name, weight in sorted(weights.items()):
            if weight:
                part = steady if name in exempt else inhibitable
                part += weight * maps[name]
                totals[name] = weight * float(maps[name].sum())
        return cls(inhibitable, steady if steady.any() else None, inhibition, totals)

    def array(self) -> Map:
        """The mass as one dense map, which must not be written to."""
        return self.inhibitable if self.steady is None else self.inhibitable + self.steady

    def inhibited(self, level: Map) -> Mass:
        """This mass as an observer with I = `level` sees it."""
        return Mass(self.inhibitable * np.maximum(1 - level, 0), self.steady)
