"""The kernel that runs a scheme's passes over the padded grid."""

from __future__ import annotations

import numpy as np

from attnframe import Map
from attnframe_wave.arrays import LANES, Grid
from attnframe_wave.lanes import Box, beside, fma, inlined, kernel, load, splat, store
from attnframe_wave.passes import MASS, SPARE
from attnframe_wave.source import inhibit, inhibited_mass

BAND_CELLS = 2048
# Adding this and taking it off again rounds what is far smaller to zero. A field that spreads from zero would
# otherwise have a fringe of denormal numbers, which some processors take a hundred times as long over.
FLUSH = 1e-22


@kernel
def evolve(grid: Grid, state: Map, box: Box) -> None:
    """Runs the waiting ticks on `state` in place. The result is right within `box`.

    All passes of all ticks travel down the grid together, band by band and each a row behind the last, so that a
    row is fetched into the cache once for all of them.
    """
    mass, passes, profiles, reaches, blend = grid.mass, grid.passes, grid.profiles, grid.reaches, grid.blend
    height, width, margin, done, ticks = mass.shape[1], grid.width, grid.margin, grid.ticks[0], grid.ticks[1]
    origin = (state.shape[1] - height) // 2
    top, bottom, left, right = box
    depth = ticks * len(passes)
    band_rows = max(BAND_CELLS // min(right - left, width), 2)
    for front in range(top - depth + 1, bottom + depth - 1, band_rows):
        for tick in range(ticks):
            reach, swap = reaches[tick], (done + tick) & 1
            for index in range(len(passes)):
                lag = tick * len(passes) + index
                # Each pass still to come needs one more pixel round the box.
                cone = depth - 1 - lag
                first = max(front - lag, top - cone, origin - reach)
                last = min(front - lag + band_rows, bottom + cone, origin + height + reach)
                start, stop = max(left - cone, origin - reach) & -LANES, min(right + cone, origin + width + reach)
                _weigh(state, passes, index, swap, (first, last, start, stop))
                target = _plane(passes[index, 0], swap)
                if passes[index, 7] == MASS:
                    band = max(first - origin, 0), min(last - origin, height)
                    columns = max(start - origin, 0), min(stop - origin, width)
                    _add_mass(state, target, mass, passes[index, 8], profiles, tick, blend, band + columns)
                # Whole lanes overshoot the reach, and may cross the wall.
                if reach + LANES > margin:
                    for row in range(first, last):
                        state[target, row, origin - margin] = state[target, row, origin + width - 1 + margin] = 0


@inlined
def _weigh(state: Map, passes: Map, index: int, swap: int, box: Box) -> None:
    """A pass, without the mass. Planes are offsets, since counting references to views costs as much as a row."""
    _, rows, stride = state.shape
    target = _plane(passes[index, 0], swap) * rows * stride
    around, around_weight = _plane(passes[index, 1], swap) * rows * stride, splat(passes[index, 2])
    first, first_weight = _plane(passes[index, 3], swap) * rows * stride, splat(passes[index, 4])
    second, second_weight = _plane(passes[index, 5], swap) * rows * stride, splat(passes[index, 6])
    third, third_weight = _plane(passes[index, 7], swap) * rows * stride, splat(passes[index, 8])
    has_third = passes[index, 7] != MASS
    top, bottom, left, right = box
    for row in range(top, bottom):
        cell = row * stride + left
        behind, here = load(state, around + cell - LANES), load(state, around + cell)
        while cell < row * stride + right:
            ahead = load(state, around + cell + LANES)
            above_and_below = load(state, around + cell - stride) + load(state, around + cell + stride)
            value = fma(first_weight, load(state, first + cell), splat(FLUSH))
            value = fma(second_weight, load(state, second + cell), value)
            if has_third:
                value = fma(third_weight, load(state, third + cell), value)
            value = fma(around_weight, beside(behind, here, ahead) + above_and_below, value)
            store(state, target + cell, value - splat(FLUSH))
            behind, here, cell = here, ahead, cell + LANES


@inlined
def _add_mass(state: Map, target: int, mass: Map, weight: float, gazes: Map, tick: int, blend: float, box: Box) -> None:
    """Moves 1 − I on by a tick, and adds the mass that it leaves. This box is in retina pixels."""
    planes, rows, stride = state.shape
    origin = (rows - mass.shape[1]) // 2
    sums, shares, across = target * rows * stride, (planes - 1) * rows * stride, tick * 2 * gazes.shape[2]
    top, bottom, left, right = box
    for y in range(top, bottom):
        x, down = left, gazes[np.uintp(tick), 1, np.uintp(y)]
        while x < right:
            cell = (origin + y) * stride + origin + x
            open_share = inhibit(load(state, shares + cell), load(gazes, across + x), down, blend)
            store(state, shares + cell, open_share)
            source = inhibited_mass(mass, y * mass.shape[2] + x, open_share)
            store(state, sums + cell, fma(splat(weight), source, load(state, sums + cell)))
            x += LANES


@inlined
def _plane(number: float, swap: int) -> int:
    plane = int(number)
    return plane ^ swap if 0 <= plane < SPARE else plane
