"""All the rows of one stimulus: the piece of work that `compare` hands to a worker."""

import math
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from attnframe.core.scanpath import Scanpath
from attnframe.datasets.dataset import Viewing
from attnframe.evaluation import references
from attnframe.evaluation.areas import score_areas
from attnframe.evaluation.behavior import histograms
from attnframe.evaluation.linking import Link
from attnframe.evaluation.marking import Entry, Marker
from attnframe.evaluation.prediction import Prediction, blended, simulated
from attnframe.evaluation.protocols import Protocol, find_protocol
from attnframe.evaluation.references import (
    CENTER,
    HABITS,
    HUMAN,
    OTHER_IMAGE,
    SHUFFLED_STIMULI,
    Borrowed,
    Counts,
    Elsewhere,
)
from attnframe.evaluation.roster import Roster
from attnframe.evaluation.searches import Search
from attnframe.evaluation.selection import Selection, select_metrics
from attnframe.evaluation.statistics import Ids, Key, ids_of
from attnframe.evaluation.tally import Tally
from attnframe.evaluation.truth import GroundTruth
from attnframe.metrics.pairs import Scores
from attnframe.registry import Registry
from attnframe.runs.job import Failure
from attnframe.runs.pipeline import Pipeline
from attnframe.runs.result import Result
from attnframe.support.errors import InputError, PluginError

_SHUFFLED = "auc_shuffled"


class Task(NamedTuple):
    truth: GroundTruth
    predictions: dict[str, Prediction]
    others: list[Borrowed]
    links: dict[str, Link]
    """By row, for those that have one."""


class Block(NamedTuple):
    """Some scores of one row on one stimulus. Arrays take a tenth of the memory of their tallies."""

    keys: list[Key]
    values: Scores
    counts: NDArray[np.int64]
    """[score, (scored, skipped)]"""
    errors: NDArray[np.float32]
    """[score, person], from the jackknife."""
    people: Ids

    @classmethod
    def of(cls, tallies: Mapping[Any, Tally], roster: Roster) -> Block:
        found = list(tallies.values())
        return cls(
            [key if isinstance(key, tuple) else (key,) for key in tallies],
            np.array([each.value for each in found]),
            np.array([(each.scored, each.skipped) for each in found], np.int64).reshape(-1, 2),
            roster.errors(found),
            ids_of("person", roster.people),
        )


class ByObserver(NamedTuple):
    names: list[str]
    people: list[str]
    values: Scores
    """[score, person]"""


class Row(NamedTuple):
    """One model, or one reference row, on one stimulus."""

    scores: Block
    course: Block
    areas: Block
    by_observer: ByObserver
    histograms: dict[str, NDArray[np.int64]]
    searches: Sequence[Search] = ()
    searchers: Sequence[str] = ()
    """Who made each search, if people did."""


@dataclass(frozen=True)
class Scorer:
    registry: Registry
    """First, so that a worker loads the loose plugin files before it meets their metrics."""
    selection: Selection
    pooled: Counts
    observers: int
    seed: int
    with_densities: bool
    with_course: bool = True

    def __call__(self, task: Task) -> dict[str, Row] | Failure:
        truth, elsewhere = task.truth, Elsewhere(task.others, self.pooled)
        predictions = task.predictions | {
            HUMAN: None,
            CENTER: references.center_row(truth, self.observers, self.seed, self.with_densities),
            OTHER_IMAGE: references.other_image_row(truth, elsewhere, self.observers, self.seed),
        }
        marker = Marker(truth, elsewhere, self.selection)
        try:
            rows = {
                name: self._row(truth, Entry(marker, prediction, self.with_course), task.links.get(name))
                for name, prediction in predictions.items()
            }
            if _SHUFFLED in self.selection.scores and len(task.others) < SHUFFLED_STIMULI + self.observers:
                self._reshuffle(rows[OTHER_IMAGE].scores, truth, elsewhere)
            return rows | ({HABITS: _habits_row(marker, task.links[HABITS])} if HABITS in task.links else {})
        except (InputError, PluginError) as error:
            return Failure(f"{truth.stimulus.label} could not be scored. {error}", traceback.format_exc())

    def _reshuffle(self, scores: Block, truth: GroundTruth, elsewhere: Elsewhere) -> None:
        """On few stimuli the other-image row's own gaze would be among its negatives, so each takes half of them."""
        negatives, lenders = elsewhere.halves()
        marker = Marker(truth, negatives, Selection({_SHUFFLED: self.selection.scores[_SHUFFLED]}, []))
        entry = Entry(marker, references.other_image_row(truth, lenders, self.observers, self.seed))
        anew, line = Block.of({_SHUFFLED: entry.scores()[_SHUFFLED]}, entry.roster), scores.keys.index((_SHUFFLED,))
        scores.values[line], scores.counts[line], humans = anew.values[0], anew.counts[0], entry.roster.human_count
        scores.errors[line, :humans] = anew.errors[0, :humans]

    def _row(self, truth: GroundTruth, entry: Entry, link: Link | None) -> Row:
        observers, roster, tallies = entry.observers, entry.roster, entry.scores(link)
        per_scanpath = {name: each.by_observer for name, each in tallies.items() if each.by_observer is not None}
        table = np.reshape(list(per_scanpath.values()), (len(per_scanpath), len(observers.people)))
        return Row(
            Block.of(tallies, roster),
            Block.of(entry.course() if self.with_course else {}, roster),
            Block.of(score_areas(truth, observers, roster), roster),
            ByObserver(list(per_scanpath), *observers.mean_by_person(table)),
            histograms(observers.scanpaths, truth.setting.pixels_per_degree),
            entry.unstopped.searches,
            observers.identities or (),
        )


def _habits_row(marker: Marker, link: Link) -> Row:
    """It has a density, and neither scanpaths nor a map."""
    roster = Roster(marker.truth.humans, marker.truth.humans)
    nothing = Block.of({}, roster)
    return Row(
        Block.of(marker.linked(link, roster), roster), nothing, nothing, ByObserver([], [], np.empty((0, 0))), {}
    )


def score_scanpaths(
    viewing: Viewing,
    scanpaths: Sequence[Scanpath] | None,
    *,
    starts_at_center: bool = False,
    protocol: str | Protocol = "standard",
    metrics: Sequence[str] = ("scanmatch",),
    plugins: Sequence[Any] = (),
    elsewhere: Elsewhere | None = None,
) -> dict[str, float]:
    """One stimulus's scores as `compare` gives them, with the measures of `BEHAVIOR`. NaN is undefined.

    `scanpaths` are a model's, as it made them; None gives the human row. `auc_shuffled` and `information_gain` need
    the human gaze `elsewhere`.
    """
    truth = GroundTruth.of(viewing, find_protocol(protocol), starts_at_center)
    return _values(truth, None if scanpaths is None else Prediction(list(scanpaths)), metrics, plugins, elsewhere)


def score_result(
    viewing: Viewing,
    result: Result | Sequence[Result],
    pipeline: Pipeline | None = None,
    *,
    starts_at_center: bool = False,
    protocol: str | Protocol = "standard",
    metrics: Sequence[str] = ("scanmatch",),
    plugins: Sequence[Any] = (),
    elsewhere: Elsewhere | None = None,
    link: Link | None = None,
) -> dict[str, float]:
    """As `score_scanpaths`, with the map that the spec defines, and with the density of `pipeline` if it has one.

    `linked_log_likelihood` needs a `link` that was fitted on other stimuli. Of several results, under different
    conditions, the nth gives observer n.
    """
    offer = simulated(result, pipeline) if isinstance(result, Result) else blended(result, pipeline, viewing.stimulus)
    truth = GroundTruth.of(viewing, find_protocol(protocol), starts_at_center, offer.result.duration_s)
    return _values(truth, offer, metrics, plugins, elsewhere, link)


def _values(
    truth: GroundTruth,
    prediction: Prediction | None,
    metrics: Sequence[str],
    plugins: Sequence[Any],
    elsewhere: Elsewhere | None,
    link: Link | None = None,
) -> dict[str, float]:
    selection = select_metrics(metrics, truth.protocol, plugins)
    tallies = Entry(Marker(truth, elsewhere, selection), prediction).scores(link)
    return dict.fromkeys(selection.scores, math.nan) | {name: tally.value for name, tally in tallies.items()}
