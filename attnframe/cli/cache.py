"""`attnframe cache`."""

import typer

app = typer.Typer(help="The disk cache of networks' maps and of fits' trials.", no_args_is_help=True)


@app.command()
def info() -> None:
    """Say where the cache is and how large. ATTNFRAME_CACHE in the environment moves it."""
    from attnframe.support.store import CACHES, Store

    for name, what in CACHES.items():
        store = Store.cache(name)
        sizes = [path.stat().st_size for path in store.entries()]
        typer.echo(f"{store.folder}: {len(sizes)} {what}, {sum(sizes) / 1e6:.1f} MB")


@app.command()
def clear() -> None:
    """Delete what attnframe has cached. Weights, results and any files of your own stay."""
    from attnframe.support.store import CACHES, Store

    for store in map(Store.cache, CACHES):
        store.clear()
        typer.echo(f"Cleared {store.folder}")
