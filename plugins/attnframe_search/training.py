"""What `attnframe train search` does: fits the searcher's networks to people's saccades, by maximum likelihood."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from attnframe import (
    FeatureProducer,
    Frame,
    Scanpath,
    Training,
    UsageError,
    View,
    Viewing,
    atomic_write,
    code_digest,
    digest_of,
    file_digest,
    load,
    picture_hashes,
    target_picture,
    torch_threads,
)
from attnframe.datasets import by_target, found_at
from attnframe_learned.ensemble import load_into
from attnframe_learned.train_policy import JumpNetwork, Jumps, fit_network, rivals
from attnframe_learned.weights_file import Weights, read_weights
from attnframe_search.cues import CELL_PLACE, GAZE_PLACE, Ground, situation, targets
from attnframe_search.evidence import MATCH, PRIORITY
from attnframe_search.weights import OWN_WEIGHTS, SEARCHER

MEMBERS, EPOCHS = 3, 5
_ADAPTING_PACE = 0.2


def train(searcher: FeatureProducer, training: Training) -> list[str]:
    searches = [
        (viewing, scanpaths)
        for dataset in training.datasets
        for viewing in by_target(dataset)
        if "target" in viewing.stimulus.conditions and not viewing.stimulus.is_video
        if (scanpaths := list(_until_found(viewing, dataset.starts_at_center)))
    ]
    if not searches:
        raise UsageError(
            "Training needs still images with fixations and a target. Give the study a trials.csv with a column "
            "`target`, or try --split all."
        )
    rng, pipeline = np.random.default_rng(training.seed), load("search")
    tables = []
    for viewing, scanpaths in training.track(searches, "Reading searches", len(searches)):
        view = pipeline.view(viewing.stimulus, training.device)
        tables.append(_jumps(_ground(searcher, viewing, view, training), scanpaths, view, rng))
    jumps = Jumps(*map(torch.cat, zip(*tables, strict=True)))

    start = None if training.from_scratch else read_weights(OWN_WEIGHTS, SEARCHER)
    members = [_member(number, jumps, start, training) for number in range(MEMBERS)]
    stimuli = [viewing.stimulus for viewing, _ in searches]
    Weights(
        {name: np.stack([each[name] for each in members]) for name in members[0]},
        frozenset(each.digest for each in stimuli).union(start.fitted_on if start else ()),
        picture_hashes(stimuli).union(start.fitted_pictures if start else ()),
    ).write(training.out / SEARCHER, SEARCHER)
    spec = _write_spec(training.out, [each for _, scanpaths in searches for each in scanpaths])
    return [f"Trained on {len(jumps.departures)} saccades for {len(searches)} targets.", f"Wrote the pipeline {spec}"]


def _until_found(viewing: Viewing, has_start: bool) -> Iterator[Scanpath]:
    """From the start to one fixation past the finding, from which the searcher learns to stay."""
    for trial in viewing.trials:
        scanpath = trial.scanpath
        if not has_start:
            center = np.subtract(viewing.stimulus.size, 1) / 2
            start = [float(trial.conditions.get(f"start_{axis}", at)) for axis, at in zip("xy", center, strict=True)]
            scanpath = np.vstack([[*start, 0, np.nan], scanpath])
        if len(scanpath) > 1:
            yield scanpath if (found := found_at(viewing, scanpath)) is None else scanpath[: found + 2]


def _ground(searcher: FeatureProducer, viewing: Viewing, view: View, training: Training) -> Ground:
    stimulus, picture = viewing.stimulus, target_picture(view.conditions)
    target = file_digest(picture) if picture else view.conditions["target"]
    networks = [file_digest(path) for path in searcher.files(view) or () if path != OWN_WEIGHTS]
    key = digest_of(code_digest(type(searcher)), networks, stimulus.digest, target, view.pixels_per_degree, view.device)
    return Ground(training.store.remember(key, lambda: searcher.prepare(Frame(stimulus.picture, view)))["planes"], view)


def _jumps(ground: Ground, scanpaths: Sequence[Scanpath], view: View, rng: np.random.Generator) -> Jumps:
    likely = np.exp(2 * ground.planes[PRIORITY]) + 0.5 + 5 * ground.planes[MATCH]
    rows = []
    for scanpath in scanpaths:
        points = ground.points(scanpath, view.size)
        for index in range(1, len(scanpath)):
            history = points[:, :index]
            # Rivals teach the most where they are likely, and near the gaze.
            odds = likely * (1 + 30 / (2 + np.square(ground.centers - history[:, -1:]).sum(axis=0)))
            cells = np.concatenate([ground.cells(points[:, index, None]), rivals(odds, rng)])
            cues = targets(ground, history, cells).T.astype(np.float16)
            rows.append((situation(ground, history), cues, np.log(odds[cells])))
    return Jumps(*(torch.from_numpy(np.stack(column)) for column in zip(*rows, strict=True)))


def _member(number: int, jumps: Jumps, start: Weights | None, training: Training) -> dict[str, np.ndarray]:
    rng, epochs = np.random.default_rng([training.seed, number]), training.epochs or EPOCHS
    torch.manual_seed(rng.integers(2**62))
    network = JumpNetwork(jumps)
    if start:
        load_into(network, Weights({name: values[number] for name, values in start.arrays.items()}))
    steps = fit_network(
        network, [(lambda some: network.jump_loss(_shaken(some)), jumps)], epochs, rng, _ADAPTING_PACE if start else 1.0
    )
    with torch_threads():
        list(training.track(steps, f"Training network {number + 1} of {MEMBERS}", epochs))
    return {name: values.numpy() for name, values in network.state_dict().items()}


def _shaken(jumps: Jumps) -> Jumps:
    """With noise on the cues of place, by which a network would otherwise know each picture's target by heart."""
    count, cues, departures = len(jumps.targets), jumps.targets.float(), jumps.departures.clone()
    cues[..., CELL_PLACE] += 0.3 * torch.randn(count, 1, CELL_PLACE.stop - CELL_PLACE.start)
    departures[:, GAZE_PLACE] += 0.2 * torch.randn(count, 2)
    return Jumps(departures, cues, jumps.log_odds_drawn)


def _write_spec(out: Path, scanpaths: Sequence[Scanpath]) -> Path:
    """With the study's own durations, where it has them."""
    text = f"extends: search\nfeatures:\n  search: {{weights: {SEARCHER}}}\n"
    inner = np.concatenate([np.column_stack([each[1:-1, 3], np.diff(each[1:, 2])]) for each in scanpaths])
    durations_s, steps_s = inner[inner[:, 0] > 0].T
    if len(durations_s) > 1:
        logs, saccade_s = np.log(durations_s), max(np.median(steps_s - durations_s), 0)
        timing = f"median_duration_s: {np.exp(logs.mean()):.3g}, duration_spread: {logs.std():.3f}"
        text += f"gaze: {{{timing}, saccade_s: {saccade_s:.3f}}}\n"
    with atomic_write(path := out / "search-trained.yaml") as partial:
        partial.write_text(text, encoding="utf-8")
    return path
