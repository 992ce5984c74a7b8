import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import attnframe
from attnframe import Frame, View, WeightsError
from attnframe_learned import backbone, ensemble
from attnframe_learned.priority import LearnedPriority, backbone_file
from attnframe_learned.weights_file import PRIORITY, SAMPLER, SHIPPED, Weights, read_weights


def frame_of(rgb):
    return Frame(rgb, View(rgb.shape[1::-1], (64, 64), 30.0))


@pytest.fixture(scope="module")
def photo(portrait):
    return np.asarray(Image.open(portrait).convert("RGB"))


@pytest.mark.slow
def test_the_backbone_is_that_of_transformers(photo):
    from transformers import Dinov2Model

    columns, rows, weights = 9, 12, backbone_file()
    reference = Dinov2Model.from_pretrained("facebook/dinov2-small").eval()
    with torch.no_grad():
        pixels = backbone.standardized(photo, (columns * 14, rows * 14))
        states = reference(pixels, output_hidden_states=True).hidden_states
    normed = [torch.layer_norm(states[block][0, 1:], (384,)) for block in backbone.READ_AFTER_BLOCKS]
    tokens = backbone.Backbone(weights).tokens(pixels)[0]
    np.testing.assert_allclose(tokens, torch.cat(normed, dim=1).reshape(rows, columns, -1), atol=2e-3)


@pytest.mark.slow
@pytest.mark.parametrize("network", ["full", "quick"])
def test_a_face_draws_the_map_away_from_the_centre(photo, network):
    canvas = np.full((900, 1600, 3), 128, np.uint8)
    canvas[250:850, 1050:1562] = photo
    density = LearnedPriority(network=network).compute(frame_of(canvas))
    assert density.sum() == pytest.approx(1, abs=1e-4)
    on_canvas = attnframe.resample(density, (1600, 900))
    face = on_canvas[350:590, 1210:1420]
    assert face.max() == on_canvas.max()
    assert face.sum() > 0.3 * on_canvas.sum()


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(1, 1), (3, 4000), (2000, 7)])
def test_any_shape_gives_a_density(shape):
    density = LearnedPriority(phase="late", network="quick").compute(frame_of(np.zeros((*shape, 3), np.uint8)))
    assert density.min() > 0
    assert density.sum() == pytest.approx(1, abs=1e-4)


@pytest.mark.slow
def test_one_pass_serves_all_phases(photo, monkeypatch):
    passes, predict = [], ensemble.Ensemble.predict
    monkeypatch.setattr(ensemble.Ensemble, "predict", lambda *arguments: passes.append(1) or predict(*arguments))
    maps = attnframe.load("sampler-learned").feature_maps(photo[::2, ::2])
    assert len(passes) == 1
    assert not np.allclose(maps["early"], maps["late"])


@pytest.mark.slow
def test_cached_maps_serve_both_presets_without_torch(portrait):
    first = attnframe.load("sampler-learned").run(portrait, observers=1).scanpaths[0]
    script = (
        "import sys, attnframe\n"
        "for name in 'wave-learned', 'sampler-learned':\n"
        "    result = attnframe.load(name).run(sys.argv[1], observers=1)\n"
        "print(result.scanpaths[0].tolist(), attnframe.load(name).fitted_on != set(), 'torch' in sys.modules)"
    )
    output = subprocess.run([sys.executable, "-c", script, portrait], capture_output=True, text=True, check=True)
    assert output.stdout.strip() == f"{first.tolist()} True False"


def test_wrong_weights_are_named(tmp_path, portrait):
    (tmp_path / "text.safetensors").write_text("not weights")
    for path in tmp_path / "absent.safetensors", tmp_path / "text.safetensors", tmp_path, SHIPPED / SAMPLER:
        with pytest.raises(WeightsError, match="attnframe train") as raised:
            attnframe.load("sampler-learned", overrides={"features.early.weights": path}).run(portrait)
        assert str(path) in str(raised.value)


def test_a_large_matrix_is_stored_in_a_byte_a_value_and_comes_back_within_its_rounding(tmp_path):
    values = np.random.default_rng(0).normal(size=(64, 1920)).astype(np.float32) * np.geomspace(1e-3, 1, 64)[:, None]
    pictures = frozenset({"0f" * 32, "a1" * 96, "07" * 96})
    Weights({"large": values}, fitted_pictures=pictures, design={"patches": 7}).write(tmp_path / "w", PRIORITY)
    read = read_weights(tmp_path / "w", PRIORITY)
    assert (tmp_path / "w").stat().st_size < 1.02 * values.size
    assert (np.abs(read.arrays["large"] - values) <= np.abs(values).max(axis=1, keepdims=True) / 253).all()
    assert (read.design, read.fitted_pictures, read.fitted_on) == ({"patches": 7}, pictures, set())


def test_the_shipped_weights_are_small():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.glob("*.safetensors")) < 2_000_000


@pytest.mark.slow
def test_weights_that_are_replaced_within_a_process_give_new_maps(portrait, tmp_path):
    trained = Path(__file__).parents[2] / "formats/format-1/weights/priority.safetensors"
    path = tmp_path / "priority.safetensors"

    def late_map(weights):
        return attnframe.load("sampler-learned", overrides={"features.late.weights": weights}).feature_maps(portrait)[
            "late"
        ]

    for source in (SHIPPED / PRIORITY, trained):
        path.write_bytes(source.read_bytes())
        os.utime(path, (0, 0))
        np.testing.assert_array_equal(late_map(path), late_map(source))
    assert not np.array_equal(late_map(path), late_map(SHIPPED / PRIORITY))
