"""Metrics that score a model's density for the next fixation (Kümmerer and Bethge 2021).

`log_density` holds the natural log of the probability of each cell of an even grid over a stimulus of that `size`.
The density is constant within a cell. `point` is the (x, y) that the human fixated next.
"""

import math

import numpy as np
from numpy.typing import NDArray

from attnframe.core.view import Point, Size
from attnframe.metrics.maps import Fixated, cells_of, nss

LogDensity = NDArray[np.floating]


def log_likelihood(log_density: LogDensity, point: Point, size: Size) -> float:
    """log₂ of the density at the point over the uniform density, in bits."""
    return (float(log_density.flat[_cell(log_density, point, size)]) + math.log(log_density.size)) / math.log(2)


def conditional_auc(log_density: LogDensity, point: Point, size: Size) -> float:
    """The share of the stimulus on which the density is lower than at the point. Ties count half."""
    value = log_density.flat[_cell(log_density, point, size)]
    return float(np.count_nonzero(log_density < value) + np.count_nonzero(log_density <= value)) / 2 / log_density.size


def conditional_nss(log_density: LogDensity, point: Point, size: Size) -> float:
    """The NSS of the point under the density."""
    return nss(np.exp(log_density), Fixated(np.array([_cell(log_density, point, size)])))


def _cell(log_density: LogDensity, point: Point, size: Size) -> int:
    return int(cells_of(np.array([point]), size, (log_density.shape[1], log_density.shape[0]))[0])
