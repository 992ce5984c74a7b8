"""The report as a browser shows it."""

import base64
import json
import os
import re
import shutil
import subprocess
from html import unescape
from xml.etree import ElementTree

import polars as pl
import pytest

from tests.conftest import require
from tests.evaluation.support import compare, gaze_rows, spotted_study, write_table

# Markup, a formula for spreadsheets and one for matplotlib, and a script that its font lacks.
MODEL = '=<img src=x onerror="alert(1)"> $\\oops$ & 視線'
IMAGES = ("a.png", "b &amp; 'c'.png", "-d.png")

# Runs in a page of its own, since the report allows no script.
PROBE = """<iframe src="report.html" style="width: WIDTHpx; height: 800px; border: 0"></iframe><pre id="found"></pre>
<script>
window.onload = async () => {
  const page = frames[0].document, all = selector => [...page.querySelectorAll(selector)];
  const inside = (inner, outer) => inner.left >= outer.left - 2 && inner.right <= outer.right + 2 &&
    inner.top >= outer.top - 2 && inner.bottom <= outer.bottom + 2;
  found.textContent = JSON.stringify({
    headings: all("h2").map(each => each.textContent),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    figures: all("figure > svg").map(each => each.getBoundingClientRect().height),
    cutOff: all("figure > svg text")
      .filter(each => !inside(each.getBoundingClientRect(), each.ownerSVGElement.getBoundingClientRect()))
      .map(each => each.textContent),
    smallestText: Math.min(...all("figure > svg text")
      .map(each => parseFloat(each.style.fontSize) * each.ownerSVGElement.getScreenCTM().a)),
    answerTop: all(".verdict")[0].getBoundingClientRect().top,
    legends: all(".legend span").map(each => each.textContent),
    figureTexts: all("figure > svg text").map(each => each.textContent),
    pictures: all(".panels img").map(each => each.naturalWidth && each.getBoundingClientRect().width),
    captions: all(".exhibit figcaption").map(each => each.textContent),
    firstRow: all("tbody tr:first-child > *").slice(0, 2).map(each => each.textContent.trim()),
    foreign: all("img:not([src^='data:image/jpeg']), script, link, iframe").length,
    requests: frames[0].performance.getEntriesByType("resource").length,
    deadLinks: all("nav a").filter(each => !page.querySelector(each.hash)).length,
  });
};
</script>"""


def in_chromium(comparison, width):
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    require(browser, "Chromium is not on PATH")
    probe = comparison.folder / "probe.html"
    probe.write_text(PROBE.replace("WIDTH", str(width)), encoding="utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync allow-file-access-from-files dump-dom"
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags += " no-sandbox"
    profile = f"--user-data-dir={comparison.folder / 'profile'}"
    command = [browser, *(f"--{flag}" for flag in flags.split()), profile, probe.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    return json.loads(unescape(re.search(r'<pre id="found">(.*?)</pre>', dom)[1]))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return spotted_study(tmp_path_factory.mktemp("study"), IMAGES)


@pytest.fixture(scope="module")
def comparison(study, tmp_path_factory):
    table = write_table(study / "theirs.csv", gaze_rows(IMAGES, seed=1))
    models = {MODEL: table, "center-gaussian": "center-gaussian"}
    return compare(models, study, out=tmp_path_factory.mktemp("out"), metrics=None, pictures=True, observers=4)


@pytest.mark.parametrize("width", [1200, 400])
@pytest.mark.slow
def test_the_page_is_whole_and_self_contained(comparison, width):
    page = in_chromium(comparison, width)
    for section in ("Scores", "Paired differences", "viewing time", "Eye movements", "worst", "Methods", "Specs"):
        assert any(section in heading for heading in page["headings"])
    assert len(page["figures"]) == 3 + 6 + 3 + 3 + 3
    assert page["smallestText"] >= 9
    assert page["answerTop"] < 200
    assert len(page["pictures"]) == 3 * 3
    assert min(page["figures"] + page["pictures"]) > 40
    assert (page["overflow"], page["cutOff"], page["deadLinks"], page["requests"]) == (0, [], 0, 0)

    assert page["foreign"] == 0
    assert page["firstRow"][0] == MODEL
    assert page["firstRow"][1].startswith(f"{comparison.mean(MODEL, 'scanmatch_distance'):z.3f}")
    assert MODEL in page["figureTexts"]
    ranked = comparison.scores_by_stimulus.filter(
        pl.col("model").is_in([MODEL, "center-gaussian"]), metric="scanmatch_distance"
    )
    ranked = ranked.group_by("stimulus").agg(pl.mean("value")).sort("value")
    assert [caption.split(" · ")[1] for caption in page["captions"]] == ranked["stimulus"].to_list()


@pytest.mark.slow
def test_saved_figures_are_vector_files_with_one_colour_for_a_model(comparison):
    html = comparison.report.read_text(encoding="utf-8")
    color = re.search(r'background: (#\w+)"></span>center-gaussian', html)[1]
    figures = [base64.b64decode(each).decode() for each in re.findall(r'svg\+xml;base64,([^"]+)', html)]
    assert len(figures) == 5
    for svg in figures:
        assert ElementTree.fromstring(svg).tag.endswith("svg")
        assert "<image" not in svg
        assert color in svg
    documents = [base64.b64decode(each) for each in re.findall(r'pdf;base64,([^"]+)', html)]
    assert len(documents) == 5
    assert all(each.startswith(b"%PDF") and b"/Subtype /Image" not in each for each in documents)


@pytest.mark.slow
def test_names_stay_text_in_the_tables(comparison):
    table = pl.read_csv(comparison.folder / "scores_by_stimulus.csv")
    assert table["model"][0] == f"'{MODEL}"
    assert "'-d.png" in table["stimulus"]


@pytest.mark.slow
def test_a_large_sweep_is_plotted_and_fits_the_terminal(study, tmp_path):
    sweep = {"saliency.center_weight": [0, 0.1, 0.2, 0.5, 1], "saliency.source": ["mass", "fixations"]}
    comparison = compare("random", study, out=tmp_path, sweep=sweep, observers=2)
    assert max(map(len, str(comparison).splitlines())) <= 80
    page = in_chromium(comparison, 1200)
    assert "saliency.center_weight" in page["figureTexts"]
    assert "random saliency.source=mass" in page["legends"]
    assert (page["overflow"], page["cutOff"], page["pictures"]) == (0, [], [])


@pytest.mark.slow
def test_a_cut_off_image_does_not_cost_the_report_of_a_table(tmp_path):
    study = spotted_study(tmp_path / "study", ["a.jpg"])
    image = study / "stimuli/a.jpg"
    image.write_bytes(image.read_bytes()[:-1000])
    comparison = compare(study / "fixations.csv", study, out=tmp_path / "out", pictures=True)
    assert "the file cannot be read" in comparison.report.read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_comparison_in_which_almost_nothing_is_defined(tmp_path):
    rows = [("a.png", 0, 0, 20, 20, "", "")]
    study = spotted_study(tmp_path / "study", ["a.png"], rows, starts_at_center=True)
    comparison = compare(study / "fixations.csv", study, out=tmp_path / "out", metrics=None, pictures=True)
    assert comparison.mean("fixations", "scanmatch") is None
    assert "100% not scored" in comparison.report.read_text(encoding="utf-8")
