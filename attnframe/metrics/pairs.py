"""Many pairs of scanpaths in two flat arrays, so that one compiled call scores them all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from attnframe.core.scanpath import Scanpath
from attnframe.support.errors import InputError

X, Y, ONSET, DURATION = range(4)
"""The columns of a scanpath."""

Scores = NDArray[np.float64]

_COLUMNS_BY_WIDTH = {2: [X, Y], 3: [X, Y, DURATION], 4: [X, Y, ONSET, DURATION]}


def to_scanpath(fixations: ArrayLike, name: str) -> Scanpath:
    """Rows of (x, y), (x, y, duration_s) or (x, y, onset_s, duration_s) in the last of these forms."""
    expected = f"The {name} scanpath must be rows of (x, y), (x, y, duration_s) or (x, y, onset_s, duration_s)"
    try:
        rows = np.asarray(fixations, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{expected}, but its rows differ in length or are not numbers.") from error
    if rows.size == 0:
        return np.empty((0, 4))
    if rows.ndim != 2 or rows.shape[1] not in _COLUMNS_BY_WIDTH:
        raise InputError(f"{expected}, but its shape is {rows.shape}.")
    scanpath = np.full((len(rows), 4), np.nan)
    scanpath[:, _COLUMNS_BY_WIDTH[rows.shape[1]]] = rows
    if not np.isfinite(scanpath[:, :ONSET]).all():
        raise InputError(f"The {name} scanpath has a position that is not finite. Leave that fixation out.")
    if (scanpath[:, DURATION] < 0).any() or np.isinf(scanpath[:, DURATION]).any():
        raise InputError(f"The {name} scanpath has a negative or infinite duration. Write NaN for an unknown one.")
    return scanpath


def join(scanpaths: Sequence[Scanpath]) -> Scanpath:
    """The fixations of any number of scanpaths in one array."""
    return np.concatenate([np.empty((0, 4)), *scanpaths])


def span_lengths(spans: NDArray[np.int64]) -> NDArray[np.int64]:
    return spans[:, 1::2] - spans[:, ::2]


@dataclass(frozen=True)
class Pairs:
    """Pairs of a human and a simulated scanpath. Iterating gives them as (human, simulated)."""

    fixations: Scanpath
    spans: NDArray[np.int64]
    """For each pair, rows of `fixations`: where the human scanpath starts and stops, then the simulated one."""

    @classmethod
    def between(
        cls,
        humans: Sequence[Scanpath],
        simulated: Sequence[Scanpath],
        chosen: NDArray[np.bool_] | None = None,
        equal_lengths: bool | Sequence[bool] = False,
    ) -> Pairs:
        """Each simulated scanpath with each human one, or with those that `chosen[simulated, human]` marks.

        `equal_lengths` cuts the longer of each pair to the shorter one's length. With a flag for each scanpath, the
        humans' first, only those that are flagged cut their partners.
        """
        scanpaths = [*humans, *simulated]
        lengths = np.array([len(each) for each in scanpaths], dtype=np.int64)
        starts = np.cumsum(lengths) - lengths
        second, first = np.nonzero(np.ones((len(simulated), len(humans))) if chosen is None else chosen)
        members = np.stack([first, second + len(humans)], axis=1)
        limits = np.where(equal_lengths, lengths, lengths.max(initial=0))
        kept = np.minimum(lengths[members], limits[members].min(axis=1, keepdims=True))
        return cls(join(scanpaths), np.stack([starts[members], starts[members] + kept], axis=2).reshape(-1, 4))

    @classmethod
    def single(cls, first: ArrayLike, second: ArrayLike) -> Pairs:
        return cls.between([to_scanpath(first, "first")], [to_scanpath(second, "second")])

    @property
    def lengths(self) -> NDArray[np.int64]:
        """[pair, (human, simulated)]"""
        return span_lengths(self.spans)

    def __len__(self) -> int:
        return len(self.spans)

    def __iter__(self) -> Iterator[tuple[Scanpath, Scanpath]]:
        for human_start, human_stop, start, stop in self.spans:
            yield self.fixations[human_start:human_stop].copy(), self.fixations[start:stop].copy()
