"""Scanpaths as COCO-Search18 publishes them: for each trial, lists of X, Y and the durations T."""

import json
import re
from pathlib import Path
from typing import Any

import polars as pl

from attnframe import InputError
from attnframe.datasets import ExportFormat, Sheet, TableFormat, text_blocks

COCO_SCREEN = (1680, 1050)
# People miss a fixation cross by less than this, and the middles of other usual displays lie further away.
FORCED_WITHIN_PX = 50


def read_json(path: Path, table: TableFormat) -> Sheet:
    try:
        content = json.loads("".join(text_blocks(path)))
        trials = [{"name": name, **each} for name, each in content.items()] if isinstance(content, dict) else content
        rows = pl.DataFrame(
            [_as_row(trial, number) for number, trial in enumerate(trials, 1)], infer_schema_length=None
        )
    except (ValueError, TypeError, KeyError, AttributeError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{path} is not a list of trials, each with X and Y of one length: {error}.") from None
    rows = rows.filter(pl.col("X").list.len() > 0)
    x, y = rows.select(pl.col("X", "Y").list.first().median()).row(0)
    # The file does not say what its positions refer to, and there are copies in other sizes.
    is_coco = x is not None and max(abs(x - COCO_SCREEN[0] / 2), abs(y - COCO_SCREEN[1] / 2)) < FORCED_WITHIN_PX
    is_coco &= bool({"task", "condition", "split"} & set(rows.columns)) and "image_width" not in rows.columns
    return Sheet.of(
        path,
        rows.explode("X", "Y", "T"),
        screen={"size_px": COCO_SCREEN, "image_scale": "fit"} if is_coco else {},
        starts_at_center=is_coco,
        notes=["As in COCO-Search18, trials start at the centre of a 1680 x 1050 display that the picture fits."]
        * is_coco,
    )


def _as_row(trial: dict[str, Any], number: int) -> dict[str, Any]:
    count = len(trial["X"])
    if len(trial["Y"]) != count:
        raise ValueError(f"trial {number} has {count} X and {len(trial['Y'])} Y")
    lists = {key: [*trial.get(key, []), *[None] * count][:count] for key in "XYT"}
    return {
        **{key: str(value) for key, value in trial.items() if isinstance(value, str | int | float)},
        **{key: [float("nan" if each is None else each) for each in values] for key, values in lists.items()},
        "trial in the file": str(number),
    }


LAYOUTS = [
    ExportFormat(
        name="scanpath-json",
        description="Scanpaths in JSON, as of COCO-Search18",
        columns={
            "stimulus": ("name", "image"),
            "observer": "subject",
            "trial": "trial in the file",
            "x": "X",
            "y": "Y",
            "duration": "T",
            "width": "image_width",
            "height": "image_height",
        },
        units={"duration": "ms"},
        frame="either",
        own_headings="length$",
        is_mine=lambda path, head: re.match(rb'\W*[\[{].*"[XY]"\s*:\s*\[', head, re.DOTALL),
        convert=read_json,
    )
]
