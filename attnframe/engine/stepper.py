"""The one stepper. A run, live stepping, the animation, a replay and a GPU's batch all move on through it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from attnframe.core.states import Field
from attnframe.core.view import View
from attnframe.engine.faults import call, fault
from attnframe.engine.observer import Observer, TraceSink
from attnframe.engine.scene import Span
from attnframe.engine.sight import Sight
from attnframe.engine.tally import MassTally
from attnframe.spec.definition import Spec
from attnframe.support.threads import Mapper

# Ctrl-C waits for a compiled call to return.
_MOST_TICKS_AT_ONCE = 512
# Setting up that call costs about as much as so many single ticks do. A batch's cost far more.
_FEWEST_TICKS_AT_ONCE = 16


class Stepper:
    """The observers with these numbers, on one clock. Each looks freely, unless it is told to follow a `lead`."""

    def __init__(
        self,
        spec: Spec,
        view: View,
        seed: int,
        numbers: Sequence[int] = (0,),
        trace: TraceSink | None = None,
        spread: Mapper = map,
        tally: MassTally | None = None,
    ) -> None:
        def batch(size: int) -> Sequence[Field | None]:
            fields = call(spec.potential, view, spec.potential.start_batch, view, size)
            return [None] * size if fields is None else fields

        # A batch has one mass, so observers who each have their own are each a batch.
        apart = spec.gaze_contingent
        fields = [batch(1)[0] for _ in numbers] if apart else batch(len(numbers))
        self.observers = [
            Observer(spec, view, seed, number, field, trace, Sight(spec, view, tally) if apart else None)
            for number, field in zip(numbers, fields, strict=True)
        ]
        self.has_fast_forwarded = False
        self._spec, self._view = spec, view
        self._spread = spread if apart or fields[0] is None else None

    def advance(self, span: Span, until_s: float) -> None:
        """Move on to a time within the span."""
        end = self.observers[0].tick_at(until_s)
        if self._spread:
            list(self._spread(lambda observer: self._run([observer], span, end), self.observers))
        else:
            self._run(self.observers, span, end)
        for observer in self.observers:
            observer.detect()

    def finish(self, end_s: float) -> None:
        for observer in self.observers:
            observer.finish(end_s)
            if observer.sight:
                observer.sight.count(end_s)

    def _run(self, group: Sequence[Observer], span: Span, end: int) -> None:
        """Moves one observer, or those of a batch, to tick `end`."""
        first = group[0]
        pays = not self._spread or end - first.tick >= _FEWEST_TICKS_AT_ONCE
        if pays and self._spec.gaze.continuous and all(observer.looks_freely for observer in group):
            if not first.begun:
                self._tick_by_tick(group, span, first.tick)
            while first.tick < end and self._fast_forward(group, span, min(end, first.tick + _MOST_TICKS_AT_ONCE)):
                pass
        self._tick_by_tick(group, span, end)

    def _fast_forward(self, group: Sequence[Observer], span: Span, end: int) -> bool:
        stage, view, first = self._spec.gaze, self._view, group[0]
        times_s = np.arange(first.tick + 1, end + 1) / first.rate_hz
        gazes, fields = [each.gaze for each in group], [each.field for each in group]
        traces = call(stage, view, stage.fast_forward, gazes, fields, span.mass, times_s)
        if traces is None:
            return False
        shape = len(group), len(times_s), 2
        if np.shape(traces) != shape or not _on_retina(traces, view):
            raise fault(stage, view, f"should fast-forward to an array of shape {shape}, on the retina {view.retina}.")
        for observer, samples in zip(group, np.dstack([np.broadcast_to(times_s, shape[:2]), traces]), strict=True):
            observer.follow(samples)
        self.has_fast_forwarded = True
        return True

    def _tick_by_tick(self, group: Sequence[Observer], span: Span, end: int) -> None:
        if self._spread:
            group[0].run_to(span, end)
            return
        # The fields of a batch all take a tick before any of them is read.
        for tick in range(group[0].tick, end + 1):
            for observer in group:
                observer.propagate(span.mass, tick)
            for observer in group:
                while observer.due == tick:
                    observer.move()


def _on_retina(points: NDArray[np.float64], view: View) -> bool:
    return bool(points.min() >= -0.5 and (points.max(axis=(0, 1)) <= np.subtract(view.retina, 0.5)).all())
