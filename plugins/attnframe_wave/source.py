"""The source term μ = inhibitable·(1 − I) + steady (Eqs. 3 and 4), in the form that kernels fuse into their loops.

A field stores 1 − I, which rests at 1. I itself would decay through the denormal numbers.
"""

import math
from typing import Any

import numpy as np

from attnframe import Map
from attnframe_wave.arrays import LANES
from attnframe_wave.lanes import fma, inlined, kernel, load, splat, store

REACH_SIGMAS = 6
"""Beyond this the Gaussian is below the precision of float32."""


@kernel
def trace_gaze(profiles: Map, slot: int, x: float, y: float, sigma: float) -> None:
    """Writes the Gaussian of Eq. 4 into `profiles[slot]` as its two factors, across and down."""
    length = profiles.shape[2]
    for axis, center in enumerate((x, y)):
        profile = profiles[slot, axis]
        first = math.ceil(max(center - REACH_SIGMAS * sigma, 0))
        last = math.floor(min(center + REACH_SIGMAS * sigma, length - 1))
        for index in range(0, length, LANES):
            store(profile, index, splat(0))
        # The ratio of one value to the last shrinks by a constant factor, which spares an exponential for each.
        value, ratio = (
            math.exp(-0.5 * ((first - center) / sigma) ** 2),
            math.exp((center - first - 0.5) / sigma / sigma),
        )
        narrowing = math.exp(-1 / sigma / sigma)
        for index in range(first, last + 1):
            profile[np.uintp(index)] = value
            value, ratio = value * ratio, ratio * narrowing


@inlined
def inhibit(open_share: Any, across: Any, down: float, blend: float) -> Any:
    """1 − I after a step in which I moves by `blend` of the way to across·down."""
    return fma(splat(1 - blend), open_share, fma(splat(-blend * down), across, splat(blend)))


@inlined
def inhibited_mass(mass: Map, parts: int, index: int, open_share: Any) -> Any:
    """μ at `index` of `mass_planes`, of which there are `parts`."""
    if parts == 1:
        return load(mass, index) * open_share
    return fma(load(mass, index), open_share, load(mass, index + mass.shape[1] * mass.shape[2]))
