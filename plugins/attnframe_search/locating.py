"""Where a target is, as a map with a peak of up to 1 on each likely place."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from attnframe import Map, Size, blur, fit_long_side, gaussian_profile, resample

# From this correlation on, the target is taken to be a piece of the picture itself.
CROP_CORRELATION = 0.9
_CORRELATED_SIDE_PX = 1024
_SPREAD_SHARE = 0.35
"""The σ of a peak, as a share of the target's side."""


def match_of_crop(
    rgb: NDArray[np.uint8], target: NDArray[np.uint8], grid: Size, opacity: Map | None = None
) -> Map | None:
    """None unless the target's opaque part stands in the picture as it is, at its own size."""
    zoom = min(_CORRELATED_SIDE_PX / max(rgb.shape[:2]), 1)
    scene, wanted = (
        resample(each, fit_long_side(each.shape[1::-1], max(round(max(each.shape[:2]) * zoom), 1)))
        for each in (rgb, target)
    )
    height, width = wanted.shape[:2]
    solid = np.ones((height, width), bool) if opacity is None else resample(opacity, (width, height)) > 0.99
    if height > len(scene) or width > scene.shape[1] or len(np.unique(wanted[solid], axis=0)) < 2:
        return None
    mask = None if opacity is None else solid.astype(np.uint8)
    correlation = cv2.matchTemplate(scene, wanted, cv2.TM_CCOEFF_NORMED, mask=mask)
    # Under a mask, a flat stretch of the picture gives 0 / 0 and its roundings.
    correlation[~(np.abs(correlation) < 1.001)] = 0
    if (best := correlation.max()) < CROP_CORRELATION:
        return None
    # Its twins count as much, as in a display of repeated shapes.
    peaks = (correlation == cv2.dilate(correlation, np.ones((height // 2 | 1, width // 2 | 1), np.uint8))) & (
        correlation > best - 0.05
    )
    rows, columns = np.nonzero(peaks)
    sides = np.tile([width, height], (len(rows), 1))
    boxes = np.hstack([np.column_stack([columns, rows]) + sides / 2, sides]) / np.tile(scene.shape[1::-1], 2)
    return match_of_boxes(boxes, np.exp(60 * (correlation[peaks] - best)), grid)


def match_of_likeness(cosines: Map, grid: Size) -> Map:
    """For a picture of the target from elsewhere: the places whose tokens are nearly the most like its own."""
    sharp = blur(resample(np.exp(20 * (cosines - cosines.max())), grid), (1, 1))
    return np.asarray(sharp / sharp.max(), np.float32)


def match_of_boxes(boxes: NDArray[Any], heights: NDArray[Any], grid: Size, most: int = 50) -> Map:
    """Boxes are rows of the centre's x and y, the width and the height, as shares of the picture's sides."""
    match = np.zeros(grid[::-1], np.float32)
    for index in np.argsort(-heights, kind="stable")[:most]:
        across, down = (
            gaussian_profile(cells, at * cells - 0.5, max(_SPREAD_SHARE * side * cells, 0.7))
            for cells, at, side in zip(grid, boxes[index, :2], boxes[index, 2:], strict=True)
        )
        np.maximum(match, heights[index] * np.outer(down, across), out=match)
    return match
