import csv

import numpy as np
import pytest

from attnframe import InputError, UsageError, load_dataset
from tests.datasets.studies import make_study, only_scanpath

ONE = [("a.png", 1, 0, 10, 20, 0, 0.2)]


def test_fixations_off_the_image_are_left_out_and_counted(tmp_path):
    rows = [("a.png", 1, index, x, 100, index / 2, 0.2) for index, x in enumerate([641, 640, -1, 639.9])]
    dataset = load_dataset(make_study(tmp_path, rows))
    assert only_scanpath(dataset).tolist() == [[639.9, 100, 1.5, 0.2]]
    assert "Fixations left out for lying off the image: 3." in dataset.notes


def test_coordinates_that_mostly_miss_the_image_are_refused(tmp_path):
    rows = [("a.png", observer, 0, 900 + observer, 500, 0, 0.2) for observer in range(40)]
    with pytest.raises(InputError, match=r"40 of 40 fixations lie off the image.*`screen`"):
        load_dataset(make_study(tmp_path, rows))


def test_a_stimulus_without_fixations_stays_and_is_reported(tmp_path):
    dataset = load_dataset(make_study(tmp_path, ONE, images=["a.png", "b.png"]))
    assert [len(viewing.trials) for viewing in dataset.viewings] == [1, 0]
    assert "Stimuli without human fixations: 'b.png'." in dataset.notes


def test_a_damaged_stimulus_is_named_and_the_rest_are_read(tmp_path, cli):
    (make_study(tmp_path, ONE) / "stimuli" / "bad.jpg").write_bytes(b"no picture")
    dataset = load_dataset(tmp_path)
    assert (list(dataset.failures), len(dataset.viewings)) == (["bad.jpg"], 1)
    result = cli("dataset", "check", tmp_path)
    assert result.exit_code == 1
    assert "bad.jpg" in result.stderr
    assert "1 observers, 1 trials, 1 fixations" in result.stdout


@pytest.mark.parametrize(
    ("recorded", "screen", "table", "expected"),
    [
        ((512, 384), {"image_scale": 2}, {}, (200, 150)),
        ((312, 234), {}, {}, (0, 0)),
        ((256, 96), {"image_scale": "fit"}, {}, (100, 37.5)),
        ((480, 270), {"size_px": [1920, 1080], "image_scale": "fit"}, {}, (240 / 3.6, 75)),
        ((480, 270), {"size_px": [1920, 1080], "image_scale": "stretch"}, {}, (100, 75)),
        ((110, 70), {"image_top_left_px": [100, 50]}, {}, (10, 20)),
        ((0.5, 0.625), {}, {"coordinates": "fractions", "y_up": True}, (200, 54)),
        ((0.25, 0.5), None, {"coordinates": "fractions"}, (100, 150)),
        ((400, 300), None, {"coordinates": "one_based_pixels", "y_up": True}, (399, 0)),
    ],
)
def test_recorded_coordinates_become_the_images(tmp_path, recorded, screen, table, expected):
    screen = None if screen is None else {"size_px": [1024, 768], **screen}
    make_study(tmp_path, [("a.png", 1, 0, *recorded, 0, 0.2)], size=(400, 300), screen=screen, table=table)
    assert only_scanpath(load_dataset(tmp_path))[0, :2] == pytest.approx(expected)


def test_the_screen_gives_the_geometry_and_an_argument_replaces_it(tmp_path):
    # At 57.3 cm a degree is 1 cm: 25.6 screen pixels, or 12.8 of an image shown at twice its size.
    screen = {"size_px": [1024, 768], "image_scale": 2, "width_cm": 40, "distance_cm": 57.3}
    make_study(tmp_path, ONE, screen=screen, duration_s=5)
    stimulus = load_dataset(tmp_path).viewings[0].stimulus
    assert (stimulus.pixels_per_degree, stimulus.duration_s) == (pytest.approx(12.8, abs=0.01), 5)
    assert load_dataset(tmp_path, pixels_per_degree=40).viewings[0].stimulus.pixels_per_degree == 40


@pytest.mark.parametrize(
    ("times", "settings", "onsets", "viewing_s"),
    [
        ([("", 0.5), ("", 1.5)], {"duration_s": 3}, [0.5, 1.5], 3),
        ([("", 0.5), ("", 1.5)], {"duration_s": 3, "starts_at_center": True}, [0, 1.5], 3),
        ([("", 0.5), ("", 1.5)], {}, [0, 0.5], 2),
        ([("", ""), ("", "")], {}, [0, 1.5], 3),
        ([(0.1, 0.2), ("", 0.2), (0.9, 0.2)], {"duration_s": 3}, [0.1, 0.5, 0.9], 3),
        ([(0, 0.2), (7, 0.42)], {}, [0, 7], 7.5),
        ([(-0.5, 0.2), (-0.1, 0.3), (1, 0.2), (2, 0.2)], {"duration_s": 2}, [0, 1], 2),
    ],
)
def test_onsets_and_the_viewing_time(tmp_path, times, settings, onsets, viewing_s):
    rows = [("a.png", 1, index, 10, 20, *time) for index, time in enumerate(times)]
    dataset = load_dataset(make_study(tmp_path, rows, **settings))
    assert only_scanpath(dataset)[:, 2] == pytest.approx(onsets)
    assert dataset.viewings[0].stimulus.duration_s == viewing_s


def test_a_lost_forced_fixation_does_not_make_a_real_one_the_first(tmp_path):
    rows = [("a.png", 1, 0, -5, 20, 0, 0.2), ("a.png", 1, 1, 30, 40, 0.3, 0.2)]
    scanpath = only_scanpath(load_dataset(make_study(tmp_path, rows, starts_at_center=True)))
    assert scanpath[:, :2].tolist() == [[319.5, 239.5], [30, 40]]


@pytest.mark.parametrize(
    ("splits", "expected"),
    [
        ({"test": ["b"]}, ["train", "train", "test"]),
        ({"train": [1001], "validation": ["a.png"]}, ["train", "validation", "test"]),
    ],
)
def test_a_study_lists_its_own_splits(tmp_path, splits, expected):
    make_study(tmp_path, ONE, images=["1001.png", "a.png", "b.png"], splits=splits)
    assert [viewing.split for viewing in load_dataset(tmp_path).viewings] == expected
    assert [viewing.stimulus.name for viewing in load_dataset(tmp_path, split="test").viewings] == ["b.png"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pixel_per_degree": 30}, "Did you mean 'pixels_per_degree'"),
        ({"duration_s": 0}, "duration_s: should be greater than 0"),
        ({"duration_s": 3000}, "duration_s.*milliseconds"),
        ({"pixels_per_degree": True}, "pixels_per_degree"),
        ({"splits": {"train": ["a.png"], "test": ["a.png"]}}, "also under train"),
        ({"splits": {"test": ["c.png"]}}, "'c.png' is not in stimuli/"),
        ({"screen": {"size_px": [800, 600], "width_cm": 30}}, "both width_cm and distance_cm"),
        ({"table": {"format": "eyelink"}}, "no column 'CURRENT_FIX_X'"),
        ({"table": {"format": "eyelnk"}}, "Did you mean 'eyelink'"),
        ({"table": {"columns": {"duration": "DUR"}}}, "no column 'DUR'"),
        ({"table": {"coordinates": "fractions"}}, "not fractions"),
        ({"table": {"file": "gaze.csv"}}, "has no gaze.csv"),
    ],
)
def test_wrong_settings_are_refused_with_the_cause(tmp_path, settings, message):
    with pytest.raises((InputError, UsageError), match=message):
        load_dataset(make_study(tmp_path, ONE, **settings))


def test_wrong_calls(tmp_path):
    make_study(tmp_path, ONE, splits={"train": ["a.png"]})
    with pytest.raises(UsageError, match="Did you mean 'osie'"):
        load_dataset("ossie")
    with pytest.raises(UsageError, match="Did you mean 'validation'"):
        load_dataset(tmp_path, split="validate")
    with pytest.raises(UsageError, match=r"no stimulus in the test split.*1 for train"):
        load_dataset(tmp_path, split="test")
    with pytest.raises(InputError, match="dataset fetch osie"):
        load_dataset("osie")


def test_any_table_through_a_column_map(tmp_path):
    columns = {"stimulus": "Media", "observer": "Who", "x": "Point X", "y": "Point Y", "onset": "From", "end": "To"}
    text = "Who;Media;Point X;Point Y;From;To\nP1;a;1,250;20;100000;350000\n"
    make_study(tmp_path, text, table={"columns": columns, "time_unit": "us", "decimal": ","})
    np.testing.assert_allclose(only_scanpath(load_dataset(tmp_path)), [[1.25, 20, 0.1, 0.25]])


def test_a_real_eyelink_report(tmp_path, data):
    report = data / "eyelink" / "fixation_report.txt"
    rows = list(csv.DictReader(report.read_text().splitlines(), delimiter="\t"))
    make_study(tmp_path, report.read_bytes(), images={row["imagetest"] for row in rows}, size=(512, 384))
    with pytest.raises(InputError, match="format: eyelink"):
        load_dataset(tmp_path)
    (tmp_path / "dataset.yaml").write_text(
        "screen: {size_px: [1024, 768], image_scale: 2}\ntable: {format: eyelink, columns: {stimulus: imagetest}}"
    )
    dataset = load_dataset(tmp_path)
    trials = {(trial.observer, trial.trial): trial for viewing in dataset.viewings for trial in viewing.trials}
    shown = [row for row in rows if 0 <= float(row["CURRENT_FIX_X"]) < 1024 and 0 <= float(row["CURRENT_FIX_Y"]) < 768]
    assert trials.keys() == {(row["RECORDING_SESSION_LABEL"], row["TRIAL_INDEX"]) for row in shown}
    assert sum(len(trial.scanpath) for trial in trials.values()) == len(shown)
    first = [float(rows[0][f"CURRENT_FIX_{column}"]) for column in ("X", "Y", "START", "DURATION")]
    trial = trials[rows[0]["RECORDING_SESSION_LABEL"], rows[0]["TRIAL_INDEX"]]
    np.testing.assert_allclose(trial.scanpath[0] * [2, 2, 1000, 1000], first)


def test_a_real_video_study(data):
    dataset = load_dataset(data / "videos")
    assert [len(viewing.trials) for viewing in dataset.viewings] == [39] * 4
    assert sum(len(trial.scanpath) for viewing in dataset.viewings for trial in viewing.trials) == 7020
    assert all(viewing.stimulus.duration_s is None for viewing in dataset.viewings)
