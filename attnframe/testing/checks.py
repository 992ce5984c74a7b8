"""Runs a stage on ordinary and awkward frames. The engine checks shapes and values, as it does in any run."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attnframe.core.scanpath import as_scanpath
from attnframe.core.stages import FixationExtractor, MassAssembler, Stage
from attnframe.core.view import View
from attnframe.engine.faults import call, fault
from attnframe.engine.observer import Observer
from attnframe.engine.reuse import declared_files
from attnframe.engine.scene import Scene
from attnframe.engine.stepper import Stepper
from attnframe.pictures.canvas import encode
from attnframe.runs.pipeline import Pipeline, load
from attnframe.stimuli import Stimulus
from attnframe.stimuli.conditions import TARGET
from attnframe.stimuli.samples import sample_photo
from attnframe.support.errors import AttnframeError
from attnframe.testing import companions

Images = Iterable[str | os.PathLike[str]]


def check_stage(stage: Stage | type[Stage], images: Images = (), conditions: Mapping[str, Any] | None = None) -> None:
    """Raises an AssertionError that lists the problems of any kind of stage.

    Args:
        stage: A stage, or its class if every parameter has a default.
        images: Files to use in place of the built-in photo and blank and tiny frames, for a stage that needs
            files of its own beside each stimulus.
        conditions: Those of a trial. A stage that names `target` in `reads_conditions` is otherwise given a piece of
            the built-in photo.
    """
    if problems := stage_problems(stage, images, conditions):
        raise AssertionError("\n".join([f"The stage '{stage.name}' fails its checks:", *problems]))


def stage_problems(
    stage: Stage | type[Stage], images: Images = (), conditions: Mapping[str, Any] | None = None
) -> list[str]:
    try:
        pipeline = _pipeline_around(stage() if isinstance(stage, type) else stage)
    except AttnframeError as error:
        return [str(error)]
    problems = []
    # How a trace is cut into calls must not matter to a detector.
    ticks_at_a_time = (1, 7) if stage.kind == FixationExtractor.kind else (1, 1)
    with tempfile.TemporaryDirectory() as folder:
        wants_target = TARGET in (stage.reads_conditions or ())
        conditions = {**({TARGET: _sample_target(Path(folder))} if wants_target else {}), **(conditions or {})}
        for plain in [Stimulus.of(each) for each in images] or list(_awkward_stimuli(Path(folder))):
            stimulus = plain.under(conditions)
            try:
                first, second = (_observe(pipeline, stimulus, ticks) for ticks in ticks_at_a_time)
            except AttnframeError as error:
                if os.environ.get("ATTNFRAME_DEBUG"):
                    raise
                problems.append(str(error))
                continue
            # Other cuts round the inhibition otherwise, so a detector is judged by its fixations alone.
            first, second = (each[-1:] if stage.kind == FixationExtractor.kind else each for each in (first, second))
            if len(first) != len(second) or not all(map(np.array_equal, first, second, strict=True)):
                problems.append(
                    f"On {stimulus.name}, the same input and seed gave two results. Draw random numbers only from the "
                    "rng that start() receives, and keep nothing on the stage or in globals."
                )
    return list(dict.fromkeys(problems))


def _pipeline_around(stage: Stage) -> Pipeline:
    spec: dict[str, Any] = {
        "retina": {"long_side": 64, "padding_px": 8},
        "features": {"feature": companions.Brightness()},
        "mass": companions.Sum(),
        "potential": companions.Copy(),
        "gaze": companions.Wander(),
        "fixations": companions.EachSample(),
    }
    spec[stage.kind] = {"feature": stage} if stage.kind == "features" else stage
    if isinstance(stage, MassAssembler):
        weights = call(stage, View((1, 1), (1, 1), 1, name="any stimulus"), stage.feature_weights)
        names = [*weights, *(stage.inhibition.exempt if stage.inhibition else ())]
        spec["features"] = dict.fromkeys(names, companions.Brightness())
    if isinstance(stage, FixationExtractor) and stage.refusal(spec["gaze"]):
        spec["gaze"] = companions.Hop()
    return load(spec)


def _awkward_stimuli(folder: Path) -> Iterator[Stimulus]:
    yield Stimulus.of(sample_photo())
    noise = np.random.default_rng(0).integers(0, 256, (10, 800, 3), dtype=np.uint8)
    frames = {
        "black": np.zeros((48, 64, 3), np.uint8),
        "grey": np.full((48, 64, 3), 128, np.uint8),
        "one-pixel": noise[:1, :1],
        "800x10": noise,
    }
    for name, pixels in frames.items():
        (path := folder / f"{name}.png").write_bytes(encode(pixels, ".png"))
        yield Stimulus.of(path)


def _sample_target(folder: Path) -> Path:
    (path := folder / "target.png").write_bytes(encode(Stimulus.of(sample_photo()).picture()[150:230, 200:280], ".png"))
    return path


def _observe(pipeline: Pipeline, stimulus: Stimulus, ticks: int) -> list[NDArray[Any]]:
    """All that each stage gives on a clip of two frames. It is stepped by so many ticks at a time."""
    view = pipeline.view(stimulus)
    scene = Scene(pipeline.spec, view)
    stepper = Stepper(pipeline.spec, view, seed=0)
    (observer,) = stepper.observers
    for stage in pipeline.spec.stages:
        declared_files(stage, view)
    picture = stimulus.picture()
    seen: list[NDArray[Any]] = []
    for pixels, until_s in ((picture, 0.3), (np.roll(picture, 2, axis=1), 0.6)):
        scene.present(pixels)
        seen += scene.maps.values()
        for span in scene.spans(until_s):
            seen.append(span.mass.array().copy())
            for tick in range(observer.tick, observer.tick_at(span.end_s), ticks):
                stepper.advance(span, tick / observer.rate_hz)
            stepper.advance(span, span.end_s)
            seen += observer.sight.maps.values() if observer.sight else ()
        observer.check_potential()
        _check_patch(pipeline.spec.potential, observer, view)
        seen.append(observer.potential())
    stepper.finish(scene.time_s)
    return [*seen, as_scanpath(observer.fixations)]


def _check_patch(solver: Stage, observer: Observer, view: View, radius: int = 2) -> None:
    x, y = (round(position) for position in observer.xy)
    values, left, top = call(solver, view, observer.field.patch, *observer.xy, radius)
    rows, columns = values.shape
    if not (left + radius <= x < left + columns - radius and top + radius <= y < top + rows - radius):
        raise fault(solver, view, f"gave a patch that does not hold {radius} pixels on each side of ({x}, {y}).")
