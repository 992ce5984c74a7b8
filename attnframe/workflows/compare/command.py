"""`compare`: scores models against human gaze, and writes the tables and the report."""

import functools
import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from attnframe.datasets import Dataset, load_dataset
from attnframe.evaluation.models import Model, Models, load_models, with_detector_of
from attnframe.evaluation.protocols import DISTANCE, Protocol, find_protocol
from attnframe.evaluation.selection import select_metrics
from attnframe.evaluation.tables import TABLES, Tabulator
from attnframe.evaluation.windows import parse_windows
from attnframe.registry import Plugin, Registry
from attnframe.report.page import write_report
from attnframe.runs.pipeline import Pipeline
from attnframe.runs.run import run
from attnframe.spec.sweeps import Sweep
from attnframe.support.devices import check_device
from attnframe.support.errors import UsageError
from attnframe.support.executor import Executor
from attnframe.support.layout import default_folder
from attnframe.support.limits import MAX_OBSERVERS
from attnframe.workflows.compare import crossfit, record
from attnframe.workflows.compare import folder as folders
from attnframe.workflows.compare.comparison import Comparison
from attnframe.workflows.compare.contest import Contest
from attnframe.workflows.compare.jury import Jury
from attnframe.workflows.compare.provenance import provenance
from attnframe.workflows.compare.simulations import run_folder
from attnframe.workflows.fit.judge import Rules

_MOST_FOLDS, _MOST_TRIALS = 100, 100_000


def compare(
    models: Models,
    dataset: str | os.PathLike[str] | Dataset,
    *,
    root: str | os.PathLike[str] | None = None,
    split: str | None = None,
    protocol: str | Protocol = "standard",
    metrics: str | Sequence[str] | None = None,
    sweep: Sweep | None = None,
    include_fitted: bool = False,
    by: str | Sequence[str] | None = None,
    windows: str | Sequence[float] | None = None,
    fit: bool = False,
    folds: int | None = None,
    trials: int | None = None,
    fit_metric: str | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    overrides: Mapping[str, Any] | None = None,
    plugins: Iterable[Plugin] = (),
    observers: int | None = None,
    seed: int = 0,
    duration_s: float | None = None,
    pixels_per_degree: float | None = None,
    save: str | Iterable[str] = (),
    pictures: bool = True,
    device: str = "cpu",
    workers: int | None = None,
    scheduler: str | None = None,
) -> Comparison:
    """The `compare` command. Calling it again simulates only what is missing or has changed.

    A stimulus that fails is listed in `failures`, and the others are still scored.

    Args:
        models: Presets, spec files, pipelines and CSV files of fixations: one, a list, or a mapping from labels.
        dataset: A data set's name (with `root`), a study's folder, or what `load_dataset` returned.
        metrics: Names of scores, or of whole metrics such as `multimatch`. Unset: all.
        sweep: Values by spec key. Each pipeline is compared at every combination.
        include_fitted: Also score the stimuli that a model was fitted on.
        by: One condition or several. Each of its levels is also scored on its own, and the levels are contrasted.
        windows: The times in seconds between which the time course is taken. Unset: each half second.
        fit: Fit what each spec lists under `fit`, and score each stimulus with a fit that did not see it.
        folds: Into how many parts the stimuli are divided for that. Unset: 3.
        trials: The settings to try for each model and fold. Unset: 40.
        fit_metric: The score to fit for. Unset: `scanmatch_distance`.
        overwrite: Replace a different comparison in `out`, and keep no earlier report.
        overrides: Changes to every pipeline, as for `Pipeline.with_overrides`.
        observers: For every model. Unset: the protocol's number, or fewer if a table has fewer.
        duration_s: Simulate for this long, and not for the data set's viewing time. Scanpaths are cut to the shorter.
        pictures: Draw each run's scanpaths, and the report's gallery.
    """
    protocol, seed = find_protocol(protocol), operator.index(seed)
    check_device(device)
    plugins = Registry(plugins).plugins
    overrides = dict(overrides or {})
    # These two hold for all models alike, however they are given.
    set_observers, set_duration_s = overrides.pop("observers", None), overrides.pop("duration_s", None)
    observers = _number("observers", set_observers if observers is None else observers, int, MAX_OBSERVERS)
    duration_s = _number("duration_s", set_duration_s if duration_s is None else duration_s, int | float)
    fitting = _fit_settings(fit, folds, trials, fit_metric)
    course = None if windows is None else parse_windows(windows)
    factors = list(dict.fromkeys([by] if isinstance(by, str) else by or ()))
    loaded = load_models(models, plugins, overrides, sweep or {})
    pipelines = [model.source for model in loaded if isinstance(model.source, Pipeline)]
    registry = Registry([*plugins, *(plugin for pipeline in pipelines for plugin in pipeline.registry.plugins)])
    selection = select_metrics(_words(metrics), protocol, registry.plugins)
    data = _dataset(dataset, root, split, pixels_per_degree, plugins)
    loaded = [_prepared(model, observers or protocol.observers, data) for model in loaded]

    contest = Contest(data, loaded, protocol, duration_s)
    contest.leave_out_fitted(include_fitted)
    asked_observers, observers = observers, contest.read_tables(observers)
    for factor in factors:
        contest.levels(factor)
    budget = None
    if fit:
        rules = Rules(fitting["fit_metric"], protocol, data.starts_at_center, crossfit.OBSERVERS, seed, device)
        budget = crossfit.CrossFit(rules, fitting["folds"], fitting["trials"], [*overrides, *(sweep or ())])
        if not any([budget.ranges(model) for model in loaded]):  # noqa: C419
            raise UsageError(
                "No model has anything to fit. Give its spec, say, `fit: {potential.drag: [1, 100, log]}`."
            )
    scope = {"dataset": data.name, "location": _location(data), "split": split or "all", "protocol": protocol.name}
    label = "-".join(filter(None, ["compare", data.name, split, protocol.name]))
    folder = (
        Path(os.path.expanduser(out)) if out else default_folder(label, lambda each: not folders.conflict(each, scope))
    )
    settings = {"seed": seed, "duration_s": duration_s, "pixels_per_degree": pixels_per_degree, "device": device}
    asked: dict[str, Any] = {
        "metrics": _words(metrics),
        "by": factors or None,
        "windows": [course[0].from_s, *(each.to_s for each in course)] if course else None,
    }

    with Executor(workers, scheduler) as executor, folders.claimed(folder, scope, overwrite):
        if budget:
            contest.fit(budget, executor)
        saves = [save] if isinstance(save, str) else list(save)
        contest.simulate(
            functools.partial(run, seed=seed, save=saves, pictures=pictures, device=device, executor=executor),
            lambda label, pipeline, *fold: run_folder(folder, label, pipeline, settings, *fold),
            observers,
            factors,
        )
        jury = Jury(executor, registry, selection, observers, seed, device)
        book = contest.score(jury, course)
        groups = {factor: contest.score_groups(jury, factor) for factor in factors}
        tabulator = Tabulator(book, groups, contest.models, selection, contest.total, contest.filled)
        comparison = Comparison(
            **{name: getattr(tabulator, name)() for name in TABLES},
            folder=folder,
            title=f"{data.name}, {split} split" if split else data.name,
            protocol=protocol,
            models=contest.models,
            selection=selection,
            stimuli=book.stimuli,
            study=contest.study(),
            settings={"observers": observers, **settings, "include_fitted": include_fitted, **asked, **fitting},
            notes=contest.notes,
            failures={name: failure.message for name, failure in contest.failures.items()},
            tracebacks={name: failure.traceback for name, failure in contest.failures.items()},
            reused={label: sum(each.reused for each in runs) for label, runs in contest.runs.items()},
        )
        origin = provenance(dataset, data, loaded, registry, folder)
        origin["options"] = {"observers": asked_observers, "save": saves, "pictures": pictures}
        staged = folders.staging_area(folder)
        record.write_tables(staged, comparison)
        record.write_fitted_specs(staged, comparison)
        write_report(staged / folders.REPORT, comparison, contest.tasks if pictures else {})
        folders.write_record(staged, record.record_of(comparison, scope, contest.runs) | {"provenance": origin})
        comparison.earlier = folders.publish(staged, folder, overwrite)
    return comparison


def _number(name: str, value: Any, kind: Any, most: float = float("inf")) -> Any:
    value = value.item() if hasattr(value, "item") else value
    if value is not None and not (isinstance(value, kind) and 0 < value <= most):
        limit = f" and at most {most}" if kind is int else ""
        raise UsageError(f"{name} should be a {'whole ' * (kind is int)}number above 0{limit}, not {value!r}.")
    return value


def _prepared(model: Model, observers: int, dataset: Dataset) -> Model:
    if isinstance(model.source, Path):
        return model
    same = model.source.spec.observers == observers
    pipeline = model.source if same else model.source.with_overrides({"observers": observers})
    return replace(model, source=with_detector_of(dataset, pipeline))


def _fit_settings(fit: bool, folds: int | None, trials: int | None, metric: str | None) -> dict[str, Any]:
    if not fit:
        if (folds, trials, metric) != (None, None, None):
            raise UsageError("--folds, --trials and --fit-metric say how to fit. Add --fit.")
        return {"fit": False}
    if (folds := _number("folds", crossfit.FOLDS if folds is None else folds, int, _MOST_FOLDS)) < 2:
        raise UsageError("--folds must be at least 2, so that each stimulus is scored by a fit on the others.")
    trials = _number("trials", crossfit.TRIALS if trials is None else trials, int, _MOST_TRIALS)
    return {"fit": True, "folds": folds, "trials": trials, "fit_metric": metric or DISTANCE}


def _words(texts: str | Sequence[str] | None) -> list[str] | None:
    joined = texts if isinstance(texts, str) else ",".join(texts or ())
    return joined.replace(",", " ").split() or None


def _dataset(dataset: Any, root: Any, split: str | None, pixels_per_degree: float | None, plugins: Any) -> Dataset:
    if not isinstance(dataset, Dataset):
        return load_dataset(dataset, root, split, pixels_per_degree, plugins)
    if root or split or pixels_per_degree:
        raise UsageError("This data set is loaded already. Give root, split and pixels_per_degree to load_dataset.")
    return dataset


def _location(dataset: Dataset) -> str | None:
    """The folder to which the stimuli's names are relative."""
    stimulus = dataset.viewings[0].stimulus
    depth = len(Path(stimulus.name).parts)
    return str(Path(*stimulus.path.absolute().parts[:-depth]).resolve()) if stimulus.path else None
