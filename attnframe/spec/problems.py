"""Pydantic's errors as lines that give the path, the problem and the fix."""

import reprlib
import typing
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import BaseModel, ValidationError

from attnframe.support.errors import suggest


def describe(error: ValidationError, model: type[BaseModel], prefix: str = "") -> list[str]:
    by_path: dict[str, list[str]] = {}
    for each in error.errors(include_url=False):
        # The alternatives of a union appear in the location under names that are not keys.
        keys = [str(key) for key in each["loc"] if not _names_a_type(key) or each["type"] == "extra_forbidden"]
        if each["type"] == "extra_forbidden":
            problem = f"unknown key. {suggest(keys[-1], _keys_beside(model, keys))}"
        elif each["type"] == "missing":
            problem = "missing, and it has no default."
        elif each["type"] == "value_error":
            problem = f"{each['msg'].removeprefix('Value error, ').rstrip('.')}."
        else:
            given = each["input"]
            shown = reprlib.repr(str(given) if isinstance(given, str) else given)
            problem = f"{each['msg'].removeprefix('Input ')}; got {shown}."
        by_path.setdefault(".".join(filter(None, [prefix, *keys])) or "(top)", []).append(problem)
    return [f"{path}: {' Or: '.join(problems)}" for path, problems in by_path.items()]


def _names_a_type(key: str | int) -> bool:
    return isinstance(key, str) and (key.startswith("constrained-") or "[" in key or key in ("int", "float", "str"))


def _keys_beside(model: type[BaseModel], path: Sequence[str]) -> list[str]:
    for key in path[:-1]:
        if key in model.model_fields:
            model = next(_models_in(model.model_fields[key].annotation), model)
    return [field.alias or name for name, field in model.model_fields.items()]


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and not typing.get_args(annotation) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _models_in(argument)
