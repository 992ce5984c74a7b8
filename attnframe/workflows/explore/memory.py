"""What is kept from one change of a spec to the next: feature maps, decoded frames and whole simulations."""

import bisect
import math
import secrets
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any

import cachetools
import numpy as np

from attnframe.core.frame import Frame
from attnframe.core.maps import Map, Pixels
from attnframe.core.stages import FeatureProducer
from attnframe.core.view import View
from attnframe.engine.features import compute_map, finish_map
from attnframe.engine.reuse import map_key
from attnframe.engine.scene import Scene
from attnframe.pictures.canvas import decode, encode, panel_size, scaled
from attnframe.spec.definition import Spec
from attnframe.stimuli import Stimulus
from attnframe.support.progress import Listener

_PICTURE_PX = 600
_MOST_BYTES = 1_500_000_000
# What is no array counts as this much.
_NOMINAL_BYTES = 1_000_000
_FRAMES_KEPT = 4


class Memory:
    """Forgets what was used longest ago, once it is full."""

    def __init__(self) -> None:
        self._values: Any = cachetools.LRUCache(_MOST_BYTES, lambda value: getattr(value, "nbytes", _NOMINAL_BYTES))
        self._lock = threading.Lock()

    def remember[Value](self, key: Hashable, compute: Callable[[], Value]) -> Value:
        with self._lock:
            if key in self._values:
                return self._values[key]
        value = compute()
        # The error of a value that is larger than all the room.
        with self._lock, suppress(ValueError):
            self._values[key] = value
        return value


class Reel:
    """A stimulus whose frames are decoded once for the page, and again only for a feature that has to see them."""

    def __init__(self, stimulus: Stimulus, memory: Memory, report: Listener) -> None:
        self._memory, self.digest = memory, stimulus.digest
        self.size = panel_size(stimulus.size, _PICTURE_PX)
        self.stimulus = stimulus
        self.times_s = memory.remember((self.digest, "times", stimulus.duration_s), partial(self._read, report))
        if stimulus.is_video:
            given = {each.name: getattr(stimulus, each.name) for each in fields(stimulus) if each.init}
            self.stimulus = _LazyVideo(**given, times_s=self.times_s)

    def picture(self, time_s: float) -> Pixels:
        """A copy of the frame that is shown then, at the page's size."""
        shown_s = self.times_s[max(bisect.bisect_right(self.times_s, time_s + 1e-6) - 1, 0)]
        kept = self._kept(shown_s, partial(self.stimulus.picture, shown_s))
        return decode(kept) if self.stimulus.is_video else kept.copy()

    def _read(self, report: Listener) -> tuple[float, ...]:
        times_s, length_s = [], self.stimulus.nominal_length_s() if self.stimulus.is_video else math.inf
        for pixels, time_s in self.stimulus.frames():
            report(f"Reading {self.stimulus.name}", time_s / length_s)
            self._kept(time_s, pixels.view)
            times_s.append(time_s)
        return tuple(times_s)

    def _kept(self, time_s: float, read: Callable[[], Pixels]) -> Pixels:
        def shrunk() -> Pixels:
            picture = scaled(read(), self.size)
            return np.frombuffer(encode(picture, ".jpg"), np.uint8) if self.stimulus.is_video else picture

        return self._memory.remember((self.digest, "picture", time_s), shrunk)


@dataclass(frozen=True)
class _LazyVideo(Stimulus):
    times_s: tuple[float, ...] = field(default=(), compare=False, repr=False)

    def frames(self) -> Iterator[tuple[Any, float]]:
        decoded, lock = enumerate(super().frames()), threading.Lock()
        recent: dict[int, Pixels] = {}

        def picture(index: int) -> Pixels:
            with lock:
                while max(recent, default=-1) < index:
                    number, (pixels, _) = next(decoded)
                    recent[number] = pixels
                    recent.pop(number - _FRAMES_KEPT, None)
                return recent[index] if index in recent else self.picture(self.times_s[index])

        return ((partial(picture, index), time_s) for index, time_s in enumerate(self.times_s))


class Scenes:
    """Makes the scenes of one spec on one stimulus, which share their maps with each other and with other specs."""

    def __init__(self, spec: Spec, view: View, digest: str, memory: Memory) -> None:
        self.spec, self.view, self.memory = spec, view, memory
        # The maps of a feature that declares no files serve this simulation alone.
        self.keys = {
            id(each): map_key(each, view, digest) or secrets.token_hex() for each in spec.weighed_features.values()
        }

    def new(self, before_computing: Callable[[FeatureProducer], None] = lambda feature: None) -> Scene:
        return _RememberingScene(self, before_computing)


class _RememberingScene(Scene):
    def __init__(self, scenes: Scenes, before_computing: Callable[[FeatureProducer], None]) -> None:
        super().__init__(scenes.spec, scenes.view)
        self._scenes, self._before_computing = scenes, before_computing
        self._unseen: dict[int, deque[Frame]] = defaultdict(deque)

    def feature_map(self, feature: FeatureProducer, content: str | None) -> Map:
        # A feature that remembers must first see the frames whose maps were kept, and its maps depend on their rate.
        remembers, unseen = feature.remembers and self.view.is_video, self._unseen[id(feature)]
        remember = self._scenes.memory.remember
        key = self._scenes.keys[id(feature)], self.frame.time_s, feature.rate_hz if remembers else None
        if not remembers:
            unseen.clear()
        unseen.append(self.frame)

        def raw() -> Map:
            self._before_computing(feature)
            while unseen:
                values = compute_map(feature, unseen.popleft(), content)
            return values

        def finished() -> Map:
            # A network's own map is kept too, so that another blur does not run it again.
            return finish_map(feature, remember(key, lambda: raw().copy()) if feature.cached else raw(), self.view)

        finishing = [getattr(feature, name) for name in FeatureProducer.model_fields if name != "rate_hz"]
        return remember((*key, *finishing, self.view.retina, self.view.pixels_per_degree), finished)
