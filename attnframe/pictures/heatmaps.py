"""Where fixations gather, as colour that is clear where there are none."""

import functools
from collections.abc import Sequence
from typing import Any, cast

import cv2
import numpy as np

from attnframe.core.maps import Map, Pixels, resample
from attnframe.core.saliency import fixation_density
from attnframe.core.scanpath import Scanpath
from attnframe.core.view import Size, fit_long_side

_CELLS_PER_SIGMA = 6


def heat_levels(scanpaths: Sequence[Scanpath], size: Size, sigma_px: float) -> Map:
    """A Gaussian at each fixation, with a peak of 1, on a grid that is as fine as the blur needs."""
    grid = fit_long_side(size, min(max(size), max(round(_CELLS_PER_SIGMA * max(size) / sigma_px), 64)))
    points = np.concatenate([np.empty((0, 2)), *(path[:, :2] for path in scanpaths)])
    if not len(points := points[np.isfinite(points).all(axis=1)]):
        return np.zeros(grid[::-1], np.float32)
    density = fixation_density(points, size, sigma_px, grid)
    return density / density.max()


def with_heat(rgb: Pixels, levels: Map) -> Pixels:
    """A copy of the picture under that heat."""
    indices = cv2.convertScaleAbs(resample(levels, (rgb.shape[1], rgb.shape[0])), alpha=255)
    table = heat_colours()
    spread = cv2.cvtColor(indices, cv2.COLOR_GRAY2RGB)
    paint = cv2.LUT(spread, np.rint(255 * table[:, None, :3] * table[:, None, 3:]).astype(np.uint8))
    clear = cv2.LUT(spread, np.rint(255 * (1 - table[:, 3])).astype(np.uint8))
    return cast(Pixels, cv2.add(cv2.multiply(rgb, clear, scale=1 / 255), paint))


@functools.cache
def heat_colours() -> Any:
    """256 rows of red, green, blue and opacity in 0..1. They grow lighter throughout, and so survive grey print."""
    shares = np.linspace(0, 1, 256)
    colours = cv2.applyColorMap(np.rint(50 + 205 * shares).astype(np.uint8), cv2.COLORMAP_INFERNO).reshape(256, 3)
    return np.column_stack([colours[:, ::-1] / 255, 0.85 * -np.expm1(-7 * shares)])
