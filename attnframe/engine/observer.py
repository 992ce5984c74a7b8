"""The half of a simulation that each observer has: mass in, gaze and fixations out."""

from __future__ import annotations

import functools
import hashlib
import math
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attnframe.core.mass import Mass
from attnframe.core.scanpath import Fixation
from attnframe.core.states import Detector, Field, Gaze, Sample
from attnframe.core.view import Point, View
from attnframe.engine.provenance import Caller, Sources, blame, fault
from attnframe.spec.definition import Spec

TraceSink = Callable[[int, list[Sample]], None]
"""Takes an observer's number and its next samples, in stimulus pixels."""


def observer_rng(seed: int, stimulus_name: str, observer: int) -> np.random.Generator:
    """Randomness from these three alone, so that neither the order of work nor the folder matters."""
    base_name = unicodedata.normalize("NFC", stimulus_name.rpartition("/")[2])
    entropy = hashlib.sha256(f"{seed}/{observer}/{base_name}".encode(errors="surrogatepass")).digest()
    return np.random.default_rng(int.from_bytes(entropy[:16]))


class Cast:
    """Makes the observers of one stimulus."""

    def __init__(self, spec: Spec, view: View, sources: Sources, seed: int, trace: TraceSink | None = None) -> None:
        self._spec, self._view, self._seed, self._trace = spec, view, seed, trace
        self._solver, self._integrator, self._extractor = (
            Caller(stage, view, sources) for stage in (spec.potential, spec.gaze, spec.fixations)
        )

    def batch(self, size: int) -> Sequence[Field] | None:
        return self._solver(self._spec.potential.start_batch, self._view, size)

    def observer(self, number: int, field: Field | None = None) -> Observer:
        spec, view = self._spec, self._view
        rng = observer_rng(self._seed, view.name, number)
        return Observer(
            spec,
            view,
            field or self._solver(spec.potential.start, view),
            self._integrator(spec.gaze.start, view, rng, 1 / spec.ticks_per_s),
            self._extractor(lambda: spec.fixations.for_gaze(spec.gaze).start(view)),
            functools.partial(self._trace, number) if self._trace else None,
        )


class Observer:
    """A field, a gaze and a detector on one clock of whole ticks.

    Tick n runs from n / rate. The field is `propagate`d up to the tick at which the gaze is `due`, which then `move`s.
    """

    def __init__(
        self,
        spec: Spec,
        view: View,
        field: Field,
        gaze: Gaze,
        detector: Detector,
        trace: Callable[[list[Sample]], None] | None,
    ) -> None:
        self.rate_hz = spec.ticks_per_s
        self.field, self._gaze, self._detector = field, gaze, detector
        self.tick = 0
        self.due = 0
        self.xy: Point = view.center
        self.fixations: list[Fixation] = []
        self._spec, self._view, self._trace = spec, view, trace
        self._samples: list[Sample] = []
        self._memoryless, self._fused = spec.potential.memoryless, spec.potential.fuses_inhibition
        self._edges = view.retina[0] - 0.5, view.retina[1] - 0.5
        self._inhibition: NDArray[np.float32] | None = None

    def tick_at(self, time_s: float) -> int:
        """The first tick that starts at or after that time."""
        return math.ceil(time_s * self.rate_hz - 1e-3)

    def run_to(self, mass: Mass, end: int) -> None:
        """Look freely until tick `end`."""
        while True:
            self.propagate(mass, end if end < self.due else self.due)
            if self.tick == self.due:
                self.move()
            if self.tick >= end:
                return

    def propagate(self, mass: Mass, end: int) -> None:
        """Advance the field to tick `end` while the gaze rests."""
        advance = self.field.advance if self._fused else self._advance_inhibited
        try:
            if self._memoryless:
                # Even by no time at the onset, so that the first move sees the mass.
                if end > self.tick or not self.due:
                    advance(mass, self.xy, (end - self.tick) / self.rate_hz)
            else:
                for _ in range(end - self.tick):
                    advance(mass, self.xy, 1 / self.rate_hz)
        except Exception as error:
            blame(self._spec.potential, self._view, error)
        self.tick = end

    def move(self) -> None:
        time_s = self.tick / self.rate_hz
        try:
            x, y, until_s = self._gaze.step(self.field, time_s) if self.due else self._gaze.begin(self.field)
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
        self.xy = x, y
        self._samples.append((time_s, x, y))

    def impose(self, xy: Point) -> None:
        """Put the gaze at a retina point now, in place of a move of its own."""
        time_s = self.tick / self.rate_hz
        try:
            self._gaze.impose(*xy, time_s)
        except Exception as error:
            blame(self._spec.gaze, self._view, error)
        self._samples.append((time_s, *xy))
        self.xy, self.due = xy, self.tick + 1

    def hold_to(self, mass: Mass, end: int) -> None:
        """Keep the gaze where it is until tick `end`."""
        if self._spec.gaze.continuous:
            self._samples += [(tick / self.rate_hz, *self.xy) for tick in range(self.tick + 1, end)]
        self.propagate(mass, end)
        self.due = end + 1

    def log_density(self) -> NDArray[Any]:
        try:
            return self._gaze.log_density(self.field, self.tick / self.rate_hz)
        except Exception as error:
            blame(self._spec.gaze, self._view, error)

    def detect(self) -> None:
        """Hand the trace so far to the detector. A sample of this very tick waits, as the viewing may end here."""
        samples, self._samples = self._samples, []
        while samples and samples[-1][0] >= self.tick / self.rate_hz:
            self._samples = self._samples or [samples[-1]]
            samples.pop()
        if samples:
            self._collect(self._detector.feed, samples)
            if self._trace:
                self._trace([(time_s, *self._view.to_stimulus(x, y)) for time_s, x, y in samples])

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
        try:
            values = np.asarray(self.field.map())
        except Exception as error:
            blame(solver, self._view, error)
        if values.shape != self._view.shape:
            raise fault(solver, self._view, f"gave a map of shape {values.shape} on a retina of {self._view.shape}.")
        if not np.isfinite(values).all():
            raise fault(solver, self._view, "gave a potential with NaN or infinite values.")
