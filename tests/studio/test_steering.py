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


def rule(opened, new, old=None):
    return opened.ask("rule", old=old, new=new)


def run(opened):
    """The rows that the exported file and command give."""
    offer = opened.ask("exports", marks=True)
    Path(offer["preference"]["file"]).write_bytes(opened.ask("export", format="toml", marks=True))
    command = [sys.executable, "-m", *shlex.split(offer["select"]), "--json"]
    return json.loads(subprocess.check_output(command))["indices"]


def test_the_exported_file_carries_pins_and_bans(studio, songs, taste):
    opened = studio(songs, taste, k=6)
    first = opened.picked()
    opened.ask("ban", rows=first[:2], on=True)
    opened.ask("pin", row=0, on=True)
    for rows in (opened.picked(), ddpref.select(opened.preference(True), songs, 6).indices):
        assert 0 in rows and not set(first[:2]) & set(rows)
    assert opened.preference(marks=False) == taste


def test_a_pin_a_ban_or_a_swap_leaves_the_rest_of_the_set(studio, songs, taste):
    opened = studio(songs, taste)
    for alpha in (0.2, 0.5, 0.9):
        opened.ask("alpha", alpha=alpha)
        first = opened.picked()
        for row in first[5:8]:
            opened.ask("pin", row=row, on=True)
            assert opened.picked() == first
    opened.ask("ban", rows=[first[0]], on=True)
    second = opened.picked()
    assert set(first) - set(second) == {first[0]}
    by = opened.ask("stand_ins", row=second[0])[2]["row"]
    opened.ask("swap", row=second[0], by=by)
    assert set(opened.picked()) == {by, *second[1:]}
    assert run(opened) == opened.picked()


def test_a_ban_holds_for_every_copy_of_the_item(studio):
    opened = studio({"id": [*"abcdefghijj"], "x": np.arange(11) / 4}, HIGH, k=2)
    opened.ask("ban", rows=[10], on=True)
    assert opened.picked() == [8, 7]


@pytest.mark.parametrize("ids", [None, [*"abcdefghi", None, "k"]])
def test_the_command_carries_what_no_id_can(studio, tmp_path, ids):
    pool = pl.DataFrame({"x": np.arange(11) / 4} | ({"id": ids} if ids else {}))
    pool.write_csv(tmp_path / "p.csv")
    opened = studio(tmp_path / "p.csv", HIGH, k=3)
    opened.ask("ban", rows=[9], on=True)
    opened.ask("pin", row=0, on=True)
    assert opened.picked() == [10, 8, 0]
    assert opened.preference(marks=True) == {"format": 1, "alpha": 0.5} | HIGH
    command = opened.ask("exports", marks=True)["select"]
    assert command.endswith("-k 3 --include-rows 0 --exclude-rows 9")


def test_the_command_runs_as_it_is_shown(studio):
    pl.DataFrame({"x": np.arange(9) / 4}).write_csv(pool := Path("-my $(pool)'s.csv"))
    opened = studio(pool, HIGH, k=3)
    opened.ask("ban", rows=[7, 8], on=True)
    for row in (0, 2):
        opened.ask("pin", row=row, on=True)
    assert run(opened) == opened.picked() == [6, 2, 0]


@pytest.mark.parametrize("alpha", [0, 0.2, 0.9, 1])
def test_alpha_moves_as_it_does_in_the_library(studio, songs, taste, alpha):
    taste["features"]["released"]["alpha"] = 0.8
    opened = studio(songs, taste, k=5)
    opened.ask("alpha", alpha=alpha)
    assert opened.picked() == ddpref.select(taste, songs, 5, alpha=alpha).indices
    assert opened.preference()["alpha"] == alpha


def test_values_that_json_lacks_come_back_unchanged(studio, songs):
    given = ddpref.Preference.from_dict(
        tomllib.loads("""
        features.tempo = { quality.between = [90, inf], diversity = 0, weight = 0 }
        features.released.quality.between = [1970-01-01, 1979-12-31T12:00:00]
        rules = [{ where.id = 9007199254740993, max = 0 }]
        """)
    )
    opened = studio(songs, given)
    as_javascript_holds_it = json.loads(opened.post("view").text, parse_int=float)
    for card in as_javascript_holds_it["features"]:
        opened.ask("edit_feature", name=card["name"], keys=card["settings"])
    assert ddpref.Preference.from_dict(studio(songs).preference()) == given
    assert rule(opened, None, as_javascript_holds_it["rules"][0]["rule"])["rules"] == []


def test_stand_ins_are_the_best_swaps_even_for_a_pin(studio, songs, taste):
    taste["rules"] = []
    opened, table = studio(songs, taste, k=3), ddpref.read(songs)
    leaving, *rest = opened.picked()
    others = set(range(table.height)) - {leaving, *rest}
    values = {row: ddpref.score(taste, table, [row, *rest]).value for row in others}
    best, *next_best = sorted(values, key=values.get, reverse=True)
    opened.ask("ban", rows=[best], on=True)
    opened.ask("pin", row=leaving, on=True)
    assert [values[one["row"]] for one in opened.ask("stand_ins", row=leaving)] == pytest.approx(
        [values[row] for row in next_best[:5]]
    )


@pytest.mark.parametrize(
    ("action", "body", "words"),
    [
        ("size", {"k": 0, "sets": 1}, ">= 1"),
        ("size", {"k": 10**6, "sets": 1}, "<= 1000"),
        ("alpha", {"alpha": 2}, "alpha"),
        ("ban", {"rows": [-1], "on": True}, "-1"),
        ("add_feature", {"name": "x"}, "no column 'x'"),
        ("edit_feature", {"name": "tempo", "keys": {"diversity": 2}}, "diversity"),
        ("add_aim", {"kind": "arc", "column": "tempo", "setting": [2]}, "heights"),
        ("add_pair", {"names": ["s001", "s001"], "affinity": 1}, "two different"),
        ("add_pair", {"names": ["s001", "Nothing"], "affinity": 1}, "'Nothing'"),
    ],
)
def test_a_bad_action_gets_a_message_and_changes_nothing(studio, songs, taste, action, body, words):
    opened = studio(songs, taste)
    before = opened.view
    assert words in opened.refusal(action, **body)
    assert opened.view == before


def test_an_edit_is_not_muted_by_the_features_own_alpha(studio, songs):
    opened = studio(songs, {"features": {"tempo": {"diversity": 1, "alpha": 1}}}, k=1)
    opened.ask("edit_feature", name="tempo", keys={"quality": "high"})
    assert opened.picked() == [pl.read_csv(songs)["tempo"].arg_max()]


def test_a_wish_counts_beside_what_was_learned(studio, songs):
    tempo = pl.read_csv(songs)["tempo"]
    opened = studio(songs)
    opened.teach(tempo.arg_sort()[:6].to_list(), tempo.arg_sort()[6:12].to_list())
    before = tempo[opened.picked()].mean()
    opened.ask("edit_feature", name="tempo", keys={"quality": "high"})
    assert tempo[opened.picked()].mean() > before + 20


def test_a_pair_brings_its_partner_in_or_keeps_it_out(studio, songs, taste):
    opened, pool = studio(songs, taste), pl.read_csv(songs)
    first = opened.picked()
    one = first[0]
    other = next(
        row for row, name in enumerate(pool["artist"]) if name not in pool["artist"][first]
    )
    opened.ask("pin", row=one, on=True)
    view = opened.ask("add_pair", names=[pool["title"][one], pool["id"][other]], affinity=1)
    assert other in opened.picked()
    assert view["pairs"][0]["names"][1] == f"{pool['title'][other]} – {pool['artist'][other]}"
    opened.ask("add_pair", names=[pool["id"][other], pool["id"][one]], affinity=-1)
    assert other not in opened.picked()
    assert len(opened.view["pairs"]) == 1


@pytest.mark.parametrize(
    ("kind", "column", "setting", "written"),
    [
        ("maximize", "tempo", 1, {"maximize": "tempo"}),
        ("minimize", "length", 1, {"minimize": "length"}),
        ("represent", "all", 1, {"represent": "all"}),
        ("smooth", "tempo", 1, {"order": {"smooth": ["tempo"]}}),
        ("space", "artist", 1, {"order": {"space": ["artist"]}}),
        ("arc", "energy", [0, 1], {"order": {"arc": {"energy": [0, 1]}}}),
    ],
)
def test_an_aim_gives_the_set_of_the_library(studio, songs, kind, column, setting, written):
    opened = studio(songs, start := {"features": {"acousticness": {"quality": "high"}}})
    before = opened.picked()
    opened.ask("add_aim", kind=kind, column=column, setting=setting)
    assert opened.preference() == {"format": 1, "alpha": 0.5} | start | written
    assert opened.picked() == ddpref.select(start | written, songs, 10).indices != before
    opened.ask("aim", kind=kind, column=column, setting=None)
    assert opened.picked() == before


def test_hand_edits_outlast_a_lesson_until_they_are_reset(studio, songs):
    opened = studio(songs)
    opened.teach([0, 1, 2, 3])
    name = opened.view["features"][0]["name"]
    opened.ask("edit_feature", name=name, keys={"weight": 2.5})
    opened.teach([0, 1, 2, 4])
    assert opened.preference()["features"][name]["weight"] == 2.5
    opened.ask("reset_feature", name=name)
    assert opened.preference() == ddpref.learn("songs.examples.csv", pool=songs).to_dict()


def test_the_picks_are_marked_on_each_kind_of_editor(studio):
    pool = {
        "x": [3, None, 1],
        "hour": [25, 2, 3],
        "live": ["yes", "no", "no"],
        "tags": ["a;b", "b", "c"],
    }
    varied = {"x": {}, "hour": {"period": 24}, "live": {}, "tags": {}}
    view = studio(pool, {"features": varied}, k=2).ask("ban", rows=[2], on=True)
    marks = {one["name"]: one["picks"] for one in view["features"]}
    assert marks == {"x": [3], "hour": [1, 2], "live": ["true", "false"], "tags": ["a", "b", "b"]}


def test_images_have_a_default_and_a_contact_sheet(studio, photos):
    opened = studio(photos, k=3)
    assert opened.picked() == ddpref.select(None, photos, 3).indices
    assert opened.ask("export", format="jpg", marks=True).startswith(b"\xff\xd8")
    opened.refusal("export", format="m3u8", marks=True)


def test_warnings_go_to_the_page_and_not_the_terminal(studio, caplog):
    assert "1 in x" in studio({"x": [1, None, 3.5]}, HIGH, k=2).view["notes"][0]
    assert "Unknown" not in caplog.text


def test_milliseconds_are_drawn_and_listed_as_on_a_clock(studio):
    pool = {
        "title": [f"Song {n}" for n in range(60)],
        "Length (ms)": 120_000 + np.arange(60) * 3000,
    }
    view = studio(pool).ask("add_feature", name="Length (ms)")
    labels = [point["label"] for point in view["features"][0]["curve"]["points"]]
    assert (labels[0], labels[-1]) == ("2:00", "4:57")
    assert view["sets"][0][0]["facts"] == [["Length (ms)", "4:57"]]


@pytest.mark.parametrize(
    ("cells", "feature"),
    [
        (np.linspace(-3e-7, 9e-7, 60), {"quality": "low"}),
        (1e12 + np.arange(60), {"quality": {"near": 1e12 + 20, "within": 9}}),
        (np.arange(60) * 10, {"quality": {"between": [70, 350]}}),
        (np.arange(60) % 2, {"quality": "high"}),
        (np.arange(60) % 24, {"quality": {"near": 23, "within": 4}, "period": 24}),
        ([f"{n * 2.5}%" for n in range(60)], {"quality": {"near": 50, "within": 30}}),
        ([f"{120_000 + n * 3000} ms" for n in range(60)], {"quality": "high", "unit": "ms"}),
        ([f"{n * 50} g" for n in range(60)], {"quality": {"near": 1, "within": 1}, "unit": "kg"}),
        (np.full(60, 7), {"quality": 0.5}),
        ([f"{2 + n // 20}:{n:02}" for n in range(60)], {"quality": "high"}),
        ([f"{1960 + n}-03-01" for n in range(60)], {"quality": "high"}),
        ([f"2024-{1 + n // 10:02}-1{n % 10}" for n in range(60)], {"quality": "low"}),
        ([f"2024-03-01 10:{n:02}:00" for n in range(60)], {"quality": "low"}),
    ],
)
def test_a_curve_as_drawn_states_the_quality_that_it_was_drawn_from(studio, cells, feature):
    table = ddpref.read({"x": cells})
    stated = {"features": {"x": feature}}
    (view,) = studio(table, stated, k=1).view["features"]
    points = [[point["value"], point["quality"]] for point in view["curve"]["points"]]
    drawn = {"features": {"x": feature | {"quality": {"points": points}}}}
    for row in range(0, 60, 7):
        wanted = ddpref.score(stated, table, [row]).depth
        assert ddpref.score(drawn, table, [row]).depth == pytest.approx(wanted, abs=0.04)
    labels = [point["label"] for point in view["curve"]["points"] if point["label"]]
    assert 2 <= len(labels) == len(set(labels)) <= 14


def test_a_taught_preference_keeps_the_size_of_pool_that_it_was_fitted_in(studio, songs):
    opened = studio(songs)
    by_tempo = pl.read_csv(songs)["tempo"].arg_sort().to_list()
    opened.teach(*(by_tempo[start : start + 24 : 3] for start in range(0, 140, 28)))
    assert opened.preference()["pool_size"] == 25 * 8  # more than the pool, so yet to apply
