"""A study's `dataset.yaml`."""

from pathlib import Path
from typing import Annotated, Literal, Self

import pydantic
from pydantic import PositiveFloat, PositiveInt

from attnframe.core.parameters import Parameters
from attnframe.datasets.detection import Detection
from attnframe.spec.merging import merge
from attnframe.spec.problems import describe
from attnframe.support.errors import InputError
from attnframe.support.limits import MAX_DURATION_S
from attnframe.support.yaml_file import read_yaml

TimeUnit = Literal["s", "ms", "us", "ns"]
Rows = Literal["fixations", "repeated_fixations", "labelled_samples", "samples"]
Coordinates = Literal["pixels", "one_based_pixels", "fractions", "degrees", "height", "norm"]
Origin = Literal["corner", "center"]
Clock = Literal["stimulus", "session"]
# YAML reads 1 and true as a number and a truth value, where a table has text.
Text = Annotated[str, pydantic.BeforeValidator(lambda value: str(value) if isinstance(value, int | float) else value)]


class Columns(Parameters):
    """The headings of a table's columns, where they differ from those of its format."""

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
    time: str | None = None
    """When each sample was taken."""
    stimulus_onset: str | None = None
    """When the stimulus appeared, on the clock of the other times."""
    eye: str | None = None
    fixation_id: str | None = None
    """What the rows of one fixation share, where it has several."""
    message: str | None = None
    """The text of the rows that mark events, among which is `onset_message`."""
    valid: str | None = None
    """Gaze is lost where this is false, or a number below 0.6."""


class Units(Parameters):
    """The unit of each column of times, where they differ."""

    onset: TimeUnit | None = None
    duration: TimeUnit | None = None
    end: TimeUnit | None = None
    time: TimeUnit | None = None
    stimulus_onset: TimeUnit | None = None


class TableFormat(Parameters):
    """The files that hold the gaze, and whatever they leave open. An unset key is as their format has it."""

    file: str | None = None
    """A path or a pattern below the study folder, such as `raw/*.asc` or `raw/{observer}/{stimulus}.csv`.
    Unset: `fixations.csv`, or else `gaze.csv`, or else every tracker's export in the folder."""
    format: str | None = None
    """A name from `attnframe dataset formats`. Unset: it is recognised."""
    columns: Columns = Columns()
    stimulus: Text | dict[Text, Text] | None = None
    """The stimulus's file, where the table names none, or the file for each name that the table uses."""
    rows: Rows | None = None
    """What a row is: a fixation, a sample that repeats its fixation, a sample that is labelled with its fixation's
    id, or a raw sample, from which the fixations are then detected."""
    keep: dict[str, Text | list[Text]] | None = None
    """The rows that count, by the value or values that they have under a heading."""
    eye: Literal["left", "right"] | None = None
    """Unset: the left, but for trials in which it has less than half as much gaze as the right."""
    lost: list[float] | None = None
    """Gaze is lost where x and y both have one of these values. Unset: 0, unless the origin is the centre."""
    time_unit: TimeUnit | None = None
    """Of all the times. Unset: what each heading ends in, as in `duration_s` or `duration_ms`."""
    units: Units = Units()
    clock: Clock | None = None
    """`stimulus`: times count from each stimulus's appearance. `session`: they run on, and a stimulus appeared at
    `columns.stimulus_onset`, or at `onset_message`, or else with its first row."""
    onset_message: Text | None = None
    """Words in the message that marks the stimulus's appearance."""
    end_message: Text | None = None
    """Words in the message that marks its disappearance."""
    onset_delay_s: float = 0.0
    """How much later than all that says the stimulus really appeared."""
    coordinates: Coordinates | None = None
    """Of the screen if there is one, and otherwise of the image. Fractions run from 0 to 1. `height` and `norm` are
    PsychoPy's units. Unset: pixels."""
    origin: Origin | None = None
    """Where (0, 0) is. Unset: the centre for degrees and PsychoPy's units, and otherwise the corner."""
    y_up: bool | None = None
    """y grows upwards, so that the corner is the bottom left one."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Needed only where the numbers themselves do not show it."""

    def headings(self) -> dict[str, str]:
        """The headings that are spelt out, by what their columns hold."""
        return self.columns.model_dump(exclude_none=True)


class Screen(Parameters):
    """The display that the table's coordinates refer to, and where the image stood on it."""

    size_px: tuple[PositiveInt, PositiveInt] | None = None
    """Width and height. Unset: as the tracker's file says."""
    image_scale: PositiveFloat | Literal["fit", "stretch"] | None = None
    """Screen pixels in one image pixel. `fit`: as large as the screen allows. `stretch`: over the whole screen.
    Unset: as the tracker's file says, or else 1."""
    image_top_left_px: tuple[float, float] | None = None
    """Unset: as the tracker's file says, or else the image was centred."""
    width_cm: PositiveFloat | None = None
    """With `distance_cm`, this gives each image's pixels per degree."""
    distance_cm: PositiveFloat | None = None

    @pydantic.model_validator(mode="after")
    def _has_both_lengths(self) -> Self:
        if (self.width_cm is None) != (self.distance_cm is None):
            raise ValueError("give both width_cm and distance_cm, or neither")
        return self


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
    starts_at_center: bool | None = None
    """Each trial's first fixation was forced. Unset: it was not, unless the format says so."""
    splits: Splits | None = None
    """Unset: by a hash of each file's name."""
    screen: Screen | None = None
    """Unset: as the tracker's file says, or else the table's coordinates are the image's."""
    table: TableFormat = TableFormat()
    detection: Detection | None = None
    """How fixations are found in raw samples. If it is given, samples are used even where there are fixations."""

    @pydantic.model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.detection and self.table.rows not in (None, "samples"):
            raise ValueError(f"`detection` is for raw samples, but table.rows is {self.table.rows}")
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
