"""Fixations of a gaze that jumps."""

import math
from collections.abc import Sequence
from pathlib import Path

from pydantic import NonNegativeFloat

from attnframe import Detector, Fixation, FixationExtractor, GazeIntegrator, Sample, View


class Dwell(FixationExtractor):
    """Each landing point of a jumping gaze is a fixation, which lasts until the saccade to the next one begins."""

    name = "dwell"
    reads_conditions = ()

    saccade_s: NonNegativeFloat | None = None
    """How long before a landing its saccade begins. Unset: the gaze's own `saccade_s`, or 0 if it has none."""

    def refusal(self, gaze: GazeIntegrator) -> str | None:
        if gaze.continuous:
            return f"'{gaze.name}' moves on every tick, and 'dwell' would call each a fixation. Use 'dispersion'."
        return None

    def for_gaze(self, gaze: GazeIntegrator) -> FixationExtractor:
        return Dwell(saccade_s=getattr(gaze, "saccade_s", 0.0)) if self.saccade_s is None else self

    def start(self, view: View) -> Detector:
        return DwellDetector(self.saccade_s or 0.0)

    def files(self, view: View) -> list[Path]:
        return []


class DwellDetector(Detector):
    def __init__(self, saccade_s: float) -> None:
        self._saccade_s = saccade_s
        self._landing: Sample | None = None

    def feed(self, samples: Sequence[Sample]) -> list[Fixation]:
        fixations = []
        for sample in samples:
            # An imposed gaze can move on sooner than a saccade takes, and its landing still counts.
            fixations += self._until(sample[0] - self._saccade_s) or self._until(sample[0])
            self._landing = sample
        return fixations

    def finish(self, end_s: float) -> list[Fixation]:
        return self._until(end_s)

    def _until(self, end_s: float) -> list[Fixation]:
        if self._landing is None:
            return []
        onset_s, x, y = self._landing
        return [Fixation(x, y, onset_s, end_s - onset_s)] if end_s > onset_s and not math.isnan(x + y) else []
