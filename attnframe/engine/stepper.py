"""The one stepper. A run, live stepping, the animation, a replay and a GPU's batch all move on through it."""

from __future__ import annotations

from collections.abc import Sequence

from attnframe.core.mass import Mass
from attnframe.core.view import View
from attnframe.engine.faults import call
from attnframe.engine.observer import Observer, TraceSink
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
    ) -> None:
        batch = call(spec.potential, view, spec.potential.start_batch, view, len(numbers))
        self.observers = [
            Observer(spec, view, seed, number, batch[index] if batch else None, trace)
            for index, number in enumerate(numbers)
        ]
        self._spread = None if batch else spread

    def advance(self, mass: Mass, until_s: float) -> None:
        """Move on to that time under this mass."""
        end = self.observers[0].tick_at(until_s)
        if self._spread:
            list(self._spread(lambda observer: observer.run_to(mass, end), self.observers))
        else:
            # The fields of a batch all take a tick before any of them is read.
            for tick in range(self.observers[0].tick, end + 1):
                for observer in self.observers:
                    observer.propagate(mass, tick)
                for observer in self.observers:
                    while observer.due == tick:
                        observer.move()
        for observer in self.observers:
            observer.detect()

    def finish(self, end_s: float) -> None:
        for observer in self.observers:
            observer.finish(end_s)
