"""Results, in memory and in folders."""

from attnframe.results.layout import default_folder

__all__ = ["default_folder"]
