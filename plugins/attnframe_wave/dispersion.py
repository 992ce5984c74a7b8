"""Fixations by dispersion, with the cuts in time of PyGaze's detector."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

from pydantic import NonNegativeFloat, PositiveFloat

from attnframe import Detector, Fixation, FixationExtractor, GazeIntegrator, Sample, View

# A duration that is a whole number of ticks must not depend on how its two times were rounded.
TIME_TOLERANCE_S = 1e-9


class Dispersion(FixationExtractor):
    """A fixation lasts while the gaze stays within a radius of where it began, and lies at its samples' centroid.

    It begins at a sample that is within the radius of the sample before. Missing samples are bridged.
    """

    name = "dispersion"
    reads_conditions = ()

    radius_deg: PositiveFloat = 0.71
    """PyGaze's 25 pixels, at the 35 pixels per degree of MIT1003."""
    min_duration_s: NonNegativeFloat = 0.1
    """Shorter fixations are dropped, the last one too."""

    def refusal(self, gaze: GazeIntegrator) -> str | None:
        if gaze.continuous:
            return None
        return (
            f"dispersion needs a sample every tick, but '{gaze.name}' jumps from one fixation to the next. Use 'dwell'"
        )

    def start(self, view: View) -> Detector:
        return DispersionDetector(self, view)

    def files(self, view: View) -> list[Path]:
        return []


class DispersionDetector(Detector):
    def __init__(self, stage: Dispersion, view: View) -> None:
        self._min_duration_s = stage.min_duration_s
        self._radius_px = [stage.radius_deg * px_per_degree for px_per_degree in view.retina_px_per_degree]
        self._anchor_x = self._anchor_y = math.inf
        self._onset_s = self._last_s = 0.0
        self._count, self._offset_x, self._offset_y = 0, 0.0, 0.0
        """The open fixation's samples: how many, and the sum of their offsets from the anchor."""

    def feed(self, samples: Sequence[Sample]) -> list[Fixation]:
        fixations = []
        radius_x, radius_y = self._radius_px
        for time_s, x, y in samples:
            if math.isnan(x + y):
                continue
            dx, dy = x - self._anchor_x, y - self._anchor_y
            if math.hypot(dx / radius_x, dy / radius_y) > 1:
                if self._count:
                    fixations += self._close()
                self._anchor_x, self._anchor_y = x, y
            elif self._count:
                self._count += 1
                self._offset_x += dx
                self._offset_y += dy
            else:
                self._anchor_x, self._anchor_y, self._onset_s = x, y, time_s
                self._count, self._offset_x, self._offset_y = 1, 0.0, 0.0
            self._last_s = time_s
        return fixations

    def finish(self, end_s: float) -> list[Fixation]:
        return self._close() if self._count else []

    def _close(self) -> list[Fixation]:
        count, self._count = self._count, 0
        duration_s = self._last_s - self._onset_s
        if duration_s < self._min_duration_s - TIME_TOLERANCE_S:
            return []
        x, y = self._anchor_x + self._offset_x / count, self._anchor_y + self._offset_y / count
        return [Fixation(x, y, self._onset_s, duration_s)]
