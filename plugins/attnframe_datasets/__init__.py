"""Readers of public eye-tracking data sets."""

from __future__ import annotations

from typing import TYPE_CHECKING

from attnframe import hookimpl

if TYPE_CHECKING:
    from attnframe import DatasetReader


@hookimpl
def attnframe_datasets() -> list[DatasetReader]:
    from attnframe_datasets.coutrot import COUTROT1
    from attnframe_datasets.fixatons import KOOTSTRA, MIT1003, SIENA12, TORONTO
    from attnframe_datasets.osie import OSIE

    return [OSIE, MIT1003, SIENA12, TORONTO, KOOTSTRA, COUTROT1]


@hookimpl
def attnframe_stages() -> list[type]:
    from attnframe_datasets.velocity import Velocity

    return [Velocity]
