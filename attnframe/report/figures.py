"""The report's figures. Every bar and band is a 95% interval."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from attnframe.evaluation.protocols import DISTANCE
from attnframe.evaluation.references import HABITS, HUMAN
from attnframe.report.drawing import DASHES, FAINT, INK, Plate, row_colors
from attnframe.report.scoreboard import Estimate, Scoreboard, shortened
from attnframe.spec.sweeps import describe_settings

MOST_PANELS = 12
MOST_LINES = 8
MOST_DOTS = 16
_MOST_MARKERS = 24
_LOGARITHMIC_FROM_RATIO = 20

Colors = dict[str, str]


class Dot(NamedTuple):
    label: str
    estimate: Estimate
    color: str
    filled: bool = True


def dots(panels: Mapping[str, tuple[Sequence[Dot], float]]) -> Plate:
    """For each title, its dots and the value of a vertical line. Labels stand above the dots, so long ones fit."""
    shown = {
        title: ([dot for dot in found if math.isfinite(dot.estimate.mean)], line)
        for title, (found, line) in list(panels.items())[:MOST_PANELS]
    }
    most = max(1, *(len(found) for found, _ in shown.values()))
    plate = Plate(len(shown), 0.75 + 0.31 * most)
    for title, (found, line) in shown.items():
        ax = plate.add(title, left_in=0.25, bottom_in=0.35, yticks=[], ylim=(most - 0.6, -0.75), xmargin=0.06)
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        ax.spines["left"].set_visible(False)
        beside = ax.get_yaxis_transform()
        ax.hlines(range(len(found)), 0, 1, FAINT, linewidth=0.6, transform=beside)
        if math.isfinite(line):
            ax.axvline(line, color=INK, linewidth=0.6, alpha=0.4)
        for place, (label, estimate, color, filled) in enumerate(found):
            ax.text(0, place - 0.24, shortened(label, 44), transform=beside, fontsize=8)
            points, face = [estimate.low, estimate.mean, estimate.high], color if filled else "white"
            ax.plot(points, [place] * 3, color=color, marker="o", markevery=[1], markerfacecolor=face)
    return plate


def scores(board: Scoreboard, metrics: Sequence[str], colors: Colors) -> Plate:
    """A panel for each metric, with a line at the human score, or else at that of people's habits."""

    def panel(metric: str) -> tuple[list[Dot], float]:
        found = [Dot(row, board.score(row, metric), colors[row]) for row in board.rows_with([metric], MOST_DOTS)]
        return found, board.score(HABITS if board.has(HABITS, metric) else HUMAN, metric).mean

    return dots({board.title(metric): panel(metric) for metric in metrics})


def differences(board: Scoreboard, metrics: Sequence[str], pairs: Sequence[tuple[str, str]], colors: Colors) -> Plate:
    """A dot is filled where its interval leaves out zero."""

    def dot(model: str, versus: str, metric: str) -> Dot:
        estimate, room = board.difference(model, versus, metric), max(20, 41 - len(versus))
        return Dot(
            f"{shortened(model, room)} − {shortened(versus, 20)}", estimate, colors[model], estimate.excludes_zero
        )

    return dots({board.title(metric): ([dot(*pair, metric) for pair in pairs], 0.0) for metric in metrics})


def groups(board: Scoreboard, factor: str, metrics: Sequence[str], colors: Colors) -> Plate:
    levels = board.levels(factor)

    def panel(metric: str) -> list[Dot]:
        rows = [*board.leading(max(1, MOST_DOTS // len(levels) - 1)), HUMAN, HABITS]
        return [
            Dot(f"{row}: {level}", board.estimate("groups", factor, level, row, metric), colors[row])
            for row in rows
            for level in levels
        ]

    return dots({board.title(metric): (panel(metric), math.nan) for metric in metrics})


def areas(board: Scoreboard, names: Sequence[str], colors: Colors) -> Plate:
    def panel(*key: str) -> tuple[list[Dot], float]:
        found = [
            Dot(row, board.estimate("areas", row, *key), colors[row])
            for row in board.rows_with(board.behavior, MOST_DOTS)
        ]
        return found, board.estimate("areas", HUMAN, *key).mean

    measures = ("fixation_share", "dwell_share", "first_entry_s")
    return dots({f"{name}: {measure}": panel(name, measure) for name in names for measure in measures})


def time_course(board: Scoreboard, colors: Colors) -> Plate:
    plate, table = Plate(3, 2.7, colors), board.comparison.time_course
    label = "viewing time (s)" + ", from filled-in onsets" * board.onsets_filled
    for metric, arrow in ((DISTANCE, "↓"), ("scanpath_nss", "↑"), ("nss", "↑")):
        ax = plate.add(f"{metric} {arrow}", xlabel=label, xlim=(0, table["to_s"].max() or 1))
        for row, color in colors.items():
            course = table.filter(model=row, metric=metric)
            middles_s = ((course["from_s"] + course["to_s"]) / 2).to_numpy()
            _band(ax, middles_s, course, color, linestyle=DASHES.get(row, "-"))
        ax.grid(axis="y")
        ax.locator_params(nbins=5)
    return plate


def found(table: pl.DataFrame, colors: Colors) -> Plate:
    plate = Plate(1, 2.9, colors)
    ax = plate.add("target found", xlabel="saccades", ylim=(0, 1))
    for row, color in colors.items():
        curve = table.filter(model=row)
        _band(ax, curve["saccades"].to_numpy(), curve, color, linestyle=DASHES.get(row, "-"))
    ax.grid(axis="y")
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return plate


def distributions(board: Scoreboard, colors: Colors) -> Plate:
    """The humans are the grey area."""
    plate = Plate(3, 2.7, colors)
    titles = {
        "saccade_amplitude_deg": ("saccade amplitude", "degrees"),
        "saccade_direction_deg": ("saccade direction", ""),
        "fixation_duration_s": ("fixation duration", "seconds"),
    }
    for measure, (title, unit) in titles.items():
        ax = plate.add(title, xlabel=unit) if unit else plate.add(title, 0.25, 0.3, polar=True)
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
    return plate


def sweep(board: Scoreboard) -> Plate:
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
    plate = Plate(len(metrics), 2.3, {row: colors[row] for row in (*lines, *board.references)})
    for metric in metrics:
        ax = plate.add(board.title(metric), xlabel=shortened(path, 38))
        for name, labels in lines.items():
            estimates = [board.score(labels[index], metric) for index in order]
            columns = [(each.mean, each.low, each.high) for each in estimates]
            _band(ax, places[order], pl.DataFrame(columns, ["mean", "ci_low", "ci_high"], orient="row"), colors[name])
        for row in board.references:
            if math.isfinite(mean := board.score(row, metric).mean):
                ax.axhline(mean, color=colors[row], linestyle=DASHES.get(row, "-"), linewidth=1)
        if places.min() > 0 and places.max() >= _LOGARITHMIC_FROM_RATIO * places.min():
            ax.set_xscale("log")
            ax.minorticks_off()
        ticks = order[:: math.ceil(len(order) / 5)]
        ax.set_xticks(places[ticks], [f"{values[i]:g}" if numeric else shortened(str(values[i]), 9) for i in ticks])
    return plate


def _band(ax: Axes, places: np.ndarray, table: pl.DataFrame, color: str, **line: Any) -> None:
    mean, low, high = table.select("mean", "ci_low", "ci_high").to_numpy().T
    ax.fill_between(places, low, high, color=color, alpha=0.14, linewidth=0)
    ax.plot(places, mean, color=color, marker="o" if len(places) <= _MOST_MARKERS else "", markersize=3, **line)
