"""The stimuli on which the models do best and worst, with the humans and the models side by side."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from attnframe.evaluation.references import HUMAN
from attnframe.evaluation.scoring import Task
from attnframe.evaluation.windows import Window
from attnframe.metrics.pairs import join
from attnframe.pictures.canvas import encode, panel_size, scaled
from attnframe.pictures.scanpaths import mark_points, mark_scanpaths
from attnframe.report.scoreboard import UNDEFINED, Scoreboard
from attnframe.support.errors import InputError

STIMULI_AT_EACH_END = 3
MOST_MODELS = 4
VIDEO_EXCERPT_S = 3.0
_LONG_SIDE_PX = 440


@dataclass(frozen=True)
class Panel:
    row: str
    score: str
    jpeg_base64: str


@dataclass(frozen=True)
class Exhibit:
    name: str
    verdict: str
    excerpt: Window | None
    panels: list[Panel]


def ranking_metric(board: Scoreboard) -> str | None:
    """The first headline score that has a direction, and that some model has."""
    usable = (name for name in board.headline if board.comparison.selection.better(name) != "human")
    return next((name for name in usable if board.ranked(name)), None)


def exhibits(board: Scoreboard, tasks: Mapping[str, Task], metric: str) -> list[Exhibit]:
    """Ranked by the mean score of the models that are shown."""
    models = board.leading(MOST_MODELS)
    scores = board.comparison.scores_by_stimulus.filter(metric=metric).drop_nulls("value")
    means = scores.filter(pl.col("model").is_in(models)).group_by("stimulus").agg(pl.col("value").sort().mean())
    descending = board.comparison.selection.better(metric) == "higher"
    ranked = means.sort("value", "stimulus", descending=[descending, False])["stimulus"].to_list()
    best = ranked[: min(STIMULI_AT_EACH_END, (len(ranked) + 1) // 2)]
    worst = ranked[len(best) :][-STIMULI_AT_EACH_END:]

    def exhibit(name: str, verdict: str) -> Exhibit:
        values = dict(scores.filter(stimulus=name).select("model", "value").iter_rows())
        captions = {row: board.number(values[row], metric) if row in values else UNDEFINED for row in (HUMAN, *models)}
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
    photo = scaled(picture, size)
    panels = []
    for row, score in captions.items():
        observers = truth.humans if row == HUMAN else task.predictions[row].until_found(truth).observers(truth)
        scanpaths = (observers.split([excerpt])[0] if excerpt else observers).scanpaths
        mark_points(panel := photo.copy(), truth.setting.size, join(scanpaths))
        # The scanpath of middling length, so that the choice flatters no one.
        mark_scanpaths(panel, truth.setting.size, [sorted(scanpaths, key=len)[len(scanpaths) // 2]])
        panels.append(Panel(row, score, base64.b64encode(encode(panel, ".jpg")).decode()))
    return Exhibit(truth.stimulus.label, verdict, excerpt, panels)
