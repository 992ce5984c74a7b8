"""Simulates and scores a pipeline on some stimuli, and remembers the outcome, which is how a fit resumes."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from attnframe import evaluation, metrics
from attnframe.datasets.dataset import Viewing
from attnframe.engine.reuse import BOOKKEEPING, SpecKey
from attnframe.evaluation import GroundTruth, Protocol, select_metrics
from attnframe.evaluation.casting import Casting
from attnframe.evaluation.linking import Link, fit_links
from attnframe.evaluation.references import Elsewhere, borrow, pool
from attnframe.metrics.kinds import DensityMetric, MapMetric, Metric
from attnframe.runs.pipeline import Pipeline
from attnframe.stimuli import Stimulus
from attnframe.support.code_identity import code_digest
from attnframe.support.errors import UsageError
from attnframe.support.executor import Executor
from attnframe.support.files import digest_of, file_digest
from attnframe.support.store import Store
from attnframe.workflows.fit.objective import Measures, Table

EVERY = slice(None)

Case = tuple[Viewing, Elsewhere | None]


@dataclass(frozen=True)
class Rules:
    """How every trial is simulated and scored. One seed serves all, so that they differ by their parameters alone."""

    metric: str
    protocol: Protocol
    starts_at_center: bool
    observers: int
    seed: int
    device: str

    def measure(self, pipeline: Pipeline, work: tuple[Case, Link | None]) -> list[float]:
        (viewing, _), link = work
        cast = self.cast(viewing, pipeline)
        results = {each: pipeline.run(each, seed=self.seed, device=self.device) for each in dict.fromkeys(cast)}
        score = functools.partial(evaluation.score_result, viewing, [results[it] for it in cast], pipeline, link=link)
        return self._row(score, pipeline, work[0])

    def cast(self, viewing: Viewing, pipeline: Pipeline) -> list[Stimulus]:
        return Casting(viewing, pipeline).cast(viewing.trials, self.observers)

    def measure_humans(self, pipeline: Pipeline, case: Case) -> list[float]:
        return self._row(functools.partial(evaluation.score_scanpaths, case[0], None), pipeline, case)

    def _row(self, score: Callable[..., dict[str, float]], pipeline: Pipeline, case: Case) -> list[float]:
        scores = score(
            starts_at_center=self.starts_at_center,
            protocol=self.protocol,
            metrics=[self.metric],
            plugins=pipeline.registry.plugins,
            elsewhere=case[1],
        )
        return [scores[name] for name in (self.metric, *Measures._fields[1:])]


class Judge:
    """Scores pipelines on one sample of stimuli.

    An outcome is kept under a key of all that made it, so it is never taken for that of another fit.
    """

    def __init__(self, viewings: Sequence[Viewing], rules: Rules, metric: Metric, executor: Executor) -> None:
        self.viewings = viewings
        self._rules, self._executor = rules, executor
        self._linked = isinstance(metric, DensityMetric) and metric.linked
        self._truths = [GroundTruth.of(viewing, rules.protocol, rules.starts_at_center) for viewing in viewings]
        elsewhere = _elsewhere(self._truths, rules) if isinstance(metric, MapMetric) else [None] * len(viewings)
        self._cases: list[Case] = list(zip(viewings, elsewhere, strict=True))
        self._key = digest_of(repr(rules), _scoring_code(metric), list(map(_viewing_key, viewings)))

    def identity(self, pipeline: Pipeline) -> str:
        """Tells one fit from another, also where its trials cannot be stored."""
        return digest_of(self._key, self._simulations_key(pipeline, self.viewings) or pipeline.to_dict())

    def humans(self, pipeline: Pipeline) -> Table:
        """The human row, scored with that pipeline's plugins."""
        return np.array(list(self._executor.map(functools.partial(self._rules.measure_humans, pipeline), self._cases)))

    def measure(self, pipeline: Pipeline, part: slice = EVERY, description: str | None = None) -> Table:
        pipeline = pipeline.with_overrides({"observers": self._rules.observers, **dict.fromkeys(BOOKKEEPING)})
        simulations = self._simulations_key(pipeline, self.viewings[part])
        measure = functools.partial(self._rules.measure, pipeline)

        def compute() -> dict[str, Table]:
            links = fit_links(pipeline, self._truths[part], self._executor, self._rules.device) if self._linked else {}
            work = [(case, links.get(case[0].stimulus.label)) for case in self._cases[part]]
            return {"table": np.array(list(self._executor.map(measure, work, description)))}

        return Store.cache("fits").remember(simulations and digest_of(self._key, simulations), compute)["table"]

    def _simulations_key(self, pipeline: Pipeline, viewings: Sequence[Viewing]) -> str | None:
        spec_key, rules = SpecKey.of(pipeline.spec), self._rules
        keys = [
            spec_key.on(pipeline.spec, stimulus, pipeline.view(stimulus, rules.device), rules.seed)
            for each in viewings
            for stimulus in dict.fromkeys(rules.cast(each, pipeline))
        ]
        return digest_of(keys) if all(keys) else None


def find_metric(name: str, protocol: Protocol, pipeline: Pipeline) -> Metric:
    """The metric behind a score that this pipeline can be fitted for."""
    scores = select_metrics([name], protocol, pipeline.registry.plugins).scores
    if name not in scores:
        raise UsageError(f"A fit needs one score against the humans, such as {', '.join(scores) or 'scanmatch'}.")
    metric = scores[name]
    if isinstance(metric, DensityMetric) and not (metric.linked or pipeline.spec.gaze.has_density):
        raise UsageError(f"{name} needs a density, and the gaze '{pipeline.spec.gaze.name}' gives none.")
    return metric


def _elsewhere(truths: Sequence[GroundTruth], rules: Rules) -> Sequence[Elsewhere | None]:
    """Some metrics of maps need the human gaze on the other stimuli."""
    pooled = pool(truths)
    return [Elsewhere(borrow(truths, index, rules.observers, rules.seed), pooled) for index in range(len(truths))]


def _viewing_key(viewing: Viewing) -> str:
    trials = [(it.observer, it.trial, it.scanpath.tolist(), sorted(it.conditions.items())) for it in viewing.trials]
    return digest_of(viewing.stimulus.label, viewing.stimulus.digest, trials, [each.digest for each in viewing.areas])


def _scoring_code(metric: Metric) -> str:
    files = [path for package in (evaluation, metrics) for path in sorted(Path(package.__path__[0]).glob("*.py"))]
    return digest_of(code_digest(type(metric)), [file_digest(path) for path in files])
