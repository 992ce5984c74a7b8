"""Scanpaths as numbered discs joined by lines."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import cv2
import numpy as np

from attnframe.maps import Pixels
from attnframe.pictures.canvas import INK, WHITE, Colour, panel_size, scaled, write
from attnframe.scanpath import Scanpath
from attnframe.view import Size

# Light enough for dark numbers.
COLOURS: list[Colour] = [
    (255, 214, 64), (86, 190, 250), (255, 128, 96), (88, 220, 160), (232, 150, 220),
    (180, 170, 255), (190, 230, 90), (255, 170, 60), (120, 232, 232), (240, 240, 240),
]  # fmt: skip
_USUAL_S = 0.25


def draw_scanpaths(rgb: Pixels, scanpaths: Sequence[Scanpath], long_side: int = 640) -> Pixels:
    """A copy of the picture at that size, with a colour for each scanpath. A disc's area is its duration."""
    size = rgb.shape[1], rgb.shape[0]
    panel = scaled(rgb, panel_size(size, long_side))
    mark_scanpaths(panel, size, scanpaths)
    return panel


def mark_scanpaths(panel: Pixels, size: Size, scanpaths: Sequence[Scanpath], first: Sequence[int] = ()) -> None:
    """Draws on a panel that shows a stimulus of `size`. `first` gives each scanpath's first number, if not 1."""
    alone = len(scanpaths) == 1
    usual_px = max(panel.shape) / (36 if alone else 72)
    zoom = np.array(panel.shape[1::-1]) / size
    places = [np.rint((path[:, :2] + 0.5) * zoom - 0.5).astype(np.int32) for path in scanpaths]
    for points, colour in zip(places, itertools.cycle(COLOURS)):
        if alone:
            cv2.polylines(panel, [points], False, INK, 4, cv2.LINE_AA)
        cv2.polylines(panel, [points], False, colour, 2 if alone else 1, cv2.LINE_AA)

    marks = []
    numbering = first or itertools.repeat(1)
    for path, points, colour, start in zip(scanpaths, places, itertools.cycle(COLOURS), numbering, strict=False):
        for number, (point, duration_s) in enumerate(zip(points.tolist(), path[:, 3].tolist(), strict=True), start):
            known = math.isfinite(duration_s)
            radius = round(usual_px * min(max(math.sqrt(duration_s / _USUAL_S), 0.55), 3) if known else usual_px)
            marks.append((radius, point, colour, number, duration_s if known and alone else None))
    # The small ones last, so that none is hidden under a large one.
    marks.sort(key=lambda mark: -mark[0])
    discs = panel.copy()
    for radius, point, colour, *_ in marks:
        cv2.circle(discs, point, radius, colour, cv2.FILLED)
    cv2.addWeighted(discs, 0.72, panel, 0.28, 0, dst=panel)
    for radius, point, *_ in marks:
        cv2.circle(panel, point, radius, INK, 1, cv2.LINE_AA)
    for radius, (x, y), *_, duration_s in marks:
        if duration_s is not None:
            _label(panel, f"{1000 * duration_s:.0f} ms", x, y + radius + 9)
    for _, (x, y), _, number, _ in marks:
        write(panel, str(number), (x, y), INK, min(usual_px / 26, 0.7) if usual_px > 8 else 0.3)


def _label(panel: Pixels, text: str, x: int, y: int) -> None:
    half = 4 * len(text)
    x, y = min(max(x, half), panel.shape[1] - half), min(y, panel.shape[0] - 8)
    plate = panel[max(y - 7, 0) : y + 8, max(x - half, 0) : x + half]
    plate //= 3
    write(panel, text, (x, y), WHITE, 0.4)
