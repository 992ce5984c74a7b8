"""What the user has chosen, and what has been computed for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from attnframe.datasets import Dataset, Viewing
from attnframe.datasets.tasks import by_target
from attnframe.registry import Registry
from attnframe.registry.plugin_files import PluginFile
from attnframe.runs.pipeline import Pipeline
from attnframe.stimuli import Stimulus
from attnframe.support.errors import AttnframeError
from attnframe.support.progress import Listener
from attnframe.workflows.explore.command_line import run_command
from attnframe.workflows.explore.draft import Draft
from attnframe.workflows.explore.memory import Memory, Reel
from attnframe.workflows.explore.people import People
from attnframe.workflows.explore.showing import Showing

_MOST_OBSERVERS_LISTED = 100


@dataclass(frozen=True)
class Side:
    """One pipeline's column of the page."""

    draft: Draft
    showing: Showing
    scores: dict[str, float | None]

    @property
    def spec_file(self) -> str:
        return f"{self.draft.name}-explored.yaml"

    def described(self) -> dict[str, Any]:
        showing, settings = self.showing, self.draft.settings()
        plugins = [each.path for each in showing.pipeline.registry.plugins if isinstance(each, PluginFile)]
        source = self.spec_file if settings is None else str(self.draft.origin)
        return {
            "name": self.draft.name,
            "settings": settings or [],
            "stimulus": showing.reel.stimulus.label,
            "size": showing.reel.size,
            "duration_s": showing.result.duration_s,
            "scanpaths": [scanpath.tolist() for scanpath in showing.result.scanpaths[:_MOST_OBSERVERS_LISTED]],
            "observers": len(showing.result.scanpaths),
            "scores": self.scores,
            "command": run_command(source, settings or [], showing.reel.stimulus, plugins, showing.seed),
        }


@dataclass(frozen=True)
class Choice:
    draft: Draft
    registry: Registry
    stimulus: Stimulus
    seed: int
    pinned: Side | None = None
    """It keeps the code that its plugins had when it was pinned."""


@dataclass(frozen=True)
class Results:
    sides: dict[str, Side] = field(default_factory=dict)
    """The `pinned` one and the `open` one."""
    people: People | None = None
    errors: Sequence[BaseException] = ()


class Bench:
    """Computes the results of one choice after another. Whatever fails, its last good result stays."""

    def __init__(self, dataset: Dataset | None) -> None:
        self._viewings = by_target(dataset) if dataset else []
        self._starts_at_center, self._memory = bool(dataset and dataset.starts_at_center), Memory()

    def results(self, choice: Choice, earlier: Results, report: Listener) -> Results:
        try:
            # A copy has forgotten the size of a file that may have been edited.
            reel = Reel(replace(choice.stimulus), self._memory, report)
        except (AttnframeError, OSError) as error:
            return replace(earlier, errors=[error])
        viewing = self._viewing(choice.stimulus)
        people = People(viewing, self._starts_at_center, reel) if viewing else None
        errors: list[BaseException] = []

        def side(draft: Draft, pipeline: Pipeline) -> Side:
            showing = Showing(pipeline, reel, choice.seed, self._memory, report)
            return Side(draft, showing, people.scores(showing) if people else {})

        def again(kept: Side | None) -> Side | None:
            seen = (reel.digest, reel.stimulus, choice.seed)
            if kept is None or (kept.showing.reel.digest, kept.showing.reel.stimulus, kept.showing.seed) == seen:
                return kept
            try:
                return side(kept.draft, kept.showing.pipeline)
            except (Exception, SystemExit) as error:
                errors.append(error)
                return kept

        try:
            opened: Side | None = side(choice.draft, choice.draft.pipeline(choice.registry))
        except (Exception, SystemExit) as error:
            errors.append(error)
            opened = again(earlier.sides.get("open"))
        kept = earlier.sides.get("pinned")
        is_same_pin = kept and choice.pinned and kept.showing.pipeline is choice.pinned.showing.pipeline
        sides = {"pinned": again(kept if is_same_pin else choice.pinned), "open": opened}
        return Results({role: each for role, each in sides.items() if each}, people, errors)

    def _viewing(self, stimulus: Stimulus) -> Viewing | None:
        seen = stimulus.path, stimulus.trial
        return next(
            (each for each in self._viewings if (each.stimulus.path, each.stimulus.trial) == seen and each.trials), None
        )
