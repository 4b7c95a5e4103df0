import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ddpref
from ddpref.studio.app import create_app

EXAMPLES = Path(__file__).parents[2] / "examples"


class Studio:
    """The application, asked as its page asks it, with no socket."""

    address = "http://127.0.0.1:8123"

    def __init__(self, pool, preference=None, examples=None, k=10):
        app = create_app(ddpref.read(pool), preference, examples, k, port=8123, secret="secret")
        self.client = app.test_client()

    def post(self, name, **body):
        return self.client.post(f"{self.address}/secret/api/{name}", json=body)

    def ask(self, name, **body):
        response = self.post(name, **body)
        assert response.status_code == 200, response.text
        return response.json["answer"] if response.is_json else response.data

    def refusal(self, name, **body):
        response = self.post(name, **body)
        assert response.status_code == 422, response.text
        return response.json

    def sets(self):
        return [(one["chosen"], one["batch"]) for one in self.ask("examples")["sets"]]


@pytest.fixture
def studio():
    return Studio


@pytest.fixture
def songs(tmp_path, monkeypatch):
    """The example songs and their preference, in the working folder."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLES / "taste.toml", tmp_path)
    return Path(shutil.copy(EXAMPLES / "songs.csv", tmp_path))


@pytest.fixture
def photos(tmp_path):
    image = pytest.importorskip("PIL.Image")
    (folder := tmp_path / "photos").mkdir()
    for n in range(8):
        fractal = image.effect_mandelbrot((64, 48), (-2 + n / 5, -1, 0.6, 1 - n / 9), 20 + 9 * n)
        fractal.convert("RGB").save(folder / f"{n}.png")
    return folder


@pytest.fixture
def launch():
    """Starts `ddpref studio` in a process of its own, and returns that and its address."""
    started = []

    def launch(*arguments, browser=False):
        command = [sys.executable, "-m", "ddpref", "studio", *map(str, arguments)]
        command += [] if browser else ["--no-browser"]
        started.append(process := subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        said = ""
        for line in process.stderr:
            if address := re.search(r"http://\S+", said := said + line):
                return process, address[0]
        pytest.fail(said)

    yield launch
    for process in started:
        process.kill()
        process.communicate()
