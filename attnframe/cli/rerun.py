"""`attnframe rerun`."""

from pathlib import Path
from typing import Annotated

import typer

from attnframe.cli import options
from attnframe.cli.run import exit_on_failures, say


def rerun(
    results: Annotated[Path, typer.Argument(metavar="RESULTS", help="The folder of a run, a sweep or a comparison.")],
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    plugins: Annotated[
        list[Path] | None,
        typer.Option("--plugin", metavar="FILE", help="A plugin that has moved, or that is not on record. Repeatable."),
    ] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Repeat a run or a comparison from its own record.

    It names what has changed since, and then says whether the results are the same. If not, the exit status is 1.
    """
    from attnframe.workflows.rerun import command

    done = command.rerun(
        results,
        out,
        plugins=plugins or (),
        overwrite=overwrite,
        workers=workers,
        scheduler=scheduler,
        announce=typer.echo,
    )
    typer.echo(done.verdict)
    say("Rerun", done.folder)
    exit_on_failures(done.failures, {}, done.succeeded, "the rerun's record lists them")
    raise typer.Exit(0 if done.same else 1)
