"""A picture as the eye resolves it from one point of gaze.

Geisler and Perry (1998) give the contrast that is needed to see a frequency f, in cycles per degree, at an
eccentricity e: CT = CT₀·exp(α·f·(e + e₂) / e₂). Against the fovea, contrast at e is thus worth exp(−α·f·e / e₂). The
blur here is the Gaussian that halves contrast at the same frequency, so its σ is in proportion to e.
"""

import math

import numpy as np

from attnframe.core.maps import Map, blur_by_degrees
from attnframe.core.view import Point, View

ALPHA, E2_DEG = 0.106, 2.3
BLUR_PER_ECCENTRICITY = math.sqrt(2 / math.log(2)) * ALPHA / (2 * math.pi * E2_DEG)
"""σ / e, about 1/80."""
# A narrower Gaussian falls between the pixels.
_FIRST_SIGMA_PX = 0.7


class Blurs:
    """A picture on the retina at blurs that double, made once for every gaze."""

    def __init__(self, values: Map, view: View) -> None:
        self._view = view
        widest_deg = BLUR_PER_ECCENTRICITY * math.hypot(*view.size) / view.pixels_per_degree
        sigmas_deg = [0.0, _FIRST_SIGMA_PX / max(view.retina_px_per_degree)]
        while sigmas_deg[-1] < widest_deg:
            sigmas_deg.append(2 * sigmas_deg[-1])
        levels = np.stack([blur_by_degrees(values, sigma, view) for sigma in sigmas_deg])
        self._shape, self._levels = values.shape, levels.reshape(len(levels), len(values), -1)
        self._variances = np.square(sigmas_deg, dtype=np.float32)

    def seen_from(self, gaze: Point) -> Map:
        from attnframe.core.acuity_kernel import mix

        view = self._view
        across, down = (
            np.square((np.arange(side) - at) * (BLUR_PER_ECCENTRICITY / per_degree), dtype=np.float32)
            for side, at, per_degree in zip(view.retina, gaze, view.retina_px_per_degree, strict=True)
        )
        across = across.repeat(self._levels.shape[2] // len(across))
        return mix(self._levels, self._variances, across, down).reshape(self._shape)
