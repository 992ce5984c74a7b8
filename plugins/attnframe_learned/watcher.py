"""The priority map of a video, from the frames that have been shown so far."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from attnframe import Map, Size, torch_threads
from attnframe_learned.ensemble import Ensemble
from attnframe_learned.motion_cues import MotionCues

RATE_HZ = 10
"""The frames a second that the motion network was trained on."""
PASS_EVERY_S = 0.6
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
        self._begun_s, self._steps_taken = -math.inf, 0
        self._density: Map

    def density(self, rgb: NDArray[np.uint8], time_s: float) -> Map:
        if (dt := time_s - self._cues.time_s) > 0:
            with torch_threads():
                now = self._ensemble.moment(self.planes(rgb, time_s))
            self._density = now if self._cues.shot_s == 0 else lagging(self._density, now, dt)
        return self._density

    def planes(self, rgb: NDArray[np.uint8], time_s: float) -> Map:
        """What the motion network is told of this next frame."""
        is_first, is_new_shot = self._begun_s == -math.inf, self._cues.see(rgb, time_s)
        if not is_new_shot:
            self._go_on(time_s - self._begun_s)
        if is_new_shot or time_s - self._begun_s > PASS_EVERY_S - 0.5 / RATE_HZ:
            self._cues.mark()
            self._pass, self._begun_s, self._steps_taken = self._ensemble.predict_in_steps(rgb), time_s, 0
            # The viewing begins when its first map is there.
            self._go_on(PASS_LASTS_S if is_first else 0)
        return self._cues.planes()

    def _go_on(self, elapsed_s: float) -> None:
        """The blocks are shared among the frames of the pass, and the readouts have its last frame to themselves."""
        blocks, interval_s = self._ensemble.design.blocks, 1 / RATE_HZ
        is_over = elapsed_s > PASS_LASTS_S - interval_s / 2
        due = blocks + 1 if is_over else min(round(blocks * (elapsed_s + interval_s) / PASS_LASTS_S), blocks)
        for densities in itertools.islice(self._pass, max(due - self._steps_taken, 0)):
            if densities is not None:
                self._cues.add_still(densities)
        self._steps_taken = due
