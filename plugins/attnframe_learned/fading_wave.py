"""The wave model's potential, with a short memory."""

from pathlib import Path

from pydantic import PositiveFloat

from attnframe import View
from attnframe_wave import Ex2
from attnframe_wave.passes import Pass, mass_pass


class FadingWave(Ex2):
    """`ex2` with a restoring force: γ·φ_tt + λ·φ_t + (λ/τ)·φ = c²·∇²φ + μ.

    Without it, φ piles up for as long as a viewing lasts, and still holds a shot of a video long after the cut.
    """

    name = "fading_wave"

    memory_s: PositiveFloat = 0.5
    """τ: at a high drag, what a mass has raised fades in about this time."""

    def passes(self, view: View, dt: float) -> list[Pass]:
        # The restoring force is taken at the new time, which costs no stability.
        kept = self.inertia + self.drag * dt
        lead = kept + self.drag / self.memory_s * dt**2
        return [mass_pass(kept / lead, self.inertia / lead, (self.speed * dt) ** 2 / lead, dt**2 / lead)]

    def files(self, view: View) -> list[Path]:
        return []
