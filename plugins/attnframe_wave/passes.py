"""One tick of a scheme as a list of five-point stencils, which the CPU and the GPU both run."""

from __future__ import annotations

import math
from typing import NamedTuple

NOW, BEFORE = 0, 1
"""The planes of φ and φ⁻. A tick leaves φ⁺ in `BEFORE`, and the two then change places."""
SPARE = 2
"""The first of the planes that hold values within a tick."""
MASS = -1
"""In place of a plane: the inhibited mass μ. Exactly one pass of a tick takes it."""


class Pass(NamedTuple):
    """target = own_weight·main + around_weight·(main's four neighbours) + second_weight·second + third_weight·third.

    The target is never the main plane.
    """

    target: int
    main: int
    second: int
    third: int
    own_weight: float
    around_weight: float
    second_weight: float
    third_weight: float


def mass_pass(carry: float, momentum: float, coupling: float, forcing: float) -> Pass:
    """BEFORE = carry·φ + momentum·(φ − φ⁻) + coupling·∇²φ + forcing·μ."""
    # Weights that float32 sums exactly. Otherwise a level field would grow or fade a little with every tick.
    momentum, around = (round(weight * 2**23) / 2**23 for weight in (momentum, 4 * coupling))
    return Pass(BEFORE, NOW, BEFORE, MASS, carry + momentum - around, around / 4, -momentum, forcing)


def solving_passes(coupling: float, radius: float, tolerance: float) -> list[Pass]:
    """BEFORE = φ + δ, where δ = BEFORE + coupling·(δ's four neighbours), within `tolerance` of δ.

    These are Jacobi sweeps from δ = 0, of spectral radius `radius`, with Chebyshev's acceleration. The first would
    only copy BEFORE. The last is a plain one, which leaves it a term for φ.
    """
    sweeps = max(math.ceil(math.acosh(max(radius / tolerance, 1)) / math.acosh(1 / radius)), 2)
    passes, older, latest, boost = [], BEFORE, BEFORE, 2.0
    for sweep in range(sweeps - 1):
        boost = 1 / (1 - radius**2 * boost / 4)
        target = SPARE + sweep % 2
        passes.append(Pass(target, latest, older, BEFORE, 0, boost * coupling, 1 - boost if sweep else 0, boost))
        older, latest = latest, target
    return [*passes, Pass(BEFORE, latest, NOW, BEFORE, 0, coupling, 1, 1)]


def plane_count(passes: list[Pass]) -> int:
    return 1 + max(each.target for each in passes)
