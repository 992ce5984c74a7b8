"""Cores that the executor leaves idle, as on a single stimulus, are used within the simulation.

OpenCV's number of threads stands for this process's share of the cores, since the executor sets that anyway.
"""

import functools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import cv2
import threadpoolctl

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

_pools = functools.cache(threadpoolctl.ThreadpoolController)


def spare_cores() -> int:
    return max(cv2.getNumThreads(), 1)


@contextmanager
def at_most(cores: int) -> Iterator[None]:
    """Holds OpenCV, and the BLAS and OpenMP libraries that are loaded, to so many threads."""
    before, pools = cv2.getNumThreads(), threadpoolctl.ThreadpoolController()
    greedy = [pool["filepath"] for pool in pools.info() if pool["num_threads"] > cores]
    cv2.setNumThreads(min(cores, before))
    try:
        with pools.select(filepath=greedy).limit(limits=cores):
            yield
    finally:
        cv2.setNumThreads(before)


def serial_blas() -> AbstractContextManager[Any]:
    """After a threaded product, BLAS's threads spin for a while, and take the cores from whatever computes next."""
    return _pools().limit(limits=1, user_api="blas")


@contextmanager
def mapper(threads: int) -> Iterator[Mapper]:
    if threads == 1:
        yield map
    else:
        with ThreadPoolExecutor(threads) as pool:
            yield pool.map


def ahead[Item](items: Iterator[Item]) -> Iterator[Item]:
    """The same items, each made in another thread while the one before is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item
