"""The division of a data set into stimuli to fit on and stimuli to score on."""

import hashlib
import unicodedata
from pathlib import PurePosixPath

TRAIN, VALIDATION, TEST = SPLITS = ("train", "validation", "test")


def hashed_split(name: str) -> str:
    """A tenth of all stimuli are for validation and a tenth for test, by the file's name without its extension.

    So a stimulus keeps its split in any subset of a data set, in any folder and in any image format.
    """
    stem = unicodedata.normalize("NFC", PurePosixPath(name).stem)
    tenth = int(hashlib.sha256(stem.encode("utf-8", "surrogateescape")).hexdigest(), 16) % 10
    return {0: VALIDATION, 1: TEST}.get(tenth, TRAIN)
