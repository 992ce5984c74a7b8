"""The mass of Eq. 3."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import NonNegativeFloat

from attnframe import Map, Mass, MassAssembler, View


class WeightedSum(MassAssembler):
    """μ = Σ weight·map, the same at all times. Inhibition acts on every feature that it does not exempt."""

    name = "weighted_sum"
    reads_conditions = ()

    weights: dict[str, NonNegativeFloat]
    """A weight for each feature, by its name under `features`."""

    def feature_weights(self) -> Mapping[str, float]:
        return self.weights

    def assemble(self, maps: Mapping[str, Map], time_s: float) -> Mass:
        return Mass.weighted(maps, self.weights, self.inhibition)

    def files(self, view: View) -> list[Path]:
        return []
