"""The one stepper. A run, live stepping, the animation, a replay and a GPU's batch all move on through it."""

from __future__ import annotations

from collections.abc import Sequence

from attnframe.core.states import Field
from attnframe.core.view import View
from attnframe.engine.faults import call
from attnframe.engine.observer import Observer, TraceSink
from attnframe.engine.scene import Span
from attnframe.engine.sight import Sight
from attnframe.engine.tally import MassTally
from attnframe.spec.definition import Spec
from attnframe.support.threads import Mapper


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
        self._spread = spread if apart or fields[0] is None else None

    def advance(self, span: Span, until_s: float) -> None:
        """Move on to a time within the span."""
        end = self.observers[0].tick_at(until_s)
        if self._spread:
            list(self._spread(lambda observer: observer.run_to(span, end), self.observers))
        else:
            # The fields of a batch all take a tick before any of them is read.
            for tick in range(self.observers[0].tick, end + 1):
                for observer in self.observers:
                    observer.propagate(span.mass, tick)
                for observer in self.observers:
                    while observer.due == tick:
                        observer.move()
        for observer in self.observers:
            observer.detect()

    def finish(self, end_s: float) -> None:
        for observer in self.observers:
            observer.finish(end_s)
            if observer.sight:
                observer.sight.count(end_s)
