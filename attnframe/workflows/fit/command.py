"""`attnframe.fit`: from a pipeline and a data set to a better spec."""

import contextlib
import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from attnframe.datasets import Dataset, Viewing, load_dataset
from attnframe.evaluation import find_protocol
from attnframe.evaluation.models import with_detector_of
from attnframe.evaluation.protocols import DISTANCE
from attnframe.evaluation.seen import Seen
from attnframe.metrics.kinds import DistanceMetric
from attnframe.registry import Plugin
from attnframe.runs.pipeline import Pipeline, PipelineLike, load
from attnframe.support.devices import check_device
from attnframe.support.errors import UsageError
from attnframe.support.executor import Executor
from attnframe.support.files import digest_of
from attnframe.workflows.fit.judge import Judge, Rules, find_metric
from attnframe.workflows.fit.objective import Measures, Objective
from attnframe.workflows.fit.outcome import Fit, Scores, SpecFile
from attnframe.workflows.fit.samples import Samples
from attnframe.workflows.fit.search import Attempt, Search
from attnframe.workflows.fit.space import Range, Vary, ranges_of, value_at


def fit(
    pipeline: PipelineLike,
    dataset: str | Path | Dataset,
    vary: Vary | None = None,
    *,
    root: str | Path | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    metric: str = DISTANCE,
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
        vary: Dotted paths and their ranges, such as `{"potential.drag": (1, 100, "log")}`. Unset: the spec's `fit`.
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
    ranges = ranges_of(vary or start.spec.fit, start)
    scoring = find_protocol(protocol)
    measure = find_metric(metric, scoring, start)
    if isinstance(measure, DistanceMetric) and observers == 1:
        raise UsageError(
            f"{metric} needs at least two observers, to see how alike they are. Or choose another --metric."
        )
    objective = Objective(measure.better, human_weight, max_likeness)
    if not isinstance(dataset, Dataset):
        dataset = load_dataset(dataset, root, None, pixels_per_degree, start.registry.plugins)
    elif root or pixels_per_degree:
        raise UsageError("The data set is already loaded. Give root and pixels_per_degree to load_dataset.")
    start = with_detector_of(dataset, start)
    samples = Samples.draw(dataset, Seen.by(start), stimuli)
    rules = Rules(metric, scoring, dataset.starts_at_center, observers or scoring.observers, seed, device)

    with contextlib.nullcontext(executor) if executor else Executor() as workers:
        judge = Judge(samples.training, rules, measure, workers)
        identity = digest_of(judge.identity(start), repr(ranges), repr(objective), trials)
        file = SpecFile(Path(out), identity, overwrite) if out else None

        search = Search(start, ranges, judge, objective, seed)
        attempts = search.run(trials, "Fitting", on_trial)
        best = max(attempts, key=lambda attempt: attempt.objective)
        fitted = replace(search.fitted(best), name=Path(out).stem if out else f"{start.name}-fitted")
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


def _check(judge: Judge, start: Pipeline, fitted: Pipeline) -> Scores:
    before, after = (Measures.of(judge.measure(each, description="Checking")) for each in (start, fitted))
    return Scores(_names(judge.viewings), before, after, Measures.of(judge.humans(start)))


def _names(viewings: Iterable[Viewing]) -> list[str]:
    return sorted(viewing.stimulus.label for viewing in viewings)


def _advice(ranges: Iterable[Range], best: Attempt) -> list[str]:
    if not best.values:
        return ["No trial beat the starting spec, so its values stay."]
    at_edge = [each.path for each in ranges if each.is_near_an_end(best.values[each.path])]
    return [f"Near an end of its range, so a wider one may do better: {', '.join(at_edge)}."] if at_edge else []
