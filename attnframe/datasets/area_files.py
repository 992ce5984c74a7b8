"""A study's areas of interest: boxes in `aois.csv`, and masks in `aois/`."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import polars as pl

from attnframe.datasets.areas import Area, Box, Mask, Shape
from attnframe.datasets.cells import NumberReader
from attnframe.datasets.conditions import read_named_columns
from attnframe.datasets.names import match_names
from attnframe.datasets.study_files import table_named
from attnframe.stimuli import Stimulus, images
from attnframe.support.errors import InputError
from attnframe.support.phrases import examples
from attnframe.support.tables import unguard

BOX = ("x", "y", "width", "height")
SPAN = ("from_s", "to_s")


def read_areas(folder: Path, stimuli: Sequence[Stimulus], notes: list[str]) -> dict[str, list[Area]]:
    """By the stimulus's name. The boxes and masks that have one name make one area."""
    by_name = {stimulus.name: stimulus for stimulus in stimuli}
    shapes: dict[str, dict[str, list[Shape]]] = defaultdict(lambda: defaultdict(list))
    boxes = _boxes(path, by_name, notes) if (path := table_named(folder, "aois")) else ()
    for stimulus, name, shape in (*boxes, *_masks(folder / "aois", by_name, notes)):
        shapes[stimulus][name].append(shape)
    return {stimulus: [Area(*each) for each in named.items()] for stimulus, named in shapes.items()}


def _matched(written: Sequence[str], known: Sequence[str], source: Path, notes: list[str]) -> dict[str, str]:
    files = match_names(written, known, str(source))
    if written and not files:
        raise InputError(f"{source} names {examples(written)}, but none of the stimuli, which are {examples(known)}.")
    if strangers := [name for name in written if name not in files]:
        notes.append(f"Stimuli in {source.name} that are not in the data set: {examples(strangers)}.")
    return files


def _boxes(path: Path, stimuli: Mapping[str, Stimulus], notes: list[str]) -> Iterator[tuple[str, str, Shape]]:
    cells = read_named_columns(path, ("stimulus", "aoi", *BOX, *SPAN, "from_ms", "to_ms"))
    for name in ("stimulus", "aoi", *BOX):
        if not cells.has(name):
            raise InputError(f"{path} has no column '{name}'. It needs stimulus, aoi, {', '.join(BOX)}.")
    cells = NumberReader().read(cells, [name for name in (*BOX, *SPAN, "from_ms", "to_ms") if cells.has(name)])
    for edge, unset in (("from", -math.inf), ("to", math.inf)):
        if cells.has(edge):
            raise InputError(f"{path}: the column '{edge}' has no unit. Name it {edge}_s or {edge}_ms.")
        given = [pl.col(name) * unit for name, unit in ((f"{edge}_s", 1), (f"{edge}_ms", 1e-3)) if cells.has(name)]
        cells = cells.with_columns(pl.coalesce(*given, unset).alias(f"{edge}_s"))
    cells.refuse(pl.any_horizontal(pl.col("stimulus", "aoi") == ""), "every row must name its stimulus and its aoi.")
    cells.refuse(pl.any_horizontal(pl.col(BOX).is_null()), "a box needs its x, y, width and height.")
    cells.refuse(pl.min_horizontal("width", "height") < 0, "a box's width and height cannot be negative.")
    cells.refuse(pl.col("to_s") <= pl.col("from_s"), "the box ends at {to_s:g} s, which is not after it begins.")
    cells.refuse(pl.max_horizontal(BOX).max() <= 1, "the boxes lie in 0..1, and must be in pixels of the stimulus.")
    files = _matched(
        list(map(unguard, cells.frame["stimulus"].unique(maintain_order=True))), list(stimuli), path, notes
    )
    for written, name, *box, from_s, to_s in cells.frame.select("stimulus", "aoi", *BOX, *SPAN).iter_rows():
        if unguard(written) in files:
            yield files[unguard(written)], unguard(name), Box(*box, from_s=from_s, to_s=to_s)


def _masks(folder: Path, stimuli: Mapping[str, Stimulus], notes: list[str]) -> Iterator[tuple[str, str, Shape]]:
    """`STEM/NAME.png` stays, and `STEM/NAME/SECONDS.png` holds from that time until the next."""
    found = (path for path in sorted(folder.rglob("[!.]*")) if path.suffix.lower() in images.SUFFIXES)
    by_folder = defaultdict(list)
    for path in found:
        by_folder[path.parent.relative_to(folder)].append(path)
    owners = match_names([each.as_posix() for each in by_folder], list(stimuli), str(folder))
    # A folder below a stimulus's holds the masks of one moving area.
    places = {each: each if each.as_posix() in owners or len(each.parts) < 2 else each.parent for each in by_folder}
    files = _matched(list(dict.fromkeys(each.as_posix() for each in places.values())), list(stimuli), folder, notes)
    for below, paths in by_folder.items():
        if (name := files.get(places[below].as_posix())) is None:
            continue
        size = stimuli[name].size
        for path in paths:
            width, height = Stimulus.of(path).size
            if not math.isclose(width / height, size[0] / size[1], rel_tol=0.05):
                raise InputError(
                    f"{path} is {width} x {height}, which is not the shape of {name}: {size[0]} x {size[1]}."
                )
        if places[below] == below:
            yield from ((name, path.stem, Mask(path, size)) for path in paths)
            continue
        timed = sorted((_time_s(path), path) for path in paths)
        for (from_s, path), to_s in zip(timed, [*(time_s for time_s, _ in timed[1:]), math.inf], strict=True):
            yield name, below.name, Mask(path, size, from_s=from_s, to_s=to_s)


def _time_s(path: Path) -> float:
    try:
        return float(path.stem)
    except ValueError:
        raise InputError(f"{path}: name each mask of a moving area by its time in seconds, as in 1.25.png.") from None
