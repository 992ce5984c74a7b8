"""Arrays as the kernels read them. Making one does not import Numba."""

import math
import weakref
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from attnframe import Inhibition, Map, Mass, View

LANES = 16
NO_INHIBITION = Inhibition(rate_per_s=0)

_planes: weakref.WeakKeyDictionary[Mass, Map] = weakref.WeakKeyDictionary()


class Grid(NamedTuple):
    """One observer's wave under one mass."""

    state: Map
    """[plane, row, column]: the planes of the passes, and 1 − I last. The retina begins at the same row and column, a
    multiple of `LANES`. Planes 0 and 1 change places with each tick."""
    scratch: Map
    """Room for a copy of `state`."""
    window: Map
    """The potential round the gaze, `LANES` wide."""
    mass: Map
    """From `mass_planes`."""
    passes: Map
    """A row for each `Pass`, flattened."""
    profiles: Map
    """Each waiting tick's gaze, from `trace_gaze`."""
    reaches: NDArray[np.int64]
    """How far into the padding each waiting tick computes."""
    ticks: NDArray[np.int64]
    """How many are done, and how many wait."""
    width: int
    margin: int
    """How far the wall, where φ = 0, lies from the retina."""
    blend: float
    sigma: float


def whole_lanes(length: int) -> int:
    """`length`, rounded up to a multiple of `LANES`."""
    return -(-length // LANES) * LANES


def aligned(*shape: int, allocate: Callable[..., Map] = np.zeros) -> Map:
    """A new array that begins on a cache line."""
    size = math.prod(shape)
    memory = allocate(size + LANES, np.float32)
    start = -memory.ctypes.data // memory.itemsize % LANES
    return memory[start : start + size].reshape(shape)


def mass_planes(mass: Mass) -> Map:
    """[inhibitable, steady if any], with rows filled up to whole lanes. Made once for all observers."""
    if (planes := _planes.get(mass)) is None:
        parts = [mass.inhibitable] if mass.steady is None else [mass.inhibitable, mass.steady]
        height, width = mass.inhibitable.shape
        planes = aligned(len(parts), height, whole_lanes(width))
        for plane, part in zip(planes, parts, strict=True):
            plane[:, :width] = part
        _planes[mass] = planes
    return planes


def gaze_profiles(view: View, slots: int) -> Map:
    """Room for `trace_gaze`."""
    return aligned(slots, 2, whole_lanes(max(view.retina)))
