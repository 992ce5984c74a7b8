import numpy as np
import pytest
from PIL import Image

from attnframe import InputError, load_dataset
from attnframe.datasets import Area, Box
from tests.datasets.studies import make_study

GAZE = """stimulus,observer,x,y,onset_s,duration_s,Group,pupil
a.png,ann,10,20,0,0.2,young,3.1
a.png,ann,30,40,1.5,0.2,young,3.2
a.png,bob,10,20,0,0.2,old,3.1
b.png,ann,10,20,0,0.2,young,3.1
"""


def load(folder, **files):
    make_study(folder, GAZE, images=["a.png", "b.png"])
    for name, text in files.items():
        (folder / f"{name}.csv").write_text(text)
    return load_dataset(folder)


def conditions(dataset):
    return [trial.conditions for viewing in dataset.viewings for trial in viewing.trials]


def test_a_column_that_is_constant_within_trials_is_a_condition(tmp_path):
    assert conditions(load(tmp_path)) == [{"Group": "young"}, {"Group": "old"}, {"Group": "young"}]


@pytest.mark.parametrize(
    ("listed", "tasks"),
    [
        ("observer,task\nann,free\nbob,search", ["free", "search", "free"]),
        ("Stimulus;task\na;free\nB.PNG;search", ["free", "free", "search"]),
        ("stimulus,observer,trial,task\na,ann,1,free\nb,ann,2,search\na,bob,1,", ["free", None, "search"]),
        ("stimulus,observer,task\na,,free\nb,ann,search", ["free", "free", "search"]),
        ("stimulus,task\na,free", ["free", "free", None]),
    ],
)
def test_trials_csv_is_keyed_by_any_of_the_labels(tmp_path, listed, tasks):
    assert [each.get("task") for each in conditions(load(tmp_path, trials=listed))] == tasks


def test_a_trials_own_duration_cuts_it(tmp_path):
    dataset = load(tmp_path, trials="observer;Duration (s);start_x\nann;1,25;5,5\nbob;4;6")
    assert [len(trial.scanpath) for trial in dataset.viewings[0].trials] == [1, 1]
    assert [viewing.stimulus.duration_s for viewing in dataset.viewings] == [4, 1.25]
    assert conditions(dataset)[0]["start_x"] == "5.5"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"trials": "observer,task\nann,free\nann,search"}, "line 3: task is 'search'"),
        ({"trials": "observer,task\np01,free"}, "no row for any trial"),
        ({"trials": "observer,Group\nann,old"}, "the table of gaze has 'young'"),
        ({"trials": "observer,duration_s\nann,-1"}, "line 2: duration_s"),
        ({"aois": "stimulus,aoi,x,y,width\na,face,1,2,3"}, "no column 'height'"),
        ({"aois": "stimulus,aoi,x,y,width,height\na,face,0.1,0.2,0.3,0.4"}, "must be in pixels"),
        ({"aois": "stimulus,aoi,x,y,width,height\nc,face,1,2,3,4"}, "none of the stimuli"),
        ({"aois": "stimulus,aoi,x,y,width,height,from_s,to_s\na,face,1,2,3,4,2,1"}, "line 2: the box ends"),
    ],
)
def test_what_cannot_be_right_is_refused(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, **files)


def test_boxes_with_one_name_make_one_area_which_may_move(tmp_path):
    boxes = "stimulus,aoi,x,y,width,height,from_s,to_s\na,ball,0,0,10,10,0,1\na,ball,50,0,10,10,1,2\na,sky,0,0,640,9,,"
    (ball, sky), none = (viewing.areas for viewing in load(tmp_path, aois=boxes).viewings)
    assert (ball.name, ball.moves, sky.moves, none) == ("ball", True, False, ())
    assert ball.contains([5, 5, 55, 55, 55], 5, [0.5, 1, 0.5, 1, 2]).tolist() == [True, False, False, True, False]
    assert sky.contains([0, 640, np.nan], 0).tolist() == [True, False, False]


def test_masks_of_any_size_stay_or_move(tmp_path):
    for name, column in (("left.png", 0), ("ball/0.png", 0), ("ball/1.5.png", 3)):
        (path := tmp_path / "aois" / "a" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.tile(np.arange(4) == column, (3, 1)).astype(np.uint8)).save(path)
    areas = {area.name: area for area in load(tmp_path).viewings[0].areas}
    assert areas["left"].contains([-1, 0, 159, 161], 100).tolist() == [False, True, True, False]
    assert areas["ball"].contains([[10], [630]], 100, [1, 2]).tolist() == [[True, False], [False, True]]


@pytest.mark.parametrize("seed", range(3))
def test_an_area_agrees_with_asking_each_box(seed):
    rng = np.random.default_rng(seed)
    boxes = [Box(*rng.uniform(0, 60, 4), from_s=start, to_s=start + 1) for start in rng.uniform(0, 5, 20)]
    points = rng.uniform(0, (100, 100, 6), (200, 3))
    expected = [
        any(b.x <= x < b.x + b.width and b.y <= y < b.y + b.height and b.from_s <= t < b.to_s for b in boxes)
        for x, y, t in points
    ]
    assert Area("a", boxes).contains(*points.T).tolist() == expected


def test_a_margin_is_a_distance():
    assert Area("a", [Box(0, 0, 10, 10)]).contains([13, 14], 14, margin_px=5).tolist() == [True, False]


@pytest.mark.slow
def test_real_conditions_and_areas(data):
    for viewing in load_dataset(data / "children", split="test").viewings:
        assert all(trial.observer.upper().startswith(trial.conditions["group"]) for trial in viewing.trials)
    on_faces = on_mirrored = 0
    for viewing in load_dataset(data / "crowds", split="validation").viewings:
        x, y = np.concatenate([trial.scanpath[:, :2] for trial in viewing.trials]).T
        on_faces += viewing.areas[0].contains(x, y).sum()
        on_mirrored += viewing.areas[0].contains(x, viewing.stimulus.size[1] - y).sum()
    assert on_faces > 2 * on_mirrored
