"""One observer, stepped by hand: for a webcam, a foveated network or a replay of human gaze."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from attnframe.core.maps import Map, Pixels
from attnframe.core.scanpath import Fixation
from attnframe.core.view import Point, View
from attnframe.engine.faults import call
from attnframe.engine.observer import Observer
from attnframe.engine.scene import Scene, Span
from attnframe.engine.stepper import Stepper
from attnframe.spec.definition import Spec
from attnframe.stimuli.images import from_array
from attnframe.support import threads
from attnframe.support.errors import AttnframeError, InputError, UsageError
from attnframe.support.limits import MAX_DURATION_S


@dataclass(frozen=True)
class Step:
    """The state at the moment that a frame appears."""

    time_s: float
    """Seconds since the first step."""
    xy: Point
    """The gaze, in the frame's pixels."""
    fixations: tuple[Fixation, ...]
    """All that have ended so far."""
    _observer: Observer = field(repr=False)
    _tick: int = field(repr=False)
    _span: Span = field(repr=False)

    @cached_property
    def potential(self) -> Map:
        """The potential on the retina: with this frame's mass, if it follows from the present mass alone.

        It is computed on request, so ask before the next step.
        """
        if self._observer.tick != self._tick:
            raise UsageError("This step's potential is gone. Read step.potential before taking the next step.")
        self._observer.notice(self._span)
        return self._observer.potential()


class Live:
    """Made by `Pipeline.start`. It has no time limit, and keeps nothing of the past but the fixations."""

    def __init__(self, spec: Spec, view: View, seed: int, observer: int) -> None:
        self.view = view
        self._scene = Scene(spec, view)
        self._stepper = Stepper(spec, view, seed, [observer])
        (self._observer,) = self._stepper.observers
        self._continuous = spec.gaze.continuous
        self._origin_s: float | None = None
        self._finished = False
        for feature in spec.weighed_features.values():
            # The caller may supply this feature's maps. If not, its first frame fails in the same way.
            with suppress(AttnframeError):
                call(feature, view, feature.warm_up, view)

    def step(
        self, rgb: Any = None, *, time_s: float, maps: Mapping[str, Any] | None = None, gaze: Point | None = None
    ) -> Step:
        """Simulate up to `time_s` on the frame before, then show this one.

        Args:
            rgb: The frame: uint8, or floats in 0..1. It may be left out if `maps` supplies every feature.
            time_s: On any clock. The first step is the onset.
            maps: Maps by feature name, which stand in for those features on this frame.
            gaze: Imposes a position. The gaze rests where it was until now, and is then put there.
        """
        pixels = _no_picture if rgb is None else self._pixels(rgb)
        if gaze is not None and not (len(gaze) == 2 and all(map(math.isfinite, gaze))):
            raise InputError(f"gaze should be a finite (x, y), not {gaze}. Through a blink, repeat the last position.")
        scene, observer = self._scene, self._observer
        # All that can be refused is checked before the clock moves.
        elapsed_s, supplied = self._elapsed_s(time_s), scene.finished_maps(maps or {})
        if rgb is None and (missing := scene.due(elapsed_s) - supplied.keys()):
            raise InputError(f"The feature '{min(missing)}' needs the frame. Pass rgb, or supply it in maps.")
        if gaze is None:
            observer.release()
        else:
            xy = self.view.to_retina(float(gaze[0]), float(gaze[1]))
            # To a jumping gaze, each position that is imposed is a new fixation.
            lands = self._continuous or xy != observer.xy or not observer.begun
            observer.lead([(observer.tick_at(elapsed_s), xy)] if lands else [])
        self._advance(elapsed_s)
        scene.present(pixels, supplied)
        self._origin_s = time_s if self._origin_s is None else self._origin_s
        if not observer.begun:
            self._stepper.advance(scene.span(0), 0)
        position = self.view.to_stimulus(*observer.xy)
        return Step(
            scene.time_s, position, tuple(observer.fixations), observer, observer.tick, scene.span(scene.time_s)
        )

    def finish(self) -> tuple[Fixation, ...]:
        """Let the last frame stand as long as the one before it, and return all fixations, the open one too.

        A gaze that the last step imposed stays where it was put.
        """
        if not self._finished and self._origin_s is not None:
            self._advance(self._scene.frame_end_s)
            self._stepper.finish(self._scene.time_s)
        self._finished = True
        return tuple(self._observer.fixations)

    def _advance(self, until_s: float) -> None:
        with threads.serial_blas():
            for span in self._scene.spans(until_s):
                self._stepper.advance(span, span.end_s)

    def _elapsed_s(self, time_s: float) -> float:
        if self._finished:
            raise UsageError("This viewing has finished. Start another with pipeline.start.")
        if not math.isfinite(time_s):
            raise InputError(f"time_s should be a finite number of seconds, not {time_s}.")
        if self._origin_s is None:
            return 0.0
        elapsed_s = round(time_s - self._origin_s, 6)
        if not 0 < elapsed_s - self._scene.frame.time_s <= MAX_DURATION_S:
            raise InputError(
                f"time_s should grow from step to step, by at most {MAX_DURATION_S} s, "
                f"but went from {self._origin_s + self._scene.frame.time_s} to {time_s}."
            )
        return elapsed_s

    def _pixels(self, rgb: Any) -> Pixels:
        pixels = from_array(rgb, "The frame")
        if pixels.shape[1::-1] != self.view.size:
            raise InputError(
                f"The frame is {pixels.shape[1]} wide and {pixels.shape[0]} high, "
                f"but this viewing was started with size={self.view.size}, as (width, height)."
            )
        return pixels


def _no_picture() -> Pixels:
    raise InputError("A feature needs the frame before this one, and that step was given no rgb.")
