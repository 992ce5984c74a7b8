"""Fixations of a gaze that jumps."""

import math
from collections.abc import Sequence

from attnframe import Detector, Fixation, FixationExtractor, GazeIntegrator, Sample, View


class Dwell(FixationExtractor):
    """Each landing point of a jumping gaze is a fixation, which lasts until the next jump."""

    name = "dwell"

    def refusal(self, gaze: GazeIntegrator) -> str | None:
        if gaze.continuous:
            return f"'{gaze.name}' moves on every tick, and 'dwell' would call each a fixation. Use 'dispersion'."
        return None

    def start(self, view: View) -> Detector:
        return DwellDetector()


class DwellDetector(Detector):
    def __init__(self) -> None:
        self._landing: Sample | None = None

    def feed(self, samples: Sequence[Sample]) -> list[Fixation]:
        fixations = []
        for sample in samples:
            fixations += self.finish(sample[0])
            self._landing = sample
        return fixations

    def finish(self, end_s: float) -> list[Fixation]:
        if self._landing is None:
            return []
        onset_s, x, y = self._landing
        self._landing = None
        if end_s <= onset_s or math.isnan(x + y):
            return []
        return [Fixation(x, y, onset_s, end_s - onset_s)]
