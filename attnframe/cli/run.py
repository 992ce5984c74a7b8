"""`attnframe run`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

import typer

import attnframe
from attnframe.cli import options

if TYPE_CHECKING:
    from attnframe.runs.run import Run

TRACEBACK_HINT = "For the traceback, run it again with ATTNFRAME_DEBUG=1 in the environment."
_FAILURES_SHOWN = 20


def run(
    pipeline: options.PipelineName,
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT...", help="Images, videos and folders of them.")],
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    observers: options.Observers = None,
    seed: options.Seed = 0,
    duration: options.Duration = None,
    pixels_per_degree: options.PixelsPerDegree = None,
    settings: options.Set = None,
    plugins: options.Plugins = None,
    save: options.Save = None,
    no_pictures: options.NoPictures = False,
    workers: options.Workers = None,
    device: options.Device = "cpu",
    scheduler: options.Scheduler = None,
) -> None:
    """Simulate scanpaths on images and videos.

    The same command again carries on: it simulates only what is missing or has changed.
    """
    done = attnframe.run(
        options.configured(pipeline, plugins, settings, observers, duration),
        inputs,
        out,
        seed=seed,
        duration_s=duration,
        pixels_per_degree=pixels_per_degree,
        save=save or (),
        pictures=not no_pictures,
        overwrite=overwrite,
        device=device,
        workers=workers,
        scheduler=scheduler,
    )
    summarize(done)


def summarize(done: Run) -> None:
    """Says what was done and where it is, and exits with 1 if anything failed."""
    from attnframe.support.layout import FIXATIONS, MANIFEST, OUTPUT_FOLDERS

    if done.results:
        counts = [len(path) for result in done.results.values() for path in result.scanpaths]
        stimuli = "1 stimulus" if len(done.results) == 1 else f"{len(done.results)} stimuli"
        reused = f" ({done.reused} already done)" if done.reused else ""
        typer.echo(
            f"{stimuli}{reused}, {len(counts)} scanpaths of {sum(counts) / len(counts):.1f} fixations on average"
        )
        if sum(share > 0 for share in done.contributions.values()) > 1:
            typer.echo("Mass:        " + ", ".join(f"{name} {share:.0%}" for name, share in done.contributions.items()))
        typer.echo(f"Fixations:   {done.folder / FIXATIONS}")
        for name in OUTPUT_FOLDERS:
            if name in done.outputs:
                title = "Pictures" if name == "scanpaths" else name.replace("_", " ").capitalize()
                typer.echo(f"{title + ':':<13}{done.folder / name}")
    if done.superseded:
        typer.echo(f"Some files in the folder differed from those made now. They are kept in {done.superseded}.")
    exit_on_failures(done.failures, done.tracebacks, len(done.results), f"{done.folder / MANIFEST} lists them")


def exit_on_failures(failures: Mapping[str, str], tracebacks: Mapping[str, str], succeeded: int, where: str) -> None:
    if not failures:
        return
    debugging = os.environ.get("ATTNFRAME_DEBUG")
    for name, message in list(failures.items())[:_FAILURES_SHOWN]:
        typer.echo(f"Failed: {message}" + (f"\n{tracebacks.get(name, '')}" if debugging else ""), err=True)
    typer.echo(f"{len(failures)} of {len(failures) + succeeded} failed; {where}.", err=True)
    if not debugging and any("PluginError" in text for text in tracebacks.values()):
        typer.echo(TRACEBACK_HINT, err=True)
    raise typer.Exit(1)
