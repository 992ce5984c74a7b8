"""Scanpaths from one table with a row for each fixation, such as another program's."""

from collections.abc import Sequence
from pathlib import Path

from attnframe.datasets.dataset import Trial
from attnframe.datasets.exports import Export
from attnframe.datasets.gaze import Gaze, Trace
from attnframe.datasets.settings import StudySettings, TableFormat
from attnframe.stimuli import Stimulus
from attnframe.support.errors import InputError


def read_fixations(
    path: str | Path,
    stimuli: Sequence[Stimulus] | None = None,
    notes: list[str] | None = None,
    table: TableFormat | None = None,
) -> dict[str, list[Trial]]:
    """The trials in a table like `fixations.csv`, by stimulus, as they were recorded. What is missing is NaN.

    Given `stimuli`, the keys are their names, which the table may write without folder or extension, and a sentence
    on the rows that belong to none of them is appended to `notes`. Columns `width` and `height` then give the frame
    of the coordinates, from which they are scaled to each stimulus.
    """
    # A model may well look at the corner.
    settings = StudySettings(table=table or TableFormat(lost=[]))
    gaze = Gaze(settings, None if stimuli is None else {stimulus.name: stimulus for stimulus in stimuli})
    gaze.read(Export(Path(path)), required=("stimulus", "observer"))
    trials = gaze.finish(str(path))
    if any(isinstance(found[0], Trace) for found in trials.values()):
        raise InputError(f"{path} holds raw samples. Find their fixations first, with `attnframe.detect_fixations`.")
    if doubt := gaze.frame_doubt():
        raise InputError(
            f"{path}: {doubt}, as if it were from copies of the stimuli in another size. Add the columns `width` and "
            "`height`, with the size of the picture that the coordinates refer to, even if that is the stimulus's own."
        )
    if notes is not None:
        notes += gaze.remarks.notes
    return trials
