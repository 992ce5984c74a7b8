"""A validated spec, ready to run."""

import operator
import os
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cloudpickle
import numpy as np
import yaml
from numpy.typing import NDArray

from attnframe.core.maps import Map
from attnframe.core.mass import Mass
from attnframe.core.scanpath import Scanpath
from attnframe.core.stages import Stage
from attnframe.core.states import Sample
from attnframe.core.view import Size, TrialConditions, View, default_pixels_per_degree
from attnframe.engine.live import Live
from attnframe.engine.observer import Observer
from attnframe.engine.scene import Scene
from attnframe.engine.simulation import replay, simulate
from attnframe.registry import Plugin, Registry
from attnframe.runs.result import Result
from attnframe.spec import merging
from attnframe.spec.definition import Spec, stage_to_dict
from attnframe.spec.keys import conditions_read
from attnframe.spec.validation import validate
from attnframe.stimuli import Stimulus
from attnframe.stimuli.conditions import TARGET, Conditions, as_conditions, check_target, start_of
from attnframe.stimuli.stimulus import check_pixels_per_degree
from attnframe.support.devices import check_device
from attnframe.support.errors import InputError, UsageError

Target = str | os.PathLike[str]
"""A picture's path, or words."""
Overrides = Mapping[str, Any] | Iterable[tuple[str, Any]]


@dataclass(frozen=True, eq=False, repr=False)
class Pipeline:
    """Made by `load`. It never changes: `with_overrides` gives another."""

    name: str
    spec: Spec
    registry: Registry

    def with_overrides(self, overrides: Mapping[str, Any]) -> Pipeline:
        """Change keys by their dotted paths, in order. A value may be a stage object, and None deletes."""
        return _build(self.name, self.to_dict(), self.registry, [], overrides)

    def run(
        self,
        stimulus: Any,
        *,
        seed: int = 0,
        observers: int | None = None,
        duration_s: float | None = None,
        pixels_per_degree: float | None = None,
        conditions: Mapping[str, Any] | None = None,
        target: Target | None = None,
        device: str = "cpu",
        trace: bool = False,
    ) -> Result:
        """Simulate one image, video or array, and write nothing. `trace` keeps the gaze of every tick.

        Stages find `conditions`, and `target` among them, in `view.conditions`.
        """
        check_device(device)
        spec = self.spec if observers is None else self.with_overrides({"observers": observers}).spec
        stimulus = viewed(Stimulus.of(stimulus).under(_with_target(conditions, target)), pixels_per_degree, duration_s)
        view = self.view(stimulus, device)
        traces: list[list[Sample]] = [[] for _ in range(spec.observers)]
        sink = (lambda number, samples: traces[number].extend(samples)) if trace else None
        done = simulate(spec, stimulus, view, operator.index(seed), sink)
        gaze = [np.array(samples).reshape(-1, 3) for samples in traces] if trace else None
        return Result(**vars(done), saliency_settings=spec.saliency, gaze=gaze)

    def start(
        self,
        size: Size,
        *,
        seed: int = 0,
        name: str = "array",
        observer: int = 0,
        pixels_per_degree: float | None = None,
        conditions: Mapping[str, Any] | None = None,
        target: Target | None = None,
        device: str = "cpu",
    ) -> Live:
        """One observer to step by hand, on frames of `size` (width, height).

        With a clip's file name as `name`, it is the same observer as in a run on that clip.
        """
        check_device(device)
        check_pixels_per_degree(pixels_per_degree)
        if len(size) != 2 or min(size) < 1:
            raise UsageError(f"size should be (width, height) in pixels, not {size}.")
        given = as_conditions(_with_target(conditions, target))
        view = self._view(
            (int(size[0]), int(size[1])), pixels_per_degree, given, name=name, device=device, is_video=True
        )
        return Live(self.spec, view, operator.index(seed), observer)

    def view(self, stimulus: Any, device: str = "cpu") -> View:
        seen = Stimulus.of(stimulus)
        return self._view(
            seen.size,
            seen.pixels_per_degree,
            seen.conditions,
            name=seen.name,
            device=device,
            path=seen.path,
            is_video=seen.is_video,
        )

    def feature_maps(self, stimulus: Any, device: str = "cpu") -> dict[str, Map]:
        """The maps that the assembler sees at the onset."""
        stimulus = Stimulus.of(stimulus)
        scene = Scene(self.spec, self.view(stimulus, device))
        next(scene.play(stimulus))
        return scene.maps

    def masses(self, stimulus: Any, device: str = "cpu") -> Iterator[tuple[Mass, float, float]]:
        """Each mass of a viewing before inhibition, with the times from and to which it stands."""
        stimulus = Stimulus.of(stimulus)
        return (span[:3] for span in Scene(self.spec, self.view(stimulus, device)).play(stimulus))

    def log_densities(
        self, stimulus: Any, scanpaths: Sequence[Scanpath], device: str = "cpu"
    ) -> Iterator[tuple[int, int, NDArray[Any]]]:
        """Replay scanpaths, and give (scanpath, fixation, log probabilities on a grid) for all but their starts."""
        if not self.spec.gaze.has_density:
            raise UsageError(f"'{self.name}' has no likelihood: its gaze '{self.spec.gaze.name}' gives no density.")
        return self.replay(stimulus, scanpaths, Observer.log_density, device)

    def replay[Value](
        self, stimulus: Any, scanpaths: Sequence[Scanpath], read: Callable[[Observer], Value], device: str = "cpu"
    ) -> Iterator[tuple[int, int, Value]]:
        """Impose scanpaths, and give (scanpath, fixation, `read(observer)`) just before all but their starts."""
        if not all(np.isfinite(scanpath[:, :3]).all() for scanpath in scanpaths):
            raise InputError("A scanpath to replay needs every fixation's x, y and onset_s.")
        stimulus = Stimulus.of(stimulus)
        return replay(self.spec, stimulus, self.view(stimulus, device), scanpaths, read)

    @property
    def fitted_on(self) -> frozenset[str]:
        """Content hashes of the stimuli that this pipeline or any of its stages was fitted on."""
        return frozenset(self.spec.fitted_on).union(*(stage.fitted_on() for stage in self.spec.stages))

    @property
    def fitted_pictures(self) -> frozenset[str]:
        """The perceptual hashes of those stimuli, as far as they were recorded."""
        return frozenset(self.spec.fitted_pictures).union(*(stage.fitted_pictures() for stage in self.spec.stages))

    def to_dict(self) -> dict[str, Any]:
        return self.spec.to_dict()

    def to_yaml(self) -> str:
        """The spec with nothing left to `extends` or to defaults."""
        return yaml.safe_dump(self.to_dict(), sort_keys=False, allow_unicode=True, default_flow_style=None, width=110)

    def _view(self, size: Size, pixels_per_degree: float | None, conditions: Conditions, **about: Any) -> View:
        retina = self.spec.retina
        geometry = float(pixels_per_degree or default_pixels_per_degree(size))
        read = conditions_read(self.spec.stages, conditions)
        check_target(read)
        view = View(size, retina.size_for(size), geometry, retina.padding_px, conditions=TrialConditions(read), **about)
        return replace(view, start=view.to_retina(*start)) if (start := start_of(read)) else view

    def __reduce__(self) -> tuple[Any, ...]:
        # The registry comes first, since it runs the loose files whose classes the spec refers to.
        return _restore, (self.name, self.registry, cloudpickle.dumps(self.spec))

    def __repr__(self) -> str:
        return f"<Pipeline {self.name}: {', '.join(stage.name for stage in self.spec.stages)}>"


PipelineLike = str | os.PathLike[str] | Mapping[str, Any] | Pipeline


def load(source: PipelineLike, plugins: Iterable[Plugin] = (), overrides: Overrides = ()) -> Pipeline:
    """A pipeline from a preset's name, a spec file or a mapping.

    Args:
        source: A mapping may hold stage objects in place of `{use: ...}`.
        plugins: Python files, stage classes or modules, beside the installed plugins.
        overrides: As for `Pipeline.with_overrides`, but applied before the spec is first validated.
    """
    if isinstance(source, Pipeline):
        if not plugins and not overrides:
            return source
        return _build(source.name, source.to_dict(), source.registry.extended(plugins), [], overrides)
    classes: list[type[Stage]] = []
    if isinstance(source, Mapping):
        name, data = "pipeline", merging.resolve(_as_data(source, classes))
    else:
        path = merging.locate(source)
        name, data = path.stem, merging.read_layers(path)
    return _build(name, data, Registry(plugins), classes, overrides)


def viewed(stimulus: Stimulus, pixels_per_degree: float | None, duration_s: float | None) -> Stimulus:
    """A stimulus under these viewing conditions, where they are given."""
    given: dict[str, Any] = {"pixels_per_degree": pixels_per_degree, "duration_s": duration_s}
    return replace(stimulus, **{key: value for key, value in given.items() if value is not None})


def _with_target(conditions: Mapping[str, Any] | None, target: Target | None) -> dict[str, Any]:
    return {**(conditions or {}), **({} if target is None else {TARGET: target})}


def _build(
    name: str, data: Mapping[str, Any], registry: Registry, classes: list[type[Stage]], overrides: Overrides
) -> Pipeline:
    for path, value in overrides.items() if isinstance(overrides, Mapping) else overrides:
        data = merging.merge(data, merging.nest(path, _as_data(value, classes)))
    known = registry.stages()
    registry = registry.extended(each for each in classes if each not in known)
    return Pipeline(name, validate(data, registry, name), registry)


def _as_data(value: Any, classes: list[type[Stage]]) -> Any:
    """`value` with each stage object written out as in a file. Their classes are added to `classes`."""
    if isinstance(value, Stage):
        classes.append(type(value))
        return merging.Whole(stage_to_dict(value))
    if isinstance(value, Mapping):
        return {key: _as_data(item, classes) for key, item in value.items()}
    return value.item() if isinstance(value, np.generic) else value


def _restore(name: str, registry: Registry, spec: bytes) -> Pipeline:
    return Pipeline(name, pickle.loads(spec), registry)
