"""The command line. Commands import what they need when they run, so that help comes at once."""

import atexit
import gc
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from attnframe import __version__
from attnframe.cli import cache, compare, dataset, demo, draw, explore, fit, plugin, rerun, run, specs, train
from attnframe.support.errors import AttnframeError, PluginError, UsageError


class _Commands(TyperGroup):
    """Turns a user's mistake into a message and an exit status."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (AttnframeError, OSError, MemoryError) as error:
            if os.environ.get("ATTNFRAME_DEBUG"):
                raise
            typer.echo(f"Error: {_message(error)}", err=True)
            raise typer.Exit(2 if isinstance(error, UsageError | PluginError) else 1) from error
        except KeyboardInterrupt as error:
            typer.echo("Stopped. The same command carries on from here.", err=True)
            raise typer.Exit(130) from error


def _message(error: BaseException) -> str:
    if isinstance(error, OSError):
        where = f" ({error.filename})" if error.filename else ""
        return f"{error.strerror or error}{where}. Once that is mended, the same command carries on from here."
    if isinstance(error, MemoryError):
        return "Out of memory. Try fewer --workers or --observers, or a smaller retina."
    return f"{error}\n{run.TRACEBACK_HINT}" if isinstance(error, PluginError) and error.__cause__ else str(error)


app = typer.Typer(
    cls=_Commands,
    help="Simulate where people look, and compare models of attention with human gaze.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"attnframe {__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None: ...


app.command()(demo.demo)
app.command()(run.run)
app.command()(explore.explore)
app.command()(compare.compare)
app.command()(draw.draw)
app.command()(rerun.rerun)
app.command()(fit.fit)
app.command()(train.train)
app.command()(specs.validate)
app.command()(specs.show)
app.command("list")(specs.list_all)
app.command()(specs.schema)
app.add_typer(plugin.app, name="plugin")
app.add_typer(dataset.app, name="dataset")
app.add_typer(cache.app, name="cache")


def main() -> None:
    # A name in another script must not end a run on a console that cannot show it.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Imports make a few hundred thousand objects that all stay alive, so looking for garbage among them is wasted, at
    # the start and again at the exit.
    gc.set_threshold(10_000)
    atexit.register(_skip_the_last_collection)
    app(prog_name="attnframe")


def _skip_the_last_collection() -> None:
    # Triton, which PyTorch may load, would print a page about each object that is left.
    if "torch" not in sys.modules:
        gc.freeze()
