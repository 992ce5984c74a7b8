"""What a field offers so that `newton` can take many ticks in one compiled call."""

from abc import abstractmethod

import numpy as np
from numpy.typing import NDArray

from attnframe import Field, Mass


class Carrier(Field):
    @abstractmethod
    def carry(
        self, mass: Mass, dt: float, motions: NDArray[np.float64], legs: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """Advances the field and moves the gaze by turns, for each observer of this field's batch, or its only one.

        Args:
            motions: [observer, the state that `move` keeps], which is changed in place.
            legs: [observer, tick, (drift across, drift down, duration_s)].

        Returns:
            [observer, tick, (x, y)], with NaN where the force was not finite.
        """
