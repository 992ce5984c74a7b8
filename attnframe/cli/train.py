"""`attnframe train`"""

from pathlib import Path
from typing import Annotated

import typer

from attnframe.cli import options
from attnframe.support.errors import UsageError, suggest


def train(
    stage: Annotated[str, typer.Argument(metavar="STAGE", help="A stage that can learn, such as learned_priority.")],
    datasets: Annotated[
        list[str], typer.Option("--dataset", metavar="NAME|FOLDER", help="A data set or a study folder. Repeatable.")
    ],
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="Where to write the weights and their specs.")],
    roots: Annotated[
        list[Path] | None,
        typer.Option("--root", metavar="DIR", help="Where a named data set lies. One for each, in the same order."),
    ] = None,
    split: Annotated[str, typer.Option("--split", metavar="NAME", help="train, validation, test or all.")] = "train",
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Start from random weights. It takes hundreds of images.")
    ] = False,
    epochs: Annotated[
        int | None, typer.Option("--epochs", metavar="N", min=1, help="Passes over the images. Unset: the stage's own.")
    ] = None,
    bfloat16: Annotated[
        bool, typer.Option("--bfloat16", help="Twice as fast on hardware with bfloat16, and far slower on any other.")
    ] = False,
    keep_scratch: Annotated[
        bool, typer.Option("--keep-scratch", help="Keep the intermediate files in --out, to train again sooner.")
    ] = False,
    seed: Annotated[int, typer.Option("--seed", metavar="N", min=0, help="For the starting weights and order.")] = 0,
    overwrite: options.Overwrite = False,
    device: options.Device = "cpu",
    plugins: options.Plugins = None,
) -> None:
    """Train a stage's weights on human gaze, and write specs that use them."""
    from attnframe.datasets.loading import load_dataset, readers
    from attnframe.registry import Registry
    from attnframe.support.devices import check_device
    from attnframe.workflows.train import Trainable, Training, claimed

    stages = Registry(plugins or ()).stages()
    trainable = {each.name: each for each in stages if issubclass(each, Trainable)}
    if stage not in trainable:
        raise UsageError(f"No stage called '{stage}' can be trained. {suggest(stage, trainable)}")
    check_device(device)
    named = [name for name in datasets if name in readers(plugins or ())]
    if roots and len(roots) != len(named):
        raise UsageError(f"Give one --root for each named data set ({', '.join(named) or 'none'}), not {len(roots)}.")

    root_of = dict(zip(named, roots or (), strict=False))
    chosen = None if split == "all" else split
    loaded = [load_dataset(name, root_of.get(name), chosen, plugins=plugins or ()) for name in dict.fromkeys(datasets)]
    for dataset in loaded:
        for note in dataset.notes:
            typer.echo(f"{dataset.name}: {note}")
    with claimed(out, overwrite, keep_scratch) as scratch:
        training = Training(loaded, out, scratch, from_scratch, epochs, seed, device, bfloat16)
        typer.echo("\n".join(trainable[stage].train(training)))
    if any(dataset.failures for dataset in loaded):
        raise typer.Exit(1)
