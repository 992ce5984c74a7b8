"""One picture of a stimulus, in the forms that features ask for."""

import copy
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from attnframe.core.acuity import Blurs
from attnframe.core.maps import Map, Pixels, resample
from attnframe.core.scanpath import Fixation
from attnframe.core.view import Point, View


class Look(NamedTuple):
    """What a gaze-contingent feature knows of one observer."""

    gaze: Point
    fixations: tuple[Fixation, ...] = ()


class Frame:
    """What a feature sees. Each form is made on first use, shared by all features, and read-only."""

    def __init__(
        self, pixels: Pixels | Callable[[], Pixels], view: View, time_s: float = 0.0, previous: Frame | None = None
    ) -> None:
        self.view = view
        self.time_s = time_s
        """Seconds since the stimulus's onset."""
        self.previous: Frame | None = previous and previous._with(previous=None)
        """The frame before this one: None on a still and at the start of a video. It has no `previous` of its own."""
        self.index: int = previous.index + 1 if previous else 0
        """How many frames came before this one."""
        self.memory: dict[Hashable, Any] = previous.memory if previous else {}
        """What features keep from frame to frame of one viewing, each under a key of its own. See `remembers`."""
        self.prepared: Mapping[str, NDArray[Any]] = {}
        """What a gaze-contingent feature's `prepare` gave."""
        self._pixels = pixels
        self._forms: dict[str, Any] = {}
        self._look: Look | None = None

    @property
    def full(self) -> Pixels:
        """RGB at the stimulus's own resolution: uint8, [row, column, channel]."""
        return self._form("full", lambda: _read_only(self._pixels() if callable(self._pixels) else self._pixels))

    @property
    def rgb(self) -> Map:
        """RGB at the retina's size: float32 in 0..1, [row, column, channel]."""
        return self._form("rgb", lambda: self._on_retina(self.full))

    @property
    def grey(self) -> Map:
        """Brightness at the retina's size: float32 in 0..1."""
        return self._form("grey", lambda: self._on_retina(cv2.cvtColor(self.full, cv2.COLOR_RGB2GRAY)))

    @property
    def gaze(self) -> Point:
        """Where this observer's gaze rests, as (x, y) in retina pixels."""
        return self._own("gaze").gaze

    @property
    def fixations(self) -> tuple[Fixation, ...]:
        """Where it rested before, in order and in retina pixels. Each lasts until the next one begins."""
        return self._own("fixations").fixations

    @cached_property
    def foveated(self) -> Map:
        """`rgb` as it is resolved from `gaze`: more blurred with each degree of eccentricity."""
        gaze = self._own("foveated").gaze
        return _read_only(self._form("rgb blurs", lambda: Blurs(self.rgb, self.view)).seen_from(gaze))

    @cached_property
    def foveated_grey(self) -> Map:
        """The same of `grey`."""
        gaze = self._own("foveated_grey").gaze
        return _read_only(self._form("grey blurs", lambda: Blurs(self.grey, self.view)).seen_from(gaze))

    def at(self, time_s: float) -> Frame:
        """The same still at a later time."""
        return self._with(time_s=time_s)

    def seen(self, look: Look, prepared: Mapping[str, NDArray[Any]]) -> Frame:
        """This frame as one observer sees it, and the one before from the same gaze."""
        return self._with(_look=look, prepared=prepared, previous=self.previous and self.previous.seen(look, {}))

    def _with(self, **changes: Any) -> Frame:
        """A copy that shares the forms, also those that are still to be made."""
        other = copy.copy(self)
        vars(other).update(changes)
        return other

    def _form[Form](self, name: str, make: Callable[[], Form]) -> Form:
        if name not in self._forms:
            self._forms[name] = make()
        return self._forms[name]

    def _own(self, name: str) -> Look:
        if self._look is None:
            raise AttributeError(
                f"frame.{name} differs between observers, and this map is shared by all of them. "
                "Set gaze_contingent = True on the feature's class, and read it in compute"
            )
        return self._look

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
