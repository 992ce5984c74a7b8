"""The look that all figures share, and their way into the page as vector graphics."""

from __future__ import annotations

import io
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from attnframe.evaluation.references import CENTER, HUMAN, OTHER_IMAGE
from attnframe.report.scoreboard import shortened

WIDTH_IN = 9.6
INK, FAINT = "#1c2026", "#e4e7eb"
# Okabe and Ito's colours, which colour-blind readers can tell apart, and two more.
_PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#8c6d31")
_REFERENCE_COLORS = {HUMAN: INK, CENTER: "#7b828c", OTHER_IMAGE: "#aab0b8"}
DASHES: dict[str, Any] = {CENTER: "--", OTHER_IMAGE: ":"}

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "attnframe",
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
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
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.1,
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


def panels(count: int, height_in: float, most_columns: int, **sharing: Any) -> tuple[Figure, list[Axes]]:
    """A figure of that many panels, each of that height, in rows that are as even as can be."""
    rows = math.ceil(count / most_columns)
    columns = math.ceil(count / rows)
    figure = Figure((WIDTH_IN * min(1, 0.2 + 0.3 * columns), rows * height_in), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for unused in axes[count:]:
        unused.remove()
    return figure, axes[:count]


def add_legend(figure: Figure, colors: dict[str, str]) -> None:
    handles = [Line2D([], [], color=color, linestyle=DASHES.get(row, "-")) for row, color in colors.items()]
    labels = list(map(shortened, colors))
    columns = max(1, int(figure.get_figwidth() * 13 / (max(map(len, labels)) + 8)))
    figure.legend(handles, labels, loc="outside lower center", ncols=columns)


def as_svg(figure: Figure) -> str:
    """An `<svg>` element that can stand in a page beside others, or in a file of its own."""
    figure.savefig(buffer := io.StringIO(), format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    svg = buffer.getvalue()
    svg = re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])
    # In a page, this rule would apply to every element.
    svg = re.sub(r"<style.*?</style>", "", svg, count=1, flags=re.DOTALL)
    return svg.replace("<svg ", '<svg stroke-linejoin="round" ', 1)
