"""The page's requests without a browser, and a browser."""

import json
import shlex
import shutil
import urllib.parse
import urllib.request
from contextlib import contextmanager

from attnframe.datasets import read_fixations

SMALL = {"observers": 2, "duration_s": 1}
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
_QUIET = "disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Client:
    def __init__(self, explorer):
        self.base, _, self.token = explorer.url.partition("?token=")
        self.state = self.get("api/state")
        self.settle()

    def fetch(self, path, body=None, headers=(), **query):
        url = f"{self.base}{path}?{urllib.parse.urlencode({'token': self.token, **query})}"
        with _DIRECT.open(urllib.request.Request(url, body, dict(headers)), timeout=60) as response:
            return response.read()

    def get(self, path, **query):
        return json.loads(self.fetch(path, **query))

    def send(self, action, keys="", value=None):
        change = {"action": action, "keys": keys.split(".") if keys else [], "value": value}
        return json.loads(self.fetch("api/change", json.dumps(change).encode(), {"Content-Type": "application/json"}))

    def change(self, action, keys="", value=None):
        return self.settle(self.send(action, keys, value)["asked"])

    def settle(self, asked=1):
        """The state once that change is answered."""
        while self.state["answered"] < max(asked, self.state["asked"]):
            version, self.state = self.state["version"], self.get("api/state", after=self.state["version"])
            assert self.state["version"] != version, "the server has stopped working"
        return self.state

    @property
    def scanpaths(self):
        assert "open" in self.state["sides"], self.state["problems"]
        return self.state["sides"]["open"]["scanpaths"]

    @property
    def controls(self):
        def walk(controls):
            return [each for control in controls for each in (control, *walk(control["children"]))]

        return {".".join(control["keys"]): control for control in walk(self.state["form"])}


def scanpaths_from(cli, command):
    """What a command that the page offers writes."""
    done = cli(*shlex.split(command)[1:], "--out", "copied", "--overwrite", "--no-pictures")
    assert done.exit_code == 0, done.output
    (trials,) = read_fixations("copied/fixations.csv").values()
    return [trial.scanpath.tolist() for trial in trials]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[f"--{flag}" for flag in _QUIET.split()])
