"""The web application: the page's files, pictures, `Questions` and `Actions`."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from flask import Flask, Response, abort, request, send_from_directory
from werkzeug.exceptions import HTTPException

from ddpref import media
from ddpref.errors import Error
from ddpref.studio.actions import Actions
from ddpref.studio.guards import guard
from ddpref.studio.logged import collected
from ddpref.studio.questions import Questions
from ddpref.studio.workspace import Workspace

_STATIC = Path(__file__).with_name("static")
# Stated here, since Python takes types from the registry on Windows, where they are often wrong.
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_SIDES = {"thumbnail": 384, "picture": 1600}  # pixels; a thumbnail is twice its tile


def create_app(workspace: Workspace, *, port: int, secret: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.name = "ddpref-studio"  # its logger's name: faults are not the library's messages
    guard(app, port, secret)
    questions, actions = Questions(workspace), Actions(workspace)

    @app.get(f"/{secret}/")
    def page() -> Response:
        return static("index.html")

    @app.get(f"/{secret}/static/<name>")
    def static(name: str) -> Response:
        return send_from_directory(_STATIC, name, mimetype=_TYPES.get(Path(name).suffix))

    @app.get(f"/{secret}/<any(thumbnail, picture):size>/<int:row>")
    def picture(size: str, row: int) -> Response:
        if not workspace.catalogue.images:
            abort(404)
        jpeg = media.thumbnail(workspace.pool, row, _SIDES[size])
        cached = {"Cache-Control": "private, max-age=600"}
        return Response(jpeg, mimetype="image/jpeg", headers=cached)

    def route(name: str, method: Callable[..., Any], then: Callable[[], Any] | None) -> None:
        """POST api/NAME takes a JSON object, which is checked against the method's signature."""
        body = _body(method)

        def answer() -> Response:
            if not request.is_json:
                abort(415)
            arguments = msgspec.structs.asdict(msgspec.json.decode(request.data, type=body))
            with workspace.state.locked(), collected():
                found = method(**arguments)
                found = then() if then else found
            if isinstance(found, bytes):
                return Response(found, mimetype="application/octet-stream")
            return _json(found)

        app.add_url_rule(f"/{secret}/api/{name}", name, answer, methods=["POST"])

    for api, then in ((questions, None), (actions, questions.view)):  # an action gives the new view
        for name, method in inspect.getmembers(api, inspect.ismethod):
            if not name.startswith("_"):
                route(name, method, then)
    app.register_error_handler(Error, _refused)
    app.register_error_handler(msgspec.DecodeError, _refused)
    app.register_error_handler(HTTPException, _failed)
    return app


def _body(method: Callable[..., Any]) -> type[msgspec.Struct]:
    fields = [
        (one.name, one.annotation, msgspec.NODEFAULT if one.default is one.empty else one.default)
        for one in inspect.signature(method).parameters.values()
    ]
    return msgspec.defstruct("Body", fields)


def _refused(error: Exception) -> Response:
    return _json({"message": str(error)}, 422)


def _failed(error: HTTPException) -> Response:
    fault = "The studio ran into a fault. The terminal has the details."
    return _json({"message": fault if error.code == 500 else error.description}, error.code or 500)


def _json(data: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(data), status, mimetype="application/json")
