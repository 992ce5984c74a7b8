"""`dataset check`: what was read and left out, and a picture in which misplaced gaze shows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from attnframe.core.maps import Pixels
from attnframe.datasets import Dataset, DatasetReader, Trial
from attnframe.datasets.loading import find_reader, read_dataset
from attnframe.datasets.splits import SPLITS
from attnframe.datasets.study import Study
from attnframe.pictures import canvas
from attnframe.pictures.scanpaths import mark_points
from attnframe.stimuli import Stimulus
from attnframe.support.errors import InputError
from attnframe.support.files import atomic_write
from attnframe.support.layout import DEFAULT_PARENT, folder_name
from attnframe.support.phrases import examples

STIMULI_DRAWN, COLUMNS, LONG_SIDE_PX = 6, 3, 420
MARGIN_PX = 60
VIDEO_MOMENT_S = 1.0


@dataclass(frozen=True)
class DatasetCheck:
    """Printing it gives the account that the command prints."""

    dataset: Dataset
    picture: Path | None
    sources: Sequence[str] = ()
    """A sentence on the files of each format."""

    def __str__(self) -> str:
        picture = [f"Picture: {self.picture}"] if self.picture else []
        parts = [*self.sources, *_contents(self.dataset)], list(_observers(self.dataset)), self.dataset.notes, picture
        return "\n\n".join("\n".join(lines) for lines in parts if lines)


def check_dataset(
    name_or_folder: str | Path,
    root: str | Path | None = None,
    out: str | Path | None = None,
    plugins: Iterable[Any] = (),
) -> DatasetCheck:
    """Reads a data set, and writes NAME-gaze.png into `out`. Gaze that is refused as misplaced is drawn too."""
    reader, folder = find_reader(name_or_folder, root, plugins)
    picture = _draw(reader, folder, Path(out or DEFAULT_PARENT, f"{folder_name(reader.name)}-gaze.png"))
    try:
        dataset = read_dataset(reader, folder)
    except InputError as error:
        raise InputError(f"{error}\n{picture} shows the gaze as it was read." if picture else error) from None
    return DatasetCheck(dataset, picture, reader.sources(folder) if isinstance(reader, Study) else ())


def _contents(dataset: Dataset) -> Iterator[str]:
    splits = [viewing.split for viewing in dataset.viewings]
    trials = [trial for viewing in dataset.viewings for trial in viewing.trials]
    fixations = np.concatenate([np.empty((0, 4)), *(trial.scanpath for trial in trials)])
    yield f"{len(splits)} stimuli: " + ", ".join(f"{splits.count(split)} for {split}" for split in SPLITS)
    yield f"{len({trial.observer for trial in trials})} observers, {len(trials)} trials, {len(fixations)} fixations"
    for column, values in zip(("x", "y", "onset_s", "duration_s"), fixations.T, strict=True):
        if not np.isnan(values).all():
            low, median, high = np.nanquantile(values, [0, 0.5, 1])
            yield f"{column}: from {low:g} to {high:g}, median {median:g}"
    levels: dict[str, dict[str, None]] = defaultdict(dict)
    for name, level in (condition for trial in trials for condition in trial.conditions.items()):
        levels[name][level] = None
    yield from (f"Condition {name}: {examples(found)}" for name, found in levels.items())
    if areas := Counter(area.name for viewing in dataset.viewings for area in viewing.areas):
        yield f"Areas, on {sum(bool(viewing.areas) for viewing in dataset.viewings)} stimuli: {examples(areas, 8)}"


def _observers(dataset: Dataset) -> Iterator[str]:
    """A table with a lettered column for each reason, since a reason is a sentence."""
    trials, fixations = Counter[str](), Counter[str]()
    for trial in (trial for viewing in dataset.viewings for trial in viewing.trials):
        trials[trial.observer] += 1
        fixations[trial.observer] += len(trial.scanpath)
    reasons = sorted({reason for counts in dataset.left_out.values() for reason, count in counts.items() if count})
    letters = [chr(ord("a") + number) for number in range(len(reasons))]
    rows = [["observer", "trials", "fixations", *(f"({letter})" for letter in letters)]]
    for observer in sorted({*trials, *dataset.left_out}, key=lambda name: (len(name), name)):
        counts = [dataset.left_out.get(observer, {}).get(reason, 0) for reason in reasons]
        rows.append([observer, *map(str, (trials[observer], fixations[observer], *counts))])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:], strict=True)])
    yield from (f"({letter}) {reason}" for letter, reason in zip(letters, reasons, strict=True))


def _draw(reader: DatasetReader, folder: Path, path: Path) -> Path | None:
    """From the trials as they were recorded, since cleaning takes away the gaze that shows an offset."""
    is_study = isinstance(reader, Study)
    stimuli = [each for each in reader.stimuli(folder) if not is_study or each.name in reader.recorded]  # type: ignore[attr-defined]
    panels = []
    for stimulus in stimuli[:: max(len(stimuli) // STIMULI_DRAWN, 1)][:STIMULI_DRAWN]:
        # What cannot be read is reported by the reading that follows.
        with suppress(InputError):
            if isinstance(reader, Study):
                panels.append(_panel(stimulus, reader.fixations_on(stimulus)))
            else:
                panels.append(_panel(stimulus, reader.trials(folder, [stimulus], []).get(stimulus.name, [])))
    if not panels:
        return None
    with atomic_write(path) as partial:
        partial.write_bytes(canvas.encode(canvas.tile(panels, COLUMNS), ".png"))
    return path


def _panel(stimulus: Stimulus, trials: Sequence[Trial]) -> Pixels:
    """The stimulus within a margin. Gaze that lies further out is drawn on the margin's edge."""
    fixations = np.concatenate([np.empty((0, 4)), *(np.reshape(trial.scanpath, (-1, 4)) for trial in trials)])
    fixations = fixations[np.isfinite(fixations[:, :2]).all(axis=1)]
    time_s, label = 0.0, stimulus.name[-28:]
    if stimulus.is_video and np.isfinite(fixations[:, 2]).any():
        time_s = float(np.nanmedian(fixations[:, 2]))
        ends_s = fixations[:, 2] + np.nan_to_num(fixations[:, 3])
        fixations = fixations[(fixations[:, 2] < time_s + VIDEO_MOMENT_S / 2) & (ends_s > time_s - VIDEO_MOMENT_S / 2)]
        label += f" at {time_s:.1f} s"
    width, height = canvas.panel_size(stimulus.size, LONG_SIDE_PX)
    size = width + 2 * MARGIN_PX, height + 2 * MARGIN_PX
    panel = np.full((size[1], size[0], 3), 64, np.uint8)
    panel[MARGIN_PX:-MARGIN_PX, MARGIN_PX:-MARGIN_PX] = canvas.scaled(stimulus.picture(time_s), (width, height))
    shares = fixations[:, :2] / stimulus.size
    mark_points(panel, size, (shares * (width, height) + MARGIN_PX).clip(0, np.subtract(size, 1)))
    off_image = int(((shares < 0) | (shares >= 1)).any(axis=1).sum())
    return canvas.captioned(panel, f"{label}: {len(shares)} fixations, {off_image} off it")
