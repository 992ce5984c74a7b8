"""A continuous recording, cut into the showings of stimuli that its messages or events mark."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from attnframe.datasets import ExportFormat, TableFormat, no_such_message

PICTURE_FILE = re.compile(r"(?i)\.(jpe?g|png|bmp|tiff?|gif|webp|mp4|avi|mov|mkv|wmv|mpe?g|webm|xvd)\b")
NAMED_PICTURE = re.compile(rf"[^\s=:,;\"']+{PICTURE_FILE.pattern.removeprefix('(?i)')}", re.IGNORECASE)

SHOWING_COLUMNS = {"stimulus": "shown file", "trial": "showing", "stimulus_onset": "shown at"}
PLACE_COLUMNS = {role: f"shown {role}" for role in ("left", "top", "center_x", "center_y", "width", "height")}
_COLUMNS = {"x": "gaze x", "y": "gaze y", "eye": "gaze eye", "observer": "recorded observer"}


class Message(NamedTuple):
    time: float
    text: str


@dataclass(frozen=True)
class Showing:
    """A stimulus from its appearance until its end, on the recording's clock."""

    trial: str
    onset: float
    end: float = math.inf
    stimulus: str = ""
    cells: Mapping[str, str | float] = field(default_factory=dict)
    """What else all its rows hold, by heading."""
    start: float | None = None
    """When its rows begin, if that is before the onset."""


def has_words(message: Message, words: str) -> bool:
    return words.casefold() in message.text.casefold()


def marked_showings(
    path: Path, messages: Sequence[Message], table: TableFormat, is_onset: Callable[[Message], object]
) -> list[Showing]:
    """One from each onset message to the next, or to the end message. Its stimulus is the last file named by then."""
    words, messages = table.onset_message, sorted(messages, key=lambda each: each.time)
    places = [place for place, each in enumerate(messages) if (has_words(each, words) if words else is_onset(each))]
    for stated in filter(None, (words, table.end_message)):
        if not any(has_words(each, stated) for each in messages):
            raise no_such_message(str(path), stated, [each.text for each in messages])
    showings = []
    for number, place in enumerate(places):
        following = places[number + 1] if number + 1 < len(places) else len(messages)
        ends = [
            each for each in messages[place + 1 : following] if table.end_message and has_words(each, table.end_message)
        ]
        end = next((each.time for each in (*ends, *messages[following:][:1])), math.inf)
        earlier = messages[places[number - 1] + 1 if number else 0 : place + 1]
        text = next((each.text for each in reversed(earlier) if PICTURE_FILE.search(each.text)), messages[place].text)
        name = re.sub(re.escape(words), "", text, flags=re.IGNORECASE).strip(" :=") if words else text
        showings.append(Showing(str(number + 1), messages[place].time, end, name or text))
    return showings


def cut(gaze: pl.DataFrame, start: pl.Expr, end: pl.Expr, showings: Sequence[Showing]) -> pl.DataFrame:
    """The rows that reach into each showing, with its columns. `start` and `end` give each row's times."""
    times = gaze.select(start=start, end=end).with_row_index("row").drop_nulls("start").sort("start", "row")
    starts, reach = times["start"], times["end"].fill_null(times["start"]).cum_max()
    picked = [pl.DataFrame(schema={"row": pl.UInt32, "number": pl.Int32})]
    for number, showing in enumerate(showings):
        begins = showing.onset if showing.start is None else showing.start
        inside = times[reach.search_sorted(begins, "left") : starts.search_sorted(showing.end, "left")]
        inside = inside.filter((pl.col("end") > begins) | (pl.col("start") >= begins))
        picked.append(inside.select("row", number=pl.lit(number, pl.Int32)))
    rows = pl.concat(picked)
    labels = pl.DataFrame(
        [
            {"shown file": each.stimulus, "showing": each.trial, "shown at": float(each.onset), **each.cells}
            for each in showings
        ],
        infer_schema_length=None,
    )
    # As text, fifty variables on each of a million samples would take most of a gigabyte.
    texts = labels.select(pl.col(pl.String))
    labels = labels.with_columns(each.cast(pl.Enum(each.drop_nulls().unique())) for each in texts)
    return gaze[rows["row"]].hstack(labels.drop(gaze.columns, strict=False)[rows["number"]])


def converted_layouts(unit: Any, **declared: Any) -> list[ExportFormat]:
    """For a format whose `convert` gives `gaze x` and `gaze y`, with `fixation start` or else `sample time`."""
    columns = _COLUMNS | SHOWING_COLUMNS | PLACE_COLUMNS
    fixations = ExportFormat(
        columns=columns | {"onset": "fixation start", "duration": "fixation duration"},
        needs=["onset"],
        units=dict.fromkeys(("onset", "duration", "time"), unit),
        **declared,
    )
    return [fixations, replace(fixations, columns=columns | {"time": "sample time"}, needs=["time"], rows="samples")]


def cut_converted(gaze: pl.DataFrame, showings: Sequence[Showing]) -> pl.DataFrame:
    if "sample time" in gaze.columns:
        return cut(gaze, pl.col("sample time"), pl.col("sample time"), showings)
    return cut(gaze, pl.col("fixation start"), pl.col("fixation start") + pl.col("fixation duration"), showings)
