"""The PyTorch fields against the Numba ones, on CPU tensors and on a GPU if there is one."""

import dataclasses

import numpy as np
import pytest
import torch

from attnframe_wave import Ex1, Ex2, Gravity, Imp, Newton, Poisson
from attnframe_wave.batch import Batch
from tests.plugins.wave.oracle import force, force_error, make_view, random_mass, scanning_gaze

pytestmark = pytest.mark.parametrize(
    "solver", [Ex1(), Ex2(drag=10), Imp(), Poisson(), Gravity()], ids=lambda solver: solver.name
)


def start_batch(solver, view, observers, device="cpu:0"):
    """PyTorch's other name for the CPU takes the path of a GPU."""
    assert solver.start_batch(view, observers) is None
    return solver.start_batch(dataclasses.replace(view, device=device), observers)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(100, 37, 30), (24, 24, 0)], ids=str)
@pytest.mark.parametrize("settings", [{"steady": True}, {"inhibition": None}], ids=str)
@pytest.mark.parametrize("device", ["cpu:0", "cuda"])
def test_same_fields_under_an_imposed_gaze(solver, shape, settings, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    view = make_view(*shape)
    masses = [random_mass(view, seed, **settings) for seed in range(3)]
    pairs = [(member, solver.start(view)) for member in start_batch(solver, view, 3, device)]
    for tick in range(60):
        gazes = [scanning_gaze(view, number + tick / 30) for number in range(3)]
        for pair, gaze in zip(pairs, gazes, strict=True):
            for field in pair:
                field.advance(masses[tick // 20], gaze, 1 / 142)
        for (member, single), gaze in zip(pairs, gazes, strict=True):
            assert force_error(member.map(), single.map()) < 2e-4
            peak = np.abs(force(single.map())).max()
            for x, y in (gaze, (0, 0), np.subtract(view.retina, 1).tolist()):
                forces = []
                for field in (member, single):
                    values, left, top = field.patch(x, y, 2)
                    forces.append(force(values)[:, round(y) - top, round(x) - left])
                np.testing.assert_allclose(*forces, atol=1e-3 * peak)


def test_a_tick_is_one_transfer_each_way(solver, monkeypatch):
    view = make_view(96, 96, 10)
    mass = random_mass(view)
    fields = start_batch(solver, view, 4)
    stage = Newton(gain=1e4) if solver.memoryless else Newton(gain=1e9)
    eyes = [stage.start(view, np.random.default_rng(number), 1 / 142) for number in range(4)]
    moves = [eye.begin(field) for eye, field in zip(eyes, fields, strict=True)]
    transfers = []

    def counted(method):
        return lambda batch, values: transfers.append(method.__name__) or method(batch, values)

    for method in (Batch.upload, Batch.download):
        monkeypatch.setattr(Batch, method.__name__, counted(method))
    for tick in range(1, 21):
        for field, (x, y, _) in zip(fields, moves, strict=True):
            field.advance(mass, (x, y), 1 / 142)
        moves = [eye.step(field, tick / 142) for eye, field in zip(eyes, fields, strict=True)]
    assert transfers == ["upload", *["upload", "download"] * 20]
