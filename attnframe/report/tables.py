"""The report's tables, as plain data for the page."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from attnframe.evaluation.areas import AREA_MEASURES
from attnframe.evaluation.course import COURSE_METRICS
from attnframe.evaluation.references import CENTER, HABITS, HUMAN, OTHER_IMAGE
from attnframe.metrics.kinds import DensityMetric, MapMetric, Metric
from attnframe.report.scoreboard import Estimate, Scoreboard

MOST_COLUMNS = 5
MOST_WINDOWS = 12
_MAPS = "Saliency maps"
_REFERENCE_MAPS = {HUMAN: "other people", CENTER: "a Gaussian", OTHER_IMAGE: "fixations"}


class Cell(NamedTuple):
    text: str
    interval: str = ""
    strong: bool = False
    skipped: str = ""


class Line(NamedTuple):
    label: str
    cells: list[Cell]
    row: str = ""
    """Whose colour it carries."""
    remark: str = ""


class Table(NamedTuple):
    title: str
    corner: str
    headings: list[str]
    lines: list[Line]
    folded: bool = False


def scores(board: Scoreboard) -> list[Table]:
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
        score_table(board, title * (start == 0), dict(itertools.islice(headings.items(), start, start + MOST_COLUMNS)))
        for title, headings in columns.items()
        for start in range(0, len(headings), MOST_COLUMNS)
    ]


def score_table(board: Scoreboard, title: str, headings: Mapping[str, str]) -> Table:
    winners = {name: board.winner(name) for name in headings}
    maps = {each.label: each.map_source for each in board.comparison.models} | _REFERENCE_MAPS

    names_maps = title == _MAPS and list(headings) != ["scanpath_nss"]

    def line(row: str) -> Line:
        cells = [_cell(board, board.score(row, name), name, winners[name] == row) for name in headings]
        return Line(row, cells, row, f"its map: {maps[row]}" if names_maps else "")

    titles = [f"{heading} {board.arrow(name)}" for name, heading in headings.items()]
    return Table(
        title, "model", titles, list(map(line, board.rows_with(list(headings)))), all(map(board.is_minor, headings))
    )


def differences(board: Scoreboard, pairs: Sequence[tuple[str, str]]) -> Iterator[Table]:
    for start in range(0, len(pairs), MOST_COLUMNS - 1):
        batch = pairs[start : start + MOST_COLUMNS - 1]
        lines = [
            Line(board.title(name), [_change(board, board.difference(*pair, name), name) for pair in batch])
            for name in (*board.metrics, *board.behavior)
        ]
        yield Table("", "score", [" − ".join(pair) for pair in batch], lines)


def course_differences(board: Scoreboard, pairs: Sequence[tuple[str, str]]) -> Iterator[Table]:
    """None where the windows are too many to read."""
    windows = board.comparison.time_course.select("from_s", "to_s").unique().sort("from_s").rows()

    def line(pair: tuple[str, str], metric: str) -> Line:
        found = (board.difference(*pair, metric, *window, table="time_course_differences") for window in windows)
        return Line(" − ".join(pair), [_change(board, each, metric) for each in found], pair[0])

    for metric in COURSE_METRICS if 0 < len(windows) <= MOST_WINDOWS else ():
        lines = [line(pair, metric) for pair in pairs if HABITS not in pair]
        title = f"Differences in {metric}" + " (filled-in onsets)" * board.onsets_filled
        yield Table(
            title, "", [f"{start:g} to {stop:g} s" for start, stop in windows], lines, metric != COURSE_METRICS[0]
        )


def groups(board: Scoreboard, factor: str, metrics: Sequence[str], area_names: Sequence[str]) -> Iterator[Table]:
    for metric in metrics:
        rows = [row for row in board.rows_with([metric]) if board.has(row, metric)]
        yield _group_table(board, factor, board.title(metric), ("groups", "group_differences"), rows, metric)._replace(
            folded=metric != metrics[0]
        )
    for name, measure in itertools.product(area_names, ("dwell_share", "first_entry_s")):
        tables, rows = ("group_areas", "group_area_differences"), board.rows_with(board.behavior)
        yield _group_table(board, factor, f"{name}: {_area_heading(board, measure)}", tables, rows, name, measure)


def areas(board: Scoreboard, names: Sequence[str]) -> Iterator[Table]:
    for name in names:
        lines = [
            Line(row, [_cell(board, board.estimate("areas", row, name, it), it) for it in AREA_MEASURES], row)
            for row in board.rows_with(board.behavior)
        ]
        yield Table(name, "model", [_area_heading(board, each) for each in AREA_MEASURES], lines, name != names[0])


def fits(board: Scoreboard) -> Iterator[Table]:
    for model in (each for each in board.comparison.models if each.folds):
        lines = [
            Line(path, [Cell(_value(fold.values[path])) for fold in model.folds]) for path in model.folds[0].values
        ]
        yield Table(model.label, "key", [f"fold {index + 1}" for index in range(len(model.folds))], lines)


def _group_table(
    board: Scoreboard, factor: str, title: str, tables: tuple[str, str], rows: Sequence[str], *key: str
) -> Table:
    """Each level, and then the first level minus each of the others."""
    first, *others = levels = board.levels(factor)

    def cells(kind: Callable[..., Cell], table: str, row: str, where: Sequence[tuple[str, ...]]) -> list[Cell]:
        return [kind(board, board.estimate(table, factor, *each, row, *key), key[-1]) for each in where]

    alone, pairs = [(each,) for each in levels], [(first, each) for each in others]
    lines = [Line(it, cells(_cell, tables[0], it, alone) + cells(_change, tables[1], it, pairs), it) for it in rows]
    return Table(title, "model", [" − ".join(each) for each in (*alone, *pairs)], lines, folded=True)


def _area_heading(board: Scoreboard, measure: str) -> str:
    return measure + " (filled-in onsets)" * (board.onsets_filled and measure == "first_entry_s")


def _cell(board: Scoreboard, estimate: Estimate, metric: str, strong: bool = False, sign: str = "") -> Cell:
    ends = f"[{board.number(estimate.low, metric)}, {board.number(estimate.high, metric)}]" * estimate.has_interval
    return Cell(board.number(estimate.mean, metric, sign), ends, strong, estimate.skipped)


def _change(board: Scoreboard, estimate: Estimate, metric: str) -> Cell:
    return _cell(board, estimate, metric, estimate.excludes_zero, "+")


def _value(value: Any) -> str:
    return "unset" if value is None else f"{value:.4g}"


def _kind(metric: Metric) -> str:
    if isinstance(metric, MapMetric):
        return _MAPS
    return "The next fixation" if isinstance(metric, DensityMetric) else "Scanpaths"
