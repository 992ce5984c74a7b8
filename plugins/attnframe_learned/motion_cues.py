"""What the motion network is told of a video: how it moves, and the still's map carried along with it."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from attnframe import Map, Size, blur, resample
from attnframe_learned.backbone import patch_grid

type Plane = NDArray[Any]

CELLS = 3072
PLANES = 14
LATE, USUAL, EARLY = STILL_PLANES = (0, 1, 2)
"""The planes that hold a quarter of the log of a still's priority."""
SHOT_AGE = slice(12, 14)
"""Those that are level, and fade from 1 as a shot goes on."""

_FLOW_PX_PER_CELL = 3
_SMALLEST_SIDE_CELLS = 16
# What the flow leaves unexplained, as a share of the frames' contrast, was below 0.8 within the shots of the training
# clips, and above 0.86 between them. Flashes must not count as cut after cut, or no still's map would ever be finished.
_CUT_SHARE, _SHORTEST_SHOT_S = 0.82, 0.45
_FAST_S, _SLOW_S = 0.4, 2.0


class MotionCues:
    """Takes frames in order, at any rate. All that it carries moves with the optical flow."""

    def __init__(self, size: Size) -> None:
        columns, rows = (max(side, _SMALLEST_SIDE_CELLS) for side in patch_grid(size, CELLS))
        self._cells = columns, rows
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)
        self._places = _places(self._cells)
        self._fine_places = _places((columns * _FLOW_PX_PER_CELL, rows * _FLOW_PX_PER_CELL))
        self._grey: Plane | None = None
        self.time_s = self._onset_s = -math.inf

    def see(self, rgb: NDArray[np.uint8], time_s: float) -> bool:
        """Returns whether a new shot begins."""
        before, dt = self._grey, time_s - self.time_s
        self._grey, self.time_s = self._small_grey(rgb), time_s
        if before is not None:
            back = self._flow.calc(self._grey, before, None)  # type: ignore[call-overload]
            unexplained = cv2.absdiff(self._grey, _moved(before, self._fine_places + back))
            if self.shot_s < _SHORTEST_SHOT_S or not _is_cut(before, self._grey, unexplained):
                shift = resample(back, self._cells) / np.float32(_FLOW_PX_PER_CELL)
                self._follow(shift, cv2.absdiff(self._grey, before), unexplained, dt)
                return False
        self._onset_s, self._stills_seen = time_s, 0
        self._stills = np.ones((*self._places.shape[:2], len(STILL_PLANES)), np.float32)
        self._stirs: Plane = np.zeros((*self._places.shape[:2], 4), np.float32)
        self._lately, self._long_since = self._stirs[..., :3].copy(), self._stirs[..., 0].copy()
        self._own_motion = np.zeros_like(self._places)
        self.mark()
        return True

    @property
    def shot_s(self) -> float:
        """The time since the shot began."""
        return self.time_s - self._onset_s

    def mark(self) -> None:
        """The next still's map will be of the present frame."""
        self._origins = self._places

    def add_still(self, densities: Map) -> None:
        """[phase, row, column], of the frame that was marked."""
        early, middle, late = (_moved(resample(each, self._cells), self._origins) for each in densities)
        early, late = (each / each.mean() for each in (early, middle + late))
        self._stills_seen += 1
        usual = self._stills[..., USUAL] + (late - self._stills[..., USUAL]) / min(self._stills_seen, 3)
        self._stills = np.dstack([late, usual, early])

    def planes(self) -> Map:
        """[PLANES, row, column], each of order 1."""
        stills = np.log(self._stills + 0.01) / 4
        slope_y, slope_x = np.gradient(blur(np.ascontiguousarray(stills[..., LATE]), (1.5, 1.5)))
        ahead = np.tanh(slope_x * self._own_motion[..., 0] + slope_y * self._own_motion[..., 1])
        level = np.ones_like(ahead)
        return np.array(
            [
                *np.moveaxis(np.dstack([stills, self._stirs, self._lately]), 2, 0),
                self._long_since,
                ahead,
                *(level * math.exp(-self.shot_s / fading_s) for fading_s in (_FAST_S, _SLOW_S)),
            ],
            np.float32,
        )

    def _follow(self, shift: Map, change: Plane, unexplained: Plane, dt: float) -> None:
        sources = self._places + shift
        self._origins, self._stills = _moved(self._origins, sources), _moved(self._stills, sources)
        motion = shift / np.float32(-dt)
        # Most of a frame moves with the camera.
        self._own_motion = motion - np.median(motion[::2, ::2], axis=(0, 1))
        speeds = [np.hypot(each[..., 0], each[..., 1]) for each in (self._own_motion, motion)]
        changes = [resample(each.astype(np.float32), self._cells) / 2 for each in (change, unexplained)]
        self._stirs = np.log1p(np.dstack([speeds[0], *changes, speeds[1]])) / 2
        self._lately = _moved(self._lately, sources)
        self._lately += -math.expm1(-dt / _FAST_S) * (self._stirs[..., :3] - self._lately)
        self._long_since += -math.expm1(-dt / _SLOW_S) * (self._stirs[..., 1] - self._long_since)

    def _small_grey(self, rgb: NDArray[np.uint8]) -> Plane:
        grey, (rows, columns) = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), self._fine_places.shape[:2]
        # Halving is far faster than averaging over areas.
        while grey.shape[0] >= 2 * rows and grey.shape[1] >= 2 * columns:
            grey = cv2.pyrDown(grey)
        return resample(grey, (columns, rows))


def _is_cut(before: Plane, now: Plane, unexplained: Plane) -> bool:
    contrast = sum(float(cv2.meanStdDev(each)[1][0, 0]) for each in (before, now)) / 2
    return math.sqrt(np.square(unexplained, dtype=np.float32).mean()) > _CUT_SHARE * (contrast + 4)


def _places(size: Size) -> Plane:
    """[row, column, (x, y)]"""
    return np.dstack(tuple(np.indices(size[::-1], np.float32)[::-1]))


def _moved(values: Plane, sources: Plane) -> Plane:
    return cv2.remap(values, sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
