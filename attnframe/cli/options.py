"""The options that several commands share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from attnframe.support.errors import UsageError

if TYPE_CHECKING:
    from attnframe.runs.pipeline import Pipeline

PipelineName = Annotated[str, typer.Argument(metavar="PIPELINE", help="A preset's name, or a spec file.")]
Out = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="Where to write. Unset: a folder under ./attnframe-results."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace different results in --out.")]
Observers = Annotated[int | None, typer.Option("--observers", metavar="N", help="Scanpaths for each stimulus.")]
Seed = Annotated[int, typer.Option("--seed", metavar="N", help="The same seed gives the same scanpaths.")]
Duration = Annotated[
    float | None, typer.Option("--duration", metavar="S", help="Seconds of viewing. A longer video is cut there.")
]
PixelsPerDegree = Annotated[
    float | None,
    typer.Option("--pixels-per-degree", metavar="N", help="The viewing geometry. Unset: the long side spans 30°."),
]
Target = Annotated[str | None, typer.Option("--target", metavar="PICTURE|WORDS", help="What the observers search for.")]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="PATH=VALUE", help="Change a key of the spec, as in potential.drag=10. Repeatable."),
]
Plugins = Annotated[
    list[Path] | None, typer.Option("--plugin", metavar="FILE", help="A Python file of stages. Repeatable.")
]
Save = Annotated[
    list[str] | None,
    typer.Option("--save", metavar="WHAT", help="Also write any of gaze,saliency,maps,animation."),
]
Split = Annotated[
    str | None, typer.Option("--split", metavar="NAME", help="train, validation or test. Unset: all stimuli.")
]
NoPictures = Annotated[bool, typer.Option("--no-pictures", help="Leave out the pictures of scanpaths.")]
Workers = Annotated[int | None, typer.Option("--workers", metavar="N", help="Processes. Unset: one for each core.")]
Device = Annotated[str, typer.Option("--device", metavar="D", help="cpu, cuda, cuda:N or mps.")]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster, not on this machine.")
]


def configured(
    name: str,
    plugins: list[Path] | None = None,
    settings: list[str] | None = None,
    observers: int | None = None,
    duration: float | None = None,
) -> Pipeline:
    """A pipeline as the command line describes it. It is validated once, after all the changes."""
    from attnframe.runs.pipeline import load

    return load(name, plugins or (), overrides(settings, observers, duration))


def overrides(
    settings: list[str] | None, observers: int | None = None, duration: float | None = None
) -> list[tuple[str, Any]]:
    from attnframe.spec.merging import parse_setting

    changes = [parse_setting(text) for text in settings or ()]
    return changes + [each for each in (("observers", observers), ("duration_s", duration)) if each[1] is not None]


def parse_sweep(texts: list[str]) -> dict[str, list[Any]]:
    from attnframe.spec.merging import parse_setting

    sweep = {}
    for text in texts:
        path, _, values = (part.strip() for part in text.partition("="))
        if not (path and values) or path in sweep:
            raise UsageError(f"--sweep takes each key once, with its values, as in potential.drag=5,10, not '{text}'.")
        _, sweep[path] = parse_setting(f"{path}=[{values}]")
    return sweep
