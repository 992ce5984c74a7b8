"""What the sampler's networks are told: the same code describes human histories in training and its own in a run.

Points are (x, y) from the middle of the stimulus, in degrees.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attnframe import Map, Size, blur, resample
from attnframe_learned.screenfuls import screen_size

Values = NDArray[Any]
"""In float32."""

USUAL_SCREEN_DEG = 30.0
_SCREENS_DEG = (12.0, 70.0)
"""A screen that spans less or more counts as the nearer of these."""
CELLS = 6912
"""The next fixation is chosen among about this many cells of a screenful: 96 x 72 at 4:3."""
_MOST_SCREENS = 8
"""A longer picture gets larger cells."""
REMEMBERED = 12
"""Fixations further back than this are forgotten, so that a long viewing stays like the end of a short one."""
_LATEST_S = 2.0
"""Later times count as this one. Near the end of a 3 s trial, the data cannot show how long a fixation lasts."""
_FLOOR = 1e-3

HALF_LOG_PRIORITY, HALF_LOG_SOFT_PRIORITY, POSITION, LOG_LENGTH = 0, 1, slice(5, 7), 9
"""Rows of `targets` that also count outside the network. All cues are shifted and scaled to be of order 1."""


@dataclass(frozen=True)
class Grid:
    """The cells of one stimulus, counted row by row."""

    size: Size
    pixels_per_degree: float
    degree_share: float
    """The weights say: at 1 the unit is a degree, and at 0 a thirtieth of the screen."""
    is_video: bool = False
    cells: int = CELLS

    @cached_property
    def screen(self) -> Values:
        """The sides of what is seen at a time."""
        size = screen_size(self.size)
        degrees = min(max(max(size) / self.pixels_per_degree, _SCREENS_DEG[0]), _SCREENS_DEG[1])
        long_side = USUAL_SCREEN_DEG * (degrees / USUAL_SCREEN_DEG) ** self.degree_share
        return (long_side * np.maximum(np.divide(size, max(size)), 1 / 16)).astype(np.float32)

    @cached_property
    def extent(self) -> Values:
        """The sides of the whole."""
        return self.screen * np.divide(self.size, screen_size(self.size)).astype(np.float32)

    @cached_property
    def scrolls(self) -> bool:
        return screen_size(self.size) != self.size

    @cached_property
    def counts(self) -> Size:
        """Of columns and rows."""
        cells = self.cells * min((self.extent / self.screen).prod(), _MOST_SCREENS)
        stretch = math.sqrt(self.extent[0] / self.extent[1])
        return max(round(math.sqrt(cells) * stretch), 2), max(round(math.sqrt(cells) / stretch), 2)

    @cached_property
    def step(self) -> Values:
        return self.extent / np.array(self.counts, np.float32)

    @cached_property
    def centers(self) -> Values:
        """[2, cell]"""
        indices = np.indices(self.counts[::-1], np.float32)[::-1].reshape(2, -1)
        return (indices + 0.5) * self.step[:, None] - self.extent[:, None] / 2

    def point(self, x: float, y: float, size: Size) -> Values:
        """The point at pixel (x, y) of a picture of that size."""
        return np.array([(x + 0.5) / size[0] - 0.5, (y + 0.5) / size[1] - 0.5], np.float32) * self.extent

    def cell(self, points: Values) -> NDArray[np.intp]:
        """The cells of points [2, n]."""
        indices = ((points + self.extent[:, None] / 2) / self.step[:, None]).astype(np.intp)
        columns, rows = np.minimum(np.maximum(indices, 0), self._last)
        return rows * self.counts[0] + columns

    def on_screen(self, points: Values, gaze: Values) -> Values:
        """Points [2, n] from −1 to 1 across the screen, which on a long picture is scrolled to the gaze."""
        if self.scrolls:
            room = (self.extent - self.screen) / 2
            points = points - np.clip(gaze, -room, room)[:, None]
        return points * (2 / self.screen[:, None])

    @cached_property
    def _last(self) -> NDArray[np.intp]:
        return np.array(self.counts)[:, None] - 1


class Terrain:
    """A potential on the grid, as a priority of mean 1, so that its scale does not matter."""

    def __init__(self, potential: Map, grid: Grid) -> None:
        self.grid = grid
        values = np.maximum(resample(potential, grid.counts), 0)
        mean = values.mean(dtype=np.float64)
        priority = (values / mean).astype(np.float32) + _FLOOR if mean > 0 else np.ones_like(values)
        sharp, soft, wide = (np.log(blur(priority, tuple(sigma / grid.step))) for sigma in (0, 0.8, 2.5))
        self.priority = priority.ravel()
        # The log priority at three blurs, halved.
        self.levels = np.stack([sharp / 2, soft / 2, wide / 2]).reshape(3, -1)
        self.slope = np.array(np.gradient(soft, *grid.step[::-1])[::-1]).reshape(2, -1)
        self.peakedness = float(np.mean(priority * sharp))
        self.detail = float(np.mean(priority * (sharp - wide)))
        """How much of that is from things smaller than a few degrees."""


@dataclass
class History:
    """One observer's fixations so far."""

    points: list[Values] = field(default_factory=list)
    onsets_s: list[float] = field(default_factory=list)

    def add(self, point: Values, onset_s: float) -> None:
        self.points = [*self.points[1 - REMEMBERED :], point]
        self.onsets_s = [*self.onsets_s[1 - REMEMBERED :], onset_s]


def situation(terrain: Terrain, history: History) -> Values:
    """What the present fixation's duration depends on."""
    return np.array([*_habits(terrain, history), *_scene(terrain)], np.float32)


def departure(terrain: Terrain, history: History, time_s: float) -> Values:
    """The `situation` when the gaze leaves at `time_s`."""
    timing = [_log_time(time_s - history.onsets_s[-1]), min(time_s, _LATEST_S) - 1.5]
    return np.array([*_habits(terrain, history), *timing, *_scene(terrain)], np.float32)


def _scene(terrain: Terrain) -> list[float]:
    return [2 * terrain.grid.is_video, 2 * terrain.detail - 1]


def _habits(terrain: Terrain, history: History) -> list[float]:
    """The present fixation, and this observer's habits so far. On so few numbers, plain Python is the fastest."""
    grid, points, onsets_s = terrain.grid, np.array(history.points).T, history.onsets_s
    count, places = points.shape[1], grid.on_screen(points, points[:, -1])
    levels, path = terrain.levels[:, grid.cell(points)].tolist(), points.T.tolist()
    width, height = grid.screen.tolist()
    return [
        count == 1,
        count == 2,
        math.log(count) - 1.5,
        min(onsets_s[-1], _LATEST_S) - 1.5,
        terrain.peakedness - 2,
        *places[:, -1].tolist(),
        *(side / max(width, height) * 4 - 3 for side in (width, height)),
        *(each[-1] for each in levels),
        *_last_and_mean(levels[0][:-1]),
        *_last_and_mean([math.log(math.dist(*ends) + 0.3) - 1 for ends in pairwise(path)]),
        *_last_and_mean([_log_time(end_s - start_s) for start_s, end_s in pairwise(onsets_s)]),
        sum(math.hypot(x * width, y * height) for x, y in places.T.tolist()) / count / 6 - 1,
        math.log(min([10, *(math.dist(each, path[-1]) for each in path[:-2])]) + 0.3) - 1,
    ]


def targets(terrain: Terrain, history: History, cells: NDArray[np.intp] | slice = slice(None)) -> Values:
    """[cue, cell]: what speaks for or against jumping to each of these cells."""
    points = np.array(history.points).T
    where = terrain.grid.centers[:, cells]
    jump = where - points[:, -1:]
    squares = (where[0] - points[0, :, None]) ** 2 + (where[1] - points[1, :, None]) ** 2
    length = np.sqrt(squares[-1])
    heading = jump / (length + 0.2)
    last_jump = points[:, -1] - points[:, max(-2, -len(squares))]
    onward = last_jump @ heading / (np.hypot(*last_jump) + 0.2)
    position = terrain.grid.on_screen(where, points[:, -1])

    # An observer who landed downhill of the peaks so far has a tracker offset, and will do so again.
    offset = terrain.slope[:, terrain.grid.cell(points[:, 1:])].sum(axis=1) / (len(squares) + 2)
    before = squares[:-1]
    recency = np.float32(0.7) ** np.arange(len(before), dtype=np.float32)[::-1]
    near, around = 1 / (1 + before / 1.5) ** 2, 1 / (1 + before / 12) ** 2
    return np.array(
        [
            *terrain.levels[:, cells],
            terrain.levels[0, terrain.grid.cell(where - jump / 2)],
            offset @ terrain.slope[:, cells] * 2,
            *position,
            *(position**2 * 2),
            np.log(length + 0.3) - 1.5,
            length / 6 - 1,
            2 / (1 + squares[-1]),
            *heading,
            *np.abs(heading),
            np.log(np.abs(jump[1]) + 0.3) - 1,
            onward,
            onward**2 * 2,
            *(_log_distance(squares[-back]) if back <= len(squares) else np.zeros_like(length) for back in (2, 3)),
            _log_distance(before[1:].min(axis=0, initial=400)),
            np.log1p(3 * near.sum(axis=0)),
            np.log1p(3 * around.sum(axis=0)),
            3 * recency @ near,
            recency @ around,
        ],
        np.float32,
    )


def _log_distance(squares: Values) -> Values:
    return np.log(squares + 0.2) / 2 - 1.5


def _log_time(seconds: float) -> float:
    return 2 * math.log(min(max(seconds, 0.04), 2) / 0.28)


def _last_and_mean(values: list[float]) -> tuple[float, float]:
    return (values[-1], sum(values) / (len(values) + 1)) if values else (0.0, 0.0)
