"""`attnframe draw`."""

from pathlib import Path
from typing import Annotated

import typer

from attnframe.cli import options
from attnframe.cli.dataset import Root
from attnframe.cli.run import exit_on_failures, say


def draw(
    source: Annotated[
        str,
        typer.Argument(metavar="STUDY|RESULTS|TABLE", help="A study or data set, a run's folder, or a table of gaze."),
    ],
    stimuli: Annotated[
        Path | None, typer.Option("--stimuli", metavar="DIR", help="Where a table's images and videos are.")
    ] = None,
    kind: Annotated[str, typer.Option("--as", metavar="KIND", help="scanpaths or heatmap.")] = "scanpaths",
    by: Annotated[
        list[str] | None,
        typer.Option(
            "--by", metavar="CONDITION", help="A figure for each of its groups, or each observer. Repeatable."
        ),
    ] = None,
    suffix: Annotated[
        str, typer.Option("--format", metavar="F", help="png, svg or pdf. A video gives a film.")
    ] = "png",
    out: options.Out = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Keep no earlier figure of the same name.")] = False,
    root: Root = None,
    split: options.Split = None,
    pixels_per_degree: options.PixelsPerDegree = None,
    plugins: options.Plugins = None,
    workers: options.Workers = None,
) -> None:
    """Draw people's or a model's gaze over each stimulus, as figures for a paper."""
    from attnframe.workflows.draw import command

    drawn = command.draw(
        source,
        out,
        stimuli=stimuli,
        kind=kind,
        by=by or (),
        format=suffix,
        overwrite=overwrite,
        root=root,
        split=split,
        pixels_per_degree=pixels_per_degree,
        plugins=plugins or (),
        workers=workers,
    )
    for note in drawn.notes:
        typer.echo(note)
    if drawn.earlier:
        say("Earlier", drawn.earlier)
    if drawn.files:
        say("Drawn", drawn.files[0] if len(drawn.files) == 1 else f"{len(drawn.files)} files in {drawn.folder}")
    exit_on_failures(drawn.failures, {}, len(drawn.stimuli), "the others are drawn")
