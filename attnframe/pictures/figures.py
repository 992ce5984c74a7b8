"""Gaze on matplotlib's axes, whose units are the stimulus's pixels, for figures that go into print."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import path as outlines
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextPath

from attnframe.core.maps import Pixels
from attnframe.core.scanpath import Scanpath
from attnframe.core.view import Size, default_pixels_per_degree
from attnframe.pictures.canvas import INK
from attnframe.pictures.heatmaps import heat_colours, heat_levels
from attnframe.pictures.scanpaths import COLOURS, are_numbered, discs, usual_radius
from attnframe.stimuli import Stimulus
from attnframe.support.errors import UsageError

_LONG_SIDE_IN = 6
# A power of two, so that inches times this give whole pixels again.
_RASTER_DPI = 64
_UNDATED = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


def plot_scanpaths(stimulus: Any, scanpaths: Any, ax: Axes | None = None) -> Axes:
    """Draws each scanpath in a colour of its own, with a disc for each fixation, whose area is its duration.

    Args:
        stimulus: A `Stimulus`, a file's path or an array.
        scanpaths: Arrays with rows of (x, y, onset_s, duration_s), or a data set's trials, or one of either.
        ax: Unset: pyplot's current axes.
    """
    stimulus = Stimulus.of(stimulus)
    ax = _showing(stimulus, ax)
    _add_scanpaths(ax, stimulus.size, _as_scanpaths(scanpaths))
    return ax


def plot_heatmap(stimulus: Any, scanpaths: Any, ax: Axes | None = None, *, blur_deg: float = 1.0) -> Axes:
    """Draws the density of all fixations, as a share of its peak. The arguments are as for `plot_scanpaths`."""
    if not blur_deg > 0:
        raise UsageError(f"blur_deg should be above 0, not {blur_deg}.")
    stimulus = Stimulus.of(stimulus)
    ax = _showing(stimulus, ax)
    levels = heat_levels(_as_scanpaths(scanpaths), stimulus.size, blur_deg * degree_px(stimulus))
    extent = ax.images[-1].get_extent()
    ax.imshow(
        levels, ListedColormap(heat_colours()), vmin=0, vmax=1, extent=extent, interpolation="bilinear", origin="upper"
    )
    return ax


def degree_px(stimulus: Stimulus) -> float:
    return stimulus.pixels_per_degree or default_pixels_per_degree(stimulus.size)


def write_vector(plot: Any, stimulus: Stimulus, scanpaths: Sequence[Scanpath], path: Path) -> None:
    """One of the two plots as SVG or PDF, without a margin. The same gaze gives the same bytes."""
    with matplotlib.style.context(["default", {"svg.hashsalt": "attnframe"}]):
        figure = Figure(np.multiply(stimulus.size, _LONG_SIDE_IN / max(stimulus.size)).tolist())
        plot(stimulus, scanpaths, figure.add_axes((0, 0, 1, 1), frameon=False))
        figure.savefig(path, dpi=150, metadata=_UNDATED[path.suffix])


def with_scanpaths(rgb: Pixels, scanpaths: Sequence[Scanpath]) -> Pixels:
    """A copy of the picture with the marks of `plot_scanpaths`. Every other pixel stays as it is."""
    height, width = rgb.shape[:2]
    with matplotlib.style.context("default"):
        ax = Figure((width / _RASTER_DPI, height / _RASTER_DPI), _RASTER_DPI).add_axes((0, 0, 1, 1))
        ax.set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5))
        _add_scanpaths(ax, (width, height), scanpaths)
        renderer = RendererAgg(width, height, _RASTER_DPI)
        canvas = np.asarray(renderer.buffer_rgba())
        canvas[..., :3], canvas[..., 3] = rgb, 255
        for marks in ax.collections:
            marks.draw(renderer)
    return canvas[..., :3].copy()


def _showing(stimulus: Stimulus, ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.gca()
    # A vector file then holds the picture's own pixels.
    ax.imshow(stimulus.picture(), interpolation="none", origin="upper")
    ax.set(xticks=[], yticks=[], autoscale_on=False)
    return ax


def _add_scanpaths(ax: Axes, size: Size, scanpaths: Sequence[Scanpath]) -> None:
    ax.apply_aspect()
    usual_px, numbered = usual_radius(max(size), len(scanpaths)), are_numbered(scanpaths)
    usual_pt = usual_px / size[0] * ax.bbox.width * 72 / ax.figure.dpi
    ink, colours = np.divide(INK, 255), np.divide(COLOURS, 255)
    lines = [path[:, :2] for path in scanpaths]
    strokes = [([ink], 0.24)] * (len(scanpaths) == 1) + [(list(colours), 0.13)]
    for stroke, width in strokes:
        ax.add_collection(
            LineCollection(lines, colors=stroke, linewidths=width * usual_pt, alpha=1 if numbered else 0.6)
        )

    # Each number comes right after its disc, so that a disc on top hides both.
    shapes, circle = [], outlines.Path.unit_circle()
    for disc in discs(scanpaths, size, size):
        center = disc.x, disc.y
        shapes.append((_placed(circle, center, disc.radius), colours[disc.owner % len(colours)], 0.06 * usual_pt))
        if numbered:
            shapes.append((_placed(_digits(disc.number), center, min(usual_px, disc.radius) * 1.15), ink, 0))
    if shapes:
        paths, fills, widths = zip(*shapes, strict=True)
        marks = PathCollection(paths, facecolors=fills, edgecolors=[ink], linewidths=widths, zorder=3)
        marks.set_transform(ax.transData)
        ax.add_collection(marks)


def _placed(shape: outlines.Path, center: tuple[float, float], scale: float) -> outlines.Path:
    return outlines.Path(np.multiply(shape.vertices, (scale, -scale)) + center, shape.codes)


@functools.cache
def _digits(number: int) -> outlines.Path:
    """As an outline around the origin, which looks the same wherever the figure goes and needs no font there."""
    text = TextPath((0, 0), str(number), 1.0 if number < 100 else 0.75, FontProperties(family="DejaVu Sans"))
    return outlines.Path(text.vertices - text.get_extents().corners().mean(axis=0), text.codes)


def _as_scanpaths(given: Any) -> list[Scanpath]:
    is_one = hasattr(given, "scanpath") or (isinstance(given, np.ndarray) and given.ndim == 2)
    scanpaths = []
    for each in [given] if is_one else given:
        rows = np.asarray(getattr(each, "scanpath", each), dtype=np.float64)
        if rows.ndim != 2 or rows.shape[1] not in (2, 4):
            raise UsageError(
                f"A scanpath has rows of (x, y) or (x, y, onset_s, duration_s), not the shape {rows.shape}."
            )
        rows = np.pad(rows, ((0, 0), (0, 4 - rows.shape[1])), constant_values=np.nan)
        scanpaths.append(rows[np.isfinite(rows[:, :2]).all(axis=1)])
    return scanpaths
