"""A tall page or a wide panorama, cut into what a screen shows of it at a time."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from attnframe import Map, Size, resample

MOST_STRETCH = 2.5
"""A picture up to this elongated is seen whole: a cinema's screen is 2.4:1, and a phone's 2.2:1."""
_SCREEN_SHAPE = 4 / 3
# A screenful is longer than a screen where it would hold too few pixels to need a pass, or be one of too many.
_FEWEST_PX, _MOST_SCREENS = 400, 40


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    def of(self, rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
        return rgb[self.top : self.top + self.height, self.left : self.left + self.width]


def screen_size(size: Size) -> Size:
    """A page is shown at its full width, and a panorama at its full height."""
    width, height = size
    if max(size) <= MOST_STRETCH * min(size):
        return size
    wanted = width / _SCREEN_SHAPE if height > width else height * _SCREEN_SHAPE
    length = min(math.ceil(max(wanted, _FEWEST_PX, max(size) / _MOST_SCREENS)), max(size))
    return (width, length) if height > width else (length, height)


def screenfuls(size: Size) -> list[Box]:
    """In order. Each overlaps the next by at least half."""
    screen = screen_size(size)
    count = math.ceil(2 * max(size[0] / screen[0], size[1] / screen[1])) - 1
    corners = np.linspace(0, np.subtract(size, screen), count).round().astype(int).tolist()
    return [Box(left, top, *screen) for left, top in corners]


def joined(densities: Sequence[Map], size: Size) -> Map:
    """The screenfuls' densities [phase, row, column] as one. Each counts least at its ends, where it sees the least."""
    if len(densities) == 1:
        return densities[0]
    boxes, (phases, rows, columns) = screenfuls(size), densities[0].shape
    zoom = np.array([columns / boxes[0].width, rows / boxes[0].height])
    total = np.zeros((*np.rint(zoom * size).astype(int)[::-1], phases + 1), np.float32)
    for box, density in zip(boxes, densities, strict=True):
        (left, top), (right, bottom) = np.rint([zoom * box[:2], zoom * np.add(box[:2], box[2:])]).astype(int)
        window = total[top:bottom, left:right]
        length = window.shape[0 if size[1] > size[0] else 1]
        weight = np.sin(np.pi * (np.arange(length) + 0.5) / length).reshape(
            (-1, 1, 1) if size[1] > size[0] else (-1, 1)
        )
        window[..., :-1] += weight * resample(np.ascontiguousarray(density.transpose(1, 2, 0)), window.shape[1::-1])
        window[..., -1:] += weight
    whole = (total[..., :-1] / total[..., -1:]).transpose(2, 0, 1)
    return np.divide(whole, whole.sum(axis=(1, 2), keepdims=True), dtype=np.float32)
