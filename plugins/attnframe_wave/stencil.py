"""The kernels that run a scheme's passes over the padded grid.

state     [plane, row, column]: the planes of the passes, and 1 − I last. The retina begins at the same row and column,
          a multiple of `LANES`.
mass      from `mass_planes`
passes    a row for each `Pass`, flattened
profiles  each tick's gaze, from `trace_gaze`
reaches   how far into the padding each tick computes
margin    how far the wall, where φ = 0, lies from the retina
parity    whether planes 0 and 1 have changed places
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from attnframe import Map
from attnframe_wave.lanes import LANES, Box, beside, fma, inlined, kernel, load, splat, store
from attnframe_wave.passes import MASS, SPARE
from attnframe_wave.source import inhibit, inhibited_mass

BAND_CELLS = 2048
# Adding this and taking it off again rounds what is far smaller to zero. A field that spreads from zero would
# otherwise have a fringe of denormal numbers, which some processors take a hundred times as long over.
FLUSH = 1e-22


@kernel
def evolve(
    state: Map,
    mass: Map,
    passes: Map,
    profiles: Map,
    reaches: NDArray[np.int64],
    width: int,
    margin: int,
    blend: float,
    parity: int,
    ticks: int,
    box: Box,
) -> None:
    """Runs `ticks` ticks in place. The result is right within `box`.

    All passes of all ticks travel down the grid together, band by band and each a row behind the last, so that a
    row is fetched into the cache once for all of them.
    """
    height = mass.shape[1]
    origin = (state.shape[1] - height) // 2
    top, bottom, left, right = box
    depth = ticks * len(passes)
    band_rows = max(BAND_CELLS // min(right - left, width), 2)
    for front in range(top - depth + 1, bottom + depth - 1, band_rows):
        for tick in range(ticks):
            reach, swap = reaches[tick], (parity + tick) & 1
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


@kernel
def preview(
    window: Map,
    scratch: Map,
    state: Map,
    mass: Map,
    passes: Map,
    profiles: Map,
    reaches: NDArray[np.int64],
    width: int,
    margin: int,
    blend: float,
    parity: int,
    ticks: int,
    top: int,
    left: int,
) -> None:
    """Fills `window` with what `evolve` would leave from (top, left) on, and leaves `state` as it is.

    A pass carries values by one pixel, so only a small part of the grid bears on the window.
    """
    planes, rows, stride = state.shape
    bottom, right = top + len(window), left + LANES
    cone = ticks * len(passes)
    for plane in range(planes):
        for row in range(max(top - cone, 0), min(bottom + cone, rows)):
            for column in range(max(left - cone, 0) & -LANES, min(right + cone, stride), LANES):
                cell = (plane * rows + row) * stride + column
                store(scratch, cell, load(state, cell))
    evolve(scratch, mass, passes, profiles, reaches, width, margin, blend, parity, ticks, (top, bottom, left, right))
    now = (parity + ticks) & 1
    for row in range(top, bottom):
        store(window, (row - top) * LANES, load(scratch, (now * rows + row) * stride + left))
