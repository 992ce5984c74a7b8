"""A validated spec."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from attnframe.core.parameters import Parameters
from attnframe.core.stages import (
    KINDS,
    FeatureProducer,
    FixationExtractor,
    GazeIntegrator,
    MassAssembler,
    PotentialSolver,
    Stage,
)
from attnframe.core.view import Size, fit_long_side
from attnframe.support import limits

BASE_RATE_HZ = 142
SMALLEST_SIDE_PX = 8

Side = Annotated[int, Field(ge=SMALLEST_SIDE_PX, le=limits.MAX_RETINA_SIDE_PX)]


def _written_as_range(value: Any) -> Any:
    is_range = isinstance(value, list | tuple) and len(value) >= 2 and list(value[2:]) in ([], ["log"])
    if not (is_range and all(isinstance(end, int | float) for end in value[:2])):
        raise ValueError("a range is written as [LOW, HIGH] or [LOW, HIGH, log], as in potential.drag: [1, 100, log]")
    return value


def _rising(ends: tuple[Any, ...]) -> tuple[Any, ...]:
    if not (0 if ends[2:] else -math.inf) < ends[0] < ends[1] < math.inf:
        raise ValueError("the first number must be below the second, and above 0 in a log range")
    return ends


FitRange = Annotated[
    tuple[float, float] | tuple[float, float, Literal["log"]],
    BeforeValidator(_written_as_range),
    AfterValidator(_rising),
]
PictureHash = Annotated[str, Field(pattern="^[0-9a-f]+$")]


class Retina(Parameters):
    """The grid that the stages work on."""

    size: tuple[Side, Side] | None = None
    """Width and height: the stimulus is stretched to fit. 224 x 224 unless `long_side` is given."""
    long_side: Side | None = None
    """The longer side: the stimulus keeps its shape."""
    min_short_side: Side | None = None
    """With `long_side`: the retina of a tall page or a panorama grows until its shorter side has this many pixels."""
    padding_px: Annotated[int, Field(ge=0, le=limits.MAX_PADDING_PX)] = 0
    """Empty pixels that a solver adds on each side."""

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if self.size and self.long_side:
            raise ValueError("give either size or long_side, not both")
        return self

    def size_for(self, stimulus: Size) -> Size:
        if self.long_side:
            needed = min((self.min_short_side or 0) * max(stimulus) // min(stimulus), limits.MAX_RETINA_SIDE_PX)
            return fit_long_side(stimulus, max(self.long_side, needed), SMALLEST_SIDE_PX)
        return self.size or (224, 224)


class Saliency(Parameters):
    """The saliency map that a run stands for: (1 − w)·blurred source + w·centre (Eq. 20 of the wave paper)."""

    source: Literal["fixations", "mass"] = "fixations"
    """All observers' fixations, or the mass before inhibition, averaged over the viewing time."""
    blur_deg: Annotated[float, Field(ge=0, le=limits.MAX_BLUR_DEG)] = 1.0
    """The σ of the Gaussian blur."""
    center_weight: Annotated[float, Field(ge=0, le=1)] = 0.0
    """w: the share of a central Gaussian."""


class Settings(Parameters):
    """The keys of a spec other than its stages."""

    retina: Retina = Retina()
    rate_hz: Annotated[float, Field(ge=1, le=limits.MAX_RATE_HZ)] | Literal["auto"] = "auto"
    """Ticks a second. `auto` is 142, or the lowest stable rate above it."""
    duration_s: Annotated[float, Field(gt=0, le=limits.MAX_DURATION_S)] = 3.0
    """The viewing time of a still. A video runs to its end."""
    observers: Annotated[int, Field(ge=1, le=limits.MAX_OBSERVERS)] = 10
    """Scanpaths for each stimulus."""
    saliency: Saliency = Saliency()
    fit: dict[str, FitRange] = {}  # noqa: RUF012
    """What `fit` and `compare --fit` may vary, as in `potential.drag: [1, 100, log]`. It changes no scanpath."""
    fitted_on: tuple[str, ...] = ()
    """Content hashes of the stimuli that these settings were fitted on, which `compare` leaves out."""
    fitted_pictures: tuple[PictureHash, ...] = ()
    """Their perceptual hashes, by which a copy that was saved again or resized is left out too."""


class Spec(Settings):
    """Settings and stages, with every default filled in."""

    features: dict[str, FeatureProducer]
    mass: MassAssembler
    potential: PotentialSolver
    gaze: GazeIntegrator
    fixations: FixationExtractor

    @property
    def ticks_per_s(self) -> float:
        return max(BASE_RATE_HZ, math.ceil(self.potential.min_rate_hz())) if self.rate_hz == "auto" else self.rate_hz

    @property
    def weighed_features(self) -> dict[str, FeatureProducer]:
        """The features that are computed."""
        weights = self.mass.feature_weights()
        return {name: feature for name, feature in self.features.items() if weights.get(name)}

    @property
    def gaze_contingent(self) -> bool:
        """Each observer has a mass of its own."""
        return any(feature.gaze_contingent for feature in self.weighed_features.values())

    @property
    def stages(self) -> list[Stage]:
        """The stages that run."""
        return [*self.weighed_features.values(), self.mass, self.potential, self.gaze, self.fixations]

    def to_dict(self) -> dict[str, Any]:
        """Plain data that validates to the same spec."""
        data = self.model_dump(mode="json", exclude_none=True, exclude=set(KINDS))
        data["features"] = {name: stage_to_dict(feature) for name, feature in self.features.items()}
        data |= {kind: stage_to_dict(getattr(self, kind)) for kind in KINDS if kind != "features"}
        data["saliency"] = data.pop("saliency")
        for key in ("fit", "fitted_on", "fitted_pictures"):
            if value := data.pop(key):
                data[key] = value
        return data


def stage_to_dict(stage: Stage) -> dict[str, Any]:
    data = {"use": stage.name, **stage.model_dump(mode="json", exclude_none=True, by_alias=True)}
    for name, field in type(stage).model_fields.items():
        value, key = getattr(stage, name), field.alias or name
        if value is None and field.default is not None:
            data[key] = None
        elif isinstance(value, set | frozenset):
            # A set's order differs from one process to the next.
            data[key] = sorted(data[key], key=repr)
    return data
