"""The named sets of rules under which scanpaths are scored."""

from dataclasses import dataclass

from attnframe.core.view import Size
from attnframe.support.errors import UsageError, suggest


@dataclass(frozen=True)
class Protocol:
    """How scanpaths are prepared and paired. It is stored with the scores, which mean nothing without it."""

    name: str
    description: str
    observers: int
    """How many observers every model gets, unless the user says otherwise."""
    keeps_start: bool
    """Score the start fixation: a human's first if it was forced, a model's first if it begins at the onset."""
    headline: tuple[str, ...]
    """The scores that figures show. The first ranks the models, and the stimuli of the gallery."""
    equal_lengths: bool = False
    """On images, cut both scanpaths of a pair to the shorter one's length."""
    scanmatch_grid: Size = (16, 12)
    scanmatch_bin_s: float = 0.0


DISTANCE, LINKED = "scanmatch_distance", "linked_log_likelihood"
_MULTIMATCH = [f"multimatch_{part}" for part in ("position", "shape", "direction", "length", "duration")]

PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol(
            "standard",
            "The OSIE protocol of Chen, Jiang and Zhao (2021): whole scanpaths without the start fixation, and "
            "ScanMatch on a 16 x 12 grid.",
            observers=10,
            keeps_start=False,
            headline=(
                *(DISTANCE, LINKED, "scanpath_nss"),
                *("scanmatch", "scanmatch_duration", "multimatch_position", "nss", "auc_judd", "log_likelihood"),
            ),
        ),
        Protocol(
            "wave-paper",
            "As in the wave-propagation paper: the first fixation is kept, and on images the two scanpaths of a pair "
            "are cut to the shorter one's length.",
            observers=10,
            keeps_start=True,
            headline=(DISTANCE, *_MULTIMATCH, *(f"{name}_best" for name in _MULTIMATCH), "nss"),
            equal_lengths=True,
        ),
        Protocol(
            "staged-paper",
            "As in the time-aware paper: the first fixation is kept, ScanMatch uses a 12 x 8 grid with 50 ms bins, "
            "and cross-recurrence is also given as that paper's Matlab program computes it.",
            observers=15,
            keeps_start=True,
            headline=(DISTANCE, "scanmatch", "rqa_phuselab_determinism", "rqa_phuselab_corm_abs", "nss"),
            scanmatch_grid=(12, 8),
            scanmatch_bin_s=0.05,
        ),
    )
}


def find_protocol(protocol: str | Protocol) -> Protocol:
    if isinstance(protocol, Protocol):
        return protocol
    if protocol not in PROTOCOLS:
        raise UsageError(f"There is no protocol '{protocol}'. {suggest(protocol, PROTOCOLS)}")
    return PROTOCOLS[protocol]
