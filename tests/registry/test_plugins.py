import subprocess
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest

import attnframe
from attnframe import FeatureProducer, Field, PotentialSolver
from attnframe.registry import manager
from attnframe.testing import check_stage, companions, stage_problems
from tests.loose_plugins import write_feature


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return 1 / 0", "ZeroDivisionError: division by zero (mine.py, line 13)"),
        ("return frame.grey * np.nan", "NaN"),
        ("return frame.grey - 1", "negative"),
        ("return frame.rgb", "shape (224, 224, 3)"),
        ("frame.grey", "NoneType"),
        ("frame.grey[:] = 0", "must not change its input"),
    ],
)
def test_a_faulty_feature_is_named_with_the_stimulus(cli, photos, body, cause):
    result = cli("run", *write_feature(body), photos / "0.png")
    assert result.exit_code == 1
    assert all(part in result.stderr for part in ("'mine'", "mine.py", "0.png", cause))
    assert "Traceback (most" not in result.stderr
    assert cli("plugin", "check", "mine.py").exit_code == 1


@pytest.mark.slow
def test_the_author_can_get_the_traceback_from_a_worker(cli, photos, monkeypatch):
    monkeypatch.setenv("ATTNFRAME_DEBUG", "1")
    assert "return 1 / 0" in cli("run", *write_feature("return 1 / 0"), photos, "--workers", 2).stderr


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import nowhere", "No module named 'nowhere' (broken.py, line 1)"),
        ("def f(:", "SyntaxError"),
        ("x = 1", "announces nothing"),
        ("from attnframe import hookimpl\n@hookimpl\ndef attnframe_stage(): ...", "attnframe_stages"),
        ("from attnframe import hookimpl\n@hookimpl\ndef attnframe_stages(): return [int]", "not a subclass"),
    ],
)
def test_a_plugin_that_cannot_load_is_named(cli, source, cause):
    Path("broken.py").write_text(source)
    result = cli("validate", "wave", "--plugin", "broken.py")
    assert result.exit_code == 2
    assert "broken.py" in result.stderr
    assert cause in result.stderr


def test_a_broken_installed_plugin_stops_only_the_pipelines_that_need_it(cli, monkeypatch):
    installed = [*manager._entry_points(), metadata.EntryPoint("gone", "attnframe_gone", "attnframe")]
    monkeypatch.setattr(manager, "_entry_points", lambda: installed)
    assert cli("validate", "wave").exit_code == 0
    assert "attnframe_gone failed to load" in cli("validate", "wave", "--set", "features.a.use=gone").stderr


def test_two_stages_of_one_name_are_both_named(cli):
    result = cli("validate", *write_feature("return frame.grey", name="optical_flow"))
    assert result.exit_code == 2
    assert "mine.py" in result.stderr
    assert "attnframe_wave" in result.stderr


@pytest.mark.slow
def test_a_stage_from_a_notebook_runs_in_workers_and_shows_as_a_picture(photos):
    class Blue(FeatureProducer):
        name = "blue"

        def compute(self, frame):
            return frame.rgb[..., 2]

    changes = {"features.blue": Blue(), "mass.weights.blue": 1, "observers": 2}
    pipeline = attnframe.load("wave").with_overrides(changes)
    result = pipeline.run(photos / "0.png")
    assert result._repr_png_().startswith(b"\x89PNG")
    done = attnframe.run(pipeline, photos, workers=2)
    assert done.to_polars().filter(stimulus="0.png").equals(result.to_polars())
    assert list(result.to_pandas().columns) == result.to_polars().columns


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["wave", "cle-itti"])
def test_a_source_on_any_scale_gives_the_same_scanpaths_and_its_share(portrait, preset):
    class Red(FeatureProducer):
        name = "red"
        scale: float

        def compute(self, frame):
            return np.clip(frame.rgb[..., 0] - frame.rgb[..., 1], 0, None) * self.scale

    first, *others = (
        attnframe.load(preset).with_overrides({"features.red": Red(scale=scale), "mass.weights.red": 1}).run(portrait)
        for scale in (1, 255, 1e-6)
    )
    for other in others:
        np.testing.assert_array_equal(np.concatenate(other.scanpaths), np.concatenate(first.scanpaths))
    if preset == "cle-itti":
        assert first.contributions == pytest.approx({"saliency": 0.5, "red": 0.5})


@pytest.mark.slow
def test_a_new_plugin_passes_its_own_tests_and_installs(cli, photos, monkeypatch):
    assert cli("plugin", "new", "my-source").exit_code == 0
    assert cli("plugin", "new", "my-source").exit_code == 2
    assert cli("plugin", "check", "my-source").stdout == "my_source (features): ok\n"
    subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd="my-source", check=True)
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", "site", "./my-source"], check=True
    )
    monkeypatch.setenv("PYTHONPATH", "site")
    for arguments in (["run", "my-source/my_source.yaml", photos / "0.png"], ["plugin", "check", "my-source"]):
        subprocess.run([sys.executable, "-m", "attnframe", *arguments], check=True)


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["wave", "wave-ex1", "wave-imp", "poisson", "gravity", "itti", "cle-itti", "random"])
def test_built_in_stages_pass_the_checks_for_plugins(preset):
    for stage in attnframe.load(preset).spec.stages:
        check_stage(stage)


def solver_that(advance):
    class Own(Field):
        def advance(self, mass, gaze, dt):
            self.values = advance(mass)

        def map(self):
            return self.values

    class Solver(PotentialSolver):
        name = "own"
        memoryless = True

        def start(self, view):
            return Own()

    return Solver()


def test_a_strangers_solver_is_handed_the_inhibited_mass(portrait):
    own, direct = (
        attnframe.load("wave").with_overrides({"potential": solver}).run(portrait, observers=1).scanpaths[0]
        for solver in (solver_that(lambda mass: mass.array()), {"use": "direct"})
    )
    assert len(own) > 1
    np.testing.assert_array_equal(own, direct)


def test_the_checks_catch_each_kind_of_fault():
    calls = iter(range(10**6))

    class Unseeded(companions.Wander):
        def start(self, view, rng, dt):
            return super().start(view, np.random.default_rng(next(calls)), dt)

    class DividesByPeak(FeatureProducer):
        name = "divides"

        def compute(self, frame):
            return frame.grey * (1 / float(frame.grey.max()))

    class Writes(companions.Sum):
        def assemble(self, maps, time_s):
            maps["feature"][0] = 1

    assert "two results" in stage_problems(Unseeded())[0]
    assert "on black.png" in stage_problems(DividesByPeak)[0]
    assert "must not change its input" in stage_problems(Writes())[0]
    assert "'own'" in stage_problems(solver_that(lambda mass: mass.array() * np.nan))[0]
    assert "shape" in stage_problems(solver_that(lambda mass: mass.array()[1:]))[0]
    assert "must not change" in stage_problems(solver_that(lambda mass: np.sqrt(mass.array(), out=mass.array())))[0]


def test_an_assembler_that_forgets_its_inhibition_still_gets_it(portrait):
    class Forgets(attnframe.MassAssembler):
        name = "forgets"

        def feature_weights(self):
            return {"details": 0.5}

        def assemble(self, maps, time_s):
            return attnframe.Mass(0.5 * maps["details"])

    wave = attnframe.load("wave").with_overrides({"observers": 1})
    own = wave.with_overrides({"mass": Forgets(inhibition=wave.spec.mass.inhibition)})
    assert list(own.run(portrait).rows()) == list(wave.run(portrait).rows())


def test_times_in_the_wrong_unit_or_sense_are_caught():
    class InMilliseconds(companions.EachSample):
        def start(self, view):
            detector = super().start(view)
            detector.finish = lambda end_s: [attnframe.Fixation(1, 1, end_s, 500)]
            return detector

    class GivesDurations(companions.Hop):
        def start(self, view, rng, dt):
            gaze = super().start(view, rng, dt)
            gaze.step = lambda field, time_s: (1, 1, 0.2)
            return gaze

    assert "seconds" in stage_problems(InMilliseconds)[0]
    assert "not a duration" in stage_problems(GivesDurations)[0]
