"""Cores that the executor leaves idle, as on a single stimulus, are used within the simulation.

OpenCV's number of threads stands for this process's share of the cores, since the executor sets that anyway.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import cv2

Item = TypeVar("Item")
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


def spare_cores() -> int:
    return max(cv2.getNumThreads(), 1)


@contextmanager
def on_one_core() -> Iterator[None]:
    before = cv2.getNumThreads()
    cv2.setNumThreads(0)
    try:
        yield
    finally:
        cv2.setNumThreads(before)


@contextmanager
def mapper(threads: int) -> Iterator[Mapper]:
    if threads == 1:
        yield map
    else:
        with ThreadPoolExecutor(threads) as pool:
            yield pool.map


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, each made in another thread while the one before is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item
