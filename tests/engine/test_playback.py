import numpy as np
import pytest

import attnframe
from attnframe.engine.playback import Playback
from attnframe.engine.scene import Scene


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["wave", "gravity", "cle-itti"])
def test_wherever_it_is_stopped_it_is_the_observer_of_the_run(preset, photos):
    pipeline, stimulus = attnframe.load(preset), attnframe.Stimulus.of(photos / "0.png")
    result = pipeline.run(stimulus, seed=4, observers=2, trace=True)
    playback, trace = Playback(pipeline.spec, Scene(pipeline.spec, result.view), stimulus, 4, 1), result.gaze[1]
    for time_s in np.sort(np.random.default_rng(0).uniform(0, 2.9, 20)):
        playback.advance(time_s)
        now_s = playback.observer.tick / pipeline.spec.ticks_per_s
        assert result.view.to_stimulus(*playback.observer.xy) == tuple(trace[trace[:, 0] <= now_s][-1, 1:])
    playback.advance(99)
    assert playback.time_s == 3
