"""Saliency maps from fixations or from mass (section 3.4 of the wave paper)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from attnframe.core.maps import Map, center_gaussian
from attnframe.core.view import Size, rescale

# The share of a uniform density in a stored log density, which keeps it finite far from every fixation.
_FLOOR = 1e-6


def fixation_density(points: NDArray[Any], size: Size, sigma_px: float, grid: Size | None = None) -> Map:
    """A Gaussian at each (x, y) of a stimulus of that size, summing to 1 over `grid`. Uniform if there is none."""
    columns, rows = grid or size
    across = blur_profiles(points[:, 0], size[0], columns, sigma_px)
    down = blur_profiles(points[:, 1], size[1], rows, sigma_px)
    return as_density(down.T @ across)


def as_density(values: NDArray[Any]) -> Map:
    total = values.sum(dtype=np.float64)
    return np.asarray(values / np.float32(total) if total > 0 else np.full(values.shape, 1 / values.size), np.float32)


def with_center(density: Map, weight: float) -> Map:
    """Eq. 20."""
    if not weight:
        return density
    return (1 - weight) * density + weight * as_density(center_gaussian((density.shape[1], density.shape[0])))


def log_density(density: Map) -> NDArray[np.float64]:
    """Natural logs whose exponentials sum to 1, as pysaliency reads them."""
    floored = density.astype(np.float64) + _FLOOR / density.size
    return np.log(floored / floored.sum())


def blur_profiles(positions: NDArray[Any], side: int, cells: int, sigma_px: float) -> Map:
    """[position, cell]: a Gaussian along one side for each position. A map is the product of two such arrays."""
    centers = rescale(np.arange(cells), cells, side)
    squared = (centers - np.asarray(positions, dtype=np.float64)[:, None]) ** 2
    # From the nearest cell, so that a blur narrower than a cell still lands in it.
    exponent = (squared - squared.min(axis=1, keepdims=True)) / (2 * max(sigma_px, 1e-3) ** 2)
    # Products of smaller values would be denormal floats, which are slow.
    return np.where(exponent < 35, np.exp(-np.minimum(exponent, 35)), 0).astype(np.float32)
