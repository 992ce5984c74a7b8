"""Operations on two-dimensional maps, indexed [row, column]."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from attnframe.core.view import Point, Size, View

Map = NDArray[np.float32]
Pixels = NDArray[np.uint8]


def as_array(values: Any) -> NDArray[Any]:
    """Also of a PyTorch tensor that needs gradients, lies on a GPU, or holds floats of a kind that NumPy lacks."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.float() if values.is_floating_point() and values.element_size() < 4 else values
    return np.asarray(values)


def resample(values: NDArray[Any], size: Size) -> NDArray[Any]:
    """A map or picture at another size: averaged by area along an axis that shrinks, linear along one that grows."""
    height, width = values.shape[:2]
    shrunk = min(width, size[0]), min(height, size[1])
    if shrunk != (width, height):
        values = cv2.resize(values, shrunk, interpolation=cv2.INTER_AREA)
    if shrunk != size:
        values = cv2.resize(values, size, interpolation=cv2.INTER_LINEAR)
    return values


def blur(values: NDArray[Any], sigma_px: Point) -> NDArray[Any]:
    """A Gaussian blur with these standard deviations across and down. Edges are mirrored, so the sum is kept."""
    if min(sigma_px) <= 0:
        return values
    # Four times a side is already flat, and a thin image can ask for thousands.
    across, down = (min(sigma, 4.0 * side) for sigma, side in zip(sigma_px, values.shape[1::-1], strict=True))
    return cv2.GaussianBlur(values, (0, 0), sigmaX=across, sigmaY=down, borderType=cv2.BORDER_REFLECT)


def blur_by_degrees(values: NDArray[Any], sigma_deg: float, view: View) -> NDArray[Any]:
    """`blur` of a map on the retina."""
    across, down = view.retina_px_per_degree
    return blur(values, (sigma_deg * across, sigma_deg * down))


def gaussian_profile(length: int, center: float, sigma: float) -> Map:
    """exp(−(i − center)² / 2σ²) for i = 0 … length − 1."""
    return np.exp(-0.5 * ((np.arange(length, dtype=np.float32) - center) / sigma) ** 2, dtype=np.float32)


def center_gaussian(size: Size, sigma_share: float = 0.2) -> Map:
    """A Gaussian of height 1 in the middle of a map, whose σ is that share of each side."""
    across, down = (gaussian_profile(side, (side - 1) / 2, sigma_share * side) for side in size)
    return np.outer(down, across)
