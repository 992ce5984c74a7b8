import functools
import importlib.util
import re

import pytest
import yaml

from attnframe import InputError, load_dataset
from attnframe.datasets import file_text, remembering
from tests.datasets import exports
from tests.datasets.exports import ON_SCREEN, assert_is_truth, study

WITH_FIXATIONS = [
    exports.asc,
    exports.data_viewer,
    exports.pro_lab,
    exports.studio,
    exports.older_studio,
    exports.smi_events,
    exports.smi_statistics,
    exports.gazepoint,
    exports.pupil_cloud,
    exports.pupil_core,
    exports.bids,
    exports.scanpath_json,
    exports.own_files,
]
# Detection places a fixation's edges to within its smoothing window.
DETECTED = {"within_px": 1, "within_ms": 17}


def edit(folder, pattern, change):
    for path in folder.glob(pattern):
        path.write_text(change(path.read_text()))
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("write", WITH_FIXATIONS)
def test_every_format_gives_the_same_fixations(tmp_path, write):
    dataset = load_dataset(study(tmp_path, write))
    assert_is_truth(dataset)
    assert dataset.detection is None
    assert dataset.onsets_filled == (write is exports.scanpath_json)


def test_fixations_that_are_only_labels_of_samples(tmp_path):
    assert_is_truth(load_dataset(study(tmp_path, exports.smi_raw)), within_ms=exports.STEP_MS + 0.01)


def test_gazepoints_samples_alone_hold_its_fixations(tmp_path):
    assert_is_truth(load_dataset(study(tmp_path, functools.partial(exports.gazepoint, names=["all_gaze"]))))


@pytest.mark.parametrize(
    "write",
    [
        exports.own_samples,
        exports.smi_samples,
        functools.partial(exports.asc, events=False),
        functools.partial(exports.bids, events=False),
    ],
)
@pytest.mark.slow
def test_an_export_with_samples_only_has_its_fixations_detected(tmp_path, write):
    dataset = load_dataset(study(tmp_path, write))
    assert_is_truth(dataset, **DETECTED)
    assert dataset.detection.stage()["saccade_deg_per_s"] == 45


@pytest.mark.parametrize("write", [exports.asc, exports.pro_lab, exports.gazepoint, exports.smi_raw, exports.bids])
@pytest.mark.slow
def test_detection_replaces_the_trackers_fixations_when_asked(tmp_path, write):
    dataset = load_dataset(study(tmp_path, write, detection={"merge_deg": 0.4}))
    assert_is_truth(dataset, **DETECTED)
    assert any("merge_deg 0.4" in note for note in dataset.notes)


def test_detection_needs_samples(tmp_path):
    with pytest.raises(InputError, match="holds no raw samples"):
        load_dataset(study(tmp_path, exports.data_viewer, detection={"apply_to_models": True}))


@pytest.mark.parametrize("write", [exports.asc, exports.smi_events, exports.bids])
@pytest.mark.slow
def test_of_two_eyes_one_is_used_and_named(tmp_path, write):
    assert "Where both eyes were recorded, the left eye is used." in load_dataset(study(tmp_path / "a", write)).notes
    assert_is_truth(load_dataset(study(tmp_path / "b", write, table={"eye": "right"})), shift_px=9)


@pytest.mark.parametrize("write", [exports.asc, exports.bids])
def test_trial_variables_are_conditions(tmp_path, write):
    trials = load_dataset(study(tmp_path, write)).viewings[0].trials
    assert [trial.conditions["group"] for trial in trials] == ["a", "b"]


def test_a_trial_variable_names_the_picture(tmp_path):
    settings = {**ON_SCREEN, "table": {"file": "raw/*.asc", "columns": {"stimulus": "picture_name"}}}
    folder = edit(study(tmp_path, exports.asc, **settings), "raw/*", lambda text: re.sub(".*IMGLOAD.*\n", "", text))
    assert_is_truth(load_dataset(folder))


def test_the_experimenters_messages_mark_onset_and_end(tmp_path):
    def reworded(text):
        text = re.sub(
            r"MSG\t(\d+) 12 SYNCTIME",
            lambda m: f"MSG\t{int(m[1]) - 400} SYNCTIME\nMSG\t{m[1]} 12 go!\nMSG\t{int(m[1]) + 100} stop",
            text,
        )
        return re.sub(".*IMGLOAD.*\n", "", text)

    folder = edit(study(tmp_path, exports.asc, table={"onset_message": "go!"}), "raw/*", reworded)
    assert_is_truth(load_dataset(folder))
    (folder / "dataset.yaml").write_text("table: {onset_message: 'go!', end_message: stop}")
    assert {len(trial.scanpath) for viewing in load_dataset(folder).viewings for trial in viewing.trials} == {1}
    (folder / "dataset.yaml").write_text("table: {onset_message: began}")
    with pytest.raises(InputError, match=r"no trial has the message 'began'.*'go!'"):
        load_dataset(folder)


def test_a_fixation_cross_that_is_loaded_first_does_not_take_the_trial(tmp_path):
    def with_cross(text):
        return re.sub(r"START\t(\d+).*\n", r"\g<0>MSG\t\1 !V IMGLOAD FILL cross.png\n", text)

    dataset = load_dataset(edit(study(tmp_path, exports.asc), "raw/*", with_cross))
    assert_is_truth(dataset)
    assert any("cross.png" in note for note in dataset.notes)


def test_trials_csv_gives_the_stimuli_that_the_file_does_not_name(tmp_path):
    folder = edit(study(tmp_path, exports.asc), "raw/*", lambda text: re.sub(".*png.*\n", "", text))
    with pytest.raises(InputError, match=r"columns: \{stimulus: HEADING\}.*'group'"):
        load_dataset(folder)
    (folder / "trials.csv").write_text("trial,stimulus\n1,beach\n2,street\n")
    assert_is_truth(load_dataset(folder))


def test_labels_that_are_no_files_are_given_theirs(tmp_path):
    folder = edit(study(tmp_path, exports.gazepoint), "*.csv", lambda text: text.replace("beach.png", "NewMedia0"))
    (folder / "dataset.yaml").write_text(yaml.safe_dump({"table": {"stimulus": {"NewMedia0": "beach.png"}}}))
    assert_is_truth(load_dataset(folder))


def test_a_picture_shown_twice_makes_two_trials(tmp_path):
    folder = edit(study(tmp_path, exports.pro_lab), "*.tsv", lambda text: text.replace("street", "beach"))
    trials = load_dataset(folder).viewings[0].trials
    assert [(trial.observer, trial.trial, len(trial.scanpath)) for trial in trials[:2]] == [
        ("ann", "1", 5),
        ("ann", "2", 5),
    ]


def test_positions_on_a_screen_of_unknown_size_are_refused(tmp_path):
    (study(tmp_path, exports.data_viewer) / "dataset.yaml").unlink()
    with pytest.raises(InputError, match=r"screen: \{size_px"):
        load_dataset(tmp_path)


def test_gaze_in_the_scene_camera_is_not_laid_on_a_still(tmp_path):
    for path in study(tmp_path, exports.pupil_core).glob("*/surfaces/*"):
        path.unlink()
    with pytest.raises(InputError, match="mapped to a surface"):
        load_dataset(tmp_path)


def test_a_copy_of_a_file_is_not_counted_twice(tmp_path):
    (study(tmp_path, exports.pro_lab) / "Copy.tsv").write_bytes((tmp_path / "Project ann.tsv").read_bytes())
    with pytest.raises(InputError, match="repeats a trial of ann"):
        load_dataset(tmp_path)


def test_an_edf_without_its_library_says_how_to_go_on(tmp_path, monkeypatch):
    study(tmp_path, lambda folder, person: (folder / f"{person}.EDF").write_bytes(b"SR_RESEARCH_1000FILE\n") and None)
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"attnframe\[edf\].*edf2asc"):
        load_dataset(tmp_path)


@pytest.mark.parametrize("write", [exports.pro_lab, exports.asc, exports.own_samples])
@pytest.mark.slow
def test_how_a_file_is_cut_into_blocks_does_not_matter(tmp_path, monkeypatch, write):
    monkeypatch.setattr(file_text, "BLOCK_BYTES", 5000)
    assert_is_truth(load_dataset(study(tmp_path, write)), **DETECTED)


@pytest.mark.slow
def test_a_large_export_is_parsed_again_only_when_it_changes(tmp_path, monkeypatch):
    parsed, parse = [], remembering.parse
    monkeypatch.setattr(remembering, "LARGE_BYTES", 0)
    monkeypatch.setattr(
        remembering, "parse", lambda sheet, *rest: parsed.append(sheet.path.name) or parse(sheet, *rest)
    )
    study(tmp_path, exports.pro_lab)
    for _ in range(2):
        assert_is_truth(load_dataset(tmp_path))
    edit(tmp_path, "*ann.tsv", lambda text: text.replace("ann", "anna"))
    assert [trial.observer for trial in load_dataset(tmp_path).viewings[0].trials] == ["anna", "bob"]
    assert parsed == ["Project ann.tsv", "Project bob.tsv", "Project ann.tsv"]
