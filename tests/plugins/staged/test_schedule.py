import math

import numpy as np
import pytest

import attnframe
from attnframe import Inhibition
from attnframe_staged.schedule import Schedule

STAGES = {
    "inspect": {"from_s": 1.5, "weights": {"faces": 0.5, "text": 0.4, "objects": 0.1}},
    "orient": {"from_s": 0, "weights": {"center": 1}},
    "explore": {"from_s": 0.5, "weights": {"context": 1}},
}
NAMES = ["center", "context", "faces", "text", "objects"]


def maps(*empty):
    """Each feature is 1 at a pixel of its own, so that a mass spells out its weights."""
    return {name: row[None] * (name not in empty) for name, row in zip(NAMES, np.eye(5, dtype="f4"), strict=True)}


@pytest.mark.parametrize(
    ("time_s", "empty", "weights"),
    [
        (0, (), [1, 0, 0, 0, 0]),
        (0.499, (), [1, 0, 0, 0, 0]),
        (0.5, (), [0, 1, 0, 0, 0]),
        (1.5, (), [0, 0, 0.5, 0.4, 0.1]),
        (99, ("faces",), [0, 0, 0, 0.4, 0.1]),
        (2, NAMES[2:], [0, 1, 0, 0, 0]),
        (2, NAMES[1:], [1, 0, 0, 0, 0]),
        (0, ("center",), [0, 0, 0, 0, 0]),
        (2, NAMES, [0, 0, 0, 0, 0]),
    ],
)
def test_the_mass_is_that_of_the_last_stage_that_has_any(time_s, empty, weights):
    assert Schedule(stages=STAGES).assemble(maps(*empty), time_s).array()[0] == pytest.approx(weights)


def test_the_weights_of_empty_maps_can_pass_to_the_others():
    schedule = Schedule(stages=STAGES, normalize="weights")
    assert schedule.assemble(maps("faces"), 2).array()[0] == pytest.approx([0, 0, 0, 0.8, 0.2])
    assert not schedule.assemble(maps(*NAMES), 2).array().any()


def test_it_announces_its_changes_and_its_features():
    schedule = Schedule(stages=STAGES | {"late": {"from_s": 9, "weights": {"faces": 2, "text": 0}}})
    assert [schedule.next_change_s(time_s) for time_s in (0, 0.5, 1, 2, 9)] == [0.5, 1.5, 1.5, 9, math.inf]
    assert schedule.feature_weights() == {"center": 1, "context": 1, "faces": 2, "text": 0.4, "objects": 0.1}


def test_a_stage_whose_weights_are_zero_is_skipped_and_its_features_are_not_needed():
    schedule = Schedule(stages=STAGES | {"explore": {"from_s": 0.5, "weights": {"context": 0}}})
    computed = {name: values for name, values in maps().items() if name != "context"}
    assert schedule.assemble(computed, 1).array()[0] == pytest.approx([1, 0, 0, 0, 0])


def test_exempt_features_are_steady():
    mass = Schedule(stages=STAGES, inhibition=Inhibition(exempt=("text",))).assemble(maps(), 2)
    assert mass.steady[0] == pytest.approx([0, 0, 0, 0.4, 0])
    assert mass.inhibitable[0] == pytest.approx([0, 0, 0.5, 0, 0.1])


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"mass.stages.orient.from_s": 0.1}, "no stage covers the onset"),
        ({"mass.stages.inspect.from_s": 0.5}, "'explore' and 'inspect' both begin at 0.5 s"),
        ({"mass.stages.inspect.weights.face": 1}, r"mass.stages.inspect.weights.face: .*Did you mean 'faces'"),
    ],
)
def test_a_wrong_schedule_is_refused(overrides, message):
    with pytest.raises(attnframe.SpecError, match=message):
        attnframe.load("staged").with_overrides(overrides)
