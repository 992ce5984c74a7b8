"""Trackers' own files, against the counts and first fixations that were taken from them independently."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image

from attnframe import InputError, load_dataset
from attnframe.datasets.study import Study

ANY_SCREEN = (2000, 1400)
# What each file leaves open.
SETTINGS = {
    "bids-a": {},
    "dataviewer-b": {"screen": {"size_px": [1024, 768]}},
    "dataviewer-c": {"screen": {"size_px": list(ANY_SCREEN)}},
    "eyelink-asc-a": {},
    "eyelink-asc-b": {},
    "eyelink-edf-a": {},
    "eyelink-edf-b": {},
    "gazepoint-a": {},
    "pupil-a": {"table": {"format": "pupil-cloud"}},
    "pupil-b": {"table": {"format": "pupil-core"}},
    "scanpath-json-a": {},
    "smi-a": {"screen": {"size_px": list(ANY_SCREEN)}},
    "smi-b": {},
    "tobii-a": {},
    "tobii-b": {"screen": {"size_px": list(ANY_SCREEN)}},
}


def picture_of(trial):
    return Path(trial["stimulus"] or "only").name.removesuffix(".png") + ".png"


def real_study(data, name, folder, **settings):
    facts = json.loads((data / "exports" / name / "facts.json").read_text())
    for file in facts["files"]:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(data / "exports" / name / file, folder / file)
    (folder / "stimuli").mkdir()
    for trial in facts["trials"]:
        size = trial.get("media_size_px") or facts["screen_px"] or ANY_SCREEN
        Image.new("1", tuple(size)).save(folder / "stimuli" / picture_of(trial))
    if settings := SETTINGS[name] | settings:
        (folder / "dataset.yaml").write_text(yaml.safe_dump(settings))
    return facts


@pytest.mark.slow
@pytest.mark.parametrize("name", SETTINGS)
def test_counts_and_first_fixations(data, tmp_path, name):
    facts = real_study(data, name, tmp_path)
    recorded = {picture: list(trials) for picture, trials in Study.at(tmp_path).recorded.items()}
    for expected in facts["trials"]:
        trial = recorded[picture_of(expected)].pop(0)
        x, y, onset_s, duration_s = trial.scanpath[0]
        assert trial.observer == (expected["observer"] or trial.observer)
        assert len(trial.scanpath) == expected["n_fixations"]
        if expected["first"]:
            assert (x, y) == pytest.approx(expected.get("first_on_image", expected["first"])[:2], abs=0.01)
            assert duration_s == pytest.approx(expected["first"][2], abs=1e-6)
        else:
            assert (x / ANY_SCREEN[0], 1 - y / ANY_SCREEN[1], duration_s) == pytest.approx(
                expected["first_fraction_y_up"], abs=1e-6
            )
        if "first_onset_s" in expected:
            assert onset_s == pytest.approx(expected["first_onset_s"], abs=1e-6)
    assert not any(recorded.values())
    assert all(viewing.trials for viewing in load_dataset(tmp_path).viewings)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["eyelink-asc-a", "eyelink-edf-a", "eyelink-edf-b", "tobii-a", "tobii-b", "smi-b"])
def test_detected_fixations_lie_where_the_tracker_found_its_own(data, tmp_path, name):
    real_study(data, name, tmp_path, pixels_per_degree=40)
    own = Study.at(tmp_path)
    (tmp_path / "dataset.yaml").write_text((tmp_path / "dataset.yaml").read_text() + "detection: {}")
    detecting, distances = Study.at(tmp_path), []
    for stimulus in own.stimuli(tmp_path):
        for theirs, ours in zip(own.fixations_on(stimulus), detecting.fixations_on(stimulus), strict=True):
            middles_s = theirs.scanpath[:, 2] + theirs.scanpath[:, 3] / 2
            at_that_time = np.searchsorted(ours.scanpath[:, 2], middles_s).clip(1) - 1
            distances += list(np.hypot(*(ours.scanpath[at_that_time, :2] - theirs.scanpath[:, :2]).T))
    assert np.mean(np.array(distances) < 40) > 0.8


@pytest.mark.slow
def test_a_cut_off_edf_is_named(data, tmp_path):
    real_study(data, "eyelink-edf-b", tmp_path)
    (tmp_path / "example.edf").write_bytes((tmp_path / "example.edf").read_bytes()[:300])
    with pytest.raises(InputError, match=r"example\.edf"):
        load_dataset(tmp_path)
