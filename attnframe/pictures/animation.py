"""A film of one observer: stimulus, mass, potential and gaze side by side."""

from __future__ import annotations

import errno
import itertools
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from attnframe.core.maps import Pixels
from attnframe.core.view import Size
from attnframe.engine.observer import Cast
from attnframe.engine.scene import Scene
from attnframe.pictures.canvas import INK, WHITE, captioned, heat, panel_size, scaled, tile
from attnframe.pictures.scanpaths import COLOURS
from attnframe.spec.definition import Spec
from attnframe.stimuli.video import read_frames
from attnframe.support.errors import InputError

if TYPE_CHECKING:
    from attnframe.runs.result import Result

FRAMES_PER_S = 25
_TRAIL_FRAMES = 25


def write_animation(spec: Spec, result: Result, seed: int, path: Path) -> None:
    frames = _frames(spec, result, seed)
    first = next(frames)
    # Video codecs want even sides.
    height, width = (side - side % 2 for side in first.shape[:2])
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), FRAMES_PER_S, (width, height))
    try:
        for frame in itertools.chain([first], frames):
            writer.write(cv2.cvtColor(frame[:height, :width], cv2.COLOR_RGB2BGR))
    finally:
        writer.release()
    # The writer reports no failure, and writes its index last.
    try:
        next(read_frames(path))
    except InputError as error:
        raise OSError(errno.EIO, "The animation could not be written; is the disk full?", str(path.parent)) from error


def _frames(spec: Spec, result: Result, seed: int) -> Iterator[Pixels]:
    """Simulates observer 0 again, since no run keeps its fields."""
    view = result.view
    scene = Scene(spec, view)
    observer = Cast(spec, view, scene.sources, seed).observer(0)
    size = panel_size(view.size, 400)
    inhibition = np.zeros(view.shape, np.float32)
    trail: deque[list[int]] = deque(maxlen=_TRAIL_FRAMES)
    index = 0
    for span in scene.play(result.stimulus):
        photo = scaled(scene.frame.full, size)
        while (time_s := index / FRAMES_PER_S) < span.end_s:
            observer.run_to(span.mass, observer.tick_at(time_s))
            # A solver may keep the inhibition to itself, so the one shown follows the gaze frame by frame.
            if span.mass.inhibition and index:
                span.mass.inhibition.advance(inhibition, observer.xy, 1 / FRAMES_PER_S)
            trail.append(_on_panel(observer.xy, view.retina, size))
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
        observer.run_to(span.mass, observer.tick_at(span.end_s))
        observer.detect()


def _on_panel(xy: tuple[float, float], retina: Size, size: Size) -> list[int]:
    return [round((position + 0.5) * new / old - 0.5) for position, old, new in zip(xy, retina, size, strict=True)]
