"""From a table's coordinates to the pixels of a stimulus."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from attnframe.core.view import Size
from attnframe.datasets.cells import Cells
from attnframe.datasets.formats import ExportFormat
from attnframe.datasets.settings import Coordinates, Screen, StudySettings
from attnframe.stimuli import Stimulus
from attnframe.support.errors import InputError

Values = NDArray[np.float64]


class UnknownScreenError(InputError):
    """Positions are on a screen whose size nothing gives."""


@dataclass(frozen=True)
class Placement:
    """How one file's coordinates lie on the stimuli. What dataset.yaml says goes before what the file says."""

    path: Path
    form: ExportFormat
    settings: StudySettings
    recorded_screen: Mapping[str, Any]

    @property
    def coordinates(self) -> Coordinates:
        return self.settings.table.coordinates or self.form.coordinates

    @property
    def is_centred(self) -> bool:
        origin = self.settings.table.origin or self.form.origin
        return origin == "center" if origin else self.coordinates in ("degrees", "height", "norm")

    def with_lost_gaze(self, cells: Cells) -> Cells:
        """Without the positions that stand for a lost eye."""
        lost = self.settings.table.lost
        if lost is None and self.is_centred:
            at_origin = (pl.col("x") == 0) & (pl.col("y") == 0)
            cells.refuse(
                at_origin & (at_origin.sum() > 2) & (at_origin.mean() > 0.02),
                "many positions are exactly (0, 0), which could be the centre or lost gaze. In dataset.yaml, set "
                "`table.lost` to [0] if it is lost gaze, and to [] if it is not.",
            )
        values = lost if lost is not None else [] if self.is_centred else [0.0]
        is_lost = pl.col("x").is_in(values) & pl.col("y").is_in(values)
        return cells.with_columns(pl.when(~is_lost.fill_null(False)).then(pl.col("x", "y"))) if values else cells

    def to_image(self, points: Values, stimulus: Stimulus, place: Mapping[str, float]) -> tuple[Values, float | None]:
        """The points, and the image's pixels per degree if the screen tells it. `place` is the trial's `PLACES`."""
        screen, image = self._screen(place), np.array(stimulus.size)
        self._refuse_scene_camera(stimulus)
        is_on_screen = self.form.frame == "screen" or (self.form.frame != "picture" and screen.size_px is not None)
        if self.form.frame == "either" and is_on_screen:
            place = {}
        scale = self._scale(screen, image, place)
        pixels_per_degree = self.settings.pixels_per_degree or _pixels_per_degree(screen, scale)
        corner = self._corner(screen, scale * image, place) if is_on_screen else np.zeros(2)
        surface = (np.array(screen.size_px) if screen.size_px else None) if is_on_screen else scale * image
        return (self._to_pixels(points, surface, pixels_per_degree, scale) - corner) / scale, pixels_per_degree

    def _screen(self, place: Mapping[str, float]) -> Screen:
        facts = dict(self.recorded_screen)
        if place.get("screen_width") and place.get("screen_height"):
            facts["size_px"] = round(place["screen_width"]), round(place["screen_height"])
        stated = self.settings.screen.model_dump(exclude_none=True) if self.settings.screen else {}
        screen = Screen.model_construct(**facts | stated)
        if stated and screen.size_px is None and (screen.width_cm or self.form.frame == "either"):
            raise self._no_screen()
        return screen

    def _scale(self, screen: Screen, image: Values, place: Mapping[str, float]) -> Values:
        """Units of the table's surface in one pixel of the image, across and down."""
        is_stated = self.settings.screen and self.settings.screen.image_scale and self.form.frame != "picture"
        if place.get("width", 0) > 0 and place.get("height", 0) > 0 and not is_stated:
            return np.array([place["width"], place["height"]]) / image
        if isinstance(screen.image_scale, str) and screen.size_px is None:
            raise self._no_screen()
        return _stated_scale(screen, image)

    def _corner(self, screen: Screen, shown: Values, place: Mapping[str, float]) -> Values:
        if screen.image_top_left_px:
            return np.array(screen.image_top_left_px)
        is_rescaled = self.settings.screen and self.settings.screen.image_scale and "width" in place
        if "left" in place and "top" in place and not is_rescaled:
            return np.array([place["left"], place["top"]])
        if "center_x" in place and "center_y" in place:
            return np.array([place["center_x"], place["center_y"]]) - shown / 2
        if screen.size_px is None:
            raise self._no_screen()
        return (np.array(screen.size_px) - shown) / 2

    def _to_pixels(self, points: Values, surface: Values | None, per_degree: float | None, scale: Values) -> Values:
        """Zero-based pixels of the surface, with y down."""
        y_up = self.form.y_up if self.settings.table.y_up is None else self.settings.table.y_up
        if self.coordinates == "one_based_pixels":
            points = points - 1
        if self.coordinates.endswith("pixels") and not y_up and not self.is_centred:
            return points
        if surface is None:
            raise self._no_screen()
        if self.coordinates == "degrees" and per_degree is None:
            raise InputError(
                f"{self.path} is in degrees, so dataset.yaml needs `pixels_per_degree`, or the screen's `width_cm` "
                "and `distance_cm`."
            )
        units = {"fractions": surface, "height": surface[1], "norm": surface / 2, "degrees": (per_degree or 0) * scale}
        points = points * units.get(self.coordinates, 1) * (1, -1 if y_up else 1)
        if self.is_centred:
            return points + surface / 2
        return points + np.array([0, surface[1] - self.coordinates.endswith("pixels")]) * y_up

    def _refuse_scene_camera(self, stimulus: Stimulus) -> None:
        is_meant = stimulus.is_video or self.settings.screen or self.settings.table.format
        if self.form.frame == "scene_camera" and not is_meant:
            raise InputError(
                f"{self.path} has positions in the moving picture of the scene camera, which do not fit the still "
                f"{stimulus.name}. Export the gaze as it is mapped to a surface or a reference picture. If the still "
                f"is what the camera saw throughout, write `table: {{format: {self.form.name}}}` in dataset.yaml."
            )

    def _no_screen(self) -> InputError:
        return UnknownScreenError(
            f"{self.path} (format: {self.form.name}) is in screen pixels or fractions, and does not say how large the "
            "screen was. In dataset.yaml, write `screen: {size_px: [WIDTH, HEIGHT]}`."
        )


def stated_geometry(settings: StudySettings, image: Size) -> float | None:
    """The pixels per degree of an image that no trial has placed."""
    screen = settings.screen
    if settings.pixels_per_degree or screen is None or screen.size_px is None:
        return settings.pixels_per_degree
    return _pixels_per_degree(screen, _stated_scale(screen, np.array(image)))


def _stated_scale(screen: Screen, image: Values) -> Values:
    if not isinstance(screen.image_scale, str):
        return np.full(2, screen.image_scale or 1.0)
    stretched = np.array(screen.size_px) / image
    return stretched if screen.image_scale == "stretch" else np.full(2, stretched.min())


def _pixels_per_degree(screen: Screen, scale: Values) -> float | None:
    """At the centre of the screen. For a stretched image, the geometric mean of the two axes."""
    if screen.width_cm is None or screen.distance_cm is None or screen.size_px is None:
        return None
    degree_cm = 2 * screen.distance_cm * math.tan(math.radians(0.5))
    return degree_cm * screen.size_px[0] / screen.width_cm / math.sqrt(scale.prod())
