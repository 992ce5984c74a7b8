"""The plainest stage of each kind, to complete a pipeline round the one that is being checked."""

from collections.abc import Mapping, Sequence

import numpy as np

from attnframe.core.frame import Frame
from attnframe.core.maps import Map
from attnframe.core.mass import Inhibition, Mass
from attnframe.core.scanpath import Fixation
from attnframe.core.stages import FeatureProducer, FixationExtractor, GazeIntegrator, MassAssembler, PotentialSolver
from attnframe.core.states import Detector, Field, Gaze, Move, Sample
from attnframe.core.view import Point, View


class Brightness(FeatureProducer):
    """The grey frame."""

    name = "test_brightness"

    def compute(self, frame: Frame) -> Map:
        return frame.grey


class Sum(MassAssembler):
    """The one feature, in arrays that cannot be written to."""

    name = "test_sum"

    def feature_weights(self) -> Mapping[str, float]:
        return {"feature": 1}

    def assemble(self, maps: Mapping[str, Map], time_s: float) -> Mass:
        # Inhibited at first only, since a solver that is handed an inhibited copy may write to it unnoticed.
        return Mass(maps["feature"], inhibition=None if time_s else Inhibition(sigma_retina_px=12))


class Copy(PotentialSolver):
    """The mass itself, in an array that cannot be written to."""

    name = "test_copy"
    memoryless = True

    def start(self, view: View) -> Field:
        return _CopyField()


class _CopyField(Field):
    def advance(self, mass: Mass, gaze: Point, dt: float) -> None:
        self._values = mass.array().copy()
        self._values.flags.writeable = False

    def map(self) -> Map:
        return self._values


class Wander(GazeIntegrator):
    """Moves every tick: it rests at one high place after another."""

    name = "test_wander"

    def start(self, view: View, rng: np.random.Generator, dt: float) -> Gaze:
        return _WanderGaze(view, rng, dt if self.continuous else _WanderGaze.REST_S)


class Hop(Wander):
    """Jumps from one high place to another."""

    name = "test_hop"
    continuous = False


class _WanderGaze(Gaze):
    REST_S = 0.15

    def __init__(self, view: View, rng: np.random.Generator, step_s: float) -> None:
        self._view, self._rng, self._step_s = view, rng, step_s
        self._xy, self._rests_until_s = view.center, self.REST_S

    def begin(self, field: Field) -> Move:
        return *self._xy, self._step_s

    def step(self, field: Field, time_s: float) -> Move:
        if time_s > self._rests_until_s - 0.01:
            values = field.map()
            if values.shape != self._view.shape or not np.isfinite(values).all():
                raise ValueError("the engine names the solver for this")
            row, column = np.unravel_index(
                (values + values.std() * self._rng.random(values.shape)).argmax(), values.shape
            )
            self.impose(float(column), float(row), time_s)
        return *self._xy, time_s + self._step_s

    def impose(self, x: float, y: float, time_s: float) -> None:
        self._xy, self._rests_until_s = (x, y), time_s + self.REST_S


class EachSample(FixationExtractor):
    """Every sample as a fixation of no length, so that two traces can be compared."""

    name = "test_each_sample"

    def start(self, view: View) -> Detector:
        return _EachSampleDetector()


class _EachSampleDetector(Detector):
    def feed(self, samples: Sequence[Sample]) -> list[Fixation]:
        return [Fixation(x, y, time_s, 0) for time_s, x, y in samples]

    def finish(self, end_s: float) -> list[Fixation]:
        return []
