"""`attnframe plugin`."""

import keyword
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from attnframe.support.errors import UsageError, suggest

app = typer.Typer(help="Start and check your own plugins.", no_args_is_help=True)

_TEMPLATES = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "__init__.py": "{package}/__init__.py",
    "spec.yaml": "{name}.yaml",
    "test.py": "tests/test_{name}.py",
}


@app.command()
def new(name: Annotated[str, typer.Argument(help="The stage's name, and the new folder's.")]) -> None:
    """Write an installable package with a working mass source, a spec and a test."""
    import jinja2

    from attnframe.registry import Registry

    folder = Path(name)
    stage = folder.name.lower().replace("-", "_").removeprefix("attnframe_")
    if not re.fullmatch(r"[a-z][a-z0-9_]*", stage) or keyword.iskeyword(stage.title()) or stage == "null":
        raise UsageError(f"'{name}' cannot be a name. Use letters, digits, - and _, as in my_source.")
    registry = Registry()
    words = {"name": stage, "package": f"attnframe_{stage}", "cls": f"{stage.title().replace('_', '')}Feature"}
    if stage in (each.name for each in registry.stages()) or words["package"] in registry.versions():
        raise UsageError(f"An installed stage or plugin is already called '{stage}'. Choose another name.")
    if folder.exists():
        raise UsageError(f"{folder} exists. Choose another name, or move it away.")
    templates = jinja2.Environment(loader=jinja2.PackageLoader("attnframe.cli"), keep_trailing_newline=True)
    for template, target in _TEMPLATES.items():
        path = folder / target.format(**words)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(templates.get_template(f"{template}.jinja").render(words), encoding="utf-8")
    typer.echo(f"Wrote {folder}. Edit {folder / words['package'] / '__init__.py'}, and try it:\n")
    typer.echo(f"  pip install -e ./{folder}" if not folder.is_absolute() else f"  pip install -e {folder}")
    typer.echo(f"  attnframe demo {folder / f'{stage}.yaml'}")


@app.command()
def check(
    file: Annotated[Path, typer.Argument(help="A Python file of stages, or the folder that `plugin new` wrote.")],
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="STAGE.KEY=VALUE", help="A parameter to check a stage with. Repeatable."),
    ] = None,
    images: Annotated[
        list[Path] | None,
        typer.Option("--image", metavar="FILE", help="Check on this image, not on the built-in ones. Repeatable."),
    ] = None,
    conditions: Annotated[
        list[str] | None,
        typer.Option("--condition", metavar="NAME=VALUE", help="A condition of the trial to check under. Repeatable."),
    ] = None,
) -> None:
    """Check each stage of a plugin: shapes, values, unchanged inputs, repeatability, and blank and tiny frames."""
    from pydantic import ValidationError

    from attnframe.registry import Registry
    from attnframe.spec import merging
    from attnframe.spec.problems import describe
    from attnframe.testing import stage_problems

    files = [*file.glob("__init__.py"), *file.glob("attnframe_*/__init__.py")] if file.is_dir() else [file]
    stages = {each.name: each for each in Registry(files[:1]).collect("attnframe_stages", installed=False)}
    if not stages:
        raise UsageError(f"{file} announces no stage.")
    parameters: dict[str, Any] = {}
    for text in settings or ():
        parameters = merging.merge(parameters, merging.nest(*merging.parse_setting(text)))
    if unknown := [name for name in parameters if name not in stages]:
        raise UsageError(f"--set: {file} has no stage called '{unknown[0]}'. {suggest(unknown[0], stages)}")

    if malformed := [text for text in conditions or () if "=" not in text]:
        raise UsageError(f"--condition takes NAME=VALUE, as in cue=left, and not '{malformed[0]}'.")
    trial = dict(text.split("=", 1) for text in conditions or ())

    failed = False
    for name, model in stages.items():
        try:
            problems = stage_problems(model.model_validate(parameters.get(name, {})), images or (), trial)
        except ValidationError as error:
            problems = [*describe(error, model, name), f"Give its parameters with --set {name}.KEY=VALUE."]
        typer.echo("\n  ".join([f"{name} ({model.kind}): {'FAILED' if problems else 'ok'}", *problems]))
        failed |= bool(problems)
    if failed:
        raise typer.Exit(1)
