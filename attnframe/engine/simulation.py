"""A whole viewing of one stimulus by all observers."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from attnframe.core.maps import Map
from attnframe.core.scanpath import Scanpath, as_scanpath
from attnframe.core.view import View
from attnframe.engine.observer import Observer, TraceSink
from attnframe.engine.scene import Scene, Span
from attnframe.engine.stepper import Stepper
from attnframe.engine.tally import MassTally
from attnframe.spec.definition import Spec
from attnframe.stimuli import Stimulus
from attnframe.support import progress, threads
from attnframe.support.errors import InputError
from attnframe.support.limits import MAX_LIVE_FIELD_CELLS

# With so few masses they are all kept, and each observer runs to the end alone while its field is in the cache.
_FEW_SPANS = 8
# On a smaller retina, a tick is too short for threads to gain more than they lose over the interpreter's lock.
_LARGE_RETINA_CELLS = 200_000


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    stimulus: Stimulus
    view: View
    scanpaths: list[Scanpath]
    """For each observer, rows of (x, y, onset_s, duration_s) in stimulus pixels."""
    duration_s: float
    contributions: dict[str, float]
    """Each feature's share of the mass before inhibition, averaged over the viewing time."""
    mean_mass: Callable[[], Map] | None = None
    """Only where it is the source of the saliency map. A run of many stimuli reads it from its folder on demand."""


def simulate(
    spec: Spec, stimulus: Stimulus, view: View, seed: int, trace: TraceSink | None = None, scene: Scene | None = None
) -> Outcome:
    scene, tally = scene or Scene(spec, view), MassTally(view, keeps_mass=spec.saliency.source == "mass")

    def counted(span: Span) -> Span:
        tally.add(span.mass, span.end_s - span.start_s)
        return span

    # Observers who have masses of their own count those, and call their features from one thread.
    apart = spec.gaze_contingent
    stream = scene.play(stimulus) if apart else map(counted, scene.play(stimulus))
    cores = 1 if apart else threads.spare_cores()
    threads_pay = view.retina[0] * view.retina[1] >= _LARGE_RETINA_CELLS

    def thread_count() -> int:
        return cores if threads_pay else 1

    scanpaths = []
    with threads.mapper(cores) as spread:
        for numbers, spans in _turns(spec, stream, view, spec.observers, thread_count):
            stepper = Stepper(spec, view, seed, numbers, trace, spread if threads_pay else map, tally)
            for span in spans:
                stepper.advance(span, span.end_s)
                if stimulus.is_video:
                    progress.report_video(span.end_s, stimulus.nominal_length_s)
            stepper.finish(scene.time_s)
            # Compiled ticks do not hold the interpreter's lock. Under several masses, threads would reorder a trace.
            threads_pay |= stepper.has_fast_forwarded and span.start_s == 0
            scanpaths += [as_scanpath(observer.fixations) for observer in stepper.observers]
    mean_mass = tally.mean_mass(scene.time_s * (spec.observers if apart else 1))
    return Outcome(stimulus, view, scanpaths, scene.time_s, tally.shares(), mean_mass)


def replay[Value](
    spec: Spec, stimulus: Stimulus, view: View, scanpaths: Sequence[Scanpath], read: Callable[[Observer], Value]
) -> Iterator[tuple[int, int, Value]]:
    """Holds an observer to each scanpath, and gives what `read` finds just before every fixation but the first."""
    found: list[tuple[int, int, Value]] = []

    def lead(observer: Observer) -> int:
        """Returns the tick of the last landing."""
        rows, indices = scanpaths[observer.number].tolist(), itertools.count()
        ticks = [round(row[2] * observer.rate_hz) if index else 0 for index, row in enumerate(rows)]

        def note() -> None:
            if index := next(indices):
                found.append((observer.number, index, read(observer)))

        observer.lead(zip(ticks, (view.to_retina(x, y) for x, y, *_ in rows), strict=True), note)
        return max(ticks, default=0)

    for numbers, spans in _turns(spec, Scene(spec, view).play(stimulus), view, len(scanpaths), thread_count=lambda: 1):
        stepper = Stepper(spec, view, 0, numbers)
        last_s = max(map(lead, stepper.observers)) / spec.ticks_per_s
        for span in spans:
            stepper.advance(span, min(span.end_s, last_s))
            yield from found
            found.clear()
            if span.end_s >= last_s:
                break
        else:
            # Gaze that outlasts the viewing sees its last mass.
            stepper.advance(span, last_s)
            yield from found
            found.clear()


def _turns(
    spec: Spec, stream: Iterator[Span], view: View, observers: int, thread_count: Callable[[], int]
) -> Iterator[tuple[range, Iterable[Span]]]:
    """The observers who step together, and the spans that they go through. A stream can be played only once."""
    first = list(itertools.islice(stream, _FEW_SPANS + 1))
    most = MAX_LIVE_FIELD_CELLS // _field_cells(view)
    if len(first) <= _FEW_SPANS:
        turn = range(0)
        while turn.stop < observers:
            together = max(1, min(thread_count(), most) if view.device == "cpu" else most)
            yield (turn := range(turn.stop, min(turn.stop + together, observers))), first
    elif observers > most:
        raise InputError(
            f"{view.name} changes over time, so all {observers} observers' fields are held at once. The limit on this "
            f"retina is {most}. Use fewer observers, in several runs with other seeds."
        )
    elif observers:
        reads_ahead = threads.spare_cores() > 1 and not spec.gaze_contingent
        yield range(observers), itertools.chain(first, threads.ahead(stream) if reads_ahead else stream)


def _field_cells(view: View) -> int:
    return (view.retina[0] + 2 * view.padding_px) * (view.retina[1] + 2 * view.padding_px)
