"""Compares models with human gaze. It reads fixations and densities, and never changes a simulation."""

from attnframe.evaluation.behavior import BEHAVIOR
from attnframe.evaluation.pairwise import score_scanpaths
from attnframe.evaluation.protocols import PROTOCOLS, Protocol, find_protocol
from attnframe.evaluation.selection import available_metrics, select_metrics
from attnframe.evaluation.truth import GroundTruth

__all__ = [
    "BEHAVIOR",
    "PROTOCOLS",
    "GroundTruth",
    "Protocol",
    "available_metrics",
    "find_protocol",
    "score_scanpaths",
    "select_metrics",
]
