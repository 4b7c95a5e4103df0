"""Keeping other sites and other local users out.

The secret is the first part of every path. A cookie would also go to every other port of the host.
"""

from hmac import compare_digest

from flask import Flask, Response, abort, request

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guard(app: Flask, port: int, secret: str) -> None:
    suffix = "" if port == 80 else f":{port}"
    hosts = {f"127.0.0.1{suffix}", f"localhost{suffix}"}

    @app.before_request
    def refuse_strangers() -> None:
        host = request.headers.get("Host")
        if host not in hosts:
            abort(403, "The studio answers only at 127.0.0.1 and localhost.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}" or _cross_site():
            abort(403, "The studio answers only its own page.")
        if not compare_digest(request.path.split("/")[1].encode(), secret.encode()):
            abort(403, "Open the whole address that `ddpref studio` printed when it last started.")

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response


def _cross_site() -> bool:
    """A link may open the page itself, as the file that starts the browser does."""
    if request.endpoint == "page" and request.headers.get("Sec-Fetch-Dest") == "document":
        return False
    return request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none")
