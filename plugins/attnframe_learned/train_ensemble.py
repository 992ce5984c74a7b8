"""Trains the readouts and the motion network of one ensemble, in steps that resume."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from attnframe import Map, Training, code_digest, digest_of
from attnframe_learned.ensemble import Ensemble, arrays_of, load_into, mean_density
from attnframe_learned.examples import Example
from attnframe_learned.lessons import Teacher, Versions
from attnframe_learned.readout import Design, Readout
from attnframe_learned.screenfuls import joined
from attnframe_learned.train_motion import fit_motion, moments_of, watched
from attnframe_learned.train_readout import fit_readout, predicted
from attnframe_learned.watcher import Watcher
from attnframe_learned.weights_file import Weights

EPOCHS = 12
_ADAPTING_PACE = 0.15
_GUIDED_SHARE = 0.7


def pace_of(training: Training) -> float:
    """The learning rate, as a share of the rate from scratch."""
    return 1.0 if training.from_scratch else _ADAPTING_PACE


class EnsembleTrainer:
    def __init__(
        self, name: str, design: Design, start: Weights | None, stills: Sequence[Example], training: Training
    ) -> None:
        self._name, self._stills, self._training = name, stills, training
        torch.manual_seed(training.seed)
        ensemble = Ensemble(design).eval()
        self.ensemble = (load_into(ensemble, start) if start else ensemble).to(training.device)
        self._readouts = cast(Sequence[Readout], self.ensemble.readouts)
        # By content, so that two copies of an image are left out together.
        digests = {digest: rank for rank, digest in enumerate(sorted({each.stimulus.digest for each in stills}))}
        self._folds = [digests[each.stimulus.digest] % design.members for each in stills]
        teacher = Teacher(design, training)
        shown = training.track(stills, f"Reading images for the {name} network", len(stills))
        self._lessons = [teacher.lessons(example) for example in shown]

    @torch.no_grad()
    def held_out_maps(self) -> list[Map]:
        """Of each still, by the readout that leaves it out."""
        return [
            joined([self._density(each, [self._readouts[fold]]) for each in screenfuls], example.stimulus.size)
            for example, screenfuls, fold in zip(self._stills, self._lessons, self._folds, strict=True)
        ]

    def train_readouts(self, guide: EnsembleTrainer | None = None) -> None:
        """A `guide`'s maps stand in for part of the fixations. A lone readout leaves nothing out."""
        lessons = self._guided_by(guide) if guide else self._lessons
        for number, readout in enumerate(self._readouts):
            if pictures := [
                versions
                for example, screenfuls, fold in zip(self._stills, lessons, self._folds, strict=True)
                if fold != number or len(self._readouts) == 1
                for versions in screenfuls * example.repeats
            ]:
                self._train_readout(readout, number, pictures)

    def train_motion(self, videos: Sequence[Example]) -> None:
        shown = self._training.track(videos, f"Watching videos with the {self._name} network", len(videos))
        found = [moments_of(self.watched(each), each.scanpaths, each.stimulus) for each in shown]
        if moments := [each for each in found if len(each.gaze)]:
            network, pace = self.ensemble.motion, pace_of(self._training)
            taught = [tensor for each in moments for tensor in each]
            self._fit(network, "motion", 0, taught, [], partial(fit_motion, network, moments, pace=pace))

    def watched(self, example: Example) -> dict[str, np.ndarray]:
        readouts = _digest(self.ensemble.readouts.state_dict().values())
        key = digest_of(code_digest(Watcher), example.stimulus.digest, example.stimulus.duration_s, readouts)
        return self._training.store.remember(key, lambda: watched(self.ensemble, example.stimulus))

    @torch.no_grad()
    def _guided_by(self, guide: EnsembleTrainer) -> list[list[Versions]]:
        def guided(own: Versions, theirs: Versions) -> Versions:
            densities = guide._density(theirs, guide._readouts)
            return [each.guided_by(densities, _GUIDED_SHARE) for each in own]

        return [list(map(guided, *pair, strict=True)) for pair in zip(self._lessons, guide._lessons, strict=True)]

    def _density(self, versions: Versions, readouts: Sequence[Readout]) -> Map:
        return mean_density(torch.cat([predicted(readout, versions[:1]) for readout in readouts]))

    def _train_readout(self, readout: Readout, number: int, pictures: Sequence[Versions]) -> None:
        fit = partial(fit_readout, readout, pictures, pace=pace_of(self._training), bfloat16=self._training.bfloat16)
        taught, keys = [each[0].counts for each in pictures], [each.key for versions in pictures for each in versions]
        what = f"readout {number + 1} of {len(self._readouts)}"
        self._fit(readout, what, number, taught, keys, fit)

    def _fit(
        self,
        network: nn.Module,
        what: str,
        number: int,
        taught: Sequence[Tensor],
        keys: Sequence[str],
        fit: Callable[[int, np.random.Generator], Iterator[None]],
    ) -> None:
        training, epochs = self._training, self._training.epochs or EPOCHS

        def trained() -> dict[str, Map]:
            rng = np.random.default_rng([training.seed, number])
            torch.manual_seed(rng.integers(2**62))
            list(training.track(fit(epochs, rng), f"Training the {self._name} network: {what}", epochs))
            return arrays_of(network)

        key = digest_of(what, epochs, training.seed, _digest([*network.state_dict().values(), *taught]), keys)
        load_into(network, Weights(training.store.remember(key, trained)))


def _digest(tensors: Iterable[Tensor]) -> str:
    digest = hashlib.sha256()
    for values in tensors:
        digest.update(values.cpu().numpy().tobytes())
    return digest.hexdigest()
