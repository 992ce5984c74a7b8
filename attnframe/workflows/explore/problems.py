"""An error as messages, each beside the control that it is about."""

from collections.abc import Sequence
from typing import NamedTuple

from attnframe.support.errors import AttnframeError, SpecError, describe_exception
from attnframe.workflows.explore.controls import Control, Keys


class Problem(NamedTuple):
    text: str
    keys: Keys | None = None


def placed(error: BaseException, form: Sequence[Control]) -> list[Problem]:
    controls = [each for section in form for each in section.walk() if each.keys]
    if isinstance(error, SpecError):
        lines = str(error).split("\n  ")
        return [Problem(line, _nearest(line, controls)) for line in lines[1:] or lines]
    text = str(error) if isinstance(error, AttnframeError) else describe_exception(error)
    blamed = (each.keys for each in controls if each.kind == "stage" and f"The stage '{each.value}'" in text)
    return [Problem(text, next(blamed, None))]


def _nearest(line: str, controls: Sequence[Control]) -> Keys | None:
    """A line about a spec begins with the dotted path of its key."""
    around = [each.keys for each in controls if line.startswith(tuple(".".join(each.keys) + end for end in ".:"))]
    return max(around, key=len, default=None)
