"""The sentences with which a report opens, and its paragraph of methods."""

import re
from pathlib import Path

import pytest

from attnframe.report.answer import answer
from attnframe.report.methods import REFERENCES, methods
from attnframe.report.scoreboard import Scoreboard
from tests.evaluation.support import compare, gaze_rows, spotted_study, write_table

IMAGES = [f"{each}.png" for each in range(8)]


@pytest.fixture(autouse=True)
def without_figures(monkeypatch):
    monkeypatch.setattr("attnframe.report.page._figures", lambda *_: {})


def board_of(*names, images=IMAGES, metrics="scanmatch,scanmatch_distance", **options):
    """Tables that look where people do, or with `astray` in their names 50 px to the right."""
    tables = [
        write_table(
            Path(f"{name}.csv"),
            [(*row[:3], min(row[3] + 50 * ("astray" in name), 159), *row[4:]) for row in gaze_rows(images, seed=seed)],
        )
        for seed, name in enumerate(names, 1)
    ]
    return Scoreboard(compare(tables, spotted_study(Path("study"), images), metrics=metrics, **options))


@pytest.mark.slow
def test_a_clear_winner_is_named_with_its_lead_and_its_gap():
    board = board_of("astray", "true")
    first, second = answer(board)
    lead = board.comparison.differences.filter(versus="true", metric="scanmatch_distance").row(0, named=True)
    assert first == "true is nearest to people."
    assert "leads astray by {mean:.3f} (95% interval {ci_low:.3f} to {ci_high:.3f})".format(**lead) in second
    assert "cannot tell it from people" in second
    assert first in board.comparison.report.read_text(encoding="utf-8")


@pytest.mark.slow
def test_models_that_the_data_cannot_tell_apart_are_not_ranked():
    first, second = answer(board_of("one", "astray", "two"))
    assert re.fullmatch("The data cannot tell (one from two|two from one).", first)
    assert "It is surely nearer to people than astray." in second


@pytest.mark.slow
def test_a_lone_model_is_set_against_people_and_the_blind_rows():
    said = " ".join(answer(board_of("astray")))
    assert "still differs from people" in said
    assert "does worse than looking round the centre" in said


def test_one_stimulus_decides_nothing():
    assert "cannot tell true from astray" in answer(board_of("astray", "true", images=IMAGES[:1]))[0]


@pytest.mark.slow
def test_without_the_distance_another_score_answers_with_a_warning():
    board = board_of("astray", "true", observers=1)
    said = " ".join(answer(board))
    assert said.startswith("true is nearest to people. In scanmatch, ")
    assert "observers are all alike" in said
    assert any("two observers" in note for note in board.comparison.notes)


@pytest.mark.slow
def test_a_tuned_model_against_an_untuned_one_is_pointed_out():
    models = {"tuned": {"extends": "random", "fitted_on": ["0" * 64]}, "plain": "random"}
    assert "Only tuned had been fitted" in answer(Scoreboard(compare(models, spotted_study(Path("study")))))[-1]


@pytest.mark.slow
def test_the_methods_cite_what_was_used_and_nothing_else():
    paragraph, references = methods(board_of("true", metrics="scanmatch_distance"))
    assert "4 people on 8 stimuli (study; 32 trials of 2 s)" in paragraph
    cited = ("Cameron et al., 2011", "Chen et al., 2021", "Cristino et al., 2010", "Székely & Rizzo, 2013")
    assert references == [REFERENCES[each] for each in cited]
