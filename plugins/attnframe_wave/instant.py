"""The potentials that follow the mass at once: −∇²φ = μ, within walls or in free space."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path

from attnframe import Field, PotentialSolver, View
from attnframe_wave.green import Green, free_space_green, walled_green
from attnframe_wave.wall import margin_px, wall_to_wall_px


class InstantSolver(PotentialSolver):
    """The mass convolved with a Green's function."""

    memoryless = True
    fuses_inhibition = True
    reads_conditions = ()

    @abstractmethod
    def green(self, view: View) -> Green:
        """The potential of a unit mass."""

    def start(self, view: View) -> Field:
        from attnframe_wave.instant_field import InstantField

        return InstantField(self.green(view), view)

    def start_batch(self, view: View, observers: int) -> Sequence[Field] | None:
        if view.device == "cpu":
            return None
        from attnframe_wave.batch import InstantBatch

        return InstantBatch(self.green(view), view, observers).fields()

    def files(self, view: View) -> list[Path]:
        return []


class Poisson(InstantSolver):
    """−∇²φ = μ on the five-point stencil, with φ = 0 on the outer edge of the padding.

    It is c² times the state in which the wave comes to rest.
    """

    name = "poisson"

    def green(self, view: View) -> Green:
        return walled_green(view.shape, wall_to_wall_px(view), margin_px(view))


class Gravity(InstantSolver):
    """Eq. 2, as in G-Eymol: φ(x) = 1/2π · Σ μ(y)·log(L / |x − y|), in free space. Padding makes no difference.

    L, the retina's diagonal, leaves the force as it is and keeps the potential positive.
    """

    name = "gravity"

    def green(self, view: View) -> Green:
        return free_space_green(view.shape)
