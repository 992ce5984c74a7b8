"""Tables that could be misread give the clean table's fixations, or stop with the setting that makes them do so."""

import gzip

import numpy as np
import pytest
import xlsxwriter
import yaml

from attnframe import InputError, load_dataset
from attnframe.datasets import read_fixations
from tests.datasets.exports import PEOPLE, SIZE, assert_is_truth, samples, study, table, trials
from tests.datasets.studies import make_study

HEADER = "stimulus,observer,x,y,onset_ms,duration_ms"
TRIALS = [(picture, person, zero - 53_000, path) for person in PEOPLE for _, picture, zero, path in trials(person)]
CLEAN = [(picture, person, *fixation) for picture, person, _, path in TRIALS for fixation in path]
SAMPLES = [(picture, person, path, *sample) for picture, person, _, path in TRIALS for sample in samples(path)]


def load(folder, header, rows, delimiter=",", /, **settings):
    if not (folder / "stimuli").exists():
        study(folder, lambda folder, person: table(folder / "fixations.csv", header.split(","), rows, delimiter))
    if settings:
        (folder / "dataset.yaml").write_text(yaml.safe_dump({"table": settings}))
    return load_dataset(folder)


READ = {
    "saccades among the fixations": (
        f"{HEADER},event",
        [row for each in CLEAN for row in ((*each[:2], "-", 9, each[4] - 40, 40, "Saccade"), (*each, "Fixation"))],
    ),
    "lost gaze as zeros": (HEADER, [*CLEAN, ("beach.png", "ann", 0, 0, 1900, 90)]),
    "a row for each eye": (
        f"{HEADER},Eye",
        [row for each in CLEAN for row in ((*each[:2], each[2] + 9, *each[3:], "Right"), (*each, "Left"))],
    ),
    "a column for each eye": (
        HEADER.replace("x,y", "left_x,left_y") + ",right_x,right_y",
        [(*each, 9, 9) for each in CLEAN],
    ),
    "nanoseconds": (HEADER.replace("onset_ms", "onset_ns"), [(*each[:4], each[4] * 10**6, each[5]) for each in CLEAN]),
    "a frame of its own": (
        f"{HEADER},width,height",
        [(*each[:2], each[2] / 2, each[3] / 4, *each[4:], 400, 150) for each in CLEAN],
    ),
}


@pytest.mark.parametrize("case", READ)
def test_what_the_table_itself_settles(tmp_path, case):
    assert_is_truth(load(tmp_path, *READ[case]))


SETTLED = {
    "events as codes": (
        f"{HEADER},event",
        [row for each in CLEAN for row in ((*each[:4], each[4] - 40, 40, 2), (*each, 1))],
        "keep",
        {"keep": {"event": 1}},
    ),
    "a fixation on each of its samples": (
        HEADER,
        [(*each[:2], *each[2][each[6]][:2], each[3], each[2][each[6]][3]) for each in SAMPLES if each[6] is not None],
        "table.rows` to repeated_fixations",
        {"rows": "repeated_fixations"},
    ),
    "eyes under another heading": (
        f"{HEADER},side",
        [row for each in CLEAN for row in ((*each, "L"), (*each[:4], each[4] + 2, each[5], "R"))],
        "table.columns.eye",
        {"columns": {"eye": "side"}},
    ),
    "a session's clock": (
        f"{HEADER},shown",
        [(*each[:2], x, y, each[2] + onset, length, each[2]) for each in TRIALS for x, y, onset, length in each[3]],
        "table.clock",
        {"clock": "session", "columns": {"stimulus_onset": "shown"}},
    ),
    "units that differ": (
        HEADER.replace("_ms", ""),
        [(*each[:4], each[4] * 10**6, each[5]) for each in CLEAN],
        "table.units.onset",
        {"units": {"onset": "ns", "duration": "ms"}},
    ),
}


@pytest.mark.parametrize("case", SETTLED)
def test_what_a_setting_settles(tmp_path, case):
    header, rows, cause, settings = SETTLED[case]
    with pytest.raises(InputError, match=cause):
        load(tmp_path, header, rows)
    assert_is_truth(load(tmp_path, header, rows, **settings))


@pytest.mark.parametrize(("coordinates", "unit"), [("pixels", (1, 1)), ("height", (600, 600)), ("norm", (400, 300))])
def test_an_origin_at_the_centre(tmp_path, coordinates, unit):
    rows = [(*each[:2], (each[2] - 400) / unit[0], (300 - each[3]) / unit[1], *each[4:]) for each in CLEAN]
    with pytest.raises(InputError, match=r"table\.(origin|coordinates)"):
        load(tmp_path, HEADER, [*rows, *((each[0], f"{each[1]}2", *each[2:]) for each in rows)])
    table(tmp_path / "fixations.csv", HEADER.split(","), rows)
    assert_is_truth(load(tmp_path, HEADER, rows, origin="center", y_up=True, coordinates=coordinates))


def test_degrees_from_the_centre(tmp_path):
    make_study(
        tmp_path, [("a.png", 1, 0, -2, 3, 0, 0.2)], pixels_per_degree=20, table={"coordinates": "degrees", "y_up": True}
    )
    assert load_dataset(tmp_path).viewings[0].trials[0].scanpath[0, :2].tolist() == [280, 180]


@pytest.mark.parametrize("time", ["time_ms", "onset_ms", "stamp"])
@pytest.mark.slow
def test_samples_at_60_hz_under_the_name_of_fixations(tmp_path, time):
    header, rows = f"stimulus,observer,{time},x,y", [(*each[:2], *each[3:6]) for each in SAMPLES if each[3] % 16 == 0]
    settings = {}
    if time != "time_ms":
        with pytest.raises(InputError, match=r"`table\.rows` to samples"):
            load(tmp_path, header, rows)
        settings = {"rows": "samples", "columns": {"time": time}, "time_unit": "ms"}
    assert_is_truth(load(tmp_path, header, rows, **settings), within_px=3, within_ms=32)


def test_tabs_with_spaces_in_the_headings(tmp_path):
    header = "Shown picture,Who looked,Gaze point X,Gaze point Y,Recording timestamp [ms],Gaze event duration [ms]"
    columns = dict(zip(("stimulus", "observer", "x", "y", "onset", "duration"), header.split(","), strict=True))
    assert_is_truth(load(tmp_path, header, CLEAN, "\t", columns=columns))


def test_a_workbook_and_a_gzipped_table(tmp_path):
    load(tmp_path, HEADER, CLEAN)
    (tmp_path / "fixations.csv.gz").write_bytes(gzip.compress((tmp_path / "fixations.csv").read_bytes()))
    (tmp_path / "fixations.csv").unlink()
    assert_is_truth(load_dataset(tmp_path))
    (tmp_path / "fixations.csv.gz").unlink()
    with xlsxwriter.Workbook(tmp_path / "Fixations.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["My study"], [], HEADER.split(","), *CLEAN]):
            sheet.write_row(number, 0, row)
    assert_is_truth(load_dataset(tmp_path))


@pytest.mark.slow
@pytest.mark.parametrize("frame", [(512, 384), (640, 480), (224, 224), (512, 512), (1024, 768)])
def test_gaze_from_copies_of_another_size(data, tmp_path, frame):
    viewings = load_dataset("osie", data / "osie", "validation").viewings[:20]
    stimuli = [viewing.stimulus for viewing in viewings]
    rows = [
        (viewing.stimulus.name, trial.observer, *point * frame / SIZE)
        for viewing in viewings
        for trial in viewing.trials
        for point in trial.scanpath[:, :2]
    ]
    table(tmp_path / "model.csv", ["stimulus", "observer", "x", "y"], rows)
    with pytest.raises(InputError, match="`width` and `height`"):
        read_fixations(tmp_path / "model.csv", stimuli)
    folder = make_study(
        tmp_path / "study", (tmp_path / "model.csv").read_bytes(), [each.name for each in stimuli], SIZE
    )
    with pytest.raises(InputError, match="image_scale: stretch"):
        load_dataset(folder)

    table(
        tmp_path / "model.csv", ["stimulus", "observer", "x", "y", "width", "height"], [(*row, *frame) for row in rows]
    )
    (folder / "dataset.yaml").write_text(f"screen: {{size_px: {list(frame)}, image_scale: stretch}}")
    for trial in (
        read_fixations(tmp_path / "model.csv", stimuli)[stimuli[0].name][0],
        load_dataset(folder).viewings[0].trials[0],
    ):
        np.testing.assert_allclose(trial.scanpath[:, :2], viewings[0].trials[0].scanpath[:, :2])


def test_a_model_may_look_at_the_corner(tmp_path):
    table(tmp_path / "model.csv", HEADER.split(","), [("a.png", 1, 0, 0, 0, 200), ("a.png", 1, 90, 90, 300, 200)])
    assert read_fixations(tmp_path / "model.csv")["a.png"][0].scanpath[0].tolist() == [0, 0, 0, 0.2]


def test_an_eye_that_was_mostly_lost_is_passed_over(tmp_path):
    rows = [*((*each, "R") for each in CLEAN), (*CLEAN[0][:2], 5, 5, 0, 900, "L")]
    dataset = load(tmp_path, f"{HEADER},eye", rows)
    assert_is_truth(dataset)
    assert "Where the left was mostly lost, the right eye is used." in dataset.notes
