"""The rows of all stimuli, gathered so that they can be summarised, subtracted and contrasted."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
import polars as pl

from attnframe.evaluation.scoring import Block, Row
from attnframe.evaluation.statistics import Errors, Key, Sample, ids_of

Part = Literal["scores", "course", "areas"]
"""A block of a `Row`."""

_KEY_COLUMNS: dict[Part, dict[str, type]] = {
    "scores": {"metric": str},
    "course": {"metric": str, "from_s": float, "to_s": float},
    "areas": {"aoi": str, "measure": str},
}


class Scorebook:
    """What was scored on one group of trials, by stimulus and then by row."""

    def __init__(self, scored: dict[str, dict[str, Row]]) -> None:
        self.stimuli = list(scored)
        self.labels = list(dict.fromkeys(label for rows in scored.values() for label in rows))
        self._scored = scored
        self._samples: dict[tuple[str, Part], Sample] = {}

    def rows(self, label: str) -> dict[str, Row]:
        """By stimulus."""
        return {name: rows[label] for name, rows in self._scored.items() if label in rows}

    def sample(self, label: str, part: Part) -> Sample:
        if (label, part) not in self._samples:
            self._samples[label, part] = self._gather(label, part)
        return self._samples[label, part]

    def summaries(self, part: Part, **constants: str) -> pl.DataFrame:
        """A line for each row and score."""
        samples = {label: self.sample(label, part) for label in self.labels}
        return pl.concat(frame(part, it.keys, it.summary(), **constants, model=label) for label, it in samples.items())

    def differences(self, part: Part, pairs: Iterable[tuple[str, str]]) -> pl.DataFrame:
        """The first row of each pair minus the second, on the stimuli where both have a score."""
        samples = ((pair, self.sample(pair[0], part).minus(self.sample(pair[1], part))) for pair in pairs)
        return pl.concat(frame(part, it.keys, it.summary(), model=pair[0], versus=pair[1]) for pair, it in samples)

    def by_stimulus(self, part: Part) -> pl.DataFrame:
        def lines(label: str) -> pl.DataFrame:
            blocks: dict[str, Block] = {name: getattr(row, part) for name, row in self.rows(label).items()}
            scored, skipped = np.concatenate([each.counts for each in blocks.values()]).T
            values = np.concatenate([each.values for each in blocks.values()])
            keys = [key for each in blocks.values() for key in each.keys]
            table = frame(part, keys, {"value": values, "n_scored": scored, "n_skipped": skipped}, model=label)
            return table.insert_column(1, repeated("stimulus", blocks, [len(each.keys) for each in blocks.values()]))

        return pl.concat(map(lines, self.labels))

    def _gather(self, label: str, part: Part) -> Sample:
        places = {name: place for place, name in enumerate(self.stimuli)}
        blocks: dict[int, Block] = {places[name]: getattr(row, part) for name, row in self.rows(label).items()}
        keys = list(dict.fromkeys(key for each in blocks.values() for key in each.keys))
        if part == "course":
            keys.sort()
        lines = {key: line for line, key in enumerate(keys)}
        people = np.concatenate([each.people for each in blocks.values()])
        values, errors = np.full((len(keys), len(places)), np.nan), np.zeros((len(keys), len(people)), np.float32)
        start = 0
        for place, block in blocks.items():
            present = [lines[key] for key in block.keys]
            values[present, place] = block.values
            errors[present, start : start + len(block.people)] = block.errors
            start += len(block.people)
        looks = np.repeat(list(blocks), [len(each.people) for each in blocks.values()])
        return Sample(keys, values, ids_of("stimulus", self.stimuli), Errors(errors, people), looks)


def frame(part: Part, keys: Sequence[Key], columns: dict[str, Any], **constants: str) -> pl.DataFrame:
    """A table of some constant texts, then what names each score, and then its values. NaN becomes null."""
    table = pl.DataFrame(keys, _KEY_COLUMNS[part], orient="row").hstack(pl.DataFrame(columns, nan_to_null=True))
    texts = {name: pl.lit(text) for name, text in constants.items()}
    return table.with_columns(**texts).select(*constants, *table.columns)


def repeated(name: str, texts: Iterable[str], times: Sequence[int] | int) -> pl.Series:
    series = pl.Series(name, list(texts), dtype=pl.String)
    return series.gather(np.repeat(np.arange(len(series)), times))
