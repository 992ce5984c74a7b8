"""The other scanpath metrics for many pairs, compiled. `attnframe.metrics.scanpaths` has the definitions."""

import math

import numpy as np

from attnframe.metrics.pairs import Scores, X, Y
from attnframe.support.kernels import compiled


@compiled
def alignment_scores(symbols: np.ndarray, spans: np.ndarray, substitution: np.ndarray, gap: float) -> Scores:
    """The Needleman-Wunsch score of each pair of sequences."""
    scores = np.empty(len(spans))
    for pair in range(len(spans)):
        a, b = symbols[spans[pair, 0] : spans[pair, 1]], symbols[spans[pair, 2] : spans[pair, 3]]
        row = np.empty(len(b) + 1)
        for j in range(len(row)):
            row[j] = j * gap
        for i in range(len(a)):
            against = substitution[a[i]]
            diagonal, left = row[0], (i + 1) * gap
            row[0] = left
            for j in range(len(b)):
                above = row[j + 1]
                left = max(max(diagonal + against[b[j]], above + gap), left + gap)
                row[j + 1], diagonal = left, above
        scores[pair] = row[-1]
    return scores


@compiled
def recurrence_counts(points: np.ndarray, spans: np.ndarray, radius: float, min_line: int, phuselab: bool) -> Scores:
    """[pair, (N, recurrent points, those on diagonal lines, those on row and column lines, Σ(j − i))]"""
    counts = np.zeros((len(spans), 5))
    for pair in range(len(spans)):
        side = min(spans[pair, 1] - spans[pair, 0], spans[pair, 3] - spans[pair, 2])
        a, b = points[spans[pair, 0] :], points[spans[pair, 2] :]
        # The points so far on the line that is open in each row, then each column, then each diagonal.
        lines = np.zeros(4 * side, np.int64)
        counts[pair, 0] = side
        for i in range(side):
            for j in range(side):
                if phuselab:
                    distance = abs((a[i, X] if i < side - 1 else a[0, Y]) - (b[j, X] if j < side - 1 else b[0, Y]))
                else:
                    distance = math.sqrt((a[i, X] - b[j, X]) ** 2 + (a[i, Y] - b[j, Y]) ** 2)
                through = (i, side + j, 3 * side + j - i)
                if distance <= radius:
                    counts[pair, 1] += 1
                    counts[pair, 4] += j - i
                    for line in through:
                        lines[line] += 1
                        if lines[line] >= min_line:
                            counts[pair, 2 if line > 2 * side else 3] += min_line if lines[line] == min_line else 1
                elif not phuselab:
                    for line in through:
                        lines[line] = 0
    return counts


@compiled
def embedding_similarities(points: np.ndarray, spans: np.ndarray) -> Scores:
    """STDE of each pair, from points that are already scaled."""
    scores = np.full(len(spans), np.nan)
    for pair in range(len(spans)):
        human, simulated = points[spans[pair, 0] : spans[pair, 1]], points[spans[pair, 2] : spans[pair, 3]]
        longest = min(len(human), len(simulated))
        steps = np.empty((len(simulated), len(human)))
        for i in range(len(simulated)):
            for j in range(len(human)):
                steps[i, j] = (simulated[i, X] - human[j, X]) ** 2 + (simulated[i, Y] - human[j, Y]) ** 2
        # The squared distance between two windows grows by one term as they grow by one fixation.
        squares, total = np.zeros(steps.shape), 0.0
        for k in range(1, longest + 1):
            windows, distances = len(simulated) - k + 1, 0.0
            for i in range(windows):
                nearest = math.inf
                for j in range(len(human) - k + 1):
                    squares[i, j] += steps[i + k - 1, j + k - 1]
                    nearest = min(nearest, squares[i, j])
                distances += math.sqrt(nearest)
            total += math.exp(-distances / (k * windows))
        if longest:
            scores[pair] = total / longest
    return scores
