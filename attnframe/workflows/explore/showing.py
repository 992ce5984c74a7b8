"""One pipeline's finished simulation of one stimulus, and its pictures at any moment."""

import base64
import math
import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from attnframe.core.maps import Pixels
from attnframe.core.scanpath import Scanpath
from attnframe.core.states import Sample
from attnframe.engine.playback import Playback
from attnframe.engine.reuse import SpecKey
from attnframe.engine.simulation import Outcome, simulate
from attnframe.pictures.animation import field_panels, mark_gaze
from attnframe.pictures.canvas import encode, heat, panel_size, scaled
from attnframe.pictures.scanpaths import COLOURS, discs, during, mark_points, mark_scanpaths
from attnframe.runs.pipeline import Pipeline
from attnframe.runs.result import Result
from attnframe.support.progress import Listener
from attnframe.workflows.explore.memory import Memory, Reel, Scenes
from attnframe.workflows.explore.sources import sources_at

_PANEL_PX = 340
# On video, a fixation stays in the picture for this long after it is over.
_TRAIL_S = 1.5


class Showing:
    def __init__(self, pipeline: Pipeline, reel: Reel, seed: int, memory: Memory, report: Listener) -> None:
        self.pipeline, self.reel, self.seed = pipeline, reel, seed
        spec, view = pipeline.spec, pipeline.view(reel.stimulus)
        report("Preparing the stages", None)
        self._scenes = Scenes(spec, view, reel.digest, memory)
        key = SpecKey.of(spec).on(spec, reel.stimulus, view, seed)
        done = memory.remember(key, lambda: self._simulate(report)) if key else self._simulate(report)
        self.result = Result(**vars(done), saliency_settings=spec.saliency)
        self._playback: Playback | None = None
        self._lock = threading.Lock()

    def moment(self, time_s: float, observer: int, together: bool) -> dict[str, Any]:
        """The pictures of one observer's stages, and of the scanpaths so far: of that one, or of all `together`."""
        scanpaths, view = self.result.scanpaths, self.result.view
        observer, size = min(observer, len(scanpaths) - 1), panel_size(view.size, _PANEL_PX)
        picture = self.reel.picture(time_s)
        photo = scaled(picture, size)
        with self._lock:
            playback = self._played_to(time_s, observer)
            totals = playback.mass.totals
            panels = [
                _panel(name, heat(values, size, photo), _share(totals.get(name, 0), sum(totals.values())))
                for name, values in playback.maps.items()
            ]
            panels += [_panel(name, panel) for name, panel in field_panels(playback, size).items()]
            owners = range(min(len(scanpaths), len(COLOURS))) if together else range(observer, observer + 1)
            mark_so_far(picture, self.reel, scanpaths, owners, time_s)
            # During a fixation its disc shows where the gaze is, and a ring would hide the number.
            (resting,), _ = during(scanpaths[observer : observer + 1], time_s, time_s + 1e-6)
            if time_s < self.result.duration_s and not len(resting):
                mark_gaze(picture, playback)
        panels.append(_panel("saliency map", heat(self._saliency, size, photo)))
        return {"image": as_url(picture), "panels": panels, "targets": self._targets(owners, time_s)}

    def sources(self, observer: int, index: int) -> dict[str, Any]:
        """What made the mass at a fixation when it began."""
        x, y, onset_s, _ = self.result.scanpaths[observer][index].tolist()
        playback = self._new_playback(observer)
        playback.advance(onset_s)
        return sources_at(playback, self.pipeline.spec.mass, self.result.view.to_retina(x, y))

    @cached_property
    def _saliency(self) -> Any:
        return self.result.saliency(panel_size(self.result.view.size, _PANEL_PX))

    def _simulate(self, report: Listener) -> Outcome:
        spec, stimulus = self.pipeline.spec, self.reel.stimulus
        names = {id(feature): name for name, feature in spec.features.items()}

        def before_computing(feature: object) -> None:
            if not scene.time_s:
                report(f"Computing {names[id(feature)]}", None)

        def follow(observer: int, samples: list[Sample]) -> None:
            played = samples[-1][0] / (self.reel.times_s[-1] or 1)
            report("Simulating", played if stimulus.is_video else (observer + 1) / spec.observers)

        scene = self._scenes.new(before_computing)
        return simulate(spec, stimulus, self._scenes.view, self.seed, follow, scene)

    def _new_playback(self, observer: int) -> Playback:
        return Playback(self.pipeline.spec, self._scenes.new(), self.reel.stimulus, self.seed, observer)

    def _played_to(self, time_s: float, observer: int) -> Playback:
        playback, self._playback = self._playback, None
        if playback is None or playback.observer.number != observer or playback.time_s > time_s:
            playback = self._new_playback(observer)
        playback.advance(time_s)
        self._playback = playback
        return playback

    def _targets(self, owners: range, time_s: float) -> list[dict[str, Any]]:
        """Where the fixations can be clicked, as shares of the picture. A lone observer's coming ones count too."""
        scanpaths, (width, height) = self.result.scanpaths, self.reel.size
        start_s, end_s = _window(self.reel, time_s)
        ahead_s = math.inf if len(owners) == 1 and not self.reel.stimulus.is_video else end_s
        inside, numbers = during([scanpaths[owner] for owner in owners], start_s, ahead_s)
        return [
            {
                "observer": owners[disc.owner],
                "index": disc.number - 1,
                "circle": [(disc.x + 0.5) / width, (disc.y + 0.5) / height, disc.radius / width],
                "coming": bool(scanpaths[owners[disc.owner]][disc.number - 1, 2] >= end_s),
            }
            for disc in discs(inside, self.result.view.size, self.reel.size, numbers)
        ]


def mark_so_far(picture: Pixels, reel: Reel, scanpaths: Sequence[Scanpath], owners: range, time_s: float) -> None:
    """The scanpaths of the `owners` up to that time, and the others' fixations as dots."""
    inside, numbers = during(scanpaths, *_window(reel, time_s))
    if others := [path for owner, path in enumerate(inside) if owner not in owners]:
        mark_points(picture, reel.stimulus.size, np.concatenate(others))
    mark_scanpaths(picture, reel.stimulus.size, [inside[each] for each in owners], [numbers[each] for each in owners])


def as_url(picture: Pixels) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(encode(picture, ".jpg")).decode()


def _window(reel: Reel, time_s: float) -> tuple[float, float]:
    return time_s - _TRAIL_S if reel.stimulus.is_video else -math.inf, time_s + 1e-6


def _panel(name: str, picture: Pixels, note: str = "") -> dict[str, str]:
    return {"name": name, "image": as_url(picture), "note": note}


def _share(part: float, whole: float) -> str:
    return f"{part / whole:.0%} of mass" if whole else ""
