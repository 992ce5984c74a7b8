"""What a comparison records so that it can be repeated, and so that `rerun` can name what has changed since."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from attnframe.datasets import Dataset, Viewing
from attnframe.datasets.loading import readers
from attnframe.evaluation.models import Model
from attnframe.registry import Registry
from attnframe.stimuli.conditions import target_picture
from attnframe.support.files import digest_of, file_digest


def provenance(
    given: object, data: Dataset, models: Sequence[Model], registry: Registry, folder: Path
) -> dict[str, Any]:
    """`given` is the data set as the caller named it."""
    name = data.name if isinstance(given, Dataset) else given
    return {
        "folder": str(folder.absolute()),
        "reader": name if isinstance(name, str) and name in readers(registry.plugins) else None,
        "data_folder": data.folder and str(data.folder.absolute()),
        "was_loaded": isinstance(given, Dataset),
        "inputs": fingerprints(data),
        "plugins": registry.versions(),
        "plugin_files": registry.file_digests(),
        "sweeps": {model.label: [model.family, model.swept] for model in models if model.swept},
    }


def fingerprints(data: Dataset) -> dict[str, dict[str, str]]:
    """For each stimulus, the hashes of its file and of all else that the data set says about it."""
    return {
        each.stimulus.name: {"sha256": each.stimulus.digest, "gaze": _gaze_digest(each, data)} for each in data.viewings
    }


def _gaze_digest(viewing: Viewing, data: Dataset) -> str:
    trials = [
        (
            each.observer,
            each.trial,
            sorted(each.conditions.items()),
            hashlib.sha256(each.scanpath.tobytes()).hexdigest(),
        )
        for each in viewing.trials
    ]
    targets = sorted(filter(None, {target_picture(each.conditions) for each in viewing.trials}))
    areas = [area.digest for area in viewing.areas]
    seen = viewing.stimulus.pixels_per_degree, viewing.stimulus.duration_s, data.starts_at_center
    return digest_of(trials, [file_digest(Path(data.folder or "", each)) for each in targets], areas, seen)
