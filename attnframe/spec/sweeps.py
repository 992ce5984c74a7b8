"""Every combination of some values of a spec."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

from attnframe.support.errors import UsageError

MAX_SWEEP_POINTS = 1000

Sweep = Mapping[str, Iterable[Any]]
"""The values to try, by the dotted path of each key."""


def grid(sweep: Sweep) -> list[dict[str, Any]]:
    """The last key changes fastest."""
    axes = {}
    for path, values in sweep.items():
        axes[path] = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else []
        if not axes[path]:
            raise UsageError(f"The sweep of {path} needs a list of values, as in --sweep {path}=5,10,20.")
    if (count := math.prod(map(len, axes.values()))) > MAX_SWEEP_POINTS:
        raise UsageError(f"The sweep has {count} points, and the limit is {MAX_SWEEP_POINTS}. `fit` searches farther.")
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def describe_settings(settings: Mapping[str, Any]) -> list[str]:
    """Several keys go by their last words, where those differ, to keep a label short."""
    endings = [path.rpartition(".")[2] for path in settings]
    keys = endings if len(set(endings)) == len(endings) > 1 else settings
    return [f"{key}={value}" for key, value in zip(keys, settings.values(), strict=True)]
