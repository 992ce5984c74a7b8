"""Descriptions of presets and stages, from their own comments and docstrings."""

import inspect
import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from attnframe.core.stages import KINDS, Stage
from attnframe.registry import Registry
from attnframe.spec.merging import presets


class Parameter(NamedTuple):
    name: str
    default: str
    help: str


def overview(registry: Registry) -> str:
    sections = {"Presets": [(name, preset_summary(path)) for name, path in presets().items()]}
    sections |= {
        f"Stages under '{kind}'": [(stage.name, summary(stage)) for stage in registry.stages(kind)] for kind in KINDS
    }
    lines = []
    for title, rows in sections.items():
        lines += [f"{title}:", *(_entry(name, text) for name, text in rows), ""]
    for title, hook in (("Metrics", "attnframe_metrics"), ("Data sets", "attnframe_datasets")):
        names = (each.name for each in registry.collect(hook))
        lines += [f"{title}:", textwrap.indent(textwrap.fill(", ".join(names), 108), "  "), ""]
    return "\n".join([*lines, "For a stage's parameters: attnframe list STAGE"])


def stage_help(stage: type[Stage]) -> str:
    rows = (_entry(f"{each.name}: {each.default}", each.help, width=30) for each in parameters(stage))
    return "\n".join([f"{stage.name} (under '{stage.kind}')", "", inspect.cleandoc(stage.__doc__ or ""), "", *rows])


def preset_summary(path: Path) -> str:
    """The first line of the comment that opens the file."""
    return path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")


def summary(stage: type) -> str:
    return " ".join(inspect.cleandoc(stage.__doc__ or "").partition("\n\n")[0].split())


def parameters(model: type[BaseModel]) -> Iterator[Parameter]:
    model.model_rebuild()
    for name, field in model.model_fields.items():
        default = to_jsonable_python(field.get_default(call_default_factory=True), fallback=str)
        shown = "(required)" if field.is_required() else json.dumps(default, ensure_ascii=False).replace('"', "")
        yield Parameter(field.alias or name, shown, " ".join((field.description or "").split()))


def _entry(name: str, text: str, width: int = 22) -> str:
    head = f"  {name:<{width - 1}} "
    return textwrap.fill(text, 110, initial_indent=head, subsequent_indent=" " * (width + 2)) or head.rstrip()
