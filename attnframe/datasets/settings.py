"""A study's `dataset.yaml`."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import pydantic
from numpy.typing import NDArray
from pydantic import PositiveFloat, PositiveInt

from attnframe.core.parameters import Parameters
from attnframe.core.view import Size
from attnframe.spec.merging import merge
from attnframe.spec.problems import describe
from attnframe.support.errors import InputError
from attnframe.support.limits import MAX_DURATION_S
from attnframe.support.yaml_file import read_yaml


class Columns(Parameters):
    """The headings of a table's columns, where they differ from those of `fixations.csv`."""

    stimulus: str | None = None
    observer: str | None = None
    trial: str | None = None
    index: str | None = None
    x: str | None = None
    y: str | None = None
    onset: str | None = None
    duration: str | None = None
    end: str | None = None
    """When each fixation ended, in place of `duration`."""


EYELINK_COLUMNS = {
    "observer": "RECORDING_SESSION_LABEL",
    "trial": "TRIAL_INDEX",
    "x": "CURRENT_FIX_X",
    "y": "CURRENT_FIX_Y",
    "onset": "CURRENT_FIX_START",
    "duration": "CURRENT_FIX_DURATION",
}


class TableFormat(Parameters):
    """A table with a row for each fixation."""

    file: str = "fixations.csv"
    """Relative to the study folder."""
    format: Literal["attnframe", "eyelink"] = "attnframe"
    """`eyelink` knows the columns and units of a Data Viewer fixation report, all but `columns.stimulus`."""
    columns: Columns = Columns()
    time_unit: Literal["s", "ms", "us"] | None = None
    """Unset: what each heading ends in, as in `duration_s` or `duration_ms`."""
    coordinates: Literal["pixels", "one_based_pixels", "fractions"] = "pixels"
    """Of the screen if there is one, and otherwise of the image. Fractions run from 0 to 1."""
    y_up: bool = False
    """y counts from the bottom."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Needed only where the numbers themselves do not show it."""

    def headings(self) -> dict[str, str]:
        """The headings that are spelt out, by what their columns hold."""
        return (EYELINK_COLUMNS if self.format == "eyelink" else {}) | self.columns.model_dump(exclude_none=True)

    def stated_time_unit(self) -> str | None:
        return self.time_unit or ("ms" if self.format == "eyelink" else None)

    def to_pixels(self, points: NDArray[np.float64], size: Size) -> NDArray[np.float64]:
        """The table's points as zero-based pixels with y down, on a screen or image of that size."""
        points = points * size if self.coordinates == "fractions" else points - (self.coordinates != "pixels")
        if self.y_up:
            points[:, 1] = size[1] - (self.coordinates != "fractions") - points[:, 1]
        return points


class Screen(Parameters):
    """The display that the table's coordinates refer to, and where the image stood on it."""

    size_px: tuple[PositiveInt, PositiveInt]
    """Width and height."""
    image_scale: PositiveFloat | Literal["fit", "stretch"] = 1.0
    """Screen pixels in one image pixel. `fit`: as large as the screen allows. `stretch`: over the whole screen."""
    image_top_left_px: tuple[float, float] | None = None
    """Unset: the image was centred."""
    width_cm: PositiveFloat | None = None
    """With `distance_cm`, this gives each image's pixels per degree."""
    distance_cm: PositiveFloat | None = None

    @pydantic.model_validator(mode="after")
    def _has_both_lengths(self) -> Self:
        if (self.width_cm is None) != (self.distance_cm is None):
            raise ValueError("give both width_cm and distance_cm, or neither")
        return self

    def to_image(self, points: NDArray[np.float64], image: Size) -> NDArray[np.float64]:
        scale = self._scale(image)
        centred = (np.array(self.size_px) - scale * image) / 2
        return (points - (self.image_top_left_px or centred)) / scale

    def image_pixels_per_degree(self, image: Size) -> float | None:
        """At the centre of the screen. For a stretched image, the geometric mean of the two axes."""
        if self.width_cm is None or self.distance_cm is None:
            return None
        degree_cm = 2 * self.distance_cm * math.tan(math.radians(0.5))
        return degree_cm * self.size_px[0] / self.width_cm / math.sqrt(self._scale(image).prod())

    def _scale(self, image: Size) -> NDArray[np.float64]:
        stretched = np.array(self.size_px) / image
        if self.image_scale == "stretch":
            return stretched
        return np.full(2, stretched.min() if self.image_scale == "fit" else self.image_scale)


class Splits(Parameters):
    """The names of the stimuli in each split. Those not listed are for training or, if `train` is listed, for test."""

    model_config = pydantic.ConfigDict(coerce_numbers_to_str=True)

    train: list[str] | None = None
    validation: list[str] | None = None
    test: list[str] | None = None


class StudySettings(Parameters):
    """How a study was run and recorded."""

    pixels_per_degree: PositiveFloat | None = None
    """Pixels of the image file in one degree. Unset: from `screen`, or else the long side spans 30°."""
    duration_s: Annotated[float, pydantic.Field(gt=0, le=MAX_DURATION_S)] | None = None
    """How long each stimulus was shown. Unset: a video to its end, and a still as long as its longest trial."""
    starts_at_center: bool = False
    """Each trial's first fixation was forced."""
    splits: Splits | None = None
    """Unset: by a hash of each file's name."""
    screen: Screen | None = None
    """Unset: the table's coordinates are the image's."""
    table: TableFormat = TableFormat()

    @pydantic.model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.table.format == "eyelink" and self.screen is None:
            raise ValueError("an EyeLink report is in screen pixels, so add `screen: {size_px: [WIDTH, HEIGHT]}`")
        if self.pixels_per_degree and self.screen and self.screen.width_cm:
            raise ValueError("give either pixels_per_degree or the screen's width_cm and distance_cm")
        return self

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.stat().st_size:
            raise InputError(f"{path} is empty. Write the study's settings in it, or remove it.")
        try:
            # As in a spec, a key without a value is unset.
            return cls.model_validate(merge({}, read_yaml(path) or {}))
        except pydantic.ValidationError as error:
            raise InputError("\n  ".join([f"{path} cannot be used:", *describe(error, cls)])) from None
