"""The still pictures of a result."""

import itertools
import math
from collections.abc import Mapping

import numpy as np

from attnframe.core.maps import Pixels
from attnframe.engine.scene import Scene
from attnframe.engine.simulation import Outcome
from attnframe.pictures.canvas import captioned, heat, panel_size, scaled, tile, widened
from attnframe.pictures.scanpaths import COLOURS, during, mark_points, mark_scanpaths, timeline
from attnframe.spec.definition import Spec

_VIDEO_WINDOWS = 6
_LONGEST_WINDOW_S = 2.0
_MOST_MASSES = 4
_NARROWEST_TIMELINE_PX = 400


def scanpath_sheet(result: Outcome) -> Pixels:
    if result.stimulus.is_video:
        return _video_sheet(result)
    return tile(scanpath_panels(result), columns=2)


def scanpath_panels(result: Outcome, prefix: str = "") -> list[Pixels]:
    """The first observer alone, where every mark can be read, and then as many as there are colours."""
    size, count = result.view.size, len(result.scanpaths)
    photo = scaled(result.stimulus.picture(), panel_size(size, 640))
    groups = {"observer 0: order and duration": result.scanpaths[:1]}
    if count > 1:
        shown = f"{count} observers" if count <= len(COLOURS) else f"{len(COLOURS)} of {count} observers"
        groups[f"{shown}: disc area is duration"] = result.scanpaths[: len(COLOURS)]
    panels = []
    for caption, scanpaths in groups.items():
        mark_scanpaths(panel := photo.copy(), size, scanpaths)
        strip = timeline(scanpaths, result.duration_s, max(panel.shape[1], _NARROWEST_TIMELINE_PX))
        panels.append(captioned(np.vstack([widened(panel, strip.shape[1]), strip]), prefix + caption))
    return panels


def maps_sheet(spec: Spec, result: Outcome) -> Pixels:
    """Each feature and each mass of the viewing over the picture. Of a video, those at 1 s or half way."""
    scene = Scene(spec, result.view)
    size = panel_size(result.view.size, 400)
    spans = scene.play(result.stimulus)
    if result.stimulus.is_video:
        shown = [next(span for span in spans if span.end_s > min(1.0, result.duration_s / 2))]
    else:
        shown = list(itertools.islice(spans, _MOST_MASSES))
    photo = scaled(scene.frame.full, size)
    panels = [captioned(photo, "stimulus")]
    for name, values in scene.maps.items():
        share = f": {result.contributions.get(name, 0):.0%} of the mass" if result.contributions else ""
        panels.append(captioned(heat(values, size, photo), name + share))
    for mass, start_s, end_s, *_ in shown:
        panels.append(captioned(heat(mass.array(), size, photo), f"mass, {start_s:.3g} to {end_s:.3g} s"))
    return tile(panels, columns=3 if len(panels) in (5, 6, 9) else 4)


def contact_sheet(results: Mapping[str, Outcome], columns: int) -> Pixels:
    """One stimulus under several settings: every observer's fixations as dots, and the first one's scanpath."""
    first = next(iter(results.values()))
    stimulus, size = first.stimulus, first.view.size
    middle_s = first.duration_s / 2 if stimulus.is_video else 0.0
    window = (middle_s - _LONGEST_WINDOW_S / 2, middle_s + _LONGEST_WINDOW_S / 2) if middle_s else (0.0, math.inf)
    photo = scaled(stimulus.picture(middle_s), panel_size(size, 480 if len(results) <= 24 else 280))
    panels = []
    for label, result in results.items():
        inside, numbers = during(result.scanpaths, *window)
        mark_points(panel := photo.copy(), size, np.concatenate(inside))
        mark_scanpaths(panel, size, inside[:1], numbers)
        panels.append(captioned(panel, label))
    return tile(panels, columns)


def _video_sheet(result: Outcome) -> Pixels:
    """Fixations mean little over one frame, so each window of time has its own."""
    size = panel_size(result.view.size, 560)
    step_s = result.duration_s / _VIDEO_WINDOWS
    panels = []
    for start_s in np.arange(_VIDEO_WINDOWS) * step_s:
        end_s = start_s + min(step_s, _LONGEST_WINDOW_S)
        panel = scaled(result.stimulus.picture((start_s + end_s) / 2), size)
        mark_scanpaths(panel, result.view.size, *during(result.scanpaths[: len(COLOURS)], start_s, end_s))
        panels.append(captioned(panel, f"{start_s:.1f} to {end_s:.1f} s"))
    return tile(panels, columns=3)
