import cv2
import numpy as np
import pytest

from attnframe import Frame, Inhibition, View
from attnframe_wave import BrightnessGradient, OpticalFlow, WeightedSum


def frame(grey, retina=None, time_s=0.0, previous=None):
    size = grey.shape[::-1]
    return Frame(np.dstack([grey] * 3).astype(np.uint8), View(size, retina or size, 10, 100), time_s, previous)


def texture(width, height):
    noise = cv2.GaussianBlur(np.random.default_rng(0).random((height, width)), (0, 0), 4)
    return cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX)


def test_a_ramp_has_its_slope_up_to_the_border():
    y, x = np.indices((20, 30))
    np.testing.assert_allclose(BrightnessGradient().compute(frame(3 * x + 4 * y)), 5 / 255, rtol=1e-5)


@pytest.mark.parametrize("interval_s", [1 / 25, 1 / 60])
@pytest.mark.parametrize("retina", [(224, 224), (448, 200)])
def test_flow_is_in_retina_widths_per_25th_of_a_second(retina, interval_s):
    picture = texture(456, 300)
    moved = frame(picture[:, :448], retina, 3 + interval_s, frame(picture[:, 8:], retina, 3))
    assert np.median(OpticalFlow().compute(moved)) == pytest.approx(8 / 448 / (25 * interval_s), rel=0.05)


def test_nothing_flows_on_a_still_or_a_repeated_frame():
    first = frame(texture(64, 64))
    assert not OpticalFlow().compute(first).any()
    assert OpticalFlow().compute(frame(texture(64, 64), time_s=0.04, previous=first)).max() < 1e-5


@pytest.mark.parametrize("retina", [(256, 8), (8, 256), (8, 8), (4096, 8), (1024, 20), (47, 300), (2000, 64)], ids=str)
def test_flow_runs_on_a_thin_retina(retina):
    picture = texture(208, 200)
    flow = OpticalFlow().compute(frame(picture[:, :200], retina, 0.04, frame(picture[:, 8:], retina)))
    assert flow.shape == retina[::-1]
    assert np.isfinite(flow).all()


def test_weighted_sum_is_equation_3():
    details, motion, level = np.random.default_rng(0).random((3, 4, 5), dtype=np.float32)
    stage = WeightedSum(weights={"details": 0.5, "motion": 20}, inhibition=Inhibition(exempt=("motion",)))
    mass = stage.assemble({"details": details, "motion": motion}, 0)
    np.testing.assert_allclose(mass.inhibited(level).array(), 0.5 * details * (1 - level) + 20 * motion, rtol=1e-6)


@pytest.mark.parametrize("size", [(8, 8), (224, 224), (37, 9)])
def test_the_gradient_is_numpy_s_to_the_bit(size):
    pixels = np.random.default_rng(0).integers(0, 256, (300, 400, 3), np.uint8)
    frame = Frame(pixels, View((400, 300), size, 10.0))
    down, across = np.gradient(frame.grey)
    np.testing.assert_array_equal(BrightnessGradient().compute(frame), np.sqrt(across * across + down * down))
