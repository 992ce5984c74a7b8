"""The report's figures. Every bar and band is a 95% bootstrap interval over stimuli."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from attnframe.evaluation.mapwise import COURSE_METRICS
from attnframe.evaluation.models import describe_settings
from attnframe.evaluation.references import HUMAN, REFERENCE_ROWS
from attnframe.report.drawing import DASHES, FAINT, INK, WIDTH_IN, add_legend, panels, row_colors
from attnframe.report.scoreboard import Estimate, Scoreboard, shortened

MOST_PANELS = 12
MOST_LINES = 8
_MOST_MARKERS = 24
_LOGARITHMIC_FROM_RATIO = 20


def scores(board: Scoreboard, metrics: Sequence[str], colors: dict[str, str]) -> Figure:
    """A panel for each metric, with a line at the human score."""
    figure, axes = _dot_panels(board, board.rows, metrics)
    for ax, metric in zip(axes, metrics, strict=False):
        if math.isfinite(human := board.score(HUMAN, metric).mean):
            ax.axvline(human, color=INK, linewidth=0.6, alpha=0.45)
        for place, row in enumerate(board.rows):
            _dot(ax, place, board.score(row, metric), colors[row])
    return figure


def differences(board: Scoreboard, pairs: Sequence[tuple[str, str]], colors: dict[str, str]) -> Figure:
    """A dot is filled where its interval leaves out zero."""
    metrics = [name for name in board.headline if any(name in board.differences(*pair) for pair in pairs)]
    labels = [f"{shortened(model, 34)} − {shortened(versus, 34)}" for model, versus in pairs]
    figure, axes = _dot_panels(board, labels, metrics)
    for ax in axes:
        ax.axvline(0, color=INK, linewidth=0.6)
    for place, pair in enumerate(pairs):
        estimates = board.differences(*pair)
        for ax, metric in zip(axes, metrics, strict=False):
            estimate = estimates.get(metric, Estimate())
            _dot(ax, place, estimate, colors[pair[0]], filled=estimate.excludes_zero)
    return figure


def time_course(board: Scoreboard, colors: dict[str, str]) -> Figure:
    figure, axes = panels(len(COURSE_METRICS), 3.2 + len(colors) / 25, 2)
    figure.set_figwidth(WIDTH_IN)
    for ax, metric in zip(axes, COURSE_METRICS, strict=True):
        for row, color in colors.items():
            course = board.comparison.time_course.filter(model=row, metric=metric)
            middles_s = ((course["from_s"] + course["to_s"]) / 2).to_numpy()
            _band(ax, middles_s, course, color, linestyle=DASHES.get(row, "-"))
        ax.set(title=f"{metric} ↑", xlabel="viewing time (s)", xlim=(0, course["to_s"].max()))
        ax.grid(axis="y")
    add_legend(figure, colors)
    return figure


def distributions(board: Scoreboard, colors: dict[str, str]) -> Figure:
    """The humans are the grey area."""
    figure = Figure((WIDTH_IN, 3.1 + len(colors) / 25), layout="constrained")
    places = figure.add_gridspec(1, 3, width_ratios=(4, 3, 4))
    titles = {
        "saccade_amplitude_deg": ("saccade amplitude", "degrees"),
        "saccade_direction_deg": ("saccade direction", ""),
        "fixation_duration_s": ("fixation duration", "seconds"),
    }
    for index, (measure, (title, unit)) in enumerate(titles.items()):
        ax = figure.add_subplot(places[index], polar=not unit, xlabel=unit)
        ax.set_title(title, y=1)
        for row, color in colors.items():
            bins = board.comparison.distributions.filter(model=row, measure=measure)
            middles, shares = ((bins["low"] + bins["high"]) / 2).to_numpy(), bins["share"].to_numpy()
            if not unit:
                middles, shares = np.radians(np.append(middles, middles[0] + 360)), np.append(shares, shares[0])
            if row == HUMAN:
                ax.fill_between(middles, shares, color=FAINT, linewidth=0)
            ax.plot(middles, shares, color=color, linestyle=DASHES.get(row, "-"), linewidth=1.2)
        ax.set_ylim(bottom=0)
        if unit:
            ax.set_xlim(0, bins["high"][-1])
            ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
            ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        else:
            ax.set_xticks(np.radians([0, 90, 180, 270]), ["→", "", "←", "↓"])
            ax.tick_params(pad=-2)
            ax.set_yticks([])
            ax.spines["polar"].set_color(FAINT)
    add_legend(figure, colors)
    return figure


def sweep(board: Scoreboard) -> Figure:
    """The first swept key runs along the axis. Each pipeline has a line for each combination of the other keys."""
    swept = [model for model in board.comparison.models if model.swept]
    path, *others = swept[0].swept
    lines: dict[str, list[str]] = {}
    for model in swept:
        name = " ".join([model.family, *describe_settings({other: model.swept[other] for other in others})])
        lines.setdefault(name, []).append(model.label)
    colors = row_colors(list(lines))
    values = [model.swept[path] for model in swept if model.label in next(iter(lines.values()))]
    numeric = board.comparison.sweep is not None and board.comparison.sweep[path].dtype.is_numeric()
    places = np.array(values if numeric else range(len(values)), dtype=float)
    order = np.argsort(places)

    metrics = [*board.headline[: MOST_PANELS - 2], "fixation_count", "saccade_amplitude_deg"]
    figure, axes = panels(len(metrics), 2.3, 4)
    for ax, metric in zip(axes, metrics, strict=True):
        for name, labels in lines.items():
            estimates = [board.score(labels[index], metric) for index in order]
            columns = [(each.mean, each.low, each.high) for each in estimates]
            _band(ax, places[order], pl.DataFrame(columns, ["mean", "ci_low", "ci_high"], orient="row"), colors[name])
        for row in REFERENCE_ROWS:
            if math.isfinite(mean := board.score(row, metric).mean):
                ax.axhline(mean, color=colors[row], linestyle=DASHES.get(row, "-"), linewidth=1)
        if places.min() > 0 and places.max() >= _LOGARITHMIC_FROM_RATIO * places.min():
            ax.set_xscale("log")
            ax.minorticks_off()
        ticks = order[:: math.ceil(len(order) / 6)]
        ax.set_xticks(places[ticks], [f"{values[i]:g}" if numeric else shortened(str(values[i]), 12) for i in ticks])
        ax.set(title=f"{metric} {board.arrow(metric)}", xlabel=path)
    figure.set_figheight(figure.get_figheight() + 0.3 + len(lines) / 12)
    add_legend(figure, colors)
    return figure


def _dot_panels(board: Scoreboard, labels: Sequence[str], metrics: Sequence[str]) -> tuple[Figure, list[Axes]]:
    metrics = metrics[:MOST_PANELS]
    longest = max(map(len, labels))
    figure, axes = panels(len(metrics), 0.7 + 0.21 * len(labels), 4 if longest < 40 else 3, sharey=True)
    figure.set_figwidth(min(WIDTH_IN, figure.get_figwidth() + longest / 25))
    for ax, metric in zip(axes, metrics, strict=True):
        ax.set_title(f"{metric} {board.arrow(metric)}", fontsize=9 if max(map(len, metrics)) < 24 else 8)
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        ax.spines["left"].set_visible(False)
        ax.tick_params(axis="y", length=0, labelsize=8.5)
        ax.grid(axis="y")
        ax.margins(x=0.08)
    axes[0].set_yticks(range(len(labels)), [shortened(label, 72) for label in labels])
    axes[0].set_ylim(len(labels) - 0.4, -0.6)
    return figure, axes


def _dot(ax: Axes, place: int, estimate: Estimate, color: str, filled: bool = True) -> None:
    if math.isfinite(estimate.mean):
        face = color if filled else "white"
        points = [estimate.low, estimate.mean, estimate.high]
        ax.plot(points, [place] * 3, color=color, marker="o", markevery=[1], markerfacecolor=face)


def _band(ax: Axes, places: np.ndarray, table: pl.DataFrame, color: str, **line: Any) -> None:
    mean, low, high = table.select("mean", "ci_low", "ci_high").to_numpy().T
    ax.fill_between(places, low, high, color=color, alpha=0.14, linewidth=0)
    ax.plot(places, mean, color=color, marker="o" if len(places) <= _MOST_MARKERS else "", markersize=3, **line)
