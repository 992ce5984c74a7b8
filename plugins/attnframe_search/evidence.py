"""What a picture says about where its target is, whatever the observer has seen of it so far.

The networks place the target far more surely than a person's periphery does. So `match` is only one plane among
others, which say what resembles the thing at that place and so leads people astray.
"""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from attnframe import Map, Size, blur, fit_long_side, resample

GRID_LONG_SIDE = 64
PLANES = (
    *("priority", "early_priority", "wide_priority", "match", "wide_match"),
    *("texture", "parts", "meaning", "wide_likeness", "pattern", "colour", "contrast_gap", "contrast", "brightness"),
)
PRIORITY, WIDE_PRIORITY, MATCH, WIDE_MATCH = map(PLANES.index, ("priority", "wide_priority", "match", "wide_match"))
MATCH_HEIGHT = 3
# The tokens' channels after the backbone's blocks 3, 8 and 12.
_DEPTHS = (slice(0, 384), slice(768, 1152), slice(1536, 1920))
DEEPEST = _DEPTHS[-1]
# Likeness of pattern and colour is judged over a square of this side, on a picture at this resolution.
_PATCH_DEG, _COARSE_PX_PER_DEG = 2.2, 8


def grid_for(size: Size) -> Size:
    return fit_long_side(size, GRID_LONG_SIDE, smallest=4)


def evidence(rgb: NDArray[np.uint8], per_degree: float, match: Map, tokens: NDArray[Any], priorities: Map) -> Map:
    """[plane, row, column] on the grid of `match`, each of order 1."""
    grid = match.shape[1], match.shape[0]
    degree = per_degree * np.divide(grid, rgb.shape[1::-1])
    early, late = (resample(each, grid) for each in (priorities[0], priorities[1:].mean(axis=0)))
    early, late = (each / each.mean() + 0.02 for each in (early, late))
    likeness = [_standard(resample(similarity(tokens[..., depth], match), grid)) for depth in _DEPTHS]
    planes = np.array(
        [
            *(np.log(each) / 2 for each in (late, early, blur(late, tuple(1.5 * degree)))),
            *(
                MATCH_HEIGHT * each / max(each.max(), 1e-6) * match.max()
                for each in (match, blur(match, tuple(1.5 * degree)))
            ),
            *likeness,
            blur(np.mean(likeness, axis=0), tuple(1.5 * degree)),
            *(resample(each, grid) for each in _appearance(rgb, per_degree, match)),
        ],
        np.float32,
    )
    # On the target itself these say nothing, but would let a network learn each training picture by heart.
    planes[WIDE_MATCH + 1 :] *= np.maximum(1 - planes[WIDE_MATCH] / 2, 0)
    return planes


def similarity(tokens: NDArray[Any], match: Map) -> Map:
    """The cosine between each token and those on the best match."""
    weights = resample(match, tokens.shape[1::-1]) ** 3
    return cosines(tokens, np.tensordot(weights, tokens, 2) / max(weights.sum(), 1e-12))


def cosines(tokens: NDArray[Any], wanted: NDArray[Any]) -> Map:
    """Without what all of the picture's tokens have in common."""
    usual = tokens.mean(axis=(0, 1))
    tokens, wanted = tokens - usual, wanted - usual
    return (tokens @ wanted / (np.linalg.norm(tokens, axis=2) * np.linalg.norm(wanted) + 1e-6)).astype(np.float32)


def _appearance(rgb: NDArray[np.uint8], per_degree: float, match: Map) -> list[NDArray[Any]]:
    """How each place compares with the best match in pattern, colour and contrast, and its own contrast and light."""
    long_side = min(max(round(max(rgb.shape[:2]) * _COARSE_PX_PER_DEG / per_degree), 32), 512)
    size = fit_long_side((rgb.shape[1], rgb.shape[0]), long_side, smallest=4)
    colours = resample(rgb, size) / np.float32(255)
    grey, reach = colours.mean(axis=2), math.ceil(_PATCH_DEG * _COARSE_PX_PER_DEG / 2)
    row, column = divmod(int(resample(match, size).argmax()), size[0])
    padded = cv2.copyMakeBorder(grey, reach, reach, reach, reach, cv2.BORDER_REFLECT)
    template = padded[row : row + 2 * reach + 1, column : column + 2 * reach + 1]
    pattern = np.nan_to_num(cv2.matchTemplate(padded, template, cv2.TM_CCOEFF_NORMED)).clip(-1, 1)

    def local(values: Map) -> Map:
        return np.asarray(cv2.GaussianBlur(values, (0, 0), reach / 2, borderType=cv2.BORDER_REFLECT), np.float32)

    tint, light = local(colours), local(grey)
    contrast = np.log(np.sqrt(np.maximum(local(grey**2) - light**2, 0)) + 0.02)
    return [
        3 * cv2.dilate(pattern, np.ones((5, 5), np.uint8)) - 1,
        6 * np.sqrt(np.square(tint - tint[row, column]).mean(axis=2)) - 1,
        2 * np.abs(contrast - contrast[row, column]) - 1,
        2 * contrast + 4,
        4 * light - 2,
    ]


def _standard(values: Map) -> Map:
    return (values - values.mean()) / (2 * values.std() + 1e-6)
