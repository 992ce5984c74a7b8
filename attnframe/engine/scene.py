"""The half of a simulation that all observers share: frames in, mass out."""

import functools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from attnframe.core.frame import Frame, Look
from attnframe.core.maps import Map, Pixels, as_array
from attnframe.core.mass import Mass
from attnframe.core.stages import FeatureProducer, MassAssembler
from attnframe.core.view import View
from attnframe.engine.faults import call, fault
from attnframe.engine.features import compute_map, finish_map, map_problem, prepare
from attnframe.spec.definition import Spec
from attnframe.stimuli import Stimulus, video
from attnframe.support.errors import InputError, suggest
from attnframe.support.store import Arrays

Picture = Pixels | Callable[[], Pixels]


class Pending(NamedTuple):
    """A gaze-contingent feature on one frame, which waits for an observer's look."""

    feature: FeatureProducer
    frame: Frame
    prepared: Arrays

    def map(self, look: Look) -> Map:
        frame = self.frame.seen(look, self.prepared)
        return finish_map(self.feature, compute_map(self.feature, frame), frame.view)


class Span(NamedTuple):
    """A stretch of time over which the mass stands."""

    mass: Mass
    start_s: float
    end_s: float
    maps: Mapping[str, Map]
    """Those that the mass was made from. A gaze-contingent one is as it is seen from where the gaze starts."""
    pending: Mapping[str, Pending]


class Scene:
    """Time starts at 0 and only moves on: `present` a frame, take the `spans` up to the next one, and repeat."""

    frame: Frame
    mass: Mass

    def __init__(self, spec: Spec, view: View) -> None:
        self.view = view
        self.maps: dict[str, Map] = {}
        self._pending: dict[str, Pending] = {}
        self._finished: dict[int, tuple[Map | None, Map]] = {}
        self.time_s = 0.0
        self._spec = spec
        self._features = spec.weighed_features
        self._due_s = dict.fromkeys(self._features, 0.0)
        self._change_s = math.inf

    @property
    def frame_end_s(self) -> float:
        """When the present frame ends if it is the last."""
        return video.end_s([frame.time_s for frame in (self.frame.previous, self.frame) if frame])

    def play(self, stimulus: Stimulus) -> Iterator[Span]:
        """A whole viewing."""
        if stimulus.is_video:
            for pixels, time_s in stimulus.frames():
                yield from self.spans(time_s)
                self.present(pixels)
            yield from self.spans(min(self.frame_end_s, stimulus.duration_s or math.inf))
        else:
            yield from self._play_still(stimulus, stimulus.duration_s or self._spec.duration_s)

    def present(self, picture: Picture, supplied: Mapping[str, Map] | None = None) -> None:
        """Show a video's next frame now. `supplied` maps stand in for those features."""
        previous = self.frame if self.maps else None
        self.frame = Frame(picture, self.view, self.time_s, previous)
        supplied = supplied or {}
        self.maps = self.maps | dict(supplied)
        self._pending = {name: each for name, each in self._pending.items() if name not in supplied}
        self._update(name for name in self._features if name not in supplied)

    def finished_maps(self, raw: Mapping[str, Any]) -> dict[str, Map]:
        """A caller's maps, treated as those features' own would be."""
        for name, values in raw.items():
            if name not in self._features:
                raise InputError(f"maps: the mass weighs no feature called '{name}'. {suggest(name, self._features)}")
            if problem := map_problem(as_array(values)):
                raise InputError(f"maps: '{name}' is {problem}.")
        return {name: finish_map(self._features[name], as_array(values), self.view) for name, values in raw.items()}

    def due(self, time_s: float) -> set[str]:
        """The features that a frame at that time would renew."""
        return {name for name, due_s in self._due_s.items() if time_s >= due_s - 1e-6}

    def span(self, end_s: float) -> Span:
        return Span(self.mass, self.time_s, end_s, self.maps, self._pending)

    def spans(self, until_s: float) -> Iterator[Span]:
        # To the microsecond, so that a time from a container and one from index / rate agree.
        until_s = round(until_s, 6)
        while self.time_s < until_s:
            end_s = min(until_s, self._change_s)
            yield self.span(end_s)
            self.time_s = end_s
            if end_s == self._change_s:
                self._assemble()

    def feature_map(self, feature: FeatureProducer, content: str | None) -> Map:
        """A feature's finished map of the present frame. `content`, the digest of a still, allows the disk cache."""
        raw = compute_map(feature, self.frame, content)
        earlier, finished = self._finished.get(id(feature), (None, raw))
        # A feature that holds its map for some frames gives the same array again. A read-only one cannot have changed.
        if raw is not earlier or raw.base is not None:
            finished = finish_map(feature, raw, self.view)
            self._finished[id(feature)] = None if raw.flags.writeable else raw, finished
        return finished

    def _play_still(self, stimulus: Stimulus, duration_s: float) -> Iterator[Span]:
        # Not decoded at all if every map is in the cache.
        picture = functools.cache(stimulus.picture)
        self.frame = Frame(picture, self.view)
        self._update(self._features, stimulus.digest if any(each.cached for each in self._features.values()) else None)
        if varying := [name for name, feature in self._features.items() if feature.time_varying]:
            interval_s = 1 / max(self._features[name].rate_hz or 1 / video.DEFAULT_INTERVAL_S for name in varying)
            for index in range(1, math.ceil(duration_s / interval_s - 1e-6)):
                yield from self.spans(index * interval_s)
                self.frame = self.frame.at(self.time_s)
                self._update(varying)
        yield from self.spans(duration_s)

    def _update(self, names: Iterable[str], content: str | None = None) -> None:
        # New mappings, since spans hold the earlier ones.
        due, self.maps, self._pending = self.due(self.time_s), dict(self.maps), dict(self._pending)
        for name in names:
            feature = self._features[name]
            if name in due:
                if feature.gaze_contingent:
                    self._pending[name] = Pending(feature, self.frame, prepare(feature, self.frame, content))
                    self.maps[name] = self._pending[name].map(Look(self.view.start or self.view.center))
                else:
                    self.maps[name] = self.feature_map(feature, content)
                self._due_s[name] = _next_due_s(feature, self.time_s)
        self._assemble()

    def _assemble(self) -> None:
        assembler = self._spec.mass
        self.mass = assemble(assembler, self.maps, self.time_s, self.view)
        self._change_s = call(assembler, self.view, assembler.next_change_s, self.time_s)
        if not self._change_s > self.time_s:
            raise fault(assembler, self.view, f"gave {self._change_s} as its next change after {self.time_s} s.")


def assemble(assembler: MassAssembler, maps: Mapping[str, Map], time_s: float, view: View) -> Mass:
    mass = call(assembler, view, assembler.assemble, maps, time_s)
    if problem := _mass_problem(mass, view):
        raise fault(assembler, view, f"returned {problem}.")
    return replace(mass, inhibition=assembler.inhibition) if assembler.inhibition and not mass.inhibition else mass


def _next_due_s(feature: FeatureProducer, time_s: float) -> float:
    return (math.floor((time_s + 1e-6) * feature.rate_hz) + 1) / feature.rate_hz if feature.rate_hz else time_s


def _mass_problem(mass: Any, view: View) -> str | None:
    if not isinstance(mass, Mass):
        return f"{type(mass).__name__}, not a Mass"
    for part in (mass.inhibitable,) if mass.steady is None else (mass.inhibitable, mass.steady):
        if problem := map_problem(part):
            return problem
        if part.shape != view.shape:
            return f"a mass of shape {part.shape} on a retina of {view.shape}"
    return None
