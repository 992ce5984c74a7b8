"""The kernels that run a scheme's passes over the padded grid.

`state` is [plane, row, column]: the planes of `attnframe_wave.passes`, and 1 − I last. The retina begins at the same
row and column, a multiple of `LANES`.
`passes` has a row for each `Pass`. `profiles` and `reaches` describe the ticks to be run: each one's gaze, and how
far into the padding it computes.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from attnframe import Map
from attnframe_wave.lanes import LANES, beside, fma, inlined, kernel, load, splat, store
from attnframe_wave.passes import MASS
from attnframe_wave.source import inhibit, inhibited_mass

# Adding this and taking it off again rounds what is far smaller to zero. A field that spreads from zero would
# otherwise have a fringe of denormal numbers, which some processors take a hundred times as long over.
FLUSH = 1e-22


@inlined
def _down_to_lanes(column: int) -> int:
    return column & -LANES


@kernel
def evolve(
    state: Map,
    mass: Map,
    passes: Map,
    profiles: Map,
    reaches: NDArray[np.int64],
    width: int,
    blend: float,
    parity: int,
    ticks: int,
    box: tuple[int, int, int, int],
) -> None:
    """Runs `ticks` ticks in place. The result is right within `box`, which is (top, bottom, left, right).

    All passes of all ticks travel down the grid together, each one row behind the last, so that a row is fetched
    into the nearest cache once for all of them.
    """
    planes, rows, stride = state.shape
    height, mass_stride = mass.shape[1:]
    origin = (rows - height) // 2
    top, bottom, left, right = box
    depth = ticks * len(passes)
    for front in range(top - depth + 1, bottom + depth - 1):
        for tick in range(ticks):
            reach = reaches[tick]
            for index in range(len(passes)):
                lag = tick * len(passes) + index
                row, cone = front - lag, depth - 1 - lag
                if not max(top - cone, origin - reach) <= row < min(bottom + cone, origin + height + reach):
                    continue
                start = _down_to_lanes(max(left - cone, origin - reach))
                stop = min(right + cone, origin + width + reach)

                swap = (parity + tick) & 1
                target = (_plane(passes[index, 0], swap) * rows + row) * stride
                main = (_plane(passes[index, 1], swap) * rows + row) * stride
                second = (_plane(passes[index, 2], swap) * rows + row) * stride
                third = (_plane(passes[index, 3], swap) * rows + row) * stride
                own_weight, around_weight = splat(passes[index, 4]), splat(passes[index, 5])
                second_weight, third_weight = splat(passes[index, 6]), splat(passes[index, 7])

                takes_mass = passes[index, 3] == MASS
                y = row - origin
                on_retina = takes_mass and 0 <= y < height
                mass_width = mass_stride if on_retina else 0
                down = profiles[tick, 1, y] if on_retina else np.float32(0)
                open_row = ((planes - 1) * rows + row) * stride

                before, here = load(state, main + start - LANES), load(state, main + start)
                for column in range(start, stop, LANES):
                    at = main + column
                    after = load(state, at + LANES)
                    around = beside(before, here, after) + (load(state, at - stride) + load(state, at + stride))
                    value = fma(second_weight, load(state, second + column), fma(own_weight, here, splat(FLUSH)))
                    x = column - origin
                    if 0 <= x < mass_width:
                        across = load(profiles, 2 * tick * profiles.shape[2] + x)
                        open_share = inhibit(load(state, open_row + column), across, down, blend)
                        store(state, open_row + column, open_share)
                        value = fma(third_weight, inhibited_mass(mass, y * mass_stride + x, open_share), value)
                    elif not takes_mass:
                        value = fma(third_weight, load(state, third + column), value)
                    store(state, target + column, fma(around_weight, around, value) - splat(FLUSH))
                    before, here = here, after

                # Whole lanes overshoot onto the wall.
                plane = _plane(passes[index, 0], swap)
                state[plane, row, origin - reach - 1] = state[plane, row, origin + width + reach] = 0


@inlined
def _plane(number: float, swap: int) -> int:
    """Planes 0 and 1 change places every tick."""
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
    bottom, right = top + window.shape[0], left + window.shape[1]
    cone = ticks * len(passes)
    for plane in range(planes):
        for row in range(max(top - cone, 0), min(bottom + cone, rows)):
            for column in range(_down_to_lanes(max(left - cone, 0)), min(right + cone, stride), LANES):
                at = (plane * rows + row) * stride + column
                store(scratch, at, load(state, at))
    evolve(scratch, mass, passes, profiles, reaches, width, blend, parity, ticks, (top, bottom, left, right))
    now = (parity + ticks) & 1
    for row in range(top, bottom):
        store(window, (row - top) * LANES, load(scratch, (now * rows + row) * stride + left))
