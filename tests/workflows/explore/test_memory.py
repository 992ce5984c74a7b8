import itertools

import numpy as np

import attnframe
from attnframe.workflows.explore.memory import Memory, Scenes
from tests.stimuli.test_video import encode


class Counting(attnframe.FeatureProducer):
    """How many frames it has seen."""

    name = "counting"
    remembers = True

    def compute(self, frame):
        frame.memory[self.name] = frame.memory.get(self.name, 0) + 1
        return np.full((2, 2), frame.memory[self.name])


def test_a_feature_that_remembers_sees_the_frames_whose_maps_were_kept(tmp_path):
    clip = attnframe.Stimulus.of(encode(tmp_path / "clip.mp4"))
    pipeline = attnframe.load("wave", overrides={"features.details": Counting(normalize="none")})
    scenes = Scenes(pipeline.spec, pipeline.view(clip), clip.digest, Memory())
    for frames in (5, 12):
        spans = itertools.islice(scenes.new().play(clip), frames)
        assert [round(span.maps["details"][0, 0]) for span in spans] == list(range(1, frames + 1))
