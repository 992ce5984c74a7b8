import json

import jsonschema
import pydantic
import pytest
import yaml

import attnframe
from attnframe import FeatureProducer, SpecError
from attnframe.spec.merging import presets


def spec_file(folder, text, name="spec.yaml"):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def test_mappings_merge_lists_replace_and_null_deletes(tmp_path):
    text = "extends: wave\nfeatures: {motion: null}\nmass: {weights: {motion: null}, inhibition: {exempt: []}}"
    spec = attnframe.load(spec_file(tmp_path, text)).spec
    assert list(spec.features) == ["details"]
    assert spec.mass.weights == {"details": 0.5}
    assert (spec.mass.inhibition.exempt, spec.mass.inhibition.rate_per_s) == ((), 14.2)


def test_a_stage_whose_use_changes_starts_afresh():
    wave = attnframe.load("wave")
    assert wave.with_overrides({"potential.use": "poisson"}).to_dict()["potential"] == {"use": "poisson"}
    assert wave.with_overrides({"potential": {"use": "ex2", "speed": 50}}).spec.potential.drag == 100


def test_one_shape_of_retina_replaces_the_other():
    pipeline = attnframe.load("wave").with_overrides({"retina.long_side": 100})
    assert pipeline.spec.retina.size_for((800, 600)) == (100, 75)
    assert attnframe.load("wave").with_overrides({"retina.size.1": 64}).spec.retina.size == (224, 64)


def test_paths_are_relative_to_the_file_that_wrote_them(tmp_path):
    (tmp_path / "base" / "maps").mkdir(parents=True)
    spec_file(tmp_path / "base", "extends: wave\nfeatures: {other: {use: precomputed, folder: maps}}")
    child = spec_file(tmp_path / "child", "extends: ../base/spec.yaml\nobservers: 2")
    assert attnframe.load(child).spec.features["other"].folder == tmp_path / "base" / "maps"


def test_every_problem_is_listed_with_its_path_and_its_fix(tmp_path):
    text = """
extends: wave
observer: 3
duration_s: -1
rate_hz: 100
features: {details: {use: brightnes_gradient}}
mass: {weights: {moton: 1}}
gaze: {gian: 2}
"""
    with pytest.raises(SpecError) as caught:
        attnframe.load(spec_file(tmp_path, text))
    problems = dict(line.strip().split(": ", 1) for line in str(caught.value).splitlines()[1:])
    assert "'observers'" in problems.pop("observer")
    assert "greater than 0" in problems.pop("duration_s")
    assert "'brightness_gradient'" in problems.pop("features.details.use")
    assert "'motion'" in problems.pop("mass.weights.moton")
    assert "'gain'" in problems.pop("gaze.gian")
    assert "Set rate_hz to 119" in problems.pop("rate_hz")
    assert not problems


def test_auto_is_142_or_the_lowest_stable_rate_above_it():
    auto = attnframe.load("wave").with_overrides({"rate_hz": "auto"})
    assert auto.spec.ticks_per_s == 142
    assert auto.with_overrides({"potential.speed": 200, "potential.drag": 0}).spec.ticks_per_s == 283


def test_a_feature_that_nothing_weighs_is_not_computed(portrait):
    class Raises(FeatureProducer):
        name = "raises"

        def compute(self, frame):
            raise RuntimeError

    pipeline = attnframe.load("wave").with_overrides({"features.idle": Raises(), "mass.weights.idle": 0})
    assert set(pipeline.feature_maps(portrait)) == {"details", "motion"}


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("extends: !!python/object/apply:os.getcwd []", "plain data"),
        ("extends: wave\nobservers: 2\nobservers: 3", "line 3: the key 'observers' stands twice"),
        ("extends: wave\ngaze:\n\tgain: 2", "not tabs"),
        ("extends: spec.yaml", "circle"),
        ("extends: wav", "Did you mean 'wave'"),
        ("", "not a spec"),
        ("extends: wave\nobservers: true", "expected a number"),
        ("extends: wave\nduration_s: 1:30", "duration_s"),
        ("extends: wave\nduration_s: 1,5", "duration_s"),
        ("extends: wave\npotential: {drag: .nan}", "potential.drag"),
        ("extends: wave\nobservers: 1000000", "10000"),
        ("extends: wave\nduration_s: 1e9", "3600"),
        ("extends: wave\nretina: {size: [100000, 100000]}", "4096"),
        ("extends: wave\nrate_hz: auto\npotential: {speed: 1e9}", "above the limit"),
        pytest.param("[" * 30 + "]" * 30, "nested more deeply", id="deep"),
        pytest.param("[" * 100_000, "nest", id="very deep"),
        pytest.param(BOMB, "expands beyond", id="aliases"),
        pytest.param("a: &a [*a]", "expands beyond", id="recursive"),
        pytest.param("#" * 2_000_000, "larger than the limit", id="large"),
    ],
)
def test_a_bad_spec_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(SpecError, match=cause):
        attnframe.load(spec_file(tmp_path, text))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_spec_as_editors_save_it(tmp_path, encoding):
    text = "# Réglages à 2°\r\nextends: wave\r\nobservers: 010\r\ngaze: {gain: 6e10}\r\n"
    (tmp_path / "spec.yaml").write_bytes(text.encode(encoding))
    spec = attnframe.load(tmp_path / "spec.yaml").spec
    assert (spec.observers, spec.gaze.gain) == (10, 6e10)


@pytest.mark.slow
@pytest.mark.parametrize("preset", presets())
def test_what_show_prints_is_the_same_spec(cli, tmp_path, preset):
    assert attnframe.load(spec_file(tmp_path, cli("show", preset).stdout)).spec == attnframe.load(preset).spec


def test_the_schema_accepts_the_presets_and_refuses_a_misspelt_key(cli):
    validator = jsonschema.Draft202012Validator(json.loads(cli("schema").stdout))
    for name, path in presets().items():
        validator.validate(yaml.safe_load(path.read_text(encoding="utf-8")))
        validator.validate(attnframe.load(name).to_dict())
    assert not validator.is_valid({"potential": {"use": "ex2", "darg": 1}})
    assert not validator.is_valid({"observers": 0})


def test_a_file_that_must_exist_is_looked_for_beside_the_spec(tmp_path):
    class Masked(FeatureProducer):
        name = "masked"
        mask: pydantic.FilePath

        def compute(self, frame):
            return frame.grey

    spec = spec_file(tmp_path / "specs", "extends: wave\nfeatures: {mine: {use: masked, mask: mask.png}}")
    with pytest.raises(SpecError, match=r"features\.mine\.mask"):
        attnframe.load(spec, plugins=[Masked])
    (mask := tmp_path / "specs" / "mask.png").touch()
    assert attnframe.load(spec, plugins=[Masked]).spec.features["mine"].mask == mask


def test_a_stage_object_replaces_the_stage_whole():
    class Clipped(FeatureProducer):
        name = "clipped"
        clip: float | None = 3.0

        def compute(self, frame):
            return frame.grey

    wave = attnframe.load("wave")
    changes = {"mass": type(wave.spec.mass)(weights={"details": 1}), "features.details": Clipped(clip=None)}
    spec = wave.with_overrides(changes).with_overrides({"observers": 1}).spec
    assert (spec.mass.weights, spec.mass.inhibition, spec.features["details"].clip) == ({"details": 1}, None, None)
    with pytest.raises(SpecError, match="extends"):
        wave.with_overrides({"extends": "gravity"})
