"""Green's functions of −∇², on a torus that is about twice the size of the retina."""

import functools
import math
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from attnframe import Map

RIM_PX = 2
"""How far beyond the retina a potential is needed for the force at its edge."""
MEAN_LOG_DISTANCE_IN_PIXEL = (math.pi / 2 - 3 - math.log(2)) / 2
"""From a pixel's centre to its points: it stands in for log 0."""
LUMP_SPACING_PX = 10
"""The coarsest grid on which far mass is summed. Its last line may lie beyond the retina."""
TABLE_OVERHANG_PX = 32
"""A table repeats this far, so that a kernel can read whole lanes without wrapping round."""


@dataclass(frozen=True, eq=False)
class Green:
    shape: tuple[int, int]
    """The retina's."""
    period: tuple[int, int]
    table: Map
    """G at the offset (index − period // 2), for a little more than one period."""
    spectrum: Map
    margin: int
    """Walls this far from the retina mirror each mass with the opposite sign. 0 in free space."""

    def convolve(self, xp: ModuleType, source: Any, spectrum: Any) -> Any:
        """The potential of [..., row, column] on the retina and its rim, where `xp` is numpy or torch."""
        columns = xp.fft.fft(xp.fft.rfft(source, self.period[1], -1), self.period[0], -2)
        rows = self._unwrap(xp, xp.fft.ifft(columns * spectrum, None, -2).mT, 0).mT
        return self._unwrap(xp, xp.fft.irfft(rows, self.period[1], -1), 1)

    def _unwrap(self, xp: ModuleType, values: Any, axis: int) -> Any:
        """The retina and its rim along the last dimension of the torus, less their mirror image."""
        # Slices alone, since an array of indices would have to travel to the GPU.
        length = self.shape[axis] + 2 * RIM_PX
        near = xp.roll(values, RIM_PX, -1)[..., :length]
        if not self.margin:
            return near
        return near - xp.roll(xp.flip(values, (-1,)), RIM_PX + 1 - 2 * self.margin, -1)[..., :length]


@functools.lru_cache(maxsize=2)
def free_space_green(shape: tuple[int, int]) -> Green:
    rows, columns = (cv2.getOptimalDFTSize(2 * (side + RIM_PX + LUMP_SPACING_PX)) for side in shape)
    distance = np.hypot(np.fft.fftfreq(rows, 1 / rows)[:, None], np.fft.fftfreq(columns, 1 / columns))
    distance[0, 0] = math.exp(MEAN_LOG_DISTANCE_IN_PIXEL)
    return _tabulate(shape, np.log(math.hypot(*shape) / distance) / (2 * math.pi), margin=0)


@functools.lru_cache(maxsize=2)
def walled_green(shape: tuple[int, int], spans: tuple[int, int], margin: int) -> Green:
    rows, columns = 2 * spans[0], 2 * spans[1]
    down, across = np.sin(np.pi * np.fft.fftfreq(rows)), np.sin(np.pi * np.fft.rfftfreq(columns))
    eigenvalues = 4 * (down[:, None] ** 2 + across**2)
    # A mass and its mirror images have no mean.
    eigenvalues[0, 0] = math.inf
    return _tabulate(shape, np.fft.irfft2(1 / eigenvalues), margin)


def _tabulate(shape: tuple[int, int], values: NDArray[Any], margin: int) -> Green:
    table = np.pad(np.fft.fftshift(values).astype(np.float32), (0, TABLE_OVERHANG_PX), mode="wrap")
    rows, columns = values.shape
    return Green(shape, (rows, columns), table, np.fft.rfft2(values).real.astype(np.float32), margin)
