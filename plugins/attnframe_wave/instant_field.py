"""One observer's Poisson or gravitational potential on the CPU."""

import math

import numpy as np

from attnframe import Field, Map, Mass, Patch, Point, View
from attnframe_wave.arrays import LANES, NO_INHIBITION, aligned, gaze_profiles, mass_planes, whole_lanes
from attnframe_wave.green import LUMP_SPACING_PX, RIM_PX, Green
from attnframe_wave.source import trace_gaze
from attnframe_wave.summation import SIDE, add_lumps, lump, sum_pixels, update_source

# Lumps stand for the mass that is at least this far from the gaze.
NEAR_PX = 5 * LUMP_SPACING_PX
# Mirror images can be as near as two margins.
LUMPS_IN_MARGIN = 10


class InstantField(Field):
    """Only the mass is kept. A patch is summed on its own, and the whole map comes from a Fourier transform."""

    def __init__(self, green: Green, view: View) -> None:
        self._green = green
        self._width, self._height = view.retina
        self._source, self._open_shares = aligned(2, self._height, whole_lanes(self._width))
        self._open_shares[:] = 1
        self._profiles = gaze_profiles(view, 1)
        self._spacing = LUMP_SPACING_PX
        if green.margin:
            self._spacing = min(max(green.margin // LUMPS_IN_MARGIN, 1), LUMP_SPACING_PX)
        self._lumps, self._near_lumps = aligned(2, *(math.ceil((side - 1) / self._spacing) + 1 for side in view.shape))
        self._window, self._sums, self._line = aligned(SIDE, SIDE), aligned(SIDE, LANES), aligned(self._source.shape[1])
        self._map: Map | None = None

    def advance(self, mass: Mass, gaze: Point, dt: float) -> None:
        inhibition = mass.inhibition or NO_INHIBITION
        trace_gaze(self._profiles, 0, gaze[0], gaze[1], inhibition.sigma_retina_px)
        update_source(self._source, self._open_shares, mass_planes(mass), self._profiles, inhibition.blend(dt))
        lump(self._lumps, self._line, self._source, self._spacing, (0, self._height, 0, self._width))
        self._map = None

    def map(self) -> Map:
        if self._map is None:
            with_rim = self._green.convolve(np, self._source[:, : self._width], self._green.spectrum)
            self._map = np.ascontiguousarray(with_rim[RIM_PX:-RIM_PX, RIM_PX:-RIM_PX])
        return self._map

    def patch(self, x: float, y: float, radius: int) -> Patch:
        column, row = round(x), round(y)
        if radius > SIDE // 2 or not (0 <= column < self._width and 0 <= row < self._height):
            return super().patch(x, y, radius)
        near = (
            max(row - NEAR_PX, 0),
            min(row + NEAR_PX, self._height),
            max(column - NEAR_PX, 0) & -LANES,
            min(whole_lanes(column + NEAR_PX), self._width),
        )
        window, table, margin = self._window, self._green.table, self._green.margin
        left, top = column - SIDE // 2, row - SIDE // 2
        sum_pixels(window, self._source, table, top, left, near)
        lump(self._near_lumps, self._line, self._source, self._spacing, near)
        add_lumps(window, self._sums, self._lumps, self._near_lumps, table, self._spacing, margin, top, left)
        return window, left, top
