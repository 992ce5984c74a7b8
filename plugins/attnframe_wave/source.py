"""The source term μ = inhibitable·(1 − I) + steady (Eqs. 3 and 4), in the form that kernels fuse into their loops.

A field stores 1 − I, which rests at 1. I itself would decay through the denormal numbers.
"""

from __future__ import annotations

import math
import weakref
from typing import Any

from attnframe import Inhibition, Map, Mass
from attnframe_wave.lanes import aligned_zeros, fma, inlined, kernel, load, splat, whole_lanes

NO_INHIBITION = Inhibition(rate_per_s=0)
NEGLIGIBLE_INHIBITION = 1e-9

_planes: weakref.WeakKeyDictionary[Mass, Map] = weakref.WeakKeyDictionary()


def mass_planes(mass: Mass) -> Map:
    """[inhibitable, steady if any], with rows filled up to whole lanes. Made once for all observers."""
    if (planes := _planes.get(mass)) is None:
        parts = [mass.inhibitable] if mass.steady is None else [mass.inhibitable, mass.steady]
        height, width = mass.inhibitable.shape
        planes = aligned_zeros(len(parts), height, whole_lanes(width))
        for plane, part in zip(planes, parts, strict=True):
            plane[:, :width] = part
        _planes[mass] = planes
    return planes


@kernel
def trace_gaze(profiles: Map, slot: int, x: float, y: float, sigma: float) -> None:
    """Writes the Gaussian of Eq. 4 into `profiles[slot]` as its two factors, across and down."""
    length = profiles.shape[2]
    narrowing = math.exp(-1 / sigma**2)
    for axis, center in enumerate((x, y)):
        nearest = min(max(round(center), 0), length - 1)
        offset = nearest - center
        # Outwards from the peak, the ratio of one value to the last shrinks by a constant factor.
        for direction, end in ((1, length), (-1, -1)):
            value = math.exp(-0.5 * (offset / sigma) ** 2)
            ratio = math.exp(min(-(direction * offset + 0.5) / sigma**2, 0.0))
            for index in range(nearest, end, direction):
                if value > NEGLIGIBLE_INHIBITION:
                    profiles[slot, axis, index] = value
                    value *= ratio
                    ratio *= narrowing
                else:
                    profiles[slot, axis, index] = 0


@inlined
def inhibit(open_share: Any, across: Any, down: float, blend: float) -> Any:
    """1 − I after a step in which I moves by `blend` of the way to across·down."""
    return fma(splat(1 - blend), open_share, fma(splat(-blend * down), across, splat(blend)))


@inlined
def inhibited_mass(mass: Map, index: int, open_share: Any) -> Any:
    """μ at `index` of `mass_planes`."""
    if mass.shape[0] == 1:
        return load(mass, index) * open_share
    return fma(load(mass, index), open_share, load(mass, index + mass.shape[1] * mass.shape[2]))
