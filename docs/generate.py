"""Writes the files that are made from the code: `make generated`."""

import inspect
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import typer
from pydantic import BaseModel

from attnframe import FeatureProducer, Inhibition, Registry
from attnframe.cli import app, catalogue
from attnframe.core.stages import KINDS
from attnframe.datasets.settings import StudySettings
from attnframe.runs.manifest import Manifest
from attnframe.spec.definition import Retina, Saliency, Settings
from attnframe.spec.merging import presets
from attnframe.spec.schema import spec_schema

ROOT = Path(__file__).parents[1]
NOTICE = "<!-- Made from the code by `make generated`. -->"


def generated() -> dict[Path, str]:
    registry = Registry()
    schemas = {"pipeline": spec_schema(registry), "dataset": StudySettings.model_json_schema()}
    schemas["run"] = Manifest.model_json_schema()
    files = {f"schemas/{name}.schema.json": json.dumps(schema, indent=1) for name, schema in schemas.items()}
    files["docs/stages.md"] = "\n\n".join(stages_page(registry))
    files["docs/commands.md"] = "\n\n".join(commands_page())
    return {ROOT / name: f"{text}\n" for name, text in files.items()}


def stages_page(registry: Registry) -> Iterator[str]:
    yield from ("# Presets and stages", NOTICE, "## Presets")
    rows = [
        (f"[`{name}`](../pipelines/{name}.yaml)", catalogue.preset_summary(path)) for name, path in presets().items()
    ]
    yield table(("preset", "what it is"), rows)
    yield "## Keys beside the stages"
    yield parameter_table(Settings, without=("retina", "saliency"))
    shared = {"`retina`": Retina, "`saliency`": Saliency, "`mass.inhibition`": Inhibition}
    for title, model in shared.items():
        yield from (f"### {title}", inspect.cleandoc(model.__doc__ or ""), parameter_table(model))
    for kind, base in KINDS.items():
        yield from (f"## Stages under `{kind}`", inspect.cleandoc(base.__doc__ or "").partition("\n\n")[0])
        if base is FeatureProducer:
            yield from ("Every feature also takes these, applied in this order:", parameter_table(base))
        for stage in registry.stages(kind):
            same = [
                name for name, field in base.model_fields.items() if stage.model_fields[name].default == field.default
            ]
            yield from (f"### `{stage.name}`", inspect.cleandoc(stage.__doc__ or ""))
            yield from filter(None, [parameter_table(stage, without=same)])


def commands_page() -> Iterator[str]:
    yield from ("# Commands", NOTICE)
    yield (
        "The exit status is 0 when all went well, 1 when some inputs failed or the work could not go on, and 2 for "
        "a wrong call, spec or plugin."
    )
    yield from command_sections("attnframe", typer.main.get_command(app))


def command_sections(name: str, command: Any) -> Iterator[str]:
    if hasattr(command, "commands"):
        for word, inner in command.commands.items():
            yield from command_sections(f"{name} {word}", inner)
        return
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    yield f"## `{' '.join([name, *(each.metavar or each.name.upper() for each in arguments)])}`"
    yield inspect.cleandoc(command.help or "")
    rows = []
    for each in command.params:
        written = [each.metavar or each.name.upper()] if each in arguments else [each.opts[0], each.metavar]
        default = "" if each.default is None or isinstance(each.default, bool) else f" Default: `{each.default}`."
        rows.append((f"`{' '.join(filter(None, written))}`", f"{each.help}{default}"))
    yield from filter(None, [table(("argument", "meaning"), rows)])


def parameter_table(model: type[BaseModel], without: Iterable[str] = ()) -> str:
    rows = [
        (f"`{each.name}`", f"`{each.default}`", each.help)
        for each in catalogue.parameters(model)
        if each.name not in without
    ]
    return table(("key", "default", "meaning"), rows)


def table(header: tuple[str, ...], rows: list[Any]) -> str:
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in [header, ["---"] * len(header), *rows])
    return "\n".join(f"| {line} |" for line in lines) if rows else ""


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
