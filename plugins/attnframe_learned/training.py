"""What `attnframe train learned_priority` does: the full network, the quick one, and the sampler on top of the first.

Each full readout is trained with a fifth of the images left out, so every image has a map from a readout that never saw
it. Those maps give the score that is reported, and they are what the sampler learns on: a readout's maps of its own
training images are too good, and would teach the sampler to trust the map too much.
"""

import functools
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np
import torch

from attnframe import Map, Training, UsageError, atomic_write, default_pixels_per_degree, picture_hashes
from attnframe_learned.cues import Grid, Terrain
from attnframe_learned.ensemble import arrays_of, load_into
from attnframe_learned.examples import Example, examples_of
from attnframe_learned.phases import PHASE_ONSETS_S, phase_at
from attnframe_learned.readout import Design
from attnframe_learned.train_ensemble import EnsembleTrainer, pace_of
from attnframe_learned.train_motion import LONGEST_S
from attnframe_learned.train_policy import Jumps, PolicyNetwork, Rests, Terrains, fit_policy, jumps_of, rests_of
from attnframe_learned.watcher import RATE_HZ, lagging
from attnframe_learned.weights_file import PRIORITY, QUICK, SAMPLER, SHIPPED, Weights, read_weights

FULL_DESIGN = Design(members=5, blocks=12, patches=1036, video_patches=340, cells_per_patch=2)
QUICK_DESIGN = Design(members=1, blocks=10, patches=176, video_patches=176, cells_per_patch=4)
SAMPLER_DESIGN = {"degree_share": 1, "lapse": 0.02}
_SAMPLER_EPOCHS = 8


def train(training: Training) -> list[str]:
    examples = examples_of(list(training.datasets))
    stills, videos = ([each for each in examples if each.stimulus.is_video == kind] for kind in (False, True))
    _check(stills, videos, training.from_scratch)
    shipped = {PRIORITY: PRIORITY, QUICK: PRIORITY, SAMPLER: SAMPLER}
    start = {name: read_weights(SHIPPED / name, kind) for name, kind in shipped.items() if not training.from_scratch}

    full = EnsembleTrainer("full", FULL_DESIGN, start.get(PRIORITY), stills, training)
    before = full.held_out_maps() if start else None
    full.train_readouts()
    full.train_motion(videos)
    quick = EnsembleTrainer("quick", QUICK_DESIGN, start.get(QUICK), stills, training)
    quick.train_readouts(guide=full)
    quick.train_motion(videos)
    maps = full.held_out_maps()
    policy = _train_policy(_courses(stills, maps, videos, full), len(examples), start.get(SAMPLER), training)

    stimuli = list(dict.fromkeys(example.stimulus for example in examples))
    fitted_on = frozenset(each.digest for each in stimuli).union(*(each.fitted_on for each in start.values()))
    pictures = picture_hashes(stimuli).union(*(each.fitted_pictures for each in start.values()))
    for name, network, design in (
        (PRIORITY, full.ensemble, FULL_DESIGN._asdict()),
        (QUICK, quick.ensemble, QUICK_DESIGN._asdict()),
        (SAMPLER, policy, SAMPLER_DESIGN),
    ):
        Weights(arrays_of(network), fitted_on, pictures, design).write(training.out / name, shipped[name])
    return [*_scores(stills, maps, before), *_remarks(examples, training), *_write_specs(training)]


def _check(stills: Sequence[Example], videos: Sequence[Example], from_scratch: bool) -> None:
    count = len({example.stimulus.digest for example in stills})
    if count < FULL_DESIGN.members and (count or from_scratch or not videos):
        raise UsageError(
            f"Training needs at least {FULL_DESIGN.members} still images with fixations, and there are {count}. "
            "Videos alone will do, unless it is --from-scratch. Add a --dataset, or try --split all."
        )


Course = tuple[Example, Sequence[Map], Sequence[float]]
"""A stimulus, its maps, and the times from which they stand."""


def _courses(
    stills: Sequence[Example], maps: Sequence[Map], videos: Sequence[Example], full: EnsembleTrainer
) -> Iterator[Course]:
    for example, phases in zip(stills, maps, strict=True):
        yield example, list(phases), list(PHASE_ONSETS_S.values())
    for example in videos:
        seen = full.watched(example)
        moments = (full.ensemble.moment(each.astype(np.float32)) for each in seen["planes"])
        yield example, list(accumulate(moments, functools.partial(lagging, dt=1 / RATE_HZ))), list(seen["times_s"])


def terrains_of(example: Example, maps: Sequence[Map], times_s: Sequence[float], degree_share: float) -> Terrains:
    stimulus = example.stimulus
    per_degree = stimulus.pixels_per_degree or default_pixels_per_degree(stimulus.size)
    grid = Grid(stimulus.size, per_degree, degree_share, stimulus.is_video)
    terrain = functools.cache(lambda index: Terrain(maps[index], grid))
    return lambda time_s: terrain(max(int(np.searchsorted(times_s, time_s, side="right")) - 1, 0))


def _train_policy(courses: Iterator[Course], count: int, start: Weights | None, training: Training) -> PolicyNetwork:
    rng = np.random.default_rng(training.seed)
    torch.manual_seed(training.seed)
    all_jumps, all_rests = [], []
    for example, maps, times_s in training.track(courses, "Reading scanpaths", count):
        terrains = terrains_of(example, maps, times_s, SAMPLER_DESIGN["degree_share"])
        scanpaths = [each[each[:, 2] < LONGEST_S] for each in example.scanpaths if each[1, 2] < LONGEST_S]
        if scanpaths:
            all_jumps += [jumps_of(terrains, scanpaths, rng) for _ in range(example.repeats)]
            all_rests += [rests_of(terrains, scanpaths)] * example.repeats
    jumps = Jumps(*map(torch.cat, zip(*all_jumps, strict=True)))
    rests = Rests(*map(torch.cat, zip(*all_rests, strict=True)))
    network = PolicyNetwork(jumps, rests)
    if start:
        load_into(network, start)
    epochs = training.epochs or _SAMPLER_EPOCHS
    list(
        training.track(
            fit_policy(network, jumps, rests, epochs, rng, pace_of(training)), "Training the sampler", epochs
        )
    )
    return network


def _scores(stills: Sequence[Example], maps: Sequence[Map], before: Sequence[Map] | None) -> Iterator[str]:
    if stills:
        yield "The map, in bits per fixation over uniform, each image scored by the readout that left it out:"
    for name in dict.fromkeys(example.dataset for example in stills):
        own = [index for index, example in enumerate(stills) if example.dataset == name]
        now = np.mean([_bits(stills[index], maps[index]) for index in own])
        then = f" ({np.mean([_bits(stills[i], before[i]) for i in own]):.3f} before training)" if before else ""
        yield f"  {name}, {len(own)} images: {now:.3f}{then}"


def _remarks(examples: Sequence[Example], training: Training) -> Iterator[str]:
    for dataset in training.datasets:
        own = [example.stimulus for example in examples if example.dataset == dataset.name]
        if videos := sum(each.is_video for each in own):
            yield f"{dataset.name}: {videos} videos trained the motion network and the sampler."
        if unused := len(dataset.viewings) - len(own):
            yield f"{dataset.name}: {unused} stimuli were not used, having no fixations."


def _bits(example: Example, densities: Map) -> float:
    x, y, onsets_s, _ = example.fixations.T
    (width, height), (_, rows, columns) = example.stimulus.size, densities.shape
    row, column = (y * rows / height).astype(int), (x * columns / width).astype(int)
    return float(np.log2(densities[list(map(phase_at, onsets_s)), row, column] * rows * columns).mean())


def _write_specs(training: Training) -> Iterator[str]:
    sampler = f"gaze: {{weights: {SAMPLER}}}\n"
    for name, preset, weights, rest in (
        ("wave", "wave-learned", PRIORITY, ""),
        ("sampler", "sampler-learned", PRIORITY, sampler),
        ("fast", "sampler-fast", QUICK, sampler),
    ):
        features = "".join(f"  {phase}: {{weights: {weights}}}\n" for phase in PHASE_ONSETS_S)
        with atomic_write(path := training.out / f"{name}-trained.yaml") as partial:
            partial.write_text(f"extends: {preset}\nfeatures:\n{features}{rest}", encoding="utf-8")
        yield f"Wrote the pipeline {path}"
