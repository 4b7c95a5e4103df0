import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import ddpref
from ddpref.studio.app import create_app
from ddpref.studio.workspace import Workspace

EXAMPLES = Path(__file__).parents[2] / "examples"


class Studio:
    """The application, asked as its page asks it, with no socket."""

    address = "http://127.0.0.1:8123"

    def __init__(self, pool, preference=None, examples=None, k=None):
        if isinstance(preference, dict):
            preference = ddpref.Preference.from_dict(preference)
        workspace = Workspace(ddpref.read(pool), preference, examples, k)
        self.client = create_app(workspace, port=8123, secret="secret").test_client()

    def post(self, endpoint, /, **body):
        return self.client.post(f"{self.address}/secret/api/{endpoint}", json=body)

    def ask(self, endpoint, /, **body):
        """An action answers with the new view."""
        response = self.post(endpoint, **body)
        assert response.status_code == 200, response.text
        return response.json if response.is_json else response.data

    def refusal(self, endpoint, /, **body):
        response = self.post(endpoint, **body)
        assert response.status_code == 422, response.text
        return response.json["message"]

    @property
    def view(self):
        return self.ask("view")

    def picked(self):
        (shown,) = self.view["sets"]
        return [item["row"] for item in shown]

    def preference(self, marks=False):
        return tomllib.loads(self.ask("export", format="toml", marks=marks).decode())

    def teach(self, *sets):
        """A number stands for that many items of a new batch. Returns the sets and batches."""
        taught = []
        for chosen in sets:
            source = "batch" if isinstance(chosen, int) else "pool"
            batch = self.ask("pick_from", source=source)["batch"]
            rows = batch[:chosen] if batch else chosen
            self.ask("tick", rows=rows, on=True)
            self.ask("save")
            taught.append((sorted(rows), batch and sorted(batch)))
        return taught

    def sets(self):
        return [(one["chosen"], one["batch"]) for one in self.view["examples"]]

    def answer_all(self, answer=1):
        """Returns Compare's results."""
        while "ticket" in (found := self.ask("comparison")):
            self.ask("rate", ticket=found["ticket"], answer=answer)
        return {one["rival"]: one for one in found["results"]}


@pytest.fixture
def studio(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # where a pool with no file keeps its state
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
