"""The base of every part of a spec."""

from pydantic import BaseModel, ConfigDict


class Parameters(BaseModel):
    """Frozen settings that refuse unknown keys and numbers that are not finite.

    The docstring under a field is its help, in the schema and in the reference.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )
