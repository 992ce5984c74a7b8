"""The map of each moment."""

import numpy as np
import pytest
from PIL import Image

import attnframe
from attnframe import metrics
from attnframe_learned.motion_cues import LATE, MotionCues

SIZE = (320, 180)


def texture(seed, size=SIZE):
    coarse = np.random.default_rng(seed).integers(0, 256, (size[1] // 6, size[0] // 6, 3), np.uint8)
    return attnframe.resample(coarse, size)


def maps_of(frames, preset="sampler-fast"):
    live = attnframe.load(preset).start(size=frames[0].shape[1::-1])
    return [live.step(rgb, time_s=index / 25).potential for index, rgb in enumerate(frames)]


def peak(values, size=SIZE):
    return (np.array(np.unravel_index(values.argmax(), values.shape)[::-1]) + 0.5) * size / values.shape[::-1]


@pytest.fixture(scope="module")
def with_face(portrait):
    face = np.asarray(Image.open(portrait).convert("RGB").crop((130, 20, 400, 380)).resize((60, 80)))

    def frame(x, level):
        rgb = np.full((*SIZE[::-1], 3), level, np.uint8)
        rgb[50:130, x - 30 : x + 30] = face
        return rgb

    return frame


def test_a_still_s_map_is_carried_as_far_as_the_picture_moves():
    wide, cues = texture(0, (640, 180)), MotionCues(SIZE)
    still = np.stack([np.roll(attnframe.center_gaussian(SIZE, 0.03), 60, axis=1)] * 3)
    for index in range(11):
        assert cues.see(wide[:, 9 * index :][:, :320].copy(), index / 10) == (index == 0)
        # The map of the first frame arrives late, as that of a pass does.
        if index == 3:
            cues.add_still(still)
    np.testing.assert_allclose(peak(cues.planes()[LATE]), (220 - 90, 90), atol=6)


def test_a_cut_is_told_from_motion_and_flashes_are_not_each_a_cut():
    cues, seeds = MotionCues(SIZE), [0] * 10 + [1] * 10 + list(range(2, 12))
    cuts = [cues.see(np.roll(texture(seed), 5 * index, axis=1), index / 10) for index, seed in enumerate(seeds)]
    assert np.flatnonzero(cuts).tolist() == [0, 10, 20, 25]


@pytest.mark.parametrize("size", [(1, 1), (2000, 3), (5, 700)])
def test_any_shape_gives_planes(size):
    cues = MotionCues(size)
    for index in range(3):
        cues.see(np.full((*size[::-1], 3), 9 * index, np.uint8), index / 10)
    assert np.isfinite(cues.planes()).all()


@pytest.mark.slow
@pytest.mark.parametrize("left", [30, 220])
def test_what_moves_draws_the_map(left):
    frames = [texture(0) for _ in range(50)]
    for index, rgb in enumerate(frames):
        rgb[55:125, left : left + 70] = np.roll(texture(1)[55:125, :70], 2 * index, axis=0)
    moving, standing = (maps_of(each)[-1] for each in (frames, frames[:1] * 50))
    shares = [attnframe.resample(each, SIZE)[55:125, left : left + 70].mean() for each in (moving, standing)]
    assert shares[0] > 1.5 * shares[1]


@pytest.mark.slow
def test_the_map_keeps_up_with_a_face_and_reacts_to_a_cut_but_not_before_it(with_face):
    walk = [with_face(60 + 4 * index, 90) for index in range(50)]
    maps = maps_of([*walk, *[with_face(60, 200)] * 15])
    assert max(abs(peak(maps[index])[0] - (60 + 4 * index)) for index in range(20, 50)) < 30
    assert abs(peak(maps[50])[0] - 256) > 50
    assert abs(peak(maps[-1])[0] - 60) < 20
    np.testing.assert_array_equal(maps[:50], maps_of(walk))


@pytest.mark.slow
def test_a_step_s_potential_is_the_mass_of_a_run_at_that_moment(data):
    clip, pipeline = (
        attnframe.Stimulus("Kimono.mp4", data / "clips/stimuli/Kimono.mp4", duration_s=2),
        attnframe.load("sampler-fast"),
    )
    masses = {start_s: mass.array() for mass, start_s, _ in pipeline.masses(clip)}
    live, reused = pipeline.start(size=clip.size), np.empty_like(clip.picture())
    for rgb, time_s in clip.frames():
        reused[:] = rgb
        step = live.step(reused, time_s=time_s)
        np.testing.assert_array_equal(step.potential, masses[step.time_s])


@pytest.mark.slow
def test_it_predicts_people_better_than_the_maps_of_single_frames(data):
    pipeline, gains = attnframe.load("sampler-fast"), []
    for viewing in attnframe.load_dataset(data / "clips", split="validation").viewings:
        live, fixations = pipeline.start(size=viewing.stimulus.size), np.vstack([t.scanpath for t in viewing.trials])
        for index, (rgb, time_s) in enumerate(viewing.stimulus.frames()):
            step = live.step(rgb, time_s=time_s)
            now = fixations[(fixations[:, 2] <= time_s) & (fixations[:, 2:].sum(axis=1) > time_s), :2]
            if index % 20 == 10 and len(now):
                maps = step.potential, pipeline.feature_maps(rgb)["late"]
                gains.append(np.subtract(*(metrics.nss(attnframe.resample(it, rgb.shape[1::-1]), now) for it in maps)))
    assert np.mean(gains) > 0.1
