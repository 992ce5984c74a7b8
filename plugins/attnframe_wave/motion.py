"""The kernel that integrates Eq. 1 through a frozen potential."""

import math

import numpy as np
from numpy.typing import NDArray

from attnframe import Map
from attnframe_wave.lanes import inlined, kernel

LONGEST_STEP_PX = 0.75
LONGEST_STEP_RAD = 0.5
"""Of the oscillation round a peak. The scheme is stable up to 2."""
SHORTEST_STEP_S = 1e-6


@kernel
def move(
    motion: NDArray[np.float64],
    values: Map,
    left: int,
    top: int,
    push_x: float,
    push_y: float,
    remaining_s: float,
) -> tuple[float, float, float]:
    """Moves on until the time is up or the gaze leaves the window. Returns x, y and the time that remains.

    The scheme is leapfrog: half a step of speed = fade·speed + kick·force, which is exact for a constant force, then
    the move, then the other half at the new position. Each step's length follows the curvature and the speed.
    The time returned is NaN if the force is not finite.
    """
    # Unpacking the array could raise, which takes Numba's runtime.
    x, y, speed_x, speed_y, fade, kick = motion[0], motion[1], motion[2], motion[3], motion[4], motion[5]
    damping, gain, last_x, last_y = motion[6], motion[7], motion[8], motion[9]
    while remaining_s > 0:
        column, row = int(x) - left, int(y) - top
        if not (1 <= column < values.shape[1] - 2 and 1 <= row < values.shape[0] - 2):
            break
        across, down = x - int(x), y - int(y)
        slope_x, bend_x = _slope(values, row, column, 0, 1, across, down)
        slope_y, bend_y = _slope(values, row, column, 1, 0, across, down)
        force_x, force_y = gain * slope_x + damping * push_x, gain * slope_y + damping * push_y
        force = abs(force_x) + abs(force_y)
        if not math.isfinite(force):
            return x, y, math.nan
        speed_x, speed_y = fade * speed_x + kick * force_x, fade * speed_y + kick * force_y

        swing = math.sqrt(max(gain * max(bend_x, bend_y) / LONGEST_STEP_RAD**2, force / LONGEST_STEP_PX))
        step_s = min(1 / max(swing, (abs(speed_x) + abs(speed_y)) / LONGEST_STEP_PX), remaining_s)
        # Under an absurd mass the gaze moves in slow motion, so that a tick still ends.
        elapsed_s = max(step_s, SHORTEST_STEP_S)
        loss = -math.expm1(-damping * elapsed_s / 2)
        fade, kick = 1 - loss, loss * step_s / (damping * elapsed_s)
        speed_x, speed_y = fade * speed_x + kick * force_x, fade * speed_y + kick * force_y
        x, speed_x = _stop_at_border(x + speed_x * step_s, speed_x, last_x)
        y, speed_y = _stop_at_border(y + speed_y * step_s, speed_y, last_y)
        remaining_s -= elapsed_s
    motion[0], motion[1], motion[2], motion[3], motion[4], motion[5] = x, y, speed_x, speed_y, fade, kick
    return x, y, remaining_s


@inlined
def _slope(values: Map, row: int, column: int, dy: int, dx: int, across: float, down: float) -> tuple[float, float]:
    """The central difference along (dx, dy), bilinear within a cell, and how much it varies over that cell."""
    upper_left = _difference(values, row, column, dy, dx)
    upper_right = _difference(values, row, column + 1, dy, dx)
    lower_left = _difference(values, row + 1, column, dy, dx)
    lower_right = _difference(values, row + 1, column + 1, dy, dx)
    upper = upper_left + across * (upper_right - upper_left)
    lower = lower_left + across * (lower_right - lower_left)
    bend = max(abs(lower_right - upper_left), abs(lower_left - upper_right))
    return upper + down * (lower - upper), bend


@inlined
def _difference(values: Map, row: int, column: int, dy: int, dx: int) -> float:
    return 0.5 * (values[row + dy, column + dx] - values[row - dy, column - dx])


@inlined
def _stop_at_border(position: float, speed: float, last: float) -> tuple[float, float]:
    if position < 0:
        return 0.0, 0.0
    return (last, 0.0) if position > last else (position, speed)
