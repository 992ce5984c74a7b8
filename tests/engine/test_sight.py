"""Features that know the gaze."""

import itertools

import numpy as np
import pytest

import attnframe
from attnframe.core.frame import Look
from attnframe.registry import Registry
from attnframe.testing import stage_problems

GREY = np.full((120, 160, 3), 128, np.uint8)
REGISTRY = Registry()


class Carrot(attnframe.FeatureProducer):
    """A spot that always lies to one side of the gaze."""

    name = "carrot"
    gaze_contingent = True
    dx: float = 20
    dy: float = 0

    def compute(self, frame):
        across, down = (
            attnframe.gaussian_profile(side, np.clip(at + step, 0, side - 1), 4)
            for side, at, step in zip(frame.view.retina, frame.gaze, (self.dx, self.dy), strict=True)
        )
        return np.outer(down, across)


def led_by(feature, preset, **overrides):
    mass = attnframe.load("wave").spec.mass.model_validate({"weights": {"own": 1}})
    spec = attnframe.load(preset).to_dict() | {"features": {"own": feature}, "mass": mass, "fit": {}}
    return attnframe.load(spec, overrides={"observers": 2, **overrides})


def recording():
    calls = []

    class Recorder(Carrot):
        name = "recorder"

        def compute(self, frame):
            calls.append((frame.gaze, frame.fixations, frame.time_s))
            return super().compute(frame)

    return Recorder(), calls


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["wave", "cle-itti"])
@pytest.mark.parametrize(("dx", "dy"), [(1, 0), (-1, 0), (0, 1), (0, -1)])
def test_a_mass_to_one_side_of_the_gaze_leads_it_to_that_edge(preset, dx, dy):
    class Beyond(Carrot):
        def compute(self, frame):
            rows, columns = np.indices(frame.view.shape)
            return (columns - frame.gaze[0]) * dx + (rows - frame.gaze[1]) * dy > -1

    traces = led_by(Beyond(), preset, duration_s=5, observers=5).run(GREY, trace=True).gaze
    along = [(2 * trace[:, 1:] / (159, 119) - 1) @ (dx, dy) for trace in traces]
    assert min(each.max() for each in along) > 0.9
    assert np.median(np.concatenate(along)) > 0.6


@pytest.mark.slow
@pytest.mark.parametrize(
    ("solver", "gaze"),
    list(itertools.product(*([each.name for each in REGISTRY.stages(kind)] for kind in ("potential", "gaze")))),
)
def test_it_works_with_every_solver_and_gaze(solver, gaze):
    feature, calls = recording()
    spec = {
        "retina": {"size": [64, 48], "padding_px": 8},
        "duration_s": 1,
        "features": {"own": feature},
        "mass": {"use": "weighted_sum", "weights": {"own": 1}},
        "potential": {"use": solver},
        "gaze": {"use": gaze},
        "fixations": {"use": "dispersion" if REGISTRY.stage("gaze", gaze).continuous else "dwell"},
    }
    pipeline = attnframe.load(spec)
    assert all(np.isfinite(each).all() for each in pipeline.run(GREY, observers=2).scanpaths)

    calls.clear()
    person = np.array([[79.5, 59.5, 0, 0.2], [20, 30, 0.25, 0.2], [140, 100, 0.5, 0.2], [60, 20, 0.75, 0.2]])
    list(pipeline.replay(GREY, [person], lambda observer: None))
    view = pipeline.view(GREY)
    np.testing.assert_allclose([gaze for gaze, _, _ in calls[-2:]], [view.to_retina(*xy) for xy in person[1:3, :2]])


def test_it_is_computed_once_for_each_rest_and_is_told_the_earlier_ones():
    feature, calls = recording()
    pipeline = led_by(feature, "cle-itti", observers=1)
    (scanpath,) = pipeline.run(GREY).scanpaths
    rests = [pipeline.view(GREY).to_retina(*xy) for xy in scanpath[:, :2]]
    np.testing.assert_allclose([gaze for gaze, _, _ in calls[: len(rests) - 1]], rests[:-1], atol=0.01)
    assert len(calls) <= len(rests) + 1
    assert [len(before) for _, before, _ in calls] == list(range(len(calls)))
    assert [each[:2] for each in calls[-1][1]] == [gaze for gaze, _, _ in calls[:-1]]


def test_an_observer_does_not_depend_on_the_others(portrait):
    few, many = (attnframe.load("wave-foveated").run(portrait, observers=n, duration_s=1).scanpaths for n in (2, 4))
    assert all(map(np.array_equal, few, many, strict=False))
    assert not np.array_equal(*few)


def test_live_stepping_gives_what_a_run_gives(portrait):
    pipeline, picture = attnframe.load("wave-foveated"), attnframe.Stimulus.of(portrait).picture()
    live = pipeline.start(size=(512, 600))
    for time_s in (0, 0.5):
        live.step(picture, time_s=time_s)
    np.testing.assert_allclose(live.finish(), pipeline.run(picture, observers=1, duration_s=1).scanpaths[0])


def test_on_a_video_it_sees_each_frame(data):
    feature, calls = recording()
    clip = min((data / "videos").rglob("*.mp4"))
    led_by(feature, "wave", observers=1).run(clip, duration_s=1)
    assert len({time_s for _, _, time_s in calls}) >= 20
    assert len({gaze for gaze, _, _ in calls}) > 1


def test_the_likelihood_follows_the_persons_gaze():
    pipeline = led_by(Carrot(), "sampler-learned", gaze=REGISTRY.stage("gaze", "sample")())
    person = np.array([[79.5, 59.5, 0, 0.2], [30, 30, 0.25, 0.2], [100, 90, 0.5, 0.2], [60, 20, 0.75, 0.2]])
    view = pipeline.view(GREY)
    for _, index, log_density in pipeline.log_densities(GREY, [person]):
        peak = np.unravel_index(log_density.argmax(), log_density.shape)[::-1]
        np.testing.assert_allclose(peak, np.add(view.to_retina(*person[index - 1, :2]), (20, 0)), atol=1)


@pytest.mark.parametrize(("pixels_per_degree", "cycles_per_degree"), [(30, 1.5), (30, 3), (60, 3)])
def test_contrast_is_halved_where_geisler_and_perry_say(pixels_per_degree, cycles_per_degree):
    stripes = 128 + 100 * np.sin(2 * np.pi * cycles_per_degree / pixels_per_degree * np.arange(40))
    pixels = np.broadcast_to(stripes.astype(np.uint8)[:, None, None], (40, 600, 3)).copy()
    frame = attnframe.Frame(pixels, attnframe.View((600, 40), (600, 40), pixels_per_degree)).seen(Look((0, 20)), {})
    contrast = frame.foveated[10:30].std(axis=(0, 2)) / frame.rgb[10:30].std(axis=(0, 2))
    assert contrast[0] > 0.99
    halved_deg = np.log(2) * 2.3 / (0.106 * cycles_per_degree)
    assert contrast[round(halved_deg * pixels_per_degree) - 2] == pytest.approx(0.5, abs=0.08)


def test_the_gaze_in_a_shared_feature_names_the_fix():
    class Shared(Carrot):
        gaze_contingent = False

    with pytest.raises(attnframe.PluginError, match=r"frame\.gaze.*gaze_contingent = True"):
        led_by(Shared(), "wave").run(GREY)


def test_the_checks_follow_the_gaze():
    class FailsLater(Carrot):
        def compute(self, frame):
            return super().compute(frame) - len(frame.fixations)

    assert stage_problems(Carrot) == []
    assert "negative" in stage_problems(FailsLater)[0]
