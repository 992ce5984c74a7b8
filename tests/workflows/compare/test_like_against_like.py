"""`--fit`, the ranges that a spec offers, and copies of training images."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from PIL import Image
from polars.testing import assert_frame_equal

import attnframe
from attnframe import SpecError, UsageError
from attnframe.spec.merging import presets
from attnframe.stimuli.likeness import picture_hashes
from attnframe.workflows.fit.space import ranges_of
from tests.evaluation.support import compare, gaze_rows, spotted_study, write_table

SPOT = {"features.spot.x": [0, 1]}


def fitted(toy, models=None, **options):
    options = {"fit": True, "folds": 2, "trials": 12, "metrics": "scanmatch_distance", "out": "out", **options}
    return compare(models or {"toy": toy.load(fit=SPOT)}, toy.study, **options)


@pytest.mark.slow
def test_each_stimulus_is_scored_by_a_fit_that_did_not_see_it(toy):
    comparison = fitted(toy, {"toy": toy.load(fit=SPOT), "stiff": toy.load()}, trials=20)
    assert comparison.mean("toy", "scanmatch_distance") < comparison.mean("stiff", "scanmatch_distance") / 3
    assert "not like against like: stiff could not be fitted" in " ".join(str(comparison).split())
    folds = json.loads(Path("out/comparison.json").read_text())["models"]["toy"]["folds"]
    assert sorted(name for fold in folds for name in fold["stimuli"]) == comparison.stimuli
    for fold in folds:
        saved = attnframe.load(Path("out", fold["spec_file"]), [toy.plugin])
        assert saved.spec.features["spot"].x == pytest.approx(0.7, abs=0.08)
        assert saved.fitted_on == toy.digests("*") - set().union(*map(toy.digests, fold["stimuli"]))
        alone = compare({"toy": saved}, toy.study, metrics="scanmatch_distance", out="alone").scores_by_stimulus
        ours = comparison.scores_by_stimulus.filter(pl.col("stimulus").is_in(fold["stimuli"]), model="toy")
        assert_frame_equal(ours, alone.filter(model="toy"))


@pytest.mark.slow
def test_it_resumes_and_keeps_the_specs_of_an_earlier_fit(toy):
    first = fitted(toy, trials=3)
    before = Path("out/fitted/toy-fold1.yaml").read_bytes()
    toy.simulations()
    assert_frame_equal(fitted(toy, trials=3).scores, first.scores)
    assert toy.simulations() == 0
    Path("out/fitted/mine.yaml").write_text("mine")
    plain = compare({"toy": toy.load()}, toy.study, out="out")
    assert (plain.earlier / "fitted/toy-fold1.yaml").read_bytes() == before
    assert [each.name for each in Path("out/fitted").iterdir()] == ["mine.yaml"]


@pytest.mark.slow
def test_a_swept_key_is_not_fitted(toy):
    start = toy.load(fit=SPOT | {"features.spot.width": [0.05, 0.3]})
    comparison = fitted(toy, {"toy": start}, trials=3, sweep={"features.spot.x": [0.1, 0.7]})
    spots = [{fold.pipeline.spec.features["spot"].x for fold in model.folds} for model in comparison.models]
    assert spots == [{0.1}, {0.7}]


@pytest.mark.slow
def test_copies_of_a_picture_share_a_fold():
    names = ["a.png", "b.png", "c.png", "d.jpg", "e.png"]
    study = spotted_study(Path("study"), names)
    Image.open(study / "stimuli/a.png").save(study / "stimuli/d.jpg", quality=60)
    shutil.copy(study / "stimuli/b.png", study / "stimuli/e.png")
    (model,) = compare("random", study, fit=True, trials=2).models
    assert sorted(fold.stimuli for fold in model.folds) == [["a.png", "d.jpg"], ["b.png", "e.png"], ["c.png"]]
    with pytest.raises(UsageError, match="there are 3"):
        compare("random", study, fit=True, folds=4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 3}, "Add --fit"),
        ({"fit": True, "folds": 1}, "at least 2"),
        ({"fit": True, "trials": 0}, "trials"),
        ({"fit": True, "fit_metric": "nns"}, "no metric 'nns'"),
        ({"fit": True, "overrides": {"fit": None}}, "No model has anything to fit"),
        ({"fit": True, "overrides": {"fit.gaze.darg": [1, 2]}}, "gaze.darg cannot be varied"),
    ],
)
def test_a_wrong_fit_is_refused_before_anything_is_written(study, options, message):
    with pytest.raises(UsageError, match=message):
        compare(["random", write_table(Path("theirs.csv"), gaze_rows())], study, out="out", **options)
    assert not Path("out").exists()


@pytest.mark.slow
@pytest.mark.parametrize("name", presets())
def test_every_preset_says_what_may_be_fitted(name):
    pipeline = attnframe.load(name)
    ranges = ranges_of(pipeline.spec.fit, pipeline)
    for end in ("low", "high"):
        assert pipeline.with_overrides({each.path: getattr(each, end) for each in ranges}).spec != pipeline.spec


def test_a_range_goes_with_its_stage_and_can_be_set_or_deleted():
    def paths(**changes):
        return set(attnframe.load({"extends": "wave", **changes}).spec.fit)

    assert paths() - paths(potential={"use": "poisson"}) == {"potential.drag"}
    assert paths() - paths(mass={"inhibition": None}) == {
        f"mass.inhibition.{it}" for it in ("rate_per_s", "sigma_retina_px")
    }
    assert paths(potential={"use": "ex2", "drag": 3}) == paths()
    changed = attnframe.load("wave").with_overrides({"fit.potential.drag": [1, 2], "fit.gaze.gain": None}).spec.fit
    assert (changed["potential.drag"], "gaze.gain" in changed) == ((1, 2), False)


@pytest.mark.parametrize("ends", [5, [1], [2, 1], [0, 1, "log"], [1, 2, "ln"], "1:2"], ids=str)
def test_a_wrong_range_is_named(ends):
    with pytest.raises(SpecError, match=r"fit.potential.drag: .*(LOW, HIGH|below the second)"):
        attnframe.load({"extends": "wave", "fit": {"potential.drag": ends}})


def test_a_fit_takes_its_ranges_from_the_spec(toy):
    assert list(toy.fit(None, toy.load(fit=SPOT), trials=2).changes) == list(SPOT)


@pytest.mark.slow
def test_a_training_image_is_left_out_after_it_was_resized_and_renamed():
    first = spotted_study(Path("first"), splits={"train": ["a.png", "b.png"], "validation": ["c.png"]})
    attnframe.fit("random", first, trials=2, out="fitted.yaml", executor=attnframe.Executor(1))
    second = spotted_study(Path("second"), ["x.jpg", "y.jpg", "z.jpg", "w.jpg"])
    Image.open(first / "stimuli/b.png").resize((144, 110)).save(second / "stimuli/y.jpg", quality=50)
    assert compare("fitted.yaml", second).stimuli == ["w.jpg", "z.jpg"]


def test_plain_pictures_are_not_taken_for_each_other():
    Image.new("L", (64, 64), 100).save("blank.png")
    Image.linear_gradient("L").save("ramp.png")
    assert not picture_hashes(map(attnframe.Stimulus.of, ["blank.png", "ramp.png"]))
