"""All the scores of one stimulus: the piece of work that `compare` hands to a worker."""

from __future__ import annotations

import math
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from attnframe.core.scanpath import Scanpath
from attnframe.datasets.dataset import Viewing
from attnframe.evaluation import references
from attnframe.evaluation.behavior import BEHAVIOR, histograms
from attnframe.evaluation.mapwise import MapScorer, time_course
from attnframe.evaluation.pairwise import score_behavior, score_pairs
from attnframe.evaluation.prediction import Prediction, simulated
from attnframe.evaluation.protocols import Protocol, find_protocol
from attnframe.evaluation.references import CENTER, HUMAN, OTHER_IMAGE, Borrowed, Counts, Elsewhere
from attnframe.evaluation.selection import Selection, select_metrics
from attnframe.evaluation.tally import Tally, tally_cases
from attnframe.evaluation.truth import GroundTruth
from attnframe.metrics.kinds import DensityMetric, MapMetric, ScanpathMetric
from attnframe.metrics.pairs import ONSET, Scores
from attnframe.registry import Registry
from attnframe.runs.job import Failure
from attnframe.runs.pipeline import Pipeline
from attnframe.runs.result import Result
from attnframe.support.errors import InputError, PluginError


class Task(NamedTuple):
    truth: GroundTruth
    predictions: dict[str, Prediction]
    others: list[Borrowed]


class Row(NamedTuple):
    """One model, or one reference row, on one stimulus. Arrays take a tenth of the memory of their tallies."""

    names: list[str]
    values: Scores
    counts: NDArray[np.int64]
    """[score, (scored, skipped)]"""
    people: list[str]
    observer_names: list[str]
    by_observer: Scores
    """[score of `observer_names`, person]"""
    time_course: Scores
    histograms: dict[str, NDArray[np.int64]]


@dataclass(frozen=True)
class Scorer:
    registry: Registry
    """First, so that a worker loads the loose plugin files before it meets their metrics."""
    selection: Selection
    pooled: Counts
    observers: int
    seed: int
    with_densities: bool

    def __call__(self, task: Task) -> dict[str, Row] | Failure:
        truth, elsewhere = task.truth, Elsewhere(task.others, self.pooled)
        rows = task.predictions | {
            HUMAN: None,
            CENTER: references.center_row(truth, self.observers, self.seed, self.with_densities),
            OTHER_IMAGE: references.other_image_row(truth, elsewhere, self.observers, self.seed),
        }
        maps = MapScorer(truth, elsewhere, self.selection.of_kind(MapMetric))
        try:
            return {name: self._row(truth, prediction, maps) for name, prediction in rows.items()}
        except (InputError, PluginError) as error:
            return Failure(f"{truth.stimulus.name} could not be scored. {error}", traceback.format_exc())

    def _row(self, truth: GroundTruth, prediction: Prediction | None, maps: MapScorer) -> Row:
        observers = prediction.observers(truth) if prediction else truth.humans
        tallies = _tallies(truth, prediction, self.selection, maps)
        per_scanpath = {name: each.by_observer for name, each in tallies.items() if each.by_observer is not None}
        table = np.reshape(list(per_scanpath.values()), (len(per_scanpath), len(observers.people)))
        people, by_person = observers.mean_by_person(table)
        return Row(
            list(tallies),
            np.array([each.value for each in tallies.values()]),
            np.array([(each.scored, each.skipped) for each in tallies.values()]),
            people,
            list(per_scanpath),
            by_person,
            time_course(truth, observers),
            histograms(observers.scanpaths, truth.setting.pixels_per_degree),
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
    protocol = find_protocol(protocol)
    prediction = None if scanpaths is None else Prediction(list(scanpaths))
    return _values(GroundTruth.of(viewing, protocol, starts_at_center), prediction, metrics, plugins, elsewhere)


def score_result(
    viewing: Viewing,
    result: Result,
    pipeline: Pipeline | None = None,
    *,
    starts_at_center: bool = False,
    protocol: str | Protocol = "standard",
    metrics: Sequence[str] = ("scanmatch",),
    plugins: Sequence[Any] = (),
    elsewhere: Elsewhere | None = None,
) -> dict[str, float]:
    """As `score_scanpaths`, with the map that the spec defines, and with the density of `pipeline` if it has one."""
    truth = GroundTruth.of(viewing, find_protocol(protocol), starts_at_center, result.duration_s)
    return _values(truth, simulated(result, pipeline), metrics, plugins, elsewhere)


def _values(
    truth: GroundTruth,
    prediction: Prediction | None,
    metrics: Sequence[str],
    plugins: Sequence[Any],
    elsewhere: Elsewhere | None,
) -> dict[str, float]:
    selection = select_metrics(metrics, truth.protocol, plugins)
    tallies = _tallies(truth, prediction, selection, MapScorer(truth, elsewhere, selection.of_kind(MapMetric)))
    return dict.fromkeys(selection.scores, math.nan) | {name: tally.value for name, tally in tallies.items()}


def _tallies(
    truth: GroundTruth, prediction: Prediction | None, selection: Selection, maps: MapScorer
) -> dict[str, Tally]:
    """The selected scores that this row can have. None stands for the humans."""
    observers = prediction.observers(truth) if prediction else truth.humans
    tallies = score_pairs(truth, observers, selection.of_kind(ScanpathMetric)) | maps.score(prediction)
    conditional = selection.of_kind(DensityMetric)
    if conditional and prediction and (densities := prediction.densities(truth)):
        cases = ((grid, tuple(truth.recorded[path][index, :ONSET]), truth.setting) for path, index, grid in densities)
        tallies |= tally_cases(conditional, cases)
    tallies |= score_behavior(truth, observers)
    return {name: tallies[name] for name in (*selection.scores, *BEHAVIOR) if name in tallies}
