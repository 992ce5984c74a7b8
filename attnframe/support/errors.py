"""The errors that are reported to users as messages, without a traceback."""

import difflib
import os
import sysconfig
import traceback
import unicodedata
from collections.abc import Iterable
from pathlib import Path

LIBRARY_FOLDERS = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_CORE_FOLDER = f"{Path(__file__).parents[1]}{os.sep}"


class AttnframeError(Exception):
    """A problem that the user can put right. The message says what happened and how to fix it."""


class UsageError(AttnframeError, ValueError):
    """A wrong call: nothing was run."""


class SpecError(UsageError):
    """A spec that cannot run. The message lists every problem by its path."""


class InputError(AttnframeError, ValueError):
    """A stimulus, table or other file that cannot be used."""


class PluginError(AttnframeError):
    """A plugin that failed to load, raised or broke its contract. The cause is chained."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of an "unknown name" message: the nearest known name, or else all of them."""
    names = sorted(known)
    if nearest := difflib.get_close_matches(unicodedata.normalize("NFKC", name).lower(), names, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Known: {', '.join(names) or 'none'}."


def describe_exception(error: BaseException) -> str:
    """A plugin's exception in one line, with the innermost place that is not in a library."""
    places = traceback.extract_tb(error.__traceback__)
    own = [place for place in places if not place.filename.startswith((*LIBRARY_FOLDERS, _CORE_FOLDER, "<frozen"))]
    where = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    hint = ". A stage must not change its input: work on a copy" if "read-only" in str(error) else ""
    return f"{type(error).__name__}: {error}{where}{hint}"
