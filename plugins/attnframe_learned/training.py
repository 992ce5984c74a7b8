"""What `attnframe train learned_priority` does.

Each readout is trained with a fifth of the images left out, so every image has a map from a readout that never saw
it. Those maps give the score that is reported, and they are what the sampler learns on: a readout's maps of its own
training images are too good, and would teach the sampler to trust the map too much.
"""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import cast

import numpy as np
import torch

from attnframe import Map, Training, UsageError, atomic_write, digest_of, picture_hashes
from attnframe_learned.cues import Grid, Terrain
from attnframe_learned.ensemble import MEMBERS, load_into, mean_density, members
from attnframe_learned.examples import Example, examples_of, lessons_of
from attnframe_learned.phases import PHASE_ONSETS_S, phase_at
from attnframe_learned.readout import Readout
from attnframe_learned.train_policy import Jumps, PolicyNetwork, Rests, fit_policy, jumps_of, rests_of
from attnframe_learned.train_readout import Lesson, fit_readout
from attnframe_learned.weights_file import PRIORITY, SAMPLER, SHIPPED, Weights, read_weights

EPOCHS = 12
_ADAPTING_PACE = 0.15
"""The learning rate when starting from the shipped weights, as a share of the rate from scratch."""


def train(training: Training) -> list[str]:
    examples = [example for dataset in training.datasets for example in examples_of(dataset)]
    digests = sorted({example.stimulus.digest for example in examples})
    if len(digests) < MEMBERS:
        raise UsageError(
            f"Training needs at least {MEMBERS} still images with fixations, and there are {len(digests)}. "
            "Videos are not used. Add a --dataset, or try --split all."
        )
    # By content, so that two copies of an image are left out together.
    folds = [digests.index(example.stimulus.digest) % MEMBERS for example in examples]
    start = {
        kind: None if training.from_scratch else read_weights(SHIPPED / kind, kind) for kind in (PRIORITY, SAMPLER)
    }
    fitted_on = frozenset(digests).union(*(weights.fitted_on for weights in start.values() if weights))
    pictures = picture_hashes(dict.fromkeys(example.stimulus for example in examples))
    pictures = pictures.union(*(weights.fitted_pictures for weights in start.values() if weights))
    lessons = lessons_of(examples, training)

    torch.manual_seed(training.seed)
    ensemble = members(start[PRIORITY]).to(training.device)
    readouts = cast(Sequence[Readout], ensemble)
    before = None if training.from_scratch else _held_out_maps(readouts, lessons, folds)
    for number, readout in enumerate(readouts):
        seen = [each for each, fold in zip(lessons, folds, strict=True) if fold != number]
        _train_member(readout, number, seen, training)
    maps = _held_out_maps(readouts, lessons, folds)
    policy = _train_policy(examples, maps, start[SAMPLER], training)

    for kind, network in ((PRIORITY, ensemble), (SAMPLER, policy)):
        Weights(_arrays(network), fitted_on, pictures).write(training.out / kind, kind)
    return [*_scores(examples, maps, before, training), *_write_specs(training)]


def _train_member(readout: Readout, number: int, lessons: list[list[Lesson]], training: Training) -> None:
    epochs = training.epochs or EPOCHS
    start = hashlib.sha256()
    for values in (*readout.state_dict().values(), *(versions[0].counts for versions in lessons)):
        start.update(values.cpu().numpy().tobytes())

    def trained() -> dict[str, Map]:
        rng = np.random.default_rng([training.seed, number])
        torch.manual_seed(rng.integers(2**62))
        steps = fit_readout(readout, lessons, epochs, rng, _pace(training), training.bfloat16)
        list(training.track(steps, f"Training readout {number + 1} of {MEMBERS}", epochs))
        return _arrays(readout)

    pictures = [each.key for versions in lessons for each in versions]
    key = digest_of(number, epochs, training.seed, start.hexdigest(), pictures)
    load_into(readout.eval(), Weights(training.store.remember(key, trained), frozenset()))


def _arrays(network: torch.nn.Module) -> dict[str, Map]:
    return {name: values.cpu().numpy() for name, values in network.state_dict().items()}


def _train_policy(examples: list[Example], maps: list[Map], start: Weights | None, training: Training) -> PolicyNetwork:
    rng = np.random.default_rng(training.seed)
    torch.manual_seed(training.seed)
    all_jumps, all_rests = [], []
    for example, phases in training.track(zip(examples, maps, strict=True), "Reading scanpaths", len(examples)):
        grid = Grid(example.stimulus.size)
        terrains = [Terrain(density, grid) for density in phases]
        all_jumps.append(jumps_of(terrains, example.scanpaths, example.stimulus.size, rng))
        all_rests.append(rests_of(terrains, example.scanpaths, example.stimulus.size))
    jumps = Jumps(*map(torch.cat, zip(*all_jumps, strict=True)))
    rests = Rests(*map(torch.cat, zip(*all_rests, strict=True)))
    network = PolicyNetwork(jumps, rests)
    if start:
        load_into(network, start)
    epochs = training.epochs or EPOCHS
    steps = fit_policy(network, jumps, rests, epochs, rng, _pace(training))
    list(training.track(steps, "Training the sampler", epochs))
    return network


def _pace(training: Training) -> float:
    return 1.0 if training.from_scratch else _ADAPTING_PACE


@torch.no_grad()
def _held_out_maps(readouts: Sequence[Readout], lessons: list[list[Lesson]], folds: Sequence[int]) -> list[Map]:
    return [mean_density([each[0].predicted_by(readouts[fold])]) for each, fold in zip(lessons, folds, strict=True)]


def _scores(examples: list[Example], maps: list[Map], before: list[Map] | None, training: Training) -> list[str]:
    lines = ["The map, in bits per fixation over uniform, each image scored by the readout that left it out:"]
    for dataset in training.datasets:
        if own := [index for index, example in enumerate(examples) if example.dataset == dataset.name]:
            now = np.mean([_bits(examples[index], maps[index]) for index in own])
            then = f" ({np.mean([_bits(examples[i], before[i]) for i in own]):.3f} before training)" if before else ""
            lines.append(f"  {dataset.name}, {len(own)} images: {now:.3f}{then}")
        if unused := len(dataset.viewings) - len(own):
            lines.append(f"  {dataset.name}: {unused} not used, being videos or without fixations")
    return lines


def _bits(example: Example, densities: Map) -> float:
    x, y, onsets_s, _ = example.fixations.T
    (width, height), (_, rows, columns) = example.stimulus.size, densities.shape
    row, column = (y * rows / height).astype(int), (x * columns / width).astype(int)
    return float(np.log2(densities[list(map(phase_at, onsets_s)), row, column] * rows * columns).mean())


def _write_specs(training: Training) -> list[str]:
    features = "".join(f"  {phase}: {{weights: {PRIORITY}}}\n" for phase in PHASE_ONSETS_S)
    specs = {"wave": "", "sampler": f"gaze: {{weights: {SAMPLER}}}\n"}
    for name, rest in specs.items():
        with atomic_write(training.out / f"{name}-trained.yaml") as partial:
            partial.write_text(f"extends: {name}-learned\nfeatures:\n{features}{rest}", encoding="utf-8")
    return [f"Wrote the pipeline {training.out / f'{name}-trained.yaml'}" for name in specs]
