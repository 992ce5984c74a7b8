"""The map of chance."""

import numpy as np

from attnframe import FeatureProducer, Frame, Map


class Uniform(FeatureProducer):
    """The same value everywhere, whatever the image shows."""

    name = "uniform"

    def compute(self, frame: Frame) -> Map:
        return np.ones(frame.view.shape, np.float32)
