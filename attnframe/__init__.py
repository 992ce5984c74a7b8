"""Simulate where people look, with pipelines of five stages: features, mass, potential, gaze and fixations."""

import lazy_loader

# The public names are listed in __init__.pyi, and load on first use so that the command line starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

__version__ = "0.1.0"
