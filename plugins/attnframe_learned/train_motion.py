"""Fits the motion network to where people's gaze is at each moment of a video, by maximum likelihood."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from attnframe import Scanpath, Stimulus
from attnframe_learned.descent import Descent
from attnframe_learned.ensemble import Ensemble
from attnframe_learned.lessons import spread
from attnframe_learned.motion_cues import STILL_PLANES
from attnframe_learned.motion_network import MotionNetwork
from attnframe_learned.watcher import RATE_HZ, Watcher

LONGEST_S = 180.0
"""Only so much of each video is learned from, which bounds the memory."""
_BATCH = 4
_MOMENTS_PER_EPOCH = 24
"""Of each video. Its moments are so alike that a long one teaches little more than a short one."""
_LEARNING_RATE = 2e-2
_WEIGHT_DECAY = 0.1
_BLANK_SHARE = 0.03


class Moments(NamedTuple):
    """Those of one video at which somebody fixates."""

    planes: Tensor
    gaze: Tensor
    """[moment, row, column]: the share of the gaze in each cell."""


def watched(ensemble: Ensemble, video: Stimulus) -> dict[str, np.ndarray]:
    """The times at which a run would compute the map, and the planes then."""
    watcher, times_s, planes = Watcher(ensemble, video.size), [], []
    for rgb, time_s in itertools.takewhile(lambda frame: frame[1] < LONGEST_S, video.frames()):
        if (told := watcher.see(rgb, time_s)) is not None:
            times_s.append(time_s)
            planes.append(told.astype(np.float16))
    return {"times_s": np.array(times_s), "planes": np.stack(planes)}


def moments_of(seen: dict[str, np.ndarray], scanpaths: Sequence[Scanpath], video: Stimulus) -> Moments:
    fixations = np.concatenate(scanpaths)
    # One whose duration was not recorded lasts until the next.
    steps_s = np.concatenate([np.append(np.diff(each[:, 2]), 0) for each in scanpaths])
    ends_s = fixations[:, 2] + np.where(np.isnan(fixations[:, 3]), steps_s, fixations[:, 3])
    cells = seen["planes"].shape[:1:-1]
    under_way = ((fixations[:, 2] < time_s + 1 / RATE_HZ) & (ends_s > time_s) for time_s in seen["times_s"])
    counts = torch.stack([spread(fixations[each], video.size, cells) for each in under_way])
    totals = counts.sum((1, 2), keepdim=True)
    kept = totals.flatten() > 0
    return Moments(torch.from_numpy(seen["planes"])[kept], (counts / totals)[kept].half())


def fit_motion(
    network: MotionNetwork, videos: Sequence[Moments], epochs: int, rng: np.random.Generator, pace: float
) -> Iterator[None]:
    """Trains `network` in place, and yields after each epoch. A step sees several videos, whose shapes may differ."""
    device, steps = network.vote.weight.device, -(-len(videos) * _MOMENTS_PER_EPOCH // _BATCH**2)
    descent = Descent(network, pace * _LEARNING_RATE, _WEIGHT_DECAY, epochs * steps)

    def loss(video: Moments) -> Tensor:
        chosen = rng.integers(len(video.gaze), size=_BATCH)
        planes, gaze = (each[chosen].to(device, torch.float32) for each in video)
        # Just after a cut there is no still's map yet.
        planes[torch.from_numpy(rng.random(_BATCH) < _BLANK_SHARE), : len(STILL_PLANES)] = 0
        if rng.random() < 0.5:
            planes, gaze = planes.flip(3), gaze.flip(2)
        return -(network(planes) * gaze).sum() / _BATCH

    for _ in range(epochs):
        for _ in range(steps):
            descent.step(torch.stack([loss(videos[each]) for each in rng.integers(len(videos), size=_BATCH)]).mean())
        yield
