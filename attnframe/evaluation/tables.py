"""Gathers the scores of all stimuli into tidy tables. An undefined value is null."""

from __future__ import annotations

import itertools
import numbers
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from attnframe.evaluation.behavior import HISTOGRAM_EDGES
from attnframe.evaluation.mapwise import COURSE_METRICS, COURSE_WINDOW_S
from attnframe.evaluation.models import Model
from attnframe.evaluation.references import REFERENCE_ROWS
from attnframe.evaluation.scoring import Row
from attnframe.evaluation.statistics import Bootstrap

TABLES: tuple[str, ...] = (
    "scores",
    "scores_by_stimulus",
    "scores_by_observer",
    "differences",
    "time_course",
    "time_course_by_stimulus",
    "distributions",
    "sweep",
)


class Tabulator:
    """Has a method for each of `TABLES`."""

    def __init__(self, scored: dict[str, dict[str, Row]], models: Sequence[Model], total: int) -> None:
        """`scored` is by stimulus and then by row. `total` also counts the stimuli that were left out."""
        self._stimuli = np.array(list(scored), dtype=object)
        self._models, self._total = models, total
        labels = [*(model.label for model in models), *REFERENCE_ROWS]
        self._rows = {label: [rows[label] for rows in scored.values()] for label in labels}
        self._names = {label: rows[0].names for label, rows in self._rows.items()}
        self._values = {label: np.stack([row.values for row in rows], axis=1) for label, rows in self._rows.items()}
        self._bootstrap = Bootstrap(len(scored))

    def scores(self) -> pl.DataFrame:
        table = _stack(
            {"model": label, "metric": self._names[label], **self._bootstrap.summarize(values)}
            for label, values in self._values.items()
        )
        return table.with_columns(n_skipped=self._total - pl.col("n_scored"))

    def scores_by_stimulus(self) -> pl.DataFrame:
        def columns(label: str, rows: list[Row]) -> dict[str, Any]:
            scored, skipped = np.concatenate([row.counts for row in rows]).T
            return {
                "model": label,
                "stimulus": _repeated(self._stimuli, len(self._names[label])),
                "metric": _tiled(self._names[label], len(self._stimuli)),
                "value": self._values[label].T.ravel(),
                "n_scored": scored,
                "n_skipped": skipped,
            }

        return _stack(itertools.starmap(columns, self._rows.items()))

    def scores_by_observer(self) -> pl.DataFrame:
        def columns(label: str, rows: list[Row]) -> dict[str, Any]:
            names = rows[0].observer_names
            people = [person for row in rows for person in row.people]
            stimuli = np.repeat(self._stimuli, [len(row.people) for row in rows])
            return {
                "model": label,
                "stimulus": _repeated(stimuli, len(names)),
                "observer": _repeated(people, len(names)),
                "metric": _tiled(names, len(people)),
                "value": np.concatenate([row.by_observer.T.ravel() for row in rows]),
            }

        return _stack(itertools.starmap(columns, self._rows.items()))

    def differences(self) -> pl.DataFrame:
        """Each model minus each later row, on the stimuli where both have a score."""

        def columns(label: str, other: str) -> dict[str, Any]:
            shared = [name for name in self._names[label] if name in self._names[other]]
            ours, theirs = (self._values[row][list(map(self._names[row].index, shared))] for row in (label, other))
            with np.errstate(invalid="ignore"):
                return {"model": label, "versus": other, "metric": shared, **self._bootstrap.summarize(ours - theirs)}

        return _stack(columns(*pair) for pair in itertools.combinations(self._rows, 2) if pair[0] not in REFERENCE_ROWS)

    def time_course(self) -> pl.DataFrame:
        return _stack(
            {"model": label, "metric": metric, **_windows(len(values)), **self._bootstrap.summarize(values)}
            for label, metric, values in self._courses()
        )

    def time_course_by_stimulus(self) -> pl.DataFrame:
        def columns(label: str, metric: str, values: np.ndarray) -> dict[str, Any]:
            times = {name: np.tile(times_s, len(self._stimuli)) for name, times_s in _windows(len(values)).items()}
            stimuli = _repeated(self._stimuli, len(values))
            return {"model": label, "stimulus": stimuli, "metric": metric, **times, "value": values.T.ravel()}

        return _stack(itertools.starmap(columns, self._courses())).drop_nulls("value")

    def distributions(self) -> pl.DataFrame:
        def columns(label: str, measure: str) -> dict[str, Any]:
            edges = HISTOGRAM_EDGES[measure].round(6)
            counts = np.sum([row.histograms[measure] for row in self._rows[label]], axis=0)
            bins = {"low": edges[:-1], "high": edges[1:], "count": counts, "share": counts / (counts.sum() or np.nan)}
            return {"model": label, "measure": measure, **bins}

        return _stack(itertools.starmap(columns, itertools.product(self._rows, HISTOGRAM_EDGES)))

    def sweep(self) -> pl.DataFrame | None:
        """The scores again, with a column for each swept key."""
        if not (swept := [model for model in self._models if model.swept]):
            return None
        settings = pl.DataFrame({"model": [each.label for each in swept], "pipeline": [each.family for each in swept]})
        for path in swept[0].swept:
            values = [model.swept[path] for model in swept]
            numeric = all(isinstance(value, numbers.Real) and not isinstance(value, bool) for value in values)
            settings = settings.with_columns(pl.Series(path, list(map(float if numeric else str, values))))
        return settings.join(self.scores(), on="model", maintain_order="right")

    def _courses(self) -> Iterator[tuple[str, str, np.ndarray]]:
        """(row, metric, [window, stimulus]). Past the end of a short stimulus the values are NaN."""
        for label, rows in self._rows.items():
            values = np.full((len(COURSE_METRICS), max(len(row.time_course) for row in rows), len(rows)), np.nan)
            for index, row in enumerate(rows):
                values[:, : len(row.time_course), index] = row.time_course.T
            yield from ((label, metric, each) for metric, each in zip(COURSE_METRICS, values, strict=True))


def _stack(parts: Iterable[dict[str, Any]]) -> pl.DataFrame:
    """In each part, a single text stands for a whole column."""
    frames = []
    for part in parts:
        frame = pl.DataFrame({name: column for name, column in part.items() if not isinstance(column, str)})
        constants = {name: pl.lit(text) for name, text in part.items() if isinstance(text, str)}
        frames.append(frame.with_columns(**constants).select(list(part)))
    return pl.concat(frames).fill_nan(None)


def _repeated(texts: Iterable[str], times: int) -> pl.Series:
    series = pl.Series(list(texts), dtype=pl.String)
    return series.gather(np.repeat(np.arange(len(series)), times))


def _tiled(texts: Sequence[str], times: int) -> pl.Series:
    return pl.Series(texts, dtype=pl.String).gather(np.tile(np.arange(len(texts)), times))


def _windows(count: int) -> dict[str, np.ndarray]:
    return {"from_s": np.arange(count) * COURSE_WINDOW_S, "to_s": np.arange(1, count + 1) * COURSE_WINDOW_S}
