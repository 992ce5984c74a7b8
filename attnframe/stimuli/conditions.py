"""The conditions of a trial, and the few of them that mean something to the engine."""

import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attnframe.core.view import Point
from attnframe.stimuli import images
from attnframe.support.errors import InputError, UsageError
from attnframe.support.files import file_digest

Conditions = Mapping[str, str]

TARGET, START, DURATION = "target", ("start_x", "start_y"), "duration_s"
_PICTURE_SUFFIXES = images.SUFFIXES | set(images.UNREADABLE)


def as_conditions(given: Mapping[str, Any], folder: str | os.PathLike[str] = ".") -> dict[str, str]:
    """As text, without empty ones, and with a pictured target by its absolute path, which `folder` anchors."""
    conditions = {name: text for name, value in given.items() if value is not None and (text := str(value).strip())}
    if (target := given.get(TARGET)) is not None and not isinstance(target, str | os.PathLike):
        raise UsageError(f"A target is a picture's path or words, not {type(target).__name__}. Save it as a file.")
    if (picture := target_picture(conditions)) is not None:
        # A table that was made on Windows.
        conditions[TARGET] = os.path.abspath(Path(folder, str(picture).replace("\\", "/")).expanduser())
    start_of(conditions)
    number_of(conditions, DURATION)
    return conditions


def target_picture(conditions: Conditions) -> Path | None:
    """The target's file, or None if it is given in words or not at all. It goes by the suffix."""
    path = Path(conditions.get(TARGET, ""))
    return path if path.suffix.lower() in _PICTURE_SUFFIXES else None


def check_target(conditions: Conditions) -> None:
    if (picture := target_picture(conditions)) and not picture.is_file():
        raise InputError(
            f"The target {picture} is not there. In a table, its path is relative to that table's folder. "
            "For a target in words, leave out the suffix."
        )


def start_of(conditions: Conditions) -> Point | None:
    """In the stimulus's pixels."""
    x, y = (number_of(conditions, name) for name in START)
    if (x is None) != (y is None):
        raise UsageError("A trial has only one of start_x and start_y. Give both, or neither.")
    return None if x is None or y is None else (x, y)


def number_of(conditions: Conditions, name: str) -> float | None:
    if name not in conditions:
        return None
    try:
        number = float(conditions[name].replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise UsageError(f"The condition {name} should be a number, not '{conditions[name]}'.")
    return number


def by_content(conditions: Conditions) -> list[tuple[str, str]]:
    """For a key: with a pictured target as its digest."""
    picture = target_picture(conditions)
    return sorted({**conditions, **({TARGET: file_digest(picture)} if picture else {})}.items())
