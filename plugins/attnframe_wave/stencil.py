"""The kernels that run a scheme's passes over the padded grid.

state     [plane, row, column]: the planes of the passes, and 1 − I last. The retina begins at the same row and column,
          a multiple of `LANES`.
mass      from `mass_planes`
passes    a row for each `Pass`
profiles  each tick's gaze, from `trace_gaze`
reaches   how far into the padding each tick computes
margin    how far the wall, where φ = 0, lies from the retina
parity    whether planes 0 and 1 have changed places
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from attnframe import Map
from attnframe_wave.lanes import LANES, beside, fma, inlined, kernel, load, splat, store
from attnframe_wave.passes import MASS
from attnframe_wave.source import inhibit, inhibited_mass

BAND_ROWS = 6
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
    box: tuple[int, int, int, int],
) -> None:
    """Runs `ticks` ticks in place. The result is right within `box`, which is (top, bottom, left, right).

    All passes of all ticks travel down the grid together, band by band and each a row behind the last, so that a
    row is fetched into the cache once for all of them.
    """
    height = mass.shape[1]
    origin = (state.shape[1] - height) // 2
    top, bottom, left, right = box
    depth = ticks * len(passes)
    for front in range(top - depth + 1, bottom + depth - 1, BAND_ROWS):
        for tick in range(ticks):
            reach, swap = reaches[tick], (parity + tick) & 1
            for index in range(len(passes)):
                lag = tick * len(passes) + index
                # Each pass still to come needs one more pixel round the box.
                cone = depth - 1 - lag
                first = max(front - lag, top - cone, origin - reach)
                last = min(front - lag + BAND_ROWS, bottom + cone, origin + height + reach)
                start, stop = max(left - cone, origin - reach) & -LANES, min(right + cone, origin + width + reach)
                _run_pass(state, mass, passes[index], profiles[tick], blend, swap, (first, last, start, stop))
                # Whole lanes overshoot the reach, and may cross the wall.
                if reach + LANES > margin:
                    target = _plane(passes[index, 0], swap)
                    for row in range(first, last):
                        state[target, row, origin - margin] = state[target, row, origin + width - 1 + margin] = 0


@inlined
def _run_pass(
    state: Map, mass: Map, terms: Map, gaze: Map, blend: float, swap: int, box: tuple[int, int, int, int]
) -> None:
    planes, rows, stride = state.shape
    _, height, mass_stride = mass.shape
    origin, plane_size = (rows - height) // 2, rows * stride
    target, main = _plane(terms[0], swap) * plane_size, _plane(terms[1], swap) * plane_size
    second, third = _plane(terms[2], swap) * plane_size, _plane(terms[3], swap) * plane_size
    open_shares = (planes - 1) * plane_size
    own_weight, around_weight = splat(terms[4]), splat(terms[5])
    second_weight, third_weight = splat(terms[6]), splat(terms[7])
    takes_mass = terms[3] == MASS
    first, last, start, stop = box
    for row in range(first, last):
        y, line = row - origin, row * stride
        has_mass = takes_mass and 0 <= y < height
        mass_width, down = (mass_stride, gaze[1, y]) if has_mass else (0, np.float32(0))
        cell = line + start
        before, here = load(state, main + cell - LANES), load(state, main + cell)
        while cell < line + stop:
            after = load(state, main + cell + LANES)
            above, below = load(state, main + cell - stride), load(state, main + cell + stride)
            value = fma(second_weight, load(state, second + cell), fma(own_weight, here, splat(FLUSH)))
            x = cell - line - origin
            if 0 <= x < mass_width:
                open_share = inhibit(load(state, open_shares + cell), load(gaze, x), down, blend)
                store(state, open_shares + cell, open_share)
                value = fma(third_weight, inhibited_mass(mass, y * mass_stride + x, open_share), value)
            elif not takes_mass:
                value = fma(third_weight, load(state, third + cell), value)
            value = fma(around_weight, beside(before, here, after) + (above + below), value)
            store(state, target + cell, value - splat(FLUSH))
            before, here, cell = here, after, cell + LANES


@inlined
def _plane(number: float, swap: int) -> int:
    plane = int(number)
    return plane ^ swap if plane < 2 else plane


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
