"""What a comparison found."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from attnframe.evaluation.models import Model
from attnframe.evaluation.protocols import Protocol
from attnframe.evaluation.selection import Selection


@dataclass(frozen=True)
class Study:
    """What a paper would say about the human gaze that was scored."""

    people: int
    trials: int
    viewing_s: tuple[float, float]
    """The shortest and the longest viewing time."""
    has_video: bool
    onsets_filled: bool
    detection: dict[str, Any] | None
    """The stage that found the fixations in raw samples, as a spec writes it. None if they came as fixations."""
    detected_alike: list[str]
    """The models whose continuous gaze went through that same stage."""
    left_out_as_fitted: int


@dataclass(repr=False, eq=False)
class Findings:
    """The tables of scores as polars data frames, each named as its CSV file, and what they are scores of."""

    scores: pl.DataFrame
    scores_by_stimulus: pl.DataFrame
    scores_by_observer: pl.DataFrame
    differences: pl.DataFrame
    time_course: pl.DataFrame
    time_course_by_stimulus: pl.DataFrame
    time_course_differences: pl.DataFrame
    areas: pl.DataFrame | None
    areas_by_stimulus: pl.DataFrame | None
    area_differences: pl.DataFrame | None
    groups: pl.DataFrame | None
    group_differences: pl.DataFrame | None
    group_areas: pl.DataFrame | None
    group_area_differences: pl.DataFrame | None
    found: pl.DataFrame | None
    found_by_stimulus: pl.DataFrame | None
    distributions: pl.DataFrame
    sweep: pl.DataFrame | None

    title: str
    """The data set and its split."""
    protocol: Protocol
    models: list[Model]
    selection: Selection
    stimuli: list[str]
    """Those that were scored, which are the same for all models."""
    settings: dict[str, Any]
    notes: list[str]
    """What was left out or assumed."""
    failures: dict[str, str]
    """By stimulus."""
    study: Study

    def mean(self, model: str, metric: str) -> float | None:
        """One score, as in `mean("wave", "scanmatch")`. None if it is undefined."""
        means = self.scores.filter(model=model, metric=metric)["mean"]
        if means.is_empty():
            raise KeyError(f"The comparison has no score '{metric}' for '{model}'.")
        return means.item()
