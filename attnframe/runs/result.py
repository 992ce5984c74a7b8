"""What a pipeline gives for one stimulus."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from attnframe.core import saliency
from attnframe.core.maps import Map, Pixels, blur_by_degrees, resample
from attnframe.core.scanpath import Fixation
from attnframe.core.view import Size
from attnframe.engine.simulation import Outcome
from attnframe.pictures.canvas import encode
from attnframe.pictures.contact_sheets import scanpath_sheet
from attnframe.spec.definition import Saliency

if TYPE_CHECKING:
    import polars

COLUMNS = {"stimulus": str, "observer": int, "index": int, **dict.fromkeys(Fixation._fields, float)}


class FixationTable:
    """The rows of `fixations.csv`, as data frames."""

    def rows(self) -> Iterable[tuple[Any, ...]]:
        raise NotImplementedError

    @property
    def has_trials(self) -> bool:
        """Some stimulus was viewed under several conditions."""
        raise NotImplementedError

    @property
    def columns(self) -> dict[str, type]:
        return {**COLUMNS, "trial": str} if self.has_trials else COLUMNS

    def to_polars(self) -> polars.DataFrame:
        import polars

        return polars.DataFrame(list(self.rows()), schema=self.columns, orient="row")

    def to_pandas(self) -> Any:
        """Needs pandas, which attnframe does not install."""
        import pandas

        return pandas.DataFrame(list(self.rows()), columns=list(self.columns))


@dataclass(frozen=True, eq=False, repr=False)
class Result(Outcome, FixationTable):
    """In a notebook it shows as a picture of the scanpaths."""

    saliency_settings: Saliency = field(default_factory=Saliency)
    gaze: list[NDArray[np.float64]] | None = None
    """With `trace=True`: for each observer, rows of (time_s, x, y)."""

    @property
    def name(self) -> str:
        return self.stimulus.name

    @property
    def has_trials(self) -> bool:
        return bool(self.stimulus.trial)

    def rows(self, with_trial: bool = False) -> Iterator[tuple[Any, ...]]:
        trial = [self.stimulus.trial] if with_trial or self.has_trials else []
        for observer, scanpath in enumerate(self.scanpaths):
            for index, fixation in enumerate(scanpath.tolist()):
                yield self.name, observer, index, *fixation, *trial

    def saliency(self, size: Size | None = None) -> Map:
        """The map that the spec's `saliency` defines, summing to 1, at the stimulus's size or another."""
        settings, view = self.saliency_settings, self.view
        if self.mean_mass is None:
            sigma_px = settings.blur_deg * view.pixels_per_degree
            density = saliency.fixation_density(np.concatenate(self.scanpaths), view.size, sigma_px, size)
        else:
            blurred = blur_by_degrees(self.mean_mass(), settings.blur_deg, view)
            density = saliency.as_density(resample(blurred, size or view.size))
        return saliency.with_center(density, settings.center_weight)

    def picture(self) -> Pixels:
        """The scanpaths over the stimulus, as uint8 RGB."""
        return scanpath_sheet(self)

    def _repr_png_(self) -> bytes:
        return encode(self.picture(), ".png")

    def __repr__(self) -> str:
        fixations = sum(map(len, self.scanpaths))
        return f"<Result {self.name}: {len(self.scanpaths)} observers, {fixations} fixations in {self.duration_s:g} s>"
