"""Names the stage that is at fault when one fails."""

from collections.abc import Callable
from typing import Any, NoReturn

from attnframe.core.stages import Stage
from attnframe.core.view import View
from attnframe.registry import origin
from attnframe.support.errors import AttnframeError, PluginError, describe_exception


def call[Value](stage: Stage, view: View, method: Callable[..., Value], *arguments: Any) -> Value:
    """A call into a stage's code."""
    try:
        return method(*arguments)
    except Exception as error:
        blame(stage, view, error)


def blame(stage: Stage, view: View, error: Exception) -> NoReturn:
    """Raises a stage's exception under its name. One that is already a message for the user passes as it is."""
    if isinstance(error, AttnframeError):
        raise error
    raise fault(stage, view, f"raised {describe_exception(error)}") from error


def fault(stage: Stage, view: View, what: str) -> PluginError:
    return PluginError(f"The stage '{stage.name}' ({origin(type(stage))}), on {view.name}, {what}")
