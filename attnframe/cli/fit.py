"""`attnframe fit`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from attnframe.cli import options
from attnframe.cli.dataset import Root
from attnframe.support.errors import AttnframeError

if TYPE_CHECKING:
    from attnframe.workflows.fit.search import Attempt


def fit(
    pipeline: options.PipelineName,
    dataset: Annotated[str, typer.Option(metavar="NAME|FOLDER", help="A public data set, or a study's folder.")],
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH=LOW:HIGH[:log]",
            help="A key to search, as in potential.drag=1:100:log. Repeatable. Unset: those under `fit` in the spec.",
        ),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The spec to write.")] = Path("fitted.yaml"),
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a different file at --out.")] = False,
    root: Root = None,
    metric: Annotated[
        str, typer.Option(metavar="NAME", help="Any score that `compare` reports.")
    ] = "scanmatch_distance",
    protocol: Annotated[str, typer.Option(metavar="NAME", help="The rules of scoring, as in `compare`.")] = "standard",
    trials: Annotated[int, typer.Option(metavar="N", help="Settings to try. The first is the spec as it is.")] = 60,
    stimuli: Annotated[int, typer.Option(metavar="N", help="The most stimuli to fit on, and to check on.")] = 100,
    human_weight: Annotated[
        float,
        typer.Option(
            metavar="W", help="The cost of straying from the humans' fixation count and saccade amplitude. 0: none."
        ),
    ] = 1.0,
    max_likeness: Annotated[
        float | None, typer.Option(metavar="S", help="Keep the ScanMatch among the model's own observers below this.")
    ] = None,
    observers: options.Observers = None,
    seed: options.Seed = 0,
    pixels_per_degree: options.PixelsPerDegree = None,
    settings: options.Set = None,
    plugins: options.Plugins = None,
    workers: options.Workers = None,
    device: options.Device = "cpu",
    scheduler: options.Scheduler = None,
) -> None:
    """Search a pipeline's numeric parameters on a data set's training split, and write the best as a spec.

    Scores before and after are reported on stimuli that the fit did not see. If it is stopped, the same command
    carries on.
    """
    import attnframe

    with attnframe.Executor(workers, scheduler) as executor:
        outcome = attnframe.fit(
            options.configured(pipeline, plugins, settings),
            dataset,
            vary,
            root=root,
            out=out,
            overwrite=overwrite,
            metric=metric,
            protocol=protocol,
            trials=trials,
            stimuli=stimuli,
            human_weight=human_weight,
            max_likeness=max_likeness,
            observers=observers,
            seed=seed,
            pixels_per_degree=pixels_per_degree,
            device=device,
            executor=executor,
            on_trial=_show,
        )
    typer.echo(f"\n{outcome!r}\nWrote {out}")
    if outcome.failures:
        raise AttnframeError("\n  ".join(["Some stimuli were left out:", *outcome.failures.values()]))


def _show(trial: Attempt) -> None:
    values = " ".join(f"{path}={value:g}" for path, value in trial.values.items()) or "the starting spec"
    if trial.measures:
        score, count, amplitude_deg, likeness = trial.measures
        verdict = (
            f"objective {trial.objective:.4f} (score {score:.4f}, {count:.1f} fixations, "
            f"saccades of {amplitude_deg:.1f}°, likeness {likeness:.2f})"
        )
    else:
        verdict = f"skipped: {trial.skipped}" if trial.skipped else "stopped early, behind the others"
    # Not typer.echo, which would write past the progress bar's hold on the stream.
    print(f"Trial {trial.number}: {values}: {verdict}", flush=True)
