"""`report.html`: one file that needs nothing else, and runs no script."""

from __future__ import annotations

import base64
import inspect
import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import jinja2

from attnframe import __version__
from attnframe.evaluation.behavior import BEHAVIOR
from attnframe.evaluation.findings import Findings
from attnframe.evaluation.references import REFERENCE_ROWS
from attnframe.evaluation.scoring import Task
from attnframe.evaluation.statistics import RESAMPLES
from attnframe.metrics.kinds import DensityMetric, MapMetric, Metric
from attnframe.report import drawing, figures, gallery
from attnframe.report.scoreboard import Scoreboard
from attnframe.runs.pipeline import Pipeline

_MOST_COLUMNS = 5
_MOST_MODELS_IN_ALL_PAIRS = 4


@dataclass(frozen=True)
class Group:
    """One table of scores."""

    title: str
    columns: dict[str, str]
    """The heading of each score."""
    folded: bool = False


def write_report(path: Path, comparison: Findings, tasks: Mapping[str, Task]) -> None:
    """Without `tasks` there is no gallery, and so no picture of any stimulus."""
    board = Scoreboard(comparison)
    colors, pairs = drawing.row_colors(board.models), _pairs(board)
    ranked_by = gallery.ranking_metric(board) if tasks else None
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["base64"] = lambda text: base64.b64encode(text.encode(errors="replace")).decode()
    page = pages.get_template("report.html.jinja").render(
        comparison=comparison,
        board=board,
        colors=colors,
        groups=_groups(board),
        behavior=Group("", {name: name for name in board.behavior}),
        pairs=[(*pair, board.differences(*pair)) for pair in pairs],
        figures=_figures(board, pairs, colors),
        most_lines=figures.MOST_LINES,
        ranked_by=ranked_by,
        exhibits=gallery.exhibits(board, tasks, ranked_by) if ranked_by else [],
        glossary=_glossary(board),
        specs={each.label: each.source.to_yaml() for each in comparison.models if isinstance(each.source, Pipeline)},
        resamples=RESAMPLES,
        version=__version__,
    )
    path.write_text(page, encoding="utf-8", errors="replace")


def _figures(board: Scoreboard, pairs: list[tuple[str, str]], colors: dict[str, str]) -> dict[str, str]:
    lines = {row: colors[row] for row in (*board.leading(figures.MOST_LINES), *REFERENCE_ROWS)}
    with drawing.style():
        drawn = {
            "time-course": figures.time_course(board, lines),
            "distributions": figures.distributions(board, lines),
            "behavior": figures.scores(board, board.behavior, colors),
        }
        if board.headline:
            drawn["scores"] = figures.scores(board, board.headline, colors)
            drawn["differences"] = figures.differences(board, pairs, colors)
        if board.comparison.sweep is not None:
            drawn["sweep"] = figures.sweep(board)
        return {name: drawing.as_svg(figure) for name, figure in drawn.items()}


def _pairs(board: Scoreboard) -> list[tuple[str, str]]:
    """The differences to show: all of a few models, or those of the best of many."""
    if len(board.models) <= _MOST_MODELS_IN_ALL_PAIRS:
        return [*itertools.combinations(board.models, 2), *itertools.product(board.models, REFERENCE_ROWS)]
    (best,) = board.leading(1)
    return [(best, row) for row in (*board.leading(2 * figures.MOST_LINES), *REFERENCE_ROWS) if row != best]


def _groups(board: Scoreboard) -> list[Group]:
    """A table for each metric of several parts, and one for the other metrics of each kind."""
    columns: dict[str, dict[str, str]] = {}
    for name in board.metrics:
        metric = board.comparison.selection.scores[name]
        is_best = name not in metric.part_names
        if metric.parts:
            heading = name.removeprefix(f"{metric.name}_").removesuffix("_best" * is_best)
            title = (metric.title or metric.name) + ", against the best-matching human" * is_best
            columns.setdefault(title, {})[name] = heading
        else:
            columns.setdefault(_kind(metric), {})[name] = name
    return [
        Group(
            title if start == 0 else "",
            dict(itertools.islice(headings.items(), start, start + _MOST_COLUMNS)),
            folded=all(map(board.is_minor, headings)),
        )
        for title, headings in columns.items()
        for start in range(0, len(headings), _MOST_COLUMNS)
    ]


def _kind(metric: Metric) -> str:
    if isinstance(metric, MapMetric):
        return "Saliency maps"
    return "The next fixation" if isinstance(metric, DensityMetric) else "Scanpaths"


def _glossary(board: Scoreboard) -> dict[str, str]:
    metrics = (board.comparison.selection.scores[name] for name in board.metrics)
    return {each.name: inspect.cleandoc(type(each).__doc__ or "").partition("\n")[0] for each in metrics} | BEHAVIOR
