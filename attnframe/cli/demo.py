"""`attnframe demo`."""

from pathlib import Path
from typing import Annotated

import typer

import attnframe
from attnframe.cli import options
from attnframe.cli.run import exit_on_failures, headline, say
from attnframe.support.errors import UsageError


def demo(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PIPELINE]... [PICTURE]",
            help="Presets or spec files, and an image or video of your own. Unset: wave, and a sample photo.",
        ),
    ] = None,
    target: options.Target = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    plugins: options.Plugins = None,
) -> None:
    """Run pipelines on one picture, and show them side by side."""
    from attnframe.pictures.canvas import captioned, encode, tile
    from attnframe.pictures.contact_sheets import scanpath_panels
    from attnframe.stimuli.discovery import SUFFIXES
    from attnframe.stimuli.samples import sample_photo
    from attnframe.support.files import atomic_write
    from attnframe.support.layout import DEFAULT_PARENT, MANIFEST, folder_name

    own = [name for name in names or () if Path(name).suffix.lower() in SUFFIXES]
    if len(own) > 1:
        raise UsageError("demo takes one picture. For several, use: attnframe run wave PICTURE...")
    loaded = [
        options.configured(name, plugins) for name in [name for name in names or () if name not in own] or ["wave"]
    ]
    folder = out or Path(DEFAULT_PARENT, folder_name("-".join(["demo", *(Path(name).stem for name in own)])))
    columns = []
    for pipeline in loaded:
        # The demo's own folder holds nothing but demos.
        replace = overwrite or out is None
        done = attnframe.run(
            pipeline,
            own or sample_photo(),
            folder / pipeline.name,
            target=target,
            save="maps,animation",
            overwrite=replace,
        )
        exit_on_failures(done.failures, done.tracebacks, 0, f"{done.folder / MANIFEST} lists them")
        typer.echo(f"{pipeline.name}: {headline(done)}")
        (result,) = done.results.values()
        if result.stimulus.is_video:
            columns.append([captioned(result.picture(), pipeline.name)])
        else:
            columns.append(scanpath_panels(result, f"{pipeline.name}, "))
    panels = [panel for row in zip(*columns, strict=False) for panel in row]
    path = folder / f"{'+'.join(pipeline.name for pipeline in loaded)}.jpg"
    with atomic_write(path) as partial:
        partial.write_bytes(encode(tile(panels, 1 if result.stimulus.is_video else max(2, len(columns))), path.suffix))
    say("Results", f"{done.folder if len(loaded) == 1 else folder} (fixations, maps and an animation)")
    typer.echo(f"Open {path}")
