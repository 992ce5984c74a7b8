"""Simulates and scores a pipeline on some stimuli, and remembers the outcome, which is how a fit resumes."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cloudpickle
import numpy as np

from attnframe import evaluation, metrics
from attnframe.datasets.model import Viewing
from attnframe.engine.simulation import simulate
from attnframe.evaluation import Protocol
from attnframe.executor import Executor
from attnframe.files import cache_dir, digest_of, file_digest
from attnframe.fitting.objective import Measures, Table
from attnframe.metrics.kinds import Metric
from attnframe.pipeline import Pipeline
from attnframe.provenance import Sources, stage_key
from attnframe.records import Record
from attnframe.results.result import Result


@dataclass(frozen=True)
class Rules:
    """How every trial is simulated and scored. One seed serves all, so that they differ by their parameters alone."""

    metric: str
    protocol: Protocol
    starts_at_center: bool
    observers: int
    seed: int
    device: str

    def measure(self, pipeline: Pipeline, viewing: Viewing) -> tuple[list[float], Sources]:
        stimulus, spec = viewing.stimulus, pipeline.spec
        view = pipeline.view(stimulus, self.device)
        done = simulate(spec, stimulus, view, self.seed)
        result = Result(stimulus, view, done.scanpaths, done.duration_s, {}, spec.saliency, done.mean_mass)
        return self._row(pipeline, viewing, result), done.sources

    def measure_humans(self, pipeline: Pipeline, viewing: Viewing) -> tuple[list[float], Sources]:
        return self._row(pipeline, viewing, None), Sources()

    def _row(self, pipeline: Pipeline, viewing: Viewing, result: Result | None) -> list[float]:
        scores = evaluation.score_scanpaths(
            viewing,
            result and result.scanpaths,
            starts_at_center=self.starts_at_center,
            protocol=self.protocol,
            metrics=[self.metric],
            plugins=pipeline.registry.plugins,
        )
        return [scores[name] for name in (self.metric, *Measures._fields[1:])]


class Judge:
    """An outcome is kept under a key of all that made it, so it is never taken for that of another fit."""

    def __init__(self, rules: Rules, metric: Metric, executor: Executor) -> None:
        self._rules, self._executor = rules, executor
        self._rules_key = digest_of(repr(rules), _scoring_code(metric))
        self._viewing_key = functools.cache(_viewing_key)
        self._stage_keys: dict[tuple[type, str, str], str] = {}

    def key(self, pipeline: Pipeline, viewings: Sequence[Viewing]) -> str:
        stimuli = [(self._viewing_key(each), self._stages_key(pipeline, each)) for each in viewings]
        return digest_of(self._rules_key, pipeline.to_dict(), pipeline.registry.versions(), stimuli)

    def humans(self, pipeline: Pipeline, viewings: Sequence[Viewing]) -> Table:
        """The human row, scored with that pipeline's plugins."""
        measure = functools.partial(self._rules.measure_humans, pipeline)
        return np.array([row for row, _ in self._executor.map(measure, viewings)])

    def measure(self, pipeline: Pipeline, viewings: Sequence[Viewing], description: str | None = None) -> Table:
        pipeline = pipeline.with_overrides({"observers": self._rules.observers, "fitted_on": None})
        key = self.key(pipeline, viewings)
        path = cache_dir() / "fits" / key[:2] / f"{key}.npz"
        record = Record.load(path, key)
        if record is None:
            rows, sources = [], Sources()
            for row, read in self._executor.map(
                functools.partial(self._rules.measure, pipeline), viewings, description
            ):
                rows.append(row)
                sources.include(read)
            record = Record(key, sources, {"table": np.array(rows)})
            # A cache that cannot be written costs the resuming, and nothing else.
            with contextlib.suppress(OSError):
                record.save(path)
        return record.arrays["table"]

    def _stages_key(self, pipeline: Pipeline, viewing: Viewing) -> list[str]:
        """Hashing a stage's weights for every stimulus is slow, so it is done once for the stages that stay."""
        names = [(type(stage), repr(stage), viewing.stimulus.name) for stage in pipeline.spec.stages]
        for name, stage in zip(names, pipeline.spec.stages, strict=True):
            if name not in self._stage_keys:
                self._stage_keys[name] = stage_key(stage, pipeline.view(viewing.stimulus, self._rules.device))
        return [self._stage_keys[name] for name in names]


def _viewing_key(viewing: Viewing) -> str:
    trials = [(trial.observer, trial.trial, trial.scanpath.tolist()) for trial in viewing.trials]
    return digest_of(repr(viewing.stimulus), viewing.stimulus.digest, trials)


def _scoring_code(metric: Metric) -> str:
    """A class from a notebook is told by its pickle, which holds its code, and any other by its file."""
    files = [path for package in (evaluation, metrics) for path in sorted(Path(package.__path__[0]).glob("*.py"))]
    module_file = getattr(inspect.getmodule(metric), "__file__", None)
    own = file_digest(Path(module_file)) if module_file else hashlib.sha256(cloudpickle.dumps(metric)).hexdigest()
    return digest_of(own, [file_digest(path) for path in files])
