"""Scanpaths from a saliency map: its peaks in turn, or draws from it."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pydantic
from numpy.typing import NDArray

from attnframe import Field, Gaze, JumpingGaze, JumpingIntegrator, Map, Point, View

Share = Annotated[float, pydantic.Field(ge=0, le=1)]


class InhibitingIntegrator(JumpingIntegrator):
    """A gaze on S·(1 − I). At each fixation I becomes λ·I, and then 1 in a disc around it."""

    radius_share: Share = 1 / 6
    """The radius of the inhibited disc, as a share of the image's shorter side. 0: no inhibition."""
    persistence: Share = 1.0
    """λ: the share of the inhibition that is left one fixation later. Below 1 the gaze may return."""


class WinnerTakeAll(InhibitingIntegrator):
    """The highest point of S·(1 − I), where I inhibits a disc around each past fixation (Koch and Ullman 1985).

    S is the potential less its minimum. Once nothing is left of it, the gaze takes the least inhibited point,
    and of those the nearest to the middle. All observers take the same path, at their own pace.
    """

    name = "winner_take_all"
    reads_conditions = ()

    def start(self, view: View, rng: np.random.Generator, dt: float) -> Gaze:
        return WinnerGaze(self, view, rng)

    def files(self, view: View) -> list[Path]:
        return []


class SampleMap(InhibitingIntegrator):
    """Draws each fixation with a probability proportional to S·(1 − I), where S is the potential.

    Without inhibition the draws are independent. With it, this is how the wave paper samples DeepGaze II.
    """

    name = "sample"
    reads_conditions = ()
    has_density = True

    radius_share: Share = 0.0
    """The radius of the inhibited disc, as a share of the image's shorter side. 0: no inhibition."""
    uniform_share: Annotated[float, pydantic.Field(gt=0, le=1)] = 1e-6
    """The chance of a draw from anywhere, which keeps a likelihood finite where the map is 0."""

    def start(self, view: View, rng: np.random.Generator, dt: float) -> Gaze:
        return SamplingGaze(self, view, rng)

    def files(self, view: View) -> list[Path]:
        return []


class InhibitingGaze(JumpingGaze):
    def __init__(self, stage: InhibitingIntegrator, view: View, rng: np.random.Generator) -> None:
        super().__init__(stage, view, rng)
        self._radius_px = stage.radius_share * min(view.size)
        self._persistence = stage.persistence
        self.inhibition = np.zeros(view.shape, np.float32)

    def impose(self, x: float, y: float, time_s: float) -> None:
        super().impose(x, y, time_s)
        if self._radius_px:
            self.inhibition *= self._persistence
            # Inhibition that covers everything prefers nothing, so it starts afresh.
            disc = self.squared_distances((x, y)) <= self._radius_px**2
            self.inhibition[disc] = 1
            if self.inhibition.min() == 1:
                self.inhibition[~disc] = 0

    def squared_distances(self, point: Point) -> Map:
        """From a point to each retina pixel, in stimulus pixels, so that a disc is round on a stretched retina."""
        across, down = (
            ((np.arange(side, dtype=np.float32) - at) * scale) ** 2
            for side, at, scale in zip(self.view.retina, point, self.view.scale, strict=True)
        )
        return down[:, None] + across


class WinnerGaze(InhibitingGaze):
    def jump(self, potential: Map) -> Point:
        priority = (potential - potential.min()) * (1 - self.inhibition)
        if not priority.any():
            least_inhibited = self.inhibition == self.inhibition.min()
            priority = np.where(least_inhibited, -self.squared_distances(self.view.center), -np.inf)
        y, x = divmod(int(priority.argmax()), priority.shape[1])
        return float(x), float(y)


class SamplingGaze(InhibitingGaze):
    def __init__(self, stage: SampleMap, view: View, rng: np.random.Generator) -> None:
        super().__init__(stage, view, rng)
        self._uniform_share = stage.uniform_share

    def jump(self, potential: Map) -> Point:
        density = self._density(potential)
        row = self._draw(density.sum(axis=1))
        cell = np.array([self._draw(density[row]), row])
        x, y = np.clip(cell + self.rng.uniform(-0.5, 0.5, 2), 0, np.subtract(self.view.retina, 1))
        return float(x), float(y)

    def log_density(self, field: Field, time_s: float) -> NDArray[Any]:
        return np.log(self._density(field.map()))

    def _density(self, potential: Map) -> Map:
        # A wave's potential can dip below zero. Any other is a density as it stands.
        weights = (potential - potential.min(initial=0)) * (1 - self.inhibition)
        if not weights.any():
            weights = np.ones_like(weights)
        return weights / weights.sum() * (1 - self._uniform_share) + self._uniform_share / weights.size

    def _draw(self, weights: Map) -> int:
        cumulative = weights.cumsum(dtype=np.float64)
        return int(cumulative.searchsorted(self.rng.random() * cumulative[-1]))
