"""Fits the sampler's networks to human scanpaths, by maximum likelihood."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from attnframe import Scanpath
from attnframe_learned.cues import Grid, History, Terrain, departure, situation, targets
from attnframe_learned.descent import Descent
from attnframe_learned.policy import REST_EDGES_S, jump_scores, rest_scores

_RIVALS = 95
_BATCH = 128
_LEARNING_RATE = 6e-3
_WEIGHT_DECAY = 0.05
_CONTEXT, _FIRST, _SECOND = 48, 48, 32
_MISTIMED_SHARE = 0.15

Terrains = Callable[[float], Terrain]
"""That of each time in the viewing of one stimulus."""


class Jumps(NamedTuple):
    """A row for each human saccade. The cell that it chose comes first, and then rivals drawn at random."""

    departures: Tensor
    targets: Tensor
    log_odds_drawn: Tensor


class Rests(NamedTuple):
    """A row for each human fixation, with the bins that its length can lie in: many if the viewing cut it short."""

    situations: Tensor
    possible: Tensor


class JumpNetwork(nn.Module):
    """The weights of `jump_scores`, and the loss that trains them."""

    def __init__(self, jumps: Jumps) -> None:
        super().__init__()
        self.context = nn.Linear(jumps.departures.shape[1], _CONTEXT)
        self.first = nn.Linear(jumps.targets.shape[2], _FIRST, bias=False)
        self.first_shift = nn.Linear(_CONTEXT, _FIRST)
        self.second = nn.Linear(_FIRST, _SECOND, bias=False)
        self.second_shift = nn.Linear(_CONTEXT, _SECOND)
        self.votes = nn.Linear(_CONTEXT, _SECOND)

    def jump_loss(self, jumps: Jumps) -> Tensor:
        """A softmax over the chosen cell and its rivals, each corrected for its odds of being drawn. This has the
        same optimum as the softmax over all cells (Ma and Collins 2018), at a seventieth of the cost."""
        scores = jump_scores(dict(self.named_parameters()), jumps.departures, jumps.targets.float().mT, torch.relu)
        return -(scores - jumps.log_odds_drawn).log_softmax(1)[:, 0].mean()


class PolicyNetwork(JumpNetwork):
    """With those of `rest_scores`, all the weights of a `Policy`."""

    def __init__(self, jumps: Jumps, rests: Rests) -> None:
        super().__init__(jumps)
        self.rest_hidden = nn.Linear(rests.situations.shape[1], _SECOND)
        self.rest = nn.Linear(_SECOND, len(REST_EDGES_S) - 1)

    def rest_loss(self, rests: Rests) -> Tensor:
        scores = rest_scores(dict(self.named_parameters()), rests.situations, torch.relu)
        return -scores.log_softmax(1).masked_fill(~rests.possible, -torch.inf).logsumexp(1).mean()


def jumps_of(terrain_at: Terrains, scanpaths: Sequence[Scanpath], rng: np.random.Generator) -> Jumps:
    """The saccades on one stimulus."""
    rows = []
    for scanpath in scanpaths:
        told = _mistimed(scanpath, rng) if rng.random() < _MISTIMED_SHARE else scanpath
        for index, history in enumerate(_histories(terrain_at(0).grid, told[:-1]), start=1):
            x, y, onset_s, _ = scanpath[index]
            terrain = terrain_at(onset_s)
            odds, grid = _rival_odds(terrain, history), terrain.grid
            cells = np.concatenate([grid.cell(grid.point(x, y, grid.size)[:, None]), rivals(odds, rng)])
            cues = targets(terrain, history, cells).T.astype(np.float16)
            rows.append((departure(terrain, history, told[index, 2]), cues, np.log(odds[cells])))
    return Jumps(*(torch.from_numpy(np.stack(column)) for column in zip(*rows, strict=True)))


def _mistimed(scanpath: Scanpath, rng: np.random.Generator) -> Scanpath:
    """With times that say little, as those of a study that has no onsets, or breaks fixations into pieces, do."""
    told = scanpath.copy()
    told[1:, 2] = rng.lognormal(math.log(0.25), rng.uniform(0, 1.3), len(told) - 1).cumsum()
    return told


def rivals(odds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Cells drawn evenly by these odds."""
    total = odds.cumsum(dtype=np.float64)
    return total.searchsorted((np.arange(_RIVALS) + rng.random()) * (total[-1] / _RIVALS))


def rests_of(terrain_at: Terrains, scanpaths: Sequence[Scanpath]) -> Rests:
    """The fixations on one stimulus."""
    bins = np.arange(len(REST_EDGES_S) - 1)
    rows = []
    for scanpath in scanpaths:
        lengths_s = [*np.diff(scanpath[:, 2]), np.nan_to_num(scanpath[-1, 3])]
        for index, history in enumerate(_histories(terrain_at(0).grid, scanpath)):
            found = REST_EDGES_S[1:-1].searchsorted(lengths_s[index])
            possible = bins >= found if index == len(scanpath) - 1 else bins == found
            rows.append((situation(terrain_at(scanpath[index, 2]), history), possible))
    return Rests(*(torch.from_numpy(np.stack(column)) for column in zip(*rows, strict=True)))


def _histories(grid: Grid, scanpath: Scanpath) -> Iterator[History]:
    history = History()
    for x, y, onset_s, _ in scanpath:
        history.add(grid.point(x, y, grid.size), onset_s)
        yield history


def _rival_odds(terrain: Terrain, history: History) -> np.ndarray:
    """Rivals teach the most where they are likely: on the priority, and near the gaze."""
    x, y = terrain.grid.centers - history.points[-1][:, None]
    return (terrain.priority + 0.15) * (1 + 30 / (2 + x * x + y * y))


def fit_policy(
    network: PolicyNetwork, jumps: Jumps, rests: Rests, epochs: int, rng: np.random.Generator, pace: float
) -> Iterator[None]:
    """Trains `network` in place, and yields after each epoch."""
    return fit_network(network, [(network.jump_loss, jumps), (network.rest_loss, rests)], epochs, rng, pace)


def fit_network(
    network: nn.Module,
    losses: Sequence[tuple[Callable[[Any], Tensor], Any]],
    epochs: int,
    rng: np.random.Generator,
    pace: float,
) -> Iterator[None]:
    """Each loss has a table of its own, whose rows it sees once in an epoch."""
    batches = -(-len(losses[0][1][0]) // _BATCH)
    descent = Descent(network, pace * _LEARNING_RATE, _WEIGHT_DECAY, epochs * batches)
    for _ in range(epochs):
        orders = (torch.from_numpy(rng.permutation(len(table[0]))).tensor_split(batches) for _, table in losses)
        for picks in zip(*orders, strict=True):
            parts = zip(losses, picks, strict=True)
            descent.step(torch.stack([loss(it._make(each[rows] for each in it)) for (loss, it), rows in parts]).sum())
        yield
