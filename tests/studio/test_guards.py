import mimetypes
import os
import re
import signal
import socket
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

import ddpref
from ddpref.studio import serve, server

PATHS = [("GET", ""), ("GET", "static/main.js"), ("GET", "thumbnail/0"), ("POST", "api/view")]


@pytest.fixture
def fetch(studio, photos):
    opened = studio(photos)

    def fetch(method, path, secret="secret", **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        url = f"{opened.address}/{secret}/{path}"
        return opened.client.open(url, method=method, json={}, headers=headers, buffered=True)

    return fetch


@pytest.mark.parametrize(("method", "path"), PATHS)
def test_only_its_own_page_is_answered(fetch, method, path):
    own = {"Origin": "http://127.0.0.1:8123", "Sec_Fetch_Site": "same-origin"}
    assert fetch(method, path, **own).status_code == 200
    assert fetch(method, path, Host="localhost:8123").status_code == 200
    for stranger in (
        {"secret": "secreT"},
        {"secret": "sécret"},
        {"Host": "rebound.example:8123"},
        {"Host": "127.0.0.1.example:8123"},
        {"Host": "127.0.0.1:8124"},
        {"Origin": "http://site.example"},
        {"Origin": "http://127.0.0.1:8124"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site"},
    ):
        response = fetch(method, path, **stranger)
        assert response.status_code == 403, stranger
        assert "secret" not in response.text
        assert "Access-Control-Allow-Origin" not in response.headers


def test_a_link_opens_the_page_and_nothing_else(fetch):
    link = {"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Dest": "document"}
    assert [fetch(*path, **link).status_code for path in PATHS] == [200, 403, 403, 403]


def test_a_form_or_a_link_changes_nothing(studio, songs):
    opened = studio(songs)
    url = f"{opened.address}/secret/api/tick"
    body = '{"rows": [1, 2], "on": true}'
    assert opened.client.post(url, data=body, content_type="text/plain").status_code == 415
    assert opened.client.get(url).status_code == 405
    assert opened.view["ticks"] == []


def test_the_policy_allows_nothing_inline_or_from_elsewhere(fetch):
    policy = dict(
        p.split(" ", 1) for p in fetch("GET", "").headers["Content-Security-Policy"].split("; ")
    )
    assert policy.pop("require-trusted-types-for") == "'script'"
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'"}


@pytest.mark.parametrize(
    "path", ["static/../app.py", "static/%2e%2e/app.py", "static/..%2fapp.py", "thumbnail/../0.png"]
)
def test_no_path_leaves_the_static_folder(fetch, path):
    assert fetch("GET", path).status_code == 404


def test_scripts_are_served_as_scripts_whatever_the_system_says(fetch, monkeypatch):
    monkeypatch.setattr(mimetypes, "guess_type", lambda *_: ("text/plain", None))
    assert fetch("GET", "static/main.js").mimetype == "text/javascript"
    assert fetch("GET", "static/base.css").mimetype == "text/css"


def test_pictures_in_a_linked_folder_are_served(studio, photos):
    (album := photos.with_name("album")).mkdir()
    (album / "trip").symlink_to(photos)
    opened = studio(album)
    for size in ("thumbnail", "picture"):
        assert opened.client.get(f"{opened.address}/secret/{size}/0").data.startswith(b"\xff\xd8")


def test_no_image_outside_the_folder_is_served(studio, photos):
    outside = (photos / "1.png").rename(photos.parent / "private.png")
    (photos / "link.png").symlink_to(outside)
    (photos / "notes.txt").write_text("private")
    files = ["0.png", "../private.png", str(outside), "link.png", "notes.txt"]
    (listing := photos / "list.csv").write_text("file,n\n" + "".join(f"{f},1\n" for f in files))
    opened = studio(listing)
    answers = [opened.client.get(f"{opened.address}/secret/thumbnail/{n}") for n in range(6)]
    assert [answer.status_code for answer in answers] == [200, 422, 422, 422, 422, 422]
    assert answers[0].data.startswith(b"\xff\xd8")


def test_it_listens_on_loopback_only(songs, monkeypatch):
    bound = []

    class Stopped:
        def __init__(self, app, sockets, **_):
            self.run = lambda: bound.extend(one.getsockname()[0] for one in sockets)

    monkeypatch.setattr(server, "create_server", Stopped)
    serve(ddpref.read(songs), browser=False)
    assert bound == ["127.0.0.1"]


def test_a_port_in_use_is_named(songs):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(ddpref.InputError, match=f"port {port}"):
            serve(ddpref.read(songs), port=port, browser=False)


@pytest.mark.skipif(os.name != "posix", reason="uses a shell script, file modes and signals")
def test_the_secret_stays_off_the_command_line_and_ctrl_c_cleans_up(songs, launch, monkeypatch):
    script, argument = songs.with_name("browser"), songs.with_name("argument")
    script.write_text('#!/bin/sh\nprintf %s "$1" > partial && mv partial argument\n')
    script.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(script))
    monkeypatch.setenv("HOME", str(home := songs.parent))
    process, address = launch(songs, browser=True)
    for _ in range(600):
        time.sleep(0 if argument.exists() else 0.1)
    (secret,) = re.findall(r"/([\w-]{32})/$", address)
    page = Path(url2pathname(urlsplit(argument.read_text()).path))
    assert secret not in argument.read_text()
    assert address in page.read_text()
    assert page.parent.stat().st_mode & 0o077 == 0
    if sys.platform == "linux":  # where a snap can read it
        assert page.parent.parent == home and not page.parent.name.startswith(".")
    process.send_signal(signal.SIGINT)
    process.wait(60)
    assert "Traceback" not in process.stderr.read()
    assert not page.exists()
