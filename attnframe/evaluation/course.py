"""Scores as time goes by: the human fixations of each window against a row's of the same one."""

from __future__ import annotations

import cv2
import numpy as np

from attnframe.core.maps import Map
from attnframe.core.scanpath import Scanpath
from attnframe.core.view import Size
from attnframe.evaluation.mapwise import leave_one_out
from attnframe.evaluation.pairwise import PairScorer
from attnframe.evaluation.prediction import blurred
from attnframe.evaluation.protocols import DISTANCE
from attnframe.evaluation.roster import Roster
from attnframe.evaluation.statistics import Key
from attnframe.evaluation.tally import Tally
from attnframe.evaluation.truth import GroundTruth, Observers
from attnframe.evaluation.windows import Window
from attnframe.metrics.builtin import ScanMatch, ScanMatchDistance
from attnframe.metrics.maps import Fixated, cells_of
from attnframe.metrics.pairs import ONSET, Scores, join

COURSE_METRICS = (DISTANCE, "scanmatch", "scanpath_nss", "nss")
"""Each is the score of that name in the main table, taken within one window."""
# A map that varies by less than this share of its mean does so by rounding.
_FLAT_SHARE = 1e-5


class CourseScorer:
    def __init__(self, truth: GroundTruth, grid: Size) -> None:
        self._truth, self._grid, windows = truth, grid, truth.windows
        humans = zip(windows, truth.humans.split(windows), strict=True)
        self.scorers = {window: PairScorer(truth, window, each) for window, each in humans}

    def score(self, row: Observers, roster: Roster, map_scores: dict[Window, Tally]) -> dict[Key, Tally]:
        """By (metric, from_s, to_s). `map_scores` are the `nss` of the row's own maps, which the humans do not need."""
        found: dict[Key, Tally] = {}
        for (window, scorer), part in zip(self.scorers.items(), row.split(list(self.scorers)), strict=True):
            is_human = row is self._truth.humans
            tallies = scorer.score(scorer.humans if is_human else part, roster, [ScanMatchDistance(), ScanMatch()])
            if is_human:
                tallies["nss"] = tallies["scanpath_nss"] = self._human_nss(scorer.humans, roster)
            elif part.scanpaths:
                own = blurred(join(part.scanpaths), self._truth, self._grid)
                tallies |= {"scanpath_nss": self.nss(window, own, roster), "nss": map_scores[window]}
            found |= {(name, *window): tally for name, tally in tallies.items()}
        return found

    def nss(self, window: Window, predicted: Map, roster: Roster) -> Tally:
        humans, size = self.scorers[window].humans, self._truth.setting.size
        fixations = join(humans.scanpaths)
        # The score counts a fixated pixel once, whoever else looked at it.
        distinct = np.unique(cells_of(fixations[:, :ONSET], size, size), return_index=True)[1]
        owners = np.repeat(roster.humans, humans.lengths)[distinct]
        return roster.mean(self._standardized(predicted, fixations), owners)

    def _human_nss(self, humans: Observers, roster: Roster) -> Tally:
        scores = {
            person: self._standardized(blurred(others, self._truth, self._grid), own).mean()
            for person, own, others in leave_one_out(humans)
        }
        return roster.mean(np.array(list(scores.values())), np.array(list(scores), np.intp))

    def _standardized(self, predicted: Map, fixations: Scanpath) -> Scores:
        """The map at each distinct fixated pixel, in standard deviations. Unlike `nss`, it copies no whole map."""
        mean, deviation = (each.item() for each in cv2.meanStdDev(predicted))
        deviation *= np.sqrt(predicted.size / max(predicted.size - 1, 1))
        values = predicted.ravel()[Fixated.at(fixations, self._truth.setting.size, self._grid).indices] - np.float64(
            mean
        )
        return values / deviation if deviation > _FLAT_SHARE * abs(mean) else np.zeros(len(values))
