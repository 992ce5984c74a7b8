"""The kernel that runs a scheme's passes over the padded grid."""

import numpy as np

from attnframe import Map
from attnframe_wave.arrays import LANES, Grid
from attnframe_wave.lanes import Box, beside, fma, inlined, kernel, load, splat, store
from attnframe_wave.passes import MASS, SPARE
from attnframe_wave.source import inhibit, inhibited_mass

BAND_CELLS = 3072
# Adding this and taking it off again rounds what is far smaller to zero. A field that spreads from zero would
# otherwise have a fringe of denormal numbers, which some processors take a hundred times as long over.
FLUSH = 1e-22


@kernel
def evolve(grid: Grid, state: Map, box: Box) -> None:
    """Runs the waiting ticks on `state` in place. The result is right within `box`.

    All passes of all ticks travel down the grid together, band by band and each a row behind the last, so that a
    row is fetched into the cache once for all of them.
    """
    passes, done, ticks = grid.passes, grid.ticks[0], grid.ticks[1]
    height, width, margin = grid.mass.shape[1], grid.width, grid.margin
    origin = (state.shape[1] - height) // 2
    top, bottom, left, right = box
    depth = ticks * len(passes)
    band_rows = max(BAND_CELLS // min(right - left, width), 2)
    for front in range(top - depth + 1, bottom + depth - 1, band_rows):
        for tick in range(ticks):
            reach, swap = grid.reaches[tick], (done + tick) & 1
            for index in range(len(passes)):
                lag = tick * len(passes) + index
                # Each pass still to come needs one more pixel round the box.
                cone = depth - 1 - lag
                first = max(front - lag, top - cone, origin - reach)
                last = min(front - lag + band_rows, bottom + cone, origin + height + reach)
                start, stop = max(left - cone, origin - reach) & -LANES, min(right + cone, origin + width + reach)
                if passes[index, 7] == MASS:
                    _drive(grid, state, index, tick, swap, (first, last, start, stop))
                else:
                    _weigh(state, passes, index, swap, (first, last, start, stop))
                # Whole lanes overshoot the reach, and may cross the wall.
                if reach + LANES > margin:
                    target = _plane(passes[index, 0], swap)
                    for row in range(first, last):
                        state[target, row, origin - margin] = state[target, row, origin + width - 1 + margin] = 0


@inlined
def _weigh(state: Map, passes: Map, index: int, swap: int, box: Box) -> None:
    """A pass that takes no mass. Planes are offsets, since counting references to views costs as much as a row."""
    _, rows, stride = state.shape
    target = _plane(passes[index, 0], swap) * rows * stride
    around, around_weight = _plane(passes[index, 1], swap) * rows * stride, splat(passes[index, 2])
    first, first_weight = _plane(passes[index, 3], swap) * rows * stride, splat(passes[index, 4])
    second, second_weight = _plane(passes[index, 5], swap) * rows * stride, splat(passes[index, 6])
    third, third_weight = _plane(passes[index, 7], swap) * rows * stride, splat(passes[index, 8])
    top, bottom, left, right = box
    for row in range(top, bottom):
        cell = row * stride + left
        behind, here = load(state, around + cell - LANES), load(state, around + cell)
        while cell < row * stride + right:
            ahead = load(state, around + cell + LANES)
            above_and_below = load(state, around + cell - stride) + load(state, around + cell + stride)
            value = fma(first_weight, load(state, first + cell), splat(FLUSH))
            value = fma(second_weight, load(state, second + cell), value)
            value = fma(third_weight, load(state, third + cell), value)
            value = fma(around_weight, beside(behind, here, ahead) + above_and_below, value)
            store(state, target + cell, value - splat(FLUSH))
            behind, here, cell = here, ahead, cell + LANES


@inlined
def _drive(grid: Grid, state: Map, index: int, tick: int, swap: int, box: Box) -> None:
    """The `mass_pass`. The retina and each side of the padding get a loop that has nothing to decide."""
    top, bottom, left, right = box
    origin = (state.shape[1] - grid.mass.shape[1]) // 2
    upper, lower = min(max(origin, top), bottom), min(max(origin + grid.mass.shape[1], top), bottom)
    start = min(max(origin, left), right)
    stop = min(max(origin + grid.mass.shape[2], start), right)
    _drive_box(grid, state, index, tick, swap, (top, upper, left, right), 0)
    if left < start:
        _drive_box(grid, state, index, tick, swap, (upper, lower, left, start), 0)
    if len(grid.mass) == 1:
        _drive_box(grid, state, index, tick, swap, (upper, lower, start, stop), 1)
    else:
        _drive_box(grid, state, index, tick, swap, (upper, lower, start, stop), 2)
    if stop < right:
        _drive_box(grid, state, index, tick, swap, (upper, lower, stop, right), 0)
    _drive_box(grid, state, index, tick, swap, (lower, bottom, left, right), 0)


@inlined
def _drive_box(grid: Grid, state: Map, index: int, tick: int, swap: int, box: Box, parts: int) -> None:
    """`parts` is a constant: how many planes of mass lie on this box. Where any do, 1 − I moves on by a tick too."""
    planes, rows, stride = state.shape
    mass, gazes, passes = grid.mass, grid.profiles, grid.passes
    origin = (rows - mass.shape[1]) // 2
    now, before, shares = swap * rows * stride, (1 - swap) * rows * stride, (planes - 1) * rows * stride
    around_weight, now_weight = splat(passes[index, 2]), splat(passes[index, 4])
    before_weight, mass_weight = splat(passes[index, 6]), splat(passes[index, 8])
    top, bottom, left, right = box
    for row in range(top, bottom):
        y, x = row - origin, left - origin
        down = gazes[np.uintp(tick), 1, np.uintp(y)] if parts else np.float32(0)
        behind, here = load(state, now + row * stride + left - LANES), load(state, now + row * stride + left)
        while x < right - origin:
            cell = row * stride + origin + x
            ahead = load(state, now + cell + LANES)
            above_and_below = load(state, now + cell - stride) + load(state, now + cell + stride)
            value = fma(before_weight, load(state, before + cell), fma(now_weight, here, splat(FLUSH)))
            value = fma(around_weight, beside(behind, here, ahead) + above_and_below, value) - splat(FLUSH)
            if parts:
                across = load(gazes, tick * 2 * gazes.shape[2] + x)
                open_share = inhibit(load(state, shares + cell), across, down, grid.blend)
                value = fma(mass_weight, inhibited_mass(mass, parts, y * mass.shape[2] + x, open_share), value)
                store(state, shares + cell, open_share)
            store(state, before + cell, value)
            behind, here, x = here, ahead, x + LANES


@inlined
def _plane(number: float, swap: int) -> int:
    plane = int(number)
    return plane ^ swap if 0 <= plane < SPARE else plane
