"""`attnframe.fit`: from a pipeline and a data set to a better spec."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from attnframe.datasets import Dataset, Viewing, load_dataset
from attnframe.evaluation import find_protocol, select_metrics
from attnframe.evaluation.protocols import Protocol
from attnframe.metrics.kinds import DensityMetric, Metric
from attnframe.registry import Plugin
from attnframe.runs.pipeline import Pipeline, PipelineLike, load
from attnframe.support import progress
from attnframe.support.devices import check_device
from attnframe.support.errors import UsageError
from attnframe.support.executor import Executor
from attnframe.support.files import digest_of
from attnframe.workflows.fit.judge import Judge, Rules
from attnframe.workflows.fit.objective import Measures, Objective
from attnframe.workflows.fit.outcome import Fit, Scores, SpecFile
from attnframe.workflows.fit.samples import Samples, digests
from attnframe.workflows.fit.search import Attempt, Search
from attnframe.workflows.fit.space import Range, Vary, ranges_of, value_at


def fit(
    pipeline: PipelineLike,
    dataset: str | Path | Dataset,
    vary: Vary,
    *,
    root: str | Path | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    metric: str = "scanmatch",
    protocol: str = "standard",
    trials: int = 60,
    stimuli: int = 100,
    human_weight: float = 1.0,
    max_likeness: float | None = None,
    observers: int | None = None,
    seed: int = 0,
    pixels_per_degree: float | None = None,
    plugins: Iterable[Plugin] = (),
    device: str = "cpu",
    executor: Executor | None = None,
    on_trial: Callable[[Attempt], None] | None = None,
) -> Fit:
    """The `fit` command. Calling it again carries on: trials that were finished are not simulated again.

    Args:
        vary: Dotted paths and their ranges, such as `{"potential.drag": (1, 100, "log")}`.
        out: A file for the fitted spec. Unset: nothing is written.
        trials: How many settings to try, of which the first is the pipeline as it is.
        stimuli: The most stimuli to fit on, and the most to check on.
        human_weight: How much it costs to stray from the humans' fixation count and saccade amplitude.
        max_likeness: A ScanMatch among the pipeline's own observers above which there is a cost too.
        observers: Scanpaths for each stimulus during the fit. Unset: the protocol's.
        on_trial: Called after each trial.
    """
    _check_numbers(trials, stimuli, human_weight, max_likeness, observers)
    check_device(device)
    start = load(pipeline, plugins)
    ranges = ranges_of(vary, start)
    scoring = find_protocol(protocol)
    measure = _find_metric(metric, scoring, start)
    objective = Objective(measure.better, human_weight, max_likeness)
    if not isinstance(dataset, Dataset):
        dataset = load_dataset(dataset, root, None, pixels_per_degree, start.registry.plugins)
    elif root or pixels_per_degree:
        raise UsageError("The data set is already loaded. Give root and pixels_per_degree to load_dataset.")
    samples = Samples.draw(dataset, start.fitted_on, stimuli)
    rules = Rules(metric, scoring, dataset.starts_at_center, observers or scoring.observers, seed, device)

    with contextlib.nullcontext(executor) if executor else Executor() as workers:
        judge = Judge(samples.training, rules, measure, workers)
        identity = digest_of(judge.identity(start), repr(ranges), repr(objective), trials)
        file = SpecFile(Path(out), identity, overwrite) if out else None

        search = Search(start, ranges, judge, objective, seed)
        if measure.better == "human" and math.isnan(Measures.of(search.humans).score):
            raise UsageError(f"{metric} is best when near the humans' own, which needs two people on one stimulus.")
        attempts = _run(search, trials, on_trial)
        best = max(attempts, key=lambda attempt: attempt.objective)
        fitted_on = sorted(start.fitted_on | digests(samples.training))
        name = Path(out).stem if out else f"{start.name}-fitted"
        fitted = replace(start.with_overrides({**best.values, "fitted_on": fitted_on}), name=name)
        assert best.measures is not None
        training = Scores(_names(samples.training), attempts[0].measures, best.measures, Measures.of(search.humans))
        held_out = _check(Judge(samples.held_out, rules, measure, workers), start, fitted) if samples.held_out else None

    changes = {each.path: (value_at(start, each.path), value_at(fitted, each.path)) for each in ranges}
    notes = samples.notes + _advice(ranges, best)
    outcome = Fit(
        fitted, dataset.name, metric, scoring.name, changes, training, held_out, attempts, notes, samples.failures
    )
    if file:
        file.write(outcome)
    return outcome


def _check_numbers(
    trials: int, stimuli: int, human_weight: float, max_likeness: float | None, observers: int | None
) -> None:
    if trials < 1 or stimuli < 1 or (observers is not None and observers < 1):
        raise UsageError("--trials, --stimuli and --observers must each be at least 1.")
    if not 0 <= human_weight < math.inf:
        raise UsageError(f"--human-weight must be 0 or more, not {human_weight}.")
    if max_likeness is not None and not (0 < max_likeness <= 1 and observers != 1):
        raise UsageError("--max-likeness is a ScanMatch above 0 and at most 1, and needs at least two observers.")


def _find_metric(name: str, protocol: Protocol, pipeline: Pipeline) -> Metric:
    scores = select_metrics([name], protocol, pipeline.registry.plugins).scores
    if name not in scores:
        raise UsageError(f"A fit needs one score against the humans, such as {', '.join(scores) or 'scanmatch'}.")
    if isinstance(scores[name], DensityMetric) and not pipeline.spec.gaze.has_density:
        raise UsageError(f"{name} needs a density, and the gaze '{pipeline.spec.gaze.name}' gives none.")
    return scores[name]


def _run(search: Search, trials: int, on_trial: Callable[[Attempt], None] | None) -> list[Attempt]:
    attempts = []
    with progress.bar("Fitting", trials) as bar:
        for attempt in itertools.islice(search.attempts(), trials):
            attempts.append(attempt)
            if on_trial:
                on_trial(attempt)
            if bar:
                bar.advance()
    if all(attempt.skipped for attempt in attempts[1:] or attempts):
        raise UsageError(f"No trial could be scored. Change the ranges. The last was skipped: {attempts[-1].skipped}")
    return attempts


def _check(judge: Judge, start: Pipeline, fitted: Pipeline) -> Scores:
    before, after = (Measures.of(judge.measure(each, description="Checking")) for each in (start, fitted))
    return Scores(_names(judge.viewings), before, after, Measures.of(judge.humans(start)))


def _names(viewings: Iterable[Viewing]) -> list[str]:
    return sorted(viewing.stimulus.name for viewing in viewings)


def _advice(ranges: Iterable[Range], best: Attempt) -> list[str]:
    if not best.values:
        return ["No trial beat the starting spec, so its values stay."]
    at_edge = [each.path for each in ranges if each.is_near_an_end(best.values[each.path])]
    return [f"Near an end of its range, so a wider one may do better: {', '.join(at_edge)}."] if at_edge else []
