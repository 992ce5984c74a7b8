"""Scores as time goes by: the human fixations of each window against a row's of the same one."""

import cv2
import numpy as np

from attnframe.core.maps import Map
from attnframe.core.view import Size
from attnframe.evaluation.crowd import EVERYONE, Crowd
from attnframe.evaluation.pairwise import PairScorer
from attnframe.evaluation.prediction import blurred
from attnframe.evaluation.protocols import DISTANCE
from attnframe.evaluation.roster import Owners, Roster
from attnframe.evaluation.statistics import Key
from attnframe.evaluation.tally import Tally
from attnframe.evaluation.truth import GroundTruth, Observers
from attnframe.evaluation.windows import Window
from attnframe.metrics.builtin import ScanMatch, ScanMatchDistance
from attnframe.metrics.maps import Fixated
from attnframe.metrics.pairs import Scores, join

COURSE_METRICS = (DISTANCE, "scanmatch", "scanpath_nss", "nss")
"""Each is the score of that name in the main table, taken within one window."""
# A map that varies by less than this share of its mean does so by rounding.
_FLAT_SHARE = 1e-5


class CourseScorer:
    def __init__(self, truth: GroundTruth, grid: Size) -> None:
        self._truth, self._grid, windows = truth, grid, truth.windows
        humans = zip(windows, truth.humans.split(windows), strict=True)
        self.scorers = {window: PairScorer(truth, window, each) for window, each in humans}
        self._fixated: dict[Window, tuple[Fixated, Owners]] = {}

    def score(self, row: Observers, roster: Roster, map_scores: dict[Window, Tally]) -> dict[Key, Tally]:
        """By (metric, from_s, to_s). `map_scores` are the `nss` of the row's own maps, which the humans do not need."""
        found: dict[Key, Tally] = {}
        for (window, scorer), part in zip(self.scorers.items(), row.split(list(self.scorers)), strict=True):
            is_human = row is self._truth.humans
            tallies = scorer.score(scorer.humans if is_human else part, roster, [ScanMatchDistance(), ScanMatch()])
            if is_human:
                tallies["nss"] = tallies["scanpath_nss"] = self._human_nss(window, roster)
            elif part.scanpaths:
                own = blurred(join(part.scanpaths), self._truth, self._grid)
                tallies |= {"scanpath_nss": self.nss(window, own, roster), "nss": map_scores[window]}
            found |= {(name, *window): tally for name, tally in tallies.items()}
        return found

    def nss(self, window: Window, predicted: Map, roster: Roster) -> Tally:
        if window not in self._fixated:
            self._crowd(window)
        fixated, owners = self._fixated[window]
        return roster.mean(_standardized(predicted, fixated), owners)

    def _human_nss(self, window: Window, roster: Roster) -> Tally:
        crowd = self._crowd(window)
        scores = {it: _standardized(crowd.density(~own), crowd.fixated(own)).mean() for it, own in crowd.each()}
        return roster.mean(np.array(list(scores.values())), np.array(list(scores), np.intp))

    def _crowd(self, window: Window) -> Crowd:
        """Only its cells are kept, as a long video has too many windows for the rest."""
        crowd = Crowd(self.scorers[window].humans, self._truth.setting, self._grid)
        self._fixated[window] = crowd.fixated(EVERYONE), crowd.owners(EVERYONE)
        return crowd


def _standardized(predicted: Map, fixated: Fixated) -> Scores:
    """The map at each fixated cell, in standard deviations. Unlike `metrics.nss`, it copies no whole map."""
    mean, deviation = (each.item() for each in cv2.meanStdDev(predicted))
    deviation *= np.sqrt(predicted.size / max(predicted.size - 1, 1))
    values = predicted.ravel()[fixated.indices] - np.float64(mean)
    return values / deviation if deviation > _FLAT_SHARE * abs(mean) else np.zeros(len(values))
