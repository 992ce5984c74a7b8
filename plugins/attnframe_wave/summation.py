"""The kernels that sum a Green's function over the retina, for the 5 x 5 pixels round the gaze alone.

`source` is μ with `GUARD` rows of zeros above and below. `table` is a `Green`'s.
"""

from __future__ import annotations

from typing import Any

from attnframe import Map
from attnframe_wave.green import TABLE_OVERHANG_PX
from attnframe_wave.lanes import LANES, fma, inlined, kernel, load, splat, store
from attnframe_wave.source import inhibit, inhibited_mass

SIDE = 5
GUARD = SIDE - 1


@kernel
def update_source(source: Map, open_shares: Map, mass: Map, profiles: Map, blend: float) -> None:
    """Moves 1 − I on by one step, and writes the mass that it leaves."""
    height, stride = open_shares.shape
    for y in range(height):
        down = profiles[0, 1, y]
        for x in range(0, stride, LANES):
            cell = y * stride + x
            open_share = inhibit(load(open_shares, cell), load(profiles, x), down, blend)
            store(open_shares, cell, open_share)
            store(source, GUARD * stride + cell, inhibited_mass(mass, cell, open_share))


@kernel
def sum_directly(window: Map, sums: Map, source: Map, table: Map, top: int, left: int) -> None:
    """Writes the potential of every pixel's mass into `window`. `sums` is [column, row, lane], to work in."""
    rows, stride = source.shape
    period_y, period_x = _period(table)
    for cell in range(0, sums.size, LANES):
        store(sums, cell, splat(0))
    # One row of the table links five rows of the source to the window's five.
    for row in range(rows - GUARD):
        line = (row - GUARD - top + period_y // 2) * table.shape[1] + period_x // 2 - left
        for column in range(SIDE):
            totals = _five_zeros()
            for x in range(0, stride, LANES):
                totals = _add_five_rows(totals, load(table, line - column + x), source, row * stride + x)
            _add_to(sums, column, totals)
    for row in range(SIDE):
        for column in range(SIDE):
            total = 0.0
            for lane in range(LANES):
                total += sums[column, row, lane]
            window[row, column] = total


@kernel
def add_mirror_images(
    window: Map, sums: Map, lumps: Map, table: Map, spacing: int, margin: int, top: int, left: int
) -> None:
    """Adds the potential of the three mirror images of `lumps`, masses [column, row] that lie `spacing` apart."""
    period_y, period_x = _period(table)
    for cell in range(0, SIDE * LANES, LANES):
        store(sums, cell, splat(0))
    for row in range(lumps.shape[1]):
        level = (top - row * spacing + period_y // 2) * table.shape[1]
        flipped = (top + row * spacing + 2 * margin + period_y // 2) % period_y * table.shape[1]
        totals = _five_zeros()
        for column in range(len(lumps)):
            plain = left - column * spacing + period_x // 2
            mirrored = left + column * spacing + 2 * margin + period_x // 2
            mirrored -= period_x if mirrored >= period_x else 0
            totals = _add_five_rows(totals, splat(-lumps[column, row]), table, level + mirrored)
            totals = _add_five_rows(totals, splat(-lumps[column, row]), table, flipped + plain)
            totals = _add_five_rows(totals, splat(lumps[column, row]), table, flipped + mirrored)
        _add_to(sums, 0, totals)
    for row in range(SIDE):
        for column in range(SIDE):
            window[row, column] += sums[0, row, column]


@kernel
def lump_rows(lumps: Map, values: Map, spacing: int) -> None:
    """Shares each row of `values` between the two nearest of every `spacing`-th row. Sum and centroid are kept."""
    rows, stride = values.shape
    for node in range(len(lumps)):
        for x in range(0, stride, LANES):
            store(lumps, node * stride + x, splat(0))
        for row in range(max((node - 1) * spacing + 1, 0), min((node + 1) * spacing, rows)):
            share = splat(1 - abs(row - node * spacing) / spacing)
            for x in range(0, stride, LANES):
                cell = node * stride + x
                store(lumps, cell, fma(share, load(values, row * stride + x), load(lumps, cell)))


@inlined
def _period(table: Map) -> tuple[int, int]:
    return table.shape[0] - TABLE_OVERHANG_PX, table.shape[1] - TABLE_OVERHANG_PX


@inlined
def _five_zeros() -> Any:
    zero = splat(0)
    return zero, zero, zero, zero, zero


@inlined
def _add_five_rows(totals: Any, weight: Any, values: Map, cell: int) -> Any:
    """Written out, so that the totals stay in registers."""
    stride = values.shape[1]
    return (
        fma(weight, load(values, cell), totals[0]),
        fma(weight, load(values, cell + stride), totals[1]),
        fma(weight, load(values, cell + 2 * stride), totals[2]),
        fma(weight, load(values, cell + 3 * stride), totals[3]),
        fma(weight, load(values, cell + 4 * stride), totals[4]),
    )


@inlined
def _add_to(sums: Map, column: int, totals: Any) -> None:
    for row in range(SIDE):
        cell = (column * SIDE + row) * LANES
        store(sums, cell, load(sums, cell) + totals[row])
