"""The CUDA kernels that take an explicit wave and its gazes through several ticks, with no word from the CPU.

A block of threads holds a square tile of one observer's field in its registers, each thread a few rows of one column.
Every tick spoils one more pixel along the tile's edge. `steer` moves each gaze through a tile round it, and `evolve`
then brings the whole field up to date. Positions are retina pixels.

state     [observer, φ | φ⁻ | I, row, column], with the retina in the middle
mass      [whole | inhibitable, row, column]
weights   of the `mass_pass`: the neighbours', φ's, φ⁻'s and μ's. Then the inhibition's blend, and −1/2σ²
reaches   how far into the padding each tick computes
path      [observer, tick, (x, y)]: where the gaze rests during each tick
"""

import functools
import math
from typing import Any

import numba.cuda
from numba import float32, float64, int32

from attnframe import compiled
from attnframe_wave.motion import move

SIDE = 64
ROWS = 8
"""For each thread."""
THREADS = SIDE, SIDE // ROWS
MOST_TICKS = 8
KEPT = SIDE - 2 * MOST_TICKS
"""The side of the part of a tile that is still right after them."""
FRAMED = SIDE + 2
NOW, BEFORE, LEVEL, WHOLE, INHIBITABLE, DISTANCE = range(6)
"""What a thread holds of each pixel. The distance is from the retina."""

# Its annotations do not describe what a kernel sees.
cuda: Any = numba.cuda
# A block has 65536 registers at most.
kernel: Any = functools.partial(compiled, jit=cuda.jit, max_registers=65536 // math.prod(THREADS))
inlined: Any = cuda.jit(device=True)


@kernel
def steer(
    state: Any, mass: Any, weights: Any, reaches: Any, path: Any, first: int, last: int, motions: Any, legs: Any
) -> None:
    """Fills in the path after each of the ticks from `first` to before `last`. One block for each observer."""
    own, tile = cuda.local.array((6, ROWS), float32), cuda.shared.array((FRAMED, FRAMED), float32)
    down = cuda.shared.array(SIDE, float32)
    remaining_s = cuda.shared.array(1, float64)
    motion = cuda.shared.array(10, float64)
    observer, leads = cuda.blockIdx.x, cuda.threadIdx.x + cuda.threadIdx.y == 0
    if leads:
        remaining_s[0] = 0
        for index in range(len(motion)):
            motion[index] = motions[observer, index]
    cuda.syncthreads()
    moved = first
    while moved < last:
        left, top = int(motion[0]) - SIDE // 2, int(motion[1]) - SIDE // 2
        _load(own, tile, state[observer], mass, left, top)
        for tick in range(first, last):
            _tick(own, tile, down, weights, reaches[tick], path[observer, tick], left, top)
            if tick < moved:
                continue
            cuda.syncthreads()
            if leads:
                spoilt, leg = tick - first + 1, legs[observer, tick]
                window = tile[1 + spoilt : 1 + SIDE - spoilt, 1 + spoilt : 1 + SIDE - spoilt]
                to_go_s = remaining_s[0] if remaining_s[0] > 0 else leg[2]
                x, y, remaining_s[0] = move(motion, window, left + spoilt, top + spoilt, leg[0], leg[1], to_go_s)
                path[observer, tick + 1, 0] = math.nan if math.isnan(remaining_s[0]) else x
                path[observer, tick + 1, 1] = y
            cuda.syncthreads()
            if remaining_s[0] > 0:
                # The gaze has left the tile, so these ticks are taken again on a tile round it.
                break
            moved += 1
    if leads:
        for index in range(len(motion)):
            motions[observer, index] = motion[index]


@kernel
def evolve(state: Any, mass: Any, weights: Any, reaches: Any, path: Any, first: int, last: int, result: Any) -> None:
    """Writes the state after those ticks. Blocks are [across, down, observer], from the last tick's reach on."""
    own, tile = cuda.local.array((6, ROWS), float32), cuda.shared.array((FRAMED, FRAMED), float32)
    down = cuda.shared.array(SIDE, float32)
    observer, reach = cuda.blockIdx.z, reaches[last - 1]
    left, top = cuda.blockIdx.x * KEPT - MOST_TICKS - int(reach), cuda.blockIdx.y * KEPT - MOST_TICKS - int(reach)
    _load(own, tile, state[observer], mass, left, top)
    for tick in range(first, last):
        _tick(own, tile, down, weights, reaches[tick], path[observer, tick], left, top)
    origin, column = (state.shape[2] - mass.shape[1]) // 2, cuda.threadIdx.x
    for index in range(ROWS):
        row = cuda.threadIdx.y * ROWS + index
        if min(row, column) >= MOST_TICKS and max(row, column) < MOST_TICKS + KEPT and own[DISTANCE, index] <= reach:
            for plane in range(3):
                result[observer, plane, origin + top + row, origin + left + column] = own[plane, index]


@inlined
def _load(own: Any, tile: Any, planes: Any, mass: Any, left: int, top: int) -> None:
    _, height, width = mass.shape
    origin, x = (planes.shape[1] - height) // 2, left + cuda.threadIdx.x
    for index in range(ROWS):
        row = cuda.threadIdx.y * ROWS + index
        y = top + row
        distance = int32(max(-x, x + 1 - width, -y, y + 1 - height))
        for plane in range(3):
            own[plane, index] = planes[plane, origin + y, origin + x] if distance <= origin else float32(0)
        for part in range(2):
            own[WHOLE + part, index] = mass[part, y, x] if distance <= 0 else float32(0)
        own[DISTANCE, index], tile[row + 1, cuda.threadIdx.x + 1] = distance, own[NOW, index]


@inlined
def _tick(own: Any, tile: Any, down: Any, weights: Any, reach: float, gaze: Any, left: int, top: int) -> None:
    """Both kernels must round alike, so the compiler is left no sum to fuse with a product."""
    around, now, before, forcing, blend, falloff = weights
    column, start = cuda.threadIdx.x + 1, cuda.threadIdx.y * ROWS
    across = _gaussian(left + cuda.threadIdx.x - gaze[0], falloff)
    if start == 0:
        down[cuda.threadIdx.x] = _gaussian(top + cuda.threadIdx.x - gaze[1], falloff)
    cuda.syncthreads()
    above = tile[start, column]
    for index in range(ROWS):
        row, here, level = start + index + 1, own[NOW, index], own[LEVEL, index]
        below = own[NOW, index + 1] if index + 1 < ROWS else tile[row + 1, column]
        level = cuda.fma(blend, cuda.fma(across, down[row - 1], -level), level)
        value = forcing * cuda.fma(-level, own[INHIBITABLE, index], own[WHOLE, index])
        value = cuda.fma(now, here, cuda.fma(before, own[BEFORE, index], value))
        value = cuda.fma(around, (tile[row, column - 1] + tile[row, column + 1]) + (above + below), value)
        own[NOW, index] = value if own[DISTANCE, index] <= reach else float32(0)
        own[BEFORE, index], own[LEVEL, index], above = here, level, here
    cuda.syncthreads()
    for index in range(ROWS):
        tile[start + index + 1, column] = own[NOW, index]


@inlined
def _gaussian(offset: float, falloff: float) -> float:
    return math.exp(float32(offset) * float32(offset) * falloff)
