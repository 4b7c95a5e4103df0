"""Preferences that a release stored give the values that they gave then. Never edit the files."""

import json
from pathlib import Path

import pytest

import ddpref

FOLDER = Path(__file__).parent / "released"
THEN = json.loads((FOLDER / "values.json").read_text())


@pytest.mark.parametrize("name", THEN["value"])
def test_a_released_preference_gives_the_same_value(name):
    score = ddpref.score(FOLDER / name, FOLDER / "songs.csv", THEN["rows"])
    assert score.value == pytest.approx(THEN["value"][name], abs=1e-8)
