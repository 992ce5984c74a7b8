"""One tick of a scheme as a list of five-point stencils, which the CPU and the GPU both run."""

from __future__ import annotations

from typing import NamedTuple

NOW, BEFORE = 0, 1
"""The planes of φ and φ⁻. A tick leaves φ⁺ in `BEFORE`, and the two then change places."""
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


def plane_count(passes: list[Pass]) -> int:
    return 1 + max(each.target for each in passes)
