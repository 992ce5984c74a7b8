"""The CUDA kernels against the CPU's. Without a GPU, only the one test in Numba's simulator runs."""

import dataclasses
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import attnframe
from attnframe_wave import Ex1, Ex2, Newton, Noise
from tests.plugins.wave.oracle import force_error, make_view, random_mass

pytestmark = pytest.mark.slow
on_a_gpu = pytest.mark.skipif(
    not (torch.cuda.is_available() and importlib.util.find_spec("numba_cuda")), reason="needs a GPU and numba-cuda"
)
DT = 1 / 142

SIMULATED = """
import sys, numba.cuda, attnframe
# The simulator's threads spin while they wait for each other.
sys.setswitchinterval(1e-5)
on_the_cpu = attnframe.compiled
attnframe.compiled = lambda function, jit=None, **options: jit(function) if jit else on_the_cpu(function, **options)
numba.cuda.as_cuda_array = lambda tensor, sync: tensor.numpy()
from attnframe_wave import tiles
# Each of the GPU's threads is one of Python's here, so the tiles are small.
tiles.SIDE, tiles.FRAMED, tiles.THREADS, tiles.MOST_TICKS, tiles.KEPT = 16, 18, (16, 2), 3, 10
from attnframe_wave.cuda_batch import CudaBatch
from tests.plugins.wave.test_cuda_batch import *
view, stage = make_view(22, 12, 3), Newton(gain=1e8, noise=Noise(drift_deg_per_s=200, interval_s=0.02))
assert_like_the_cpu(Ex2(), stage, CudaBatch(Ex2(), view, 1).fields(), view, [5, 2], steady=True)
"""


def carried(stage, groups, view, stretches, **settings):
    """Each observer's trace and last potential, under a new mass in each stretch of ticks. Groups step together."""
    traces = []
    for fields in groups:
        gazes = [stage.start(view, np.random.default_rng(len(traces) + index), DT) for index in range(len(fields))]
        for gaze, field in zip(gazes, fields, strict=True):
            gaze.begin(field)
        times_s = np.split(DT * np.arange(1, sum(stretches) + 1), np.cumsum(stretches)[:-1])
        masses = [random_mass(view, seed, **settings) for seed in range(len(stretches))]
        traces += list(
            np.hstack([stage.fast_forward(gazes, fields, *each) for each in zip(masses, times_s, strict=True)])
        )
    return np.array(traces), [field.map() for fields in groups for field in fields]


def assert_like_the_cpu(solver, stage, fields, view, stretches, **settings):
    traces, maps = carried(stage, [fields], view, stretches, **settings)
    expected, truths = carried(stage, [[solver.start(view)] for _ in fields], view, stretches, **settings)
    assert np.ptp(expected, axis=1).max() > 1
    np.testing.assert_allclose(traces, expected, atol=0.02)
    assert max(map(force_error, maps, truths, strict=True)) < 1e-3


def start_batch(solver, view, observers):
    return solver.start_batch(dataclasses.replace(view, device="cuda"), observers)


def test_the_kernels_in_the_simulator():
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    subprocess.run([sys.executable, "-c", SIMULATED], cwd=Path(__file__).parents[3], env=environment, check=True)


@on_a_gpu
@pytest.mark.parametrize("solver", [Ex1(), Ex2(), Ex2(drag=0)], ids=repr)
@pytest.mark.parametrize("shape", [(224, 224, 100), (100, 37, 30), (24, 24, 0)], ids=str)
@pytest.mark.parametrize("settings", [{"steady": True}, {"inhibition": None}], ids=str)
def test_the_same_paths_and_fields(solver, shape, settings):
    view = make_view(*shape)
    assert_like_the_cpu(solver, Newton(gain=3e8), start_batch(solver, view, 3), view, [21, 1, 8, 10], **settings)


@on_a_gpu
def test_a_gaze_that_outruns_its_tile():
    view, stage = make_view(400, 300, 20), Newton(gain=1e8, noise=Noise(drift_deg_per_s=1000, interval_s=0.03))
    assert_like_the_cpu(Ex2(), stage, start_batch(Ex2(), view, 3), view, [40])


@on_a_gpu
def test_neither_the_other_observers_nor_the_cuts_in_time_change_a_bit(portrait):
    pipeline, picture = attnframe.load("wave"), attnframe.Stimulus.of(portrait).picture()
    whole = pipeline.run(picture, observers=4, trace=True, device="cuda")
    live = pipeline.start(size=whole.view.size, device="cuda")
    for index in range(50):
        step = live.step(picture, time_s=7 * index * DT)
        np.testing.assert_array_equal(step.xy, whole.gaze[0][7 * index, 1:])


@on_a_gpu
def test_a_gaze_that_is_led_now_and_then(portrait):
    def steps(device):
        live = attnframe.load("wave", overrides={"gaze.gain": 3e9}).start(size=(512, 600), device=device)
        gazes = [(100.0, 200.0) if index in (3, 4) else None for index in range(9)]
        *_, last = (live.step(picture, time_s=index / 25, gaze=gaze) for index, gaze in enumerate(gazes))
        return last

    picture = attnframe.Stimulus.of(portrait).picture()
    found, expected = steps("cuda"), steps("cpu")
    np.testing.assert_allclose(found.xy, expected.xy, atol=0.05)
    assert force_error(found.potential, expected.potential) < 1e-3


@on_a_gpu
def test_a_force_that_is_not_finite_is_refused(portrait):
    pipeline = attnframe.load("wave", overrides={"gaze.gain": 1e308, "mass.weights.details": 1e30})
    with pytest.raises(attnframe.InputError, match="not finite"):
        pipeline.run(portrait, device="cuda")
