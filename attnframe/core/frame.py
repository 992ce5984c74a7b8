"""One picture of a stimulus, in the forms that features ask for."""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from attnframe.core.maps import Map, Pixels, resample
from attnframe.core.view import View


class Frame:
    """What a feature sees. Each form is made on first use, shared by all features, and read-only."""

    def __init__(
        self, pixels: Pixels | Callable[[], Pixels], view: View, time_s: float = 0.0, previous: Frame | None = None
    ) -> None:
        self._pixels = pixels
        self.view = view
        self.time_s = time_s
        """Seconds since the stimulus's onset."""
        self.previous = previous
        """The frame before this one: None on a still and at the start of a video. It has no `previous` of its own."""
        if previous is not None:
            previous.previous = None

    @cached_property
    def full(self) -> Pixels:
        """RGB at the stimulus's own resolution: uint8, [row, column, channel]."""
        return _read_only(self._pixels() if callable(self._pixels) else self._pixels)

    @cached_property
    def rgb(self) -> Map:
        """RGB at the retina's size: float32 in 0..1, [row, column, channel]."""
        return self._on_retina(self.full)

    @cached_property
    def grey(self) -> Map:
        """Brightness at the retina's size: float32 in 0..1."""
        return self._on_retina(cv2.cvtColor(self.full, cv2.COLOR_RGB2GRAY))

    def at(self, time_s: float) -> Frame:
        """The same still at a later time."""
        later = copy.copy(self)
        later.time_s = time_s
        return later

    def _on_retina(self, pixels: NDArray[Any]) -> Map:
        # Halving has a vectorised path. With these margins the result is within 2% of the true area average's gradient.
        while all(
            side % 2 == 0 and side >= 3 * goal for side, goal in zip(pixels.shape, self.view.shape, strict=False)
        ):
            pixels = resample(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2))
        return _read_only(resample(pixels, self.view.retina) / np.float32(255))


def _read_only(values: NDArray[Any]) -> NDArray[Any]:
    values = values.view()
    values.flags.writeable = False
    return values
