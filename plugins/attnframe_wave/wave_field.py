"""One observer's wave on the CPU."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from attnframe import Map, Mass, Patch, Point, Precompiled, View
from attnframe_wave.arrays import LANES, NO_INHIBITION, Grid, aligned, gaze_profiles, mass_planes, whole_lanes
from attnframe_wave.carrier import Carrier
from attnframe_wave.passes import Scheme, plane_count
from attnframe_wave.wall import margin_px

MOST_PASSES_WAITING = 35
WINDOW_RADIUS_PX = LANES // 2 - 1

_advance, _carry, _catch_up, _preview = (
    Precompiled("attnframe_wave.ticking", name) for name in ("advance", "carry", "catch_up", "preview")
)


class WaveField(Carrier):
    """Keeps a `Grid` for the kernels of `ticking`."""

    _grid: Grid

    def __init__(self, scheme: Scheme, view: View) -> None:
        self._scheme, self._view = scheme, view
        self._width, self._height = view.retina
        self._origin = whole_lanes(margin_px(view))
        self._mass: Mass | None = None
        self._tick = 0

    def advance(self, mass: Mass, gaze: Point, dt: float) -> None:
        if mass is not self._mass:
            self._take(mass, dt, _catch_up.in_numba)
        self._tick += 1
        _advance.in_numba(self._parts, *gaze, self._scheme.reach_px((self._tick + 1) * dt))

    def carry(
        self, mass: Mass, dt: float, motions: NDArray[np.float64], legs: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        if mass is not self._mass:
            self._take(mass, dt, _catch_up)
        count = legs.shape[1]
        reaches_px = np.full(count, self._scheme.reach_px((self._tick + 2 + np.arange(count)) * dt))
        trace = np.full((1, count, 2), np.nan)
        _carry(self._grid, reaches_px, motions[0], legs[0], trace[0])
        self._tick += count
        return trace

    def map(self) -> Map:
        if self._mass is None:
            return np.zeros(self._view.shape, np.float32)
        _catch_up(self._grid)
        return self._on_retina(self._grid.state[self._tick & 1]).copy()

    def patch(self, x: float, y: float, radius: int) -> Patch:
        on_retina = 0 <= round(x) < self._width and 0 <= round(y) < self._height
        if self._mass is None or radius > WINDOW_RADIUS_PX or not on_retina:
            return super().patch(x, y, radius)
        left, top = _preview.in_numba(self._parts, x, y)
        return self._grid.window, left, top

    def _take(self, mass: Mass, dt: float, catch_up: Callable[[Grid], None]) -> None:
        inhibition = mass.inhibition or NO_INHIBITION
        planes, blend, sigma = mass_planes(mass), inhibition.blend(dt), float(inhibition.sigma_retina_px)
        if self._mass is None:
            self._grid = self._allocate(dt, planes, blend, sigma)
        else:
            catch_up(self._grid)
            self._grid = self._grid._replace(mass=planes, blend=blend, sigma=sigma)
        self._mass, self._parts = mass, tuple(self._grid)

    def _allocate(self, dt: float, mass: Map, blend: float, sigma: float) -> Grid:
        passes = self._scheme.passes(self._view, dt)
        # Waiting saves memory traffic in proportion to the area, and each preview costs the square of the wait.
        ticks = max(min(round(math.cbrt(self._width * self._height) / 4.6), MOST_PASSES_WAITING // len(passes)), 1)
        # An odd number of cache lines to a row, and a spare row, keep rows and planes out of each other's cache sets.
        stride = whole_lanes(self._width + 2 * self._origin) | LANES
        state = aligned(plane_count(passes) + 1, self._height + 2 * self._origin + 1, stride)
        self._on_retina(state[-1])[:] = 1
        return Grid(
            state=state,
            scratch=aligned(*state.shape, allocate=np.empty),
            window=aligned(2 * WINDOW_RADIUS_PX + 1, LANES),
            mass=mass,
            passes=np.array([np.hstack(each) for each in passes], np.float32),
            profiles=gaze_profiles(self._view, ticks),
            reaches=np.zeros(ticks, np.int64),
            ticks=np.zeros(2, np.int64),
            width=self._width,
            margin=margin_px(self._view),
            blend=blend,
            sigma=sigma,
        )

    def _on_retina(self, plane: Map) -> Map:
        return plane[self._origin :, self._origin :][: self._height, : self._width]
