"""Pieces of the sentences that users read."""

from collections.abc import Collection
from itertools import islice


def examples(names: Collection[str], shown: int = 3) -> str:
    """The first few of many names, for a message."""
    rest = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(f"'{name}'" for name in islice(names, shown)) + rest


def counted_stimuli(count: int) -> str:
    return "1 stimulus" if count == 1 else f"{count} stimuli"
