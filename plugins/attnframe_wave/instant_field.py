"""One observer's Poisson or gravitational potential on the CPU."""

from __future__ import annotations

import math

import numpy as np

from attnframe import Field, Map, Mass, Patch, Point, View
from attnframe_wave.green import RIM_PX, Green
from attnframe_wave.lanes import LANES, aligned, whole_lanes
from attnframe_wave.source import NO_INHIBITION, gaze_profiles, mass_planes, trace_gaze
from attnframe_wave.summation import GUARD, SIDE, add_mirror_images, lump_rows, sum_directly, update_source

# Mirror images lie at least two margins away, so a coarse grid of this many steps to the margin stands for them.
LUMPS_IN_MARGIN = 10


class InstantField(Field):
    """Only the mass is kept. A patch is summed directly, and the whole map comes from a Fourier transform."""

    def __init__(self, green: Green, view: View) -> None:
        self._green = green
        height, self._width = view.shape
        stride = whole_lanes(self._width)
        self._guarded_source = aligned(height + 2 * GUARD, stride)
        self._source = self._guarded_source[GUARD:-GUARD]
        self._open_shares = aligned(height, stride)
        self._open_shares[:] = 1
        self._profiles = gaze_profiles(view, 1)
        self._window, self._sums = aligned(SIDE, SIDE), aligned(SIDE, SIDE, LANES)
        self._walls = _Walls(green, stride) if green.margin else None
        self._map: Map | None = None

    def advance(self, mass: Mass, gaze: Point, dt: float) -> None:
        inhibition = mass.inhibition or NO_INHIBITION
        trace_gaze(self._profiles, 0, gaze[0], gaze[1], inhibition.sigma_retina_px)
        update_source(self._guarded_source, self._open_shares, mass_planes(mass), self._profiles, inhibition.blend(dt))
        if self._walls:
            self._walls.lump(self._source)
        self._map = None

    def map(self) -> Map:
        if self._map is None:
            with_rim = self._green.convolve(np, self._source[:, : self._width], self._green.spectrum)
            self._map = np.ascontiguousarray(with_rim[RIM_PX:-RIM_PX, RIM_PX:-RIM_PX])
        return self._map

    def patch(self, x: float, y: float, radius: int) -> Patch:
        height, left, top = len(self._source), round(x), round(y)
        if radius > SIDE // 2 or not (0 <= left < self._width and 0 <= top < height):
            return super().patch(x, y, radius)
        left, top = left - SIDE // 2, top - SIDE // 2
        sum_directly(self._window, self._sums, self._guarded_source, self._green.table, top, left)
        if self._walls:
            self._walls.add_to(self._window, top, left)
        return self._window, left, top


class _Walls:
    """The mass on a coarse grid, for its mirror images."""

    def __init__(self, green: Green, stride: int) -> None:
        self._green, self._sums = green, aligned(1, SIDE, LANES)
        self._spacing = max(green.margin // LUMPS_IN_MARGIN, 1)
        rows, columns = (math.ceil((side - 1) / self._spacing) + 1 for side in green.shape)
        self._by_row, self._turned = aligned(rows, stride), aligned(stride, whole_lanes(rows))
        self._by_both = aligned(columns, whole_lanes(rows))
        self._lumps = self._by_both[:, :rows]

    def lump(self, source: Map) -> None:
        lump_rows(self._by_row, source, self._spacing)
        self._turned[:, : len(self._by_row)] = self._by_row.T
        lump_rows(self._by_both, self._turned, self._spacing)

    def add_to(self, window: Map, top: int, left: int) -> None:
        green = self._green
        add_mirror_images(window, self._sums, self._lumps, green.table, self._spacing, green.margin, top, left)
