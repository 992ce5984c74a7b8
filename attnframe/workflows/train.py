"""What `attnframe train` hands to a stage that can learn its weights from human gaze."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar, runtime_checkable

from attnframe.datasets.dataset import Dataset
from attnframe.support.progress import bar

Item = TypeVar("Item")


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

    def track(self, items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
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
