"""`compare` from end to end, on made-up studies."""

import json
import math
import re
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats

import attnframe
from attnframe import InputError, PluginError, UsageError, metrics
from attnframe.evaluation import score_result
from attnframe.support.threads import at_most
from tests.datasets.studies import make_study
from tests.evaluation.support import IMAGES, SIZE, compare, gaze_rows, spotted_study, stimulus_scores, write_table

MANUAL = (Path(__file__).parents[3] / "docs/evaluation.md").read_text(encoding="utf-8")
ENDPOINT = re.search(r"# endpoint\.py\n.*?(?=```)", MANUAL, re.DOTALL)[0]


@pytest.mark.slow
def test_the_command_writes_every_metric_and_the_reference_rows(cli, study):
    result = cli("compare", "wave", "center-gaussian", "--dataset", study, "--out", "out", "--workers", 1)
    assert result.exit_code == 0, result.output
    scores = pl.read_csv("out/scores.csv")
    assert scores.columns == ["model", "metric", "mean", "sd", "ci_low", "ci_high", "n_scored", "n_skipped"]
    assert scores["model"].unique(maintain_order=True).to_list() == [
        "wave",
        "center-gaussian",
        "human",
        "center",
        "other-image",
        "habits",
    ]
    names = "scanmatch_distance scanpath_nss scanmatch scanmatch_duration multimatch_shape multimatch_position_best"
    names += " multimatch_simplified_length stde string_edit rqa_recurrence nss auc_judd"
    names += " auc_borji auc_shuffled sim cc kl emd information_gain"
    chosen = scores.filter(pl.col("metric").is_in(names.split()))
    assert len(chosen) == 5 * len(names.split())
    assert chosen.filter((pl.col("ci_low") <= pl.col("ci_high")) & (pl.col("n_scored") == 3)).equals(chosen)
    assert scores.filter(metric="log_likelihood")["model"].to_list() == ["center-gaussian", "center"]
    assert max(map(len, result.output.splitlines())) <= 80
    assert json.loads(Path("out/comparison.json").read_text())["protocol"]["name"] == "standard"


@pytest.mark.slow
def test_the_tables_agree_with_each_other_and_with_the_plain_functions(study):
    pipeline = attnframe.load("wave").with_overrides({"potential.drag": 10})
    comparison = compare({"slow": pipeline, "paper": "wave"}, study, observers=3)
    first = attnframe.load_dataset(study).viewings[0]
    result = pipeline.run(first.stimulus, observers=3)
    free = [path[1:] if path[0, 2] <= 0.02 else path for path in result.scanpaths]
    pairs = np.array([[metrics.scanmatch(trial.scanpath, path, SIZE) for trial in first.trials] for path in free])

    by_observer = comparison.scores_by_observer.filter(model="slow", stimulus="a.png", metric="scanmatch")
    assert by_observer["value"].to_numpy() == pytest.approx(pairs.mean(axis=1))
    slow, paper = (stimulus_scores(comparison, model, "scanmatch") for model in ("slow", "paper"))
    assert slow.row(0)[3:] == (pytest.approx(pairs.mean()), 12, 0)
    assert comparison.mean("slow", "scanmatch") == pytest.approx(slow["value"].mean())
    difference = comparison.differences.filter(model="slow", versus="paper", metric="scanmatch").row(0, named=True)
    assert difference["sd"] == pytest.approx((slow["value"] - paper["value"]).std())
    # On as many threads as the comparison had, since BLAS sums in another order on more.
    with at_most(1):
        nss = score_result(first, result, metrics=["nss"])["nss"]
    assert stimulus_scores(comparison, "slow", "nss")["value"][0] == nss
    assert_frame_equal(pl.read_csv(comparison.folder / "time_course.csv"), comparison.time_course)


@pytest.mark.slow
def test_the_order_of_the_observers_changes_nothing_and_pairs_are_counted():
    rows = gaze_rows()
    shuffled = sorted(rows, key=lambda row: (-row[1], row[0]))
    one, other = (compare("random", spotted_study(Path(n), rows=each)) for n, each in (("1", rows), ("2", shuffled)))
    assert_frame_equal(one.scores, other.scores, check_exact=True)
    assert stimulus_scores(one, "human", "scanmatch")["n_scored"].to_list() == [4 * 3] * 3


def test_a_stimulus_without_human_fixations_is_skipped_and_reported():
    comparison = compare("random", spotted_study(Path("two"), IMAGES[:2], gaze_rows(IMAGES[:1])))
    assert comparison.scores.filter(metric="scanmatch", model="random").row(0)[-2:] == (1, 1)
    assert comparison.mean("random", "scanmatch") == stimulus_scores(comparison, "random", "scanmatch")["value"].item()
    assert comparison.mean("other-image", "scanmatch") is None
    assert "b.png" in str(comparison)


@pytest.mark.slow
@pytest.mark.parametrize("kept_bytes", [20, -1000], ids=["on loading", "in a simulation"])
def test_a_failed_stimulus_is_named_and_left_out_for_all(cli, kept_bytes):
    images = ("a.jpg", "b.jpg", "c.jpg")
    study = spotted_study(Path("study"), images)
    broken = study / "stimuli/b.jpg"
    broken.write_bytes(broken.read_bytes()[:kept_bytes])
    table = write_table(Path("theirs.csv"), gaze_rows(images, seed=1))
    result = cli("compare", table, "wave", "--dataset", study, "--out", "out", "--workers", 1, "--metrics", "nss")
    assert result.exit_code == 1
    assert "b.jpg" in result.stderr
    assert pl.read_csv("out/scores.csv").select("n_scored", "n_skipped").unique().rows() == [(2, 1)]


@pytest.mark.slow
def test_a_runs_table_scores_as_its_pipeline_does(study):
    attnframe.run("wave", study / "stimuli", "run", duration_s=2, pixels_per_degree=8, pictures=False, workers=1)
    scores = compare(["wave", "run/fixations.csv"], study, metrics=None).scores
    scores = scores.filter(pl.col("metric") != "linked_log_likelihood")
    assert_frame_equal(*(scores.filter(model=model).drop("model") for model in ("wave", "fixations")), abs_tol=1e-4)


def test_a_table_that_lacks_stimuli_and_times(study):
    table = write_table(Path("theirs.csv"), [row[:5] for row in gaze_rows(IMAGES[:2])], "stimulus,observer,index,x,y")
    comparison = compare([table, "random"], study, metrics="scanmatch,scanmatch_duration,multimatch", observers=4)
    assert comparison.stimuli == ["a.png", "b.png"]
    assert any("missing from theirs" in note and "c.png" in note for note in comparison.notes)
    assert comparison.mean("theirs", "fixation_count") == 6
    for name in ("scanmatch_duration", "multimatch_duration"):
        assert comparison.scores.filter(model="theirs", metric=name).row(0)[2:] == (None, None, None, None, 0, 3)
        assert stimulus_scores(comparison, "theirs", name)["n_skipped"].to_list() == [16, 16]


@pytest.mark.slow
def test_a_table_of_a_shorter_viewing_is_pointed_out_and_can_be_matched(study):
    table = write_table(Path("brief.csv"), [row for row in gaze_rows() if row[2] < 3])
    assert any("--duration 0.95" in note for note in compare(table, study).notes)
    assert compare(table, study, duration_s=0.95).mean("human", "fixation_count") == 3


def test_scanpaths_too_short_for_multimatch_are_counted(study):
    rows = [row for row in gaze_rows(seed=1) if row[1] or row[2] < 2]
    comparison = compare(write_table(Path("short.csv"), rows), study, metrics="multimatch_shape")
    assert stimulus_scores(comparison, "short", "multimatch_shape").row(0)[-2:] == (12, 4)
    assert "25% not scored" in comparison.report.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda row: (*row[:5], 1000 * row[5], 1000 * row[6]), "millisecond"),
        (lambda row: (*row[:3], row[3] / 160, row[4] / 120, *row[5:]), "must be pixels"),
        (lambda row: (*row[:3], row[3] + 500, *row[4:]), "off the image"),
    ],
)
def test_a_table_in_other_units_is_never_scored(study, change, message):
    with pytest.raises(InputError, match=message):
        compare(write_table(Path("theirs.csv"), map(change, gaze_rows())), study, out="out")
    assert not Path("out").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("in_table", "scored"), [(12, 10), (3, 3)])
def test_all_models_get_the_same_number_of_observers(study, in_table, scored):
    table = write_table(Path("theirs.csv"), gaze_rows(observers=in_table))
    compare("random", study)
    comparison = compare([table, "random"], study)
    counts = dict(comparison.scores_by_observer.group_by("model").agg(pl.n_unique("observer")).rows())
    assert counts == dict.fromkeys(["theirs", "random", "center", "other-image"], scored) | {"human": 4}
    assert any(f"the first {scored}" in note for note in comparison.notes)
    assert comparison.reused == {"random": 3}
    assert compare(table, study).settings["observers"] == in_table


@pytest.mark.slow
def test_models_of_one_name_are_told_apart(study):
    tables = [write_table(Path(name), gaze_rows()) for name in ("one/fixations.csv", "two/fixations.csv", "human.csv")]
    labels = [model.label for model in compare(tables, study).models]
    assert labels == ["one/fixations.csv", "two/fixations.csv", "human.csv"]


@pytest.mark.slow
def test_fitted_stimuli_are_left_out_by_content_for_all_models(study):
    digests = [viewing.stimulus.digest for viewing in attnframe.load_dataset(study).viewings]
    models = {"fitted": {"extends": "random", "fitted_on": digests[:1]}, "plain": "random"}
    comparison = compare(models, study)
    assert set(comparison.scores_by_stimulus["stimulus"]) == {"b.png", "c.png"}
    assert any("fitted had been fitted on" in note and "a.png" in note for note in comparison.notes)

    included = compare(models, study, include_fitted=True)
    assert included.stimuli == list(IMAGES)
    assert any("too good" in note for note in included.notes)
    with pytest.raises(UsageError, match="No stimulus is left"):
        compare({"all": {"extends": "random", "fitted_on": digests}}, study)


@pytest.mark.slow
@pytest.mark.parametrize("forced", [False, True])
def test_log_likelihood_is_that_of_the_known_density(forced):
    study = spotted_study(Path("study"), starts_at_center=forced)
    comparison = compare(["center-gaussian", "random"], study, metrics="log_likelihood,conditional_auc,conditional_nss")
    points = np.array([row[3:5] for row in gaze_rows() if row[2] >= forced])
    # A Gaussian with a fifth of each side as its σ, cut off at the image's edges.
    densities = stats.truncnorm(-2.5, 2.5, (np.array(SIZE) - 1) / 2, np.array(SIZE) / 5).pdf(points) * SIZE
    for row in ("center-gaussian", "center"):
        assert comparison.mean(row, "log_likelihood") == pytest.approx(np.log2(densities).sum(axis=1).mean(), abs=0.01)
    assert stimulus_scores(comparison, "random", "log_likelihood")["n_scored"].sum() == len(points)
    chance = [comparison.mean("random", name) for name in ("log_likelihood", "conditional_auc", "conditional_nss")]
    assert chance == pytest.approx([0, 0.5, 0], abs=1e-5)


def test_a_density_that_does_not_sum_to_one_is_never_scored(study, monkeypatch):
    doubled = (0, 1, np.log(np.full((4, 4), 2 / 16)))
    monkeypatch.setattr("attnframe.runs.pipeline.Pipeline.log_densities", lambda *_: iter([doubled]))
    with pytest.raises(InputError, match="sum to 2"):
        compare("random", study, metrics="log_likelihood")


@pytest.mark.slow
@pytest.mark.parametrize("model", ["wave-video", "theirs.csv"])
def test_gaze_that_outlasts_a_clip_is_cut_and_reported(model):
    rows = [
        ("clip.mp4", person, n, 20 + 30 * n, 40 + person, 0.05 + 0.3 * n, 0.25) for person in (0, 1) for n in range(4)
    ]
    Path("study/stimuli").mkdir(parents=True)
    make_study(Path("study"), rows, images=())
    write_table(Path("theirs.csv"), [*rows, ("clip.mp4", 0, 4, 5, 5, 1.3, 0.2)])
    source = "testsrc=size=160x120:rate=25:duration=1"
    subprocess.run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", source, "study/stimuli/clip.mp4"], check=True)
    comparison = compare(model, "study")
    assert any("by up to 0.20 s" in note for note in comparison.notes)
    assert comparison.time_course["to_s"].max() == 1
    assert math.isfinite(comparison.mean(Path(model).stem, "nss"))
    if model.endswith(".csv"):
        assert comparison.mean("theirs", "scanmatch") == 1


@pytest.mark.slow
def test_a_sweep_is_the_grid_of_its_settings(cli, study):
    sweeps = ["--sweep", "potential.drag=10,100", "--sweep", "mass.weights.details=0.5,1", "--metrics", "scanmatch"]
    result = cli("compare", "wave", *sweeps, "--set", "observers=2", "--dataset", study, "--out", "out", "--workers", 1)
    assert result.exit_code == 0, result.output
    assert max(map(len, result.output.splitlines())) <= 80
    sweep = pl.read_csv("out/sweep.csv").filter(metric="scanmatch")
    assert sweep.select("potential.drag", "mass.weights.details").rows() == [(10, 0.5), (10, 1), (100, 0.5), (100, 1)]
    alone = compare("wave", study, overrides={"potential.drag": 10}, observers=2)
    assert sweep["mean"][0] == alone.mean("wave", "scanmatch") != sweep["mean"][2]


@pytest.mark.slow
def test_a_plugins_metric_on_one_worker_and_on_two(study):
    Path("endpoint.py").write_text(ENDPOINT)
    models = [write_table(Path("corner.csv"), [(name, 0, 0, 3, 4, 0.5, 0.2) for name in IMAGES])]
    options = {"plugins": ["endpoint.py"], "metrics": "endpoint,scanmatch,kl"}
    one, two = (compare(models, study, workers=workers, out=str(workers), **options) for workers in (1, 2))
    expected = np.mean([math.dist((3, 4), row[3:5]) for row in gaze_rows() if row[2] == 5])
    assert one.mean("corner", "endpoint") == pytest.approx(expected)
    assert_frame_equal(one.scores, two.scores)


@pytest.mark.parametrize(
    ("old", "new", "error", "message"),
    [
        ('"endpoint"', '"nss"', PluginError, "Nss and .*Endpoint define the metric 'nss'"),
        ("(ScanpathMetric)", "", PluginError, "must be a subclass"),
        ("math.dist", "math.oops", InputError, "a.png could not be scored. The metric 'endpoint' failed"),
    ],
)
def test_a_faulty_metric_is_named(study, old, new, error, message):
    Path("endpoint.py").write_text(ENDPOINT.replace(old, new))
    with pytest.raises(error, match=message):
        compare("random", study, plugins=["endpoint.py"], metrics="endpoint")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("wave --metrics scanmach", "Did you mean 'scanmatch'"),
        ("wave --protocol wave", "wave-paper"),
        ("wave --sweep potential.drag", "--sweep takes"),
        ("wave --sweep potential.darg=1,2", "drag"),
        ("wave --sweep potential.drag=5,5", "each value"),
        ("wave --sweep observers=1,2", "--observers"),
        ("wave --observers 0", "observers"),
        ("wave --duration -1", "duration"),
        ("wave --save salience", "saliency"),
        ("wave --workers 0", "workers"),
        ("missing.csv", "no file missing.csv"),
        ("study/fixations.csv --set potential.drag=1", "all tables"),
    ],
)
def test_a_wrong_call_is_explained(cli, study, arguments, message):
    result = cli("compare", *arguments.split(), "--dataset", study)
    assert result.exit_code == 2
    assert message in result.stderr
