"""The parts of a viewing that each have a priority map of their own."""

from bisect import bisect_right

PHASE_ONSETS_S = {"early": 0.0, "middle": 0.6, "late": 1.5}
PHASE_SHARES = (0.2, 0.3, 0.5)
"""Of a viewing of 3 s."""


def phase_at(time_s: float) -> int:
    return max(bisect_right(list(PHASE_ONSETS_S.values()), time_s) - 1, 0)
