"""Gazepoint Analysis: `USER_fixations.csv` and `USER_all_gaze.csv`, in fractions of the screen."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from attnframe.datasets import ExportFormat, Sheet, TableFormat, open_sheet

_SACCADE_HEADINGS = ("FPOGX", "FPOGY", "SACCADE_MAG")
FEWEST_SACCADES = 4
TOLERANCE_PX = 0.5


def with_screen(path: Path, table: TableFormat) -> Sheet:
    sheet = open_sheet(path, lambda heading: heading.upper().startswith(("FPOG", "BPOG")))
    headings = [heading.upper() for heading in sheet.headings]
    if not set(_SACCADE_HEADINGS) <= set(headings):
        return sheet
    texts = next(sheet.blocks())({heading: headings.index(heading) for heading in _SACCADE_HEADINGS})
    numbers = texts.select(
        pl.col(_SACCADE_HEADINGS).str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False)
    )
    size = _screen_size(numbers.drop_nulls().filter(pl.col("SACCADE_MAG") > 0).to_numpy())
    return replace(sheet, screen={"size_px": size}) if size else sheet


def _screen_size(landings: np.ndarray) -> tuple[int, int] | None:
    """From rows of x, y and the saccade's length in pixels: length² = (width·Δx)² + (height·Δy)²."""
    steps, lengths = np.diff(landings[:, :2], axis=0) ** 2, landings[1:, 2] ** 2
    if len(steps) < FEWEST_SACCADES:
        return None
    # Each two saccades give a solution, and the median passes over those that span two stimuli.
    pairs, sides = np.stack([steps[:-1], steps[1:]], axis=1), np.stack([lengths[:-1], lengths[1:]], axis=1)
    size = np.sqrt(np.median(np.linalg.pinv(pairs) @ sides[..., None], axis=0).ravel().clip(0)).round()
    if size.min() < 1 or np.median(np.abs(np.sqrt(steps @ size**2) - np.sqrt(lengths))) > TOLERANCE_PX:
        return None
    return int(size[0]), int(size[1])


_SHARED = {"stimulus": ("MEDIA_NAME", "MEDIA_ID"), "time": ("TIME(*)", "TIME")}

FIXATIONS = ExportFormat(
    name="gazepoint",
    description="Gazepoint's fixations or all_gaze file",
    columns=_SHARED
    | {"x": "FPOGX", "y": "FPOGY", "onset": "FPOGS", "duration": "FPOGD", "fixation_id": "FPOGID", "event": "FPOGV"},
    rows="repeated_fixations",
    fixation_events=["1"],
    units=dict.fromkeys(("time", "onset", "duration"), "s"),
    coordinates="fractions",
    own_headings="(media_id|cnt|c[xys]|kbs?|user|aoi|vid_frame)$|timetick|[fblr]pog|[lr]p[cdsvmu]|[lr]eye|bk|dial|gsr|hr|ibi|ttl|pix|saccade_|web_",
    file_name="(?P<observer>.*?)(_fixations|_all_gaze)?",
    convert=with_screen,
)
SAMPLES = replace(
    FIXATIONS, columns=_SHARED | {"x": "BPOGX", "y": "BPOGY", "valid": "BPOGV"}, needs=["time"], rows="samples"
)

LAYOUTS = [FIXATIONS, SAMPLES]
