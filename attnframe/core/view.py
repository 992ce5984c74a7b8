"""The geometry that links a stimulus, the retina and the viewer."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

Point = tuple[float, float]
Size = tuple[int, int]

DEFAULT_LONG_SIDE_DEG = 30.0


class TrialConditions(dict[str, str]):
    def __missing__(self, name: str) -> str:
        raise KeyError(
            f"The trial has no condition '{name}'. Give it a column, spelt exactly so, in trials.csv or in the table "
            "for --conditions, and a place in the stage's reads_conditions if it has that"
        )


@dataclass(frozen=True)
class View:
    """A stimulus as stages see it. Points are (x, y) and sizes are (width, height).

    Whole coordinates are the centres of pixels, counted from zero at the top left.
    """

    size: Size
    """The stimulus, in its own pixels."""
    retina: Size
    """The grid that the stages work on."""
    pixels_per_degree: float
    """Stimulus pixels in one degree of visual angle."""
    padding_px: int = 0
    """Empty retina pixels that a solver adds on each side."""
    name: str = "array"
    """The file's name, or its path below the input folder."""
    device: str = "cpu"
    path: Path | None = None
    """The stimulus's file, from which a feature can find the files that belong to it. None for an array."""
    conditions: Mapping[str, str] = field(default_factory=dict, hash=False)
    """What is known of the trial, as text. `target` is the absolute path of a picture, or else words."""
    start: Point | None = None
    """Where on the retina the trial makes the gaze begin, if it does."""
    is_video: bool = False
    """The picture can change: it is a video, or is stepped live."""

    @property
    def shape(self) -> tuple[int, int]:
        """The retina as an array's shape: (rows, columns)."""
        return self.retina[1], self.retina[0]

    @property
    def center(self) -> Point:
        """The middle of the retina."""
        return (self.retina[0] - 1) / 2, (self.retina[1] - 1) / 2

    @property
    def scale(self) -> Point:
        """Stimulus pixels in one retina pixel, across and down."""
        return self.size[0] / self.retina[0], self.size[1] / self.retina[1]

    @property
    def retina_px_per_degree(self) -> Point:
        """Retina pixels in one degree, across and down. They differ when the retina stretches the stimulus."""
        across, down = self.scale
        return self.pixels_per_degree / across, self.pixels_per_degree / down

    def to_stimulus(self, x: float, y: float) -> Point:
        """A retina point in stimulus pixels, kept on the stimulus."""
        return _kept_on(x, self.retina[0], self.size[0]), _kept_on(y, self.retina[1], self.size[1])

    def to_retina(self, x: float, y: float) -> Point:
        """A stimulus point in retina pixels, kept on the retina."""
        return _kept_on(x, self.size[0], self.retina[0]), _kept_on(y, self.size[1], self.retina[1])


def default_pixels_per_degree(size: Size) -> float:
    """The geometry assumed when none is given, under which a larger copy of a photo is seen alike."""
    return max(size) / DEFAULT_LONG_SIDE_DEG


def fit_long_side(size: Size, long_side: int, smallest: int = 1) -> Size:
    """`size` scaled to that long side, in the same shape."""
    width, height = (max(smallest, math.floor(side * long_side / max(size) + 0.5)) for side in size)
    return width, height


def rescale[Positions: (float, NDArray[Any])](position: Positions, old_side: Any, new_side: Any) -> Positions:
    """Where a position on a side of so many pixels lies once that side is stretched. Arrays broadcast."""
    return (position + 0.5) * new_side / old_side - 0.5


def _kept_on(position: float, old_side: int, new_side: int) -> float:
    return min(max(rescale(position, old_side, new_side), 0.0), new_side - 1.0)
