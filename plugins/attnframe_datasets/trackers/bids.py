"""BIDS eye tracking: for each eye a table of samples without headings, which the files beside it explain."""

import glob
import io
import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from attnframe import InputError
from attnframe.datasets import Cells, NumberReader, Sheet, TableFormat, open_sheet, text_blocks
from attnframe_datasets.trackers.showings import Message, Showing, converted_layouts, cut_converted, marked_showings

SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9}
_NOT_CONDITIONS = ("line", "onset", "duration", "stim_file", "sample")


def read_bids(path: Path, table: TableFormat) -> Sheet:
    """The files of both eyes make one table, whichever of them is given."""
    eyes = sorted(path.parent.glob(re.sub(r"recording-[^_]+", "recording-*", glob.escape(path.name))))
    rows = pl.concat([_one_eye(each, table) for each in eyes if _is_eye_tracking(each, b"")], how="diagonal_relaxed")
    return Sheet.of(path, rows, screen=_screen(_sidecar(path, "events").get("StimulusPresentation", {})))


def _one_eye(path: Path, table: TableFormat) -> pl.DataFrame:
    """Times become seconds on the clock of the events."""
    facts = _sidecar(path, "physio")
    if facts.get("SampleCoordinateSystem", "gaze-on-screen") != "gaze-on-screen":
        raise InputError(f"{path} has {facts['SampleCoordinateSystem']} coordinates. Only gaze-on-screen can be used.")
    samples = _table(path, facts, ["timestamp", "x_coordinate", "y_coordinate"])
    stamps = samples["timestamp"].to_numpy() * _unit_s(path, facts, samples)
    times_s = stamps - stamps[0] + facts.get("StartTime", 0)
    presentation = _sidecar(path, "events").get("StimulusPresentation", {})
    x, y = _from_top_left(path, samples, facts, presentation, table)
    gaze = pl.DataFrame({"line": samples["line"], "sample time": times_s, "gaze x": x, "gaze y": y})

    fixations, messages = _physio_events(path, samples, times_s, _unit_s(path, facts, samples))
    if table.rows != "samples" and len(fixations):
        gaze = _averaged(gaze, fixations)
    gaze = gaze.with_columns(pl.lit(facts.get("RecordedEye", "")).alias("gaze eye"))
    showings = _showings(path, table, messages) or [Showing("1", float(times_s[0]))]
    run = "_".join(f"{key}-{label}" for key, label in _entities(path).items() if key not in ("sub", "recording"))
    showings = [replace(each, trial=f"{run}/{each.trial}") for each in showings]
    return (
        cut_converted(gaze, showings)
        .cast({pl.Enum: pl.Categorical})
        .with_columns(pl.lit(_entities(path).get("sub", "")).alias("recorded observer"))
    )


def _entities(path: Path) -> dict[str, str]:
    return dict(re.findall(r"([a-z]+)-([^_.]+)_", path.name))


def _inherited(path: Path, ending: str) -> Iterator[Path]:
    """The files that hold for this one, from the most general to its own."""
    own, folders = _entities(path).items(), []
    for folder in path.absolute().parents[:4]:
        folders.append(folder)
        if (folder / "dataset_description.json").exists():
            break
    for folder in reversed(folders):
        files = (each for each in folder.glob(f"*{ending}") if each.name == ending or each.name.endswith(f"_{ending}"))
        yield from sorted((each for each in files if _entities(each).items() <= own), key=lambda each: len(each.name))


def _sidecar(path: Path, suffix: str) -> dict[str, Any]:
    facts: dict[str, Any] = {}
    for file in _inherited(path, f"{suffix}.json"):
        try:
            facts |= json.loads(file.read_bytes())
        except (ValueError, TypeError) as error:
            raise InputError(f"{file} is not a JSON object: {error}.") from None
    return facts


def _table(path: Path, facts: Mapping[str, Any], numbers: list[str]) -> pl.DataFrame:
    names = facts.get("Columns", [])
    if not set(numbers) <= set(names):
        raise InputError(f"{path}: `Columns` in its .json file must name {', '.join(numbers)}.")
    schema = dict.fromkeys(names, pl.String)
    try:
        blocks = [
            pl.read_csv(io.StringIO(block), has_header=False, separator="\t", quote_char=None, schema=schema)
            for block in text_blocks(path)
        ]
    except pl.exceptions.PolarsError:
        raise InputError(f"{path} does not have the {len(names)} columns that its .json file names.") from None
    cells = Cells(path, pl.concat(blocks).fill_null("").with_row_index("line", 1))
    return NumberReader(".").read(cells, numbers).frame.drop_nulls(numbers[0])


def _unit_s(path: Path, facts: Mapping[str, Any], samples: pl.DataFrame) -> float:
    """As stated, or else as the sampling rate has it."""
    if (unit := facts.get("timestamp", {}).get("Units")) in SECONDS:
        return SECONDS[unit]
    if not facts.get("SamplingFrequency") or samples.height < 2:
        raise InputError(f"{path}: its .json file must give `SamplingFrequency`, or the `Units` of timestamp.")
    step = np.diff(samples["timestamp"].head(1000)).mean()
    return min(
        SECONDS.values(), key=lambda unit_s: abs(math.log(max(step * unit_s * facts["SamplingFrequency"], 1e-12)))
    )


def _from_top_left(
    path: Path, samples: pl.DataFrame, facts: Mapping[str, Any], presentation: Mapping[str, Any], table: TableFormat
) -> tuple[pl.Series, pl.Series]:
    x, y = samples["x_coordinate"], samples["y_coordinate"]
    if table.coordinates or table.origin or table.y_up is not None:
        return x, y
    unit = facts.get("x_coordinate", {}).get("Units", "pixel")
    origin = presentation.get("ScreenOrigin", ["top", "left"])
    size = presentation.get("ScreenResolution", [])
    if not unit.lower().startswith(("pix", "px", "a", "n/a")) or (
        origin != ["top", "left"] and (not size or "center" in origin)
    ):
        raise InputError(
            f"{path} has positions in {unit} from the {' '.join(origin)}. In dataset.yaml, say how they lie on the "
            "screen, with `table.coordinates`, `table.origin` and `table.y_up`."
        )
    return (size[0] - 1 - x if "right" in origin else x), (size[1] - 1 - y if "bottom" in origin else y)


def _physio_events(path: Path, samples: pl.DataFrame, times_s: Any, unit_s: float) -> tuple[Any, list[Message]]:
    """The onset and duration of each fixation, and the tracker's messages."""
    file = path.with_name(path.name.replace("_physio.", "_physioevents."))
    if not file.exists():
        return [], []
    facts = _sidecar(path, "physioevents")
    events = _table(file, facts, ["onset", "duration"])
    onsets = events["onset"].to_numpy()
    if (facts.get("OnsetSource") or facts.get("ForeignIndexColumn", "timestamp")) == "timestamp":
        onsets_s = (onsets - samples["timestamp"][0]) * unit_s + times_s[0]
    else:
        onsets_s = np.interp(onsets, np.arange(len(times_s)), times_s)
    durations_s = pl.col("duration") * SECONDS.get(facts.get("duration", {}).get("Units"), 1)
    events = events.with_columns(onset=pl.Series(onsets_s), duration=durations_s)
    said = events.select("onset", "message").iter_rows() if "message" in events.columns else ()
    is_fixation = pl.col("trial_type").str.to_lowercase() == "fixation" if "trial_type" in events.columns else False
    fixations = events.filter(is_fixation).select("onset", "duration").drop_nulls().to_numpy()
    return fixations, [Message(*each) for each in said if each[1] not in ("", "n/a")]


def _averaged(samples: pl.DataFrame, fixations: Any) -> pl.DataFrame:
    """A fixation event has no position, so it lies at the mean of its samples."""
    onsets_s, durations_s = fixations.T
    edges = np.searchsorted(samples["sample time"], np.column_stack([onsets_s, onsets_s + durations_s]) - 1e-6)
    points = samples.select("gaze x", "gaze y").to_numpy()
    is_seen = np.isfinite(points).all(axis=1) & points.any(axis=1)
    sums = np.cumsum(
        np.vstack([np.zeros(3), np.column_stack([np.nan_to_num(points), is_seen]) * is_seen[:, None]]), axis=0
    )
    x, y, count = (sums[edges[:, 1]] - sums[edges[:, 0]]).T
    count = np.where(count > 0, count, np.nan)
    return pl.DataFrame(
        {"fixation start": onsets_s, "fixation duration": durations_s, "gaze x": x / count, "gaze y": y / count}
    )


def _showings(path: Path, table: TableFormat, messages: list[Message]) -> list[Showing]:
    """The events that name a stimulus. One without a duration lasts until the next."""
    rows: list[dict[str, Any]] = []
    for file in list(_inherited(path, "events.tsv"))[-1:]:
        events = Cells(file, open_sheet(file, lambda heading: heading in _NOT_CONDITIONS).rows())
        if not events.has("onset", "duration"):
            raise InputError(f"{file} must have the columns onset and duration.")
        rows = NumberReader(".").read(events, ["onset", "duration"]).frame.drop_nulls("onset").sort("onset").to_dicts()
    column = table.columns.stimulus or "stim_file"
    shown = [row for row in rows if row.get(column, "") not in ("", "n/a")]
    if not shown or table.onset_message:
        typed = [Message(row["onset"], row.get("trial_type", "")) for row in rows]
        shown = [row for row in shown if (table.onset_message or "").casefold() in row.get("trial_type", "").casefold()]
        if not shown:
            return marked_showings(path, [*typed, *messages], table, lambda message: False)
    following = [*(row["onset"] for row in shown[1:]), math.inf]
    return [
        Showing(
            str(number),
            row["onset"],
            row["onset"] + row["duration"] if row["duration"] else next_s,
            row[column],
            {
                name: "" if cell == "n/a" else cell
                for name, cell in row.items()
                if name not in _NOT_CONDITIONS or name == table.columns.stimulus
            },
        )
        for number, (row, next_s) in enumerate(zip(shown, following, strict=True), 1)
    ]


def _screen(presentation: Mapping[str, Any]) -> dict[str, Any]:
    size, size_m, distance_m = (presentation.get(f"Screen{key}") for key in ("Resolution", "Size", "Distance"))
    screen: dict[str, Any] = {"size_px": tuple(size)} if isinstance(size, list) else {}
    if isinstance(size_m, list) and isinstance(distance_m, int | float):
        screen |= {"width_cm": 100 * size_m[0], "distance_cm": 100 * distance_m}
    return screen


def _is_eye_tracking(path: Path, head: bytes) -> bool:
    return "_physio.tsv" in path.name and _sidecar(path, "physio").get("PhysioType") == "eyetrack"


LAYOUTS = converted_layouts(
    "s",
    name="bids",
    description="BIDS eye tracking",
    file_name="(?P<observer>.*?)(_recording-[^_]+)?_physio",
    is_mine=_is_eye_tracking,
    convert=read_bids,
    companions=["*.json", "*events.tsv*", "participants.tsv", "*_scans.tsv"],
)
