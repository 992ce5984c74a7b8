"""`attnframe cache`."""

import typer

app = typer.Typer(help="The disk cache of networks' maps.", no_args_is_help=True)


@app.command()
def info() -> None:
    """Say where the cache is and how large. ATTNFRAME_CACHE in the environment moves it."""
    from attnframe.engine.features import map_cache

    sizes = [path.stat().st_size for path in map_cache().rglob("[!.]*.npz")]
    typer.echo(f"{map_cache()}: {len(sizes)} maps, {sum(sizes) / 1e6:.1f} MB")


@app.command()
def clear() -> None:
    """Delete the cached maps. Weights and results stay."""
    from attnframe.engine.features import clear_map_cache, map_cache

    clear_map_cache()
    typer.echo(f"Cleared {map_cache()}")
