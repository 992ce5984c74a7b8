"""The kernels that take a `Grid` from tick to tick.

Memory is slower than the arithmetic, so ticks wait until several can cross the grid together. Meanwhile `preview` runs
the waiting ticks on a copy of the few pixels that bear on the gaze. Both give the same bits, so it makes no difference
when the field catches up.

Those that Python calls at each tick also take the grid as a plain tuple, whose type Numba tells much sooner.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attnframe_wave.arrays import LANES, Grid
from attnframe_wave.lanes import kernel, load, store
from attnframe_wave.motion import move
from attnframe_wave.source import trace_gaze
from attnframe_wave.stencil import evolve


@kernel
def advance(parts: Any, x: float, y: float, reach_px: float) -> None:
    """One more tick, during which the gaze rested at (x, y)."""
    grid = Grid(*parts)
    slot = grid.ticks[1]
    trace_gaze(grid.profiles, slot, x, y, grid.sigma)
    grid.reaches[slot] = int(min(reach_px, grid.margin - 1))
    grid.ticks[1] = slot + 1
    if slot + 1 == len(grid.reaches):
        catch_up(grid)


@kernel
def catch_up(grid: Grid) -> None:
    _, rows, stride = grid.state.shape
    evolve(grid, grid.state, (np.intp(0), rows, np.intp(0), stride))
    grid.ticks[0], grid.ticks[1] = grid.ticks[0] + grid.ticks[1], 0


@kernel
def preview(parts: Any, x: float, y: float) -> tuple[int, int]:
    """Fills the window round (x, y) with what `catch_up` would leave there. Returns its left and top on the retina.

    A pass carries values by one pixel, so only a small part of the grid bears on the window.
    """
    grid = Grid(*parts)
    state, scratch, window = grid.state, grid.scratch, grid.window
    planes, rows, stride = state.shape
    origin = (rows - grid.mass.shape[1]) // 2
    top, left = origin + round(y) - len(window) // 2, origin + round(x) - len(window) // 2
    bottom, right = top + len(window), left + LANES
    cone = grid.ticks[1] * len(grid.passes)
    for plane in range(planes):
        for row in range(max(top - cone, 0), min(bottom + cone, rows)):
            for column in range(max(left - cone, 0) & -LANES, min(right + cone, stride), LANES):
                cell = (plane * rows + row) * stride + column
                store(scratch, cell, load(state, cell))
    evolve(grid, scratch, (top, bottom, left, right))
    now = (grid.ticks[0] + grid.ticks[1]) & 1
    for row in range(top, bottom):
        store(window, (row - top) * LANES, load(scratch, (now * rows + row) * stride + left))
    return left - origin, top - origin


@kernel
def carry(
    grid: Grid,
    reaches_px: NDArray[np.float64],
    motion: NDArray[np.float64],
    legs: NDArray[np.float64],
    trace: NDArray[np.float64],
) -> None:
    """`Carrier.carry` for one observer."""
    x, y = motion[0], motion[1]
    for tick in range(len(legs)):
        advance(grid, x, y, reaches_px[tick])
        remaining_s = legs[tick, 2]
        while remaining_s > 0:
            left, top = preview(grid, x, y)
            x, y, remaining_s = move(motion, grid.window, left, top, legs[tick, 0], legs[tick, 1], remaining_s)
        if math.isnan(remaining_s):
            return
        trace[tick, 0], trace[tick, 1] = x, y
