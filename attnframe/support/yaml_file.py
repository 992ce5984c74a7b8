"""Reads YAML as plain data, within limits and without guesses."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from attnframe.support.errors import SpecError
from attnframe.support.files import decode
from attnframe.support.limits import MAX_SPEC_BYTES, MAX_SPEC_DEPTH, MAX_SPEC_VALUES

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
# YAML 1.1 would read 010 as 8, 1:30 as 90 and 1e5 as text. What does not match here is left to the field's type.
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,30})")
_DECIMAL = re.compile(r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)")


class LocatedText(str):
    """Text that knows the folder of the file that wrote it, in case it turns out to be a path."""

    folder: Path


def read_yaml(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_SPEC_BYTES + 1)
    except OSError as error:
        raise SpecError(f"Cannot read {path}: {error.strerror}.") from error
    if len(content) > MAX_SPEC_BYTES:
        raise SpecError(f"{path} is larger than the limit of {MAX_SPEC_BYTES:,} bytes for a YAML file.")
    text = decode(content)
    if text is None:
        raise SpecError(f"{path} is not a text file.")
    return parse_yaml(text, str(path), path.absolute().parent)


def parse_yaml(text: str, source: str, folder: Path = Path()) -> Any:
    try:
        _check_depth(text)
        node = yaml.compose(text, _LOADER)
        return None if node is None else _build(node, folder, 0, itertools.count())
    except yaml.MarkedYAMLError as error:
        raise SpecError(_describe(error, text, source)) from error
    except yaml.YAMLError as error:
        raise SpecError(f"{source} is not valid YAML: {error}") from error


def _describe(error: yaml.MarkedYAMLError, text: str, source: str) -> str:
    number = error.problem_mark.line if error.problem_mark else 0
    # With the line before, where the cause often lies, and escaped, which shows tabs and no-break spaces.
    lines = "".join(f"\n  {line[:100]!r}" for line in text.splitlines()[max(number - 1, 0) : number + 1])
    hint = " Indent with spaces, not tabs." if re.search(r"^ *\t", text, re.MULTILINE) else ""
    return f"{source}, line {number + 1}: {error.problem}.{hint}{lines}"


def _refuse(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def _check_depth(text: str) -> None:
    """Before composing, which recurses in C."""
    depth = 0
    for event in yaml.parse(text, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_SPEC_DEPTH:
            raise _refuse(f"nested more deeply than the limit of {MAX_SPEC_DEPTH} levels", event.start_mark)


def _build(node: yaml.Node, folder: Path, depth: int, counter: Iterator[int]) -> Any:
    if depth > MAX_SPEC_DEPTH or next(counter) > MAX_SPEC_VALUES:
        limit = f"{MAX_SPEC_VALUES:,} values or {MAX_SPEC_DEPTH} levels"
        raise _refuse(f"expands beyond the limit of {limit}", node.start_mark)
    if not re.fullmatch(r"tag:yaml\.org,2002:(str|seq|map)", node.tag):
        raise _refuse(f"the tag {node.tag} is not allowed, since this file is plain data", node.start_mark)
    if isinstance(node, yaml.ScalarNode):
        return _scalar(node, folder)
    if isinstance(node, yaml.SequenceNode):
        return [_build(item, folder, depth + 1, counter) for item in node.value]
    mapping: dict[str, Any] = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise _refuse("a key must be a plain name", key.start_mark)
        if key.value in mapping:
            raise _refuse(f"the key '{key.value}' stands twice; keep one", key.start_mark)
        mapping[key.value] = _build(value, folder, depth + 1, counter)
    return mapping.pop("<<") | mapping if isinstance(mapping.get("<<"), dict) else mapping


def _scalar(node: yaml.ScalarNode, folder: Path) -> Any:
    if not node.style:
        if node.value.lower() in _WORDS:
            return _WORDS[node.value.lower()]
        if _INTEGER.fullmatch(node.value):
            return int(node.value)
        if _DECIMAL.fullmatch(node.value):
            return float(node.value)
    text = LocatedText(node.value)
    text.folder = folder
    return text
