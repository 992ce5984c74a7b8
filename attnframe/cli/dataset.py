"""`attnframe dataset`: list, download, describe and check data sets."""

from pathlib import Path
from typing import Annotated

import typer

from attnframe.cli.options import Plugins
from attnframe.support.errors import AttnframeError, UsageError, suggest

app = typer.Typer(help="List, download, describe and check eye-tracking data sets.", no_args_is_help=True)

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
def formats(plugins: Plugins = None) -> None:
    """Name the trackers' formats that can be read."""
    from attnframe.datasets.exports import export_formats

    for name, description in {each.name: each.description for each in export_formats(plugins or ())}.items():
        typer.echo(f"{name:14} {description}")


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(help="A study's folder, with stimuli/ and the tracker's files.")],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Start afresh, and keep the old file as .bak.")
    ] = False,
    plugins: Plugins = None,
) -> None:
    """Look at a study's files, and write a commented dataset.yaml with what was found and what you must still say."""
    from attnframe.workflows.dataset_init import init_dataset

    draft = init_dataset(folder, overwrite=overwrite, plugins=plugins or ())
    for line in draft.found:
        typer.echo(line)
    for question in draft.questions:
        typer.echo(f"Still to say: {question}")
    typer.echo(
        f"Wrote {draft.path}. {'Complete' if draft.questions else 'Read'} it, and run: attnframe dataset check {folder}"
    )


@app.command()
def check(
    dataset: Annotated[str, typer.Argument(metavar="NAME|FOLDER", help="A public data set, or a study's folder.")],
    root: Root = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the picture goes. Unset: attnframe-results.")
    ] = None,
    plugins: Plugins = None,
) -> None:
    """Say what was read and what was left out for each observer, and draw people's gaze over a few stimuli."""
    from attnframe.workflows.dataset_check import check_dataset

    checked = check_dataset(dataset, root, out=out, plugins=plugins or ())
    typer.echo(str(checked))
    if checked.dataset.failures:
        raise AttnframeError("\n".join(checked.dataset.failures.values()))
