"""The steps of a comparison: choose the stimuli, get every model's scanpaths on them, and score those."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from attnframe.datasets import Dataset, Trial, Viewing, by_target
from attnframe.evaluation.external import ExternalTable
from attnframe.evaluation.findings import Study
from attnframe.evaluation.groups import at_level, levels_of
from attnframe.evaluation.models import Model, shares_detector
from attnframe.evaluation.prediction import Prediction
from attnframe.evaluation.protocols import Protocol
from attnframe.evaluation.references import REFERENCE_ROWS
from attnframe.evaluation.scorebook import Scorebook
from attnframe.evaluation.scoring import Task
from attnframe.evaluation.seen import Seen
from attnframe.evaluation.truth import GroundTruth
from attnframe.evaluation.windows import Window
from attnframe.runs.job import Failure
from attnframe.runs.pipeline import Pipeline, viewed
from attnframe.runs.run import Run
from attnframe.stimuli import Stimulus
from attnframe.support.errors import InputError, UsageError
from attnframe.support.executor import Executor
from attnframe.support.phrases import counted_stimuli, examples
from attnframe.workflows.compare import notes
from attnframe.workflows.compare.crossfit import CrossFit
from attnframe.workflows.compare.jury import Jury, Predictions
from attnframe.workflows.compare.simulations import Simulation
from attnframe.workflows.fit.samples import decoding_problem

Offer = Callable[[Sequence[Trial]], Prediction]
"""A model's scanpaths on one stimulus, to set against some of its trials."""


class Contest:
    """A stimulus that one model lacks or fails on is left out for all, so that the rows can be compared."""

    def __init__(self, dataset: Dataset, models: Sequence[Model], protocol: Protocol, duration_s: float | None) -> None:
        self._dataset, self._protocol, self._duration_s = dataset, protocol, duration_s
        self._pipelines = {model.label: model.source for model in models if isinstance(model.source, Pipeline)}
        self._tables = {model.label: model.source for model in models if isinstance(model.source, Path)}
        viewings = by_target(dataset)
        self._stimuli = {each.stimulus.label: viewed(each.stimulus, None, duration_s) for each in viewings}
        self._viewings = {each.stimulus.label: each for each in viewings if each.trials}
        self.total = len(viewings) + len(dataset.failures)
        """With the stimuli that are left out."""
        self._lengths_s: dict[str, float] = {}
        self._offered: dict[str, dict[str, Offer]] = {model.label: {} for model in models}
        self._left_out_as_fitted = 0
        self.models = list(models)
        self.filled: set[str] = set()
        """The rows whose onsets were filled in."""
        self.notes = list(dataset.notes)
        self.failures = {name: Failure(message) for name, message in dataset.failures.items()}
        self.runs: dict[str, list[Run]] = {}
        self.tasks: dict[str, Task] = {}
        if not self._viewings:
            raise InputError(" ".join([f"No stimulus of {dataset.name} has human fixations.", *self.notes]))
        self._chosen = list(self._viewings)

    def leave_out_fitted(self, include: bool) -> None:
        """A score on the stimuli that a model was fitted on says nothing about how it does on others."""
        fitted = {label: Seen.by(each) for label, each in self._pipelines.items()}
        # The points of a sweep, and a preset's relatives, have all seen the same.
        known = {own: [it for it in self._chosen if self._viewings[it].stimulus in own] for own in {*fitted.values()}}
        culprits = ", ".join(dict.fromkeys(it.family for it in self.models if known.get(fitted.get(it.label, Seen()))))
        seen = sorted({name for names in known.values() for name in names})
        if seen and include:
            self.notes.append(f"Scores of {culprits} are too good: {len(seen)} of these stimuli were used for fitting.")
        elif seen and len(seen) == len(self._chosen):
            raise UsageError(
                f"No stimulus is left to score: {culprits} had been fitted on all {len(seen)}. Choose another "
                "--split or data set, or pass --include-fitted to score them all the same."
            )
        elif seen:
            self._left_out_as_fitted = len(seen)
            self._leave_out(seen, f"as {culprits} had been fitted on them (--include-fitted keeps them)")

    def read_tables(self, observers: int | None) -> int:
        """Returns the number of observers that are scored, which unless given is as many as every model has."""
        tables = {label: ExternalTable.read(path, [*self._stimuli.values()]) for label, path in self._tables.items()}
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
            self._offered[label] = {name: functools.partial(_same, each) for name, each in table.predictions.items()}
            self.filled |= {label} if table.onsets_filled else set()
            self.notes += [f"{label}: {note}" for note in table.notes]
            if missing := [name for name in self._chosen if name not in table.predictions]:
                self._leave_out(missing, f"being missing from {label}")
        self._require_stimuli()
        return observers

    def fit(self, budget: CrossFit, executor: Executor) -> None:
        unfitted = [model.label for model in self.models if not budget.ranges(model)]
        if unfitted:
            self.notes.append(f"Not fitted, having nothing under `fit` that is free to vary: {examples(unfitted)}.")
        problems = {name: decoding_problem(self._viewings[name]) for name in self._chosen}
        self._fail((name, Failure(problem)) for name, problem in problems.items() if problem)
        folds = budget.divide([self._shortened(self._viewings[name]) for name in self._chosen])
        self.models = [budget.fit(model, folds, executor) for model in self.models]

    def simulate(
        self, run: Callable[..., Run], folder_of: Callable[..., Path], observers: int, factors: Sequence[str]
    ) -> None:
        viewings = [self._viewings[name] for name in self._chosen]
        audiences = viewings + [
            it for by in factors for level in self.levels(by) for it in at_level(viewings, by, level)
        ]
        for model in (each for each in self.models if each.label in self._pipelines):
            label = model.label
            parts = [(fold.pipeline, fold.stimuli) for fold in model.folds] or [(self._pipelines[label], self._chosen)]
            for number, (pipeline, names) in enumerate(parts, 1):
                # Two folds may end in the same values, and are then still two runs.
                folder = (
                    folder_of(f"{label}-fold{number}", pipeline, number) if model.folds else folder_of(label, pipeline)
                )
                shown = [replace(each, stimulus=self._stimuli[name]) for name, each in self._viewings.items()]
                simulation = Simulation(pipeline, shown, observers)
                held = set(names)
                done = simulation.run(run, folder, [each for each in audiences if each.stimulus.label in held])
                self.runs.setdefault(label, []).append(done)
                self._offered[label] |= {name: functools.partial(simulation.prediction, name) for name in names}
                self._lengths_s |= simulation.lengths_s
                failed = simulation.failures.items()
                self._fail((it, Failure(f"{label}: {why.message}", why.traceback)) for it, why in failed if it in held)
        viewing_s = min((each.duration_s for each in self._stimuli.values() if each.duration_s), default=math.inf)
        longer = [label for label, pipeline in self._pipelines.items() if pipeline.spec.duration_s > viewing_s]
        if longer and self._duration_s is None:
            self.notes.append(
                f"{examples(longer)} ran for the data set's viewing time, which is shorter than the spec's. "
                "--duration changes that."
            )

    def score(self, jury: Jury, windows: Sequence[Window] | None) -> Scorebook:
        self._measure_videos(jury.executor)
        book, tasks, failures = jury.score(
            self._truths(self._viewings.values(), windows), self._offers(self._viewings.values())
        )
        self._fail(failures.items())
        self.tasks = {name: tasks[name] for name in book.stimuli}
        self.notes += notes.on_targets(self.tasks)
        self.notes += notes.on_times(self.tasks, self._viewings)
        self.notes += notes.on_scores(self.tasks, self.models, jury.selection, jury.observers)
        if self.study().onsets_filled:
            self.filled |= {*REFERENCE_ROWS}
        return book

    def levels(self, factor: str) -> list[str]:
        return levels_of([self._viewings[name] for name in self._chosen], factor)

    def score_groups(self, jury: Jury, factor: str) -> dict[str, Scorebook]:
        """Each level as if it were the whole study, so that the reference rows are that group's own."""
        trials = (trial for name in self._chosen for trial in self._viewings[name].trials)
        if lacking := sum(factor not in trial.conditions for trial in trials):
            self.notes.append(f"Trials that have no {factor}, and are in none of its groups: {lacking}.")
        books = {}
        for level in self.levels(factor):
            viewings = at_level(list(self._viewings.values()), factor, level)
            books[level], _, failures = jury.score(self._truths(viewings), self._offers(viewings), f"{factor} {level}")
            if failures:
                raise InputError(f"In the group {factor} {level}: {next(iter(failures.values())).message}")
        return books

    def study(self) -> Study:
        trials = [trial for name in self.tasks for trial in self._viewings[name].trials]
        durations_s = [task.truth.duration_s for task in self.tasks.values()]
        detection = self._dataset.detection
        return Study(
            people=len({trial.observer for trial in trials}),
            trials=len(trials),
            viewing_s=(min(durations_s), max(durations_s)),
            has_video=any(task.truth.stimulus.is_video for task in self.tasks.values()),
            onsets_filled=any(trial.onsets_filled for trial in trials),
            detection=detection.stage() if detection else None,
            detected_alike=[label for label, each in self._pipelines.items() if shares_detector(each, self._dataset)],
            left_out_as_fitted=self._left_out_as_fitted,
        )

    def _offers(self, viewings: Iterable[Viewing]) -> Predictions:
        chosen = set(self._chosen)
        trials = {each.stimulus.label: each.trials for each in viewings if each.stimulus.label in chosen}
        return {name: {label: each[name](trials[name]) for label, each in self._offered.items()} for name in trials}

    def _truths(self, viewings: Iterable[Viewing], windows: Sequence[Window] | None = None) -> list[GroundTruth]:
        truths = []
        for viewing in sorted(viewings, key=lambda each: each.stimulus.label):
            limit_s = min(self._duration_s or math.inf, self._lengths_s.get(viewing.stimulus.label, math.inf))
            truths.append(GroundTruth.of(viewing, self._protocol, self._dataset.starts_at_center, limit_s, windows))
        return truths

    def _shortened(self, viewing: Viewing) -> Viewing:
        if self._duration_s is None or self._duration_s >= (viewing.stimulus.duration_s or math.inf):
            return viewing
        return replace(viewing, stimulus=viewed(viewing.stimulus, None, self._duration_s))

    def _measure_videos(self, executor: Executor) -> None:
        unknown = set(self._chosen) - self._lengths_s.keys()
        if videos := [each for name, each in self._stimuli.items() if each.is_video and name in unknown]:
            for video, length_s in zip(videos, executor.map(_length_s, videos, "videos"), strict=True):
                if isinstance(length_s, Failure):
                    self._fail([(video.label, length_s)])
                else:
                    self._lengths_s[video.label] = length_s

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


def _same(prediction: Prediction, _: Sequence[Trial]) -> Prediction:
    return prediction


def _length_s(video: Stimulus) -> float | Failure:
    try:
        return video.length_s()
    except InputError as error:
        return Failure(str(error))
