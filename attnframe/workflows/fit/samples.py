"""The stimuli that a fit learns from, and those that it is judged on."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from attnframe.datasets.dataset import Dataset, Viewing
from attnframe.datasets.splits import TRAIN, VALIDATION
from attnframe.datasets.tasks import by_target
from attnframe.evaluation.seen import Seen
from attnframe.support.errors import InputError, UsageError
from attnframe.support.files import digest_of

# Where a data set has no validation stimulus to offer, one training stimulus in this many stands in.
STAND_IN_ONE_IN = 5


@dataclass
class Samples:
    """The test split is in neither part: it stays for the user's final figures."""

    training: list[Viewing] = field(default_factory=list)
    held_out: list[Viewing] = field(default_factory=list)
    """What they show is not among `training`, nor among what the pipeline was fitted on before."""
    notes: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)

    @classmethod
    def draw(cls, dataset: Dataset, seen: Seen, most: int) -> Samples:
        samples = cls(notes=list(dataset.notes), failures=dict(dataset.failures))
        viewings = shuffled(each for each in by_target(dataset) if each.trials)
        train, validation = ([each for each in viewings if each.split == split] for split in (TRAIN, VALIDATION))

        samples.training = samples._readable(train, most)
        known = seen | seen_in(samples.training)
        samples.held_out = samples._readable((each for each in validation if each.stimulus not in known), most)
        if not samples.held_out:
            samples._hold_out_of_training(train, seen, most)
        if not samples.training:
            raise UsageError(f"{dataset.name} has no readable stimulus with human fixations in its training split.")
        if len(samples.training) == most < len(train):
            samples.notes.append(f"The fit used {most} of {len(train)} training stimuli. --stimuli changes that.")
        return samples

    def _hold_out_of_training(self, train: list[Viewing], seen: Seen, most: int) -> None:
        wanted = min(most, len(train) - 1, max(1, len(train) // STAND_IN_ONE_IN))
        self.held_out = self._readable((each for each in reversed(train) if each.stimulus not in seen), wanted)
        if not self.held_out:
            self.notes.append("No stimulus is left that the pipeline has not seen, so the fit could not be checked.")
            return
        kept_out = seen_in(self.held_out)
        self.training = self._readable((each for each in train if each.stimulus not in kept_out), most)
        self.notes.append(
            f"The validation split has no unseen stimulus, so {len(self.held_out)} of the training split were held out."
        )

    def _readable(self, viewings: Iterable[Viewing], most: int) -> list[Viewing]:
        """The first that can be decoded. A damaged one would otherwise fail every trial."""
        found: list[Viewing] = []
        for viewing in viewings:
            if len(found) >= most:
                break
            if problem := decoding_problem(viewing):
                self.failures[viewing.stimulus.label] = problem
            else:
                found.append(viewing)
        return found


def shuffled(viewings: Iterable[Viewing]) -> list[Viewing]:
    """By name, so that the first few are a fair sample and always the same one."""
    return sorted(viewings, key=lambda each: digest_of(each.stimulus.label))


def decoding_problem(viewing: Viewing) -> str | None:
    try:
        viewing.stimulus.picture()
    except InputError as error:
        return str(error)
    return None


def seen_in(viewings: Iterable[Viewing]) -> Seen:
    return Seen.of(viewing.stimulus for viewing in viewings)
