"""Sums over the viewing time of what went into the mass."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from attnframe.core.maps import Map
from attnframe.core.mass import Mass
from attnframe.core.view import View


class MassTally:
    def __init__(self, view: View, keeps_mass: bool) -> None:
        self._mass = np.zeros(view.shape) if keeps_mass else None
        self._shares: dict[str, float] = defaultdict(float)

    def add(self, mass: Mass, duration_s: float) -> None:
        if self._mass is not None:
            self._mass += duration_s * mass.array()
        if whole := sum(mass.totals.values()):
            for name, total in mass.totals.items():
                self._shares[name] += duration_s * total / whole

    def shares(self) -> dict[str, float]:
        whole = sum(self._shares.values())
        return {name: share / whole for name, share in self._shares.items()}

    def mean_mass(self, duration_s: float) -> Callable[[], Map] | None:
        return None if self._mass is None else (self._mass / duration_s).astype(np.float32).copy
