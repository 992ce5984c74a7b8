"""Every metric against the outputs of the reference programs."""

import json
from pathlib import Path

import numpy as np
import pytest

from attnframe import InputError, metrics


def golden(name):
    return json.loads((Path(__file__).parent / "golden" / name).read_text(encoding="utf-8"))


SCANPATHS, MAPS = golden("scanpaths.json"), golden("maps.json")
SIZE = (800, 600)
each_pair = pytest.mark.parametrize("case", SCANPATHS["cases"], ids=lambda case: case["name"])
each_map = pytest.mark.parametrize("case", MAPS["cases"], ids=lambda case: case["name"])


def close(expected, tolerance=1e-9):
    return pytest.approx(np.array(expected, dtype=float), abs=tolerance, nan_ok=True)


def scanpaths(case):
    return [np.array(case[side]) / [1, 1, 1000] for side in "ab"]


@pytest.mark.parametrize(
    "case", [case for case in SCANPATHS["cases"] if not case["multimatch_tie"]], ids=lambda case: case["name"]
)
def test_multimatch(case):
    assert np.array(metrics.multimatch(*scanpaths(case), SIZE)) == close(case["multimatch"])
    simplified = np.array(metrics.multimatch(*scanpaths(case), SIZE, simplify=True))
    if isinstance(case["multimatch_simplified"], dict):  # The reference raises.
        assert np.isfinite(simplified).all()
    else:
        assert simplified == close(case["multimatch_simplified"])


@each_pair
def test_scanmatch(case):
    for name, expected in case["scanmatch_gazeparser"].items():
        given = SCANPATHS["parameters"]["scanmatch"][name]
        grid, bin_s = (given["xbins"], given["ybins"]), given["temp_bin_ms"] / 1000
        assert metrics.scanmatch(*scanpaths(case), SIZE, grid, bin_s) == close(expected)


@each_pair
def test_scanmatch_with_a_gap_penalty(case):
    def by_the_toolboxes_pixel_rule(scanpath):
        one_based = np.maximum(np.floor(scanpath[:, :2] + 0.5), 1)
        return np.where(one_based > SIZE, np.subtract(SIZE, 1), one_based) - 1

    score = metrics.scanmatch(*map(by_the_toolboxes_pixel_rule, scanpaths(case)), SIZE, (12, 8), gap=-1)
    assert score == close(case["scanmatch_toolbox"]["gap_12x8"])


@each_pair
@pytest.mark.parametrize("radius_px", [34, 60])
def test_cross_recurrence(case, radius_px):
    for reference, phuselab in (("rqa_spec", False), ("rqa_phuselab", True)):
        scores = metrics.cross_recurrence(*scanpaths(case), radius_px, phuselab=phuselab)
        assert np.array(scores) == close(case[reference][f"r{radius_px}"])


@each_pair
def test_string_edit_and_stde(case):
    for side in (4, 5):
        assert metrics.string_edit(*scanpaths(case), SIZE, (side, side)) == case["string_edit"][f"grid{side}"]
    assert metrics.stde(*scanpaths(case), SIZE) == close(case["stde_fixatons"])


@pytest.mark.parametrize("case", MAPS["cases"][:-1], ids=lambda case: case["name"])
def test_map_metrics(case):
    saliency, density, fixations, mit = case["saliency"], case["density"], case["fixations_xy"], case["mit"]
    judd = mit if "duplicate" in case["name"] else case["pysaliency"]
    assert metrics.auc_judd(saliency, fixations) == close(judd["auc_judd_no_jitter"])
    assert metrics.auc_borji(saliency, fixations) == close(mit["auc_borji"], 0.003)
    assert metrics.auc_shuffled(saliency, fixations, case["other_fixations_xy"]) == close(mit["sauc"], 0.003)
    assert metrics.nss(saliency, fixations) == close(mit["nss"])
    assert metrics.sim(saliency, density) == close(mit["sim"])
    assert metrics.cc(saliency, density) == close(mit["cc"])
    assert metrics.information_gain(saliency, fixations, MAPS["baseline"]) == close(mit["info_gain"])


@each_map
def test_kl_and_emd(case):
    saliency, density = case["saliency"], case["density"]
    if "negative" in case["name"]:
        for metric in (metrics.kl, metrics.emd):
            with pytest.raises(InputError, match="negative"):
                metric(saliency, density)
        return
    assert metrics.kl(saliency, density) == close(case["mit"]["kl"])
    assert metrics.kl(saliency, density) == close(case["pysaliency"]["kl"], 1e-4)
    assert metrics.emd(saliency, density, (16, 12)) == close(case["pot"]["emd_blockmean4"])
    assert metrics.emd(saliency, density, (16, 12)) == close(case["mit"]["emd_blockmean4"], 5e-4)


def test_a_constant_map_is_scored_as_pysaliency_does():
    case = MAPS["cases"][-1]
    saliency, density, fixations, expected = case["saliency"], case["density"], case["fixations_xy"], case["pysaliency"]
    assert metrics.auc_judd(saliency, fixations) == close(expected["auc_judd_no_jitter"])
    assert metrics.auc_shuffled(saliency, fixations, case["other_fixations_xy"]) == close(expected["sauc"])
    assert metrics.nss(saliency, fixations) == close(expected["nss"])
    assert metrics.cc(saliency, density) == close(expected["cc"])
    assert metrics.sim(saliency, density) == close(expected["sim"])
