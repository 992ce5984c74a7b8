"""Mass that changes with the viewing time."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import NonNegativeFloat, field_validator

from attnframe import Map, Mass, MassAssembler, Parameters, View


class Period(Parameters):
    """One stage of a schedule."""

    from_s: NonNegativeFloat
    """When it begins. It lasts until the next one does."""
    weights: dict[str, NonNegativeFloat]
    """The weight of each feature while it lasts."""

    def has_mass(self, maps: Mapping[str, Map]) -> bool:
        return any(weight and maps[name].any() for name, weight in self.weights.items())


class Schedule(MassAssembler):
    """A weighted sum of features whose weights switch at set times (section 2 of the staged paper).

    μ(t) = Σ wᵢ·Mᵢ, with the weights of the last stage that has begun by t. A stage whose sum is empty, as with
    faces on a landscape, keeps the mass of the stage before it.
    """

    name = "schedule"
    reads_conditions = ()

    stages: dict[str, Period]
    """The stages by name, in any order. One of them begins at 0."""
    normalize: Literal["none", "weights"] = "none"
    """`weights` hands the weights of a stage's empty maps to its other maps, so that its mass does not fade when
    an image lacks one of them. It matters to a solver that feels the scale of the mass."""

    @field_validator("stages")
    @classmethod
    def _cover_the_viewing(cls, stages: dict[str, Period]) -> dict[str, Period]:
        begun: dict[float, str] = {}
        for name, stage in stages.items():
            if (other := begun.setdefault(stage.from_s, name)) != name:
                raise ValueError(f"'{other}' and '{name}' both begin at {stage.from_s:g} s. Give each its own from_s")
        if 0 not in begun:
            raise ValueError("no stage covers the onset. Set from_s to 0 in the first one")
        return stages

    def feature_weights(self) -> dict[str, float]:
        weights = [stage.weights for stage in self.stages.values()]
        return {name: max(each.get(name, 0) for each in weights) for named in weights for name in named}

    def assemble(self, maps: Mapping[str, Map], time_s: float) -> Mass:
        begun = sorted((stage for stage in self.stages.values() if stage.from_s <= time_s), key=lambda s: -s.from_s)
        weights = next((stage for stage in begun if stage.has_mass(maps)), begun[0]).weights
        if self.normalize == "weights":
            present = {name: weight for name, weight in weights.items() if weight and maps[name].any()}
            weights = {name: w * sum(weights.values()) / sum(present.values()) for name, w in present.items()}
        return Mass.weighted(maps, weights, self.inhibition)

    def next_change_s(self, time_s: float) -> float:
        return min((stage.from_s for stage in self.stages.values() if stage.from_s > time_s), default=math.inf)

    def files(self, view: View) -> list[Path]:
        return []
