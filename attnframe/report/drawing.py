"""The look that all figures share, and their way into the page as vector graphics."""

import io
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from attnframe.evaluation.references import CENTER, HABITS, HUMAN, OTHER_IMAGE
from attnframe.report.scoreboard import shortened

PANEL_IN, COLUMNS = 3.3, 3
INK, FAINT = "#1c2026", "#e4e7eb"
# Okabe and Ito's colours, which colour-blind readers can tell apart, and two more.
_PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#8c6d31")
_REFERENCE_COLORS = {HUMAN: INK, CENTER: "#7b828c", OTHER_IMAGE: "#aab0b8", HABITS: "#7b828c"}
DASHES: dict[str, Any] = {CENTER: "--", OTHER_IMAGE: ":"}

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "attnframe",
    # A title at a fixed height spares measuring every label on each draw.
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.5,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    **dict.fromkeys(("xtick.labelsize", "ytick.labelsize"), 8),
    **dict.fromkeys(("xtick.major.width", "ytick.major.width"), 0.6),
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), INK),
}


def row_colors(models: Sequence[str]) -> dict[str, str]:
    """Each row's colour throughout the report."""
    colors: Sequence[str] = _PALETTE
    if len(models) > len(_PALETTE):
        colors = [to_hex(color) for color in matplotlib.colormaps["turbo"](np.linspace(0.04, 0.96, len(models)))]
    return dict(zip(models, colors, strict=False)) | _REFERENCE_COLORS


@contextmanager
def style() -> Iterator[None]:
    """Figures are drawn within this, whatever the user's own settings are."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        # Text stays text, and the browser finds a font for any script.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


class Drawn(NamedTuple):
    """A figure as the page needs it: panels that flow to any width, and the whole as files to save."""

    panels: list[str]
    svg: str
    pdf: bytes
    legend: dict[str, str]


class Plate:
    """A figure of equal panels, each of which can also stand alone. Margins are fixed, as solving them is slow."""

    def __init__(self, count: int, height_in: float, legend: dict[str, str] | None = None) -> None:
        self._columns, self._height_in, self._legend = min(count, COLUMNS), height_in, legend or {}
        self._legend_columns = max(1, int(self._columns * PANEL_IN * 13 / (max(map(len, legend or [""])) + 8)))
        legend_in = 0.2 * math.ceil(len(self._legend) / self._legend_columns) + 0.2 * bool(legend)
        self.figure = Figure((self._columns * PANEL_IN, math.ceil(count / COLUMNS) * height_in + legend_in))
        self._boxes: list[Bbox] = []

    def add(self, title: str, left_in: float = 0.55, bottom_in: float = 0.5, **settings: Any) -> Axes:
        row, column = divmod(len(self._boxes), self._columns)
        top_in = self.figure.get_figheight() - row * self._height_in
        box = Bbox.from_bounds(column * PANEL_IN, top_in - self._height_in, PANEL_IN, self._height_in)
        self._boxes.append(box)
        inner = Bbox.from_extents(box.x0 + left_in, box.y0 + bottom_in, box.x1 - 0.25, box.y1 - 0.35)
        ax = self.figure.add_axes(tuple(inner.bounds / np.tile(self.figure.get_size_inches(), 2)), **settings)
        place = (0.25 - left_in) / inner.width, 1 + 0.15 / inner.height
        ax.text(*place, shortened(title, 36), transform=ax.transAxes, weight="bold")
        return ax

    def draw(self) -> Drawn:
        figure, panels = self.figure, []
        for shown, box in zip(figure.axes, self._boxes, strict=True):
            for ax in figure.axes:
                ax.set_visible(ax is shown)
            panels.append(_inline(self._saved("svg", bbox_inches=box).decode()))
        for ax in figure.axes:
            ax.set_visible(True)
        if self._legend:
            lines = [Line2D([], [], color=color, linestyle=DASHES.get(row, "-")) for row, color in self._legend.items()]
            figure.legend(lines, list(map(shortened, self._legend)), loc="lower center", ncols=self._legend_columns)
        return Drawn(panels, _inline(self._saved("svg").decode()), self._saved("pdf"), self._legend)

    def _saved(self, kind: str, **options: Any) -> bytes:
        # Without dates, the same comparison gives the same bytes.
        undated = ("Date", "Creator", "Format", "Type") if kind == "svg" else ("CreationDate", "Creator", "Producer")
        self.figure.savefig(buffer := io.BytesIO(), format=kind, metadata=dict.fromkeys(undated), **options)
        return buffer.getvalue()


def _inline(svg: str) -> str:
    """An `<svg>` element that can stand in a page beside others, or in a file of its own."""
    svg = re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])
    # In a page, this rule would apply to every element.
    svg = re.sub(r"<style.*?</style>", "", svg, count=1, flags=re.DOTALL)
    return svg.replace("<svg ", '<svg stroke-linejoin="round" ', 1)
