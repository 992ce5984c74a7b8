"""`attnframe demo`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import attnframe
from attnframe.cli import options
from attnframe.cli.run import summarize


def demo(
    pipelines: Annotated[
        list[str] | None, typer.Argument(metavar="[PIPELINE]...", help="Presets or spec files. Unset: wave.")
    ] = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    plugins: options.Plugins = None,
) -> None:
    """Run pipelines on a sample photo, and show them side by side."""
    from attnframe.pictures.canvas import encode, tile
    from attnframe.pictures.sheets import scanpath_panels
    from attnframe.stimuli.samples import sample_photo
    from attnframe.support.files import atomic_write
    from attnframe.support.layout import DEFAULT_PARENT

    loaded = [options.configured(name, plugins) for name in pipelines or ["wave"]]
    folder = out or Path(DEFAULT_PARENT, "demo")
    columns = []
    for pipeline in loaded:
        typer.echo(f"{pipeline.name}: ", nl=False)
        # The demo's own folder holds nothing but demos.
        replace = overwrite or out is None
        done = attnframe.run(pipeline, sample_photo(), folder / pipeline.name, save="maps,animation", overwrite=replace)
        summarize(done)
        typer.echo()
        (result,) = done.results.values()
        columns.append(scanpath_panels(result, f"{pipeline.name}, "))
    panels = [panel for row in zip(*columns, strict=False) for panel in row]
    path = folder / f"{'+'.join(pipeline.name for pipeline in loaded)}.jpg"
    with atomic_write(path) as partial:
        partial.write_bytes(encode(tile(panels, columns=max(2, len(columns))), path.suffix))
    typer.echo(f"Open {path}")
