"""The base of every part of a spec."""

import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, ValidatorFunctionWrapHandler, field_validator


class Parameters(BaseModel):
    """Frozen settings that refuse unknown keys and numbers that are not finite.

    The docstring under a field is its help, in the schema and in the reference.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )

    @field_validator("*", mode="wrap")
    @classmethod
    def _as_written(cls, written: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return _settled(written, validate(written))
        except ValidationError as error:
            # FilePath and DirectoryPath have looked in the working folder.
            if isinstance(written, str) and error.errors()[0]["type"] in ("path_not_file", "path_not_directory"):
                return validate(_settled(written, Path(written)))
            raise


def _settled(written: Any, value: Any) -> Any:
    """Anchors paths at the file that wrote them, and refuses `true` as the number 1."""
    if isinstance(written, bool) and not isinstance(value, bool):
        raise ValueError("expected a number, not true or false")
    if isinstance(value, Path):
        return Path(os.path.abspath(getattr(written, "folder", Path()) / os.path.expanduser(value)))
    if type(value) in (list, tuple) and isinstance(written, list | tuple) and len(written) == len(value):
        return type(value)(map(_settled, written, value, strict=True))
    if type(value) is dict and isinstance(written, dict):
        return {key: _settled(written.get(key), item) for key, item in value.items()}
    return value
