import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

GAZE = b"0123456789" * 1000
PLUGIN = """
from attnframe import DatasetReader, Download, hookimpl

class Toy(DatasetReader):
    def trials(self, root, stimuli, notes):
        return {{}}

    def downloads(self):
        return [
            Download("{address}/gaze.mat", "gaze.mat", "md5:{checksum}"),
            Download("{address}/a.jpg", "stimuli/a.jpg"),
        ]

@hookimpl
def attnframe_datasets():
    return [Toy(name="toy")]
"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body, fault = self.server.files[self.path], self.server.faults.get(self.path)
        if fault == "missing":
            self.send_error(404)
            return
        self.send_response(200)
        if fault != "cut without a length":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[::-1] if fault == "other content" else body[: len(body) // 2] if fault else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(portrait, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.requests = {"/gaze.mat": GAZE, "/a.jpg": portrait.read_bytes()}, {}, []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def root(tmp_path):
    return tmp_path / "toy"


@pytest.fixture
def fetch(server, cli, root, tmp_path):
    plugin = tmp_path / "toy_set.py"
    address = f"http://127.0.0.1:{server.server_port}"
    plugin.write_text(PLUGIN.format(address=address, checksum=hashlib.md5(GAZE).hexdigest()))
    return lambda: cli("dataset", "fetch", "toy", "--root", root, "--plugin", plugin)


def contents(root):
    return {f"/{path.name}": path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_a_second_fetch_downloads_nothing(server, fetch, root):
    assert fetch().exit_code == fetch().exit_code == 0
    assert contents(root) == server.files
    assert sorted(server.requests) == ["/a.jpg", "/gaze.mat"]


@pytest.mark.parametrize("file", ["/gaze.mat", "/a.jpg"])
@pytest.mark.parametrize("fault", ["cut", "cut without a length", "other content", "missing"])
def test_a_bad_download_is_named_and_not_kept_and_a_retry_works(server, fetch, root, file, fault):
    server.faults[file] = fault
    result = fetch()
    assert result.exit_code == 1
    assert file[1:] in result.stderr
    assert contents(root).keys() <= server.files.keys() - {file}
    server.faults.clear()
    assert fetch().exit_code == 0
    assert contents(root) == server.files


def test_a_users_own_file_is_never_replaced(fetch, root):
    root.mkdir()
    (root / "gaze.mat").write_bytes(b"edited")
    result = fetch()
    assert (result.exit_code, (root / "gaze.mat").read_bytes()) == (1, b"edited")
    assert "gaze.mat differs from the published file" in result.stderr


def test_a_set_without_an_address_says_how_to_get_it(cli):
    result = cli("dataset", "fetch", "mit1003")
    assert result.exit_code == 1
    assert "FixaTons" in result.stderr
    assert "mit1003" in cli("dataset", "list").stdout
