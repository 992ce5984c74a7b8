"""People's gaze on the stimulus that is shown, and how far a model is from it."""

import math
from dataclasses import dataclass
from typing import Any

from attnframe.datasets import Viewing
from attnframe.evaluation.marking import Entry, Marker
from attnframe.evaluation.prediction import simulated
from attnframe.evaluation.protocols import PROTOCOLS
from attnframe.evaluation.selection import Selection
from attnframe.evaluation.truth import GroundTruth
from attnframe.metrics.builtin import ScanMatch, ScanMatchDistance
from attnframe.pictures.scanpaths import COLOURS
from attnframe.workflows.explore.memory import Reel
from attnframe.workflows.explore.showing import Showing, as_url, mark_so_far


@dataclass(frozen=True)
class People:
    viewing: Viewing
    starts_at_center: bool
    reel: Reel

    def moment(self, time_s: float, observer: int, together: bool) -> dict[str, Any]:
        trials = self.viewing.trials
        chosen = observer % len(trials)
        owners = range(min(len(trials), len(COLOURS))) if together else range(chosen, chosen + 1)
        picture = self.reel.picture(time_s)
        mark_so_far(picture, self.reel, [trial.scanpath for trial in trials], owners, time_s)
        return {"image": as_url(picture), "observer": None if together else trials[chosen].observer}

    def scores(self, showing: Showing) -> dict[str, float | None]:
        """As `compare` gives them for this stimulus under the standard protocol."""
        result = showing.result
        truth = GroundTruth.of(self.viewing, PROTOCOLS["standard"], self.starts_at_center, result.duration_s)
        entry = Entry(Marker(truth, None, Selection({}, [])), simulated(result, showing.pipeline))
        tallies = entry.pair_scores([ScanMatchDistance(), ScanMatch()])
        return {name: tally.value if math.isfinite(tally.value) else None for name, tally in tallies.items()}
