"""Every pairing of the built-in stages runs, or is refused at validation with a reason."""

import itertools

import cv2
import numpy as np
import pytest

import attnframe
from attnframe.registry import Registry

KINDS = ("mass", "potential", "gaze", "fixations")
REGISTRY = Registry()
PAIRINGS = list(itertools.product(*([stage.name for stage in REGISTRY.stages(kind)] for kind in KINDS)))

INHIBITION = {"sigma_retina_px": 10, "exempt": ["center"]}
SETTINGS = {
    "weighted_sum": {"weights": {"center": 0.2, "details": 1}, "inhibition": INHIBITION},
    "schedule": {
        "stages": {
            "first": {"from_s": 0, "weights": {"center": 1}},
            "then": {"from_s": 0.3, "weights": {"details": 1}},
        },
        "inhibition": INHIBITION,
    },
}
DOT_XY = (150, 20)
PICTURE = cv2.circle(np.zeros((100, 200, 3), np.uint8), DOT_XY, 8, (255, 255, 255), cv2.FILLED)


def spec(names):
    stages = {kind: {"use": name, **SETTINGS.get(name, {})} for kind, name in zip(KINDS, names, strict=True)}
    features = {"center": {"use": "center_bias"}, "details": {"use": "brightness_gradient"}}
    retina = {"size": [48, 40], "padding_px": 8}
    return {"retina": retina, "duration_s": 1, "observers": 2, "features": features, **stages}


def test_no_built_in_stage_is_left_out():
    assert not REGISTRY.broken
    solvers = ["direct", "ex1", "ex2", "imp", "poisson", "gravity"]
    required = itertools.product(["weighted_sum", "schedule"], solvers, ["newton", "cle"], ["dispersion", "dwell"])
    assert set(required) <= set(PAIRINGS)


@pytest.mark.slow
@pytest.mark.parametrize("names", PAIRINGS, ids="-".join)
def test_it_runs_or_is_refused_with_a_reason(names):
    _, _, gaze, extractor = names
    continuous = REGISTRY.stage("gaze", gaze).continuous
    suitable = "dispersion" if continuous else "dwell"
    if continuous == (extractor == "dwell"):
        with pytest.raises(attnframe.SpecError, match=rf"fixations\.use: .*'{gaze}'.*Use '{suitable}'"):
            attnframe.load(spec(names))
        return

    result = attnframe.load(spec(names)).run(PICTURE, trace=True)

    for trace, scanpath in zip(result.gaze, result.scanpaths, strict=True):
        assert np.ptp(trace[:, 1:], axis=0).any()
        points = np.vstack([trace[:, 1:], scanpath[:, :2]])
        assert ((points >= 0) & (points <= (199, 99))).all()
        onsets_s, ends_s = scanpath[:, 2], scanpath[:, 2] + scanpath[:, 3]
        assert (np.diff(np.column_stack([onsets_s, ends_s]).ravel(), prepend=0, append=1) >= -1e-5).all()
        # A particle's gain is set for one solver, and under another it may never come to rest.
        assert continuous or len(scanpath)
