"""One stimulus as a protocol sees it, and the rules that hold for humans and models alike."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from attnframe.datasets.model import Viewing
from attnframe.evaluation.protocols import Protocol
from attnframe.metrics.kinds import Setting
from attnframe.metrics.pairs import DURATION, ONSET
from attnframe.scanpath import Scanpath
from attnframe.view import default_pixels_per_degree

START_WITHIN_S = 0.02


@dataclass(frozen=True)
class Observers:
    """The scanpaths of one row of the table on one stimulus, ready to be scored."""

    people: list[str]
    """Whose each scanpath is. A person who saw the stimulus twice appears twice."""
    scanpaths: list[Scanpath]

    def different_people(self) -> NDArray[np.bool_]:
        """[i, j] marks the pairs that may be compared."""
        people = np.array(self.people, dtype=str)
        return people[:, None] != people

    def by_person(self) -> dict[str, list[int]]:
        """The indices of each person's scanpaths."""
        indices: dict[str, list[int]] = {}
        for index, person in enumerate(self.people):
            indices.setdefault(person, []).append(index)
        return indices


@dataclass(frozen=True)
class GroundTruth:
    """The humans on one stimulus under a protocol."""

    name: str
    humans: Observers
    setting: Setting
    protocol: Protocol
    is_video: bool
    duration_s: float
    """The viewing time, to which both sides are cut."""

    @classmethod
    def of(cls, viewing: Viewing, protocol: Protocol, starts_at_center: bool, limit_s: float = math.inf) -> GroundTruth:
        """`limit_s` shortens the viewing time."""
        stimulus = viewing.stimulus
        # An order of their own makes every score independent of the order in the file.
        trials = sorted(viewing.trials, key=lambda each: (len(each.observer), each.observer, each.trial))
        duration_s = min(viewing_time_s(viewing), limit_s)
        first = int(starts_at_center and not protocol.keeps_start)
        humans = Observers(
            [each.observer for each in trials], [cut_to(duration_s, each.scanpath[first:]) for each in trials]
        )
        pixels_per_degree = stimulus.pixels_per_degree or default_pixels_per_degree(stimulus.size)
        setting = Setting(stimulus.size, pixels_per_degree, protocol.scanmatch_grid, protocol.scanmatch_bin_s)
        return cls(stimulus.name, humans, setting, protocol, stimulus.is_video, duration_s)

    def prepare(self, scanpaths: Sequence[Scanpath], people: Sequence[str] | None = None) -> Observers:
        """A model's scanpaths under the protocol. Without `people`, each is another observer's."""
        if not self.protocol.keeps_start:
            scanpaths = [each[1:] if len(each) and each[0, ONSET] <= START_WITHIN_S else each for each in scanpaths]
        names = [str(index) for index in range(len(scanpaths))] if people is None else list(people)
        return Observers(names, [cut_to(self.duration_s, each) for each in scanpaths])


def viewing_time_s(viewing: Viewing) -> float:
    """The data set's viewing time or, where it states none, the end of the last human fixation."""
    if viewing.stimulus.duration_s is not None:
        return viewing.stimulus.duration_s
    ends_s = (np.nansum(trial.scanpath[-1, ONSET:]) for trial in viewing.trials if len(trial.scanpath))
    return float(max(ends_s, default=0.0)) or math.inf


def cut_to(duration_s: float, scanpath: Scanpath) -> Scanpath:
    """Without the fixations that begin later, and with the last one ending by then. Unknown times cut nothing."""
    kept = scanpath[~(scanpath[:, ONSET] > duration_s)]
    left_s = duration_s - kept[:, ONSET]
    # The margin keeps a fixation that ends exactly on time from being changed by rounding.
    kept[:, DURATION] = np.where(kept[:, DURATION] > left_s + 1e-9, left_s, kept[:, DURATION])
    return kept
