"""The kinds of metric that a plugin can offer through `attnframe_metrics`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from attnframe.core.scanpath import Scanpath
from attnframe.core.view import Point, Size
from attnframe.metrics.likelihood import LogDensity
from attnframe.metrics.maps import Fixated, SaliencyMap
from attnframe.metrics.pairs import Pairs, Scores

Better = Literal["higher", "lower", "human"]
"""Which way a score improves. `human`: by coming close to the human row."""

UNIFORM_SHARE = 0.01


@dataclass(frozen=True)
class Setting:
    """The stimulus's geometry, and what the protocol lays down for metrics."""

    size: Size
    pixels_per_degree: float
    scanmatch_grid: Size = (16, 12)
    scanmatch_bin_s: float = 0.0


@dataclass(frozen=True)
class MapCase:
    """A predicted map, and the human gaze that it should predict. All lie on one grid over the stimulus."""

    prediction: SaliencyMap
    fixations: Fixated
    density: SaliencyMap
    """Those fixations, blurred by 1°."""
    other_fixations: Fixated
    """Fixations on other stimuli."""
    baseline: SaliencyMap | None
    """The human density on the other stimuli. None if there are none."""

    @cached_property
    def floored_prediction(self) -> SaliencyMap:
        """The prediction with `with_floor` applied, for metrics that take its logarithm."""
        return with_floor(self.prediction)


def with_floor(saliency: SaliencyMap) -> SaliencyMap:
    """A density of which 1% is uniform. Without it, the score of a blurred set of points is decided by rounding."""
    mixed = (1 - UNIFORM_SHARE) * saliency.density + UNIFORM_SHARE / len(saliency.flat)
    return SaliencyMap(mixed.reshape(saliency.values.shape))


class Metric:
    """A measure that `compare` reports. Its docstring's first line describes it in the report.

    A score that is not defined is NaN, and is counted as skipped.
    """

    name: ClassVar[str]
    """In lower case, with underscores."""
    parts: ClassVar[tuple[str, ...]] = ()
    """If it gives several values, their names. The scores are then called `<name>_<part>`."""
    title: ClassVar[str] = ""
    """The heading of the table of its parts in the report."""
    better: ClassVar[Better] = "higher"
    protocols: ClassVar[tuple[str, ...] | None] = None
    """The protocols under which it is reported. None: all."""

    @property
    def part_names(self) -> list[str]:
        return [f"{self.name}_{part}" for part in self.parts] or [self.name]

    @property
    def score_names(self) -> list[str]:
        """Its rows in the tables."""
        return self.part_names


class ScanpathMetric(Metric):
    """Compares a simulated scanpath with a human one. Define `score`, or `score_pairs` to do many at once."""

    with_best: ClassVar[bool] = False
    """Also report `<score>_best`: each simulated scanpath against the human one that suits it best."""

    @property
    def score_names(self) -> list[str]:
        return self.part_names + [f"{name}_best" for name in self.part_names if self.with_best]

    def score(self, human: Scanpath, simulated: Scanpath, setting: Setting) -> float | Sequence[float]:
        """Each scanpath has at least one row of (x, y, onset_s, duration_s). An unknown time is NaN."""
        raise NotImplementedError("a ScanpathMetric must define score or score_pairs")

    def score_pairs(self, pairs: Pairs, setting: Setting) -> Scores:
        """[pair] or [pair, part]"""
        scores = np.full((len(pairs), len(self.part_names)), np.nan)
        for index, (human, simulated) in enumerate(pairs):
            if len(human) and len(simulated):
                scores[index] = self.score(human, simulated, setting)
        return scores


class DistanceMetric(ScanpathMetric):
    """A similarity S of two scanpaths, reported as S(human, human) + S(model, model) − 2·S(model, human).

    That is the form of the energy distance. It is 0 in expectation when a model's scanpaths are distributed as
    people's are, and a model cannot lower it by making its observers alike.
    """

    better = "lower"


class MapMetric(Metric, ABC):
    """Scores a model's saliency map."""

    of_fixations: ClassVar[bool] = False
    """Score every model's blurred fixations, and not the map that it defines."""
    jackknife_cells: ClassVar[int] = 64
    """The long side of the maps on which it is scored again without each person, for its interval."""

    @abstractmethod
    def score(self, case: MapCase, setting: Setting) -> float | Sequence[float]: ...


class DensityMetric(Metric, ABC):
    """Scores a model's density for the next fixation, given a human's true history."""

    linked: ClassVar[bool] = False
    """Score the density that the link makes of any pipeline's potential, and not that of its gaze stage."""

    @abstractmethod
    def score(self, log_density: LogDensity, point: Point, setting: Setting) -> float | Sequence[float]: ...
