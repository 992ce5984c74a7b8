"""The wave model of Faggi, Betti, Zanca, Melacci and Gori (Neurocomputing 2023), and its gravitational forerunner."""

from attnframe import Stage, hookimpl
from attnframe_wave.dispersion import Dispersion
from attnframe_wave.features import BrightnessGradient, FoveatedGradient, OpticalFlow
from attnframe_wave.instant import Gravity, Poisson
from attnframe_wave.newton import Newton, Noise, Particle
from attnframe_wave.schemes import Ex1, Ex2, Imp
from attnframe_wave.weighted_sum import WeightedSum

__all__ = [
    "BrightnessGradient",
    "Dispersion",
    "Ex1",
    "Ex2",
    "FoveatedGradient",
    "Gravity",
    "Imp",
    "Newton",
    "Noise",
    "OpticalFlow",
    "Particle",
    "Poisson",
    "WeightedSum",
]


@hookimpl
def attnframe_stages() -> list[type[Stage]]:
    features = [BrightnessGradient, FoveatedGradient, OpticalFlow]
    return [*features, WeightedSum, Ex1, Ex2, Imp, Poisson, Gravity, Newton, Dispersion]
