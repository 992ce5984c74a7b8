"""The pop-out displays of Itti, Koch and Niebur (1998), and human gaze."""

import cv2
import numpy as np
import pytest
from scipy import stats

import attnframe
from attnframe_baselines.itti_koch import IttiKoch, promote_peaks
from tests.plugins.staged.support import frame_of, peak_of

SIZE = (640, 480)
GREY = (60, 60, 60)


def bars(target_xy, target_color, target_deg, color=GREY):
    picture = np.zeros((480, 640, 3), np.uint8)
    for x in range(80, 640, 80):
        for y in range(80, 480, 80):
            paint, angle = (target_color, target_deg) if (x, y) == target_xy else (color, 0)
            cv2.fillPoly(picture, [np.rint(cv2.boxPoints(((x, y), (10, 44), angle))).astype(np.int32)], paint)
    return picture


@pytest.mark.parametrize("xy", [(480, 160), (160, 320), (320, 240)])
@pytest.mark.parametrize(
    ("color", "angle_deg"),
    [((180, 0, 0), 0), ((0, 0, 180), 0), ((255, 255, 255), 0), (GREY, 90), (GREY, 45)],
    ids=["red", "blue", "bright", "lying", "tilted"],
)
def test_the_odd_one_pops_out(xy, color, angle_deg):
    assert peak_of(IttiKoch().compute(frame_of(bars(xy, color, angle_deg))), SIZE) == pytest.approx(xy, abs=16)


@pytest.mark.parametrize("color", [(0, 0, 0), (255, 0, 0), (128, 128, 128), (255, 255, 255), (13, 201, 77)])
def test_a_uniform_field_has_no_saliency(color):
    assert not IttiKoch().compute(frame_of(np.full((333, 500, 3), color, np.uint8))).any()


def test_a_mirrored_photo_has_the_mirrored_map(portrait):
    picture = cv2.resize(cv2.imread(str(portrait)), (512, 512))
    feature = IttiKoch(long_side_px=512)
    left, right = (feature.compute(frame_of(each.copy())) for each in (picture, picture[:, ::-1]))
    assert left == pytest.approx(right[:, ::-1], abs=0.01 * float(left.max()))


def test_normalisation_promotes_a_lone_peak():
    values = np.zeros((9, 9), np.float32)
    values[1, 1:3] = 8
    assert promote_peaks(values).max() == 1
    values[5, 5], values[7, 1] = 6, 2
    assert promote_peaks(values).max() == (1 - 0.5) ** 2


def test_a_dot_in_the_upper_right_is_seen_first():
    picture = cv2.circle(np.zeros((100, 200, 3), np.uint8), (150, 20), 3, (255, 255, 255), cv2.FILLED)
    assert attnframe.load("itti").run(picture, observers=1).scanpaths[0][0, :2] == pytest.approx((150, 20), abs=4)


@pytest.mark.slow
def test_it_predicts_human_gaze_above_chance(data):
    scores = []
    for viewing in attnframe.load_dataset("osie", root=data / "osie", split="validation").viewings[:20]:
        values = attnframe.resample(IttiKoch().compute(frame_of(viewing.stimulus.picture())), viewing.stimulus.size)
        x, y = np.vstack([trial.scanpath[1:, :2] for trial in viewing.trials]).astype(int).T
        scores.append((values[y, x].mean() - values.mean()) / values.std())
    assert stats.ttest_1samp(scores, 0, alternative="greater").pvalue < 0.001
