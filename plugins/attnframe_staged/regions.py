"""Turns what a detector found into a map."""

from collections.abc import Iterable, Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from attnframe import Map, fit_long_side, resample

# About four pixels a degree, which is finer than the blur that follows, and small in the cache.
MAP_LONG_SIDE_PX = 128

Shape = tuple[int, ...]
Region = tuple[NDArray[Any], float]
"""(mask, height): a mask in 0..1 of the picture's shape, and the map's value where it is 1."""


def paint(regions: Iterable[Region], shape: Shape) -> Map:
    """The highest region at each point, as a small map. Zero where there is none."""
    canvas = np.zeros(shape[:2], np.float32)
    for mask, height in regions:
        np.maximum(canvas, mask * np.float32(height), out=canvas)
    return resample(canvas, fit_long_side((shape[1], shape[0]), MAP_LONG_SIDE_PX))


def ellipses(boxes: Iterable[NDArray[Any]], shape: Shape) -> Iterator[NDArray[Any]]:
    """The mask of the ellipse inside each box (left, top, right, bottom), whose corners are mostly background."""
    for left, top, right, bottom in boxes:
        center = float(left + right - 1) / 2, float(top + bottom - 1) / 2
        axes = max(float(right - left), 1.0), max(float(bottom - top), 1.0)
        yield cv2.ellipse(np.zeros(shape[:2], np.uint8), (center, axes, 0.0), (1,), cv2.FILLED)


def polygons(outlines: Iterable[NDArray[Any]], shape: Shape) -> Iterator[NDArray[Any]]:
    """The mask of each outline, given as points (x, y)."""
    for points in outlines:
        yield cv2.fillPoly(np.zeros(shape[:2], np.uint8), [np.rint(points).astype(np.int32)], (1,))
