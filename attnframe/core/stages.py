"""The five kinds of stage.

A stage is a frozen model of its parameters, and its docstring is its help. What changes during a run lives in
the object that its `start` returns, one for each observer: see `attnframe.core.states`.
"""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import pydantic
from numpy.typing import NDArray
from pydantic import PositiveFloat

from attnframe.core.frame import Frame
from attnframe.core.maps import Map
from attnframe.core.mass import Inhibition, Mass
from attnframe.core.parameters import Parameters
from attnframe.core.states import Detector, Field, Gaze
from attnframe.core.view import View
from attnframe.support.limits import MAX_BLUR_DEG, MAX_RATE_HZ


class Stage(Parameters):
    """A step of a pipeline. A parameter of type `Path` is read relative to the spec file that sets it."""

    name: ClassVar[str]
    """What a spec writes after `use:`."""
    kind: ClassVar[str]
    """The key of the spec under which this kind of stage stands."""
    reads_conditions: ClassVar[tuple[str, ...] | None] = None
    """The keys of `view.conditions` that it reads, which spares simulating trials that differ in others. Unset: any."""
    _stamps_when_made: tuple[Any, ...] = ()

    def files(self, view: View) -> Iterable[Path] | None:
        """The files and folders that this stage reads for a stimulus, present or not, beside its `named_paths`.

        Defining this promises that nothing else decides the result, which is then stored, and reused until one of
        them changes. `return []` if there are none. A stage that does not define it is computed afresh in each run.
        """
        return None

    def named_paths(self) -> list[Path]:
        """The `Path`s among its parameters, all of which count as read: a folder to any depth.

        A stage whose `files` picks each stimulus's own out of a large folder can leave that folder out here.
        """
        return list(_paths_in(self))

    def fitted_on(self) -> frozenset[str]:
        """The content hashes (`Stimulus.digest`) of the stimuli that this stage's weights were trained on."""
        return frozenset()

    def fitted_pictures(self) -> frozenset[str]:
        """Their perceptual hashes (`picture_hashes`), by which a copy that was saved again or resized is known."""
        return frozenset()


def _paths_in(value: Any) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, pydantic.BaseModel | Mapping):
        yield from _paths_in(list(dict(value).values()))
    elif isinstance(value, list | tuple | Set):
        for item in sorted(value, key=str) if isinstance(value, Set) else value:
            yield from _paths_in(item)


class FeatureProducer(Stage):
    """Turns a frame into a non-negative map, which all observers share unless it is `gaze_contingent`.

    The map is then resampled to the retina, blurred, raised to `power` and normalised, in that order.
    """

    kind: ClassVar[str] = "features"
    time_varying: ClassVar[bool] = False
    """The map changes with `frame.time_s` even on a still, which is then shown as 25 frames a second."""
    gaze_contingent: ClassVar[bool] = False
    """The map depends on `frame.gaze`, `frame.fixations` or `frame.foveated`. It is then computed for each observer,
    whenever the gaze comes to rest somewhere new and whenever the frame changes."""
    remembers: ClassVar[bool] = False
    """On video the map depends on earlier frames, of which `compute` keeps what it needs in `frame.memory`."""
    cached: ClassVar[bool] = False
    """Keep the maps of stills on disk, by image content, parameters, source code and `files`, which it needs."""
    depends_on_view: ClassVar[bool] = True
    """False promises that the map follows from `frame.full` alone, so that one cached map serves every retina."""

    blur_deg: Annotated[float, pydantic.Field(ge=0, le=MAX_BLUR_DEG)] = 0.0
    """The σ of a Gaussian blur of the map."""
    power: PositiveFloat = 1.0
    """An exponent for the map: above 1 sharpens it."""
    normalize: Literal["none", "max", "mean"] = "mean"
    """`mean` scales the map to a mean of 0.04, like a photo's brightness gradient; `max` to a peak of 1."""
    rate_hz: Annotated[float, pydantic.Field(gt=0, le=MAX_RATE_HZ)] | None = None
    """On video, compute the map at most this often and hold it in between. Unset: on every frame."""

    @abstractmethod
    def compute(self, frame: Frame) -> NDArray[Any]:
        """A finite, non-negative map [row, column] of any size and scale, which covers the whole frame."""

    def warm_up(self, view: View) -> None:
        """Called when live stepping starts: load here what would hold up the first frame."""

    def prepare(self, frame: Frame) -> dict[str, NDArray[Any]]:
        """Of a gaze-contingent feature: the costly part that needs no gaze, which `compute` finds in `frame.prepared`.

        It is computed once for all observers, and it is what `cached` keeps.
        """
        return {}


class MassAssembler(Stage):
    """Turns the feature maps and the time into mass."""

    kind: ClassVar[str] = "mass"

    inhibition: Inhibition | None = None
    """Inhibition of return. Unset: none."""

    @abstractmethod
    def feature_weights(self) -> Mapping[str, float]:
        """Each feature that this names, with the largest weight that it ever gets. One at 0 is not computed."""

    @abstractmethod
    def assemble(self, maps: Mapping[str, Map], time_s: float) -> Mass:
        """The mass from `time_s` on. Called when a map changes, and at each `next_change_s`."""

    def next_change_s(self, time_s: float) -> float:
        """The first time after `time_s` at which the same maps give another mass."""
        return math.inf


class PotentialSolver(Stage):
    """Turns mass and past gaze into a potential, whose peaks attract the gaze."""

    kind: ClassVar[str] = "potential"
    memoryless: ClassVar[bool] = False
    """The potential follows from the present mass alone. Its field then advances once for each move of the
    gaze, by any `dt` including 0. Any other field advances by exactly one tick at a time."""
    fuses_inhibition: ClassVar[bool] = False
    """The field applies `mass.inhibition` itself. Any other is handed a mass that is already inhibited."""

    def min_rate_hz(self) -> float:
        """The lowest clock rate at which the scheme is stable."""
        return 0.0

    @abstractmethod
    def start(self, view: View) -> Field:
        """One observer's potential, before any mass."""

    def start_batch(self, view: View, observers: int) -> Sequence[Field] | None:
        """Fields that compute together on `view.device`, or None to `start` each on its own.

        The engine advances every field of a batch by one tick before it reads any of them.
        """
        return None


class GazeIntegrator(Stage):
    """Turns the potential into the next position of the gaze."""

    kind: ClassVar[str] = "gaze"
    continuous: ClassVar[bool] = True
    """The gaze moves every tick. False: it jumps, and then rests for a whole fixation."""
    has_density: ClassVar[bool] = False
    """Its `Gaze` implements `log_density`."""

    @abstractmethod
    def start(self, view: View, rng: np.random.Generator, dt: float) -> Gaze:
        """One observer's gaze. `rng` is its only source of randomness, and `dt` is a tick in seconds."""

    def fast_forward(
        self, gazes: Sequence[Gaze], fields: Sequence[Field], mass: Mass, times_s: NDArray[np.float64]
    ) -> NDArray[np.float64] | None:
        """Many ticks in one call: what `advance` of the fields and `step` of the gazes to each time would do by turns.

        It gets one observer, or all those of a batch. Returns the positions as [observer, tick, (x, y)], or None,
        having changed nothing, to leave those ticks to the engine.
        """
        return None


class FixationExtractor(Stage):
    """Turns a gaze trace into fixations."""

    kind: ClassVar[str] = "fixations"

    def refusal(self, gaze: GazeIntegrator) -> str | None:
        """Why this cannot read that integrator's trace, and what to use. None if it can."""
        return None

    def for_gaze(self, gaze: GazeIntegrator) -> FixationExtractor:
        """This extractor as it reads that integrator's trace. The engine starts the one that this returns."""
        return self

    @abstractmethod
    def start(self, view: View) -> Detector:
        """The detector for one observer's trace."""


KINDS: dict[str, type[Stage]] = {
    base.kind: base for base in (FeatureProducer, MassAssembler, PotentialSolver, GazeIntegrator, FixationExtractor)
}
