"""The table of means as plain text, within 80 columns."""

import re
import textwrap

from attnframe.evaluation.behavior import BEHAVIOR
from attnframe.evaluation.findings import Findings
from attnframe.report.answer import answer
from attnframe.report.scoreboard import UNDEFINED, Scoreboard, shortened
from attnframe.support.phrases import examples

WIDTH = 80
_LONGEST_LABEL = 44


def as_text(comparison: Findings) -> str:
    """A few models stand side by side with most scores. Many stand below each other, with the headline scores."""
    board = Scoreboard(comparison)
    metrics = [name for name in board.metrics if not board.is_minor(name)] + board.behavior
    tables = _tables(metrics, {row: [_cell(board, row, name) for name in metrics] for row in board.rows})
    if len(tables) > 1:
        metrics = [name for name in metrics if name in board.headline or name in BEHAVIOR]
        tables = _tables(board.rows, {name: [_cell(board, row, name) for row in board.rows] for name in metrics})

    footer = [_wrapped("- ", note) for note in comparison.notes]
    if "nss" in metrics and (of_mass := {each.family: None for each in comparison.models if each.map_source == "mass"}):
        footer.append(
            _wrapped("- ", f"nss is of the mass for {examples(of_mass)}, and of fixations for any other model.")
        )
    worst = max((board.score(row, name) for row in board.rows for name in metrics), key=lambda it: it.skipped_share)
    if worst.skipped:
        footer.insert(0, _wrapped("* ", f"Some pairs have no score (at worst {worst.skipped}). See the report."))
    heading = (
        f"{comparison.title}: {board.stimulus_count}, {comparison.protocol.name} protocol, "
        f"{comparison.settings['observers']} observers"
    )
    return "\n\n".join(
        filter(
            None,
            [
                _wrapped("", heading),
                *tables,
                "\n".join(_wrapped("", each) for each in answer(board)),
                "\n".join(footer),
            ],
        )
    )


def _cell(board: Scoreboard, row: str, metric: str) -> str:
    score = board.score(row, metric)
    return board.number(score.mean, metric).replace(UNDEFINED, "-") + ("*" if score.skipped else " ")


def _tables(labels: list[str], columns: dict[str, list[str]]) -> list[str]:
    """As many tables as it takes to keep within the width, each with the labels."""
    labels = [shortened(label, _LONGEST_LABEL, "...") for label in labels]
    indent = max(map(len, labels))
    headings = [_folded(heading, WIDTH - indent - 2) for heading in columns]
    depth = max(map(len, headings))
    tables = [start := [label.ljust(indent) for label in [""] * depth + labels]]
    for heading, cells in zip(headings, columns.values(), strict=True):
        column = [""] * (depth - len(heading)) + [f"{line} " for line in heading] + cells
        width = max(map(len, column)) + 1
        if len(tables[-1][0]) + width > WIDTH:
            tables.append(start)
        tables[-1] = [line + cell.rjust(width) for line, cell in zip(tables[-1], column, strict=True)]
    ruled = ([*lines[:depth], "-" * len(lines[0]), *lines[depth:]] for lines in tables)
    return ["\n".join(line.rstrip() for line in lines if line.strip()) for lines in ruled]


def _folded(heading: str, room: int) -> list[str]:
    """A line for each word."""
    return [shortened(word.strip(), room, "...") for word in re.split(r"(?<=[_ -])(?=[^\W\d]{2})", heading)]


def _wrapped(bullet: str, text: str) -> str:
    return textwrap.fill(bullet + text, WIDTH, subsequent_indent=" " * len(bullet), break_on_hyphens=False)
