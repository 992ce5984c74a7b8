"""The priority map of a video, from the frames that have been shown so far."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from attnframe import Map, Size, torch_threads
from attnframe_learned.ensemble import Ensemble
from attnframe_learned.motion_cues import MotionCues

RATE_HZ = 10
"""Moments a second, each of which has a map of its own."""
PASS_EVERY_S = 0.7
PASS_LASTS_S = 0.3
"""A pass of the backbone is spread over this much of the video, about a person's reaction time, so that no frame waits
long for it. It goes by the video's clock and not the machine's, so that the maps are the same everywhere."""

_LAG_S = 0.15


def lagging(before: Map, now: Map, dt: float) -> Map:
    """The gaze takes a moment to follow what the frames say."""
    return now + np.float32(math.exp(-dt / _LAG_S)) * (before - now)


class Watcher:
    """The backbone sees a frame now and then, and at each cut. In between, its map moves with the optical flow."""

    def __init__(self, ensemble: Ensemble, size: Size) -> None:
        self._ensemble, self._cues = ensemble, MotionCues(size)
        self._pass: Iterator[Map | None] = iter(())
        self._time_s = self._begun_s = -math.inf
        self._steps_taken = self._next_moment = 0
        self._density: Map

    def density(self, rgb: NDArray[np.uint8], time_s: float) -> Map:
        """Of the latest moment. It may be asked more than once for a frame."""
        if time_s > self._time_s:
            dt = time_s - self._cues.time_s
            with torch_threads():
                if (planes := self.see(rgb, time_s)) is not None:
                    now = self._ensemble.moment(planes)
                    self._density = now if self._cues.shot_s == 0 else lagging(self._density, now, dt)
                    self._density.flags.writeable = False
        return self._density

    def see(self, rgb: NDArray[np.uint8], time_s: float) -> Map | None:
        """Takes the next frame. If a new moment begins with it, returns what the motion network is told."""
        interval_s, self._time_s = time_s - self._time_s, time_s
        if (moment := math.floor((time_s + 1e-6) * RATE_HZ)) < self._next_moment:
            self._go_on(interval_s)
            return None
        self._next_moment = moment + 1
        is_new_shot, elapsed_s = self._cues.see(rgb, time_s), time_s - self._begun_s + 0.5 / RATE_HZ
        if not is_new_shot and elapsed_s > PASS_LASTS_S:
            self._finish()
        if is_new_shot or elapsed_s > PASS_EVERY_S:
            self._cues.mark()
            self._pass, self._begun_s, self._steps_taken = self._ensemble.predict_in_steps(rgb), time_s, 0
        # The viewing begins when its first map is there.
        if interval_s == math.inf:
            self._finish()
        else:
            self._go_on(interval_s)
        return self._cues.planes()

    def _go_on(self, interval_s: float) -> None:
        """Takes this frame's share of the backbone's blocks."""
        share = min((self._time_s - self._begun_s + interval_s) / PASS_LASTS_S, 1)
        while self._steps_taken < int(share * self._ensemble.design.blocks):
            next(self._pass, None)
            self._steps_taken += 1

    def _finish(self) -> None:
        for densities in self._pass:
            if densities is not None:
                self._cues.add_still(densities)
