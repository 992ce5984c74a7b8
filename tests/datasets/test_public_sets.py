import json
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from attnframe import InputError, load_dataset
from attnframe.datasets.splits import hashed_split
from tests.datasets.studies import only_scanpath


def names(dataset):
    return [viewing.stimulus.name for viewing in dataset.viewings]


def scanpaths(dataset):
    return [trial.scanpath for viewing in dataset.viewings for trial in viewing.trials]


def blank(path, size=(800, 600)):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size).save(path)


def make_osie(root, images):
    entries = []
    for name, subjects in images.items():
        blank(root / "data/stimuli" / name)
        entries.append({"img": name, "subjects": np.array(subjects, dtype=object)})
    (root / "data/eye").mkdir()
    savemat(root / "data/eye/fixations.mat", {"fixations": np.array(entries, dtype=object)})
    return root


ONE_FIXATION = {"fix_x": 1.0, "fix_y": 600.0, "fix_duration": np.uint8(250)}


def test_osie_validation(data):
    dataset = load_dataset("osie", data / "osie", "validation")
    assert names(dataset) == sorted(json.loads((data / "osie/splits.json").read_text())["validation"])
    assert {len(viewing.trials) for viewing in dataset.viewings} == {15}
    stimulus = dataset.viewings[0].stimulus
    assert (stimulus.pixels_per_degree, stimulus.duration_s, dataset.starts_at_center) == (24, 3, False)
    # As measured by other programs: 9.4 fixations a trial, and a median saccade of 96 px.
    assert np.mean([len(path) for path in scanpaths(dataset)]) == pytest.approx(9.4, abs=0.1)
    jumps = np.concatenate([np.hypot(*np.diff(path[:, :2], axis=0).T) for path in scanpaths(dataset)])
    assert np.median(jumps) == pytest.approx(96, abs=1)
    assert all(path[-1, 2] + path[-1, 3] == pytest.approx(3) for path in scanpaths(dataset))


def test_osie_without_its_list_has_the_usual_splits(data, tmp_path):
    listed = json.loads((data / "osie/splits.json").read_text())
    make_osie(tmp_path, {f"{number}.jpg": [ONE_FIXATION] for number in range(1001, 1051)})
    for viewing in load_dataset("osie", tmp_path).viewings:
        expected = [split for split in listed if viewing.stimulus.name in listed[split]] or ["test"]
        assert [viewing.split] == expected
    (tmp_path / "splits.json").write_text('{"validation": ["1001.jpg"]}')
    assert names(load_dataset("osie", tmp_path, "validation")) == ["1001.jpg"]
    assert len(names(load_dataset("osie", tmp_path, "test"))) == 49


def test_osie_of_one_image_one_observer_and_one_fixation(tmp_path):
    dataset = load_dataset("osie", make_osie(tmp_path, {"9999.jpg": [ONE_FIXATION]}), "test")
    assert only_scanpath(dataset).tolist() == [[0, 599, 2.75, 0.25]]


def test_a_scanpath_with_4_positions_and_9_durations_is_refused_by_name(tmp_path):
    uneven = {"fix_x": np.ones(4), "fix_y": np.ones(4), "fix_duration": np.ones(9)}
    with pytest.raises(InputError, match=r"1001.jpg, subject 2: 4 x, 4 y and 9 durations"):
        load_dataset("osie", make_osie(tmp_path, {"1001.jpg": [ONE_FIXATION, uneven]}))


def test_a_cut_off_matlab_file_is_named(tmp_path):
    file = make_osie(tmp_path, {"1001.jpg": [ONE_FIXATION]}) / "data/eye/fixations.mat"
    file.write_bytes(file.read_bytes()[:300])
    with pytest.raises(InputError, match=r"fixations.mat does not hold"):
        load_dataset("osie", tmp_path)


def test_the_hash_splits_by_stem_alone():
    # `printf %s STEM | sha256sum`, read as a number, ends in 0 for d, in 1 for j and in 9 for a.
    assert [hashed_split(name) for name in ("d.jpg", "x/j.png", "a.jpeg")] == ["validation", "test", "train"]


def test_mit1003_and_any_part_of_it(data, tmp_path):
    dataset = load_dataset("mit1003", data / "mit1003", "validation")
    viewing = dataset.viewings[0]
    stem = viewing.stimulus.path.stem
    x, y, start, end = np.loadtxt(data / "mit1003/SCANPATHS" / stem / viewing.trials[0].observer)[0]
    assert viewing.trials[0].scanpath[0] == pytest.approx([x - 1, y - 1, start, end - start])
    assert (viewing.stimulus.pixels_per_degree, dataset.starts_at_center) == (35, True)

    shutil.copytree(data / "mit1003/SCANPATHS" / stem, tmp_path / "SCANPATHS" / stem, copy_function=shutil.copyfile)
    blank(tmp_path / "STIMULI" / f"{stem}.png", viewing.stimulus.size)
    part = load_dataset("mit1003", tmp_path, "validation")
    np.testing.assert_equal(scanpaths(part), [trial.scanpath for trial in viewing.trials])


@pytest.mark.slow
def test_siena12_gaze_lands_on_the_detail_and_not_on_its_mirror_image(data):
    upright = mirrored = 0.0
    for viewing in load_dataset("siena12", data / "siena12").viewings:
        grey = viewing.stimulus.picture().mean(axis=2)
        detail = cv2.GaussianBlur(np.hypot(*np.gradient(grey)), (0, 0), 15)
        x, y = np.concatenate([trial.scanpath[1:, :2] for trial in viewing.trials]).astype(int).T
        upright += detail[y, x].mean()
        mirrored += detail[::-1][y, x].mean()
    assert upright > mirrored


@pytest.mark.parametrize(("name", "viewing_s"), [("toronto", 4), ("kootstra", 4.5)])
def test_fixatons_files_of_one_row_or_none(tmp_path, name, viewing_s):
    blank(tmp_path / "STIMULI/1.jpg")
    folder = tmp_path / "SCANPATHS/1"
    folder.mkdir(parents=True)
    for observer, text in {"one": "10 20 3.5 4.5 \r\n", "none": "", ".DS_Store": "\0"}.items():
        (folder / observer).write_text(text)
    dataset = load_dataset(name, tmp_path)
    assert only_scanpath(dataset).tolist() == [[10, 20, 3.5, 1]]
    assert dataset.viewings[0].stimulus.duration_s == viewing_s
    assert "Trials left out for having no fixation: 1." in dataset.notes
    (folder / "cut").write_text("10 20 0 1\n30 40")
    with pytest.raises(InputError, match="cut is not a scanpath"):
        load_dataset(name, tmp_path)


def test_coutrot_finds_fixations_in_the_samples_of_every_condition(tmp_path):
    (tmp_path / "ERB3_Stimuli").mkdir()
    for clip in ("clip_1", "clip_2"):
        video = cv2.VideoWriter(
            str(tmp_path / f"ERB3_Stimuli/{clip}.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 25, (96, 64)
        )
        for _ in range(20):
            video.write(np.zeros((64, 96, 3), np.uint8))
        video.release()
    trace = np.repeat([[20.0, 70.0], [10.0, 50.0]], 10, axis=1)
    blinking = trace.copy()
    blinking[:, 4] = np.nan
    info = {"fps": 25, "nframe": 20, "vidwidth": 96, "vidheight": 64}
    database = {
        "Header": "text",
        "OriginalSounds": {"clip_1": {"data": np.dstack([trace, blinking, trace * np.nan]), "info": info}},
        "FacesSounds": {name: {"data": trace[..., None], "info": info} for name in ("clip_1", "clip_2", "clip_3")},
    }
    savemat(tmp_path / "coutrot_database1.mat", {"Coutrot_Database1": database})
    dataset = load_dataset("coutrot1", tmp_path)
    observers = [[trial.observer for trial in viewing.trials] for viewing in dataset.viewings]
    assert observers == [["OriginalSounds-1", "OriginalSounds-2", "FacesSounds-1"], ["FacesSounds-1"]]
    for scanpath in scanpaths(dataset):
        np.testing.assert_allclose(scanpath[:, :2], [[20, 10], [70, 50]])
        np.testing.assert_allclose(scanpath[:, 2:], [[0, 0.4], [0.4, 0.4]], atol=0.081)


@pytest.mark.parametrize("y_up", [False, True])
def test_torontos_own_maps_settle_the_direction_of_y(tmp_path, y_up):
    blank(tmp_path / "STIMULI/1.jpg", (100, 80))
    (tmp_path / "FIXATION_MAPS").mkdir()
    fixated = np.zeros((80, 100), np.uint8)
    fixated[20, 10] = 255
    cv2.imwrite(str(tmp_path / "FIXATION_MAPS/1.png"), fixated)
    (tmp_path / "SCANPATHS/1").mkdir(parents=True)
    for observer in range(12):
        (tmp_path / f"SCANPATHS/1/{observer}").write_text(f"10 {60 if y_up else 20} 0 1")
    assert {tuple(each[0, :2]) for each in scanpaths(load_dataset("toronto", tmp_path))} == {(10, 20)}
    shutil.rmtree(tmp_path / "FIXATION_MAPS")
    with pytest.raises(InputError, match="cannot tell whether y points up"):
        load_dataset("toronto", tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "direction"), [("siena12", "up"), ("mit1003", "down")])
def test_without_maps_the_pictures_settle_y_as_it_is_known_to_be(data, name, direction):
    assert f"By the detail in the pictures, y points {direction}." in load_dataset("toronto", data / name).notes
