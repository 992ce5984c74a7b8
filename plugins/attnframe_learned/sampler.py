"""A gaze that draws each fixation from a density learned from human scanpaths."""

from collections import deque
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import Field as Bounds
from pydantic import NonNegativeFloat

from attnframe import Field, Gaze, GazeIntegrator, Map, Move, View
from attnframe_learned.cues import CELLS, Grid, History, Terrain
from attnframe_learned.policy import REST_EDGES_S, Policy
from attnframe_learned.weights_file import SAMPLER, SHIPPED, Weights, read_weights

# Observers mostly see the same potential, and a field gives the same array again only while its values are the same.
_recent_terrains: deque[tuple[Map, Terrain]] = deque(maxlen=4)


class LearnedSampler(GazeIntegrator):
    """Starts at the centre, and draws each next fixation from p(x | potential, earlier fixations, time).

    p is a softmax over a grid of a small network's score for each: from the potential there, the jump's
    length and direction, the turn from the last jump, and the nearness of earlier fixations. A second network gives
    the time until the next jump. Both were trained with `learned_priority` as the potential, whose scale is ignored.
    The density that it reports is the one that it draws from, under any parameters.
    """

    name = "learned_sampler"
    reads_conditions = ()
    continuous = False
    has_density = True

    weights: Path | None = None
    """A `sampler.safetensors` from `attnframe train`. Unset: the shipped weights."""
    focus: float = Bounds(default=0.0, ge=-10, le=10)
    """p is multiplied by the potential, blurred by 0.8°, to this power. Above 0, observers agree more."""
    reach: float = Bounds(default=0.0, ge=-10, le=10)
    """p is multiplied by the jump's length to this power. It makes up for `focus`, which shortens the jumps."""
    regularity: float = Bounds(default=1.0, gt=0, le=10)
    """The probabilities of the times between jumps are raised to this power. Above 1, the times vary less."""
    cells: int = Bounds(default=CELLS, ge=100, le=100_000)
    """About how many cells the grid has on a screenful. Fewer take less time, and place a fixation less exactly."""
    saccade_s: NonNegativeFloat = 0.09
    """The part of the time between two onsets that `dwell` leaves out of a fixation's duration."""

    def start(self, view: View, rng: np.random.Generator, dt: float) -> Gaze:
        weights = self._trained()
        policy = Policy(weights.arrays, weights.design["lapse"], self.focus, self.reach, self.regularity)
        grid = Grid(view.size, view.pixels_per_degree, weights.design["degree_share"], view.is_video, self.cells)
        return SampledGaze(policy, grid, view, rng)

    def files(self, view: View) -> list[Path]:
        return [self._file()]

    def fitted_on(self) -> frozenset[str]:
        return self._trained().fitted_on

    def fitted_pictures(self) -> frozenset[str]:
        return self._trained().fitted_pictures

    def _file(self) -> Path:
        return self.weights or SHIPPED / SAMPLER

    def _trained(self) -> Weights:
        return read_weights(self._file(), SAMPLER)


class SampledGaze(Gaze):
    def __init__(self, policy: Policy, grid: Grid, view: View, rng: np.random.Generator) -> None:
        self._policy, self._grid, self._view, self._rng = policy, grid, view, rng
        self._history = History()

    def begin(self, field: Field) -> Move:
        return self._land(field, *(self._view.start or self._view.center), 0.0)

    def step(self, field: Field, time_s: float) -> Move:
        columns, rows = self._grid.counts
        row, column = divmod(self._draw(self._policy.where(self._terrain(field), self._history, time_s)), columns)
        x = (column + self._rng.random()) * self._view.retina[0] / columns - 0.5
        y = (row + self._rng.random()) * self._view.retina[1] / rows - 0.5
        return self._land(field, x, y, time_s)

    def impose(self, x: float, y: float, time_s: float) -> None:
        self._history.add(self._grid.point(x, y, self._view.retina), time_s)

    def log_density(self, field: Field, time_s: float) -> NDArray[np.float64]:
        return np.log(self._policy.where(self._terrain(field), self._history, time_s)).reshape(self._grid.counts[::-1])

    def _land(self, field: Field, x: float, y: float, time_s: float) -> Move:
        self.impose(x, y, time_s)
        chosen = self._draw(self._policy.how_long(self._terrain(field), self._history))
        return x, y, time_s + self._rng.uniform(REST_EDGES_S[chosen], REST_EDGES_S[chosen + 1])

    def _draw(self, probabilities: NDArray[np.float64]) -> int:
        return int(probabilities.cumsum()[:-1].searchsorted(self._rng.random(), side="right"))

    def _terrain(self, field: Field) -> Terrain:
        potential = field.map()
        for seen, terrain in tuple(_recent_terrains):
            if seen is potential and terrain.grid == self._grid:
                return terrain
        _recent_terrains.append((potential, terrain := Terrain(potential, self._grid)))
        return terrain
