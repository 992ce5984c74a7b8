"""Fixations by dispersion, with the cuts in time of PyGaze's detector."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, PositiveFloat

from attnframe import Detector, Fixation, FixationExtractor, GazeIntegrator, Precompiled, Sample, View

# A duration that is a whole number of ticks must not depend on how its two times were rounded.
TIME_TOLERANCE_S = 1e-9
# So few samples come with each frame of a video, and then the cost of the call is all that counts.
FEW_SAMPLES = 16

_gather = Precompiled("attnframe_wave.dispersion_kernel", "gather")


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
        # The open stay, as `gather` keeps it. No sample is near its anchor yet.
        self._open = [0, math.inf, math.inf, 0, 0, 0, 0]

    def feed(self, samples: Sequence[Sample]) -> list[Fixation]:
        gather = _gather.in_numba if len(samples) < FEW_SAMPLES else _gather
        return self._feed(gather, np.array(samples, float).reshape(-1, 3))

    def feed_array(self, samples: NDArray[np.float64]) -> list[Fixation]:
        return self._feed(_gather, np.ascontiguousarray(samples))

    def _feed(self, gather: Callable[..., None], samples: NDArray[np.float64]) -> list[Fixation]:
        # A stay takes a sample to begin and another to end.
        stays, ended = np.zeros((len(samples) // 2 + 2, len(self._open))), np.zeros(1, np.int64)
        stays[0] = self._open
        gather(samples, *self._radius_px, stays, ended)
        *closed, self._open = stays[: ended[0] + 1].tolist()
        return self._fixations(closed)

    def finish(self, end_s: float) -> list[Fixation]:
        last, self._open = self._open, [0, *self._open[1:3], 0, 0, 0, 0]
        return self._fixations([last])

    def _fixations(self, stays: list[list[float]]) -> list[Fixation]:
        return [
            Fixation(x + offset_x / count, y + offset_y / count, onset_s, last_s - onset_s)
            for count, x, y, onset_s, last_s, offset_x, offset_y in stays
            if count and last_s - onset_s >= self._min_duration_s - TIME_TOLERANCE_S
        ]
