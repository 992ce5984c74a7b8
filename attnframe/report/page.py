"""`report.html`: one file that needs nothing else, and runs no script."""

import base64
import inspect
import itertools
from collections.abc import Mapping
from pathlib import Path

import jinja2
import polars as pl

from attnframe import __version__
from attnframe.evaluation.areas import AREA_MEASURES
from attnframe.evaluation.behavior import BEHAVIOR
from attnframe.evaluation.findings import Findings
from attnframe.evaluation.references import HUMAN
from attnframe.evaluation.scoring import Task
from attnframe.report import drawing, figures, gallery, tables
from attnframe.report.answer import answer
from attnframe.report.finding import finding
from attnframe.report.methods import methods
from attnframe.report.scoreboard import Scoreboard
from attnframe.runs.pipeline import Pipeline

_MOST_MODELS_IN_ALL_PAIRS = 3
_MOST_AREAS_DRAWN, _MOST_AREAS_LISTED = 3, 12


def write_report(path: Path, comparison: Findings, tasks: Mapping[str, Task]) -> None:
    """Without `tasks` there is no gallery, and so no picture of any stimulus."""
    board = Scoreboard(comparison)
    colors, pairs, areas = drawing.row_colors(board.models), _pairs(board), _areas(board)
    ranked_by = gallery.ranking_metric(board) if tasks else None
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["base64"] = _base64
    by_group = [*board.headline[: drawing.COLUMNS], *board.behavior]
    page = pages.get_template("report.html.jinja").render(
        comparison=comparison,
        board=board,
        colors=colors,
        answer=answer(board),
        methods=methods(board),
        scores=tables.scores(board),
        behavior=tables.score_table(board, "", {name: name for name in board.behavior}),
        differences=list(tables.differences(board, pairs)),
        course=list(tables.course_differences(board, pairs)),
        groups={it: list(tables.groups(board, it, by_group, areas[:_MOST_AREAS_DRAWN])) for it in board.factors},
        areas=list(tables.areas(board, areas[:_MOST_AREAS_LISTED])),
        area_count=len(areas),
        finding=list(finding(board, board.leading(figures.MOST_LINES))),
        fits=list(tables.fits(board)),
        figures=_figures(board, pairs, colors),
        most_lines=figures.MOST_LINES,
        most_dots=figures.MOST_DOTS,
        ranked_by=ranked_by,
        exhibits=gallery.exhibits(board, tasks, ranked_by) if ranked_by else [],
        glossary=_glossary(board) | (AREA_MEASURES if areas else {}),
        specs={each.label: each.source.to_yaml() for each in comparison.models if isinstance(each.source, Pipeline)},
        version=__version__,
    )
    path.write_text(page, encoding="utf-8", errors="replace")


def _figures(board: Scoreboard, pairs: list[tuple[str, str]], colors: dict[str, str]) -> dict[str, drawing.Drawn]:
    lines = {row: colors[row] for row in board.rows_with(board.behavior, figures.MOST_LINES)}
    first, rest = board.headline[: drawing.COLUMNS], board.headline[drawing.COLUMNS :]
    with drawing.style():
        plates = {
            "time-course": figures.time_course(board, lines),
            "distributions": figures.distributions(board, lines),
        }
        if first:
            plates["headline"] = figures.scores(board, first, colors)
            plates["differences"] = figures.differences(board, first, pairs, colors)
            for number, factor in enumerate(board.factors, 1):
                plates[f"groups-{number}"] = figures.groups(board, factor, first, colors)
        if rest:
            plates["scores"] = figures.scores(board, rest, colors)
        if areas := _areas(board):
            plates["areas"] = figures.areas(board, areas[:_MOST_AREAS_DRAWN], colors)
        if board.comparison.found is not None:
            plates["found"] = figures.found(board.comparison.found, lines)
        if board.comparison.sweep is not None:
            plates["sweep"] = figures.sweep(board)
        return {name: plate.draw() for name, plate in plates.items()}


def _pairs(board: Scoreboard) -> list[tuple[str, str]]:
    """The differences to show: all of a few models, or those of the best of many."""
    if len(board.models) <= _MOST_MODELS_IN_ALL_PAIRS:
        return [*itertools.combinations(board.models, 2), *itertools.product(board.models, board.references)]
    (best,) = board.leading(1)
    return [(best, row) for row in (*board.leading(figures.MOST_DOTS), *board.references) if row != best]


def _areas(board: Scoreboard) -> list[str]:
    """Those on the most stimuli first."""
    if (table := board.comparison.areas) is None:
        return []
    return table.filter(model=HUMAN, measure="entered_share").sort(-pl.col("n_scored"), "aoi")["aoi"].to_list()


def _glossary(board: Scoreboard) -> dict[str, str]:
    metrics = (board.comparison.selection.scores[name] for name in board.metrics)
    return {each.name: inspect.cleandoc(type(each).__doc__ or "").partition("\n")[0] for each in metrics} | BEHAVIOR


def _base64(content: str | bytes) -> str:
    return base64.b64encode(content.encode(errors="replace") if isinstance(content, str) else content).decode()
