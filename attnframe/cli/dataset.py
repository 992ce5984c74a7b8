"""`attnframe dataset`: list, download and check data sets."""

from pathlib import Path
from typing import Annotated

import typer

from attnframe.cli.options import Plugins
from attnframe.support.errors import AttnframeError, UsageError, suggest

app = typer.Typer(help="List, download and check eye-tracking data sets.", no_args_is_help=True)

Root = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="A public data set's folder. Unset: where `dataset fetch` puts it."),
]


@app.command("list")
def list_datasets(plugins: Plugins = None) -> None:
    """Name the public data sets that can be read."""
    from attnframe.datasets.loading import readers

    for name, reader in readers(plugins or ()).items():
        typer.echo(f"{name:10} {reader.description}")


@app.command()
def fetch(
    name: Annotated[str, typer.Argument(help="A name from `attnframe dataset list`.")],
    root: Root = None,
    plugins: Plugins = None,
) -> None:
    """Download and verify a public data set, or say how to get it. Files that are already there are kept."""
    from attnframe.datasets import fetching
    from attnframe.datasets.loading import default_root, readers

    known = readers(plugins or ())
    if name not in known:
        raise UsageError(f"No data set is called '{name}'. {suggest(name, known)}")
    reader, folder = known[name], root or default_root(name)
    if not reader.downloads():
        raise AttnframeError(f"{name} has no direct address. {reader.by_hand}")
    fetched = fetching.fetch(reader, folder)
    typer.echo(f"{folder}: {len(reader.downloads())} files verified, of which {fetched} were downloaded now.")
    if reader.by_hand:
        typer.echo(f"The rest has no direct address. {reader.by_hand}")


@app.command()
def check(
    dataset: Annotated[str, typer.Argument(metavar="NAME|FOLDER", help="A public data set, or a study's folder.")],
    root: Root = None,
    plugins: Plugins = None,
) -> None:
    """Read a data set, and show what it holds and what was left out or assumed."""
    import numpy as np

    from attnframe.datasets import load_dataset
    from attnframe.datasets.splits import SPLITS

    loaded = load_dataset(dataset, root, plugins=plugins or ())
    splits = [viewing.split for viewing in loaded.viewings]
    trials = [trial for viewing in loaded.viewings for trial in viewing.trials]
    fixations = np.concatenate([np.empty((0, 4)), *(trial.scanpath for trial in trials)])
    typer.echo(f"{len(splits)} stimuli: " + ", ".join(f"{splits.count(split)} for {split}" for split in SPLITS))
    observers = len({trial.observer for trial in trials})
    typer.echo(f"{observers} observers, {len(trials)} trials, {len(fixations)} fixations")
    for column, values in zip(("x", "y", "onset_s", "duration_s"), fixations.T, strict=True):
        if not np.isnan(values).all():
            low, median, high = np.nanquantile(values, [0, 0.5, 1])
            typer.echo(f"{column}: from {low:g} to {high:g}, median {median:g}")
    for note in loaded.notes:
        typer.echo(note)
    if loaded.failures:
        raise AttnframeError("\n".join(loaded.failures.values()))
