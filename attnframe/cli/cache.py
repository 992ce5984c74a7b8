"""`attnframe cache`."""

import shutil

import typer

app = typer.Typer(help="The disk cache of networks' maps and of fits' trials.", no_args_is_help=True)

_FOLDERS = {"maps": "maps", "fits": "trials of fits"}


@app.command()
def info() -> None:
    """Say where the cache is and how large. ATTNFRAME_CACHE in the environment moves it."""
    from attnframe.support.files import cache_dir

    for folder, what in _FOLDERS.items():
        sizes = [path.stat().st_size for path in (cache_dir() / folder).rglob("[!.]*.npz")]
        typer.echo(f"{cache_dir() / folder}: {len(sizes)} {what}, {sum(sizes) / 1e6:.1f} MB")


@app.command()
def clear() -> None:
    """Delete the cached maps and trials. Weights and results stay."""
    from attnframe.support.files import cache_dir

    for folder in _FOLDERS:
        shutil.rmtree(cache_dir() / folder, ignore_errors=True)
        typer.echo(f"Cleared {cache_dir() / folder}")
