"""A comparison's scores as tidy tables. An undefined value is null."""

import itertools
import numbers
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from attnframe.evaluation.behavior import HISTOGRAM_EDGES
from attnframe.evaluation.found import found_by_stimulus, found_table
from attnframe.evaluation.models import Model
from attnframe.evaluation.references import HUMAN, REFERENCE_ROWS
from attnframe.evaluation.scorebook import Part, Scorebook, frame, repeated
from attnframe.evaluation.selection import Selection

TABLES: tuple[str, ...] = (
    *("scores", "scores_by_stimulus", "scores_by_observer", "differences"),
    *("time_course", "time_course_by_stimulus", "time_course_differences"),
    *("areas", "areas_by_stimulus", "area_differences"),
    *("groups", "group_differences", "group_areas", "group_area_differences"),
    *("found", "found_by_stimulus", "distributions", "sweep"),
)
MOST_IN_ALL_PAIRS = 12
FILLED, MEASURED = "filled in", "measured"

Groups = Mapping[str, Mapping[str, Scorebook]]
"""By factor, and then by level."""


class Tabulator:
    """Has a method for each of `TABLES`. One that the comparison has no use for gives None."""

    def __init__(
        self,
        book: Scorebook,
        groups: Groups,
        models: Sequence[Model],
        selection: Selection,
        total: int,
        filled: Collection[str],
    ) -> None:
        """`total` also counts the stimuli that were left out. `filled` names the rows whose onsets were filled in."""
        self._book, self._groups, self._models, self._selection = book, groups, models, selection
        self._total, self._filled = total, filled
        self._has_areas = any(book.sample(label, "areas").keys for label in book.labels[:1])

    def scores(self) -> pl.DataFrame:
        return self._scores

    def scores_by_stimulus(self) -> pl.DataFrame:
        return self._book.by_stimulus("scores")

    def scores_by_observer(self) -> pl.DataFrame:
        def lines(label: str) -> pl.DataFrame:
            rows = {name: row.by_observer for name, row in self._book.rows(label).items()}
            names = next(iter(rows.values())).names
            people = [person for each in rows.values() for person in each.people]
            columns = [
                repeated("model", [label], len(people) * len(names)),
                repeated("stimulus", rows, [each.values.size for each in rows.values()]),
                repeated("observer", people, len(names)),
                pl.Series("metric", names, dtype=pl.String).gather(np.tile(np.arange(len(names)), len(people))),
                pl.Series("value", np.concatenate([each.values.T.ravel() for each in rows.values()]), nan_to_null=True),
            ]
            return pl.DataFrame(columns)

        return pl.concat(map(lines, self._book.labels))

    def differences(self) -> pl.DataFrame:
        return self._book.differences("scores", self._pairs)

    def time_course(self) -> pl.DataFrame:
        return self._marked(self._book.summaries("course"), against_humans=True)

    def time_course_by_stimulus(self) -> pl.DataFrame:
        return self._marked(
            self._book.by_stimulus("course").drop("n_scored", "n_skipped").drop_nulls("value"), against_humans=True
        )

    def time_course_differences(self) -> pl.DataFrame:
        return self._marked(self._book.differences("course", self._pairs), against_humans=True)

    def areas(self) -> pl.DataFrame | None:
        return self._marked(self._with_skipped(self._book.summaries("areas"))) if self._has_areas else None

    def areas_by_stimulus(self) -> pl.DataFrame | None:
        return self._marked(self._book.by_stimulus("areas")) if self._has_areas else None

    def area_differences(self) -> pl.DataFrame | None:
        return self._marked(self._book.differences("areas", self._pairs)) if self._has_areas else None

    def groups(self) -> pl.DataFrame | None:
        return self._levels("scores") if self._groups else None

    def group_differences(self) -> pl.DataFrame | None:
        return self._contrasts("scores") if self._groups else None

    def group_areas(self) -> pl.DataFrame | None:
        return self._marked(self._levels("areas")) if self._groups and self._has_areas else None

    def group_area_differences(self) -> pl.DataFrame | None:
        return self._marked(self._contrasts("areas")) if self._groups and self._has_areas else None

    def found(self) -> pl.DataFrame | None:
        return found_table(self._book)

    def found_by_stimulus(self) -> pl.DataFrame | None:
        return found_by_stimulus(self._book)

    def distributions(self) -> pl.DataFrame:
        frames = []
        for label, measure in itertools.product(self._book.labels, HISTOGRAM_EDGES):
            if found := [row.histograms[measure] for row in self._book.rows(label).values() if row.histograms]:
                edges, counts = HISTOGRAM_EDGES[measure].round(6), np.sum(found, axis=0)
                bins = {
                    "low": edges[:-1],
                    "high": edges[1:],
                    "count": counts,
                    "share": counts / (counts.sum() or np.nan),
                }
                frames.append(pl.DataFrame({"model": label, "measure": measure, **bins}, nan_to_null=True))
        return pl.concat(frames)

    def sweep(self) -> pl.DataFrame | None:
        """The scores again, with a column for each swept key."""
        if not (swept := [model for model in self._models if model.swept]):
            return None
        settings = pl.DataFrame({"model": [each.label for each in swept], "pipeline": [each.family for each in swept]})
        for path in swept[0].swept:
            values = [model.swept[path] for model in swept]
            numeric = all(isinstance(value, numbers.Real) and not isinstance(value, bool) for value in values)
            settings = settings.with_columns(pl.Series(path, list(map(float if numeric else str, values))))
        return settings.join(self._scores, on="model", maintain_order="right")

    @cached_property
    def _scores(self) -> pl.DataFrame:
        return self._with_skipped(self._book.summaries("scores"))

    @cached_property
    def _pairs(self) -> list[tuple[str, str]]:
        """Each model with each later row. Of many models only the best meets all the others, so a sweep stays small."""
        labels = [model.label for model in self._models]
        hubs = {*labels} if len(labels) <= MOST_IN_ALL_PAIRS else {*self._selection.ranking(self._scores)[1][:1]}
        hubs |= {*REFERENCE_ROWS}
        pairs = itertools.combinations(self._book.labels, 2)
        return [pair for pair in pairs if pair[0] not in REFERENCE_ROWS and not hubs.isdisjoint(pair)]

    def _levels(self, part: Part) -> pl.DataFrame:
        levels = ((factor, *level) for factor, books in self._groups.items() for level in books.items())
        return pl.concat(
            book.summaries(part, factor=factor, level=level).with_columns(
                n_skipped=len(book.stimuli) - pl.col("n_scored")
            )
            for factor, level, book in levels
        )

    def _contrasts(self, part: Part) -> pl.DataFrame:
        frames = []
        for factor, books in self._groups.items():
            for (level, ours), (versus, theirs) in itertools.combinations(books.items(), 2):
                for label in (each for each in ours.labels if each in theirs.labels):
                    keys, columns = ours.sample(label, part).contrast(theirs.sample(label, part))
                    frames.append(frame(part, keys, columns, factor=factor, level=level, versus=versus, model=label))
        return pl.concat(frames)

    def _with_skipped(self, table: pl.DataFrame) -> pl.DataFrame:
        return table.with_columns(n_skipped=self._total - pl.col("n_scored"))

    def _marked(self, table: pl.DataFrame, against_humans: bool = False) -> pl.DataFrame:
        """With a column that says whether the times behind each line were measured."""
        # In the tables of groups, `versus` is a level and no row.
        rows = ["model", "versus"] if table.columns[:2] == ["model", "versus"] else ["model"]
        filled = pl.any_horizontal(pl.col(rows).is_in(list(self._filled)))
        filled |= against_humans and HUMAN in self._filled
        return table.with_columns(onsets=pl.when(filled).then(pl.lit(FILLED)).otherwise(pl.lit(MEASURED)))
