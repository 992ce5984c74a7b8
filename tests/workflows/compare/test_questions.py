"""Groups, areas and windows, on studies whose answers are known."""

from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import attnframe
from attnframe import UsageError
from attnframe.datasets import Area, Box, Detection
from tests.evaluation.support import IMAGES, compare, gaze_rows, spotted_study, write_table

LEFT, RIGHT = (20, 60), (140, 60)


def line(table, **where):
    return table.filter(**where).row(0, named=True)


@pytest.fixture
def two_groups():
    """The young look left and then right twice. The old look only right."""
    places = {"young": [LEFT, RIGHT, RIGHT], "old": [RIGHT] * 3}
    rows = [
        (name, f"{group}{person}", index, x + person, y, 0.1 + 0.5 * index, 0.4 if index else 0.2)
        for name in IMAGES
        for group in places
        for person in range(3)
        for index, (x, y) in enumerate(places[group])
    ]
    study = spotted_study(Path("study"), rows=rows)
    write_table(study / "trials.csv", [(f"{it}{person}", it) for it in places for person in range(3)], "observer,age")
    write_table(
        study / "aois.csv", [(name, "=left", 0, 0, 80, 120) for name in IMAGES[:2]], "stimulus,aoi,x,y,width,height"
    )
    write_table(Path("lefty.csv"), [row for row in rows if "young" in row[1]])
    return study


@pytest.mark.slow
def test_a_group_is_scored_as_if_it_were_the_whole_study(two_groups):
    models, options = ["lefty.csv", "center-gaussian"], {"metrics": "scanmatch_distance,nss,linked_log_likelihood"}
    comparison = compare(models, two_groups, by="age", **options)
    whole = attnframe.load_dataset(two_groups)
    old = [replace(each, trials=[it for it in each.trials if it.conditions["age"] == "old"]) for each in whole.viewings]
    alone = compare(models, replace(whole, viewings=old), out="old", **options)
    assert_frame_equal(comparison.groups.filter(factor="age", level="old").drop("factor", "level"), alone.scores)

    where = {"model": "lefty", "metric": "scanmatch_distance"}
    assert line(comparison.groups, level="young", **where)["mean"] == pytest.approx(0)
    contrast = line(pl.read_csv(comparison.folder / "group_differences.csv"), level="old", versus="young", **where)
    assert contrast["mean"] == pytest.approx(alone.mean("lefty", "scanmatch_distance"))
    assert contrast["ci_low"] > 0.5
    assert line(comparison.group_area_differences, model="human", measure="entered_share")["mean"] == -1


def test_areas_by_hand(two_groups):
    comparison = compare("lefty.csv", two_groups)
    expected = {"fixation_share": 1 / 3, "dwell_share": 0.2, "dwell_s": 0.2, "entered_share": 1, "first_entry_s": 0.1}
    for row, share in (("lefty", 1), ("human", 0.5)):
        found = dict(comparison.areas.filter(model=row, aoi="=left").select("measure", "mean").rows())
        assert found == pytest.approx({name: share * it for name, it in expected.items()} | {"first_entry_s": 0.1})
    assert comparison.areas.filter(model="human").select("n_scored", "n_skipped").unique().rows() == [(2, 1)]
    assert line(comparison.area_differences, versus="human", measure="entered_share")["mean"] == 0.5
    assert set(pl.read_csv(comparison.folder / "areas.csv")["aoi"]) == {"'=left"}


def test_a_moving_area_counts_where_it_is_at_the_time(two_groups):
    whole = attnframe.load_dataset(two_groups)
    ball = Area("ball", [Box(0, 0, 80, 120, from_s=0.5, to_s=1), Box(80, 0, 80, 120, from_s=1)])
    areas = compare(
        "lefty.csv", replace(whole, viewings=[replace(each, areas=[ball]) for each in whole.viewings])
    ).areas
    assert line(areas, model="lefty", measure="first_entry_s")["mean"] == pytest.approx(1.1)


def test_each_window_has_differences_against_every_row(two_groups):
    write_table(Path("righty.csv"), [(name, it, 0, *RIGHT, 0.1, 1.4) for name in IMAGES for it in range(3)])
    comparison = compare(["lefty.csv", "righty.csv"], two_groups, windows=[0, 0.5, 2, 9], observers=3)
    table = comparison.time_course_differences.filter(model="lefty", metric="scanmatch")
    assert table.select("versus", "from_s", "to_s").rows() == [
        (row, *window) for row in ("righty", "human", "center", "other-image") for window in ((0, 0.5), (0.5, 2))
    ]
    assert table.filter(versus="righty")["mean"].to_list() == pytest.approx([0, 0.5])
    assert table["ci_low"].null_count() == 0
    assert any("2 to 9 s" in note for note in comparison.notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "aeg"}, "Did you mean 'age'"),
        ({"windows": "0,1,1"}, "rising times"),
        ({"windows": "1"}, "two or more"),
        ({"windows": "0;1"}, "--windows"),
        ({"windows": [-1, 2]}, "--windows"),
    ],
)
def test_a_wrong_question_is_refused_before_anything_is_written(two_groups, options, message):
    with pytest.raises(UsageError, match=message):
        compare("random", two_groups, out="out", **options)
    assert not Path("out").exists()


@pytest.mark.parametrize("untimed", ["humans", "theirs", None])
@pytest.mark.slow
def test_filled_in_onsets_are_marked_wherever_they_are_used(untimed):
    def rows(side):
        return [(*row[:5], "" if side == untimed else row[5], row[6]) for row in gaze_rows()]

    study = spotted_study(Path("study"), rows=rows("humans"))
    comparison = compare([write_table(Path("theirs.csv"), rows("theirs")), "random"], study)
    marks = dict(comparison.time_course_differences.filter(versus="center").select("model", "onsets").rows())
    assert marks == {
        "theirs": "filled in" if untimed else "measured",
        "random": "filled in" if untimed == "humans" else "measured",
    }
    assert ("(filled-in onsets)" in comparison.report.read_text(encoding="utf-8")) == bool(untimed)


@pytest.mark.slow
def test_the_studys_detector_is_recorded_and_can_serve_the_models(study):
    detection = Detection(apply_to_models=True, saccade_deg_per_s=33)
    comparison = compare(["wave", "random"], replace(attnframe.load_dataset(study), detection=detection), observers=2)
    wave, random = (model.source.to_dict()["fixations"] for model in comparison.models)
    assert (wave, random["use"]) == (detection.stage(), "dwell")
    assert '"saccade_deg_per_s": 33' in (comparison.folder / "comparison.json").read_text().partition('"models"')[0]
    assert "same detector was applied to the continuous gaze of wave" in comparison.report.read_text(encoding="utf-8")


@pytest.mark.parametrize("windows", [None, [5, 6]])
@pytest.mark.slow
def test_one_stimulus_has_groups_and_areas_without_intervals(two_groups, windows):
    whole = attnframe.load_dataset(two_groups)
    comparison = compare("lefty.csv", replace(whole, viewings=whole.viewings[:1]), by="age", windows=windows)
    contrast = line(comparison.group_area_differences, model="human", measure="entered_share")
    assert (contrast["mean"], contrast["ci_low"]) == (-1, None)
    assert comparison.time_course.is_empty() == bool(windows)
