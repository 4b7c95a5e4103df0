"""Small files like those that people export, through the command."""

import json
import shlex
from pathlib import Path

import pytest

from ddpref.cli import run


@pytest.fixture
def select(monkeypatch, capsys):
    def call(case, flags):
        monkeypatch.chdir(Path(__file__).with_name("cases") / case)
        status = run(["select", "p.csv", "--json", *shlex.split(flags)])
        out, err = capsys.readouterr()
        return (None if status else json.loads(out)["rows"]), err

    return call


def test_a_log_of_plays_gives_different_songs(select):
    rows, _ = select("repeats", "--like ex.csv -k 5")
    assert len({(row["artist"], row["track"]) for row in rows}) == 5


def test_a_player_is_left_out_by_name(select):
    rows, _ = select("exclude-by-name", "--pref t.toml -k 2 --exclude 'Mira Voss'")
    assert [row["Name"] for row in rows] == ["Ode Kell", "Tam Rue"]


def test_a_typed_name_that_matches_nothing_stops_the_command(select):
    rows, err = select("exclude-by-name", "--pref t.toml -k 2 --exclude 'Mira Vos'")
    assert rows is None and "Did you mean 'Mira Voss'?" in err


@pytest.mark.parametrize(
    "name", ["tt0041370", "https://films.example/title/tt0041370/", "'Salt Night'"]
)
def test_any_column_that_tells_the_rows_apart_names_one(select, name):
    rows, _ = select("second-id", f"--pref t.toml -k 3 --include {name}")
    assert {row["Title"] for row in rows} == {"River North", "Hollow Glass", "Salt Night"}
