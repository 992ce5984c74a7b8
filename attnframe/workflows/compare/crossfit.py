"""`compare --fit`: fits every model alike, and scores each stimulus with a fit that did not see it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from attnframe.datasets import Viewing
from attnframe.evaluation.models import Fold, Model
from attnframe.evaluation.seen import Seen
from attnframe.runs.pipeline import Pipeline
from attnframe.support.errors import UsageError
from attnframe.support.executor import Executor
from attnframe.support.files import digest_of
from attnframe.support.layout import folder_name
from attnframe.workflows.fit.judge import Judge, Rules, find_metric
from attnframe.workflows.fit.objective import Objective
from attnframe.workflows.fit.samples import shuffled
from attnframe.workflows.fit.space import Range, ranges_of, value_at

FITTED = "fitted"
FOLDS, TRIALS = 3, 40
# What one trial simulates. The ScanMatch distance does not depend on the number of observers, so a few serve.
MOST_STIMULI, OBSERVERS = 40, 5


@dataclass(frozen=True)
class CrossFit:
    """One budget for all models: the same folds, and in each the same stimuli, observers, seed and number of trials."""

    rules: Rules
    folds: int
    trials: int
    held: Collection[str]
    """The keys that the user has set or swept, which stay as they are."""

    def ranges(self, model: Model) -> list[Range]:
        """Empty for a model that has nothing to fit."""
        if isinstance(model.source, Path):
            return []
        if free := self._free(model.source).spec.fit:
            find_metric(self.rules.metric, self.rules.protocol, model.source)
        return ranges_of(free, model.source) if free else []

    def divide(self, viewings: Sequence[Viewing]) -> list[list[Viewing]]:
        """Copies of one picture go into one fold, so that none is scored by a fit that saw another."""
        pictures: list[tuple[Seen, list[Viewing]]] = []
        for viewing in shuffled(viewings):
            alike = [each for each in pictures if viewing.stimulus in each[0]]
            copies = [viewing, *(copy for _, earlier in alike for copy in earlier)]
            pictures = [each for each in pictures if viewing.stimulus not in each[0]] if alike else pictures
            pictures.append((Seen.of(each.stimulus for each in copies), copies))
        if len(pictures) < self.folds:
            raise UsageError(
                f"--fit with {self.folds} folds needs as many stimuli that show different things, and there are "
                f"{len(pictures)}."
            )
        return [[each for _, copies in pictures[fold :: self.folds] for each in copies] for fold in range(self.folds)]

    def fit(self, model: Model, folds: Sequence[Sequence[Viewing]], executor: Executor) -> Model:
        # Optuna takes a while to load, and most comparisons fit nothing.
        from attnframe.workflows.fit.search import Search

        if isinstance(model.source, Path):
            return model
        model = replace(model, source=(start := self._free(model.source)))
        if not (ranges := self.ranges(model)):
            return model
        metric = find_metric(self.rules.metric, self.rules.protocol, start)
        fits = []
        for number, held_out in enumerate(folds, 1):
            training = shuffled(each for fold in folds if fold is not held_out for each in fold)[:MOST_STIMULI]
            judge = Judge(training, self.rules, metric, executor)
            # The score alone, since it is by a score that the models are then ranked.
            search = Search(start, ranges, judge, Objective(metric.better, human_weight=0), self.rules.seed)
            attempts = search.run(self.trials, f"Fitting {model.label}, fold {number} of {len(folds)}")
            fitted = search.fitted(max(attempts, key=lambda attempt: attempt.objective))
            values = {each.path: value_at(fitted, each.path) for each in ranges}
            file = f"{FITTED}/{_file_name(model.label)}-fold{number}.yaml"
            fits.append(Fold(fitted, sorted(each.stimulus.label for each in held_out), values, file))
        return replace(model, folds=tuple(fits))

    def _free(self, pipeline: Pipeline) -> Pipeline:
        """Without the ranges of the keys that are held, so that its spec alone says what was fitted."""
        held = [path for path in pipeline.spec.fit if any(f"{path}.".startswith(f"{each}.") for each in self.held)]
        return pipeline.with_overrides({f"fit.{path}": None for path in held}) if held else pipeline


def _file_name(label: str) -> str:
    """Two labels never share one, even where the file system ignores case."""
    name = folder_name(label)
    return name if name == label.lower() else f"{name}-{digest_of(label)[:6]}"
