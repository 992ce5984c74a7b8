"""Simulates and scores a pipeline on some stimuli, and remembers the outcome, which is how a fit resumes."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cloudpickle
import numpy as np

from attnframe import evaluation, metrics
from attnframe.datasets.model import Viewing
from attnframe.engine.simulation import simulate
from attnframe.evaluation import GroundTruth, Protocol
from attnframe.evaluation.references import Elsewhere, borrow, pool
from attnframe.executor import Executor
from attnframe.files import cache_dir, digest_of, file_digest
from attnframe.fitting.objective import Measures, Table
from attnframe.metrics.kinds import MapMetric, Metric
from attnframe.pipeline import Pipeline
from attnframe.provenance import Sources, stage_key
from attnframe.records import Record
from attnframe.results.result import Result
from attnframe.stages import Stage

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

    def measure(self, pipeline: Pipeline, case: Case) -> tuple[list[float], Sources]:
        viewing, spec = case[0], pipeline.spec
        view = pipeline.view(viewing.stimulus, self.device)
        done = simulate(spec, viewing.stimulus, view, self.seed)
        mean_mass = None if done.mean_mass is None else done.mean_mass.copy
        result = Result(viewing.stimulus, view, done.scanpaths, done.duration_s, {}, spec.saliency, mean_mass)
        score = functools.partial(evaluation.score_result, viewing, result, pipeline)
        return self._row(score, pipeline, case), done.sources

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
        elsewhere = _elsewhere(viewings, rules) if isinstance(metric, MapMetric) else [None] * len(viewings)
        self._cases: list[Case] = list(zip(viewings, elsewhere, strict=True))
        self._key = digest_of(repr(rules), _scoring_code(metric), list(map(_viewing_key, viewings)))
        self._stage_keys: dict[tuple[type, str], str] = {}

    def key(self, pipeline: Pipeline) -> str:
        stages = [self._stage_key(pipeline, stage) for stage in pipeline.spec.stages]
        return digest_of(self._key, pipeline.to_dict(), pipeline.registry.versions(), stages)

    def humans(self, pipeline: Pipeline) -> Table:
        """The human row, scored with that pipeline's plugins."""
        return np.array(list(self._executor.map(functools.partial(self._rules.measure_humans, pipeline), self._cases)))

    def measure(self, pipeline: Pipeline, part: slice = EVERY, description: str | None = None) -> Table:
        pipeline = pipeline.with_overrides({"observers": self._rules.observers, "fitted_on": None})
        key = digest_of(self.key(pipeline), part.indices(len(self._cases)))
        path = cache_dir() / "fits" / key[:2] / f"{key}.npz"
        record = Record.load(path, key)
        if record is None:
            rows, sources = [], Sources()
            measure = functools.partial(self._rules.measure, pipeline)
            for row, read in self._executor.map(measure, self._cases[part], description):
                rows.append(row)
                sources.include(read)
            record = Record(key, sources, {"table": np.array(rows)})
            # A cache that cannot be written costs the resuming, and nothing else.
            with contextlib.suppress(OSError):
                record.save(path)
        return record.arrays["table"]

    def _stage_key(self, pipeline: Pipeline, stage: Stage) -> str:
        """Hashing a stage's weights for every stimulus is slow, so it is done once for the stages that stay."""
        name = type(stage), repr(stage)
        if name not in self._stage_keys:
            views = (pipeline.view(viewing.stimulus, self._rules.device) for viewing in self.viewings)
            self._stage_keys[name] = digest_of([stage_key(stage, view) for view in views])
        return self._stage_keys[name]


def _elsewhere(viewings: Sequence[Viewing], rules: Rules) -> Sequence[Elsewhere | None]:
    """Some metrics of maps need the human gaze on the other stimuli."""
    truths = [GroundTruth.of(viewing, rules.protocol, rules.starts_at_center) for viewing in viewings]
    pooled = pool(truths)
    return [Elsewhere(borrow(truths, index, rules.observers, rules.seed), pooled) for index in range(len(truths))]


def _viewing_key(viewing: Viewing) -> str:
    trials = [(trial.observer, trial.trial, trial.scanpath.tolist()) for trial in viewing.trials]
    return digest_of(repr(viewing.stimulus), viewing.stimulus.digest, trials)


def _scoring_code(metric: Metric) -> str:
    """A class from a notebook is told by its pickle, which holds its code, and any other by its file."""
    files = [path for package in (evaluation, metrics) for path in sorted(Path(package.__path__[0]).glob("*.py"))]
    module_file = getattr(inspect.getmodule(metric), "__file__", None)
    own = file_digest(Path(module_file)) if module_file else hashlib.sha256(cloudpickle.dumps(metric)).hexdigest()
    return digest_of(own, [file_digest(path) for path in files])
