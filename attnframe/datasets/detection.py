"""Fixations in raw gaze samples, by a threshold on velocity."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import NonNegativeFloat, PositiveFloat

from attnframe.core.parameters import Parameters
from attnframe.core.scanpath import Scanpath

Values = NDArray[np.float64]

# Longer than two saccades, so that the median velocity over it is the pursuit's.
PURSUIT_WINDOW_S = 0.3
EDGE_SHARE = 0.5
SHORTEST_PART_S = 0.08
# A χ² with two degrees of freedom, which noise passes once in 20,000 tries.
CHANCE_LIMIT = 20
# Times that are a whole number of samples must not depend on how they were rounded.
TOLERANCE_S = 1e-6


class VelocityThresholds(Parameters):
    """The thresholds of the detector, which is I-VT (Salvucci and Goldberg 2000) with an allowance for pursuit."""

    saccade_deg_per_s: PositiveFloat = 45.0
    """Gaze that moves faster than this, apart from any pursuit, is in a saccade."""
    saccade_step_deg: PositiveFloat = 0.6
    """So is a step this long between two samples. It matters below 50 Hz, where a saccade looks slow."""
    noise_factor: NonNegativeFloat = 5.0
    """In a noisy trial, the threshold rises to this many times the median speed."""
    smoothing_s: NonNegativeFloat = 0.016
    """Velocity is the difference between the mean positions in the two halves of a window this long."""
    max_gap_s: NonNegativeFloat = 0.075
    """Lost gaze up to this long is bridged. A longer gap, such as a blink, ends the fixation."""
    merge_deg: NonNegativeFloat = 0.5
    """Fixations are joined if the gaze moves less than this between them, within `max_gap_s`."""
    min_duration_s: NonNegativeFloat = 0.04
    """Shorter fixations are dropped."""
    drift_deg: PositiveFloat = 1.0
    """A fixation is cut where its two parts lie further apart. Smooth pursuit so becomes a chain of fixations."""


class Detection(VelocityThresholds):
    """How a data set's fixations are found in its samples."""

    method: ClassVar[str] = "velocity"

    apply_to_models: bool = False
    """Find the fixations in a model's continuous gaze in the same way, in place of its own `fixations` stage."""

    def stage(self) -> dict[str, Any]:
        """The method and its thresholds, as a spec writes them under `fixations`."""
        return {"use": self.method, **self.model_dump(exclude={"apply_to_models"})}


def detect_fixations(
    samples: ArrayLike, pixels_per_degree: float | tuple[float, float], thresholds: VelocityThresholds | None = None
) -> Scanpath:
    """The fixations in rows of time_s, x, y, which are in order of time. Lost gaze is NaN, or has no row."""
    thresholds = thresholds or VelocityThresholds()
    rows = np.asarray(samples, dtype=np.float64).reshape(-1, 3)
    # A clock that counts whole milliseconds gives two samples one time at 2000 Hz.
    rows = rows[np.diff(rows[:, 0], prepend=-np.inf) > 0]
    seen = rows[np.isfinite(rows).all(axis=1)]
    if len(seen) < 2:
        return np.empty((0, 4))
    interval_s = float(np.median(np.diff(rows[:, 0])))
    gaps = np.flatnonzero(np.diff(seen[:, 0]) > thresholds.max_gap_s + 1.5 * interval_s) + 1
    stretches = [_evenly_sampled(part, interval_s) for part in np.split(seen, gaps) if len(part) > 1]
    traces = [(times_s, points / pixels_per_degree) for times_s, points in stretches]
    speeds = [_speed_beyond_pursuit(points, interval_s, thresholds.smoothing_s) for _, points in traces]
    limit = max(
        min(thresholds.saccade_deg_per_s, thresholds.saccade_step_deg / interval_s),
        thresholds.noise_factor * float(np.median(np.concatenate(speeds or [np.zeros(1)]))),
    )
    # The median of a squared step between two noisy samples is 4·ln 2 times the variance along one axis.
    steps = np.diff(seen[:, 1:] / pixels_per_degree, axis=0)
    noise_deg2 = float(np.median((steps**2).sum(axis=1))) / (4 * np.log(2))
    shortest = max(round(SHORTEST_PART_S / interval_s), 2)
    fixations = [
        (*points[first:end].mean(axis=0) * pixels_per_degree, times_s[first], (end - first) * interval_s)
        for (times_s, points), speed in zip(traces, speeds, strict=True)
        for start, stop in _rests(points, ~_in_saccade(speed, limit), interval_s, thresholds)
        for first, end in _steady_parts(points, start, stop, shortest, thresholds.drift_deg, noise_deg2)
    ]
    return np.array(fixations).reshape(-1, 4)


def _evenly_sampled(rows: Values, interval_s: float) -> tuple[Values, Values]:
    times_s = rows[0, 0] + interval_s * np.arange(max(round((rows[-1, 0] - rows[0, 0]) / interval_s), 1) + 1)
    # The nearest sample, since a point between two would turn one jump into two.
    nearest = np.rint(np.interp(times_s, rows[:, 0], np.arange(len(rows)))).astype(int)
    return times_s, rows[nearest, 1:]


def _speed_beyond_pursuit(points: Values, interval_s: float, smoothing_s: float) -> Values:
    """In degrees a second, for each step from one sample to the next."""
    from scipy.ndimage import median_filter

    half = max(round(smoothing_s / 2 / interval_s), 1)
    sums = np.cumsum(np.pad(points, [(half, half - 1), (0, 0)], mode="edge"), axis=0)
    means = (sums[half:] - sums[:-half]) / half
    velocity = (means[half:] - means[:-half]) / (half * interval_s)
    window = 2 * round(PURSUIT_WINDOW_S / 2 / interval_s) + 1
    across, down = (axis - median_filter(np.pad(axis, window), window)[window:-window] for axis in velocity.T)
    return np.hypot(across, down)


def _in_saccade(speed: Values, limit: float) -> NDArray[np.bool_]:
    """A saccade is known by its peak, and reaches as far to each side as the gaze keeps a share of that limit."""
    is_moving = speed > limit * EDGE_SHARE
    movement = np.cumsum(~is_moving)
    return is_moving & np.isin(movement, movement[speed > limit])


def _rests(
    points: Values, is_slow: NDArray[np.bool_], interval_s: float, thresholds: VelocityThresholds
) -> list[tuple[int, int]]:
    """The runs of samples between saccades, as (start, stop)."""
    edges = np.flatnonzero(np.diff(is_slow, prepend=False, append=False)).reshape(-1, 2)
    near = max(round(thresholds.min_duration_s / 2 / interval_s), 1)
    rests: list[tuple[int, int]] = []
    for start, stop in (edges + np.array([0, 1])).tolist():
        if rests and (start - rests[-1][1]) * interval_s <= thresholds.max_gap_s:
            before, after = points[slice(*rests[-1])][-near:], points[start:stop][:near]
            if np.hypot(*(after.mean(axis=0) - before.mean(axis=0))) < thresholds.merge_deg:
                start = rests.pop()[0]
        rests.append((start, stop))
    return [rest for rest in rests if (rest[1] - rest[0]) * interval_s >= thresholds.min_duration_s - TOLERANCE_S]


def _steady_parts(
    points: Values, start: int, stop: int, shortest: int, drift_deg: float, noise_deg2: float
) -> Iterator[tuple[int, int]]:
    """A rest, cut where its two parts differ most for as long as they lie apart.

    That turns smooth pursuit into a chain of fixations, and finds the saccades that noise has hidden.
    """
    waiting = [(start, stop)]
    while waiting:
        start, stop = waiting.pop()
        count = stop - start
        if count >= 2 * shortest:
            before = np.arange(shortest, count - shortest + 1)
            weights = before * (count - before) / count
            sums = np.cumsum(points[start:stop] - points[start:stop].mean(axis=0), axis=0)[before - 1]
            apart_deg2 = (sums**2).sum(axis=1) / weights**2
            best = np.argmax(apart_deg2 * weights)
            if apart_deg2[best] > max(drift_deg**2, CHANCE_LIMIT * noise_deg2 / weights[best]):
                waiting += [(start + before[best], stop), (start, start + before[best])]
                continue
        yield start, stop
