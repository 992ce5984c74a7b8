"""The found curve: the share of searches that have found the target after each saccade."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from attnframe.evaluation.references import HUMAN
from attnframe.evaluation.scorebook import Scorebook
from attnframe.evaluation.scoring import Row
from attnframe.evaluation.searches import found_curve
from attnframe.evaluation.statistics import Errors, Sample, ids_of

# The curve goes on for as long as this share of people's searches does, within these bounds.
_STILL_SEARCHING, _SACCADES = 0.05, (12, 50)


def found_table(book: Scorebook) -> pl.DataFrame | None:
    """All the searches of a row make one curve, since a stimulus may have too few for one of its own."""
    frames = []
    for label, rows, most in _searching_rows(book):
        summary = _pooled(rows, most).summary()
        lengths = np.array([each.saccades for row in rows.values() for each in row.searches])
        columns = {name: summary[name].clip(0, 1) for name in ("mean", "ci_low", "ci_high")}
        searching = (lengths >= (saccades := np.arange(1, most + 1))[:, None]).sum(axis=1)
        table = {"model": label, "saccades": saccades, **columns, "n_searching": searching}
        frames.append(pl.DataFrame(table, nan_to_null=True))
    return pl.concat(frames) if frames else None


def found_by_stimulus(book: Scorebook) -> pl.DataFrame | None:
    frames = [
        pl.DataFrame(
            {
                "model": label,
                "stimulus": name,
                "saccades": range(1, most + 1),
                "value": found_curve(row.searches, most)[0],
            }
        )
        for label, rows, most in _searching_rows(book)
        for name, row in rows.items()
    ]
    return pl.concat(frames) if frames else None


def _searching_rows(book: Scorebook) -> Iterator[tuple[str, dict[str, Row], int]]:
    lengths = [each.saccades for row in book.rows(HUMAN).values() for each in row.searches]
    for label in book.labels:
        if rows := {name: row for name, row in book.rows(label).items() if row.searches}:
            yield label, rows, int(np.clip(np.quantile(lengths, 1 - _STILL_SEARCHING), *_SACCADES))


def _pooled(rows: Mapping[str, Row], most: int) -> Sample:
    """The curve as a mean over stimuli of pseudo-values, so that it gets the interval of every other score."""
    shares, influences = found_curve([each for row in rows.values() for each in row.searches], most)
    ends = np.cumsum([len(row.searches) for row in rows.values()])
    parts = np.split(influences * len(rows), ends[:-1], axis=1)
    values = shares[:, None] + np.column_stack([part.sum(axis=1) for part in parts])
    # Simulated observers are no sample of people, so they have no names.
    names = [row.searchers for row in rows.values()]
    looks = [(part - part.mean(axis=1, keepdims=True))[:, : len(each)] for part, each in zip(parts, names, strict=True)]
    errors = Errors(np.hstack(looks), ids_of("person", [person for each in names for person in each]))
    places = np.repeat(np.arange(len(rows)), list(map(len, names)))
    return Sample([(each,) for each in range(1, most + 1)], values, ids_of("stimulus", list(rows)), errors, places)
