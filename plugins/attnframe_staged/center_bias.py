"""The first stage of a viewing: orienting to the middle."""

from pathlib import Path

from pydantic import PositiveFloat

from attnframe import FeatureProducer, Frame, Map, View, center_gaussian


class CenterBias(FeatureProducer):
    """A Gaussian in the middle of the image, whatever it shows (section 2.1 of the staged paper)."""

    name = "center_bias"
    reads_conditions = ()

    sigma_share: PositiveFloat = 0.2
    """σ as a share of each side. The paper does not state it."""

    def compute(self, frame: Frame) -> Map:
        return center_gaussian(frame.view.retina, self.sigma_share)

    def files(self, view: View) -> list[Path]:
        return []
