"""Downloads that fail, against a server on loopback."""

import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import attnframe
from attnframe_staged import objects, scene_context

CONTENT = bytes(range(256)) * 64
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.agents.append(self.headers["User-Agent"])
        self.send_response(404 if self.server.mode == "missing" else 200)
        for header in ("Content-Length", len(CONTENT)), ("ETag", f'"{SHA256}"'), ("X-Repo-Commit", "a" * 40):
            self.send_header(*header)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write({"cut": CONTENT[: len(CONTENT) // 2], "other": CONTENT[::-1]}.get(self.server.mode, CONTENT))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("ATTNFRAME_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.mode, server.agents, server.url = "whole", [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def with_hub(server, tmp_path):
    """Runs Python with that server as its hub. The client reads its settings on import, so it takes a process."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment = inherited | {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path / "hub")}
    return lambda code: subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("mode", ["cut", "other", "missing"])
def test_a_failed_download_names_the_file_keeps_nothing_and_can_be_retried(server, tmp_path, mode):
    server.mode = mode
    with pytest.raises(attnframe.WeightsError, match=r"Could not download net\.pth") as caught:
        attnframe.url_file(f"{server.url}/net.pth", SHA256)
    assert str(tmp_path / "cache" / "weights") in str(caught.value)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]

    server.mode = "whole"
    for _ in range(2):
        assert attnframe.url_file(f"{server.url}/net.pth", SHA256).read_bytes() == CONTENT
    assert len(server.agents) == 2


@pytest.mark.parametrize(
    ("module", "address", "feature"),
    [(scene_context, "PLACES365_URL", "context"), (objects, "MASK_RCNN_URL", "objects")],
)
def test_the_papers_preset_names_the_other_when_its_weights_are_missing(
    server, monkeypatch, portrait, module, address, feature
):
    server.mode = "missing"
    monkeypatch.setattr(module, address, f"{server.url}/net.pth")
    mass = {"use": "weighted_sum", "weights": {feature: 1}}
    with pytest.raises(attnframe.WeightsError, match=r"net\.pth.*put it in.*The preset 'staged'"):
        attnframe.load("staged-paper").with_overrides({"mass": mass}).run(portrait)


@pytest.mark.slow
def test_the_hub_is_asked_once_and_told_nothing(server, with_hub):
    fetch = "import huggingface_hub.constants, attnframe; print(attnframe.hub_file('lab/net', 'w.bin').stat().st_size)"
    assert with_hub(fetch).stdout.strip() == str(len(CONTENT))
    asked = list(server.agents)
    assert with_hub(fetch).stdout.strip() == str(len(CONTENT))
    assert server.agents == asked
    assert not any("torch" in agent for agent in asked)


@pytest.mark.slow
def test_a_timeout_of_many_years_is_no_obstacle(server, with_hub):
    patient = "import os, attnframe; os.environ['HF_HUB_ETAG_TIMEOUT'] = '2000000000'"
    assert with_hub(f"{patient}; print(attnframe.hub_file('lab/net', 'w.bin').name)").stdout.strip() == "w.bin"


@pytest.mark.slow
def test_the_command_says_what_to_do_without_the_hub(server, with_hub, portrait, tmp_path):
    server.mode = "missing"
    arguments = ["run", "staged", str(portrait), "--out", str(tmp_path / "out")]
    done = with_hub(f"import sys; from attnframe.cli import main; sys.argv[1:] = {arguments}; main()")
    message = "".join((done.stdout + done.stderr).split())
    assert done.returncode == 1
    assert "model.safetensors" in message
    assert str(tmp_path / "cache" / "weights" / "timm" / "resnet18.a1_in1k") in message
    assert "Traceback" not in message


def test_a_file_put_there_by_hand_is_used(server, tmp_path):
    path = tmp_path / "cache" / "weights" / "lab" / "net" / "w.bin"
    path.parent.mkdir(parents=True)
    path.touch()
    assert attnframe.hub_file("lab/net", "w.bin") == path
