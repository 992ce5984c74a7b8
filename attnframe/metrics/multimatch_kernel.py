"""MultiMatch for many pairs, compiled. `attnframe.metrics.multimatch` has the definition."""

import functools
import math

import numpy as np

from attnframe.core.scanpath import Scanpath
from attnframe.metrics.pairs import DURATION, Pairs, Scores, X, Y
from attnframe.support.kernels import compiled

# The columns of a table of saccades, after the X and Y of their origins.
DX, DY, LENGTH, HEADING = 2, 3, 4, 5
MIN_FIXATIONS = 3

Thresholds = tuple[float, float, float]
"""Simplification merges below this (direction_rad, amplitude_px, duration_s)."""


def score_pairs(pairs: Pairs, diagonal_px: float, thresholds: Thresholds | None) -> Scores:
    """[pair, (shape, direction, length, position, duration)]"""
    # A scanpath is in many pairs, and is turned into saccades once.
    halves = pairs.spans.reshape(-1, 2)
    _, distinct, members = np.unique(halves @ [len(pairs.fixations) + 1, 1], return_index=True, return_inverse=True)
    tables = _tabulate(pairs.fixations, halves[distinct], thresholds is not None, thresholds or (0.0, 0.0, 0.0))
    return _compare_all(*tables, members.reshape(-1, 2), diagonal_px)


@compiled
def _tabulate(
    fixations: Scanpath, spans: np.ndarray, simplify: bool, thresholds: Thresholds
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All saccades, the duration of the fixation that each leaves, and the first row of each scanpath."""
    room = 0
    for path in range(len(spans)):
        room += spans[path, 1] - spans[path, 0] + 1
    all_saccades, all_durations = np.empty((room, 6)), np.empty(room)
    starts = np.zeros(len(spans) + 1, np.int64)
    for path in range(len(spans)):
        scanpath = fixations[spans[path, 0] : spans[path, 1]]
        saccades, durations = all_saccades[starts[path] :], all_durations[starts[path] :]
        count, total_s = len(scanpath) - 1, 0.0
        for i in range(len(scanpath)):
            durations[i] = scanpath[i, DURATION]
            total_s += durations[i]
        for i in range(count):
            for axis in (X, Y):
                saccades[i, axis] = scanpath[i, axis]
                saccades[i, DX + axis] = scanpath[i + 1, axis] - scanpath[i, axis]
        if len(scanpath) < MIN_FIXATIONS or (simplify and math.isnan(total_s)):
            count = 0
        elif simplify:
            count = _simplify(saccades, durations, count, thresholds)
        for i in range(count):
            saccades[i, LENGTH] = math.hypot(saccades[i, DX], saccades[i, DY])
            saccades[i, HEADING] = math.atan2(saccades[i, DY], saccades[i, DX])
        starts[path + 1] = starts[path] + count
    return all_saccades, all_durations, starts


@compiled
def _simplify(saccades: np.ndarray, durations: np.ndarray, count: int, thresholds: Thresholds) -> int:
    """Merge saccades in place, and return how many are left."""
    duration_count = count + 1
    while True:
        before = duration_count
        for by_amplitude in (False, True):
            count, duration_count = _merge(saccades, durations, count, duration_count, by_amplitude, thresholds)
        if duration_count == before:
            return count


@compiled
def _merge(
    saccades: np.ndarray, durations: np.ndarray, count: int, duration_count: int, by_amplitude: bool, limits: Thresholds
) -> tuple[int, int]:
    """One pass of simplification. Returns the new numbers of saccades and of durations."""
    direction_rad, amplitude_px, duration_s = limits
    old, old_s = saccades[:count].copy(), durations[:duration_count].copy()
    i = kept = spare = 0
    while i < count:
        last = i == count - 1
        length = math.hypot(old[i, DX], old[i, DY])
        short = by_amplitude and length < amplitude_px
        if last and short and count > 1 and min(old_s[-1], old_s[-2]) < duration_s:
            # multimatch_gaze loses a piece of the path here if the saccade before was just merged, and keeps a
            # spare duration. Both are reproduced, so that scores agree with published ones.
            for axis in (DX, DY):
                saccades[kept - 1, axis] = old[i - 1, axis] + old[i, axis]
            durations[kept], spare = old_s[i - 1], 1
            break
        if last:
            merge = False
        elif by_amplitude:
            merge = short and min(old_s[i], old_s[i + 1]) < duration_s
        else:
            lengths = length * math.hypot(old[i + 1, DX], old[i + 1, DY])
            dot = old[i, DX] * old[i + 1, DX] + old[i, DY] * old[i + 1, DY]
            aligned = lengths > 0 and math.acos(min(max(dot / lengths, -1.0), 1.0)) < direction_rad
            merge = aligned and old_s[i + 1] < duration_s
        for axis in (X, Y):
            saccades[kept, axis] = old[i, axis]
            saccades[kept, DX + axis] = old[i, DX + axis] + (old[i + 1, DX + axis] if merge else 0.0)
        durations[kept] = old_s[i]
        kept += 1
        i += 2 if merge else 1
    durations[kept + spare] = old_s[-1]
    return kept, kept + spare + 1


@compiled
def _compare_all(
    saccades: np.ndarray, durations: np.ndarray, starts: np.ndarray, members: np.ndarray, diagonal_px: float
) -> Scores:
    scales = (2 * diagonal_px, math.pi, diagonal_px, diagonal_px, 1.0)
    scores = np.full((len(members), 5), np.nan)
    for pair in range(len(members)):
        first, second = members[pair, 0], members[pair, 1]
        a, b = saccades[starts[first] : starts[first + 1]], saccades[starts[second] : starts[second + 1]]
        if len(a) and len(b):
            differences = _aligned_differences(a, b, durations[starts[first] :], durations[starts[second] :])
            for part in range(5):
                scores[pair, part] = 1 - _median(differences[:, part]) / scales[part]
    return scores


@compiled
def _aligned_differences(a: np.ndarray, b: np.ndarray, a_s: np.ndarray, b_s: np.ndarray) -> np.ndarray:
    """The five differences at each cell of the cheapest alignment."""
    cost = np.full((len(a) + 1, len(b) + 1), np.inf)
    cost[0, 0] = 0.0
    for i in range(len(a)):
        for j in range(len(b)):
            cost[i + 1, j + 1] = _distance(a, i, b, j, DX) + min(cost[i, j], cost[i, j + 1], cost[i + 1, j])
    differences = np.empty((len(a) + len(b), 5))
    i, j, cells = len(a) - 1, len(b) - 1, 0
    while i >= 0:
        turn = abs(a[i, HEADING] - b[j, HEADING])
        gap_s = abs(a_s[i] - b_s[j])
        differences[cells, 0] = _distance(a, i, b, j, DX)
        differences[cells, 1] = min(turn, 2 * math.pi - turn)
        differences[cells, 2] = abs(a[i, LENGTH] - b[j, LENGTH])
        differences[cells, 3] = _distance(a, i, b, j, X)
        differences[cells, 4] = gap_s / max(a_s[i], b_s[j]) if gap_s > 0 else gap_s
        cells += 1
        if cost[i, j] <= min(cost[i, j + 1], cost[i + 1, j]):
            i, j = i - 1, j - 1
        elif cost[i, j + 1] <= cost[i + 1, j]:
            i -= 1
        else:
            j -= 1
    return differences[:cells]


@functools.partial(compiled, inline="always")
def _distance(a: np.ndarray, i: int, b: np.ndarray, j: int, column: int) -> float:
    return math.sqrt((a[i, column] - b[j, column]) ** 2 + (a[i, column + 1] - b[j, column + 1]) ** 2)


@compiled
def _median(values: np.ndarray) -> float:
    """Sorts in place by insertion: the lists are short, and Numba takes seconds to compile `np.median`."""
    for i in range(len(values)):
        value, place = values[i], i
        if math.isnan(value):
            return math.nan
        while place > 0 and values[place - 1] > value:
            values[place] = values[place - 1]
            place -= 1
        values[place] = value
    return (values[(len(values) - 1) // 2] + values[len(values) // 2]) / 2
