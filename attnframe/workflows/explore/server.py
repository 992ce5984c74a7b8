"""`explore`: serves the page on this machine."""

import operator
import os
import secrets
import socket
import threading
import webbrowser
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from werkzeug.serving import WSGIRequestHandler, make_server

from attnframe.datasets import Dataset, load_dataset
from attnframe.datasets.tasks import by_target
from attnframe.registry import Plugin
from attnframe.runs.pipeline import Overrides, Pipeline, PipelineLike, load, viewed
from attnframe.spec.merging import nest
from attnframe.stimuli import Stimulus, find_stimuli
from attnframe.stimuli.conditions import TARGET
from attnframe.stimuli.discovery import Input
from attnframe.stimuli.samples import sample_photo
from attnframe.support.errors import UsageError
from attnframe.workflows.explore.bench import Choice
from attnframe.workflows.explore.draft import Draft
from attnframe.workflows.explore.session import Session
from attnframe.workflows.explore.web import make_app

_LOOPBACK = "127.0.0.1"


class Explorer:
    """A page that is being served, until it is closed or the program ends."""

    def __init__(self, session: Session, app: Any, listener: socket.socket, token: str) -> None:
        self.url = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/?token={token}"
        self._session = session
        self._server = make_server(_LOOPBACK, 0, app, threaded=True, request_handler=_Quiet, fd=listener.fileno())
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True)
        self._thread.start()

    def wait(self) -> None:
        """Until Ctrl-C."""
        while self._thread.is_alive():
            self._thread.join(0.5)

    def close(self) -> None:
        self._session.close()
        self._server.shutdown()
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Explorer at {self.url}>"


class _Quiet(WSGIRequestHandler):
    """A log of requests would bury the address, and repeat its token."""

    def log(self, *_: Any) -> None: ...


def explore(
    pipeline: PipelineLike = "wave",
    inputs: Input | Iterable[Input] = (),
    *,
    dataset: str | os.PathLike[str] | Dataset | None = None,
    root: str | os.PathLike[str] | None = None,
    split: str | None = None,
    plugins: Iterable[Plugin] = (),
    overrides: Overrides = (),
    seed: int = 0,
    duration_s: float | None = None,
    pixels_per_degree: float | None = None,
    target: str | os.PathLike[str] | None = None,
    port: int = 0,
    browser: bool = True,
) -> Explorer:
    """The `explore` command. It returns at once, and the page is served in the background.

    Args:
        inputs: Images, videos and folders. Unset: the data set's stimuli, or else a sample photo.
        dataset: People's gaze to show beside the models'.
        port: 0 takes any that is free.
    """
    changes = list(overrides.items() if isinstance(overrides, Mapping) else overrides)
    loaded = load(pipeline, plugins, changes)
    if dataset is not None and not isinstance(dataset, Dataset):
        where = dataset if isinstance(dataset, str) else Path(dataset)
        dataset = load_dataset(where, Path(root) if root else None, split, pixels_per_degree, loaded.registry.plugins)
    if dataset is not None and target is not None:
        raise UsageError("A data set's trials name their own targets. Leave out --target.")

    def under_conditions(stimulus: Stimulus) -> Stimulus:
        return viewed(stimulus.under({TARGET: target}), pixels_per_degree, duration_s)

    stimuli = list(map(under_conditions, _stimuli(inputs, dataset)))

    draft = _first_draft(pipeline, changes, loaded)
    token = secrets.token_urlsafe(24)
    with _listening(port) as listener:
        session = Session(Choice(draft, loaded.registry, stimuli[0], operator.index(seed)), stimuli, dataset)
        explorer = Explorer(session, make_app(session, token, under_conditions), listener, token)
    if browser:
        # A browser in the terminal would not return.
        threading.Thread(target=webbrowser.open, args=(explorer.url,), daemon=True).start()
    return explorer


def _first_draft(source: PipelineLike, changes: list[tuple[str, Any]], loaded: Pipeline) -> Draft:
    """As it was written, where a command could say the same. Objects from Python are written out."""
    if isinstance(source, str | os.PathLike) and all(_is_plain(value) for _, value in changes):
        draft = Draft.read(os.fspath(source))
        for path, value in changes:
            draft = draft.merged((), nest(path, value))
        return draft
    return Draft(loaded.name, None, loaded.to_dict())


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str | int | float | None)


def _stimuli(inputs: Input | Iterable[Input], dataset: Dataset | None) -> list[Stimulus]:
    """An input that belongs to the data set is viewed as people viewed it."""
    studied = [viewing.stimulus for viewing in by_target(dataset)] if dataset else []
    given = [inputs] if isinstance(inputs, str | os.PathLike | Stimulus) else list(inputs)
    if not given:
        return studied or find_stimuli(sample_photo())
    found = find_stimuli(given)
    if not all(each.path for each in found):
        raise UsageError("explore shows files. Save the array as a picture first.")
    by_file = defaultdict(list)
    for each in studied:
        by_file[os.path.realpath(str(each.path))].append(each)
    return [trial for each in found for trial in by_file[os.path.realpath(str(each.path))] or [each]]


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise UsageError(f"Cannot listen on port {port}: {error}. Leave out --port to take a free one.") from error
