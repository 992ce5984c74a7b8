"""Scores maps against the human fixations, over the whole viewing and as time goes by."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from attnframe.core.scanpath import Scanpath
from attnframe.core.view import Size, fit_long_side
from attnframe.evaluation.pairwise import score_pairs
from attnframe.evaluation.prediction import Prediction, blurred
from attnframe.evaluation.references import Elsewhere, leave_one_out
from attnframe.evaluation.tally import Tally, defined_mean, tally_cases
from attnframe.evaluation.truth import GroundTruth, Observers, Window
from attnframe.metrics.builtin import ScanMatch
from attnframe.metrics.kinds import MapCase, MapMetric, Setting, with_floor
from attnframe.metrics.maps import Fixated, SaliencyMap, nss
from attnframe.metrics.pairs import Scores, join

CELLS_PER_DEGREE = 8
_LONG_SIDE_CELLS = (128, 512)
VIDEO_WINDOW_S = 1.0
COURSE_WINDOW_S = 0.5
COURSE_METRICS = ("nss", "scanmatch")


def map_grid(setting: Setting) -> Size:
    """The cells on which maps are scored. Maps are smooth at the scale of a degree, so finer ones only cost time."""
    long_side = max(setting.size)
    wanted = np.clip(round(long_side / setting.pixels_per_degree * CELLS_PER_DEGREE), *_LONG_SIDE_CELLS)
    return fit_long_side(setting.size, min(int(wanted), long_side))


class MapScorer:
    """The map metrics of one stimulus: on a still once, and on a video for each second."""

    def __init__(self, truth: GroundTruth, elsewhere: Elsewhere | None, metrics: Sequence[MapMetric]) -> None:
        self._truth, self._elsewhere, self._metrics = truth, elsewhere, metrics
        self._grid = map_grid(truth.setting)

    def score(self, prediction: Prediction | None) -> dict[str, Tally]:
        """None gives the human row, which predicts each person from the others."""
        if not self._metrics:
            return {}
        windows = self._truth.windows(VIDEO_WINDOW_S) if self._truth.stimulus.is_video else [None]
        cases = (case for window in windows for case in self._cases(prediction, window))
        return tally_cases(self._metrics, ((case, self._truth.setting) for case in cases))

    def _cases(self, prediction: Prediction | None, window: Window | None) -> Iterator[MapCase]:
        truth, grid = self._truth, self._grid
        humans = truth.humans.within(window) if window else truth.humans
        if prediction is None:
            for own, others in leave_one_out(humans):
                if len(own) and len(others):
                    yield self._case(blurred(others, truth, grid), own)
        elif prediction.scanpaths and len(fixations := join(humans.scanpaths)):
            yield self._case(prediction.saliency(truth, grid, window), fixations)

    def _case(self, predicted: np.ndarray, fixations: Scanpath) -> MapCase:
        density = SaliencyMap(blurred(fixations, self._truth, self._grid))
        fixated = Fixated.at(fixations, self._truth.setting.size, self._grid)
        return MapCase(SaliencyMap(predicted), fixated, density, self._other_fixations, self._baseline)

    @cached_property
    def _other_fixations(self) -> Fixated:
        size = self._truth.setting.size
        return Fixated.at(self._elsewhere.fixations(size) if self._elsewhere else [], size, self._grid)

    @cached_property
    def _baseline(self) -> SaliencyMap | None:
        density = self._elsewhere.density(self._truth, self._grid) if self._elsewhere else None
        return None if density is None else with_floor(SaliencyMap(density))


def time_course(truth: GroundTruth, observers: Observers) -> Scores:
    """[half second, `COURSE_METRICS`]: the human fixations of each half second against the row's of the same one."""
    grid = map_grid(truth.setting)
    course = []
    for window in truth.windows(COURSE_WINDOW_S):
        humans = truth.humans.within(window)
        if observers is truth.humans:
            row, cases = humans, [(own, others) for own, others in leave_one_out(humans) if len(others)]
        else:
            row = observers.within(window)
            cases = [(join(humans.scanpaths), join(row.scanpaths))] if row.scanpaths else []
        scores = [
            nss(blurred(predicted, truth, grid), Fixated.at(seen, truth.setting.size, grid)) if len(seen) else math.nan
            for seen, predicted in cases
        ]
        course.append(
            (defined_mean(np.array(scores)), score_pairs(truth, row, [ScanMatch()], humans)["scanmatch"].value)
        )
    return np.array(course)
