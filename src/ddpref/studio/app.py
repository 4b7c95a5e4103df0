"""The web application: the page's files, thumbnails, and the questions of `Api`."""

import inspect
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from flask import Flask, Response, abort, g, has_request_context, request
from werkzeug.exceptions import HTTPException

from ddpref import media
from ddpref.errors import Error
from ddpref.language import Preference
from ddpref.studio.api import Api
from ddpref.studio.guards import guard
from ddpref.tables import Table

_THUMBNAIL = 384  # pixels a side: twice a tile, for dense screens


def create_app(
    pool: Table,
    preference: Preference | None,
    examples: Path | None,
    k: int,
    *,
    port: int,
    secret: str,
) -> Flask:
    api = Api(pool, preference, examples, k)
    app = Flask(__name__, static_url_path=f"/{secret}/static")
    guard(app, port, secret)
    logging.getLogger("ddpref").addFilter(_to_page)
    app.name = "ddpref-studio"  # its logger's name: faults are not the library's messages

    @app.get(f"/{secret}/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get(f"/{secret}/thumbnail/<int:row>")
    def thumbnail(row: int) -> Response:
        if not api.catalogue.images:
            abort(404)
        jpeg = media.thumbnail(pool, row, _THUMBNAIL)
        return Response(
            jpeg, mimetype="image/jpeg", headers={"Cache-Control": "private, max-age=600"}
        )

    for name, method in inspect.getmembers(api, inspect.ismethod):
        if not name.startswith("_"):
            app.add_url_rule(f"/{secret}/api/{name}", name, _endpoint(method), methods=["POST"])
    app.register_error_handler(Error, _refused)
    app.register_error_handler(msgspec.DecodeError, _refused)
    app.register_error_handler(HTTPException, _failed)
    return app


def _endpoint(method: Callable[..., Any]) -> Callable[[], Response]:
    """The body is a JSON object, checked against the method's signature."""
    parameters = inspect.signature(method).parameters.values()
    body = msgspec.defstruct("Body", [(one.name, one.annotation) for one in parameters])

    def answer() -> Response:
        if not request.is_json:
            abort(415)
        g.notes = []
        found = method(**msgspec.structs.asdict(msgspec.json.decode(request.data, type=body)))
        if isinstance(found, bytes):
            return Response(found, mimetype="application/octet-stream")
        return _json({"answer": found, "notes": g.notes})

    return answer


def _to_page(record: logging.LogRecord) -> bool:
    """A request's warnings go to the page. In the terminal, each slider move would repeat them."""
    if not has_request_context():
        return True
    if record.levelno >= logging.WARNING and record.getMessage() not in g.setdefault("notes", []):
        g.notes.append(record.getMessage())
    return False


def _refused(error: Exception) -> Response:
    details = {key: getattr(error, key, ()) for key in ("conflict", "relaxations")}
    return _json({"message": str(error), "notes": g.get("notes", []), **details}, 422)


def _failed(error: HTTPException) -> Response:
    fault = "The studio ran into a fault. The terminal has the details."
    return _json({"message": fault if error.code == 500 else error.description}, error.code or 500)


def _json(data: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(data), status, mimetype="application/json")
