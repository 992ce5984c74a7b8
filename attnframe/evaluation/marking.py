"""All the scores of any row on one stimulus, with the work that rows share done once."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from attnframe.core.maps import Map
from attnframe.evaluation.behavior import BEHAVIOR, movement
from attnframe.evaluation.course import CourseScorer
from attnframe.evaluation.linking import Link
from attnframe.evaluation.mapwise import MapScorer
from attnframe.evaluation.pairwise import PairScorer
from attnframe.evaluation.prediction import Densities, Prediction
from attnframe.evaluation.references import Elsewhere
from attnframe.evaluation.roster import Roster
from attnframe.evaluation.selection import Selection
from attnframe.evaluation.statistics import Key
from attnframe.evaluation.tally import Tally, part_names, score_case
from attnframe.evaluation.truth import GroundTruth
from attnframe.evaluation.windows import Window
from attnframe.metrics.builtin import ScanMatch
from attnframe.metrics.kinds import DensityMetric, DistanceMetric, MapMetric, ScanpathMetric
from attnframe.metrics.pairs import ONSET


class Marker:
    def __init__(self, truth: GroundTruth, elsewhere: Elsewhere | None, selection: Selection) -> None:
        self.truth, self.selection = truth, selection
        self.pairs = PairScorer(truth, Window(0.0, truth.duration_s), truth.humans)
        self._elsewhere = elsewhere

    @cached_property
    def maps(self) -> MapScorer:
        return MapScorer(self.truth, self._elsewhere)

    @cached_property
    def course(self) -> CourseScorer:
        return CourseScorer(self.truth, self.maps.grid)

    def linked(self, link: Link | None, roster: Roster) -> dict[str, Tally]:
        return self.densities(
            self.selection.densities(linked=True), link.densities(self.truth) if link else None, roster
        )

    def densities(self, metrics: Sequence[DensityMetric], found: Densities | None, roster: Roster) -> dict[str, Tally]:
        if not metrics or found is None:
            return {}
        names, paths, scores = part_names(metrics), [], []
        for path, index, grid in found:
            paths.append(path)
            scores.append(
                score_case(metrics, grid, tuple(self.truth.recorded[path][index, :ONSET]), self.truth.setting)
            )
        columns = np.reshape(scores, (len(paths), len(names))).T
        return {name: roster.mean(each, roster.humans[paths]) for name, each in zip(names, columns, strict=True)}


class Entry:
    """One row on the marker's stimulus. Without a prediction it is the human row."""

    def __init__(self, marker: Marker, prediction: Prediction | None, with_course: bool = False) -> None:
        self._marker, self._prediction, truth = marker, prediction, marker.truth
        self.observers = self.unstopped = truth.humans
        """They differ where people's searches were stopped early. Each score then sees the row stopped alike, but for
        the found curve and the likeness of pairs, which allow for that themselves."""
        if prediction:
            whole = prediction.until_found(truth)
            self._prediction = stopped = whole.stopped_like_people(truth)
            self.unstopped = whole.observers(truth)
            self.observers = self.unstopped if stopped is whole else stopped.observers(truth)
        self.roster = Roster(truth.humans, self.observers)
        self._course_windows = truth.windows if with_course else []
        self._course_nss: dict[Window, Tally] = {}

    def scores(self, link: Link | None = None) -> dict[str, Tally]:
        """The selected scores that this row can have, and the measures of `BEHAVIOR`."""
        marker, row, roster = self._marker, self.observers, self.roster
        selection, truth = marker.selection, marker.truth
        tallies = self.pair_scores(selection.of_kind(ScanpathMetric)) | self._map_scores()
        own = self._prediction.densities(truth) if self._prediction else None
        tallies |= marker.densities(selection.densities(linked=False), own, roster) | marker.linked(link, roster)
        tallies |= movement(row, roster, truth.setting.pixels_per_degree)
        (tallies["self_scanmatch"],) = marker.pairs.likeness(row, roster, ScanMatch())
        return {name: tallies[name] for name in (*selection.scores, *BEHAVIOR) if name in tallies}

    def pair_scores(self, metrics: Sequence[ScanpathMetric]) -> dict[str, Tally]:
        distances, others = ([it for it in metrics if isinstance(it, DistanceMetric) == kind] for kind in (True, False))
        score = self._marker.pairs.score
        return score(self.observers, self.roster, distances) | score(self.unstopped, self.roster, others)

    def course(self) -> dict[Key, Tally]:
        """After `scores`, whose pass over the row's maps serves both."""
        return self._marker.course.score(self.observers, self.roster, self._course_nss)

    def _map_scores(self) -> dict[str, Tally]:
        scorer, metrics = self._marker.maps, self._marker.selection.of_kind(MapMetric)
        if self._prediction is None:
            return scorer.score_humans(metrics, self.roster)
        own, plain = ([each for each in metrics if each.of_fixations == wanted] for wanted in (False, True))
        found = scorer.score(own, self._maps(self._prediction, bool(own)))
        return found | (scorer.score(plain, scorer.fixation_maps(self.observers)) if plain else {})

    def _maps(self, prediction: Prediction, wanted: bool) -> Iterator[Map]:
        """The row's map of each moment. The time course takes its maps from the same pass over a video."""
        marker, truth, grid = self._marker, self._marker.truth, self._marker.maps.grid
        if not prediction.scanpaths:
            return
        if wanted and not truth.stimulus.is_video:
            yield prediction.saliency(truth, grid)
        moments, course = set(marker.maps.windows if wanted else ()), set(self._course_windows)
        if windows := sorted(moments | course, key=lambda each: each[::-1]):
            for window, predicted in zip(windows, prediction.maps(truth, grid, windows), strict=True):
                if window in course:
                    self._course_nss[window] = marker.course.nss(window, predicted, self.roster)
                if window in moments:
                    yield predicted
