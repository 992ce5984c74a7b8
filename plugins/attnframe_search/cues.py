"""What the searcher's network is told. The same code describes people's fixations in training and its own in a run.

Points are (x, y) in degrees from the middle of the stimulus. All cues are shifted and scaled to be of order 1.
"""

import math

import numpy as np
from numpy.typing import NDArray

from attnframe import Map, Size, View
from attnframe_search.evidence import MATCH, PLANES, PRIORITY, WIDE_MATCH, WIDE_PRIORITY

Values = NDArray[np.float32]

REMEMBERED = 12
"""Fixations further back than this are forgotten, so that a long search stays like the end of a short one."""
GAZE_PLACE, CELL_PLACE = slice(3, 5), slice(len(PLANES) + 3, len(PLANES) + 7)
"""The cues of `situation` and of `targets` that say where on the stimulus a point is."""
# Longer ways than any that were trained on count as this one.
_FARTHEST_DEG = 35.0


class Ground:
    """The planes of evidence on one stimulus, with their cells counted row by row."""

    def __init__(self, planes: Map, view: View) -> None:
        self.shape = rows, columns = planes.shape[1:]
        self.planes = planes.reshape(len(PLANES), -1)
        self.extent = np.divide(view.size, view.pixels_per_degree, dtype=np.float32)
        self._step = self.extent / np.array([columns, rows], np.float32)
        indices = np.indices(self.shape, np.float32)[::-1].reshape(2, -1)
        self.centers = (indices + 0.5) * self._step[:, None] - self.extent[:, None] / 2
        self.best = int(self.planes[MATCH].argmax())

    def points(self, pixels: NDArray[np.floating], size: Size) -> Values:
        """[2, n] for rows that begin with (x, y) on a picture of that size."""
        return (((pixels[:, :2] + 0.5) / size - 0.5) * self.extent).T.astype(np.float32)

    def cells(self, points: Values) -> NDArray[np.intp]:
        columns, rows = ((points + self.extent[:, None] / 2) / self._step[:, None]).astype(np.intp)
        return np.clip(rows, 0, self.shape[0] - 1) * self.shape[1] + np.clip(columns, 0, self.shape[1] - 1)


def situation(ground: Ground, history: Values) -> Values:
    """Of a gaze that has been at the points [2, n], and rests on the last."""
    history = history[:, -REMEMBERED:]
    count, here = history.shape[1], ground.cells(history[:, -1:])[0]
    to_match = _length(history - ground.centers[:, ground.best, None])
    jumps = np.log(_length(np.diff(history)) + 0.3) - 1
    return np.array(
        [
            count == 1,
            count == 2,
            math.log(count) - 1.2,
            *(2 * history[:, -1] / ground.extent),
            *ground.planes[[PRIORITY, MATCH, WIDE_MATCH], here],
            *ground.planes[[PRIORITY, WIDE_PRIORITY], ground.best],
            math.log(to_match[-1] + 0.5) - 2,
            math.log(to_match[:-1].min(initial=_FARTHEST_DEG) + 0.5) - 2,
            jumps[-1] if count > 1 else 0,
            jumps.sum() / count,
            to_match[-2] / 6 - to_match[-1] / 6 if count > 1 else 0,
        ],
        np.float32,
    )


def targets(ground: Ground, history: Values, cells: NDArray[np.intp] | slice = slice(None)) -> Values:
    """[cue, cell]: what speaks for or against jumping to each of these cells."""
    history = history[:, -REMEMBERED:]
    where, gaze = ground.centers[:, cells], history[:, -1:]
    squares = (where[0] - history[0, :, None]) ** 2 + (where[1] - history[1, :, None]) ** 2
    jump, before = where - gaze, squares[:-1]
    length = _length(jump)
    heading = jump / (np.hypot(*jump) + 0.2)
    last_jump = gaze - history[:, max(-2, -len(squares)), None]
    position = where * (2 / ground.extent[:, None])
    # A saccade to the target often falls short of it.
    way = ground.centers[:, ground.best, None] - gaze
    recency = np.float32(0.7) ** np.arange(len(before), dtype=np.float32)[::-1]
    near, around = 1 / (1 + before / 2) ** 2, 1 / (1 + squares / 25) ** 2
    toward = way[:, 0] @ heading / (np.hypot(*way) + 0.2)
    return np.array(
        [
            *ground.planes[:, cells],
            np.log(_length(jump - way) + 0.5) - 2,
            np.log(_length(jump - 0.85 * way) + 0.5) - 2,
            2 * np.maximum(toward, 0) ** 8,
            *position,
            *(position**2 * 2),
            np.log(length + 0.3) - 1.5,
            length / 8 - 1,
            2 / (1 + squares[-1]),
            *heading,
            *np.abs(heading),
            last_jump[:, 0] @ heading / (np.hypot(*last_jump) + 0.2),
            np.log(np.minimum(squares[-2], 400) + 0.2) / 2 - 1.5 if len(before) else np.zeros_like(length),
            np.log1p(3 * near.sum(axis=0)),
            np.log1p(3 * around.sum(axis=0)),
            3 * recency @ near,
            recency @ around[:-1],
        ],
        np.float32,
    )


def _length(ways: NDArray[np.floating]) -> Values:
    return np.minimum(np.hypot(*ways), _FARTHEST_DEG)
