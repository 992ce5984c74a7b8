"""Scores maps against the human fixations: on a still once, and on a video for each second."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from attnframe.core.maps import Map, resample
from attnframe.core.view import Size, fit_long_side
from attnframe.evaluation.crowd import EVERYONE, Chosen, Crowd
from attnframe.evaluation.prediction import blurred
from attnframe.evaluation.references import Elsewhere
from attnframe.evaluation.roster import Roster
from attnframe.evaluation.tally import Tally, defined_mean, part_names, score_case
from attnframe.evaluation.truth import GroundTruth, Observers
from attnframe.evaluation.windows import even_windows
from attnframe.metrics.kinds import MapCase, MapMetric, Setting, with_floor
from attnframe.metrics.maps import Fixated, SaliencyMap
from attnframe.metrics.pairs import Scores, join

CELLS_PER_DEGREE = 8
_LONG_SIDE_CELLS = (128, 512)
VIDEO_WINDOW_S = 1.0
# A few seconds of a video show how its people differ, and any noise in that is counted with the stimuli's.
_MOST_JACKKNIFED = 4

Seen = tuple[Fixated, SaliencyMap, Fixated, SaliencyMap | None]
"""The fields of a `MapCase` after its prediction."""


def map_grid(setting: Setting) -> Size:
    """The cells on which maps are scored. Maps are smooth at the scale of a degree, so finer ones only cost time."""
    long_side = max(setting.size)
    wanted = np.clip(round(long_side / setting.pixels_per_degree * CELLS_PER_DEGREE), *_LONG_SIDE_CELLS)
    return fit_long_side(setting.size, min(int(wanted), long_side))


class MapScorer:
    """The map metrics of one stimulus. A *moment* is the whole viewing of a still, or one of a video's `windows`."""

    def __init__(self, truth: GroundTruth, elsewhere: Elsewhere | None) -> None:
        self._truth, self._elsewhere = truth, elsewhere
        self.grid = map_grid(truth.setting)
        self.windows = even_windows(truth.duration_s, VIDEO_WINDOW_S) if truth.stimulus.is_video else []
        self._humans = self._moments(truth.humans)
        count = len(self._humans)
        self._jackknifed = range(count // _MOST_JACKKNIFED // 2, count, -(-count // _MOST_JACKKNIFED))
        self._backgrounds: dict[Size, tuple[Fixated, SaliencyMap | None]] = {}
        self._last_seen: dict[int, Seen] = {}
        self._without_each: dict[tuple[int, Size], dict[int, Seen]] = {}

    def score_humans(self, metrics: Sequence[MapMetric], roster: Roster) -> dict[str, Tally]:
        """Each person is predicted from the others."""
        names, owners, scores = part_names(metrics), [], []
        for humans in self._humans if metrics else ():
            crowd = Crowd(humans, self._truth.setting, self.grid)
            for person, own in crowd.each():
                case = MapCase(SaliencyMap(crowd.density(~own)), *self._seen(crowd, own, self.grid))
                scores.append(score_case(metrics, case, self._truth.setting))
                owners.append(person)
        columns = np.reshape(scores, (len(owners), len(names))).T
        return {name: roster.mean(each, np.array(owners, np.intp)) for name, each in zip(names, columns, strict=True)}

    def fixation_maps(self, row: Observers) -> Iterator[Map]:
        """For each moment. There are none without scanpaths."""
        return (blurred(join(each.scanpaths), self._truth, self.grid) for each in self._moments(row) if each.scanpaths)

    def score(self, metrics: Sequence[MapMetric], maps: Iterable[Map]) -> dict[str, Tally]:
        """`maps` has one for each moment, or none."""
        names, scores, shifts = part_names(metrics), [], []
        for moment, predicted in enumerate(maps):
            if metrics and any(self._humans[moment].lengths):
                case = MapCase(SaliencyMap(predicted), *self._seen_by_all(moment))
                scores.append(score_case(metrics, case, self._truth.setting))
                if moment in self._jackknifed:
                    shifts.append(self._shifts(metrics, moment, predicted))
        tallies = map(Tally.of, np.reshape(scores, (len(scores), len(names))).T)
        means = np.mean(shifts, axis=0) if shifts else [None] * len(names)
        return {name: tally._replace(shifts=each) for name, tally, each in zip(names, tallies, means, strict=True)}

    def _shifts(self, metrics: Sequence[MapMetric], moment: int, predicted: Map) -> Scores:
        """[score, person], from small maps. The mean over the people left out stands in for the score with all."""
        parts = []
        for long_side, alike in itertools.groupby(metrics, lambda metric: metric.jackknife_cells):
            group, grid = list(alike), fit_long_side(self.grid, min(long_side, max(self.grid)))
            small = SaliencyMap(resample(predicted, grid))
            if (moment, grid) not in self._without_each:
                crowd = Crowd(self._humans[moment], self._truth.setting, grid)
                self._without_each[moment, grid] = {it: self._seen(crowd, ~own, grid) for it, own in crowd.each()}
            parts.append(np.full((len(part_names(group)), len(set(self._truth.humans.people))), np.nan))
            for person, seen in self._without_each[moment, grid].items():
                parts[-1][:, person] = score_case(group, MapCase(small, *seen), self._truth.setting)
        without = np.where(np.isfinite(stacked := np.vstack(parts)), stacked, np.nan)
        return np.nan_to_num(defined_mean(without)[:, None] - without)

    def _moments(self, observers: Observers) -> list[Observers]:
        return observers.split(self.windows) if self.windows else [observers]

    def _seen_by_all(self, moment: int) -> Seen:
        """Only the last is kept, which on a still serves every row."""
        if moment not in self._last_seen:
            crowd = Crowd(self._humans[moment], self._truth.setting, self.grid)
            self._last_seen = {moment: self._seen(crowd, EVERYONE, self.grid)}
        return self._last_seen[moment]

    def _seen(self, crowd: Crowd, chosen: Chosen, grid: Size) -> Seen:
        truth, size = self._truth, self._truth.setting.size
        if grid not in self._backgrounds:
            others = Fixated.at(self._elsewhere.fixations(size) if self._elsewhere else [], size, grid)
            density = self._elsewhere.density(truth, grid) if self._elsewhere else None
            self._backgrounds[grid] = others, None if density is None else with_floor(SaliencyMap(density))
        return crowd.fixated(chosen), SaliencyMap(crowd.density(chosen)), *self._backgrounds[grid]
