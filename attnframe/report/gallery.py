"""The stimuli on which the models do best and worst, with the humans and the models side by side."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from attnframe.errors import InputError
from attnframe.evaluation.references import HUMAN
from attnframe.evaluation.scoring import Task
from attnframe.evaluation.truth import Observers, Window
from attnframe.metrics.pairs import ONSET, join
from attnframe.pictures.canvas import encode, panel_size, scaled
from attnframe.report.sheet import UNDEFINED, Sheet

STIMULI_AT_EACH_END = 3
MOST_MODELS = 4
VIDEO_EXCERPT_S = 3.0
_LONG_SIDE_PX = 440
_USUAL_FIXATION_S, _USUAL_RADIUS_PX = 0.25, 11


@dataclass(frozen=True)
class Panel:
    """In the thumbnail's pixels."""

    row: str
    score: str
    dots: list[list[float]]
    """The (x, y) of every observer's fixations."""
    path: list[list[float]]
    """The (x, y, radius) of one observer's."""


@dataclass(frozen=True)
class Exhibit:
    name: str
    verdict: str
    excerpt: Window | None
    size: tuple[int, int]
    jpeg_base64: str
    panels: list[Panel]


def ranking_metric(sheet: Sheet) -> str | None:
    """The first headline score that has a direction, and that some model has."""
    usable = (name for name in sheet.headline if sheet.comparison.selection.better(name) != "human")
    return next((name for name in usable if sheet.ranked(name)), None)


def exhibits(sheet: Sheet, tasks: Mapping[str, Task], metric: str) -> list[Exhibit]:
    """Ranked by the mean score of the models that are shown."""
    models = sheet.leading(MOST_MODELS)
    scores = sheet.comparison.scores_by_stimulus.filter(metric=metric).drop_nulls("value")
    means = scores.filter(pl.col("model").is_in(models)).group_by("stimulus").agg(pl.col("value").sort().mean())
    descending = sheet.comparison.selection.better(metric) == "higher"
    ranked = means.sort("value", "stimulus", descending=[descending, False])["stimulus"].to_list()
    best = ranked[: min(STIMULI_AT_EACH_END, (len(ranked) + 1) // 2)]
    worst = ranked[len(best) :][-STIMULI_AT_EACH_END:]

    def exhibit(name: str, verdict: str) -> Exhibit:
        values = dict(scores.filter(stimulus=name).select("model", "value").iter_rows())
        captions = {row: sheet.number(values[row], metric) if row in values else UNDEFINED for row in (HUMAN, *models)}
        return _exhibit(tasks[name], verdict, captions)

    return [exhibit(name, "best") for name in best] + [exhibit(name, "worst") for name in worst]


def _exhibit(task: Task, verdict: str, captions: dict[str, str]) -> Exhibit:
    truth = task.truth
    middle_s = truth.duration_s / 2 if truth.stimulus.is_video else 0.0
    half_s = min(middle_s, VIDEO_EXCERPT_S / 2)
    excerpt = Window(middle_s - half_s, middle_s + half_s) if truth.stimulus.is_video else None
    size = panel_size(truth.setting.size, _LONG_SIDE_PX)
    try:
        picture = truth.stimulus.picture(middle_s)
    except InputError:
        # Tables of fixations are scored without the pixels, so this can be the first look at them.
        picture, verdict = np.full((1, 1, 3), 200, np.uint8), f"{verdict} (the file cannot be read)"
    jpeg = encode(scaled(picture, size), ".jpg")
    zoom = np.divide(size, truth.setting.size)
    panels = []
    for row, score in captions.items():
        observers = truth.humans if row == HUMAN else task.predictions[row].observers(truth)
        panels.append(_panel(row, score, observers.within(excerpt) if excerpt else observers, zoom))
    return Exhibit(truth.stimulus.name, verdict, excerpt, size, base64.b64encode(jpeg).decode(), panels)


def _panel(row: str, score: str, observers: Observers, zoom: np.ndarray) -> Panel:
    # The scanpath of middling length, so that the choice flatters no one.
    shown = sorted(observers.scanpaths, key=len)[len(observers.scanpaths) // 2]
    radii = _USUAL_RADIUS_PX * np.sqrt(np.nan_to_num(shown[:, -1] / _USUAL_FIXATION_S, nan=1)).clip(0.8, 2)
    path = np.column_stack([(shown[:, :ONSET] + 0.5) * zoom, radii])
    dots = (join(observers.scanpaths)[:, :ONSET] + 0.5) * zoom
    return Panel(row, score, dots.round(1).tolist(), path.round(1).tolist())
