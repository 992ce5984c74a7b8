"""Many ticks in one call against one tick at a time."""

from pathlib import Path

import numpy as np
import pytest

import attnframe
from attnframe import Detector, InputError, PluginError, Stimulus
from attnframe.engine.simulation import simulate
from attnframe_wave import Newton, Particle
from attnframe_wave.dispersion import DispersionDetector


class Variant(Newton):
    name = "variant"


def traces(stimulus, preset="wave", **overrides):
    overrides = {"observers": 2, "duration_s": 1, "retina.size": [75, 60]} | overrides
    pipeline = attnframe.load(preset, plugins=[Variant], overrides=overrides)
    found = {}

    def note(observer, samples):
        found.setdefault(observer, []).extend(samples)

    outcome = simulate(pipeline.spec, stimulus, pipeline.view(stimulus), 0, note)
    return found, [scanpath.tolist() for scanpath in outcome.scanpaths]


def tick_by_tick(work):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Newton, "fast_forward", lambda *_: None)
        return work()


@pytest.fixture
def photo(portrait):
    return Stimulus.of(portrait)


@pytest.mark.parametrize(
    ("preset", "overrides"),
    [
        ("wave", {"duration_s": 4}),
        ("wave", {"retina.padding_px": 0, "potential.drag": 0}),
        ("wave", {"mass.inhibition": None}),
        ("wave", {"mass.inhibition.exempt": ["details"]}),
        ("wave", {"gaze.noise.drift_deg_per_s": 200}),
        ("wave", {"gaze.gain": 1e13}),
        ("wave-ex1", {}),
        ("wave-imp", {"rate_hz": 50}),
    ],
    ids=str,
)
def test_the_same_bits_without_a_single_step(photo, preset, overrides, monkeypatch):
    expected = tick_by_tick(lambda: traces(photo, preset, **overrides))
    monkeypatch.setattr(Particle, "step", None)
    assert traces(photo, preset, **overrides) == expected


def test_the_same_bits_on_moving_frames_with_a_gaze_that_is_led_now_and_then(photo):
    def steps():
        picture = photo.picture()[:96, :128]
        live = attnframe.load("wave-video").start(size=(128, 96))
        for index in range(30):
            gaze = (20.0, 3.0 * index) if index % 10 in (4, 5) else None
            step = live.step(np.roll(picture, 2 * index, axis=1), time_s=index / 6 + index % 2 / 8, gaze=gaze)
            yield step.xy, step.potential.tobytes()

    assert list(steps()) == tick_by_tick(lambda: list(steps()))


@pytest.mark.parametrize("method", ["starting_point", "drift", "step", "begin", "impose"])
def test_what_a_subclass_overrides_is_called_as_often(photo, method, monkeypatch):
    calls = []

    def counted(self, *arguments):
        calls.append((self.x, self.y))
        return getattr(Particle, method)(self, *arguments)

    own = type("Own", (Particle,), {method: counted})
    monkeypatch.setattr(Variant, "start", lambda *arguments: own(*arguments))

    def outcome():
        calls.clear()
        return traces(photo, **{"gaze.use": "variant"}), list(calls)

    assert outcome() == tick_by_tick(outcome)
    assert calls


def test_a_detector_that_knows_no_arrays_gets_tuples(photo, monkeypatch):
    fed = []
    monkeypatch.setattr(DispersionDetector, "feed_array", Detector.feed_array)
    monkeypatch.setattr(DispersionDetector, "feed", lambda _, samples: fed.extend(samples) or [])
    traces(photo, observers=1)
    assert [each[0] for each in fed] == [tick / 142 for tick in range(142)]
    assert {type(each) for each in fed} == {tuple}


def test_a_force_that_is_not_finite_is_refused(photo):
    with pytest.raises(InputError, match="not finite"):
        traces(photo, **{"gaze.gain": 1e308, "mass.weights.details": 1e30})


@pytest.mark.parametrize("spoil", [lambda trace: trace + 100, lambda trace: trace * np.nan, lambda trace: trace[:, 1:]])
def test_a_stage_that_fast_forwards_wrongly_is_named(photo, spoil, monkeypatch):
    monkeypatch.setattr(Variant, "fast_forward", lambda *arguments: spoil(Newton.fast_forward(*arguments)))
    with pytest.raises(PluginError, match=r"'variant'.*should fast-forward"):
        traces(photo, **{"gaze.use": "variant"})


@pytest.mark.parametrize("size", [[64, 64], [500, 420]])
def test_threads_change_no_scanpath_and_no_row_of_the_trace(portrait, size):
    def files(workers):
        pipeline = attnframe.load("wave", overrides={"retina.size": size, "duration_s": 0.6, "observers": 5})
        for out, save in (f"plain{workers}", ()), (f"traced{workers}", "gaze"):
            attnframe.run(pipeline, portrait, out, save=save, pictures=False, workers=workers)
            yield from (each.read_bytes() for each in sorted(Path(out).rglob("*.csv")))

    assert len(serial := list(files(1))) == 3
    assert list(files(2)) == serial
