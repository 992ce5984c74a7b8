"""What changes during a run: each observer's field, gaze and fixation detector. Points are in retina pixels."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attnframe.core.maps import Map
from attnframe.core.mass import Mass
from attnframe.core.scanpath import Fixation
from attnframe.core.view import Point

Patch = tuple[Map, int, int]
"""(values, left, top): a C-ordered float32 window whose [0, 0] is the retina's pixel (left, top)."""
Move = tuple[float, float, float]
"""(x, y, until_s): where the gaze is, and when it moves next. The engine rounds that time to a later tick."""
Sample = tuple[float, float, float]
"""(time_s, x, y): the gaze rests there until the next sample. NaN marks a missing position."""


class Field(ABC):
    """One observer's potential."""

    @abstractmethod
    def advance(self, mass: Mass, gaze: Point, dt: float) -> None:
        """Move on by `dt` seconds, during which the gaze rested at `gaze`."""

    @abstractmethod
    def map(self) -> Map:
        """The potential over the whole retina, without padding. Valid until the next `advance`, and not to be
        written to. A field may return the same array again only while its values are the same."""

    def patch(self, x: float, y: float, radius: int) -> Patch:
        """A window that holds at least `radius` pixels on each side of the pixel nearest to (x, y).

        It may be larger, and reach beyond the retina. Valid until the next call on this field.
        """
        values = self.map()
        left, top = round(x) - radius, round(y) - radius
        side = np.arange(2 * radius + 1)
        window = values.take(top + side, axis=0, mode="clip").take(left + side, axis=1, mode="clip")
        return np.ascontiguousarray(window, dtype=np.float32), left, top


class Gaze(ABC):
    """One observer's eye."""

    @abstractmethod
    def begin(self, field: Field) -> Move:
        """The position at the onset: `view.start` if there is one, which the engine otherwise imposes."""

    @abstractmethod
    def step(self, field: Field, time_s: float) -> Move:
        """The position at `time_s`, up to which the field has advanced."""

    @abstractmethod
    def impose(self, x: float, y: float, time_s: float) -> None:
        """Take a position from outside, such as a human's, in place of `begin` or `step`."""

    def log_density(self, field: Field, time_s: float) -> NDArray[Any]:
        """The natural log of the probability that a `step` now lands in each cell of an even grid on the retina."""
        raise NotImplementedError


class Detector(ABC):
    """Finds the fixations in one trace. They are returned in retina pixels, and the engine converts them."""

    @abstractmethod
    def feed(self, samples: Sequence[Sample]) -> list[Fixation]:
        """The fixations that these next samples complete. How a trace is cut into calls must not matter."""

    def feed_array(self, samples: NDArray[np.float64]) -> list[Fixation]:
        """`feed`, for samples that come as the rows of an array. A compiled detector can take them as they are."""
        return self.feed(list(zip(*samples.T.tolist(), strict=True)))

    @abstractmethod
    def finish(self, end_s: float) -> list[Fixation]:
        """The fixation that is still open when the viewing ends, if there is one."""
