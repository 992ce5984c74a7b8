"""The steps of a comparison: choose the stimuli, get every model's scanpaths on them, and score those."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from attnframe.datasets import Dataset, Viewing
from attnframe.evaluation import references
from attnframe.evaluation.external import ExternalTable
from attnframe.evaluation.models import Model
from attnframe.evaluation.prediction import Prediction, simulated
from attnframe.evaluation.protocols import Protocol
from attnframe.evaluation.scoring import Row, Scorer, Task
from attnframe.evaluation.selection import Selection
from attnframe.evaluation.truth import GroundTruth
from attnframe.metrics.kinds import DensityMetric
from attnframe.metrics.pairs import ONSET
from attnframe.registry import Registry
from attnframe.runs.job import Failure
from attnframe.runs.pipeline import Pipeline, viewed
from attnframe.runs.run import Run
from attnframe.stimuli import Stimulus
from attnframe.support.errors import InputError, UsageError
from attnframe.support.executor import Executor
from attnframe.support.phrases import counted_stimuli, examples
from attnframe.workflows.compare import simulations


class Contest:
    """A stimulus that one model lacks or fails on is left out for all, so that the rows can be compared."""

    def __init__(self, dataset: Dataset, models: Sequence[Model], protocol: Protocol, duration_s: float | None) -> None:
        self._dataset, self._protocol, self._duration_s = dataset, protocol, duration_s
        self._pipelines = {model.label: model.source for model in models if isinstance(model.source, Pipeline)}
        self._tables = {model.label: model.source for model in models if isinstance(model.source, Path)}
        self._stimuli = [viewed(viewing.stimulus, None, duration_s) for viewing in dataset.viewings]
        self._viewings = {viewing.stimulus.name: viewing for viewing in dataset.viewings if viewing.trials}
        self._lengths_s: dict[str, float] = {}
        self._predictions: dict[str, dict[str, Prediction]] = {model.label: {} for model in models}
        self.notes = list(dataset.notes)
        self.failures = {name: Failure(message) for name, message in dataset.failures.items()}
        self.runs: dict[str, Run] = {}
        self.tasks: dict[str, Task] = {}
        if not self._viewings:
            raise InputError(" ".join([f"No stimulus of {dataset.name} has human fixations.", *self.notes]))
        self._chosen = list(self._viewings)

    def leave_out_fitted(self, include: bool) -> None:
        """A score on the stimuli that a model was fitted on says nothing about how it does on others."""
        fitted = {label: each.fitted_on for label, each in self._pipelines.items() if each.fitted_on}
        digests = {name: self._viewings[name].stimulus.digest for name in self._chosen} if fitted else {}
        culprits = ", ".join(label for label, own in fitted.items() if not own.isdisjoint(digests.values()))
        seen = [name for name, digest in digests.items() if any(digest in own for own in fitted.values())]
        if seen and include:
            self.notes.append(f"Scores of {culprits} are too good: {len(seen)} of these stimuli were used for fitting.")
        elif seen and len(seen) == len(self._chosen):
            raise UsageError(
                f"No stimulus is left to score: {culprits} had been fitted on all {len(seen)}. Choose another "
                "--split or data set, or pass --include-fitted to score them all the same."
            )
        elif seen:
            self._leave_out(seen, f"as {culprits} had been fitted on them (--include-fitted keeps them)")

    def read_tables(self, observers: int | None) -> int:
        """Returns the number of observers that are scored, which unless given is as many as every model has."""
        tables = {label: ExternalTable.read(path, self._stimuli) for label, path in self._tables.items()}
        offered = {label: pipeline.spec.observers for label, pipeline in self._pipelines.items()}
        offered |= {label: max(table.observer_counts(), default=1) for label, table in tables.items()}
        scarcest = min(offered, key=offered.__getitem__)
        if observers is None and offered[scarcest] < max(offered.values()):
            # Best-match and map scores rise with the number of observers.
            self.notes.append(
                f"Observers scored for each model: the first {offered[scarcest]}, as {scarcest} has no more. "
                "--observers changes that."
            )
        observers = observers or offered[scarcest]
        for label, table in tables.items():
            if (fewest := min(table.observer_counts(), default=observers)) < observers:
                table.notes.append(f"It has as few as {fewest} observers, which lowers its best-match and map scores.")
            self._predictions[label] = table.predictions
            self.notes += [f"{label}: {note}" for note in table.notes]
            if missing := [name for name in self._chosen if name not in table.predictions]:
                self._leave_out(missing, f"being missing from {label}")
        self._require_stimuli()
        return observers

    def simulate(self, run: Callable[..., Run], folder_of: Callable[[str, Pipeline], Path]) -> None:
        for label, pipeline in self._pipelines.items():
            done = self.runs[label] = simulations.simulate(
                run, pipeline, folder_of(label, pipeline), self._chosen, self._stimuli
            )
            self._predictions[label] = {name: simulated(result, pipeline) for name, result in done.results.items()}
            self._lengths_s |= {name: result.duration_s for name, result in done.results.items()}
            failed = (name for name in self._chosen if name in done.failures)
            self._fail((name, Failure(f"{label}: {done.failures[name]}", done.tracebacks[name])) for name in failed)
        viewing_s = min((each.duration_s for each in self._stimuli if each.duration_s), default=math.inf)
        longer = [label for label, pipeline in self._pipelines.items() if pipeline.spec.duration_s > viewing_s]
        if longer and self._duration_s is None:
            self.notes.append(
                f"{examples(longer)} ran for the data set's viewing time, which is shorter than the spec's. "
                "--duration changes that."
            )

    def score(
        self, executor: Executor, registry: Registry, selection: Selection, observers: int, seed: int
    ) -> dict[str, dict[str, Row]]:
        """By stimulus, and then by row."""
        self._measure_videos(executor)
        # Stimuli that are not scored still lend their human gaze, so the floors do not depend on the models.
        truths = [self._truth(viewing) for _, viewing in sorted(self._viewings.items())]
        chosen = set(self._chosen)
        for index, truth in enumerate(truths):
            if (name := truth.stimulus.name) in chosen:
                predictions = {label: each[name].first(observers) for label, each in self._predictions.items()}
                self.tasks[name] = Task(truth, predictions, references.borrow(truths, index, observers, seed))
        self._note_surplus()
        with_densities = any(each.spec.gaze.has_density for each in self._pipelines.values())
        if not with_densities and all(isinstance(metric, DensityMetric) for metric in selection.scores.values()):
            self.notes += [f"{name} needs a pipeline with a density, and there is none." for name in selection.scores]
        scorer = Scorer(registry, selection, references.pool(truths), observers, seed, with_densities)
        outcomes = dict(zip(self.tasks, executor.map(scorer, self.tasks.values(), "scoring", _crashed), strict=True))
        self._fail((name, outcome) for name, outcome in outcomes.items() if isinstance(outcome, Failure))
        return {name: outcome for name, outcome in outcomes.items() if not isinstance(outcome, Failure)}

    def _truth(self, viewing: Viewing) -> GroundTruth:
        limit_s = min(self._duration_s or math.inf, self._lengths_s.get(viewing.stimulus.name, math.inf))
        return GroundTruth.of(viewing, self._protocol, self._dataset.starts_at_center, limit_s)

    def _measure_videos(self, executor: Executor) -> None:
        unknown = set(self._chosen) - self._lengths_s.keys()
        if videos := [each for each in self._stimuli if each.is_video and each.name in unknown]:
            for video, length_s in zip(videos, executor.map(_length_s, videos, "videos"), strict=True):
                if isinstance(length_s, Failure):
                    self._fail([(video.name, length_s)])
                else:
                    self._lengths_s[video.name] = length_s

    def _note_surplus(self) -> None:
        surplus_s = [
            np.nansum(trial.scanpath[-1, ONSET:]) - task.truth.duration_s
            for name, task in self.tasks.items()
            for trial in self._viewings[name].trials
        ]
        if late_s := [each for each in surplus_s if each >= 0.01]:
            self.notes.append(
                f"Human trials that outlast the viewing time, by up to {max(late_s):.2f} s, and were cut there: "
                f"{len(late_s)}."
            )

    def _leave_out(self, names: Sequence[str], reason: str) -> None:
        self.notes.append(f"{counted_stimuli(len(names))} left out for all models, {reason}: {examples(names)}.")
        self._drop(set(names))

    def _fail(self, failures: Iterable[tuple[str, Failure]]) -> None:
        self.failures |= dict(failures)
        self._drop(set(self.failures))
        if not self._chosen:
            first = next(iter(self.failures.values()))
            raise InputError(f"Every stimulus failed, so there is nothing to score. The first: {first.message}") from (
                RuntimeError(first.traceback)
            )

    def _drop(self, names: set[str]) -> None:
        self._chosen = [name for name in self._chosen if name not in names]

    def _require_stimuli(self) -> None:
        if not self._chosen:
            raise UsageError(" ".join(["No stimulus is left that all models have.", *self.notes]))


def _crashed(task: Task) -> Failure:
    return Failure(f"Scoring {task.truth.stimulus.name} made its worker crash or run out of memory.")


def _length_s(video: Stimulus) -> float | Failure:
    try:
        return video.length_s()
    except InputError as error:
        return Failure(str(error))
