"""`attnframe explore`."""

from contextlib import suppress
from typing import Annotated

import typer

from attnframe.cli import options
from attnframe.cli.dataset import Root


def explore(
    pipeline: Annotated[str, typer.Argument(metavar="PIPELINE", help="A preset's name, or a spec file.")] = "wave",
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="[INPUT]...", help="Images, videos and folders. Unset: the data set's, or a sample."),
    ] = None,
    dataset: Annotated[
        str | None, typer.Option("--dataset", metavar="NAME|FOLDER", help="Show these people's gaze too.")
    ] = None,
    root: Root = None,
    split: options.Split = None,
    target: Annotated[
        str | None, typer.Option("--target", metavar="PICTURE|WORDS", help="What the observers search for.")
    ] = None,
    observers: options.Observers = None,
    seed: options.Seed = 0,
    duration: options.Duration = None,
    pixels_per_degree: options.PixelsPerDegree = None,
    settings: options.Set = None,
    plugins: options.Plugins = None,
    port: Annotated[int, typer.Option("--port", metavar="N", help="On this machine. 0: any that is free.")] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Tune a pipeline by hand in the browser, and watch its stages at work."""
    from attnframe.workflows.explore import server

    explorer = server.explore(
        pipeline,
        inputs or (),
        dataset=dataset,
        root=root,
        split=split,
        plugins=plugins or (),
        overrides=options.overrides(settings, observers),
        seed=seed,
        duration_s=duration,
        pixels_per_degree=pixels_per_degree,
        target=target,
        port=port,
        browser=not no_browser,
    )
    with explorer, suppress(KeyboardInterrupt):
        typer.echo(f"Open {explorer.url}\nCtrl-C stops it.")
        explorer.wait()
