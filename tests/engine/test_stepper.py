import numpy as np
import pytest

import attnframe

SCANPATH = np.array([(250, 300, 0, 0.3), (100, 80, 0.4, 0.2), (400, 500, 0.4, 0.1), (60, 420, 1.5, 0.3)], float)


@pytest.mark.parametrize("preset", ["wave", "gravity", "cle-itti"])
def test_a_replay_sees_the_potential_of_a_live_viewing_under_the_same_gaze(portrait, preset):
    """The last fixation comes after the viewing's end, and two others come within one tick."""
    pipeline, picture = attnframe.load(preset, overrides={"duration_s": 1}), attnframe.Stimulus.of(portrait).picture()
    replayed = list(pipeline.replay(portrait, [SCANPATH, SCANPATH[:2]], lambda observer: observer.potential()))
    assert [each[:2] for each in replayed] == [(0, 1), (0, 2), (0, 3), (1, 1)]
    live = pipeline.start(size=(512, 600))
    times_s = [0, 57 / 142, 57 / 142 + 1e-6, 213 / 142]
    seen = [
        live.step(picture, time_s=time_s, gaze=row[:2]).potential for time_s, row in zip(times_s, SCANPATH, strict=True)
    ]
    for _, index, potential in replayed:
        np.testing.assert_allclose(potential, seen[index], rtol=1e-4, atol=1e-6 * potential.max())


def test_masses_tile_the_viewing(portrait):
    stages = {"a": {"from_s": 0, "weights": {"details": 1}}, "b": {"from_s": 1, "weights": {"details": 2}}}
    first, second = attnframe.load("wave", overrides={"mass": {"use": "schedule", "stages": stages}}).masses(portrait)
    assert (first[1:], second[1:]) == ((0, 1), (1, 3))
    np.testing.assert_array_equal(second[0].array(), 2 * first[0].array())
