"""Turns what a user names into the models of a comparison, each with a label."""

import itertools
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from attnframe.datasets import Dataset
from attnframe.evaluation.references import REFERENCE_ROWS
from attnframe.registry import Plugin
from attnframe.runs.pipeline import Pipeline, PipelineLike, load
from attnframe.spec.sweeps import Sweep, describe_settings, grid
from attnframe.support.errors import UsageError

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_SAME_FOR_ALL = {"observers": "--observers", "duration_s": "--duration"}

Models = PipelineLike | Iterable[PipelineLike] | Mapping[str, PipelineLike]


@dataclass(frozen=True)
class Fold:
    """A fitted pipeline, and the stimuli that it is scored on, none of which the fit saw."""

    pipeline: Pipeline
    stimuli: list[str]
    values: dict[str, Any]
    """Of the keys that were fitted."""
    file: str
    """Where its spec is saved, within the comparison's folder."""


@dataclass(frozen=True)
class Model:
    label: str
    source: Pipeline | Path
    """A pipeline, or another program's table of fixations."""
    family: str
    """The label without the settings of a sweep."""
    swept: dict[str, Any] = field(default_factory=dict)
    folds: tuple[Fold, ...] = ()
    """With `--fit`, the fits of `source`."""

    @property
    def map_source(self) -> str:
        """What its saliency map is made of: `fixations` or `mass`."""
        return "fixations" if isinstance(self.source, Path) else self.source.spec.saliency.source


def load_models(models: Models, plugins: Sequence[Plugin], overrides: Mapping[str, Any], sweep: Sweep) -> list[Model]:
    """Every pipeline gets the overrides, and appears once for each point of the sweep. A `Model` stays as it is."""
    if isinstance(models, list) and models and all(isinstance(each, Model) for each in models):
        return models
    for path in sweep.keys() & _SAME_FOR_ALL:
        raise UsageError(f"{path} cannot be swept, since all models share it. Set it with {_SAME_FOR_ALL[path]}.")
    points = grid(sweep)
    loaded = []
    for label, source in _labelled(models).items():
        if _is_table(source):
            loaded.append(Model(label, _existing(source), label))
            continue
        for point in points:
            pipeline = load(source, plugins, [*overrides.items(), *point.items()])
            loaded.append(Model(" ".join([label, *describe_settings(point)]), pipeline, label, point))
    if not loaded:
        raise UsageError("Name at least one model: a preset, a spec file or a CSV of fixations.")
    if (overrides or sweep) and all(isinstance(model.source, Path) for model in loaded):
        raise UsageError("--set and --sweep change pipelines, and these models are all tables of fixations.")
    if twice := [label for label, count in Counter(model.label for model in loaded).items() if count > 1]:
        raise UsageError(f"Two models would be called '{twice[0]}'. Give each value of a sweep once.")
    return loaded


def shares_detector(pipeline: Pipeline, dataset: Dataset) -> bool:
    """Whether the study asks that this pipeline's fixations be found as people's were."""
    return bool(dataset.detection and dataset.detection.apply_to_models and pipeline.spec.gaze.continuous)


def with_detector_of(dataset: Dataset, pipeline: Pipeline) -> Pipeline:
    if dataset.detection is None or not shares_detector(pipeline, dataset):
        return pipeline
    return load(pipeline, overrides=[("fixations", None), ("fixations", dataset.detection.stage())])


def _labelled(models: Models) -> dict[str, PipelineLike]:
    if isinstance(models, Mapping):
        if reserved := [label for label in models if label in REFERENCE_ROWS]:
            raise UsageError(f"A model cannot be called '{reserved[0]}', which is a row of every comparison.")
        return {str(label): source for label, source in models.items()}
    sources = [models] if isinstance(models, str | os.PathLike | Pipeline) else list(models)
    plain = Counter(next(_labels(source)) for source in sources) + Counter(REFERENCE_ROWS)
    labelled: dict[str, PipelineLike] = {}
    for source in sources:
        labelled[next(label for label in _labels(source) if plain[label] <= 1 and label not in labelled)] = source
    return labelled


def _labels(source: PipelineLike) -> Iterator[str]:
    """From the shortest to ever more particular ones."""
    if isinstance(source, str | os.PathLike):
        name = Path(source).stem
        yield from (name, Path(source).as_posix())
    else:
        name = source.name if isinstance(source, Pipeline) else "pipeline"
        yield name
    yield from (f"{name}-{number}" for number in itertools.count(1))


def _is_table(source: PipelineLike) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() in TABLE_SUFFIXES


def _existing(source: Any) -> Path:
    if not (path := Path(source)).is_file():
        raise UsageError(f"There is no file {path}. A model is a preset, a spec file or a CSV of fixations.")
    return path
