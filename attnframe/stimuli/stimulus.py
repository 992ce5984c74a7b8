"""An image or a video, with the conditions under which it is viewed."""

import hashlib
import itertools
import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from attnframe.core.maps import Pixels
from attnframe.core.view import Size
from attnframe.stimuli import images, video
from attnframe.stimuli.conditions import DURATION, Conditions, as_conditions, number_of
from attnframe.support.errors import InputError, UsageError
from attnframe.support.files import file_digest
from attnframe.support.limits import MAX_DURATION_S


@dataclass(frozen=True)
class Stimulus:
    """Nothing is read until it is asked for, and no pixels of a file are kept."""

    name: str
    """The file's name, or its path below the input folder, with `/`."""
    path: Path | None = None
    pixels_per_degree: float | None = None
    """Unset: the long side spans 30°."""
    duration_s: float | None = None
    """The viewing time. It replaces the spec's on a still, and cuts a longer video short."""
    pixels: Pixels | None = field(default=None, compare=False, repr=False)
    """The picture, where it comes from an array."""
    conditions: Conditions = field(default_factory=dict, hash=False, repr=False)
    """Set by `under`."""
    trial: str = ""
    """Tells this viewing from others of the same stimulus, under other conditions."""

    def __post_init__(self) -> None:
        check_pixels_per_degree(self.pixels_per_degree)
        if self.duration_s is not None and not 0 < self.duration_s <= (math.inf if self.is_video else MAX_DURATION_S):
            raise UsageError(f"The duration should be above 0 and at most {MAX_DURATION_S} s, not {self.duration_s}.")

    @classmethod
    def of(cls, source: Any) -> Stimulus:
        """From a file's path, an array or a Pillow image."""
        if isinstance(source, Stimulus):
            return source
        if isinstance(source, str | os.PathLike):
            path = Path(source)
            if not path.is_file():
                raise InputError(f"{path} is not a file." + " For a folder, use attnframe.run." * path.is_dir())
            return cls(path.name, path.absolute())
        return cls("array", pixels=images.from_array(source))

    def under(self, conditions: Mapping[str, Any], folder: str | os.PathLike[str] = ".") -> Stimulus:
        """With these further conditions. A pictured target's path is relative to `folder`."""
        added = as_conditions(conditions, folder)
        duration_s = number_of(added, DURATION) if DURATION in added else self.duration_s
        return replace(self, conditions={**self.conditions, **added}, duration_s=duration_s)

    @property
    def label(self) -> str:
        """Its name, and its trial if it has one."""
        return f"{self.name}, trial {self.trial}" if self.trial else self.name

    @property
    def is_video(self) -> bool:
        return self.path is not None and self.path.suffix.lower() in video.SUFFIXES

    @cached_property
    def size(self) -> Size:
        if self.path is None:
            height, width = self.picture().shape[:2]
            return width, height
        return video.video_size(self.path) if self.is_video else images.image_size(self.path)

    @property
    def digest(self) -> str:
        """The SHA-256 of the content."""
        if self.path is None:
            return hashlib.sha256(repr(self.size).encode() + self.picture().tobytes()).hexdigest()
        return file_digest(self.path)

    def picture(self, time_s: float = 0.0) -> Pixels:
        """The image, or a video's frame near that time: uint8 RGB."""
        if self.path is None:
            assert self.pixels is not None
            return self.pixels
        return video.read_frame_at(self.path, time_s) if self.is_video else images.read_image(self.path)

    def frames(self) -> Iterator[tuple[Pixels, float]]:
        """Each frame within the viewing time, with its time in seconds. A still has one."""
        if self.path is None or not self.is_video:
            return iter([(self.picture(), 0.0)])
        return itertools.takewhile(lambda frame: frame[1] < (self.duration_s or math.inf), video.read_frames(self.path))

    def length_s(self) -> float:
        """How long a video is viewed. Found by decoding, since a container's own figure can be wrong."""
        return min(video.end_s([time_s for _, time_s in self.frames()]), self.duration_s or math.inf)

    def nominal_length_s(self) -> float:
        """The container's own figure: good for a progress bar, and for nothing else."""
        assert self.path is not None
        return min(video.nominal_duration_s(self.path), self.duration_s or math.inf)


def check_pixels_per_degree(value: float | None) -> None:
    if value is not None and not 0.01 <= value <= 100_000:
        raise UsageError(f"Pixels per degree should lie between 0.01 and 100,000, not {value}.")
