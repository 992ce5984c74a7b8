"""One shift of CLE, compiled. Points are whole pixels (x, y)."""

import math

import numpy as np

from attnframe import Map, compiled

# A lone sharp peak rejects almost every jump away from it.
MAX_ATTEMPTS = 1000
# The Euler step times the weight of the drift, h·k_P, in the authors' program.
DRIFT_STEP = 0.05
WINDOW_RADIUS_PX = 4

Pixel = tuple[int, int]
Saliency = tuple[Map, float, float]
"""(values, low, gain), for s = (values − low)·gain. A shift reads too few pixels to be worth scaling them all."""


@compiled
def shift(
    saliency: Saliency,
    start: Pixel,
    walk: tuple[int, float, float, float],
    repeat_rejected: bool,
    rng: np.random.Generator,
) -> Pixel:
    """The next landing point. `walk` is (K, the Cauchy scale in pixels, T, τ)."""
    candidates, scale_px, temperature, steepness = walk
    slope_x, slope_y = _slope(saliency, start, 1, 0, steepness), _slope(saliency, start, 0, 1, steepness)
    origin = start[0] - DRIFT_STEP * slope_x, start[1] - DRIFT_STEP * slope_y
    here = _local_saliency(saliency, start)
    chosen = start
    for _ in range(MAX_ATTEMPTS):
        best = _best_candidate(saliency[0], start, origin, candidates, scale_px, rng)
        if best == start:
            continue
        chosen = best
        gain = _local_saliency(saliency, chosen) - here
        if gain > 0 or rng.random() < math.exp(gain / temperature):
            return chosen
        if repeat_rejected:
            return start
    return chosen


@compiled
def _best_candidate(
    values: Map, start: Pixel, origin: tuple[float, float], candidates: int, scale_px: float, rng: np.random.Generator
) -> Pixel:
    """The highest landing point of a batch of jumps, or `start` if none lands elsewhere on the map."""
    height, width = values.shape
    best, best_value = start, -math.inf
    for _ in range(candidates):
        length = scale_px * math.tan(math.pi * (rng.random() - 0.5))
        if abs(length) > 2 * (width + height):
            continue
        angle = 2 * math.pi * rng.random()
        x, y = round(origin[0] + length * math.cos(angle)), round(origin[1] + length * math.sin(angle))
        if 0 <= x < width and 0 <= y < height and (x, y) != start and values[y, x] > best_value:
            best, best_value = (x, y), values[y, x]
    return best


@compiled
def _at(saliency: Saliency, x: int, y: int) -> float:
    """s at a pixel, with the edge repeated beyond the map."""
    values, low, gain = saliency
    return (values[min(max(y, 0), values.shape[0] - 1), min(max(x, 0), values.shape[1] - 1)] - low) * gain


@compiled
def _local_saliency(saliency: Saliency, at: Pixel) -> float:
    """w = Σ s·exp(−d²). The window is left unnormalised, as the authors' temperature assumes."""
    total = 0.0
    for down in range(-WINDOW_RADIUS_PX, WINDOW_RADIUS_PX + 1):
        for across in range(-WINDOW_RADIUS_PX, WINDOW_RADIUS_PX + 1):
            total += _at(saliency, at[0] + across, at[1] + down) * math.exp(-(across**2 + down**2))
    return total


@compiled
def _slope(saliency: Saliency, at: Pixel, across: int, down: int, steepness: float) -> float:
    """The derivative of V = 100·exp(−τ·s) along one axis: a central difference, or one-sided at an edge."""
    x, y = at
    height, width = saliency[0].shape
    span = min(x + across, width - 1) - max(x - across, 0) + min(y + down, height - 1) - max(y - down, 0)
    ahead, behind = _at(saliency, x + across, y + down), _at(saliency, x - across, y - down)
    return 100 * (math.exp(-steepness * ahead) - math.exp(-steepness * behind)) / max(span, 1)
