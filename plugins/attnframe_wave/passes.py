"""One tick of a scheme as a list of five-point stencils, which the CPU and the GPU both run."""

import math
from typing import Any, NamedTuple, Protocol

from attnframe import View

NOW, BEFORE = 0, 1
"""The planes of φ and φ⁻. A tick leaves φ⁺ in `BEFORE`, and the two then change places."""
SPARE = 2
"""The first of the planes that hold values within a tick."""
MASS = -1
"""In place of a third plane: the inhibited mass μ. Exactly one pass of a tick takes it, a `mass_pass`."""


class Term(NamedTuple):
    plane: int
    weight: float


class Pass(NamedTuple):
    """target = the weighted sum of three planes, and of each pixel's four neighbours in `around`, another plane."""

    target: int
    around: Term
    first: Term
    second: Term
    third: Term


class Scheme(Protocol):
    """What a field asks of a `WaveScheme`."""

    def passes(self, view: View, dt: float) -> list[Pass]: ...

    def reach_px(self, time_s: Any) -> Any: ...


def mass_pass(carry: float, momentum: float, coupling: float, forcing: float) -> Pass:
    """BEFORE = carry·φ + momentum·(φ − φ⁻) + coupling·∇²φ + forcing·μ."""
    # Weights that float32 sums exactly. Otherwise a level field would grow or fade a little with every tick.
    momentum, around = (round(weight * 2**23) / 2**23 for weight in (momentum, 4 * coupling))
    own = carry + momentum - around
    return Pass(BEFORE, Term(NOW, around / 4), Term(NOW, own), Term(BEFORE, -momentum), Term(MASS, forcing))


def solving_passes(coupling: float, radius: float, tolerance: float) -> list[Pass]:
    """BEFORE = φ + δ, where δ = BEFORE + coupling·(δ's four neighbours), within `tolerance` of δ.

    These are Jacobi sweeps of spectral radius `radius`, with Chebyshev's acceleration. They start from δ = 0, so the
    first would only copy BEFORE.
    """
    sweeps = max(math.ceil(math.acosh(1 / tolerance) / math.acosh(1 / max(radius, tolerance))), 3)
    passes, older, latest, boost = [], BEFORE, BEFORE, 2.0
    for sweep in range(2, sweeps + 1):
        boost = 1 / (1 - radius**2 * boost / 4)
        target, addend = (BEFORE, Term(NOW, 1)) if sweep == sweeps else (SPARE + sweep % 2, Term(latest, 0))
        correction = Term(older, 1 - boost if sweep > 2 else 0)
        passes.append(Pass(target, Term(latest, boost * coupling), addend, correction, Term(BEFORE, boost)))
        older, latest = latest, target
    return passes


def plane_count(passes: list[Pass]) -> int:
    return 1 + max(each.target for each in passes)
