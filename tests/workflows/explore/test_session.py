import itertools
import os
import threading
import time
from pathlib import Path
from urllib.error import HTTPError

import numpy as np
import pytest

import attnframe
from attnframe.spec import merging
from attnframe.workflows.explore.controls import form
from attnframe.workflows.explore.draft import Draft
from tests.evaluation.support import compare, spotted_study, stimulus_scores
from tests.loose_plugins import LOGGED, logged, write_feature
from tests.stimuli.test_video import encode
from tests.workflows.explore.support import SMALL, Client, scanpaths_from


@pytest.fixture
def page(served, photos):
    return Client(served("wave", photos, overrides=SMALL))


@pytest.mark.slow
def test_the_saved_spec_and_the_command_give_the_pages_scanpaths(page, cli, photos):
    seen = [page.scanpaths]
    for change in [
        ("set", "potential.drag", 31.5),
        ("add", "features", "center_bias"),
        ("set", "mass", "schedule"),
        ("remove", "features.details"),
        ("toggle", "mass.inhibition", False),
        ("toggle", "retina.long_side", True),
        ("toggle", "gaze.noise", True),
        ("set", "gaze.noise.drift_deg_per_s", 40),
        ("seed", "", 7),
        ("stimulus", "", 2),
    ]:
        assert page.change(*change)["problems"] == []
        seen.append(page.scanpaths)
    assert seen[0] != seen[1] != seen[2]
    assert scanpaths_from(cli, page.state["sides"]["open"]["command"]) == page.scanpaths
    Path("saved.yaml").write_bytes(page.fetch("api/spec"))
    assert scanpaths_from(cli, f"attnframe run saved.yaml {(photos / '2.png').as_posix()} --seed 7") == page.scanpaths


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_the_settings_rebuild_the_spec(seed):
    rng, registry = np.random.default_rng(seed), attnframe.Registry()
    draft = first = Draft.read(["wave", "staged", "wave-learned"][seed])
    for _ in range(40):
        edits = []
        for each in (each for section in form(draft.data, registry) for each in section.walk()):
            edits += [("toggle", each.keys, each.value is None)] * bool(each.unset)
            edits += [("remove", each.keys, None)] * each.removable
            edits += [("add", each.keys, str(rng.choice(each.options or ["a.b: c"])))] * (each.kind == "entries")
            edits += [("set", each.keys, float(rng.choice([1e-7, 3, 2e21])))] * (each.kind == "number")
            edits += [("set", each.keys, str(rng.choice(each.options)))] if each.kind in ("stage", "choice") else []
        draft = draft.edited(*edits[rng.integers(len(edits))], registry)
        rebuilt = first.data
        for text in draft.settings():
            rebuilt = merging.merge(rebuilt, merging.nest(*merging.parse_setting(text)))
        assert {**rebuilt, "fit": None} == {**draft.data, "fit": None}


def test_every_built_in_stage_can_be_chosen_without_typing():
    registry, draft = attnframe.Registry(), Draft.read("wave")
    for stage in registry.stages():
        keys = ("features", "details") if stage.kind == "features" else (stage.kind,)
        chosen = draft.edited("set", keys, stage.name, registry).data[stage.kind]
        given = {key: value for key, value in chosen.get("details", chosen).items() if key != "use"}
        if not any(field.is_required() and field.annotation is Path for field in stage.model_fields.values()):
            assert stage.model_validate(given).name == stage.name


def test_a_strangers_stage_gets_controls_with_units_bounds_and_help(served, photos):
    fields = '''reach_deg: Annotated[float, Field(gt=0, le=5)] = 2
    """How far it reaches."""
    channel: Literal["red", "green"] = "red"
    inverted: bool = False
    ceiling: float = float("inf")
    corners: tuple[int, int] = (1, 2)
    opaque: Annotated[object, InstanceOf[range]] = None'''
    header = "from typing import Annotated, Literal\nfrom pydantic import Field, InstanceOf"
    write_feature("return frame.grey * self.corners[0]", header=header, fields=fields)
    page = Client(served("mine.yaml", photos, plugins=["mine.py"], overrides=SMALL))
    reach = page.controls["features.mine.reach_deg"]
    assert (reach["label"], reach["unit"], reach["help"], reach["value"]) == ("reach", "°", "How far it reaches.", 2)
    assert reach["bounds"] == {"exclusiveMinimum": 0, "maximum": 5}
    assert page.controls["features.mine.ceiling"]["value"] == "inf"
    kinds = [page.controls[f"features.mine.{name}"]["kind"] for name in ("channel", "inverted", "corners")]
    assert kinds == ["choice", "switch", "yaml"]
    assert page.change("set", "features.mine.corners", "[0, 2]")["sides"]["open"]["settings"][-1].endswith("=[0, 2]")


def test_an_invalid_setting_is_placed_and_the_last_good_result_stays(page):
    before = page.scanpaths
    (problem,) = page.change("set", "potential.speed", 400)["problems"]
    assert (problem["keys"], "auto" in problem["text"], page.scanpaths) == (["rate_hz"], True, before)
    assert page.controls["potential.speed"]["value"] == 400
    assert page.change("undo")["problems"] == []
    assert page.controls["potential.speed"]["value"] == 100


@pytest.mark.parametrize(("files", "again"), [("[]", 0), (None, 1)])
def test_only_a_changed_or_undeclared_feature_is_computed_again(served, photos, files, again):
    write_feature(LOGGED, fields="gain: float = 1", files=files)
    page = Client(served("mine.yaml", photos, plugins=["mine.py"], overrides=SMALL))
    page.change("set", "potential.drag", 50)
    for time_s in (0.5, 0.2):
        page.get("api/moment", time_s=time_s)
    assert len(logged()) == 1 + again
    page.change("set", "features.mine.gain", 2)
    assert len(logged()) == 2 + again


@pytest.mark.slow
def test_a_saved_plugin_is_loaded_again_and_a_pinned_result_keeps_its_code(served, photos):
    def save(body):
        write_feature(body, file="next.py")
        os.replace("next.py", "mine.py")
        return page.settle(page.state["asked"] + 1)["problems"]

    write_feature("return frame.grey")
    page = Client(served("mine.yaml", photos, plugins=["mine.py"], overrides=SMALL))
    first = page.change("pin", value=True)["sides"]["pinned"]["scanpaths"]
    (problem,) = save("return frame.grey +")
    assert ("SyntaxError" in problem["text"], page.scanpaths) == (True, first)
    (problem,) = save("return frame.gray")
    assert (problem["keys"], page.scanpaths) == (["features", "mine"], first)
    assert "(mine.py, line 13)" in problem["text"]
    assert save("return 1 - frame.grey") == []
    assert page.scanpaths != first
    for stimulus in (1, 0):
        page.change("stimulus", value=stimulus)
    assert page.state["sides"]["pinned"]["scanpaths"] == first


def two_sources(mass):
    """One lies everywhere, and one three times as heavy on the right half."""

    class Half(attnframe.FeatureProducer):
        name = "half"
        right: bool = False

        def compute(self, frame):
            return np.array([[0, 1] if self.right else [1, 1]]).repeat(112, axis=1)

    class Silent(attnframe.MassAssembler):
        name = "silent"
        weights: dict[str, float]

        def feature_weights(self):
            return self.weights

        def assemble(self, maps, time_s):
            return attnframe.Mass(sum(weight * maps[name] for name, weight in self.weights.items()))

    features = {"anywhere": Half(normalize="max"), "right": Half(right=True, normalize="max")}
    changes = {"features": features, "mass": {"use": mass, "weights": {"anywhere": 1, "right": 3}}, "duration_s": 20}
    return attnframe.load("random", [Silent], changes)


@pytest.mark.parametrize("mass", ["weighted_sum", "silent"])
@pytest.mark.slow
def test_a_fixations_sources_are_those_at_its_place_and_time(served, photos, mass):
    page = Client(served(two_sources(mass), photos))
    sides = set()
    for index, (x, *_) in enumerate(page.scanpaths[0]):
        if abs(x - 63.5) > 25:
            sides.add(x > 63.5)
            _, right = page.get("api/sources/open", observer=0, index=index)["sources"]
            assert (right["here"], right["everywhere"]) == pytest.approx((0.75 * (x > 63.5), 0.6), abs=1e-3)
    assert sides == {False, True}


@pytest.mark.slow
def test_the_distance_from_people_is_that_of_compare(served):
    study = spotted_study(Path("study"))
    page = Client(served("wave", study / "stimuli/b.png", dataset=study))
    scored = compare("wave", study, metrics="scanmatch_distance,scanmatch", out="out")
    for metric, value in page.state["sides"]["open"]["scores"].items():
        assert value == pytest.approx(stimulus_scores(scored, "wave", metric).filter(stimulus="b.png")["value"].item())
    assert (page.state["people"], set(page.get("api/moment", time_s=1))) == (4, {"open", "people"})


@pytest.mark.slow
def test_the_command_carries_a_trials_conditions(served, cli):
    study = spotted_study(Path("study"))
    (study / "trials.csv").write_text("stimulus,start_x,start_y,target\na.png,20,30,a lamp\n")
    page = Client(served("center-gaussian", dataset=study))
    assert page.scanpaths[0][0][:2] == pytest.approx([20, 30], abs=0.01)
    assert scanpaths_from(cli, page.state["sides"]["open"]["command"]) == page.scanpaths


@pytest.mark.slow
def test_a_video_is_the_same_from_remembered_maps_and_in_any_order_of_times(served, cli):
    write_feature(LOGGED, fields="gain: float = 1")
    page = Client(served("mine.yaml", encode(Path("clip.mp4")), plugins=["mine.py"]))
    frames = len(logged())
    page.change("set", "potential.drag", 20)
    moments = [page.get("api/moment", time_s=time_s) for time_s in (0.4, 1.2, 0.4)]
    assert moments[0] == moments[2] != moments[1]
    assert len(logged()) == frames > 20
    page.change("set", "features.mine.gain", 2)
    assert scanpaths_from(cli, page.state["sides"]["open"]["command"]) == page.scanpaths


@pytest.mark.slow
def test_long_work_reports_progress_and_gives_way(page):
    page.send("set", "observers", 10_000)
    while not 0 < (page.get("api/progress")["share"] or 0) < 0.5:
        time.sleep(0.01)
    assert page.change("set", "observers", 3)["sides"]["open"]["observers"] == 3


@pytest.mark.slow
def test_a_download_reports_to_the_page(served, photos, monkeypatch):
    halfway, seen = threading.Event(), threading.Event()

    def download(repository, filename, revision, tqdm_class):
        with tqdm_class(total=80e6, initial=0, unit="B", desc=filename) as bar:
            bar.update(20e6)
            halfway.set()
            seen.wait(10)
        return filename

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    write_feature("hub_file('lab/network', 'weights')\nreturn frame.grey", header="from attnframe import hub_file")
    monkeypatch.setattr(Client, "settle", lambda self: None)
    page = Client(served("mine.yaml", photos, plugins=["mine.py"]))
    assert halfway.wait(20)
    assert page.get("api/progress") == {"text": "Downloading lab/network, 80 MB", "share": 0.25}
    seen.set()


def refusal(request, *arguments, **options):
    with pytest.raises(HTTPError) as caught:
        request(*arguments, **options)
    with caught.value as response:
        return response.code, response.read().decode()


def test_requests_need_the_token_and_a_local_host_name(page):
    assert page.base.startswith("http://127.0.0.1:")
    for path, token in itertools.product(("", "page/main.js", "api/state", "api/spec"), ("", page.token[:-1], "é")):
        assert refusal(page.fetch, path, token=token)[0] == 403
    code, text = refusal(page.fetch, "", headers={"Host": "lab.example"})
    assert (code, page.token in text) == (400, False)
    assert b"<title>" in page.fetch("", headers={"Host": "localhost"})


def test_the_page_cannot_name_a_file(page, photos):
    Path("other.yaml").write_text("extends: wave")
    page.change("set", "features.details", "precomputed")
    for change in [
        ("set", "features.details.folder", str(photos)),
        ("set", "features.details", {"use": "precomputed", "folder": str(photos)}),
        ("set", "extends", "other.yaml"),
        ("open", "", "other.yaml"),
    ]:
        assert refusal(page.send, *change)[0] == 400
    assert refusal(page.fetch, "page/../web.py")[0] == 404


def test_a_dropped_picture_is_kept_for_the_command(page, cli, photos):
    page.fetch("api/picture", (photos / "1.png").read_bytes(), name="../my photo.png")
    assert page.settle(2)["stimuli"][page.state["stimulus"]] == "my photo.png"
    assert scanpaths_from(cli, page.state["sides"]["open"]["command"]) == page.scanpaths


@pytest.mark.parametrize(
    ("name", "cause"),
    [("notes.png", "notes.png is damaged, or not in a format"), ("a.txt", "not a picture"), ("a.heic", "a HEIC photo")],
)
def test_a_file_that_is_no_picture_is_refused_with_the_cause(page, name, cause):
    assert cause in refusal(page.fetch, "api/picture", b"some words", name=name)[1]
    assert not Path("attnframe-results").exists()


def test_an_upload_has_a_limit(page, monkeypatch):
    monkeypatch.setattr("attnframe.workflows.explore.web.MAX_UPLOAD_BYTES", 1000)
    code, text = refusal(page.fetch, "api/picture", bytes(1001), name="large.png")
    assert (code, "large.png is above the limit" in text) == (413, True)


def test_a_port_that_is_taken(page, cli):
    refused = cli("explore", "--no-browser", "--port", page.base.rpartition(":")[2].strip("/"))
    assert (refused.exit_code, "Leave out --port" in refused.output) == (2, True)
