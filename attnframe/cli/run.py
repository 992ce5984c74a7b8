"""`attnframe run`."""

from __future__ import annotations

import itertools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import attnframe
from attnframe.cli import options

if TYPE_CHECKING:
    from attnframe.runs.run import Run
    from attnframe.workflows.sweep import Swept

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
    conditions: Annotated[
        Path | None,
        typer.Option("--conditions", metavar="TABLE", help="Trials' conditions for the stages, as in trials.csv."),
    ] = None,
    target: options.Target = None,
    settings: options.Set = None,
    sweep: Annotated[
        list[str] | None,
        typer.Option("--sweep", metavar="PATH=A,B", help="Run each value, with a contact sheet. Repeat for a grid."),
    ] = None,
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
    shared: dict[str, Any] = {
        "seed": seed,
        "duration_s": duration,
        "pixels_per_degree": pixels_per_degree,
        "conditions": conditions,
        "target": target,
        "save": save or (),
        "pictures": not no_pictures,
        "overwrite": overwrite,
        "device": device,
        "workers": workers,
        "scheduler": scheduler,
    }
    if not sweep:
        loaded = options.configured(pipeline, plugins, settings, observers, duration)
        summarize(attnframe.run(loaded, inputs, out, **shared))
        return
    from attnframe.workflows.sweep import sweep as run_sweep

    shared |= {"plugins": plugins or (), "overrides": options.overrides(settings, observers, duration)}
    _summarize_sweep(run_sweep(pipeline, inputs, options.parse_sweep(sweep), out, **shared))


def summarize(done: Run) -> None:
    """Says what was done and where it is, and exits with 1 if anything failed."""
    from attnframe.support.layout import FIXATIONS, MANIFEST, OUTPUT_FOLDERS

    if done.results:
        typer.echo(headline(done))
        if sum(share > 0 for share in done.contributions.values()) > 1:
            say("Mass", ", ".join(f"{name} {share:.0%}" for name, share in done.contributions.items()))
        say("Fixations", done.folder / FIXATIONS)
        for name in OUTPUT_FOLDERS:
            if name in done.outputs:
                title = "Pictures" if name == "scanpaths" else name.replace("_", " ").capitalize()
                say(title, _file_or_folder(done.folder / name))
    _mention_superseded(done)
    exit_on_failures(done.failures, done.tracebacks, len(done.results), f"{done.folder / MANIFEST} lists them")


def headline(done: Run) -> str:
    from attnframe.support.phrases import counted_stimuli

    counts = [len(path) for result in done.results.values() for path in result.scanpaths]
    stimuli = counted_stimuli(len(done.results)) + (f" ({done.reused} already done)" if done.reused else "")
    if len(counts) == 1:
        return f"{stimuli}, 1 scanpath of {counts[0]} fixations"
    return f"{stimuli}, {len(counts)} scanpaths of {sum(counts) / max(len(counts), 1):.1f} fixations on average"


def say(title: str, value: object) -> None:
    typer.echo(f"{title + ':':<12} {value}")


def _file_or_folder(folder: Path) -> Path:
    """The file itself where there is just one, as that is what a user opens next."""
    inside = list(itertools.islice(folder.glob("*"), 2))
    return inside[0] if len(inside) == 1 else folder


def _mention_superseded(done: Run) -> None:
    if done.superseded:
        typer.echo(f"Some files in the folder differed from those made now. They are kept in {done.superseded}.")


def _summarize_sweep(swept: Swept) -> None:
    from attnframe.support.layout import MANIFEST, SHEETS

    failures: dict[str, str] = {}
    tracebacks: dict[str, str] = {}
    for label, done in swept.runs.items():
        typer.echo(f"{label:<{max(map(len, swept.runs))}}  {headline(done)}")
        _mention_superseded(done)
        failures |= {f"{label}: {name}": f"{label}: {message}" for name, message in done.failures.items()}
        tracebacks |= {f"{label}: {name}": text for name, text in done.tracebacks.items()}
    say("Runs", swept.folder)
    if swept.sheets:
        say("Sheets", _file_or_folder(swept.folder / SHEETS))
    succeeded = sum(len(done.results) for done in swept.runs.values())
    exit_on_failures(failures, tracebacks, succeeded, f"each run's {MANIFEST} lists them")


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
