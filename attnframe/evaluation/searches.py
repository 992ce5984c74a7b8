"""How searches end: on the target, or *censored*, which is unfound when the trial stopped."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from attnframe.core.scanpath import Scanpath
from attnframe.datasets.dataset import Viewing
from attnframe.datasets.tasks import found_at
from attnframe.metrics.pairs import Scores
from attnframe.support.files import digest_of


class Search(NamedTuple):
    saccades: int
    """Up to the target, or else up to the end of the trial."""
    found: bool


@dataclass(frozen=True)
class SearchTask:
    """The search for one target on one stimulus. `has_start` says that a scanpath's first fixation is its start."""

    viewing: Viewing
    stopping_shares: Sequence[float] = ()

    def outcome(self, scanpath: Scanpath, has_start: bool) -> Search:
        found = found_at(self.viewing, scanpath, has_start)
        return Search((len(scanpath) if found is None else found + 1) - has_start, found is not None)

    def until_found(self, scanpath: Scanpath, has_start: bool) -> Scanpath:
        return scanpath[: self.outcome(scanpath, has_start).saccades + has_start]

    def allowances(self, count: int) -> list[int | None]:
        """After how many saccades to stop so many searches, at random as people's were. None is never."""
        draws = np.random.default_rng(int(digest_of("stop", self.viewing.stimulus.label), 16)).random(count)
        saccades = np.searchsorted(self.stopping_shares, draws, side="right").tolist()
        return [each if each < len(self.stopping_shares) else None for each in saccades]


def found_curve(searches: Sequence[Search], most: int) -> tuple[Scores, Scores]:
    """Kaplan and Meier's share that has found the target after 1 to `most` saccades, and [saccades, search] how much
    each search adds to that share's error."""
    lengths, found = np.reshape(searches, (-1, 2)).T
    saccades = np.arange(1, most + 1)[:, None]
    searching, finding = lengths >= saccades, (lengths == saccades) & (found == 1)
    at_risk, finds = searching.sum(axis=1, keepdims=True), finding.sum(axis=1, keepdims=True)
    hazards = finds / np.maximum(at_risk, 1)
    unfound = np.cumprod(1 - hazards, axis=0)
    influences = unfound * np.cumsum((finding - hazards * searching) / np.maximum(at_risk - finds, 1), axis=0)
    return 1 - unfound[:, 0], influences


def stopping_shares(searches: Sequence[Search], stopped_early: Sequence[bool]) -> list[float]:
    """The share of trials that the experiment would have stopped after 0, 1, … saccades, had no target been found."""
    lengths, found = np.reshape(searches, (-1, 2)).T
    saccades = np.arange(lengths.max(initial=0) + 1)[:, None]
    stopped = (lengths == saccades) & (found == 0) & np.array(stopped_early, bool)
    exposed = (lengths > saccades) | stopped
    return list(1 - np.cumprod(1 - stopped.sum(axis=1) / np.maximum(exposed.sum(axis=1), 1)))
