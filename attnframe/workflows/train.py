"""`train`: hands human gaze to a stage that can learn its weights from it."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

from attnframe.datasets.dataset import Dataset
from attnframe.support.folders import held
from attnframe.support.layout import LOCK, STORE
from attnframe.support.progress import bar
from attnframe.support.store import Store

SCRATCH = ".training-scratch"


@dataclass(frozen=True)
class Training:
    """One request to train."""

    datasets: Sequence[Dataset]
    out: Path
    """The folder for the weights, and for specs that use them."""
    scratch: Path
    """A folder that outlasts an interrupted run, for work that need not be done twice."""
    from_scratch: bool = False
    """Start from random weights, and not from those that the stage ships with."""
    epochs: int | None = None
    seed: int = 0
    device: str = "cpu"
    bfloat16: bool = False

    @property
    def store(self) -> Store:
        """In `scratch`: what is remembered here is not computed again after an interruption."""
        return Store(self.scratch)

    def track[Item](self, items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
        """The items, behind a progress bar."""
        with bar(description, total) as shown:
            for item in items:
                yield item
                if shown:
                    shown.advance()


@runtime_checkable
class Trainable(Protocol):
    """A stage class that `attnframe train` can name."""

    @classmethod
    def train(cls, training: Training) -> list[str]:
        """Write weights to `training.out`, and return lines for the user."""


@contextmanager
def claimed(out: Path, overwrite: bool, keep_scratch: bool) -> Iterator[Path]:
    """Holds the folder for one training, and gives its scratch folder, which stays if the training fails."""

    def conflict() -> str | None:
        return "is not empty" if any(path.name not in (SCRATCH, STORE) for path in out.glob("*")) else None

    with held(out, conflict, overwrite):
        try:
            yield out / SCRATCH
            if not keep_scratch:
                shutil.rmtree(out / SCRATCH, ignore_errors=True)
        finally:
            # The folder holds weights and specs alone, and one that got none is not left behind.
            with suppress(OSError):
                (out / LOCK).unlink()
                (out / STORE).rmdir()
                out.rmdir()
