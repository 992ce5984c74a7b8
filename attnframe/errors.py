"""The errors that are reported to users as messages, without a traceback."""

import difflib
from collections.abc import Iterable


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
    if nearest := difflib.get_close_matches(name, names, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Known: {', '.join(names) or 'none'}."
