"""Scores scanpaths against the humans', pair by pair."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from attnframe.evaluation.roster import Owners, Roster
from attnframe.evaluation.tally import Tally, checked, defined_mean
from attnframe.evaluation.truth import GroundTruth, Observers
from attnframe.evaluation.windows import Window
from attnframe.metrics.kinds import DistanceMetric, ScanpathMetric
from attnframe.metrics.pairs import Pairs, Scores

# The pairs among a model's observers grow with the square of their number, and these are plenty.
MOST_IN_OWN_PAIRS = 100
# Aligning two scanpaths costs the square of their length, or for STDE its cube.
LONGEST_PIECE_S = 30.0


class Pairing:
    """The scanpaths of one row against those of another, or against each other's, during one span of time."""

    def __init__(self, truth: GroundTruth, span: Window, first: Observers, second: Observers) -> None:
        self._truth, self._span, self._first, self._second = truth, span, first, second
        shape = len(second.scanpaths), len(first.scanpaths)
        self.chosen = first.different_people() if first is second else np.ones(shape, dtype=bool)
        """[second, first]"""
        self._scores: dict[str, Scores] = {}

    def scores(self, metric: ScanpathMetric) -> Scores:
        """[part, chosen pair]. A long span is scored in equal pieces, whose scores are averaged."""
        if (key := metric.name) not in self._scores:
            setting = self._truth.setting
            pieces = [checked(metric, len(pairs), metric.score_pairs, pairs, setting) for pairs in self._pieces]
            self._scores[key] = defined_mean(np.transpose(pieces))
        return self._scores[key]

    @cached_property
    def _pieces(self) -> list[Pairs]:
        from_s, to_s = self._span.from_s, min(self._span.to_s, self._truth.duration_s)
        edges_s = np.linspace(from_s, to_s, math.ceil((to_s - from_s) / LONGEST_PIECE_S) + 1)
        if len(edges_s) <= 2:
            return [self._pairs(self._first.scanpaths, self._second.scanpaths)]
        windows = list(map(Window, edges_s[:-1], edges_s[1:], strict=True))
        return [
            self._pairs(list(map(window.trim, first.scanpaths)), list(map(window.trim, second.scanpaths)))
            for window, first, second in zip(
                windows, self._first.split(windows), self._second.split(windows), strict=True
            )
        ]

    def _pairs(self, first: list[np.ndarray], second: list[np.ndarray]) -> Pairs:
        equal_lengths = self._truth.protocol.equal_lengths and not self._truth.stimulus.is_video
        # What a search would have done after it was stopped is unknown, so its partner is cut there too.
        censored = [not each.found for each in (*self._first.searches, *self._second.searches)]
        is_search = len(censored) == len(first) + len(second) and self._truth.duration_s <= LONGEST_PIECE_S
        return Pairs.between(first, second, self.chosen, equal_lengths or (is_search and censored))


class PairScorer:
    """The scanpath metrics of one stimulus during one span of time, in which `humans` made these fixations."""

    def __init__(self, truth: GroundTruth, span: Window, humans: Observers) -> None:
        self._truth, self._span, self.humans = truth, span, humans
        self._among_humans = Pairing(truth, span, humans, humans)

    def score(self, row: Observers, roster: Roster, metrics: Sequence[ScanpathMetric]) -> dict[str, Tally]:
        """Each observer against each human. The humans themselves are each compared with the other people."""
        pairing = self._among_humans if row is self.humans else Pairing(self._truth, self._span, self.humans, row)
        tallies: dict[str, Tally] = {}
        for metric in metrics:
            found = _means(pairing, metric, roster, roster.humans, roster.own)
            if isinstance(metric, DistanceMetric):
                among = self.likeness(self.humans, roster, metric), self.likeness(row, roster, metric)
                tallies |= dict(zip(metric.part_names, map(_distance, *among, found, strict=True), strict=True))
                continue
            for name, tally, values in zip(metric.part_names, found, pairing.scores(metric), strict=True):
                table = np.full(pairing.chosen.shape, np.nan)
                table[pairing.chosen] = values
                tallies[name] = tally._replace(by_observer=defined_mean(table))
                if metric.with_best:
                    best = _best(table, -1 if metric.better == "lower" else 1, roster)
                    tallies[f"{name}_best"] = best._replace(scored=tally.scored, skipped=tally.skipped)
        return tallies

    def likeness(self, row: Observers, roster: Roster, metric: ScanpathMetric) -> list[Tally]:
        """The metric's parts among a row's own observers, never of one with themselves."""
        if row is self.humans:
            return _means(self._among_humans, metric, roster, roster.humans, roster.humans)
        few = row.first(MOST_IN_OWN_PAIRS)
        return _means(Pairing(self._truth, self._span, few, few), metric, roster, roster.own, roster.own)


def _means(pairing: Pairing, metric: ScanpathMetric, roster: Roster, first: Owners, second: Owners) -> list[Tally]:
    rows, columns = np.nonzero(pairing.chosen)
    return [roster.mean(values, first[columns], second[rows]) for values in pairing.scores(metric)]


def _distance(humans: Tally, own: Tally, between: Tally) -> Tally:
    if humans.shifts is None or own.shifts is None or between.shifts is None:
        return Tally(math.nan, 0, between.scored + between.skipped)
    value = humans.value + own.value - 2 * between.value
    return between._replace(value=value, shifts=humans.shifts + own.shifts - 2 * between.shifts)


def _best(table: Scores, sign: int, roster: Roster) -> Tally:
    """Each of the row's scanpaths against the human who suits it best. Without that human, it is the runner-up."""
    by_person = np.full((len(table), roster.human_count + 1), -np.inf)
    np.fmax.at(by_person.T, roster.humans, sign * table.T)
    second, first = np.where(np.isinf(ranked := np.sort(by_person)[:, -2:]), np.nan, sign * ranked).T
    tally = roster.mean(first, roster.own)
    if tally.shifts is not None:
        losses = np.bincount(by_person.argmax(axis=1), np.nan_to_num(first - second), len(roster.people) + 1)
        tally = tally._replace(shifts=tally.shifts + losses[:-1] / tally.scored)
    return tally._replace(by_observer=first)
