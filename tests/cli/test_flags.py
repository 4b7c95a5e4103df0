"""A preference and an order in flags."""

import csv
import io
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import ddpref

ORDER = "--smooth tempo --arc energy=0.2,1,0.4 --space artist"


@pytest.mark.parametrize(
    ("flags", "features"),
    [
        (
            "--high protein --low fat --vary group --alike calories",
            {
                "protein": {"quality": "high"},
                "fat": {"quality": "low"},
                "group": {"diversity": 1},
                "calories": {"diversity": 0},
            },
        ),
        (
            "--high Protein,fat --vary protein",
            {"protein": {"quality": "high", "diversity": 1}, "fat": {"quality": "high"}},
        ),
        (
            "--near calories=400 --near meal=lunch --between fat=..12",
            {
                "calories": {"quality": {"near": 400}},
                "meal": {"quality": {"values": {"lunch": 1}}},
                "fat": {"quality": {"between": [-np.inf, 12]}},
            },
        ),
    ],
)
def test_flags_are_the_same_preference_as_a_file(cli, flags, features):
    ran = cli(f"select foods.csv {flags} -k 10 --json --save saved.toml")
    assert ran.json["indices"] == ddpref.select({"features": features}, "foods.csv", 10).indices
    assert ddpref.load("saved.toml") == ddpref.Preference.from_dict({"features": features})


def test_values_are_spelled_as_their_columns_spell_them(cli):
    ran = cli("select songs.csv --between released=1990..1999 --between length=..4:00 -k 3 --json")
    assert all(day.startswith("199") for day in ran.column("released"))
    assert max(ran.column("length")) <= "4:00"


def test_a_flag_adds_to_a_file_as_a_line_in_it_would(songs):
    added = songs("--high acousticness --low energy -k 6 --json").json
    text = Path("taste.toml").read_text().replace('"high"', '"low"')
    Path("taste.toml").write_text(f'{text}\n[features.acousticness]\nquality = "high"\n')
    written = songs("-k 6 --json").json
    assert added["indices"] == written["indices"]
    assert added["value"] == pytest.approx(written["value"])


@pytest.mark.parametrize(("flag", "sign"), [("--high", 1), ("--low", -1), ("--maximize", 1)])
def test_like_this_but_faster_moves_the_picks_and_keeps_the_likeness(cli, flag, sign):
    line = "select songs.csv --like evening.csv -k 6 --json"
    plain, moved, alone = (
        cli(line),
        cli(f"{line} {flag} tempo"),
        cli(f"select songs.csv -k 6 --json {flag} tempo"),
    )
    assert sign * (np.mean(moved.column("tempo")) - np.mean(plain.column("tempo"))) > 5
    if sign > 0:  # the fastest songs are far from acoustic, and the examples are very much so
        assert np.mean(moved.column("acousticness")) > np.mean(alone.column("acousticness")) + 0.2


def test_what_is_saved_gives_the_same_picks_in_the_same_order(cli):
    line = "select songs.csv -k 8 --json"
    flags = f"--like morning.csv --low length --cap artist=2 {ORDER} --save run.toml"
    first = cli(f"{line} {flags}").json
    assert cli(f"{line} --pref run.toml --exclude morning.csv").json == first
    moved = cli(f"{line} {flags} --alpha 0.9").json["indices"]
    assert cli(f"{line} --pref run.toml --exclude morning.csv").json["indices"] == moved
    assert moved != first["indices"]


def test_order_flags_add_to_the_files_order(songs):
    with Path("taste.toml").open("a") as file:
        file.write('\n[order]\nsmooth = ["tempo"]\n')
    songs("-k 4 --space genres --save both.toml")
    order = ddpref.load("both.toml").order
    assert (order.smooth, order.space) == (("tempo",), ("genres",))


def test_every_output_follows_the_order(cli):
    line = f"select songs.csv --like morning.csv --budget length=1h {ORDER}"
    ran = cli(f"{line} --json -o run.txt --report run.html")
    ids, energy = ran.column("id"), ran.column("energy")
    assert 0.25 < np.argmax(energy) / len(ids) < 0.75
    assert all(a != b for a, b in pairwise(ran.column("artist")))
    assert Path("run.txt").read_text().splitlines() == ids
    assert [row["id"] for row in csv.DictReader(io.StringIO(cli(f"{line} -o -").out))] == ids
    assert [shown.split()[1] for shown in cli(line).out.splitlines()[1:]] == ids


@pytest.mark.parametrize(
    "cells",
    [
        'id,x\n007,3\n"a,b",2\n=1+1,1\nd,0\n',
        "title,artist,x\nGo,Ann,3\nGo,Bo,2\nGo,Cy,1\nGo,Di,0\n",
    ],
)
def test_a_list_of_picks_is_read_back(cli, cells):
    Path("pool.csv").write_text(cells)
    assert cli("select pool.csv --high x -k 3 -o picks.txt").status == 0
    assert cli("select pool.csv --high x -k 1 --exclude picks.txt --json").column("x") == [0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_list_may_be_saved_by_any_editor(cli, encoding):
    Path("pool.csv").write_text("name,x\nÉva,3\nBo,2\nCy,1\n", "utf-8")
    Path("gone.txt").write_bytes("Éva \r\n\r\nBo\r\n".encode(encoding))
    assert cli("select pool.csv --high x -k 1 --exclude gone.txt --json").column("name") == ["Cy"]


def test_an_id_that_is_a_feature_too_is_shown_once(cli):
    assert cli("select songs.csv --near id=s007 -k 1").out.split().count("s007") == 1


def test_a_sample_looks_like_its_pool(cli):
    ran = cli("select questions.csv --represent all -k 15 --json")
    assert set(Counter(ran.column("topic")).values()) == {5}


def test_a_score_says_in_words_that_a_set_is_like_its_pool(cli):
    assert "being like the pool" in cli("score songs.csv s001 s002 --represent all").out


def test_a_basket_is_completed_from_order_lines(cli):
    ran = cli("select groceries.csv --like orders.csv --include flour -k 4 --json")
    assert set(ran.column("item")) < {"flour", "sugar", "eggs", "butter", "baking powder", "milk"}


def test_a_typed_exclusion_must_match_and_a_listed_one_need_not(songs):
    typed = songs("-k 2 --exclude 'Blue Umbrela'")
    assert typed.status == 1 and "Did you mean 'Blue Umbrella" in typed.err
    Path("gone.txt").write_text("s999\n")
    assert songs("-k 2 --exclude gone.txt").status == 0


def test_copies_are_picked_only_when_allowed(cli):
    Path("pool.csv").write_text(
        "id,title,artist,x\na,Go,Ann,3\nb,Go,Ann,3\nc,Stay,Bo,2\nd,Up,Cy,1\n"
    )
    line = "select pool.csv --high x -k 2 --json"
    assert cli(line).column("title") == ["Go", "Stay"]
    assert cli(f"{line} --copies").column("title") == ["Go", "Go"]
    assert cli(f"{line} --exclude a").column("id") == ["c", "d"]
    assert cli(f"{line} --exclude a --copies").column("id") == ["b", "c"]


def test_a_join_takes_named_keys(cli):
    Path("plays.csv").write_text("song,plays\ns007,90\ns003,40\ns001,2\n")
    ran = cli("select songs.csv --join plays.csv --join-on id=song --maximize plays -k 2 --json")
    assert ran.column("id") == ["s007", "s003"]


def test_an_hour_for_a_runner(cli, data):
    folder = data / "exportify"
    ran = cli(
        f"select {folder}/liked_songs.csv --like {folder}/running_playlist.csv --json "
        "--budget 'Duration (ms)=1h' --arc energy=0.2,1,0.4 --smooth tempo --space 'Artist Name(s)'"
    )
    assert 58 < sum(ran.column("Duration (ms)")) / 60_000 <= 60
    start, middle, end = map(np.mean, np.array_split(ran.column("Energy"), 3))
    assert start < middle > end
    tempo = np.array(ran.column("Tempo"))
    assert np.abs(np.diff(tempo)).mean() < 0.65 * np.abs(tempo[:, None] - tempo).mean()
    artists = [set(cell.split(";")) for cell in ran.column("Artist Name(s)")]
    assert not any(a & b for a, b in pairwise(artists))


EUROPEAN = "dish;price;kcal;grams\nsoup;3,50;1.200;5\nsalad;1,25;350;7\nroast;14,00;2.100;9\n"


@pytest.mark.parametrize(
    ("flags", "dish"),
    [
        ("--low price --budget kcal=2.000..", "roast"),
        ("--low price --mean kcal=1.000..", "soup"),
        ("--high price --budget price=1,300", "salad"),
        ("--near kcal=1.100", "soup"),
        ("--between kcal=2.000..3.000", "roast"),
    ],
)
def test_a_typed_number_is_spelled_as_its_column_is(cli, here, flags, dish):
    (here / "eu.csv").write_text(EUROPEAN)
    assert cli(f"select eu.csv -k 1 {flags} --json").column("dish") == [dish]


def test_a_typed_number_that_its_column_does_not_settle_is_refused(cli, here):
    (here / "eu.csv").write_text(EUROPEAN)
    assert "--decimal" in cli("select eu.csv -k 1 --budget grams=2.000").err


def test_a_percentage_that_can_be_no_share_is_a_value(cli, here):
    (here / "s.csv").write_text("name,gain,yield\na,9,15%\nb,8,12%\nc,5,4%\nd,2,3%\n")
    for rule in ("--budget yield=20%", "--distance yield=10%"):
        ran = cli(f"select s.csv --maximize gain -k 2 {rule} --json")
        assert sorted(ran.column("name")) == ["a", "c"]
    for rule in ("--budget gain=20%", "--distance gain=10%"):
        assert "does not hold percentages" in cli(f"select s.csv --high gain -k 2 {rule}").err


@pytest.mark.parametrize("heavy", [1, 4])
def test_mixed_units_are_named_as_the_cause(cli, here, heavy):
    (here / "lab.csv").write_text("id,weight\n" + "a,70 kg\n" * 4 + "b,154 lb\n" * heavy)
    assert "Convert the column to one unit" in cli("select lab.csv --high weight -k 2").err


def test_the_whole_pool_is_not_said_to_be_drawn(cli, here):
    (here / "dj.csv").write_text("title,bpm\na,120\nb,130\nc,125\n")
    assert "at random" not in cli("select dj.csv --smooth bpm -k 3").err
    assert "at random" in cli("select dj.csv --smooth bpm -k 2").err


@pytest.mark.parametrize(
    "flags",
    [
        "--vary zip --kind zip=category",
        "--high gain --cap role=1 --kind role=category",
        "--cap role=1 --kind role=category",
        "--maximize gain --cap role=1 --kind role=category",
    ],
)
def test_a_saved_preference_keeps_the_declared_kinds(cli, here, flags):
    (here / "p.csv").write_text("zip,role,gain\n10,A/B,9\n11,A,8\n12,B,7\n90,C,2\n90,D,1\n")
    first = cli(f"select p.csv -k 3 {flags} --save p.toml --json").json
    again = cli("select p.csv -k 3 --pref p.toml --json").json
    assert (again["indices"], again["value"]) == (first["indices"], first["value"])


def test_a_wrapped_code_names_its_item(cli, here):
    rows = [f'{71 + 3 * n},Book {c},="0{n}4203",{9 - n}' for n, c in enumerate("ABC")]
    (here / "b.csv").write_text("\n".join(["Book Id,Title,ISBN,score", *rows]))
    ran = cli("select b.csv --high score -k 1 --exclude 004203 --json")
    assert ran.column("Title") == ["Book B"]
