"""The three finite-difference schemes for Eq. 5: γ·φ_tt + λ·φ_t = c²·∇²φ + μ, in seconds and retina pixels."""

import importlib.util
import math
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import NonNegativeFloat, PositiveFloat, model_validator

from attnframe import Field, PotentialSolver, View
from attnframe_wave.passes import Pass, mass_pass, solving_passes
from attnframe_wave.wall import wall_to_wall_px


class WaveScheme(PotentialSolver):
    """A damped wave from φ = 0, held at 0 on the outer edge of the padding."""

    fuses_inhibition = True
    reads_conditions = ()

    inertia: NonNegativeFloat = 1.0
    """γ. 0 gives pure diffusion."""
    drag: NonNegativeFloat = 100.0
    """λ, per second. 0 gives the pure wave."""
    speed: PositiveFloat = 100.0
    """c, in retina pixels per second."""

    @model_validator(mode="after")
    def _has_dynamics(self) -> Self:
        if self.inertia == self.drag == 0:
            raise ValueError("inertia and drag are both 0, which leaves no dynamics. Raise one, or use 'poisson'")
        return self

    @abstractmethod
    def passes(self, view: View, dt: float) -> list[Pass]:
        """The stencils that make up a tick of `dt` seconds."""

    def reach_px(self, time_s: Any) -> Any:
        """How far into the padding the field matters by a time or times. It spreads no faster than diffusion."""
        return 4 + 2.7 * self.speed * (time_s / self.drag) ** 0.5 if self.drag else math.inf

    def start(self, view: View) -> Field:
        from attnframe_wave.wave_field import WaveField

        return WaveField(self, view)

    def start_batch(self, view: View, observers: int) -> Sequence[Field] | None:
        if view.device == "cpu":
            return None
        explicit = len(self.passes(view, dt=1)) == 1
        if view.device.startswith("cuda") and explicit and importlib.util.find_spec("numba_cuda"):
            from attnframe_wave.cuda_batch import CudaBatch

            return CudaBatch(self, view, observers).fields()
        from attnframe_wave.batch import WaveBatch

        return WaveBatch(self, view, observers).fields()

    def files(self, view: View) -> list[Path]:
        return []


class Ex1(WaveScheme):
    """Eq. 8, explicit and of second order in time. It cannot do pure diffusion.

    γ·(φ⁺ − 2φ + φ⁻)/Δt² + λ·(φ⁺ − φ⁻)/2Δt = c²·∇²φ + μ, stable where 2·(cΔt)² ≤ γ.
    """

    name = "ex1"

    @model_validator(mode="after")
    def _has_inertia(self) -> Self:
        if self.inertia == 0:
            raise ValueError("ex1 is unstable at every rate when inertia is 0. Use 'ex2' or 'imp' for pure diffusion")
        return self

    def min_rate_hz(self) -> float:
        return self.speed * math.sqrt(2 / self.inertia)

    def passes(self, view: View, dt: float) -> list[Pass]:
        lead, trail = self.inertia + self.drag * dt / 2, self.inertia - self.drag * dt / 2
        return [mass_pass(1, trail / lead, (self.speed * dt) ** 2 / lead, dt**2 / lead)]


class Ex2(WaveScheme):
    """Eq. 9, the paper's choice: explicit and of first order in time.

    γ·(φ⁺ − 2φ + φ⁻)/Δt² + λ·(φ⁺ − φ)/Δt = c²·∇²φ + μ, stable where 2·(cΔt)² ≤ γ + λΔt/2.
    """

    name = "ex2"

    def min_rate_hz(self) -> float:
        return 4 * self.speed**2 / (self.drag / 2 + math.sqrt(self.drag**2 / 4 + 8 * self.inertia * self.speed**2))

    def passes(self, view: View, dt: float) -> list[Pass]:
        lead = self.inertia + self.drag * dt
        return [mass_pass(1, self.inertia / lead, (self.speed * dt) ** 2 / lead, dt**2 / lead)]


class Imp(WaveScheme):
    """Eq. 10, implicit and of first order in time. It is stable at any rate, and a tick costs more at a lower one.

    γ·(φ⁺ − 2φ + φ⁻)/Δt² + λ·(φ⁺ − φ)/Δt = c²·∇²φ⁺ + μ
    """

    name = "imp"

    def passes(self, view: View, dt: float) -> list[Pass]:
        # The unknown is the change φ⁺ − φ, so that the solver's error vanishes where the field is at rest.
        courant = (self.speed * dt) ** 2
        lead = self.inertia + self.drag * dt + 4 * courant
        coupling = courant / lead
        radius = 2 * coupling * sum(math.cos(math.pi / span) for span in wall_to_wall_px(view))
        # Errors add up for as long as a wave rings, which the drag limits, and at length the scheme's own damping.
        tolerance = min(max(9e-4 * self.drag * dt / (self.inertia + self.drag * dt), 1e-5), 5e-4)
        return [mass_pass(0, self.inertia / lead, coupling, dt**2 / lead), *solving_passes(coupling, radius, tolerance)]
