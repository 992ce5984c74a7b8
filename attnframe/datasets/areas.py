"""Areas of interest: named parts of a stimulus, which may move."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from attnframe.core.view import Size, rescale
from attnframe.stimuli import Stimulus
from attnframe.support.files import digest_of, file_digest

Values = NDArray[np.float64]


@dataclass(frozen=True, kw_only=True)
class Shape(ABC):
    """A part of an area, which is there from `from_s` until just before `to_s`."""

    from_s: float = -math.inf
    to_s: float = math.inf

    @abstractmethod
    def covers(self, x: Values, y: Values, margin_px: float) -> NDArray[np.bool_]:
        """Whether each point lies in the shape, or within the margin of it."""


@dataclass(frozen=True)
class Box(Shape):
    """A rectangle, by its top left corner and its size."""

    x: float
    y: float
    width: float
    height: float

    def covers(self, x: Values, y: Values, margin_px: float) -> NDArray[np.bool_]:
        right, bottom = self.x + self.width, self.y + self.height
        if margin_px:
            return np.hypot(x - x.clip(self.x, right), y - y.clip(self.y, bottom)) <= margin_px
        return (self.x <= x) & (x < right) & (self.y <= y) & (y < bottom)


@dataclass(frozen=True)
class Mask(Shape):
    """The light pixels of a picture that is laid over a stimulus of `size`. It is read when it is asked."""

    path: Path
    size: Size

    def covers(self, x: Values, y: Values, margin_px: float) -> NDArray[np.bool_]:
        levels = Stimulus.of(self.path).picture().max(axis=2)
        # Programs write a mask as 0 and 1 as often as 0 and 255.
        inside = levels > levels.max() // 2
        height, width = inside.shape
        if margin_px and inside.any():
            from scipy.ndimage import distance_transform_edt

            inside = distance_transform_edt(~inside, (self.size[1] / height, self.size[0] / width)) <= margin_px
        columns = np.rint(rescale(x, self.size[0], width)).clip(0, width - 1).astype(int)
        rows = np.rint(rescale(y, self.size[1], height)).clip(0, height - 1).astype(int)
        return inside[rows, columns] & Box(0, 0, *self.size).covers(x, y, 0)


@dataclass(frozen=True)
class Area:
    """All the boxes and masks that have one name on one stimulus. Positions are the stimulus's pixels."""

    name: str
    shapes: Sequence[Shape]

    @property
    def moves(self) -> bool:
        return any(math.isfinite(shape.from_s) or math.isfinite(shape.to_s) for shape in self.shapes)

    @property
    def digest(self) -> str:
        shapes = [
            (file_digest(it.path), it.from_s, it.to_s) if isinstance(it, Mask) else astuple(it) for it in self.shapes
        ]
        return digest_of(self.name, shapes)

    def contains(self, x: ArrayLike, y: ArrayLike, time_s: ArrayLike = 0.0, margin_px: float = 0) -> NDArray[np.bool_]:
        """Whether each point lies in the area at its time, or within the margin of it. The arguments broadcast."""
        arrays = np.broadcast_arrays(*(np.asarray(each, dtype=np.float64) for each in (x, y, time_s)))
        across, down, times_s = (each.ravel() for each in arrays)
        times_s = np.nan_to_num(times_s)
        # In order of time, a box for each frame of a film meets only the points of its own frame.
        order = np.flatnonzero(np.isfinite(across + down))
        order = order[np.argsort(times_s[order], kind="stable")]
        spans = np.searchsorted(times_s[order], [(shape.from_s, shape.to_s) for shape in self.shapes])
        inside = np.zeros(len(across), dtype=bool)
        for shape, (start, stop) in zip(self.shapes, spans.tolist(), strict=True):
            if len(then := order[start:stop]):
                inside[then] |= shape.covers(across[then], down[then], margin_px)
        return inside.reshape(arrays[0].shape)
