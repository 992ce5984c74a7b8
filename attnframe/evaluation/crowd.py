"""People's fixations as maps and as sets of cells, with the work that those share done once."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from attnframe.core.maps import Map
from attnframe.core.saliency import blur_profiles
from attnframe.core.view import Size
from attnframe.evaluation.roster import Owners, Roster
from attnframe.evaluation.truth import Observers
from attnframe.metrics.kinds import Setting
from attnframe.metrics.maps import Fixated, cells_of
from attnframe.metrics.pairs import ONSET, join

Chosen = NDArray[np.bool_] | slice
"""Some of a crowd's fixations."""
EVERYONE = slice(None)


class Crowd:
    """The humans' fixations at one moment, for the many maps and sets of cells that each leave a person out."""

    def __init__(self, humans: Observers, setting: Setting, grid: Size) -> None:
        points = join(humans.scanpaths)[:, :ONSET]
        self._owners = np.repeat(Roster(humans, humans).humans, humans.lengths)
        self._pixels = cells_of(points, setting.size, setting.size)
        self._cells = cells_of(np.column_stack(np.divmod(self._pixels, setting.size[0])[::-1]), setting.size, grid)
        sides = zip(points.T, setting.size, grid, strict=True)
        self._across, self._down = (blur_profiles(*side, setting.pixels_per_degree) for side in sides)
        self._masses = self._across.sum(axis=1) * self._down.sum(axis=1)

    def each(self) -> Iterator[tuple[int, NDArray[np.bool_]]]:
        """Each person's place in a `Roster` and their fixations, if someone else has any too."""
        people = np.unique(self._owners).tolist()
        return ((person, self._owners == person) for person in people if len(people) > 1)

    def density(self, chosen: Chosen) -> Map:
        """As `blurred` gives it."""
        return (self._down[chosen] / self._masses[chosen].sum()).T @ self._across[chosen]

    def fixated(self, chosen: Chosen) -> Fixated:
        return Fixated(self._cells[self._distinct(chosen)])

    def owners(self, chosen: Chosen) -> Owners:
        """Of the cells that `fixated` gives."""
        return self._owners[self._distinct(chosen)]

    def _distinct(self, chosen: Chosen) -> NDArray[np.intp]:
        """A fixated pixel counts once, whoever else looked at it."""
        return np.arange(len(self._pixels))[chosen][np.unique(self._pixels[chosen], return_index=True)[1]]
