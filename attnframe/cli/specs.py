"""The commands that describe and check: validate, show, list and schema."""

import json
from typing import Annotated

import typer

from attnframe.cli import options


def validate(pipeline: options.PipelineName, settings: options.Set = None, plugins: options.Plugins = None) -> None:
    """Check a spec, and list every problem with its fix."""
    from attnframe.spec.keys import declares_files

    loaded = options.configured(pipeline, plugins, settings)
    typer.echo(f"{pipeline} is valid: {', '.join(stage.name for stage in loaded.spec.stages)}")
    if unused := [name for name in loaded.spec.features if name not in loaded.spec.weighed_features]:
        typer.echo(f"Not computed, as the mass gives them no weight: {', '.join(unused)}")
    if fresh := [stage.name for stage in loaded.spec.stages if not declares_files(stage)]:
        typer.echo(f"Simulated afresh in each run, as these stages do not define files(view): {', '.join(fresh)}")


def show(pipeline: options.PipelineName, settings: options.Set = None, plugins: options.Plugins = None) -> None:
    """Print a spec with all that it extends and every default filled in."""
    typer.echo(options.configured(pipeline, plugins, settings).to_yaml(), nl=False)


def list_all(
    stage: Annotated[str | None, typer.Argument(metavar="[STAGE]", help="A stage to describe in full.")] = None,
    plugins: options.Plugins = None,
) -> None:
    """List the presets, stages, metrics and data sets, or describe one stage."""
    from attnframe.cli import catalogue
    from attnframe.registry import Registry
    from attnframe.support.errors import UsageError, suggest

    registry = Registry(plugins or ())
    if stage is None:
        typer.echo(catalogue.overview(registry))
    elif named := [each for each in registry.stages() if each.name == stage]:
        typer.echo("\n".join(map(catalogue.stage_help, named)))
    else:
        raise UsageError(f"No stage is called '{stage}'. {suggest(stage, (each.name for each in registry.stages()))}")
    for plugin, reason in registry.broken.items():
        typer.echo(f"Warning: the plugin {plugin} failed to load: {reason}", err=True)


def schema(plugins: options.Plugins = None) -> None:
    """Print the JSON Schema of a spec, for completion and checks in an editor."""
    from attnframe.registry import Registry
    from attnframe.spec.schema import spec_schema

    typer.echo(json.dumps(spec_schema(Registry(plugins or ())), indent=1))
