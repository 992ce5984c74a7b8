"""The potential of models that have none."""

from pathlib import Path

import numpy as np

from attnframe import Field, Map, Mass, Point, PotentialSolver, View


class Direct(PotentialSolver):
    """The mass itself, φ = μ: what a sampler on a saliency map sees."""

    name = "direct"
    reads_conditions = ()
    memoryless = True

    def start(self, view: View) -> Field:
        return DirectField(view)

    def files(self, view: View) -> list[Path]:
        return []


class DirectField(Field):
    def __init__(self, view: View) -> None:
        self._mass = Mass(np.zeros(view.shape, np.float32))
        self._values = self._mass.array()

    def advance(self, mass: Mass, gaze: Point, dt: float) -> None:
        if mass is not self._mass:
            self._mass, self._values = mass, mass.array()

    def map(self) -> Map:
        return self._values
