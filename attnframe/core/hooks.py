"""The hooks through which plugins announce what they offer. None runs inside a simulation."""

from collections.abc import Iterable
from typing import Any

import pluggy

PROJECT = "attnframe"

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def attnframe_stages() -> Iterable[type]:
    """Subclasses of the five kinds of stage."""
    return ()


@hookspec
def attnframe_metrics() -> Iterable[Any]:
    """Metrics for `compare` and `fit`."""
    return ()


@hookspec
def attnframe_datasets() -> Iterable[Any]:
    """Readers of eye-tracking data sets."""
    return ()


@hookspec
def attnframe_formats() -> Iterable[Any]:
    """Layouts of the files that eye trackers export."""
    return ()
