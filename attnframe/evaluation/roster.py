"""How much a score on one stimulus owes to each person: the jackknife behind the intervals over people."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from attnframe.evaluation.tally import Tally
from attnframe.evaluation.truth import Observers
from attnframe.metrics.pairs import Scores

Owners = NDArray[np.intp]
"""For each of some values, a place in `Roster.people`. One past the last is nobody, such as a simulated observer."""


class Roster:
    """The people behind one row's scores on one stimulus: first the humans, and then any of the row's own."""

    def __init__(self, humans: Observers, row: Observers) -> None:
        self.people = list(dict.fromkeys([*humans.people, *(row.identities or ())]))
        self.human_count = len(set(humans.people))
        places = {person: place for place, person in enumerate(self.people)}
        self.humans: Owners = np.array([places[each] for each in humans.people], dtype=np.intp)
        """Of each human scanpath."""
        self.own: Owners = np.full(len(row.scanpaths), len(self.people))
        """Of each of the row's scanpaths."""
        if row.identities:
            self.own[:] = [places[each] for each in row.identities]

    def mean(self, values: Scores, owners: Owners, partners: Owners | None = None) -> Tally:
        """The mean of values that each rest on one person, or on two."""
        tally = Tally.of(values)
        if not np.isfinite(tally.value):
            return tally
        defined, bins = ~np.isnan(values), len(self.people) + 1
        surplus = np.where(defined, values - tally.value, 0)
        totals, counts = (np.bincount(owners, each, bins) for each in (surplus, defined))
        if partners is not None:
            totals += np.bincount(partners, surplus * (partners != owners), bins)
            counts += np.bincount(partners, defined & (partners != owners), bins)
        left = tally.scored - counts
        return tally._replace(shifts=(totals / np.where(left, left, np.inf))[:-1])

    def statistic(self, function: Callable[[Scores], float], values: Scores, owners: Owners) -> Tally:
        """Any function of values that each rest on one person."""
        tally, shifts = Tally.of(function(values)), np.zeros(len(self.people) + 1)
        for person in np.unique(owners):
            shifts[person] = tally.value - function(values[owners != person])
        return tally._replace(shifts=shifts[:-1])

    def errors(self, tallies: list[Tally]) -> NDArray[np.float32]:
        """[tally, person]: shifts, centred and scaled so that their squares sum to the jackknife's variance."""
        errors = np.zeros((len(tallies), len(self.people)), np.float32)
        for row, tally in zip(errors, tallies, strict=True):
            if tally.shifts is not None:
                row[: len(tally.shifts)] = np.where(np.isfinite(tally.shifts), tally.shifts, 0)
        for sample in np.split(errors, [self.human_count], axis=1):
            counts = np.maximum(np.count_nonzero(sample, axis=1, keepdims=True), 1)
            sample -= sample.sum(axis=1, keepdims=True) / counts * (sample != 0)
            sample *= np.sqrt(1 - 1 / counts)
        return errors
