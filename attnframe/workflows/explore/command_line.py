"""The `run` command that gives what the page shows."""

import json
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from attnframe.engine.reuse import BOOKKEEPING
from attnframe.stimuli import Stimulus
from attnframe.stimuli.conditions import DURATION, TARGET, Conditions
from attnframe.support.files import digest_of
from attnframe.support.layout import DEFAULT_PARENT
from attnframe.support.tables import write_csv
from attnframe.support.yaml_file import parse_yaml

KEPT = Path(DEFAULT_PARENT, "explore")
"""Where the files lie that a command needs and that the user has no path to."""


def run_command(pipeline: str, settings: Iterable[str], stimulus: Stimulus, plugins: Iterable[Path], seed: int) -> str:
    assert stimulus.path is not None
    conditions = stimulus.conditions
    options = [
        *(("--set", text) for text in settings),
        *(("--plugin", _nearby(path)) for path in plugins),
        ("--conditions", _conditions_table(conditions) if conditions.keys() - {TARGET, DURATION} else None),
        ("--target", conditions.get(TARGET)),
        ("--seed", seed or None),
        ("--duration", stimulus.duration_s),
        ("--pixels-per-degree", stimulus.pixels_per_degree),
    ]
    words = ["attnframe", "run", pipeline, _nearby(stimulus.path)]
    words += [str(word) for option in options if option[1] is not None for word in option]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def settings_between(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    """The values of `--set` that make one spec of another."""
    change = {key: value for key, value in difference(before, after).items() if key not in BOOKKEEPING}
    return list(_flattened(change, ()))


def flow_text(value: Any) -> str:
    """Plain data as one line of YAML."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{flow_text(key)}: {flow_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(flow_text, value)) + "]"
    is_plain = isinstance(value, str) and re.fullmatch(r"\w+", value) and parse_yaml(str(value), "") == value
    return str(value) if is_plain else json.dumps(value, ensure_ascii=False)


def _conditions_table(conditions: Conditions) -> str:
    """`run` takes a start, or any other condition but the target, only from a table."""
    listed = {name: text for name, text in conditions.items() if name not in (TARGET, DURATION)}
    if not (path := KEPT / f"trial-{digest_of(listed)[:8]}.csv").exists():
        write_csv(path, list(listed), [list(listed.values())])
    return str(path)


def difference(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    """The least that, merged over `before`, gives `after`."""
    if before.get("use") != after.get("use"):
        return dict(after)
    change: dict[str, Any] = {key: None for key in before if key not in after}
    for key, value in after.items():
        if value != before.get(key):
            is_nested = isinstance(value, Mapping) and isinstance(before.get(key), Mapping)
            change[key] = difference(before[key], value) if is_nested else value
    return change


def _flattened(change: Any, keys: tuple[str, ...]) -> Iterator[str]:
    is_spelled = isinstance(change, Mapping) and all(re.fullmatch(r"[^\W\d][\w-]*", key) for key in change)
    if not keys or (is_spelled and change and ("use" not in change or len(change) == 1)):
        for key, value in change.items():
            yield from _flattened(value, (*keys, key))
    else:
        yield f"{'.'.join(keys)}={flow_text(change)}"


def _nearby(path: Path) -> str:
    """Short where it lies below the working folder, unless it would then pass for an option or a home folder."""
    short = str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else str(path)
    return str(path) if short.startswith(("-", "~")) else short
