"""The half of a simulation that each observer has: mass in, gaze and fixations out."""

import hashlib
import math
import sys
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attnframe.core.maps import Map
from attnframe.core.mass import Mass
from attnframe.core.scanpath import Fixation
from attnframe.core.states import Field, Move, Sample
from attnframe.core.view import Point, View
from attnframe.engine.faults import blame, call, fault
from attnframe.engine.scene import Span
from attnframe.engine.sight import Sight
from attnframe.spec.definition import Spec

TraceSink = Callable[[int, list[Sample]], None]
"""Takes an observer's number and its next samples, in stimulus pixels."""
Landing = tuple[int, Point]
"""A tick, and where on the retina the gaze is put then."""


def observer_rng(seed: int, stimulus_name: str, observer: int) -> np.random.Generator:
    """Randomness from these three alone, so that neither the order of work nor the folder matters."""
    base_name = unicodedata.normalize("NFC", stimulus_name.rpartition("/")[2])
    entropy = hashlib.sha256(f"{seed}/{observer}/{base_name}".encode(errors="surrogatepass")).digest()
    return np.random.default_rng(int.from_bytes(entropy[:16]))


class Observer:
    """A field, a gaze and a detector on one clock of whole ticks, which a `Stepper` drives.

    Tick n runs from n / rate. The field is `propagate`d up to the tick at which the gaze is `due`, which then `move`s.
    """

    def __init__(
        self,
        spec: Spec,
        view: View,
        seed: int,
        number: int,
        field: Field | None,
        trace: TraceSink | None,
        sight: Sight | None,
    ) -> None:
        self.number, self.rate_hz = number, spec.ticks_per_s
        rng = observer_rng(seed, view.name, number)
        self.field = field or call(spec.potential, view, spec.potential.start, view)
        self.gaze = call(spec.gaze, view, spec.gaze.start, view, rng, 1 / self.rate_hz)
        self._detector = call(spec.fixations, view, lambda: spec.fixations.for_gaze(spec.gaze).start(view))
        self.sight = sight
        """Its own maps and mass. None where no feature depends on the gaze."""
        self.tick = self.due = 0
        self.begun = False
        self.xy: Point = view.center
        self.fixations: list[Fixation] = []
        self._spec, self._view, self._trace = spec, view, trace
        self._samples: list[Sample] = []
        self._unsent: list[Sample] = []
        self._memoryless, self._fused = spec.potential.memoryless, spec.potential.fuses_inhibition
        self._edges = view.retina[0] - 0.5, view.retina[1] - 0.5
        self._inhibition: NDArray[np.float32] | None = None
        self._landings: deque[Landing] | None = None
        self._before_landing: Callable[[], None] | None = None

    def lead(self, landings: Iterable[Landing], before_each: Callable[[], None] | None = None) -> None:
        """From now on the gaze goes to these places alone, and rests in between and afterwards."""
        self._landings, self._before_landing = deque(landings), before_each
        self._await_landing()

    def release(self) -> None:
        """Let a gaze that was led look freely again."""
        if self._landings is not None:
            self._landings, self.due = None, self.tick + 1

    def tick_at(self, time_s: float) -> int:
        """The first tick that starts at or after that time."""
        return math.ceil(time_s * self.rate_hz - 1e-3)

    @property
    def looks_freely(self) -> bool:
        """Nothing but its field and its gaze has a part in the next ticks."""
        return self._landings is None and self.sight is None and self._fused and self.due <= self.tick + 1

    def follow(self, samples: NDArray[np.float64]) -> None:
        """Take on the ticks through which the field and the gaze were fast-forwarded: a row of (time_s, x, y) each."""
        earlier = np.concatenate([np.reshape(self._samples, (-1, 3)), samples[:-1]])
        time_s, x, y = samples[-1].tolist()
        self._samples, self.xy, self.tick = [(time_s, x, y)], (x, y), self.tick + len(samples)
        self.due = self.tick + 1
        if len(earlier):
            self._collect(self._detector.feed_array, earlier)
            if self._trace:
                self._unsent += earlier.tolist()

    def run_to(self, span: Span, end: int) -> None:
        mass, sight = span.mass, self.sight
        while True:
            if sight:
                mass = sight.mass_in(span, self.tick / self.rate_hz)
            self.propagate(mass, end if end < self.due else self.due)
            while self.tick == self.due:
                self.move()
            if self.tick >= end:
                return

    def propagate(self, mass: Mass, end: int) -> None:
        """Advance the field to tick `end` while the gaze rests."""
        advance = self.field.advance if self._fused else self._advance_inhibited
        try:
            if self._memoryless:
                # Even by no time at the onset, so that the first move sees the mass.
                if end > self.tick or not self.begun:
                    advance(mass, self.xy, (end - self.tick) / self.rate_hz)
            else:
                for _ in range(end - self.tick):
                    advance(mass, self.xy, 1 / self.rate_hz)
        except Exception as error:
            blame(self._spec.potential, self._view, error)
        if self._landings is not None and self._spec.gaze.continuous:
            # A trace has a sample for every tick, also where the gaze is held.
            self._samples += [(tick / self.rate_hz, *self.xy) for tick in range(self.tick + 1, min(end + 1, self.due))]
        self.tick = end

    def move(self) -> None:
        time_s = self.tick / self.rate_hz
        self.xy = x, y = self._step(time_s) if self._landings is None else self._land(self._landings, time_s)
        self.begun = True
        self._samples.append((time_s, x, y))
        if self.sight:
            self.sight.follow(self.xy, time_s, self._landings is not None or not self._spec.gaze.continuous)

    def _step(self, time_s: float) -> Point:
        try:
            x, y, until_s = self.gaze.step(self.field, time_s) if self.begun else self._begin()
            due = round(min(until_s, 1e9) * self.rate_hz)
            on_retina = -0.5 <= x <= self._edges[0] and -0.5 <= y <= self._edges[1]
        except Exception as error:
            self.check_potential()
            blame(self._spec.gaze, self._view, error)
        if not on_retina:
            self.check_potential()
            raise fault(self._spec.gaze, self._view, f"put the gaze at ({x}, {y}), off the retina {self._view.retina}.")
        if due < self.tick:
            raise fault(
                self._spec.gaze, self._view, f"gave until_s = {until_s} at {time_s} s. It is a time, not a duration."
            )
        self.due = due if due > self.tick else self.tick + 1
        return x, y

    def _begin(self) -> Move:
        x, y, until_s = self.gaze.begin(self.field)
        if (start := self._view.start) is None or start == (x, y):
            return x, y, until_s
        self.gaze.impose(*start, 0.0)
        return *start, until_s

    def _land(self, landings: deque[Landing], time_s: float) -> Point:
        if self._before_landing:
            self._before_landing()
        _, xy = landings.popleft()
        call(self._spec.gaze, self._view, self.gaze.impose, *xy, time_s)
        self._await_landing()
        return xy

    def _await_landing(self) -> None:
        self.due = max(self._landings[0][0], self.tick) if self._landings else sys.maxsize

    def log_density(self) -> NDArray[Any]:
        return call(self._spec.gaze, self._view, self.gaze.log_density, self.field, self.tick / self.rate_hz)

    def notice(self, span: Span) -> None:
        """Lets a memoryless field take a mass that begins now, which it would otherwise take with the next tick."""
        if self._memoryless:
            mass = self.sight.mass_in(span, self.tick / self.rate_hz) if self.sight else span.mass
            advance = self.field.advance if self._fused else self._advance_inhibited
            call(self._spec.potential, self._view, advance, mass, self.xy, 0.0)

    def potential(self) -> Map:
        """A copy of the potential now, on the retina."""
        return np.array(call(self._spec.potential, self._view, self.field.map))

    def detect(self) -> None:
        """Hand the trace so far to the detector. A sample of this very tick waits, as the viewing may end here."""
        samples, self._samples = self._samples, []
        while samples and samples[-1][0] >= self.tick / self.rate_hz:
            self._samples = self._samples or [samples[-1]]
            samples.pop()
        if samples:
            self._collect(self._detector.feed, samples)
        # Only from here, since observers may be stepped in threads.
        if self._trace and (unsent := [*self._unsent, *samples]):
            self._trace(self.number, [(time_s, *self._view.to_stimulus(x, y)) for time_s, x, y in unsent])
            self._unsent = []

    def finish(self, end_s: float) -> None:
        self.detect()
        self._collect(self._detector.finish, end_s)
        if not self._fused:
            self.check_potential()

    def _advance_inhibited(self, mass: Mass, xy: Point, dt: float) -> None:
        if mass.inhibition:
            if self._inhibition is None:
                self._inhibition = np.zeros(self._view.shape, np.float32)
            mass.inhibition.advance(self._inhibition, xy, dt)
            mass = mass.inhibited(self._inhibition)
        self.field.advance(mass, xy, dt)

    def _collect(self, detect: Callable[[Any], Sequence[Fixation]], argument: Any) -> None:
        try:
            for x, y, onset_s, duration_s in detect(argument):
                earliest_s = self.fixations[-1].onset_s if self.fixations else 0
                in_time = (
                    duration_s >= 0 and earliest_s - 1e-6 <= onset_s <= (self.tick + 1) / self.rate_hz - duration_s
                )
                if not (in_time and -0.501 <= x <= self._edges[0] + 1e-3 and -0.501 <= y <= self._edges[1] + 1e-3):
                    raise fault(
                        self._spec.fixations,
                        self._view,
                        f"returned the fixation {x, y, onset_s, duration_s}. Fixations should be in retina pixels and "
                        "seconds, in order, and within the trace so far.",
                    )
                x, y = self._view.to_stimulus(float(x), float(y))
                # As precise as the table is, so that a result in memory and its file agree.
                self.fixations.append(Fixation(round(x, 3), round(y, 3), round(onset_s, 6), round(duration_s, 6)))
        except Exception as error:
            blame(self._spec.fixations, self._view, error)

    def check_potential(self) -> None:
        solver = self._spec.potential
        values = np.asarray(call(solver, self._view, self.field.map))
        if values.shape != self._view.shape:
            raise fault(solver, self._view, f"gave a map of shape {values.shape} on a retina of {self._view.shape}.")
        if not np.isfinite(values).all():
            raise fault(solver, self._view, "gave a potential with NaN or infinite values.")
