"""A film of one observer: stimulus, mass, potential and gaze side by side."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from attnframe.core.maps import Pixels
from attnframe.engine.scene import Scene
from attnframe.engine.simulation import Outcome
from attnframe.engine.stepper import Stepper
from attnframe.pictures.canvas import INK, WHITE, captioned, heat, panel_size, scaled, tile
from attnframe.pictures.film import write_film
from attnframe.pictures.scanpaths import COLOURS, on_panel
from attnframe.spec.definition import Spec

FRAMES_PER_S = 25
_TRAIL_FRAMES = 25


def write_animation(spec: Spec, result: Outcome, seed: int, path: Path) -> None:
    write_film(_frames(spec, result, seed), FRAMES_PER_S, path)


def _frames(spec: Spec, result: Outcome, seed: int) -> Iterator[Pixels]:
    """Simulates observer 0 again, since no run keeps its fields."""
    view = result.view
    scene = Scene(spec, view)
    stepper = Stepper(spec, view, seed)
    (observer,) = stepper.observers
    size = panel_size(view.size, 400)
    inhibition = np.zeros(view.shape, np.float32)
    trail: deque[list[int]] = deque(maxlen=_TRAIL_FRAMES)
    index = 0
    for span in scene.play(result.stimulus):
        photo = scaled(scene.frame.full, size)
        while (time_s := index / FRAMES_PER_S) < span.end_s:
            stepper.advance(span, time_s)
            # A solver may keep the inhibition to itself, so the one shown follows the gaze frame by frame.
            if span.mass.inhibition and index:
                span.mass.inhibition.advance(inhibition, observer.xy, 1 / FRAMES_PER_S)
            trail.append(on_panel(np.array([observer.xy]), view.retina, photo)[0].tolist())
            panels = {
                "mass": heat(span.mass.inhibited(inhibition).array(), size),
                "potential": heat(observer.field.map(), size),
                "gaze": photo.copy(),
            }
            cv2.polylines(panels["gaze"], [np.array(trail, np.int32)], False, COLOURS[0], 2, cv2.LINE_AA)
            for panel in panels.values():
                cv2.circle(panel, trail[-1], 9, INK, 4, cv2.LINE_AA)
                cv2.circle(panel, trail[-1], 9, WHITE, 2, cv2.LINE_AA)
            named = {f"stimulus, {time_s:.2f} s": photo, **panels}
            yield tile([captioned(panel, name) for name, panel in named.items()], columns=4)
            index += 1
        stepper.advance(span, span.end_s)
