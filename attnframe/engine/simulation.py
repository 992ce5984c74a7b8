"""A whole viewing of one stimulus by all observers."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attnframe.core.maps import Map
from attnframe.core.scanpath import Scanpath, as_scanpath
from attnframe.core.view import View
from attnframe.engine.observer import Cast, Observer, TraceSink
from attnframe.engine.provenance import Sources
from attnframe.engine.scene import Scene, Span
from attnframe.spec.definition import Spec
from attnframe.stimuli import Stimulus
from attnframe.support import progress, threads
from attnframe.support.errors import InputError
from attnframe.support.limits import MAX_LIVE_FIELD_CELLS

# With so few masses they are all kept, and each observer runs to the end alone while its field is in the cache.
_FEW_SPANS = 8
# On a smaller retina, a tick is too short for threads to gain more than they lose over the interpreter's lock.
_LARGE_RETINA_CELLS = 200_000


@dataclass(frozen=True)
class Outcome:
    scanpaths: list[Scanpath]
    duration_s: float
    contributions: dict[str, float]
    mean_mass: Map | None
    sources: Sources


def simulate(spec: Spec, stimulus: Stimulus, view: View, seed: int, trace: TraceSink | None = None) -> Outcome:
    scene = Scene(spec, view)
    tally = _Tally(view, keeps_mass=spec.saliency.source == "mass")
    stream: Iterator[Span] = map(tally.add, scene.play(stimulus))
    large = view.retina[0] * view.retina[1] >= _LARGE_RETINA_CELLS
    thread_count = threads.spare_cores() if large else 1
    spans: Iterable[Span] = (first := list(itertools.islice(stream, _FEW_SPANS + 1)))
    if len(first) > _FEW_SPANS:
        _check_memory(view, spec.observers)
        spans = itertools.chain(first, threads.ahead(stream) if threads.spare_cores() > 1 else stream)
        together = spec.observers
    else:
        most = max(1, MAX_LIVE_FIELD_CELLS // _field_cells(view))
        together = min(thread_count, most) if view.device == "cpu" else most

    scanpaths = []
    cast = Cast(spec, view, sources := Sources(), seed, trace)
    with threads.mapper(thread_count) as spread:
        for start in range(0, spec.observers, together):
            numbers = range(start, min(start + together, spec.observers))
            batch = cast.batch(len(numbers))
            observers = [cast.observer(number, batch[number - start] if batch else None) for number in numbers]
            for span in spans:
                _advance(observers, span, None if batch else spread)
                if stimulus.is_video:
                    progress.report_video(stimulus, span.end_s)
            for observer in observers:
                observer.finish(scene.time_s)
                scanpaths.append(as_scanpath(observer.fixations))
    sources.include(scene.sources)
    return Outcome(scanpaths, scene.time_s, tally.shares(), tally.mean_mass(scene.time_s), sources)


def replay(
    spec: Spec, stimulus: Stimulus, view: View, scanpaths: Sequence[Scanpath]
) -> Iterator[tuple[int, int, NDArray[Any]]]:
    """Holds each observer to a scanpath, and gives the model's density just before every fixation but the first."""
    scene = Scene(spec, view)
    _check_memory(view, len(scanpaths))
    observers = list(map(Cast(spec, view, scene.sources, seed=0).observer, range(len(scanpaths))))
    upcoming = [0] * len(scanpaths)

    def follow(span: Span, beyond: bool = False) -> Iterator[tuple[int, int, NDArray[Any]]]:
        for number, (observer, scanpath) in enumerate(zip(observers, scanpaths, strict=True)):
            end = observer.tick_at(span.end_s)
            for index in range(upcoming[number], len(scanpath)):
                x, y, onset_s, _ = scanpath[index].tolist()
                tick = max(observer.tick, round(onset_s * observer.rate_hz)) if index else 0
                if tick > end and not beyond:
                    break
                observer.propagate(span.mass, tick)
                if index:
                    yield number, index, observer.log_density()
                observer.impose(view.to_retina(x, y))
                upcoming[number] = index + 1
            if upcoming[number] < len(scanpath):
                observer.propagate(span.mass, end)

    for span in scene.play(stimulus):
        yield from follow(span)
    # Gaze that outlasts the viewing sees its last mass.
    yield from follow(span, beyond=True)


def _advance(observers: Sequence[Observer], span: Span, spread: threads.Mapper | None) -> None:
    """Each observer on its own through `spread`, or without it all in lockstep, as a batch needs."""
    end = observers[0].tick_at(span.end_s)
    if spread:
        list(spread(lambda observer: observer.run_to(span.mass, end), observers))
    else:
        for tick in range(observers[0].tick, end + 1):
            for observer in observers:
                observer.propagate(span.mass, tick)
            for observer in observers:
                if observer.due == tick:
                    observer.move()
    for observer in observers:
        observer.detect()


def _field_cells(view: View) -> int:
    return (view.retina[0] + 2 * view.padding_px) * (view.retina[1] + 2 * view.padding_px)


def _check_memory(view: View, observers: int) -> None:
    if observers > (most := MAX_LIVE_FIELD_CELLS // _field_cells(view)):
        raise InputError(
            f"{view.name} changes over time, so all {observers} observers' fields are held at once. The limit on this "
            f"retina is {most}. Use fewer observers, in several runs with other seeds."
        )


class _Tally:
    """Sums over the viewing time of what went into the mass."""

    def __init__(self, view: View, keeps_mass: bool) -> None:
        self._mass = np.zeros(view.shape) if keeps_mass else None
        self._shares: dict[str, float] = defaultdict(float)

    def add(self, span: Span) -> Span:
        duration_s = span.end_s - span.start_s
        if self._mass is not None:
            self._mass += duration_s * span.mass.array()
        if whole := sum(span.mass.totals.values()):
            for name, total in span.mass.totals.items():
                self._shares[name] += duration_s * total / whole
        return span

    def shares(self) -> dict[str, float]:
        whole = sum(self._shares.values())
        return {name: share / whole for name, share in self._shares.items()}

    def mean_mass(self, duration_s: float) -> Map | None:
        return None if self._mass is None else (self._mass / duration_s).astype(np.float32)
