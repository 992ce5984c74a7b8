"""`report.html`: one file that needs nothing else, and runs no script."""

from __future__ import annotations

import base64
import inspect
import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2

from attnframe import __version__
from attnframe.evaluation.behavior import BEHAVIOR
from attnframe.evaluation.references import REFERENCE_ROWS
from attnframe.evaluation.statistics import RESAMPLES
from attnframe.metrics.kinds import DensityMetric, MapMetric, Metric
from attnframe.pipeline import Pipeline
from attnframe.report import drawing, figures, gallery
from attnframe.report.sheet import Sheet

if TYPE_CHECKING:
    from attnframe.evaluation.comparison import Comparison
    from attnframe.evaluation.scoring import Task

_MOST_COLUMNS = 5
_MOST_MODELS_IN_ALL_PAIRS = 4


@dataclass(frozen=True)
class Group:
    """One table of scores."""

    title: str
    columns: dict[str, str]
    """The heading of each score."""
    folded: bool = False


def write_report(path: Path, comparison: Comparison, tasks: Mapping[str, Task]) -> None:
    """Without `tasks` there is no gallery, and so no picture of any stimulus."""
    sheet = Sheet(comparison)
    colors, pairs = drawing.row_colors(sheet.models), _pairs(sheet)
    ranked_by = gallery.ranking_metric(sheet) if tasks else None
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
        sheet=sheet,
        colors=colors,
        groups=_groups(sheet),
        behavior=Group("", {name: name for name in sheet.behavior}),
        pairs=[(*pair, sheet.differences(*pair)) for pair in pairs],
        figures=_figures(sheet, pairs, colors),
        most_lines=figures.MOST_LINES,
        ranked_by=ranked_by,
        exhibits=gallery.exhibits(sheet, tasks, ranked_by) if ranked_by else [],
        glossary=_glossary(sheet),
        specs={each.label: each.source.to_yaml() for each in comparison.models if isinstance(each.source, Pipeline)},
        resamples=RESAMPLES,
        version=__version__,
    )
    path.write_text(page, encoding="utf-8", errors="replace")


def _figures(sheet: Sheet, pairs: list[tuple[str, str]], colors: dict[str, str]) -> dict[str, str]:
    lines = {row: colors[row] for row in (*sheet.leading(figures.MOST_LINES), *REFERENCE_ROWS)}
    with drawing.style():
        drawn = {
            "time-course": figures.time_course(sheet, lines),
            "distributions": figures.distributions(sheet, lines),
            "behavior": figures.scores(sheet, sheet.behavior, colors),
        }
        if sheet.headline:
            drawn["scores"] = figures.scores(sheet, sheet.headline, colors)
            drawn["differences"] = figures.differences(sheet, pairs, colors)
        if sheet.comparison.sweep is not None:
            drawn["sweep"] = figures.sweep(sheet)
        return {name: drawing.as_svg(figure) for name, figure in drawn.items()}


def _pairs(sheet: Sheet) -> list[tuple[str, str]]:
    """The differences to show: all of a few models, or those of the best of many."""
    if len(sheet.models) <= _MOST_MODELS_IN_ALL_PAIRS:
        return [*itertools.combinations(sheet.models, 2), *itertools.product(sheet.models, REFERENCE_ROWS)]
    (best,) = sheet.leading(1)
    return [(best, row) for row in (*sheet.leading(2 * figures.MOST_LINES), *REFERENCE_ROWS) if row != best]


def _groups(sheet: Sheet) -> list[Group]:
    """A table for each metric of several parts, and one for the other metrics of each kind."""
    columns: dict[str, dict[str, str]] = {}
    for name in sheet.metrics:
        metric = sheet.comparison.selection.scores[name]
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
            folded=all(map(sheet.is_minor, headings)),
        )
        for title, headings in columns.items()
        for start in range(0, len(headings), _MOST_COLUMNS)
    ]


def _kind(metric: Metric) -> str:
    if isinstance(metric, MapMetric):
        return "Saliency maps"
    return "The next fixation" if isinstance(metric, DensityMetric) else "Scanpaths"


def _glossary(sheet: Sheet) -> dict[str, str]:
    metrics = (sheet.comparison.selection.scores[name] for name in sheet.metrics)
    return {each.name: inspect.cleandoc(type(each).__doc__ or "").partition("\n")[0] for each in metrics} | BEHAVIOR
