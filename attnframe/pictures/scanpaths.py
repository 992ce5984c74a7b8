"""Scanpaths as numbered discs joined by lines."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from attnframe.core.maps import Pixels
from attnframe.core.scanpath import Scanpath
from attnframe.core.view import Size, rescale
from attnframe.pictures.canvas import INK, WHITE, Colour, blank, panel_size, scaled, write

# Light enough for dark numbers.
COLOURS: list[Colour] = [
    (255, 214, 64), (86, 190, 250), (255, 128, 96), (88, 220, 160), (232, 150, 220),
    (180, 170, 255), (190, 230, 90), (255, 170, 60), (120, 232, 232), (240, 240, 240),
]  # fmt: skip
_USUAL_S = 0.25
_STRIP_PX = 40


class Disc(NamedTuple):
    """A fixation as it is drawn, whether in pixels or as a vector graphic."""

    x: float
    y: float
    radius: float
    owner: int
    """Its scanpath's place among those that are drawn."""
    number: int

    @property
    def colour(self) -> Colour:
        return COLOURS[self.owner % len(COLOURS)]


def draw_scanpaths(rgb: Pixels, scanpaths: Sequence[Scanpath], long_side: int = 640) -> Pixels:
    """A copy of the picture at that size, with a colour for each scanpath. A disc's area is its duration."""
    size = rgb.shape[1], rgb.shape[0]
    panel = scaled(rgb, panel_size(size, long_side))
    mark_scanpaths(panel, size, scanpaths)
    return panel


def mark_scanpaths(panel: Pixels, size: Size, scanpaths: Sequence[Scanpath], first: Sequence[int] = ()) -> None:
    """Draws on a panel that shows a stimulus of `size`. `first` gives each scanpath's first number, if not 1."""
    alone = len(scanpaths) == 1
    for path, colour in zip(scanpaths, itertools.cycle(COLOURS)):
        points = on_panel(path, size, panel)
        if alone:
            cv2.polylines(panel, [points], False, INK, 4, cv2.LINE_AA)
        cv2.polylines(panel, [points], False, colour, 2 if alone else 1, cv2.LINE_AA)
    usual_px = usual_radius(max(panel.shape), len(scanpaths))
    for disc in discs(scanpaths, size, (panel.shape[1], panel.shape[0]), first):
        point, radius = (round(disc.x), round(disc.y)), round(disc.radius)
        cv2.circle(panel, point, radius, disc.colour, cv2.FILLED)
        cv2.circle(panel, point, radius, INK, 1, cv2.LINE_AA)
        if are_numbered(scanpaths):
            write(panel, str(disc.number), point, INK, max(usual_px / 26, 0.33))


def discs(scanpaths: Sequence[Scanpath], size: Size, shown: Size, first: Sequence[int] = ()) -> list[Disc]:
    """On a stimulus of `size` that is `shown` at another. The small ones come last, so that none is hidden."""
    usual_px = usual_radius(max(shown), len(scanpaths))
    found = []
    for owner, path in enumerate(scanpaths):
        radii = usual_px * np.sqrt(np.nan_to_num(path[:, 3] / _USUAL_S, nan=1)).clip(0.6, 2.5)
        rows = np.column_stack([rescale(path[:, :2], size, shown), radii]).tolist()
        numbered = enumerate(rows, first[owner] if first else 1)
        found += [Disc(x, y, radius, owner, number) for number, (x, y, radius) in numbered]
    return sorted(found, key=lambda disc: -round(disc.radius))


def are_numbered(scanpaths: Sequence[Scanpath]) -> bool:
    """Once colours repeat, numbers no longer tell an order."""
    return len(scanpaths) <= len(COLOURS)


def usual_radius(long_side: float, scanpaths: int) -> float:
    """Of a fixation of a quarter of a second, among so many scanpaths."""
    return long_side / (44 if scanpaths == 1 else 72 if scanpaths <= len(COLOURS) else 130)


def mark_points(panel: Pixels, size: Size, points: NDArray[np.float64]) -> None:
    """A small dot on each point: many observers' fixations, too many to number."""
    for point in on_panel(points, size, panel).tolist():
        cv2.circle(panel, point, 4, INK, cv2.FILLED, cv2.LINE_AA)
        cv2.circle(panel, point, 3, COLOURS[1], cv2.FILLED, cv2.LINE_AA)


def during(scanpaths: Sequence[Scanpath], start_s: float, end_s: float) -> tuple[list[Scanpath], list[int]]:
    """The fixations that are under way between two times, and the number of each scanpath's first one."""
    inside, numbers = [], []
    for path in scanpaths:
        # One whose duration is not known lasts until the next begins.
        following_s = np.append(path[1:, 2], path[-1:, 2] + _USUAL_S)
        over = np.where(np.isnan(path[:, 3]), following_s, path[:, 2] + path[:, 3]) <= start_s
        inside.append(path[~over & (path[:, 2] < end_s)])
        numbers.append(int(np.count_nonzero(over)) + 1)
    return inside, numbers


def on_panel(points: NDArray[np.float64], size: Size, panel: Pixels) -> NDArray[np.int32]:
    """The panel's pixels for rows that begin with (x, y) on a picture of `size`."""
    return np.rint(rescale(points[:, :2], size, panel.shape[1::-1])).astype(np.int32)


def timeline(scanpaths: Sequence[Scanpath], duration_s: float, width: int) -> Pixels:
    """A row of bars for each scanpath, in which order and duration can be read even where discs overlap."""
    strip = blank((width, _STRIP_PX + 24))
    row_px, per_s = _STRIP_PX // len(scanpaths), (width - 1) / duration_s
    for row, (path, colour) in enumerate(zip(scanpaths, itertools.cycle(COLOURS))):
        top = 4 + row * row_px
        for number, (onset_s, length_s) in enumerate(path[:, 2:].tolist(), 1):
            left, right = round(onset_s * per_s), round((onset_s + length_s) * per_s) - 2
            cv2.rectangle(strip, (left, top), (max(left, right), top + row_px - 2), colour, cv2.FILLED)
            if len(scanpaths) == 1 and right - left >= 12:
                write(strip, str(number), ((left + right) / 2, top + 12), INK, 0.5)
            if len(scanpaths) == 1 and right - left >= 22:
                unit = " ms" if right - left >= 48 else ""
                write(strip, f"{1000 * length_s:.0f}{unit}", ((left + right) / 2, top + 29), INK, 0.38)
    for time_s, x in ((0, 12), (duration_s / 2, width / 2), (duration_s, width - 18)):
        write(strip, f"{time_s:.3g} s", (x, _STRIP_PX + 14), WHITE, 0.4)
    return strip
