"""The kernels that sum a Green's function over the retina, for the 5 x 5 pixels round the gaze alone.

Near mass is summed pixel by pixel. Far mass, and the mirror images behind the walls, are summed as lumps on a coarse
grid, `spacing` pixels apart. `table` is a `Green`'s, and (top, left) is where the window begins.
"""

from typing import Any

import numpy as np

from attnframe import Map
from attnframe_wave.arrays import LANES
from attnframe_wave.green import TABLE_OVERHANG_PX
from attnframe_wave.lanes import Box, fma, inlined, kernel, load, splat, store, total_of
from attnframe_wave.source import inhibit, inhibited_mass

SIDE = 5


@kernel
def update_source(source: Map, open_shares: Map, mass: Map, profiles: Map, blend: float) -> None:
    """Moves 1 − I on by one step, and writes the mass that it leaves."""
    height, stride = source.shape
    for y in range(height):
        down = profiles[0, 1, y]
        for x in range(0, stride, LANES):
            cell = y * stride + x
            open_share = inhibit(load(open_shares, cell), load(profiles, x), down, blend)
            store(open_shares, cell, open_share)
            store(source, cell, inhibited_mass(mass, len(mass), cell, open_share))


@kernel
def lump(lumps: Map, line: Map, source: Map, spacing: int, box: Box) -> None:
    """Shares each pixel's mass within `box` between the four lumps round it, which keeps its sum and centroid.

    `line` is a row to work in.
    """
    top, bottom, left, right = box
    lumps.fill(0)
    for row in range(top // spacing, min((bottom - 1) // spacing + 2, len(lumps))):
        for x in range(left, right, LANES):
            store(line, x, splat(0))
        for y in range(max((row - 1) * spacing + 1, top), min((row + 1) * spacing, bottom)):
            share = splat((spacing - abs(y - row * spacing)) / spacing**2)
            for x in range(left, right, LANES):
                store(line, x, fma(share, load(source, y * source.shape[1] + x), load(line, x)))
        for column in range(left // spacing, min((right - 1) // spacing + 2, lumps.shape[1])):
            total = np.float32(0)
            for x in range(max((column - 1) * spacing + 1, left), min((column + 1) * spacing, right)):
                total += np.float32(spacing - abs(x - column * spacing)) * line[np.uintp(x)]
            lumps[row, column] = total


@kernel
def sum_pixels(window: Map, source: Map, table: Map, top: int, left: int, box: Box) -> None:
    """Writes the potential of the mass within `box`."""
    period_y, period_x = _period(table)
    for column in range(SIDE):
        totals = _five_zeros()
        for y in range(box[0], box[1]):
            # G is even, so the table's rows can run with the window's and its columns with the source's.
            line = (top - y + period_y // 2) * table.shape[1] + period_x // 2 - left - column
            for x in range(box[2], box[3], LANES):
                totals = _add_five_rows(totals, load(source, y * source.shape[1] + x), table, line + x)
        for row in range(SIDE):
            window[row, column] = total_of(totals[row])


@kernel
def add_lumps(
    window: Map, sums: Map, lumps: Map, near_lumps: Map, table: Map, spacing: int, margin: int, top: int, left: int
) -> None:
    """Adds the potential of the lumps less the near ones, and that of the mirror images. `sums` is to work in."""
    period_y, period_x = _period(table)
    sums.fill(0)
    for row in range(len(lumps)):
        level = (top - row * spacing + period_y // 2) * table.shape[1]
        flipped = (top + row * spacing + 2 * margin + period_y // 2) % period_y * table.shape[1]
        totals = _five_zeros()
        for column in range(lumps.shape[1]):
            plain = left - column * spacing + period_x // 2
            weight = lumps[row, column]
            totals = _add_five_rows(totals, splat(weight - near_lumps[row, column]), table, level + plain)
            if margin:
                mirrored = left + column * spacing + 2 * margin + period_x // 2
                mirrored -= period_x if mirrored >= period_x else 0
                totals = _add_five_rows(totals, splat(-weight), table, level + mirrored)
                totals = _add_five_rows(totals, splat(-weight), table, flipped + plain)
                totals = _add_five_rows(totals, splat(weight), table, flipped + mirrored)
        for index in range(SIDE):
            store(sums, index * LANES, load(sums, index * LANES) + totals[index])
    for row in range(SIDE):
        for column in range(SIDE):
            window[row, column] += sums[row, column]


@inlined
def _period(table: Map) -> tuple[int, int]:
    return table.shape[0] - TABLE_OVERHANG_PX, table.shape[1] - TABLE_OVERHANG_PX


@inlined
def _five_zeros() -> Any:
    zero = splat(0)
    return zero, zero, zero, zero, zero


@inlined
def _add_five_rows(totals: Any, weight: Any, table: Map, cell: int) -> Any:
    """Written out, so that the totals stay in registers."""
    stride = table.shape[1]
    return (
        fma(weight, load(table, cell), totals[0]),
        fma(weight, load(table, cell + stride), totals[1]),
        fma(weight, load(table, cell + 2 * stride), totals[2]),
        fma(weight, load(table, cell + 3 * stride), totals[3]),
        fma(weight, load(table, cell + 4 * stride), totals[4]),
    )
