import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import attnframe
from attnframe.workflows.draw.command import draw
from tests.datasets.studies import make_study
from tests.evaluation.support import write_table
from tests.stimuli.test_video import encode

SIZE = (161, 121)
ROWS = [("a.png", "ann", 0, 30, 80, 0.1, 0.5), ("a.png", "bo", 0, 130, 40, 0.1, 0.5)]


@pytest.fixture
def study():
    make_study(folder := Path("study"), ROWS, ["a.png"], SIZE, duration_s=1, pixels_per_degree=5)
    Image.new("RGB", SIZE).save(folder / "stimuli/a.png")
    (folder / "trials.csv").write_text("observer,group\nann,<b>/young\nbo,old\n")
    return folder


def middle(picture):
    """Of what is drawn on black."""
    pixels = np.asarray(Image.open(picture)) if isinstance(picture, Path) else picture
    return np.argwhere(pixels.max(axis=2) > 100).mean(axis=0)[::-1].tolist()


@pytest.mark.parametrize("kind", ["scanpaths", "heatmap"])
def test_each_group_has_its_own_gaze_at_the_stimuluss_size(cli, study, kind):
    assert cli("draw", study, "--as", kind, "--by", "group", "--out", "out").exit_code == 0
    young, old = sorted(Path("out").glob("*.png"))
    assert (young.name, old.name) == (f"a-{kind}-group=_b_young.png", f"a-{kind}-group=old.png")
    assert Image.open(old).size == SIZE
    assert [*middle(young), *middle(old)] == pytest.approx([30, 80, 130, 40], abs=0.5)


@pytest.mark.parametrize(("kind", "suffix"), [("scanpaths", "svg"), ("heatmap", "svg"), ("scanpaths", "pdf")])
def test_vector_figures_have_the_stimuluss_shape_and_the_same_bytes_again(study, kind, suffix):
    first, second = (draw(study, out, kind=kind, format=suffix).files[0].read_bytes() for out in ("one", "two"))
    assert first == second
    if suffix == "pdf":
        assert (first[:5], b"/Type3" in first) == (b"%PDF-", False)
    else:
        *_, width, height = map(float, ElementTree.fromstring(first).get("viewBox").split())
        assert width / height == pytest.approx(SIZE[0] / SIZE[1])


def test_a_table_of_fixations_or_of_samples_is_drawn_as_the_study_is(study):
    samples = [("a.png", name, tick / 100, x, y) for _, name, _, x, y, *_ in ROWS for tick in range(50)]
    tables = (
        write_table(Path("theirs[1].csv"), ROWS),
        write_table(Path("raw.csv"), samples, "stimulus,observer,time_s,x,y"),
    )
    expected = draw(study, "out", kind="heatmap").files[0].read_bytes()
    for table in tables:
        drawn = draw(table, "out", stimuli=study / "stimuli", kind="heatmap", pixels_per_degree=5)
        assert drawn.files[0].read_bytes() == expected
    with pytest.raises(attnframe.UsageError, match="--stimuli"):
        draw(tables[0], "out")


def test_a_table_that_a_study_describes_is_read_as_it_says(study):
    (study / "fixations.csv").rename(study / "export.csv")
    (study / "dataset.yaml").write_text("screen: {size_px: [181, 141]}\ntable: {file: export.csv}")
    assert middle(draw(study / "export.csv", "out", by="observer").files[0]) == pytest.approx([20, 70], abs=0.5)


def test_a_run_is_drawn_by_trial_also_after_its_stimuli_have_moved(study):
    Path("starts.csv").write_text("stimulus,start_x,start_y\na.png,20,30\na.png,100,90\n")
    options = {"conditions": "starts.csv", "observers": 1, "duration_s": 0.01, "workers": 1}
    attnframe.run("center-gaussian", study / "stimuli", "run", **options)
    shutil.move(study / "stimuli", "moved")
    with pytest.raises(attnframe.InputError, match="--stimuli"):
        draw("run", "out")
    first, second = draw("run", "out", stimuli="moved").files
    assert [*middle(first), *middle(second)] == pytest.approx([20, 30, 100, 90], abs=0.5)
    Image.new("RGB", SIZE, "red").save("moved/a.png")
    with pytest.raises(attnframe.InputError, match="has changed since the run"):
        draw("run", "out", stimuli="moved")


def test_a_figure_that_is_replaced_is_kept(study):
    (path,) = draw(study, "out").files
    assert draw(study, "out").earlier is None
    path.write_bytes(b"touched up by hand")
    assert (draw(study, "out").earlier / path.name).read_bytes() == b"touched up by hand"


@pytest.mark.parametrize(
    ("options", "words"),
    [(["--by", "groop"], "'group'?"), (["--as", "heat"], "'heatmap'?"), (["--format", "eps"], "svg")],
)
def test_a_wrong_option_is_named(cli, study, options, words):
    refused = cli("draw", study, *options, "--out", "out")
    assert (refused.exit_code, words in refused.output, Path("out").exists()) == (2, True, False)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["scanpaths", "heatmap"])
def test_a_video_gives_a_film_of_its_length_with_the_gaze_on_time(kind):
    Path("clips").mkdir()
    source = ["-f", "lavfi", "-i", "color=black:size=320x240:rate=30000/1001:duration=2"]
    clip = attnframe.Stimulus.of(encode(Path("clips/c.mp4"), source=source))
    table = write_table(Path("gaze.csv"), [("c.mp4", 0, 0, 60, 50, 0.2, 0.3), ("c.mp4", 0, 1, 250, 200, 1.0, 0.3)])
    film = attnframe.Stimulus.of(draw(table, "out", stimuli="clips", kind=kind, format="pdf").files[0])
    assert (film.size, film.length_s()) == (clip.size, pytest.approx(clip.length_s(), abs=1e-4))
    assert [*middle(film.picture(0.4)), *middle(film.picture(1.2))] == pytest.approx([60, 50, 250, 200], abs=1)
    assert max(film.picture(time_s).max() for time_s in (0.1, 1.9)) < 20


@pytest.mark.slow
def test_a_public_data_set(data):
    drawn = draw("siena12", "out", root=data / "siena12", kind="heatmap", workers=1)
    sizes = [viewing.stimulus.size for viewing in attnframe.load_dataset("siena12", data / "siena12").viewings]
    assert [Image.open(path).size for path in drawn.files] == sizes
