"""Pictures of results. They are drawn with OpenCV, which takes milliseconds where a plotting library takes tenths."""

from attnframe.pictures.scanpaths import draw_scanpaths

__all__ = ["draw_scanpaths"]
