"""Runs a pipeline on many stimuli, into a folder."""

import operator
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from attnframe.engine.reuse import SpecKey
from attnframe.runs import manifest
from attnframe.runs.folder import claimed, conflict, keep_superseded, store_in
from attnframe.runs.job import Done, Failure, Job
from attnframe.runs.pipeline import Pipeline, PipelineLike, Target, load, viewed
from attnframe.runs.result import FixationTable, Result
from attnframe.spec.keys import conditions_read, declares_files
from attnframe.stimuli import Stimulus, find_stimuli
from attnframe.stimuli.conditions import TARGET, as_conditions, check_target, target_picture
from attnframe.stimuli.discovery import Input
from attnframe.support import layout
from attnframe.support.devices import check_device
from attnframe.support.errors import UsageError, suggest
from attnframe.support.executor import Executor
from attnframe.support.files import file_digest
from attnframe.support.libraries import library_versions
from attnframe.support.tables import write_csv

_SAVES = {"gaze": ["gaze"], "saliency": ["saliency", "log_density"], "maps": ["maps"], "animation": ["animation"]}


@dataclass(repr=False)
class Run(FixationTable):
    """The results in a folder, by the stimulus's `label`: its name, and its trial if it has several."""

    folder: Path
    outputs: frozenset[str]
    """The subfolders that hold a file for each result."""
    results: dict[str, Result] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    tracebacks: dict[str, str] = field(default_factory=dict)
    """For each failure."""
    reused: int = 0
    """How many results were already there."""
    superseded: Path | None = None
    """Where earlier files were kept, if this run would otherwise have replaced them with others."""

    def rows(self) -> Iterator[tuple[Any, ...]]:
        has_trials = self.has_trials
        for result in self.results.values():
            yield from result.rows(has_trials)

    @property
    def has_trials(self) -> bool:
        return any(result.has_trials for result in self.results.values())

    @property
    def contributions(self) -> dict[str, float]:
        """Each feature's share of the mass, averaged over time and then over the stimuli that have any."""
        shares: Counter[str] = Counter()
        for result in self.results.values():
            shares.update(result.contributions)
        return {name: share / shares.total() for name, share in shares.items()}

    def __repr__(self) -> str:
        return f"<Run in {self.folder}: {len(self.results)} stimuli done, {len(self.failures)} failed>"


def run(
    pipeline: PipelineLike,
    inputs: Input | Iterable[Input],
    out: str | os.PathLike[str] | None = None,
    *,
    seed: int = 0,
    observers: int | None = None,
    duration_s: float | None = None,
    pixels_per_degree: float | None = None,
    conditions: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    target: Target | None = None,
    save: str | Iterable[str] = (),
    pictures: bool = True,
    overwrite: bool = False,
    device: str = "cpu",
    workers: int | None = None,
    scheduler: str | None = None,
    executor: Executor | None = None,
) -> Run:
    """The `run` command. Calling it again carries on, and simulates only what is missing or has changed.

    A stimulus that fails is listed in `failures`, and the others are still done.

    Args:
        inputs: Images, videos and folders.
        out: Unset: a folder of this run's own under ./attnframe-results.
        conditions: A table such as a study's trials.csv, or one set of conditions for all stimuli.
        target: A picture's path or words, for all stimuli.
        save: Any of gaze, saliency, maps and animation.
        overwrite: Replace a different run in `out`.
        executor: One to share between calls, in place of `workers` or `scheduler`.
    """
    pipeline = load(pipeline)
    if observers is not None:
        pipeline = pipeline.with_overrides({"observers": observers})
    check_device(device)
    outputs = frozenset([*_outputs(save), *(["scanpaths"] if pictures else [])])
    target = None if target is None else _checked_target(target)
    stimuli = [viewed(each, pixels_per_degree, duration_s) for each in _trials(inputs, conditions, target)]
    plan = _plan(pipeline, stimuli, operator.index(seed), device, outputs).model_copy(update={"target": target})
    folder = (
        Path(os.path.expanduser(out))
        if out
        else layout.default_folder(pipeline.name, lambda each: not conflict(each, plan))
    )
    items = [(stimulus, each.output_name) for stimulus, each in zip(stimuli, plan.inputs, strict=True)]
    workforce = nullcontext(executor) if executor else Executor(workers, scheduler)

    done = Run(folder, outputs)
    digests, keys = {}, set()
    revisions: dict[str, str] = {}
    with claimed(folder, plan, overwrite) as plan, workforce as pool:
        job = Job(
            pipeline, folder.absolute(), plan.seed, device, outputs, frozenset(plan.outputs), SpecKey.of(pipeline.spec)
        )
        for outcome, stimulus in zip(pool.map(job, items, pipeline.name, _crashed), stimuli, strict=True):
            if isinstance(outcome, Done):
                done.results[stimulus.label], digests[stimulus.label] = outcome.result, outcome.digest
                done.reused += outcome.reused
                keys.add(outcome.key)
                revisions |= outcome.revisions
            else:
                done.failures[stimulus.label], done.tracebacks[stimulus.label] = outcome
        write_csv(folder / layout.FIXATIONS, list(done.columns), done.rows())
        done.superseded = keep_superseded(folder, overwrite)
        store_in(folder).clear(keep=keys)
        hashed = [each.model_copy(update={"sha256": digests.get(each.label)}) for each in plan.inputs]
        ending = {"complete": True, "inputs": hashed, "contributions": done.contributions, "failures": done.failures}
        plan.model_copy(update=ending | {"revisions": revisions}).write(folder)
    return done


def _trials(inputs: Input | Iterable[Input], conditions: Any, target: str | None) -> list[Stimulus]:
    stimuli = find_stimuli(inputs)
    if isinstance(conditions, Mapping):
        stimuli = [each.under(conditions) for each in stimuli]
    elif conditions is not None:
        from attnframe.datasets.tasks import under_table

        stimuli = under_table(stimuli, Path(conditions).expanduser())
    if target is None:
        return stimuli
    if any(TARGET in each.conditions for each in stimuli):
        raise UsageError("The conditions already name a target. Leave out --target, or that column.")
    return [each.under({TARGET: target}) for each in stimuli]


def _checked_target(target: Target) -> str:
    check_target(given := as_conditions({TARGET: target}))
    if not given:
        raise UsageError('The target is empty. Give a picture\'s path, or words such as "a lamp".')
    return given[TARGET]


def _outputs(save: str | Iterable[str]) -> Iterator[str]:
    for words in [save] if isinstance(save, str) else save:
        for word in filter(None, map(str.strip, words.split(","))):
            if word not in _SAVES:
                raise UsageError(f"--save does not know '{word}'. {suggest(word, _SAVES)}")
            yield from _SAVES[word]


def _plan(
    pipeline: Pipeline, stimuli: list[Stimulus], seed: int, device: str, outputs: Iterable[str]
) -> manifest.Manifest:
    output_names = layout.output_names([each.name for each in stimuli], [each.trial for each in stimuli])
    inputs = [
        manifest.Input(
            name=each.name,
            path=str(each.path.absolute()) if each.path else None,
            output_name=output_name,
            trial=each.trial,
            conditions=dict(each.conditions),
            pixels_per_degree=each.pixels_per_degree,
            duration_s=each.duration_s,
        )
        for each, output_name in zip(stimuli, output_names, strict=True)
    ]
    stages = pipeline.spec.stages
    named = [path for stage in stages if declares_files(stage) for path in stage.named_paths()]
    targets = [path for each in stimuli if (path := target_picture(conditions_read(stages, each.conditions)))]
    return manifest.Manifest(
        pipeline=pipeline.name,
        spec=pipeline.to_dict(),
        seed=seed,
        device=device,
        versions=library_versions(),
        plugins=pipeline.registry.versions(),
        plugin_files=pipeline.registry.file_digests(),
        files={str(path): file_digest(path) for path in (*named, *targets)},
        inputs=inputs,
        outputs=sorted(outputs),
    )


def _crashed(item: tuple[Stimulus, str]) -> Failure:
    return Failure(f"{item[0].label} made its worker crash or run out of memory.")
