"""How much, and how soon, observers look at each area of interest."""

import numpy as np

from attnframe.evaluation.roster import Roster
from attnframe.evaluation.statistics import Key
from attnframe.evaluation.tally import Tally
from attnframe.evaluation.truth import GroundTruth, Observers
from attnframe.metrics.pairs import Scores, join

AREA_MEASURES = {
    "fixation_share": "The share of a scanpath's fixations that lie in the area.",
    "dwell_share": "The share of its fixations' time that is spent there.",
    "dwell_s": "That time in seconds.",
    "entered_share": "The share of scanpaths that enter the area at all.",
    "first_entry_s": "When the first fixation in the area begins, among the scanpaths that enter it.",
}


def score_areas(truth: GroundTruth, row: Observers, roster: Roster) -> dict[Key, Tally]:
    """By (area, measure): the mean over scanpaths. A moving area is taken where it is halfway through a fixation."""
    x, y, onsets_s, durations_s = join(row.scanpaths).T
    count = len(row.scanpaths)
    paths = np.repeat(np.arange(count), row.lengths)
    found: dict[Key, Tally] = {}
    for area in truth.areas:
        inside = area.contains(x, y, onsets_s + np.nan_to_num(durations_s) / 2)
        hits, dwell_s = (np.bincount(paths, each, count) for each in (inside, inside * durations_s))
        first_s = np.full(count, np.nan)
        np.fmin.at(first_s, paths[inside], onsets_s[inside])
        measures = {
            "fixation_share": _share(hits, np.array(row.lengths)),
            "dwell_share": _share(dwell_s, np.bincount(paths, durations_s, count)),
            "dwell_s": dwell_s,
            "entered_share": (hits > 0).astype(float),
            "first_entry_s": first_s,
        }
        found |= {(area.name, name): roster.mean(values, roster.own) for name, values in measures.items()}
    return found


def _share(parts: np.ndarray, wholes: np.ndarray) -> Scores:
    return parts / np.where(wholes > 0, wholes, np.nan)
