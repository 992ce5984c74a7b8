"""Divides a study's trials by a condition, such as the observers' group."""

import re
from collections.abc import Sequence
from dataclasses import replace

from attnframe.datasets import Viewing
from attnframe.support.errors import UsageError, suggest
from attnframe.support.phrases import examples

MOST_LEVELS = 20


def levels_of(viewings: Sequence[Viewing], factor: str) -> list[str]:
    """The values that a condition takes, in natural order."""
    trials = [trial for viewing in viewings for trial in viewing.trials]
    if factor not in (known := list(dict.fromkeys(name for trial in trials for name in trial.conditions))):
        advice = suggest(factor, known) if known else "Conditions are further columns of trials.csv or the gaze table."
        raise UsageError(f"--by {factor}: no trial that is scored has such a condition. {advice}")
    levels = sorted({trial.conditions[factor] for trial in trials if factor in trial.conditions}, key=_natural)
    if not 2 <= len(levels) <= MOST_LEVELS:
        raise UsageError(
            f"--by {factor} needs from 2 to {MOST_LEVELS} values among the trials that are scored, and it has "
            f"{len(levels)}: {examples(levels)}."
        )
    return levels


def at_level(viewings: Sequence[Viewing], factor: str, level: str) -> list[Viewing]:
    """With those trials alone, and without the stimuli that then have none."""
    kept = (replace(each, trials=[it for it in each.trials if it.conditions.get(factor) == level]) for each in viewings)
    return [each for each in kept if each.trials]


def _natural(text: str) -> tuple[list[float | str], str]:
    return [float(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+(?:\.\d+)?)", text))], text
