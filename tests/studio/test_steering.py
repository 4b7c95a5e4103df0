import json
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import ddpref

HIGH = {"features": {"x": {"quality": "high"}}}


@pytest.fixture
def taste(songs):
    return ddpref.load("taste.toml").to_dict()


def picked(opened, **steering):
    return [item["row"] for item in opened.ask("select", steering=steering)["items"]]


def exported(opened, **steering):
    return tomllib.loads(opened.ask("export", steering=steering, format="toml").decode())


def test_the_exported_file_alone_carries_pins_bans_and_swaps(studio, songs, taste):
    opened = studio(songs)
    first = picked(opened, preference=taste, k=6)
    steering = {"preference": taste, "k": 6, "pins": [0], "bans": first[:2], "kept": first[2:4]}
    rows = picked(opened, **steering)
    assert {0, *first[2:4]} <= set(rows) and not set(first[:2]) & set(rows)
    assert ddpref.select(exported(opened, **steering), songs, 6).indices == rows


@pytest.mark.parametrize(
    "ids", [None, [*"abcdefghijj"], [*"abcdefghijJ"], [*"abcdefghi", None, "k"]]
)
def test_the_command_carries_what_no_id_can(studio, tmp_path, ids):
    pl.DataFrame({"x": np.arange(11) / 4} | ({"id": ids} if ids else {})).write_csv(
        tmp_path / "p.csv"
    )
    opened, steering = (
        studio(tmp_path / "p.csv"),
        {"preference": HIGH, "k": 3, "pins": [0], "bans": [9]},
    )
    assert picked(opened, **steering) == [10, 8, 0]
    assert exported(opened, **steering) == {"format": 1, "alpha": 0.5} | HIGH
    command = opened.ask("exports", steering=steering)["select"]
    assert command.endswith("-k 3 --include-rows 0 --exclude-rows 9")


def test_the_command_runs_as_it_is_shown(studio, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame({"x": np.arange(9) / 4}).write_csv(pool := Path("-my $(pool)'s.csv"))
    opened, steering = studio(pool), {"preference": HIGH, "k": 3, "pins": [0, 2], "bans": [7, 8]}
    offer = opened.ask("exports", steering=steering)
    Path(offer["preference"]["file"]).write_bytes(
        opened.ask("export", steering=steering, format="toml")
    )
    printed = subprocess.check_output(
        [sys.executable, "-m", *shlex.split(offer["select"]), "--json"]
    )
    assert json.loads(printed)["indices"] == picked(opened, **steering) == [6, 2, 0]


@pytest.mark.parametrize("alpha", [0, 0.2, 0.9, 1])
def test_alpha_moves_as_it_does_in_the_library(studio, songs, taste, alpha):
    taste["features"]["released"]["alpha"] = 0.8
    opened, steering = studio(songs), {"preference": taste, "k": 5, "alpha": alpha}
    assert picked(opened, **steering) == ddpref.select(taste, songs, 5, alpha=alpha).indices
    assert exported(opened, **steering)["alpha"] == alpha


def test_values_that_json_lacks_come_back_unchanged(studio, songs):
    given = ddpref.Preference.from_dict(
        tomllib.loads("""
        features.tempo = { quality.between = [90, inf], diversity = 0, weight = 0 }
        features.released.quality.between = [1970-01-01, 1979-12-31T12:00:00]
        rules = [{ where.id = 9007199254740993, max = 0 }]
        """)
    )
    opened = studio(songs, given)
    as_javascript_holds_it = json.loads(opened.post("start").text, parse_int=float)
    preference = as_javascript_holds_it["answer"]["steering"]["preference"]
    assert ddpref.Preference.from_dict(exported(opened, preference=preference, k=3)) == given


def test_stand_ins_are_the_best_swaps_even_for_a_pin(studio, songs, taste):
    opened, table = studio(songs), ddpref.read(songs)
    taste["rules"] = []
    leaving, *rest = picked(opened, preference=taste, k=3)
    others = set(range(table.height)) - {leaving, *rest}
    values = {row: ddpref.score(taste, table, [row, *rest]).value for row in others}
    best, *next_best = sorted(values, key=values.get, reverse=True)
    steering = {"preference": taste, "k": 3, "pins": [leaving], "bans": [best]}
    found = opened.ask("stand_ins", steering=steering, rows=[leaving, *rest], row=leaving)
    assert [values[one["row"]] for one in found] == pytest.approx(
        [values[r] for r in next_best[:5]]
    )


def test_a_conflict_names_pins_as_pins(studio, songs, taste):
    artists = pl.read_csv(songs)["artist"]
    pins = (artists == artists[0]).arg_true().to_list()[:2]
    refusal = studio(songs).refusal("select", steering={"preference": taste, "k": 5, "pins": pins})
    assert refusal["conflict"] == ["at most 1 per artist", "your pins"]
    assert refusal["relaxations"] == [
        'a maximum of 2 in "at most 1 per artist"',
        "lift some of your pins",
    ]


@pytest.mark.parametrize(
    ("change", "words"),
    [({"k": 0}, ">= 1"), ({"k": 10**6}, "<= 1000"), ({"alpha": 2}, "alpha"), ({"bans": [-1]}, "-1"),
     ({"pins": [1, 2, 3, 4]}, "4 items are pinned"), ({"preference": HIGH}, "no column 'x'")],
)  # fmt: skip
def test_bad_steering_gets_a_message(studio, songs, taste, change, words):
    steering = {"preference": taste, "k": 3} | change
    assert words in studio(songs).refusal("select", steering=steering)["message"]


def test_the_picks_are_marked_on_each_kind_of_editor(studio, tmp_path):
    pool = {
        "x": [3, None, 1],
        "hour": [25, 2, 3],
        "live": ["yes", "no", "no"],
        "tags": ["a;b", "b", "c"],
    }
    varied = {"x": {}, "hour": {"period": 24}, "live": {}, "tags": {}}
    steering = {"preference": {"features": varied}, "k": 2, "pins": [0, 1]}
    found = studio(pool, examples=tmp_path / "e.csv").ask("select", steering=steering)
    marks = {one["name"]: one["picks"] for one in found["features"]}
    assert marks == {"x": [3], "hour": [1, 2], "live": ["true", "false"], "tags": ["a", "b", "b"]}


def test_images_have_a_default_and_a_contact_sheet(studio, photos):
    opened = studio(photos, k=3)
    steering = opened.ask("start")["steering"]
    assert picked(opened, **steering) == ddpref.select(None, photos, 3).indices
    assert opened.ask("export", steering=steering, format="jpg").startswith(b"\xff\xd8")
    opened.refusal("export", steering=steering, format="m3u8")


def test_warnings_go_to_the_page_and_not_the_terminal(studio, tmp_path, caplog):
    opened = studio({"x": [1, None, 3.5]}, examples=tmp_path / "e.csv")
    assert "1 in x" in opened.post("select", steering={"preference": HIGH, "k": 2}).json["notes"][0]
    assert "Unknown" not in caplog.text


@pytest.mark.parametrize(
    ("cells", "feature"),
    [
        (np.linspace(-3e-7, 9e-7, 60), {"quality": "low"}),
        (1e12 + np.arange(60), {"quality": {"near": 1e12 + 20, "within": 9}}),
        (np.arange(60) * 10, {"quality": {"between": [70, 350]}}),
        (np.arange(60) % 2, {"quality": "high"}),
        (np.arange(60) % 24, {"quality": {"near": 23, "within": 4}, "period": 24}),
        ([f"{n * 2.5}%" for n in range(60)], {"quality": {"near": 50, "within": 30}}),
        (np.full(60, 7), {"quality": 0.5}),
        ([f"{2 + n // 20}:{n:02}" for n in range(60)], {"quality": "high"}),
        ([f"{1960 + n}-03-01" for n in range(60)], {"quality": "high"}),
        ([f"2024-{1 + n // 10:02}-1{n % 10}" for n in range(60)], {"quality": "low"}),
        ([f"2024-03-01 10:{n:02}:00" for n in range(60)], {"quality": "low"}),
    ],
)
def test_a_curve_as_drawn_states_the_quality_that_it_was_drawn_from(
    studio, tmp_path, cells, feature
):
    table = ddpref.read({"x": cells})
    stated = {"features": {"x": feature}}
    opened = studio(table, examples=tmp_path / "e.csv")
    (view,) = opened.ask("features", steering={"preference": stated, "k": 1})
    points = [[point["value"], point["quality"]] for point in view["curve"]["points"]]
    drawn = {"features": {"x": feature | {"quality": {"points": points}}}}
    for row in range(0, 60, 7):
        wanted = ddpref.score(stated, table, [row]).depth
        assert ddpref.score(drawn, table, [row]).depth == pytest.approx(wanted, abs=0.04)
    labels = [point["label"] for point in view["curve"]["points"] if point["label"]]
    assert 2 <= len(labels) == len(set(labels)) <= 14
