"""Metrics that score a saliency map, by the definitions of the MIT benchmark (Bylinskii 2019).

Maps are arrays [row, column] of one shape. Fixations are rows that begin with (x, y), of which each distinct pixel
counts once. Without fixations a score is NaN. Every function also takes a `SaliencyMap` and `Fixated` pixels, which
keep what several metrics share.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from attnframe.core.maps import resample
from attnframe.core.view import Size
from attnframe.metrics.pairs import ONSET, to_scanpath
from attnframe.support.errors import InputError

Values = NDArray[np.float64]

EPSILON = 2.0**-52
EMD_CELL_PX = 32
_BORJI_THRESHOLDS: Values = 0.1 * np.arange(10, -1, -1, dtype=np.float64)


class SaliencyMap:
    """A map with its summaries, each computed when first needed. Summaries of the same size as the map are flat."""

    def __init__(self, values: ArrayLike) -> None:
        self.values: Values = np.ascontiguousarray(values, dtype=np.float64)
        if self.values.ndim != 2 or not self.values.size:
            raise InputError(f"A map must be an array [row, column], but this one's shape is {self.values.shape}.")
        self.flat = self.values.ravel()
        self.size: Size = self.values.shape[1], self.values.shape[0]
        self.low, self.high = float(self.flat.min()), float(self.flat.max())
        if not math.isfinite(self.high - self.low):
            raise InputError("A map holds NaN or infinite values. Replace them before scoring it.")
        self.is_constant = self.low == self.high

    @cached_property
    def ascending(self) -> Values:
        return np.sort(self.flat)

    @cached_property
    def unit(self) -> Values:
        """Stretched to 0..1. A constant map is 1 everywhere."""
        return np.ones_like(self.flat) if self.is_constant else (self.flat - self.low) / (self.high - self.low)

    @cached_property
    def standardized(self) -> Values:
        """With mean 0 and sample standard deviation 1. A constant map is 0 everywhere."""
        centered = self.unit - self.unit.mean()
        if not self.is_constant:
            centered *= math.sqrt((len(centered) - 1) / (centered @ centered))
        return centered

    @cached_property
    def unit_density(self) -> Values:
        return self.unit * (1 / self.unit.sum())

    @cached_property
    def density(self) -> Values:
        """Scaled to sum to 1. An all-zero map stays as it is."""
        if self.low < 0:
            raise InputError("KL, EMD and information gain need maps without negative values. Is this a log density?")
        return self.flat / (self.flat.sum() or 1.0)


class Fixated(NamedTuple):
    """Fixations as indices into a flat map."""

    indices: NDArray[np.intp]

    @classmethod
    def at(cls, fixations: ArrayLike, size: Size, grid: Size | None = None) -> Fixated:
        """The distinct pixels fixated on a stimulus of that size, on a map with `grid` cells that covers it."""
        points = to_scanpath(fixations, "fixated")[:, :ONSET]
        if outside := np.count_nonzero(((points < -0.5) | (points >= size)).any(axis=1)):
            raise InputError(f"{outside} fixations lie off the {size[0]} x {size[1]} map. Leave them out.")
        rows, columns = np.divmod(np.unique(cells_of(points, size, size)), size[0])
        return cls(cells_of(np.stack([columns, rows], axis=1), size, grid or size))


MapLike = SaliencyMap | ArrayLike
FixationsLike = Fixated | ArrayLike


def cells_of(points: NDArray[np.float64] | NDArray[np.intp], size: Size, grid: Size) -> NDArray[np.intp]:
    """For each (x, y), its flat index on a grid that covers the stimulus. Whole coordinates are centres of pixels."""
    cells = np.clip(np.floor((points + 0.5) * grid / size), 0, np.subtract(grid, 1)).astype(np.intp)
    return cells[:, 1] * grid[0] + cells[:, 0]


def nss(saliency: MapLike, fixations: FixationsLike) -> float:
    """Normalised scanpath saliency: the mean of (S − mean S)/sd S at the fixations."""
    saliency = _map(saliency)
    return _mean(saliency.standardized[_indices(fixations, saliency)])


def auc_judd(saliency: MapLike, fixations: FixationsLike) -> float:
    """The area under the ROC curve of fixated against unfixated pixels, with a threshold at each fixation's value."""
    saliency = _map(saliency)
    fixated = _indices(fixations, saliency)
    positives, taken = np.sort(saliency.flat[fixated]), np.sort(saliency.flat[np.unique(fixated)])
    if len(taken) in (0, len(saliency.flat)):
        return math.nan
    thresholds = positives[::-1]
    false_alarms = _count_from(thresholds, saliency.ascending) - _count_from(thresholds, taken)
    hits = _count_from(thresholds, positives)
    return _roc_area(hits / len(positives), false_alarms / (len(saliency.flat) - len(taken)))


def auc_borji(saliency: MapLike, fixations: FixationsLike) -> float:
    """The ROC area against all pixels, with thresholds at each tenth of the map's range.

    This is the exact expectation of the benchmark's random draws.
    """
    saliency = _map(saliency)
    return _stepped_auc(saliency, saliency.flat[_indices(fixations, saliency)], saliency.ascending)


def auc_shuffled(saliency: MapLike, fixations: FixationsLike, other_fixations: FixationsLike) -> float:
    """As `auc_borji`, against the pixels fixated on other stimuli, so that a centre bias earns nothing."""
    saliency = _map(saliency)
    negatives = np.sort(saliency.flat[_indices(other_fixations, saliency)])
    return _stepped_auc(saliency, saliency.flat[_indices(fixations, saliency)], negatives)


def information_gain(saliency: MapLike, fixations: FixationsLike, baseline: MapLike, stretch: bool = True) -> float:
    """The mean of log₂(ε + s) − log₂(ε + b) at the fixations, in bits, where s and b sum to 1.

    The benchmark first stretches each map to 0..1, which zeroes its lowest pixels. For true densities, pass
    `stretch=False`.
    """
    saliency, baseline = _maps(saliency, baseline)
    fixated = _indices(fixations, saliency)
    ours, theirs = ((each.unit_density if stretch else each.density)[fixated] for each in (saliency, baseline))
    return _mean(np.log2(EPSILON + ours) - np.log2(EPSILON + theirs))


def cc(saliency: MapLike, density: MapLike) -> float:
    """Pearson's correlation over pixels; 0 if either map is constant."""
    saliency, density = _maps(saliency, density)
    return float(saliency.standardized @ density.standardized / max(len(saliency.flat) - 1, 1))


def sim(saliency: MapLike, density: MapLike) -> float:
    """Σ min(s, q), after each map is stretched to 0..1 and scaled to sum to 1."""
    saliency, density = _maps(saliency, density)
    return float(np.minimum(saliency.unit_density, density.unit_density).sum())


def kl(saliency: MapLike, density: MapLike) -> float:
    """Σ q·ln(ε + q/(s + ε)), in nats, where q is the human density. A zero in s costs about 30 nats per unit of q."""
    saliency, density = _maps(saliency, density)
    return float(density.density @ np.log(EPSILON + density.density / (saliency.density + EPSILON)))


def emd(saliency: MapLike, density: MapLike, grid: Size | None = None) -> float:
    """The exact earth mover's distance, in cells, once both maps are averaged onto a grid of (columns, rows).

    The default grid is the benchmark's, with a cell for each 32 pixels.
    """
    from attnframe.metrics.transport import transport_cost

    saliency, density = _maps(saliency, density)
    width, height = grid or (math.ceil(side / EMD_CELL_PX) for side in saliency.size)
    source, target = (resample(it.density.reshape(it.values.shape), (width, height)) for it in (saliency, density))
    if not (source.any() and target.any()):
        return math.nan
    return transport_cost(source / source.sum() - target / target.sum())


def _map(values: MapLike) -> SaliencyMap:
    return values if isinstance(values, SaliencyMap) else SaliencyMap(values)


def _maps(first: MapLike, second: MapLike) -> tuple[SaliencyMap, SaliencyMap]:
    first, second = _map(first), _map(second)
    if first.size != second.size:
        shapes = f"{first.values.shape} and {second.values.shape}"
        raise InputError(f"The maps have the shapes {shapes}. Resize one first, for example with attnframe.resample.")
    return first, second


def _indices(fixations: FixationsLike, saliency: SaliencyMap) -> NDArray[np.intp]:
    return (fixations if isinstance(fixations, Fixated) else Fixated.at(fixations, saliency.size)).indices


def _mean(values: Values) -> float:
    return float(values.mean()) if len(values) else math.nan


def _count_from(thresholds: Values, ascending: Values) -> NDArray[np.intp]:
    return len(ascending) - np.searchsorted(ascending, thresholds)


def _stepped_auc(saliency: SaliencyMap, positives: Values, ascending_negatives: Values) -> float:
    if not (len(positives) and len(ascending_negatives)):
        return math.nan
    span = (saliency.high - saliency.low) or 1.0
    hits, false_alarms = (
        _count_from(_BORJI_THRESHOLDS, (values - saliency.low) / span) / len(values)
        for values in (np.sort(positives), ascending_negatives)
    )
    return _roc_area(hits, false_alarms)


def _roc_area(hit_rates: Values, false_alarm_rates: Values) -> float:
    return float(np.trapezoid(np.concatenate([[0], hit_rates, [1]]), np.concatenate([[0], false_alarm_rates, [1]])))
