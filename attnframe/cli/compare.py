"""`attnframe compare`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

import attnframe
from attnframe.cli import options
from attnframe.cli.dataset import Root
from attnframe.cli.run import exit_on_failures

if TYPE_CHECKING:
    from attnframe.workflows.compare.comparison import Comparison


def compare(
    models: Annotated[
        list[str], typer.Argument(metavar="MODEL...", help="Presets, spec files, or CSV files of fixations.")
    ],
    dataset: Annotated[
        str, typer.Option("--dataset", metavar="NAME|FOLDER", help="A public data set, or a study's folder.")
    ],
    root: Root = None,
    split: Annotated[
        str | None, typer.Option("--split", metavar="NAME", help="train, validation or test. Unset: all stimuli.")
    ] = None,
    protocol: Annotated[
        str, typer.Option("--protocol", metavar="NAME", help="standard, wave-paper or staged-paper.")
    ] = "standard",
    metrics: Annotated[
        list[str] | None,
        typer.Option("--metrics", metavar="NAMES", help="Only these, as in scanmatch,multimatch,nss. Unset: all."),
    ] = None,
    sweep: Annotated[
        list[str] | None,
        typer.Option("--sweep", metavar="PATH=A,B", help="Compare each of these values. Repeat it for a grid."),
    ] = None,
    include_fitted: Annotated[
        bool, typer.Option("--include-fitted", help="Also score the stimuli that a model was fitted on.")
    ] = False,
    by: Annotated[
        list[str] | None,
        typer.Option("--by", metavar="CONDITION", help="Also score each of its groups, and contrast them. Repeatable."),
    ] = None,
    windows: Annotated[
        str | None,
        typer.Option(
            "--windows", metavar="S,S,...", help="The time course's edges, as in 0,0.5,1.5,3. Unset: each 0.5 s."
        ),
    ] = None,
    fit: Annotated[
        bool,
        typer.Option("--fit", help="Fit all models alike, and score each stimulus with a fit that did not see it."),
    ] = False,
    folds: Annotated[
        int | None, typer.Option("--folds", metavar="K", help="With --fit: the parts of the stimuli. Unset: 3.")
    ] = None,
    trials: Annotated[
        int | None, typer.Option("--trials", metavar="N", help="With --fit: settings to try in each fold. Unset: 40.")
    ] = None,
    fit_metric: Annotated[
        str | None, typer.Option("--fit-metric", metavar="NAME", help="With --fit: the aim. Unset: scanmatch_distance.")
    ] = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    observers: options.Observers = None,
    seed: options.Seed = 0,
    duration: options.Duration = None,
    pixels_per_degree: options.PixelsPerDegree = None,
    settings: options.Set = None,
    plugins: options.Plugins = None,
    save: options.Save = None,
    no_pictures: options.NoPictures = False,
    workers: options.Workers = None,
    device: options.Device = "cpu",
    scheduler: options.Scheduler = None,
) -> None:
    """Score models against human gaze, and write a report.

    All models see the same stimuli, with the data set's geometry and viewing time and the same number of observers.
    A model that was already simulated into the output folder is not simulated again.
    """
    from attnframe.spec.merging import parse_setting

    comparison = attnframe.compare(
        models,
        dataset,
        root=root,
        split=split,
        protocol=protocol,
        metrics=metrics,
        sweep=options.parse_sweep(sweep or []),
        include_fitted=include_fitted,
        by=by,
        windows=windows,
        fit=fit,
        folds=folds,
        trials=trials,
        fit_metric=fit_metric,
        out=out,
        overwrite=overwrite,
        overrides=dict(map(parse_setting, settings or ())),
        plugins=plugins or (),
        observers=observers,
        seed=seed,
        duration_s=duration,
        pixels_per_degree=pixels_per_degree,
        save=save or (),
        pictures=not no_pictures,
        device=device,
        workers=workers,
        scheduler=scheduler,
    )
    _summarize(comparison)


def _summarize(comparison: Comparison) -> None:
    """Exits with 1 if any stimulus failed."""
    from attnframe.support.phrases import examples
    from attnframe.workflows.compare.crossfit import FITTED

    typer.echo(f"{comparison}\n")
    if reused := [label for label, count in comparison.reused.items() if count]:
        typer.echo(f"Reused:  {sum(comparison.reused.values())} simulations of {examples(reused, 2)}")
    if any(model.folds for model in comparison.models):
        typer.echo(f"Fitted:  {comparison.folder / FITTED}")
    if comparison.earlier:
        typer.echo(f"Earlier: {comparison.earlier}")
    typer.echo(f"Scores:  {comparison.folder / 'scores.csv'}\nReport:  {comparison.report}")
    exit_on_failures(
        comparison.failures, comparison.tracebacks, len(comparison.stimuli), "they are left out for all models"
    )
