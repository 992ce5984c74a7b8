"""Means over stimuli, with intervals that treat both the stimuli and the people as samples.

The variance of a mean is clustered two ways (Cameron, Gelbach and Miller 2011):

    V = V_stimuli + max(V_people − V_looks, 0)

V_stimuli is that of a plain mean of the stimuli's scores. V_people sums each person's jackknife errors over all the
stimuli before squaring them, and V_looks squares them one by one. So their difference is what people carry from one
stimulus to the next, which V_stimuli cannot see. The interval is Student's, with Satterthwaite's degrees of freedom.

Resampling stimuli and people together would count the noise of single looks three times, and cover too often.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from attnframe.evaluation.tally import defined_mean
from attnframe.metrics.pairs import Scores
from attnframe.support.files import digest_of

CONFIDENCE = 0.95

Ids = NDArray[np.uint64]
Key = tuple[Any, ...]
"""What names a score, such as ("nss",) or ("nss", 0.0, 0.5)."""


def ids_of(kind: str, names: Sequence[str]) -> Ids:
    """Numbers that stand for the same stimuli or people in every table."""
    return np.array([_id(kind, name) for name in names], dtype=np.uint64)


@functools.lru_cache(maxsize=1 << 16)
def _id(kind: str, name: str) -> int:
    return int(digest_of(kind, name)[:16], 16)


class Errors(NamedTuple):
    """Parts of the errors of some means. Parts with the same id go together, and the others are independent."""

    values: NDArray[np.floating]
    """[score, part]"""
    ids: Ids

    def minus(self, other: Errors) -> Errors:
        return Errors(np.hstack([self.values, -other.values]), np.concatenate([self.ids, other.ids]))

    def summed(self) -> Scores:
        """[score, distinct id]"""
        order = np.argsort(self.ids, kind="stable")
        starts = np.unique(self.ids[order], return_index=True)[1]
        return np.add.reduceat(self.values[:, order], starts, axis=1, dtype=np.float64)

    def variance(self) -> Scores:
        return (self.summed() ** 2).sum(axis=1)


@dataclass(frozen=True)
class Sample:
    """Some scores of one row on all stimuli. A *look* is one person on one stimulus."""

    keys: list[Key]
    values: Scores
    """[score, stimulus]. NaN is skipped."""
    stimuli: Ids
    looks: Errors
    """Each person's jackknife error on each stimulus, under the person's id."""
    places: NDArray[np.intp]
    """The stimulus of each look, as a column of `values`."""

    def summary(self) -> dict[str, np.ndarray]:
        """The columns of a table of means. The interval and the standard deviation need two stimuli."""
        counts = np.count_nonzero(~np.isnan(self.values), axis=1)
        mean, errors = defined_mean(self.values), self._errors()
        sd = np.where(errors.stimulus_count > 1, np.sqrt(errors.stimuli.variance() * counts), np.nan)
        return {"mean": mean, "sd": sd, **errors.interval(mean), "n_scored": counts}

    def minus(self, other: Sample) -> Sample:
        """The paired differences from another row on the same stimuli, in the scores that both have."""
        ours, theirs = self._in_common(other)
        with np.errstate(invalid="ignore"):
            values = ours.values - theirs.values
        places = np.concatenate([ours.places, theirs.places])
        return Sample(ours.keys, values, self.stimuli, ours.looks.minus(theirs.looks), places)

    def contrast(self, other: Sample) -> tuple[list[Key], dict[str, np.ndarray]]:
        """The difference of the means of two groups, which may share all, some or none of their stimuli and people."""
        ours, theirs = self._in_common(other)
        with np.errstate(invalid="ignore"):
            mean = defined_mean(ours.values) - defined_mean(theirs.values)
        counts = [np.count_nonzero(~np.isnan(each.values), axis=1) for each in (ours, theirs)]
        interval = ours._errors().minus(theirs._errors()).interval(mean)
        return ours.keys, {"mean": mean, **interval, "n_scored": counts[0], "n_scored_versus": counts[1]}

    def _in_common(self, other: Sample) -> tuple[Sample, Sample]:
        theirs = set(other.keys)
        keys = [key for key in self.keys if key in theirs]
        return self._only(keys), other._only(keys)

    def _only(self, keys: list[Key]) -> Sample:
        rows = {key: row for row, key in enumerate(self.keys)}
        kept = [rows[key] for key in keys]
        looks = Errors(self.looks.values[kept], self.looks.ids)
        return Sample(keys, self.values[kept], self.stimuli, looks, self.places)

    def _errors(self) -> _MeanErrors:
        # A log-likelihood of −∞ is a true score, which has a mean and no spread.
        usable = ~np.isnan(self.values) & ~np.isinf(self.values).any(axis=1, keepdims=True)
        counts = usable.sum(axis=1)
        finite = np.where(usable, self.values, np.nan)
        scale = 1 / np.sqrt(np.maximum(counts * (counts - 1), 1))[:, None]
        stimuli = Errors(np.nan_to_num(finite - defined_mean(finite)[:, None]) * scale, self.stimuli)
        people = Errors(self.looks.values * usable[:, self.places] * scale, self.looks.ids)
        looks = Errors(people.values, people.ids ^ self.stimuli[self.places])
        return _MeanErrors(stimuli, people, looks, counts, _effective_count(people))


class _MeanErrors(NamedTuple):
    stimuli: Errors
    people: Errors
    looks: Errors
    stimulus_count: NDArray[np.intp]
    people_count: Scores

    def minus(self, other: _MeanErrors) -> _MeanErrors:
        """The smaller group sets the degrees of freedom, which errs on the safe side."""
        return _MeanErrors(
            self.stimuli.minus(other.stimuli),
            self.people.minus(other.people),
            self.looks.minus(other.looks),
            np.minimum(self.stimulus_count, other.stimulus_count),
            np.minimum(self.people_count, other.people_count),
        )

    def interval(self, mean: Scores) -> dict[str, Scores]:
        of_stimuli, of_people = self.stimuli.variance(), self.people.variance()
        carried = np.maximum(of_people - self.looks.variance(), 0)
        variance = of_stimuli + carried
        doubt = of_stimuli**2 / np.maximum(self.stimulus_count - 1, 1)
        doubt += carried * of_people / np.maximum(self.people_count - 1, 1)
        freedom = np.maximum(np.divide(variance**2, doubt, out=np.ones_like(doubt), where=doubt > 0), 1)
        margin = stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(variance)
        margin[self.stimulus_count < 2] = np.nan
        return {"ci_low": mean - margin, "ci_high": mean + margin}


def _effective_count(people: Errors) -> Scores:
    """How many people a score rests on. One who saw few of the stimuli counts for less than one who saw all."""
    seen = Errors((people.values != 0).astype(np.float32), people.ids).summed()
    return seen.sum(axis=1) ** 2 / np.maximum((seen**2).sum(axis=1), 1)
