"""Readers of public eye-tracking data sets, and the formats of trackers' exports."""

from __future__ import annotations

from typing import TYPE_CHECKING

from attnframe import hookimpl

if TYPE_CHECKING:
    from attnframe import DatasetReader
    from attnframe.datasets import ExportFormat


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


@hookimpl
def attnframe_formats() -> list[ExportFormat]:
    from attnframe_datasets.trackers import bids, data_viewer, edf, eyelink, gazepoint, pupil, scanpath_json, smi, tobii

    # Of two files of one recording, the one whose layout comes first is read.
    modules = eyelink, edf, data_viewer, tobii, smi, gazepoint, pupil, bids, scanpath_json
    return [layout for module in modules for layout in module.LAYOUTS]
