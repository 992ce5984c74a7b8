"""Bottom-up saliency (Itti, Koch and Niebur 1998)."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import pydantic

from attnframe import FeatureProducer, Frame, Map, View, blur, fit_long_side, resample

TOP_LEVEL = 8
OUTPUT_LEVEL = 4
CENTER_LEVELS = (2, 3, 4)
SURROUND_STEPS = (3, 4)
ORIENTATIONS_DEG = (0, 45, 90, 135)
# A map that varies by less than this holds only rounding errors, which N would blow up to full scale.
FLAT = 1e-5
LOWEST_PEAK = 0.1

Pyramid = Sequence[Map]


class IttiKoch(FeatureProducer):
    """Centre-surround contrast of intensity, colour and orientation: S = (N(Ī) + N(C̄) + N(Ō)) / 3.

    N promotes a map with one strong peak over one with many. Colour contrast is |(R−G)centre − (R−G)surround|,
    as in the authors' later toolboxes: the sign printed in the paper makes a uniform red field salient.
    """

    name = "itti_koch"
    reads_conditions = ()
    depends_on_view = False

    long_side_px: Annotated[int, pydantic.Field(ge=256, le=4096)] = 640
    """The image is scaled to this first. The map has a sixteenth of that size."""

    def compute(self, frame: Frame) -> Map:
        height, width = frame.full.shape[:2]
        size = fit_long_side((width, height), self.long_side_px, smallest=2**TOP_LEVEL)
        red, green, blue = cv2.split(resample(frame.full, size) / np.float32(255))
        intensity = pyramid((red + green + blue) / 3)
        colors = [pyramid(opponent) for opponent in opponents(red, green, blue, intensity[0])]
        orientations = [oriented(intensity, angle) for angle in ORIENTATIONS_DEG]
        conspicuities = (
            contrast(intensity),
            np.sum([contrast(levels) for levels in colors], axis=0),
            np.sum([promote_peaks(contrast(levels)) for levels in orientations], axis=0),
        )
        return np.mean([promote_peaks(values) for values in conspicuities], axis=0)

    def files(self, view: View) -> list[Path]:
        return []


def opponents(red: Map, green: Map, blue: Map, intensity: Map) -> tuple[Map, Map]:
    """R − G and B − Y of the hue, which cannot be seen below a tenth of the highest intensity."""
    lit = intensity > intensity.max() / 10
    r, g, b = (np.divide(channel, intensity, out=np.zeros_like(channel), where=lit) for channel in (red, green, blue))
    tuned = r - (g + b) / 2, g - (r + b) / 2, b - (r + g) / 2, (r + g) / 2 - np.abs(r - g) / 2 - b
    reds, greens, blues, yellows = (np.maximum(channel, 0) for channel in tuned)
    return reds - greens, blues - yellows


def pyramid(values: Map) -> Pyramid:
    """Levels 0 to 8. `cv2.pyrDown` would shift each by half a pixel, and the top one by 127 of the image's."""
    levels = [values]
    for _ in range(TOP_LEVEL):
        height, width = levels[-1].shape
        levels.append(resample(blur(levels[-1], (0.87, 0.87)), (width // 2, height // 2)))
    return levels


def oriented(intensity: Pyramid, angle_deg: float) -> Pyramid:
    """The Gabor energy of the levels that `contrast` reads. The finer ones are passed on as they are."""
    even, odd = (
        cv2.getGaborKernel((9, 9), sigma=2.3, theta=math.radians(angle_deg), lambd=7, gamma=1, psi=phase)
        for phase in (0, math.pi / 2)
    )
    # A flat field has no orientation.
    even = even - even.mean()
    finest = min(CENTER_LEVELS)
    energies = [
        np.hypot(*(cv2.filter2D(level, -1, kernel, borderType=cv2.BORDER_REFLECT) for kernel in (even, odd)))
        for level in intensity[finest:]
    ]
    return [*intensity[:finest], *energies]


def contrast(levels: Pyramid) -> Map:
    """Σ N(|centre − surround|) over the six pairs of levels, at the output level."""
    total = np.zeros_like(levels[OUTPUT_LEVEL])
    for center in CENTER_LEVELS:
        for step in SURROUND_STEPS:
            difference = np.abs(levels[center] - _like(levels[center + step], levels[center]))
            total += _like(promote_peaks(difference), total)
    return total


def promote_peaks(values: Map) -> Map:
    """N: the map scaled to 0..1, times (1 − m)², where m is the mean of its local maxima other than the highest."""
    if np.ptp(values) < FLAT:
        return np.zeros_like(values)
    scaled = (values - values.min()) / np.ptp(values)
    is_peak = (scaled == cv2.dilate(scaled, np.ones((3, 3), np.uint8))) & (scaled >= LOWEST_PEAK)
    # A plateau is one maximum.
    _, plateaus = cv2.connectedComponents(is_peak.astype(np.uint8))
    _, one_each = np.unique(plateaus[is_peak], return_index=True)
    others = np.sort(scaled[is_peak][one_each])[:-1]
    return scaled * (1 - others.mean()) ** 2 if others.size else scaled


def _like(values: Map, model: Map) -> Map:
    return resample(values, (model.shape[1], model.shape[0]))
