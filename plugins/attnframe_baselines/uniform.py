"""The map of chance."""

from pathlib import Path

import numpy as np

from attnframe import FeatureProducer, Frame, Map, View


class Uniform(FeatureProducer):
    """The same value everywhere, whatever the image shows."""

    name = "uniform"
    reads_conditions = ()

    def compute(self, frame: Frame) -> Map:
        return np.ones(frame.view.shape, np.float32)

    def files(self, view: View) -> list[Path]:
        return []
