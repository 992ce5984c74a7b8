"""The page and its requests."""

import hashlib
import io
import math
import secrets
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import flask
from flask import request
from werkzeug.exceptions import BadRequest, Forbidden, HTTPException, NotFound, RequestEntityTooLarge

from attnframe.stimuli import Stimulus, images
from attnframe.support.errors import AttnframeError, InputError
from attnframe.support.files import atomic_write
from attnframe.workflows.explore.bench import Side
from attnframe.workflows.explore.command_line import KEPT
from attnframe.workflows.explore.session import Session

MAX_UPLOAD_BYTES = 50_000_000
_MAX_CHANGE_BYTES = 100_000
_LONGEST_WAIT_S = 20
_PAGE = Path(__file__).with_name("page")


def make_app(session: Session, token: str, viewed: Callable[[Stimulus], Stimulus]) -> flask.Flask:
    """`viewed` puts a dropped picture under the viewing conditions that the others have."""
    app = flask.Flask(__name__, static_folder=_PAGE, template_folder=_PAGE)
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=_MAX_CHANGE_BYTES)
    app.json.sort_keys = False  # type: ignore[attr-defined]

    # In the address and not in a cookie, which browsers would also send to every other port of this machine.
    @app.before_request
    def require_token() -> None:
        flask.g.nonce = secrets.token_urlsafe()
        if not secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
            raise Forbidden("Open the whole address that attnframe explore printed, with its token.")

    @app.after_request
    def confine(response: flask.Response) -> flask.Response:
        response.headers["Content-Security-Policy"] = (
            f"default-src 'self'; script-src 'self' 'nonce-{flask.g.nonce}'; img-src data:; frame-ancestors 'none'"
        )
        response.headers.update({"Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff"})
        response.cache_control.no_store = True
        return response

    @app.errorhandler(HTTPException)
    @app.errorhandler(AttnframeError)
    @app.errorhandler(OSError)
    def as_message(error: Exception) -> flask.Response:
        text, status = (error.description, error.code) if isinstance(error, HTTPException) else (str(error), 400)
        return flask.Response(text, status, mimetype="text/plain")

    @app.get("/")
    def page() -> str:
        modules = {f"./page/{path.name}": f"./page/{path.name}?token={token}" for path in _PAGE.glob("*.js")}
        return flask.render_template("index.html", token=token, modules=modules, most_bytes=MAX_UPLOAD_BYTES)

    @app.get("/api/state")
    def state() -> dict[str, Any]:
        return session.state(request.args.get("after", -1, int), _LONGEST_WAIT_S)

    @app.get("/api/progress")
    def progress() -> dict[str, Any]:
        return session.progress()

    @app.post("/api/change")
    def change() -> dict[str, int]:
        match request.get_json():
            case {"action": str(action), "keys": list(keys), "value": value}:
                return {"asked": session.change(action, tuple(map(str, keys)), value)}
        raise BadRequest("A change has an action, keys and a value.")

    @app.get("/api/moment")
    def moment() -> dict[str, Any]:
        results = session.results
        seen = _amount("time_s", float), _amount("observer", int), request.args.get("together") == "true"
        shown = {role: side.showing.moment(*seen) for role, side in results.sides.items()}
        return shown | ({"people": results.people.moment(*seen)} if results.people else {})

    @app.get("/api/sources/<role>")
    def sources(role: str) -> dict[str, Any]:
        try:
            return side(role).showing.sources(_amount("observer", int), _amount("index", int))
        except IndexError as error:
            raise NotFound("That fixation is gone.") from error

    @app.get("/api/spec")
    def spec() -> flask.Response:
        opened = side("open")
        text = io.BytesIO(opened.showing.pipeline.to_yaml().encode())
        return flask.send_file(text, "application/yaml", as_attachment=True, download_name=opened.spec_file)

    @app.post("/api/picture")
    def picture() -> dict[str, int]:
        name, request.max_content_length = request.args.get("name", ""), MAX_UPLOAD_BYTES
        try:
            content = request.get_data()
        except RequestEntityTooLarge as error:
            error.description = f"{name} is above the limit of {MAX_UPLOAD_BYTES // 10**6} MB for a dropped picture."
            raise
        return {"asked": session.add(viewed(_kept_picture(name, content)))}

    def side(role: str) -> Side:
        if (found := session.results.sides.get(role)) is None:
            raise NotFound("There is no result yet.")
        return found

    return app


def _amount(name: str, kind: Callable[[str], Any]) -> Any:
    if not 0 <= (value := request.args.get(name, 0, kind)) < math.inf:
        raise BadRequest(f"{name} should be a number from 0 on.")
    return value


def _kept_picture(given: str, content: bytes) -> Stimulus:
    """It stays on disk for the copied command, and under its own name, from which its random numbers come."""
    name = "".join(letter for letter in given.replace("\\", "/").rpartition("/")[2] if letter.isprintable())
    if Path(name).suffix.lower() not in (*images.SUFFIXES, *images.UNREADABLE):
        raise InputError(
            f"{name} is not a picture, by its name. Drop a JPEG, PNG or TIFF, or name a video in the command."
        )
    with tempfile.TemporaryDirectory() as folder:
        (trial := Path(folder, name)).write_bytes(content)
        try:
            images.read_image(trial)
        except InputError as error:
            raise InputError(str(error).replace(str(trial), name)) from error
        path = Path(KEPT, hashlib.sha256(content).hexdigest()[:8], name).absolute()
        with atomic_write(path) as partial:
            shutil.copyfile(trial, partial)
    return Stimulus(name, path)
