"""Listening on loopback, and opening the browser."""

import logging
import os
import secrets
import socket
import sys
import webbrowser
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from waitress.server import create_server

from ddpref.errors import InputError
from ddpref.language import Preference
from ddpref.studio.app import create_app
from ddpref.studio.workspace import Workspace
from ddpref.tables import Table

_MOST_BYTES = 32 * 2**20  # of a request


def serve(
    pool: Table,
    *,
    preference: Preference | None = None,
    examples: Path | None = None,
    k: int | None = None,
    port: int = 0,
    browser: bool = True,
) -> None:
    """Serve the studio until it is interrupted. Its address goes to standard error.

    `examples` is the long table in which taught sets are kept; by default, beside the pool.
    Everything else is kept beside it, and a later start finds it as it was left.
    """
    secret = secrets.token_urlsafe(24)
    with _listening(port) as listener, ExitStack() as launch_file:
        port = listener.getsockname()[1]
        workspace = Workspace(pool, preference, examples, k)
        logging.getLogger("ddpref").info("Examples are kept in %s.", workspace.examples.path)
        app = create_app(workspace, port=port, secret=secret)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # thumbnails always queue
        server = create_server(
            app, sockets=[listener], threads=8, max_request_body_size=_MOST_BYTES
        )
        address = f"http://127.0.0.1:{port}/{secret}/"
        print(f"The studio is at {address}\nPress Ctrl-C to stop it.", file=sys.stderr, flush=True)
        if browser:
            app.before_request(launch_file.close)  # the page has opened
            _open(address, Path(launch_file.enter_context(_private_folder())))
        server.run()


def _listening(port: int) -> socket.socket:
    if not 0 <= port <= 65_535:
        raise InputError(f"A port is a number from 0 to 65535, not {port}.")
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port}: {error.strerror}. Name another, or leave --port out."
        ) from None


def _private_folder() -> TemporaryDirectory[str]:
    """A browser that is installed as a snap can read neither /tmp nor hidden folders."""
    home = Path.home()
    visible = home if sys.platform == "linux" and os.access(home, os.W_OK) else None
    return TemporaryDirectory(prefix="ddpref-studio-", dir=visible)


def _open(address: str, private: Path) -> None:
    """By way of a file, since other users can read the browser's command line."""
    page = private / "studio.html"
    page.write_text(f'<meta http-equiv="refresh" content="0; url={address}">', encoding="utf-8")
    Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
