"""`compare`: scores models against human gaze, and writes the tables and the report."""

from __future__ import annotations

import functools
import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from attnframe.datasets import Dataset, load_dataset
from attnframe.evaluation.models import Model, Models, Sweep, load_models
from attnframe.evaluation.protocols import Protocol, find_protocol
from attnframe.evaluation.selection import select_metrics
from attnframe.evaluation.tables import TABLES, Tabulator
from attnframe.registry import Plugin, Registry
from attnframe.report.page import write_report
from attnframe.runs.manifest import FORMAT_VERSION
from attnframe.runs.pipeline import Pipeline
from attnframe.runs.run import run
from attnframe.support.devices import check_device
from attnframe.support.errors import UsageError
from attnframe.support.executor import Executor
from attnframe.support.files import file_digest
from attnframe.support.layout import default_folder
from attnframe.support.libraries import library_versions
from attnframe.support.limits import MAX_OBSERVERS
from attnframe.support.tables import write_csv
from attnframe.workflows.compare import folder as folders
from attnframe.workflows.compare.comparison import Comparison
from attnframe.workflows.compare.contest import Contest
from attnframe.workflows.compare.simulations import run_folder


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
    loaded = load_models(models, plugins, overrides, sweep or {})
    loaded = [_with_observers(model, observers or protocol.observers) for model in loaded]
    pipelines = [model.source for model in loaded if isinstance(model.source, Pipeline)]
    registry = Registry([*plugins, *(plugin for pipeline in pipelines for plugin in pipeline.registry.plugins)])
    selection = select_metrics(_words(metrics), protocol, registry.plugins)
    data = _dataset(dataset, root, split, pixels_per_degree, plugins)

    contest = Contest(data, loaded, protocol, duration_s)
    contest.leave_out_fitted(include_fitted)
    observers = contest.read_tables(observers)
    scope = {"dataset": data.name, "location": _location(data), "split": split or "all", "protocol": protocol.name}
    label = "-".join(filter(None, ["compare", data.name, split, protocol.name]))
    folder = (
        Path(os.path.expanduser(out)) if out else default_folder(label, lambda each: not folders.conflict(each, scope))
    )
    settings = {"seed": seed, "duration_s": duration_s, "pixels_per_degree": pixels_per_degree, "device": device}

    with Executor(workers, scheduler) as executor, folders.claimed(folder, scope, overwrite):
        saves = [save] if isinstance(save, str) else list(save)
        contest.simulate(
            functools.partial(run, seed=seed, save=saves, pictures=pictures, device=device, executor=executor),
            lambda label, pipeline: run_folder(folder, label, pipeline, settings),
        )
        scored = contest.score(executor, registry, selection, observers, seed)
        tabulator = Tabulator(scored, loaded, len(data.viewings) + len(data.failures))
        tables = {name: getattr(tabulator, name)() for name in TABLES}
        comparison = Comparison(
            **tables,
            folder=folder,
            title=f"{data.name}, {split} split" if split else data.name,
            protocol=protocol,
            models=loaded,
            selection=selection,
            stimuli=list(scored),
            settings={"observers": observers, **settings, "include_fitted": include_fitted},
            notes=contest.notes,
            failures={name: failure.message for name, failure in contest.failures.items()},
            tracebacks={name: failure.traceback for name, failure in contest.failures.items()},
            reused={label: done.reused for label, done in contest.runs.items()},
        )
        staged = folders.staging_area(folder)
        for name, table in tables.items():
            if table is not None:
                write_csv(staged / f"{name}.csv", table.columns, table.iter_rows())
        write_report(staged / folders.REPORT, comparison, contest.tasks if pictures else {})
        folders.write_record(staged, _record(comparison, scope, contest))
        comparison.earlier = folders.publish(staged, folder, overwrite)
    return comparison


def _number(name: str, value: Any, kind: Any, most: float = float("inf")) -> Any:
    value = value.item() if hasattr(value, "item") else value
    if value is not None and not (isinstance(value, kind) and 0 < value <= most):
        limit = f" and at most {most}" if kind is int else ""
        raise UsageError(f"{name} should be a {'whole ' * (kind is int)}number above 0{limit}, not {value!r}.")
    return value


def _with_observers(model: Model, observers: int) -> Model:
    if isinstance(model.source, Path) or model.source.spec.observers == observers:
        return model
    return replace(model, source=model.source.with_overrides({"observers": observers}))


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


def _record(comparison: Comparison, scope: folders.Scope, contest: Contest) -> dict[str, Any]:
    def origin(model: Model) -> dict[str, Any]:
        if isinstance(model.source, Path):
            return {"table": str(model.source.absolute()), "sha256": file_digest(model.source)}
        folder = contest.runs[model.label].folder.relative_to(comparison.folder)
        return {"run": folder.as_posix(), "spec": model.source.to_dict()}

    return {
        "format_version": FORMAT_VERSION,
        "scope": scope,
        "protocol": asdict(comparison.protocol),
        **comparison.settings,
        "models": {model.label: origin(model) for model in comparison.models},
        "stimuli": comparison.stimuli,
        "notes": comparison.notes,
        "failures": comparison.failures,
        "versions": library_versions(),
    }
