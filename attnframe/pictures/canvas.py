"""Panels, captions and colour, on uint8 RGB arrays."""

from collections.abc import Sequence
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from attnframe.core.maps import Pixels, resample
from attnframe.core.view import Size, fit_long_side

Colour = tuple[int, int, int]

WHITE: Colour = (255, 255, 255)
INK: Colour = (24, 26, 32)
CAPTION_PX = 30
_GAP_PX = 6
_FONT = cv2.FONT_HERSHEY_SIMPLEX
# A thin stimulus is stretched to this, so that its marks can still be seen.
_THINNEST_PX = 48


def panel_size(size: Size, long_side: int) -> Size:
    return fit_long_side(size, long_side, _THINNEST_PX)


def blank(size: Size) -> Pixels:
    return np.tile(np.array(INK * size[0], np.uint8), (size[1], 1)).reshape(size[1], size[0], 3)


def scaled(rgb: Pixels, size: Size) -> Pixels:
    """A new picture at that size. By halves first, which is many times faster than a true area average."""
    while rgb.shape[1] >= 2 * size[0] and rgb.shape[0] >= 2 * size[1]:
        rgb = cast(Pixels, cv2.resize(rgb, (rgb.shape[1] // 2, rgb.shape[0] // 2), interpolation=cv2.INTER_LINEAR))
    return cast(Pixels, cv2.resize(rgb, size, interpolation=cv2.INTER_LINEAR))


def heat(values: NDArray[Any], size: Size, under: Pixels | None = None) -> Pixels:
    """A map in colour, from its lowest value to its highest, and over a grey copy of a picture if one is given."""
    values = resample(np.asarray(values, dtype=np.float32), size)
    low, high = float(values.min()), float(values.max())
    levels = ((values.astype(np.float64) - low) * (255 / (high - low) if high > low else 0)).astype(np.uint8)
    coloured = cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)
    if under is not None:
        grey = cv2.cvtColor(cv2.cvtColor(under, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        coloured = cv2.addWeighted(coloured, 0.7, grey, 0.35, 0)
    return cast(Pixels, coloured)


def write(picture: Pixels, text: str, center: tuple[float, float], colour: Colour, scale: float = 0.5) -> None:
    (width, height), _ = cv2.getTextSize(text, _FONT, scale, 1)
    corner = round(center[0] - width / 2), round(center[1] + height * 0.4)
    cv2.putText(picture, text, corner, _FONT, scale, colour, 1, cv2.LINE_AA)


def widened(panel: Pixels, width: int, above: int = 0) -> Pixels:
    spare = max(0, width - panel.shape[1])
    return cast(
        Pixels, cv2.copyMakeBorder(panel, above, 0, spare // 2, spare - spare // 2, cv2.BORDER_CONSTANT, value=INK)
    )


def captioned(panel: Pixels, text: str) -> Pixels:
    """The panel under a line of text, and made wider if the text needs it."""
    framed = widened(panel, cv2.getTextSize(text, _FONT, 0.5, 1)[0][0] + 16, above=CAPTION_PX)
    write(framed, text, (framed.shape[1] / 2, CAPTION_PX / 2), WHITE)
    return framed


def tile(panels: Sequence[Pixels], columns: int) -> Pixels:
    height, width = (max(panel.shape[axis] for panel in panels) + _GAP_PX for axis in (0, 1))
    columns = min(columns, len(panels))
    rows = -(-len(panels) // columns)
    sheet = blank((columns * width + _GAP_PX, rows * height + _GAP_PX))
    for index, panel in enumerate(panels):
        row, column = divmod(index, columns)
        top, left = row * height + _GAP_PX, column * width + (width + _GAP_PX - panel.shape[1]) // 2
        sheet[top : top + panel.shape[0], left : left + panel.shape[1]] = panel
    return sheet


def encode(picture: NDArray[Any], suffix: str) -> bytes:
    """The bytes of a file. OpenCV's own writing fails without a word, and on some paths."""
    ordered = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR) if picture.ndim == 3 else picture
    return cv2.imencode(suffix, ordered, [cv2.IMWRITE_JPEG_QUALITY, 92] if suffix == ".jpg" else [])[1].tobytes()


def decode(content: NDArray[np.uint8]) -> Pixels:
    """The colour picture that `encode` was given."""
    return cast(Pixels, cv2.cvtColor(cast(Pixels, cv2.imdecode(content, cv2.IMREAD_COLOR)), cv2.COLOR_BGR2RGB))
