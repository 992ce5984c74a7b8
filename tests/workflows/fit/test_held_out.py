import shutil

import pytest

from attnframe import UsageError


@pytest.mark.slow
def test_a_fit_records_what_it_and_its_ancestors_were_fitted_on(toy):
    earlier = toy.digests("validation0.png") | {"0" * 64}
    fit = toy.fit(pipeline=toy.load(fitted_on=sorted(earlier)), trials=2)
    assert set(fit.pipeline.spec.fitted_on) == earlier | toy.digests("train*")
    assert fit.held_out.stimuli == ["validation1.png", "validation2.png"]


@pytest.mark.slow
def test_a_limit_records_only_the_stimuli_that_were_used(toy):
    fit = toy.fit(stimuli=2, trials=2)
    assert len(fit.training.stimuli) == 2
    assert fit.pipeline.fitted_on == set().union(*map(toy.digests, fit.training.stimuli))
    assert "2 of 6 training stimuli" in repr(fit)


@pytest.mark.slow
def test_a_copy_of_a_training_image_is_not_unseen(toy):
    shutil.copy(toy.study / "stimuli/train0.png", toy.study / "stimuli/validation1.png")
    assert toy.fit(trials=2).held_out.stimuli == ["validation0.png", "validation2.png"]


@pytest.mark.slow
def test_without_a_validation_split_some_training_stimuli_stand_in_and_the_test_split_stays_unused(toy):
    toy.record({"train": 10, "test": 3})
    fit = toy.fit(trials=2)
    assert len(fit.held_out.stimuli) == 2
    assert sorted(fit.training.stimuli + fit.held_out.stimuli) == [f"train{number}.png" for number in range(10)]


@pytest.mark.slow
def test_a_fit_that_cannot_be_checked_says_so(toy):
    fit = toy.fit(pipeline=toy.load(fitted_on=sorted(toy.digests("*"))), trials=2)
    assert fit.held_out is None
    assert "could not be checked" in repr(fit)


def test_no_training_split(toy):
    toy.record({"train": 0, "test": 2})
    with pytest.raises(UsageError, match="training split"):
        toy.fit()


@pytest.mark.slow
def test_a_cut_off_image_is_named_and_the_fit_goes_on(toy, cli):
    image = toy.study / "stimuli/train3.png"
    image.write_bytes(image.read_bytes()[:-40])
    result = cli(*toy.command("--trials", 3, "--workers", 1))
    assert result.exit_code == 1
    assert "train3.png" in result.stderr
    assert "On 5 training stimuli" in toy.out.read_text()
