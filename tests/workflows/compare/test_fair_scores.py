"""The linked likelihood, maps of each moment, start fixations, and what must grow only in proportion."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import attnframe
from attnframe.evaluation import PROTOCOLS, GroundTruth
from attnframe.evaluation.linking import fit_links
from tests.datasets.studies import make_study
from tests.evaluation.support import IMAGES, SIZE, compare, gaze_rows, spotted_study, write_table

LINKED = "linked_log_likelihood"


class Light(attnframe.FeatureProducer):
    """The frame's brightness, or that of its mirror image."""

    name = "light"
    mirrored: bool = False

    def compute(self, frame):
        return frame.rgb[:, :: -1 if self.mirrored else 1, 0].astype(float)


def lit(weight=1, **settings):
    features = {"anywhere": Light(normalize="none", **settings)}
    return {"extends": "random", "features": features, "mass": {"weights": {"anywhere": weight}}}


@pytest.fixture
def lamps():
    """Each fixation is drawn from its image's brightness. Returns the study, and that density's bits a fixation."""
    rng, names = np.random.default_rng(0), [f"{each}.png" for each in range(10)]
    down, across = np.indices(SIZE[::-1])
    rows, bits, images = [], [], {}
    for name in names:
        spots = [np.hypot(across - x, down - y) for x, y in rng.uniform((10, 10), (150, 110), (4, 2))]
        images[name] = image = np.uint8(2 + 250 * np.exp(-(np.min(spots, axis=0) ** 2) / 72))
        for index, cell in enumerate(rng.choice(image.size, 60, p=image.ravel() / image.sum())):
            rows.append((name, index // 10, index % 10, across.flat[cell], down.flat[cell], 0.1 + index % 10 / 6, 0.1))
            bits.append(np.log2(image.flat[cell] / image.mean()))
    study = make_study(Path("study"), rows, names, SIZE, duration_s=2, pixels_per_degree=8)
    for name, image in images.items():
        Image.fromarray(image).save(study / "stimuli" / name)
    return study, np.mean(bits)


@pytest.mark.slow
def test_the_link_finds_the_true_density_in_a_potential_and_nothing_in_a_wrong_one(lamps):
    study, true_bits = lamps
    models = {"right": lit(), "loud": lit(weight=1e6), "wrong": lit(mirrored=True), "random": "random"}
    comparison = compare(models, study, metrics=LINKED, observers=2)
    bits = {row: comparison.mean(row, LINKED) for row in (*models, "habits")}
    assert bits["right"] == pytest.approx(true_bits, abs=0.08)
    assert bits["loud"] == pytest.approx(bits["right"], abs=1e-3)
    assert bits["random"] == pytest.approx(bits["habits"], abs=1e-3)
    assert bits["wrong"] < bits["habits"] + 0.05 < bits["right"] - 1
    assert comparison.differences.filter(model="right", versus="habits")["ci_low"].item() > 0


@pytest.mark.slow
def test_a_stimulus_has_no_part_in_its_own_link(study):
    def weights(rows):
        viewings = attnframe.load_dataset(spotted_study(Path("other"), rows=rows)).viewings
        truths = [GroundTruth.of(each, PROTOCOLS["standard"], False) for each in viewings]
        return {name: link.weights for name, link in fit_links(None, truths, attnframe.Executor(1)).items()}

    before, after = weights(gaze_rows()), weights([*gaze_rows(seed=1)[:24], *gaze_rows()[24:]])
    assert after["a.png"] == pytest.approx(before["a.png"], abs=0.02)
    assert after["b.png"] != pytest.approx(before["b.png"], abs=0.2)


def test_one_stimulus_has_no_link_and_says_so():
    comparison = compare("random", spotted_study(Path("one"), IMAGES[:1]), metrics=LINKED)
    assert "habits" not in comparison.scores["model"]
    assert any("at least two stimuli" in note for note in comparison.notes)


@pytest.mark.slow
def test_a_fit_can_aim_at_the_linked_likelihood(lamps):
    start = attnframe.load(lit()).with_overrides({"features.anywhere.blur_deg": 4})
    options = {"metric": LINKED, "trials": 5, "human_weight": 0, "executor": attnframe.Executor(1)}
    fit = attnframe.fit(start, lamps[0], {"features.anywhere.blur_deg": (0, 5)}, **options)
    assert fit.training.after.score > fit.training.before.score + 0.1


@pytest.mark.slow
def test_on_video_a_map_of_the_mass_is_that_of_each_moment():
    """A lamp stands on the left for a second and then on the right, and people follow it."""
    frames = np.zeros((20, 120, 160), np.uint8)
    frames[:10, 48:64, 16:32] = frames[10:, 48:64, 128:144] = 255
    rows = [("clip.mkv", person, it, 24 + 112 * it, 56 + person, it + 0.1, 0.8) for person in (0, 1) for it in (0, 1)]
    Path("study/stimuli").mkdir(parents=True)
    make_study(Path("study"), rows, images=())
    raw = ["-f", "rawvideo", "-pix_fmt", "gray", "-s", "160x120", "-r", "10", "-i", "-", "-c:v", "ffv1"]
    subprocess.run(["ffmpeg", "-v", "error", *raw, "study/stimuli/clip.mkv"], input=frames.tobytes(), check=True)
    comparison = compare({"lamp": lit(), "mirror": lit(mirrored=True)}, "study", windows=[0, 0.5, 2])
    one_lamp, two_lamps = (np.sqrt(160 * 120 / (count * 16 * 16) - 1) for count in (1, 2))
    assert comparison.mean("lamp", "nss") == pytest.approx(one_lamp, rel=0.05)
    assert comparison.mean("mirror", "nss") < 0
    course = comparison.time_course.filter(model="lamp", metric="nss")["mean"]
    assert course.to_list() == pytest.approx([one_lamp, two_lamps], rel=0.1)


@pytest.mark.slow
def test_the_report_says_what_each_map_is_made_of(study):
    comparison = compare(["random", write_table(Path("theirs.csv"), gaze_rows())], study)
    page = comparison.report.read_text(encoding="utf-8")
    assert "random<br><small>its map: mass" in page
    assert "theirs<br><small>its map: fixations" in page
    assert "nss is of the mass for 'random'" in str(comparison)


@pytest.mark.parametrize(
    ("changes", "dropped"),
    [
        ({"gaze": {"first": "map"}}, 0),
        ({"gaze": {"first": "center"}}, 1),
        ({"rate_hz": 25, "gaze": {"use": "newton", "gain": 0}, "fixations": {"use": "dispersion"}}, 1),
    ],
    ids=["a choice", "a start", "a start on a slow clock"],
)
@pytest.mark.slow
def test_a_pipelines_start_is_left_out_and_its_first_choice_is_not(study, changes, dropped):
    spec = {"extends": "random", "observers": 10, **changes}
    run = attnframe.run(spec, study / "stimuli", "run", duration_s=2, pixels_per_degree=8, pictures=False, workers=1)
    made = np.mean([len(path) for result in run.results.values() for path in result.scanpaths])
    comparison = compare({"spec": spec, "table": "run/fixations.csv"}, study)
    assert [comparison.mean(row, "fixation_count") for row in ("spec", "table")] == pytest.approx([made - dropped] * 2)


@pytest.mark.slow
def test_on_few_stimuli_the_other_image_row_is_at_chance_in_shuffled_auc():
    names, rng = [f"{each}.png" for each in range(7)], np.random.default_rng(0)
    rows = [(*row[:3], *rng.uniform((0, 0), SIZE), *row[5:]) for row in gaze_rows(names, observers=3, fixations=4)]
    comparison = compare("study/fixations.csv", spotted_study(Path("study"), names, rows), metrics="auc_shuffled")
    assert comparison.mean("other-image", "auc_shuffled") == pytest.approx(0.5, abs=0.05)


@pytest.mark.slow
def test_of_many_models_only_the_best_meets_all_the_others(study):
    sweep = {"features.center.power": np.linspace(0.1, 3, 14).tolist()}
    comparison = compare("center-gaussian", study, sweep=sweep, observers=2, metrics="scanmatch")
    labels = [model.label for model in comparison.models]
    best = max(labels, key=lambda label: comparison.mean(label, "scanmatch"))
    pairs = comparison.differences.filter(metric="scanmatch").select("model", "versus").rows()
    assert len(pairs) == 13 + 14 * 3
    assert all(best in pair for pair in pairs if pair[1] in labels)
