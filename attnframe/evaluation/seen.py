"""The stimuli that a model was fitted on, known by their bytes or by what they show."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass

from attnframe.runs.pipeline import Pipeline
from attnframe.stimuli import Stimulus
from attnframe.stimuli.likeness import is_among, picture_hash


@dataclass(frozen=True)
class Seen:
    digests: frozenset[str] = frozenset()
    pictures: frozenset[str] = frozenset()

    @classmethod
    def by(cls, pipeline: Pipeline) -> Seen:
        return cls(pipeline.fitted_on, pipeline.fitted_pictures)

    @classmethod
    def of(cls, stimuli: Iterable[Stimulus]) -> Seen:
        pictures = {each.digest: _picture(each, each.digest) for each in stimuli}
        return cls(frozenset(pictures), frozenset(filter(None, pictures.values())))

    def __bool__(self) -> bool:
        return bool(self.digests or self.pictures)

    def __or__(self, other: Seen) -> Seen:
        return Seen(self.digests | other.digests, self.pictures | other.pictures)

    def __contains__(self, stimulus: Stimulus) -> bool:
        if not self:
            return False
        digest = stimulus.digest
        return digest in self.digests or bool(self.pictures and is_among(_picture(stimulus, digest), self.pictures))

    def to_overrides(self) -> dict[str, list[str]]:
        """As a spec records them."""
        return {"fitted_on": sorted(self.digests), "fitted_pictures": sorted(self.pictures)}


@functools.lru_cache(maxsize=1 << 14)
def _picture(stimulus: Stimulus, digest: str) -> str | None:
    """The digest is there for the cache, as a file may be edited."""
    return picture_hash(stimulus)
