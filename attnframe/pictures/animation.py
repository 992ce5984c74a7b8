"""One observer as time goes by: the stages at a moment, and a film of them beside the stimulus and the gaze."""

import itertools
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from attnframe.core.maps import Pixels
from attnframe.core.view import Size
from attnframe.engine.playback import Playback
from attnframe.engine.scene import Scene
from attnframe.engine.simulation import Outcome
from attnframe.pictures.canvas import INK, WHITE, captioned, heat, panel_size, scaled, tile
from attnframe.pictures.film import write_film
from attnframe.pictures.scanpaths import COLOURS, on_panel
from attnframe.spec.definition import Spec

FRAMES_PER_S = 25
_TRAIL_FRAMES = 25


def write_animation(spec: Spec, result: Outcome, seed: int, path: Path) -> None:
    write_film(_frames(spec, result, seed), path)


def field_panels(playback: Playback, size: Size) -> dict[str, Pixels]:
    """The mass as the observer sees it now, and its potential."""
    fields = {"mass": playback.mass.inhibited(playback.inhibition).array(), "potential": playback.observer.potential()}
    return {name: mark_gaze(heat(values, size), playback) for name, values in fields.items()}


def mark_gaze(panel: Pixels, playback: Playback) -> Pixels:
    point = _gaze_on(panel, playback)
    cv2.circle(panel, point, 9, INK, 4, cv2.LINE_AA)
    cv2.circle(panel, point, 9, WHITE, 2, cv2.LINE_AA)
    return panel


def _gaze_on(panel: Pixels, playback: Playback) -> list[int]:
    return on_panel(np.array([playback.observer.xy]), playback.scene.view.retina, panel)[0].tolist()


def _frames(spec: Spec, result: Outcome, seed: int) -> Iterator[tuple[Pixels, float]]:
    playback = Playback(spec, Scene(spec, result.view), result.stimulus, seed)
    size = panel_size(result.view.size, 400)
    trail: deque[list[int]] = deque(maxlen=_TRAIL_FRAMES)
    times_s = (index / FRAMES_PER_S for index in itertools.count())
    shown = None
    for time_s in itertools.takewhile(lambda time_s: time_s < result.duration_s, times_s):
        playback.advance(time_s)
        if playback.scene.frame is not shown:
            shown = playback.scene.frame
            photo = scaled(shown.full, size)
        trail.append(_gaze_on(gaze := photo.copy(), playback))
        cv2.polylines(gaze, [np.array(trail, np.int32)], False, COLOURS[0], 2, cv2.LINE_AA)
        named = {f"stimulus, {time_s:.2f} s": photo, **field_panels(playback, size), "gaze": mark_gaze(gaze, playback)}
        yield tile([captioned(panel, name) for name, panel in named.items()], columns=4), time_s
