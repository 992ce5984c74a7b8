"""One observer's wave on the CPU."""

from __future__ import annotations

import functools
import importlib
import math
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from attnframe import Map, Mass, Patch, Point, View, precompiled
from attnframe_wave.arrays import LANES, NO_INHIBITION, Grid, aligned, gaze_profiles, mass_planes, whole_lanes
from attnframe_wave.carrier import Carrier
from attnframe_wave.passes import Scheme, plane_count
from attnframe_wave.wall import margin_px

MOST_PASSES_WAITING = 35
WINDOW_RADIUS_PX = LANES // 2 - 1

_KERNELS = "attnframe_wave.ticking"
_carry, _catch_up = precompiled(_KERNELS, "carry"), precompiled(_KERNELS, "catch_up")


class WaveField(Carrier):
    """Keeps a `Grid` for the kernels of `ticking`."""

    _grid: Grid

    def __init__(self, scheme: Scheme, view: View) -> None:
        self._scheme, self._view = scheme, view
        self._width, self._height = view.retina
        self._origin = whole_lanes(margin_px(view))
        self._mass: Mass | None = None
        self._tick = 0

    @functools.cached_property
    def _kernels(self) -> ModuleType:
        """Numba is slow to import and quick to call, which pays only for what is called at each tick."""
        return importlib.import_module(_KERNELS)

    def advance(self, mass: Mass, gaze: Point, dt: float) -> None:
        if mass is not self._mass:
            self._take(mass, dt)
        self._tick += 1
        self._kernels.advance(self._grid, *gaze, self._scheme.reach_px((self._tick + 1) * dt))

    def carry(
        self, mass: Mass, dt: float, motions: NDArray[np.float64], legs: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        if mass is not self._mass:
            self._take(mass, dt)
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
        left, top = self._kernels.preview(self._grid, x, y)
        return self._grid.window, left, top

    def _take(self, mass: Mass, dt: float) -> None:
        inhibition = mass.inhibition or NO_INHIBITION
        planes, blend, sigma = mass_planes(mass), inhibition.blend(dt), float(inhibition.sigma_retina_px)
        if self._mass is None:
            self._grid = self._allocate(dt, planes, blend, sigma)
        else:
            _catch_up(self._grid)
            self._grid = self._grid._replace(mass=planes, blend=blend, sigma=sigma)
        self._mass = mass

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
