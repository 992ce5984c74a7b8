"""Knows a picture by what it shows, also when it was saved again, resized or renamed."""

from collections.abc import Iterable

from attnframe.stimuli.stimulus import Stimulus
from attnframe.support.errors import InputError

HASH_SIDE = 16
# Of 256 bits, copies at JPEG quality 10 or at 96 px differ in up to 32, and unrelated photos in 84 or more.
MOST_DIFFERING_SHARE = 40 / 256
_VIDEO_TIMES_S = (0.5, 2.0, 5.0)


def picture_hash(stimulus: Stimulus) -> str | None:
    """The perceptual hash (pHash) of an image, or of three frames of a video, in hexadecimal.

    None if it cannot be read, or is too plain for such a hash to tell it from others, as a blank or a grating is.
    """
    import imagehash
    from PIL import Image

    try:
        frames = [stimulus.picture(time_s) for time_s in (_VIDEO_TIMES_S if stimulus.is_video else [0.0])]
    except InputError:
        return None
    hashes = [imagehash.phash(Image.fromarray(frame), HASH_SIDE) for frame in frames]
    # A bit says that a frequency is above the median. Half of them are set unless many frequencies are absent.
    return "".join(map(str, hashes)) if any(0.4 < each.hash.mean() < 0.6 for each in hashes) else None


def picture_hashes(stimuli: Iterable[Stimulus]) -> frozenset[str]:
    return frozenset(filter(None, map(picture_hash, stimuli)))


def is_among(picture: str | None, known: Iterable[str]) -> bool:
    """Whether a perceptual hash shows the same as any of the known ones."""
    if picture is None:
        return False
    bits, most = int(picture, 16), MOST_DIFFERING_SHARE * 4 * len(picture)
    return any(len(each) == len(picture) and (int(each, 16) ^ bits).bit_count() <= most for each in known)
