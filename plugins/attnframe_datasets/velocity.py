"""The detector that finds people's fixations, as a stage that finds a model's."""

from collections.abc import Sequence
from pathlib import Path

from attnframe import Detector, Fixation, FixationExtractor, GazeIntegrator, Sample, View
from attnframe.datasets import VelocityThresholds, detect_fixations


class Velocity(FixationExtractor, VelocityThresholds):
    """A fixation lasts while the gaze is slow, apart from any pursuit, and lies at its samples' centroid.

    This is the detector for people's raw samples. Its threshold depends on the noise of the whole trace, so it gives
    all its fixations when the viewing ends.
    """

    name = "velocity"
    reads_conditions = ()

    def refusal(self, gaze: GazeIntegrator) -> str | None:
        return None if gaze.continuous else f"velocity needs a sample every tick, but '{gaze.name}' jumps. Use 'dwell'"

    def start(self, view: View) -> Detector:
        return VelocityDetector(self, view)

    def files(self, view: View) -> list[Path]:
        return []


class VelocityDetector(Detector):
    def __init__(self, stage: Velocity, view: View) -> None:
        self._stage, self._view = stage, view
        self._samples: list[Sample] = []

    def feed(self, samples: Sequence[Sample]) -> list[Fixation]:
        self._samples += samples
        return []

    def finish(self, end_s: float) -> list[Fixation]:
        found = detect_fixations(self._samples, self._view.retina_px_per_degree, self._stage)
        return [Fixation(x, y, onset_s, min(length_s, end_s - onset_s)) for x, y, onset_s, length_s in found.tolist()]
