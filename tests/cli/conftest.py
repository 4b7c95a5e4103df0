import json
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from ddpref.cli import run


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def column(self, name):
        return [row[name] for row in self.json["rows"]]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """A folder with the examples in it, as the working directory."""
    shutil.copytree(Path(__file__).parents[2] / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DDPREF_DEBUG", "1")  # so that a fault fails the test with its traceback
    return tmp_path


@pytest.fixture
def cli(capsys):
    def call(line):
        return Ran(run(shlex.split(line)), *capsys.readouterr())

    return call


@pytest.fixture
def songs(cli):
    return lambda flags: cli(f"select songs.csv --pref taste.toml {flags}")


@pytest.fixture
def photos(here):
    image = pytest.importorskip("PIL.Image")
    (here / "photos").mkdir()
    for seed in range(6):
        blocks = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
        image.fromarray(blocks.repeat(12, 0).repeat(12, 1)).save(here / f"photos/{seed}.png")
    return here / "photos"
