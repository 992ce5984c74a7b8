from dataclasses import replace

import numpy as np
import pytest

import attnframe
from attnframe import FeatureProducer, Inhibition, InputError, UsageError, View
from attnframe.core.saliency import fixation_density
from attnframe.pictures import draw_scanpaths
from attnframe.spec.merging import presets

BLANK = np.full((60, 80, 3), 128, np.uint8)


def clock(times, **settings):
    class Clock(FeatureProducer):
        name = "clock"
        time_varying = True

        def compute(self, frame):
            times.append(frame.time_s)
            return frame.grey

    changes = {"features.clock": Clock(**settings), "mass.weights.clock": 1, "observers": 2, "duration_s": 1}
    return attnframe.load("wave").with_overrides(changes)


def test_a_feature_can_change_with_time_on_a_still_and_is_computed_once_for_all_observers():
    clock(times := []).run(BLANK)
    np.testing.assert_allclose(times, np.arange(25) / 25)


def test_a_costly_feature_is_computed_at_its_own_rate():
    live = clock(times := [], rate_hz=2).start(size=(80, 60))
    for index in range(50):
        live.step(BLANK, time_s=index / 25)
    assert times == [0, 0.52, 1, 1.52]


def test_inhibition_follows_the_exact_solution_at_any_step():
    inhibition = Inhibition(rate_per_s=3, sigma_retina_px=5)
    rows, columns = np.indices((20, 30))
    exact = (1 - np.exp(-3 * 0.5)) * np.exp(-((columns - 21) ** 2 + (rows - 4) ** 2) / 50)
    for steps in (1, 71):
        level = np.zeros((20, 30), np.float32)
        for _ in range(steps):
            inhibition.advance(level, (21, 4), 0.5 / steps)
        np.testing.assert_allclose(level, exact, atol=1e-5)


def test_points_go_to_the_retina_and_back():
    rng = np.random.default_rng(0)
    for _ in range(100):
        view = View(tuple(rng.integers(300, 4000, 2)), tuple(rng.integers(8, 300, 2)), 30)
        point = rng.uniform(0, np.array(view.retina) - 1)
        assert view.to_retina(*view.to_stimulus(*point)) == pytest.approx(point)
        assert view.to_stimulus(*view.center) == pytest.approx((np.array(view.size) - 1) / 2)


def test_map_gaze_and_picture_agree_on_where_a_dot_is():
    image = np.zeros((100, 200, 3), np.uint8)
    image[19:22, 149:152] = 255
    result = attnframe.load("wave").with_overrides({"potential.drag": 10}).run(image)
    saliency = result.saliency()
    marks = draw_scanpaths(0 * image, [result.scanpaths[0][-1:]], 200).max(axis=2)
    for x, y in (
        np.unravel_index(saliency.argmax(), saliency.shape)[::-1],
        result.scanpaths[0][-1, :2],
        np.argwhere(marks).mean(axis=0)[::-1],
    ):
        assert np.hypot(x - 150, y - 20) < 20


def test_one_fixation_blurred_by_a_degree_has_that_spread():
    density = fixation_density(np.array([[400.0, 300.0]]), (800, 600), 24)
    for profile, center in ((density.sum(axis=0), 400), (density.sum(axis=1), 300)):
        assert np.sqrt(profile @ (np.arange(len(profile)) - center) ** 2) == pytest.approx(24, rel=1e-3)


def test_the_centre_weight_mixes_two_densities(portrait):
    result = attnframe.load("wave").run(portrait, observers=2)
    plain, mixed, center = (
        replace(
            result, saliency_settings=result.saliency_settings.model_copy(update={"center_weight": weight})
        ).saliency()
        for weight in (0, 0.2, 1)
    )
    np.testing.assert_allclose(mixed, 0.8 * plain + 0.2 * center, rtol=1e-5)
    assert mixed.sum() == pytest.approx(1, rel=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("preset", [name for name in presets() if name != "staged-paper"])
def test_every_preset_on_a_blank_image_stays_on_it_and_out_of_the_corners(preset, portrait):
    points = np.concatenate(attnframe.load(preset).run(BLANK, target=portrait).scanpaths)
    assert np.isfinite(points).all()
    assert ((points[:, :2] >= 0) & (points[:, :2] <= (79, 59))).all()
    assert (np.abs(points[:, :2].mean(axis=0) - (39.5, 29.5)) < (20, 15)).all()


def test_supplied_maps_stand_in_for_features(portrait):
    picture = attnframe.Stimulus.of(portrait).picture()
    pipeline = attnframe.load("wave")
    maps = pipeline.feature_maps(portrait)
    seeing, supplied = (pipeline.start(size=(512, 600)) for _ in range(2))
    for time_s in (0, 1):
        first, second = seeing.step(picture, time_s=time_s), supplied.step(time_s=time_s, maps=maps)
    assert first.xy == second.xy
    np.testing.assert_array_equal(first.potential, second.potential)


@pytest.mark.parametrize(("preset", "changes"), [("wave", {}), ("cle-itti", {"gaze.saccade_s": 0})])
def test_an_imposed_gaze_gives_its_own_fixations_and_can_be_let_go(portrait, preset, changes):
    picture = attnframe.Stimulus.of(portrait).picture()[::4, ::4]
    live = attnframe.load(preset, overrides=changes).start(size=(128, 150))
    for index in range(10):
        step = live.step(picture, time_s=index / 10, gaze=(20, 30) if index < 5 else (100, 120))
    assert step.xy == pytest.approx((100, 120))
    assert live.step(picture, time_s=2).xy != step.xy
    np.testing.assert_allclose(live.finish()[0], (20, 30, 0, 0.5), atol=0.02)
    with pytest.raises(UsageError, match="before taking the next step"):
        _ = step.potential


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"rgb": BLANK, "time_s": 0}, "should grow"),
        ({"rgb": BLANK[1:], "time_s": 1}, "59 high"),
        ({"time_s": 1}, "needs the frame"),
        ({"rgb": BLANK, "time_s": 1, "maps": {"detail": BLANK[..., 0]}}, "Did you mean 'details'"),
        ({"rgb": BLANK, "time_s": 1, "gaze": (np.nan, 0)}, "finite"),
    ],
)
def test_a_wrong_step_is_refused(arguments, cause):
    live = attnframe.load("wave").start(size=(80, 60))
    live.step(BLANK, time_s=0)
    with pytest.raises(InputError, match=cause):
        live.step(**arguments)


def test_a_refused_step_changes_nothing_and_an_imposed_gaze_stays_to_the_end():
    live = attnframe.load("wave").start(size=(80, 60))
    image = np.random.default_rng(0).integers(0, 256, (60, 80), dtype=np.uint8)
    for time_s, xy in enumerate([(5, 5), (70, 50), (40, 10)]):
        with pytest.raises(InputError):
            live.step(image, time_s=time_s, maps={"misspelt": image})
        live.step(image, time_s=time_s, gaze=xy)
    np.testing.assert_allclose(live.finish(), [(5, 5, 0, 1), (70, 50, 1, 1), (40, 10, 2, 1)], atol=0.02)
