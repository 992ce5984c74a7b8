"""Metrics that compare two scanpaths.

A scanpath is an array with rows of (x, y), (x, y, duration_s) or (x, y, onset_s, duration_s), in pixels of a stimulus
whose `size` is (width, height). A score that is not defined is NaN. Each `*_pairs` function scores many pairs at once.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from attnframe.core.view import Size
from attnframe.metrics.pairs import DURATION, ONSET, Pairs, Scores, span_lengths
from attnframe.support.errors import UsageError


class MultiMatch(NamedTuple):
    shape: float
    direction: float
    length: float
    position: float
    duration: float


class Simplification(NamedTuple):
    """MultiMatch merges saccades around fixations shorter than `duration_s`, if they are short or nearly in line."""

    direction_deg: float = 45.0
    amplitude_px: float | None = None
    """None: a tenth of the stimulus's diagonal."""
    duration_s: float = 0.3


class Recurrence(NamedTuple):
    recurrence: float
    determinism: float
    laminarity: float
    corm: float


def multimatch(a: ArrayLike, b: ArrayLike, size: Size, simplify: Simplification | bool = False) -> MultiMatch:
    """MultiMatch (Jarodzka 2010; Dewhurst 2012), as multimatch_gaze computes it.

    The saccades uᵢ and vⱼ are aligned along the path of least Σ‖uᵢ − vⱼ‖. Each similarity is 1 minus the median
    difference along that path, over its scale: twice the diagonal for the vectors, π for their directions, the
    diagonal for their lengths and origins, and the longer of the two for the durations of the fixations that they
    leave. It needs three fixations on each side, and simplification needs durations.
    """
    return MultiMatch(*multimatch_pairs(Pairs.single(a, b), size, simplify)[0].tolist())


def multimatch_pairs(pairs: Pairs, size: Size, simplify: Simplification | bool = False) -> Scores:
    from attnframe.metrics.multimatch_kernel import score_pairs

    diagonal_px = math.hypot(*size)
    if not simplify:
        return score_pairs(pairs, diagonal_px, None)
    direction_deg, amplitude_px, duration_s = Simplification() if simplify is True else simplify
    amplitude_px = diagonal_px / 10 if amplitude_px is None else float(amplitude_px)
    return score_pairs(pairs, diagonal_px, (math.radians(direction_deg), amplitude_px, float(duration_s)))


def scanmatch(
    a: ArrayLike,
    b: ArrayLike,
    size: Size,
    grid: Size = (16, 12),
    bin_s: float = 0.0,
    threshold: float = 3.5,
    gap: float = 0.0,
) -> float:
    """ScanMatch (Cristino 2010): the Needleman-Wunsch score of the grid cells visited, over τ·max(n, m).

    Two cells score τ − (their distance in cells), where τ is the `threshold`. With `bin_s` > 0, a cell is repeated
    once for each bin of its fixation's duration.
    """
    return float(scanmatch_pairs(Pairs.single(a, b), size, grid, bin_s, threshold, gap)[0])


def scanmatch_pairs(
    pairs: Pairs, size: Size, grid: Size = (16, 12), bin_s: float = 0.0, threshold: float = 3.5, gap: float = 0.0
) -> Scores:
    from attnframe.metrics.sequence_kernels import alignment_scores

    if threshold <= 0 or gap > 0 or bin_s < 0:
        raise UsageError("ScanMatch needs threshold > 0, gap <= 0 and bin_s >= 0.")
    symbols, spans = _cells(np.floor(pairs.fixations[:, :ONSET]), size, grid), pairs.spans
    untimed = np.zeros(len(pairs), dtype=np.int64)
    if bin_s:
        durations_s = pairs.fixations[:, DURATION]
        untimed = span_lengths(_running_total(np.isnan(durations_s))[spans]).sum(axis=1)
        # The margin keeps 0.175 s from becoming 174 ms.
        whole_ms = np.floor(np.nan_to_num(durations_s) * 1000 + 1e-6)
        repeats = np.rint(whole_ms / round(bin_s * 1000, 6)).astype(np.int64)
        symbols, spans = np.repeat(symbols, repeats), _running_total(repeats)[spans]
    totals = alignment_scores(symbols, spans, threshold - _cell_distances(*grid), float(gap))
    lengths = span_lengths(spans)
    return _ratio(totals, threshold * lengths.max(axis=1) * (lengths.all(axis=1) & (untimed == 0)))


def string_edit(a: ArrayLike, b: ArrayLike, size: Size, grid: Size = (5, 5)) -> float:
    """The Levenshtein distance between the sequences of grid cells visited. Lower is closer."""
    return float(string_edit_pairs(Pairs.single(a, b), size, grid)[0])


def string_edit_pairs(pairs: Pairs, size: Size, grid: Size = (5, 5)) -> Scores:
    from attnframe.metrics.sequence_kernels import alignment_scores

    symbols = _cells(pairs.fixations[:, :ONSET], size, grid)
    return np.abs(alignment_scores(symbols, pairs.spans, np.eye(grid[0] * grid[1]) - 1, -1.0))


def cross_recurrence(
    a: ArrayLike, b: ArrayLike, radius_px: float, min_line: int = 2, phuselab: bool = False
) -> Recurrence:
    """Cross-recurrence (Anderson 2015) of the first N = min(n, m) fixations, in percent.

    With c[i, j] = 1 where ‖aᵢ − bⱼ‖ ≤ radius and C = Σc: recurrence is C/N²; determinism is the share of C on
    unbroken diagonal lines; laminarity is the share on unbroken row and column lines, averaged; and the centre of
    recurrence mass (CORM) is Σ(j − i)·c/((N − 1)·C), positive when b reaches places later than a.

    `phuselab` reproduces the Matlab program of that name, which departs from this: it compares one number for each
    fixation (x₀, …, x_{N−2}, y₀), lets lines have gaps, and multiplies laminarity by C where it should divide.
    """
    return Recurrence(*cross_recurrence_pairs(Pairs.single(a, b), radius_px, min_line, phuselab)[0].tolist())


def cross_recurrence_pairs(pairs: Pairs, radius_px: float, min_line: int = 2, phuselab: bool = False) -> Scores:
    from attnframe.metrics.sequence_kernels import recurrence_counts

    counts = recurrence_counts(pairs.fixations, pairs.spans, float(radius_px), min_line, phuselab)
    side, points, diagonal, straight, lag = counts.T
    recurrence, laminarity = _ratio(points, side**2), _ratio(straight, 2 * points)
    if phuselab:
        recurrence[points == 0] = np.nan
        laminarity *= points**2
    return 100 * np.stack([recurrence, _ratio(diagonal, points), laminarity, _ratio(lag, (side - 1) * points)], axis=1)


def stde(human: ArrayLike, simulated: ArrayLike, size: Size) -> float:
    """Scaled time-delay embedding (Wang 2011; Zanca), a similarity in (0, 1] that is not symmetric.

    It is the mean over k of exp(−Dₖ). Dₖ is the mean distance from each run of k simulated fixations to the nearest
    run of k human ones, over k, in units of the stimulus's long side.
    """
    return float(stde_pairs(Pairs.single(human, simulated), size)[0])


def stde_pairs(pairs: Pairs, size: Size) -> Scores:
    from attnframe.metrics.sequence_kernels import embedding_similarities

    return embedding_similarities(pairs.fixations / max(size), pairs.spans)


def _cells(points: NDArray[np.float64], size: Size, grid: Size) -> NDArray[np.int64]:
    """The number of each point's cell, row by row. A point off the stimulus is in the nearest cell."""
    if min(*size, *grid) < 1:
        raise UsageError(f"The size {size} and the grid {grid} must each be a positive (width, height).")
    inside = np.clip(points, 0, np.nextafter(size, 0))
    columns, rows = np.minimum(inside * grid // size, np.subtract(grid, 1)).astype(np.int64).T
    return rows * grid[0] + columns


@functools.lru_cache(maxsize=4)
def _cell_distances(across: int, down: int) -> NDArray[np.float64]:
    rows, columns = np.divmod(np.arange(across * down), across)
    return np.hypot(rows[:, None] - rows, columns[:, None] - columns)


def _running_total(counts: NDArray[np.int64] | NDArray[np.bool_]) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(counts)])


def _ratio(numerator: Scores, denominator: Scores) -> Scores:
    return np.divide(numerator, denominator, out=np.full(len(numerator), np.nan), where=denominator != 0)
