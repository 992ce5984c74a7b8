"""One observer's wave on the CPU."""

from __future__ import annotations

import math

import numpy as np

from attnframe import Field, Map, Mass, Patch, Point, View
from attnframe_wave.lanes import LANES, aligned, whole_lanes
from attnframe_wave.passes import Scheme, plane_count
from attnframe_wave.source import NO_INHIBITION, gaze_profiles, mass_planes, trace_gaze
from attnframe_wave.stencil import evolve, preview
from attnframe_wave.wall import margin_px

MOST_PASSES_WAITING = 35
WINDOW_RADIUS_PX = LANES // 2 - 1


class WaveField(Field):
    """Memory is slower than the arithmetic, so ticks wait until several can cross the grid together.

    Meanwhile `patch` runs the waiting ticks on a copy of the few pixels that bear on the gaze. Both give the same
    bits, so it makes no difference when the field catches up.
    """

    def __init__(self, scheme: Scheme, view: View) -> None:
        self._scheme, self._view = scheme, view
        self._width, self._height = view.retina
        self._margin = margin_px(view)
        self._origin = whole_lanes(self._margin)
        self._mass: Mass | None = None
        self._done = self._waiting = 0

    def advance(self, mass: Mass, gaze: Point, dt: float) -> None:
        if mass is not self._mass:
            self._take(mass, dt)
        slot = self._waiting
        trace_gaze(self._profiles, slot, gaze[0], gaze[1], self._sigma)
        self._reaches[slot] = min(self._scheme.reach_px((self._done + slot + 2) * dt), self._margin - 1)
        self._waiting = slot + 1
        if self._waiting == len(self._reaches):
            self._catch_up()

    def map(self) -> Map:
        if self._mass is None:
            return np.zeros(self._view.shape, np.float32)
        self._catch_up()
        return self._on_retina(self._done & 1).copy()

    def patch(self, x: float, y: float, radius: int) -> Patch:
        left, top = round(x), round(y)
        if self._mass is None or radius > WINDOW_RADIUS_PX or not (0 <= left < self._width and 0 <= top < self._height):
            return super().patch(x, y, radius)
        left, top = left + self._origin - WINDOW_RADIUS_PX, top + self._origin - WINDOW_RADIUS_PX
        preview(self._window, self._scratch, self._state, *self._setting, self._done & 1, self._waiting, top, left)
        return self._window, left - self._origin, top - self._origin

    def _take(self, mass: Mass, dt: float) -> None:
        if self._mass is None:
            self._allocate(dt)
        self._catch_up()
        inhibition = mass.inhibition or NO_INHIBITION
        self._mass, self._sigma = mass, inhibition.sigma_retina_px
        arrays = mass_planes(mass), self._passes, self._profiles, self._reaches
        self._setting = (*arrays, self._width, self._margin, inhibition.blend(dt))

    def _allocate(self, dt: float) -> None:
        passes = self._scheme.passes(self._view, dt)
        # Waiting saves memory traffic in proportion to the area, and each preview costs the square of the wait.
        ticks = max(min(round(math.cbrt(self._width * self._height) / 4.6), MOST_PASSES_WAITING // len(passes)), 1)
        # An odd number of cache lines to a row, and a spare row, keep rows and planes out of each other's cache sets.
        stride = whole_lanes(self._width + 2 * self._origin) | LANES
        shape = (plane_count(passes) + 1, self._height + 2 * self._origin + 1, stride)
        self._state, self._scratch = aligned(*shape), aligned(*shape, allocate=np.empty)
        self._on_retina(-1)[:] = 1
        self._passes = np.array([np.hstack(each) for each in passes], np.float32)
        self._profiles = gaze_profiles(self._view, ticks)
        self._reaches = np.zeros(ticks, np.int64)
        self._window = aligned(2 * WINDOW_RADIUS_PX + 1, LANES)

    def _on_retina(self, plane: int) -> Map:
        return self._state[plane, self._origin :, self._origin :][: self._height, : self._width]

    def _catch_up(self) -> None:
        if self._waiting:
            _, rows, stride = self._state.shape
            evolve(self._state, *self._setting, self._done & 1, self._waiting, (0, rows, 0, stride))
            self._done, self._waiting = self._done + self._waiting, 0
