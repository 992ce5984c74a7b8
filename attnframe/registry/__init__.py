"""What plugins offer, found through pluggy."""

from attnframe.registry.manager import Plugin, Registry, origin

__all__ = ["Plugin", "Registry", "origin"]
