"""Scores every model's scanpaths against some of a study's trials: all of them, or those of one group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from attnframe.evaluation import references
from attnframe.evaluation.linking import FEWEST_REPLAYED, Link, fit_links
from attnframe.evaluation.prediction import Prediction, Simulated
from attnframe.evaluation.references import HABITS
from attnframe.evaluation.scorebook import Scorebook
from attnframe.evaluation.scoring import Scorer, Task
from attnframe.evaluation.selection import Selection
from attnframe.evaluation.truth import GroundTruth
from attnframe.registry import Registry
from attnframe.runs.job import Failure
from attnframe.runs.pipeline import Pipeline
from attnframe.support.executor import Executor

Predictions = Mapping[str, Mapping[str, Prediction]]
"""By stimulus, and then by model."""


@dataclass(frozen=True)
class Jury:
    executor: Executor
    registry: Registry
    selection: Selection
    observers: int
    seed: int
    device: str

    def score(
        self, truths: Sequence[GroundTruth], predictions: Predictions, group: str | None = None
    ) -> tuple[Scorebook, dict[str, Task], dict[str, Failure]]:
        """Stimuli without predictions still lend their human gaze, so the floors do not depend on the models."""
        scored = {index: truth for index, truth in enumerate(truths) if truth.stimulus.label in predictions}
        sources = {name: _pipelines(predictions[name]) for name in (each.stimulus.label for each in scored.values())}
        pipelines = list(dict.fromkeys(each for by_row in sources.values() for each in by_row.values()))
        links = self._links([None, *pipelines], list(scored.values()))
        tasks = {}
        for index, truth in scored.items():
            name = truth.stimulus.label
            rows: dict[str, Pipeline | None] = {**sources[name], HABITS: None}
            tasks[name] = Task(
                truth,
                {label: each.first(self.observers) for label, each in predictions[name].items()},
                references.borrow(truths, index, self.observers, self.seed),
                {row: links[source][name] for row, source in rows.items() if name in links.get(source, ())},
            )
        with_densities = any(each.spec.gaze.has_density for each in pipelines)
        pooled = references.pool(truths)
        scorer = Scorer(self.registry, self.selection, pooled, self.observers, self.seed, with_densities, not group)
        found = self.executor.map(scorer, tasks.values(), f"scoring {group}" if group else "scoring", _crashed)
        outcomes = dict(zip(tasks, found, strict=True))
        failures = {name: each for name, each in outcomes.items() if isinstance(each, Failure)}
        return (
            Scorebook({name: each for name, each in outcomes.items() if not isinstance(each, Failure)}),
            tasks,
            failures,
        )

    def _links(
        self, sources: Sequence[Pipeline | None], truths: Sequence[GroundTruth]
    ) -> dict[Pipeline | None, dict[str, Link]]:
        wanted = sources if self.selection.densities(linked=True) else ()
        trials = max(self.observers, FEWEST_REPLAYED)
        return {source: fit_links(source, truths, self.executor, self.device, trials) for source in wanted}


def _pipelines(predictions: Mapping[str, Prediction]) -> dict[str, Pipeline]:
    return {label: it.pipeline for label, it in predictions.items() if isinstance(it, Simulated) and it.pipeline}


def _crashed(task: Task) -> Failure:
    return Failure(f"Scoring {task.truth.stimulus.label} made its worker crash or run out of memory.")
