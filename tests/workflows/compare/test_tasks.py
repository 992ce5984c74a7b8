"""Studies whose trials have targets, starts and other conditions."""

from pathlib import Path

import polars as pl
import pytest
from PIL import Image
from polars.testing import assert_frame_equal

import attnframe
from tests.datasets.studies import HEADER, make_study, only_scanpath

IMAGES = ("a.png", "b.png")
START, LEFT, RIGHT, ASIDE = (320, 240), (100, 240), (540, 240), (320, 60)
AREAS = "stimulus,aoi,x,y,width,height\n" + "".join(
    f"{name},{area},{x - 30},210,60,60\n" for name in IMAGES for area, x in (("left", 100), ("right", 540))
)
CUED = """
import attnframe

class Cued(attnframe.FeatureProducer):
    name = "cued"
    key: str = "cue"
    shift: float = 0

    def files(self, view):
        return []

    def compute(self, frame):
        x = {"left": 10, "right": 54}[frame.view.conditions[self.key]] + self.shift
        return attnframe.gaussian_profile(48, 24, 1)[:, None] * attnframe.gaussian_profile(64, x, 1) + 1e-9

@attnframe.hookimpl
def attnframe_stages():
    return [Cued]
"""


def cued(key="cue", **settings):
    Path("cued.py").write_text(CUED)
    spec = {
        "retina": {"size": [64, 48]},
        "features": {"cued": {"use": "cued", "key": key, **settings}},
        "mass": {"use": "weighted_sum", "weights": {"cued": 1}},
        "potential": {"use": "direct"},
        "gaze": {"use": "sample"},
        "fixations": {"use": "dwell"},
        "saliency": {"source": "mass"},
    }
    return attnframe.load(spec, ["cued.py"])


def gaze_table(trials, condition):
    """`trials` are (condition, the places after the start), one for each observer on each image."""
    rows = [
        f"{name},{observer},{index},{x},{y},{0.3 * index},0.25,{level}\n"
        for name in IMAGES
        for observer, (level, places) in enumerate(trials)
        for index, (x, y) in enumerate([START, *places])
    ]
    return f"{HEADER},{condition}\n{''.join(rows)}"


def study(trials, condition):
    folder = make_study(Path("study"), gaze_table(trials, condition), IMAGES, duration_s=3, starts_at_center=True)
    (folder / "aois.csv").write_text(AREAS)
    return folder


def compare(models, folder, metrics="scanmatch", **options):
    return attnframe.compare(models, folder, metrics=metrics, workers=1, pictures=False, **options)


def test_the_found_curve_treats_a_trial_that_ended_unfound_as_censored():
    paths = [[LEFT, ASIDE], [ASIDE], [ASIDE, LEFT], [ASIDE, RIGHT, LEFT, ASIDE]]
    Path("model.csv").write_text(gaze_table([("left", [ASIDE, RIGHT, ASIDE, LEFT, RIGHT])] * 2, "target"))
    done = compare("model.csv", study([("left", each) for each in paths], "target"))

    curves = pl.read_csv(done.folder / "found.csv")
    assert curves.filter(model="human")["mean"][:4].to_list() == pytest.approx([1 / 4, 5 / 8, 1, 1])
    assert curves.filter(model="model")["mean"][:5].to_list() == [0, 0, 0, 1, 1]
    assert (done.mean("human", "fixation_count"), done.mean("model", "fixation_count")) == (7 / 4, 4)
    assert "at saccade 3, with 0% found against 100%" in done.report.read_text(encoding="utf-8")


def test_the_partner_of_a_censored_scanpath_is_cut_to_its_length():
    Path("model.csv").write_text(gaze_table([("left", [ASIDE, RIGHT, ASIDE, RIGHT, LEFT])] * 2, "target"))
    assert compare("model.csv", study([("left", [ASIDE, RIGHT])] * 3, "target")).mean("model", "scanmatch") == 1


@pytest.mark.slow
def test_one_picture_that_is_searched_for_two_things_counts_as_two_stimuli():
    trials = [("left", [ASIDE, LEFT]), ("right", [ASIDE, RIGHT])] * 2
    Path("model.csv").write_text(gaze_table(trials, "target"))
    done = compare({"cued": cued("target"), "table": "model.csv"}, study(trials, "target"))
    assert len(done.stimuli) == 4
    assert done.found.filter(model="cued", saccades=1)["mean"].item() == 1
    assert done.mean("table", "scanmatch") == 1


@pytest.mark.slow
def test_observers_look_under_peoples_conditions_and_each_person_is_replayed_under_their_own():
    folder = study([("left", [LEFT] * 3)] * 4 + [("right", [RIGHT] * 3)], "cue")
    done = compare({"cued": cued()}, folder, "log_likelihood,linked_log_likelihood,nss", by="cue")
    shares = {"model": "cued", "aoi": "left", "measure": "fixation_share"}
    assert done.areas.filter(**shares)["mean"].item() == pytest.approx(0.8, abs=0.03)
    assert done.group_areas.filter(**shares)["mean"].to_list() == pytest.approx([1, 0], abs=0.03)
    assert done.groups.filter(model="cued", metric="log_likelihood")["mean"].min() > 8
    assert done.groups.filter(model="cued", metric="nss")["mean"].min() > done.mean("cued", "nss") > 3


@pytest.mark.slow
def test_conditions_that_a_pipeline_may_read_but_does_not_change_no_score():
    class Undeclared(attnframe.FeatureProducer):
        name = "undeclared"

        def compute(self, frame):
            return frame.grey

    pipeline = cued().with_overrides({"features.cued": Undeclared()})
    same, varied = (
        compare(
            pipeline, study([(level, [LEFT, RIGHT]) for level in levels], "block"), "scanmatch,nss", out=levels
        ).scores
        for levels in ("aaaa", "abcd")
    )
    assert_frame_equal(same, varied)


def test_a_forced_fixation_off_the_picture_stands_at_the_trials_start():
    folder = make_study(
        Path("study"), [("a.png", 1, 0, -5, 9, 0, 0.2), ("a.png", 1, 1, 500, 400, 0.3, 0.2)], starts_at_center=True
    )
    (folder / "trials.csv").write_text("stimulus,start_x,start_y\na.png,4,10\n")
    assert only_scanpath(attnframe.load_dataset(folder))[0, :2].tolist() == [4, 10]


@pytest.mark.slow
def test_a_fit_sees_each_trials_conditions():
    folder = study([("left", [LEFT] * 3), ("right", [RIGHT] * 3)], "cue")
    Image.new("RGB", (640, 480), "white").save(folder / "stimuli/b.png")
    fitted = attnframe.fit(
        cued(shift=4),
        folder,
        "features.cued.shift=-5:5",
        metric="log_likelihood",
        trials=15,
        human_weight=0,
        observers=2,
        executor=attnframe.Executor(1),
    )
    assert abs(fitted.pipeline.spec.features["cued"].shift) < 1
