"""The files of a comparison other than its report: the tables, the fitted specs and `comparison.json`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import polars as pl

from attnframe.evaluation.models import Model
from attnframe.evaluation.tables import TABLES
from attnframe.runs.manifest import FORMAT_VERSION
from attnframe.runs.run import Run
from attnframe.support.files import file_digest
from attnframe.support.libraries import library_versions
from attnframe.support.tables import guard
from attnframe.workflows.compare.comparison import Comparison
from attnframe.workflows.compare.folder import Scope


def write_tables(folder: Path, comparison: Comparison) -> None:
    for name in TABLES:
        if (table := getattr(comparison, name)) is not None:
            _guarded(table).write_csv(folder / f"{name}.csv")


def write_fitted_specs(folder: Path, comparison: Comparison) -> None:
    for model in comparison.models:
        for number, fold in enumerate(model.folds, 1):
            (path := folder / fold.file).parent.mkdir(exist_ok=True)
            about = f"# Fit {number} of {len(model.folds)}, for {comparison.settings['fit_metric']}.\n"
            path.write_text(about + fold.pipeline.to_yaml(), encoding="utf-8")


def record_of(comparison: Comparison, scope: Scope, runs: Mapping[str, Sequence[Run]]) -> dict[str, Any]:
    def origin(model: Model) -> dict[str, Any]:
        if isinstance(model.source, Path):
            return {"table": str(model.source.absolute()), "sha256": file_digest(model.source)}
        folders = [each.folder.relative_to(comparison.folder).as_posix() for each in runs[model.label]]
        if not model.folds:
            return {"run": folders[0], "spec": model.source.to_dict()}
        folds = [
            {"spec_file": fold.file, "run": folder, "stimuli": fold.stimuli, "values": fold.values}
            for fold, folder in zip(model.folds, folders, strict=True)
        ]
        return {"spec": model.source.to_dict(), "folds": folds}

    return {
        "format_version": FORMAT_VERSION,
        "scope": scope,
        "protocol": asdict(comparison.protocol),
        **comparison.settings,
        "study": asdict(comparison.study),
        "models": {model.label: origin(model) | {"map": model.map_source} for model in comparison.models},
        "stimuli": comparison.stimuli,
        "notes": comparison.notes,
        "failures": comparison.failures,
        "versions": library_versions(),
    }


def _guarded(table: pl.DataFrame) -> pl.DataFrame:
    """So that a spreadsheet takes users' names for text. Each distinct one is looked at once."""
    for column in table.select(pl.col(pl.String)):
        if changes := {text: guard(text) for text in column.drop_nulls().unique() if guard(text) != text}:
            table = table.with_columns(column.replace(changes))
    return table.rename(guard)
