"""Reads YAML as plain data, within limits and without guesses."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import yaml

from attnframe.support.errors import SpecError
from attnframe.support.files import decode
from attnframe.support.limits import MAX_SPEC_BYTES, MAX_SPEC_DEPTH, MAX_SPEC_VALUES

# YAML 1.1 would read 010 as 8, 1:30 as 90 and 1e5 as text. What does not match here is left to the field's type.
_SCALARS = {
    "null": r"(?i:|~|null)",
    "bool": r"(?i:true|false)",
    "int": r"[-+]?(0|[1-9][0-9]{0,30})",
    "float": r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)",
}


class LocatedText(str):
    """Text that knows the folder of the file that wrote it, in case it turns out to be a path."""

    folder: Path


class _PlainLoader(yaml.CSafeLoader):
    """Keys are text, and none stands twice."""

    yaml_implicit_resolvers: ClassVar = {  # type: ignore[misc]
        None: [(f"tag:yaml.org,2002:{kind}", re.compile(f"(?:{form})$")) for kind, form in _SCALARS.items()]
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _refuse("a key must be a plain name", key.start_mark)
            if key.value in mapping:
                raise _refuse(f"the key '{key.value}' stands twice; keep one", key.start_mark)
            mapping[key.value] = self.construct_object(value, deep)
        return mapping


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
        _check_events(text)
        return _expanded(yaml.load(text, _PlainLoader), folder, 0, itertools.count())
    except yaml.MarkedYAMLError as error:
        raise SpecError(_describe(error, text, source)) from error
    except (yaml.YAMLError, OverflowError) as error:
        raise SpecError(f"{source} cannot be read: {error}") from error


def _describe(error: yaml.MarkedYAMLError, text: str, source: str) -> str:
    number = error.problem_mark.line if error.problem_mark else 0
    # With the line before, where the cause often lies, and escaped, which shows tabs and no-break spaces.
    lines = "".join(f"\n  {line[:100]!r}" for line in text.splitlines()[max(number - 1, 0) : number + 1])
    hint = " Indent with spaces, not tabs." if re.search(r"^ *\t", text, re.MULTILINE) else ""
    return f"{source}, line {number + 1}: {error.problem}.{hint}{lines}"


def _refuse(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def _check_events(text: str) -> None:
    """Before loading, which recurses in C."""
    depth = 0
    for event in yaml.parse(text, _PlainLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_SPEC_DEPTH:
            raise _refuse(f"nested more deeply than the limit of {MAX_SPEC_DEPTH} levels", event.start_mark)
        if (tag := getattr(event, "tag", None)) and not re.fullmatch(r"tag:yaml\.org,2002:(str|seq|map)", tag):
            raise _refuse(f"the tag {tag} is not allowed, since this file is plain data", event.start_mark)


def _expanded(value: Any, folder: Path, depth: int, counter: Iterator[int]) -> Any:
    """With each alias written out, and all text located."""
    if depth > MAX_SPEC_DEPTH or next(counter) > MAX_SPEC_VALUES:
        raise OverflowError(f"it expands beyond the limit of {MAX_SPEC_VALUES:,} values or {MAX_SPEC_DEPTH} levels.")
    if isinstance(value, list):
        return [_expanded(item, folder, depth + 1, counter) for item in value]
    if isinstance(value, dict):
        mapping = {key: _expanded(item, folder, depth + 1, counter) for key, item in value.items()}
        return mapping.pop("<<") | mapping if isinstance(mapping.get("<<"), dict) else mapping
    if isinstance(value, str):
        value = LocatedText(value)
        value.folder = folder
    return value
