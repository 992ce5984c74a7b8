"""Compares models with human gaze. It reads fixations and densities, and never changes a simulation."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
