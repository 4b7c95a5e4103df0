"""Cells and files as other programs export them, each through the job that it was saved for."""

import json
import shlex
from pathlib import Path

import pytest

import ddpref
from ddpref import InputError, tables
from ddpref.cli import run
from ddpref.columns.stated import Stated

CASES = Path(__file__).parent / "cases"


@pytest.fixture
def select(monkeypatch, capsys):
    def select(case, flags, column, pool="p.csv"):
        monkeypatch.chdir(CASES / case)
        taste = "--pref t.toml" if Path("t.toml").exists() else ""
        status = run(shlex.split(f"select {pool} {taste} {flags} --json"))
        out, err = capsys.readouterr()
        return err if status else sorted(row[column] for row in json.loads(out)["rows"])

    return select


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "a.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return tables.read(tmp_path / "a.csv", **options)

    return read


def test_a_quota_counts_each_position_of_a_player(select):
    quotas = "--quota Position=PG:1 --quota Position=SF:1 --quota Position=C:1"
    assert select("slash", f"-k 3 {quotas}", "Points") == [45, 48, 50]


def test_a_cap_counts_each_artist_of_a_credit(select):
    artists = select("credits", "-k 4 --cap artist=1", "artist")
    assert sum("Mira Voss" in artist for artist in artists) == 1


@pytest.mark.parametrize(
    ("name", "cells", "first"),
    [
        ("artist", ["AC/DC", "Ann / Bo", "Ann", "Bo"], ["AC/DC"]),
        ("artist", ["Simon & Garfunkel", "Ann & Bo", "Ann", "Bo"], ["Simon & Garfunkel"]),
        ("artist", ["Ann (feat. Bo)", "Cy"], ["Ann", "Bo"]),
        ("artist", ["Ann x Bo ft. Cy", "ann", "Bo"], ["Ann", "Bo", "Cy"]),
        ("artist", ["Ann, Bo", "Ann", "Bo"], ["Ann", "Bo"]),
        ("artist", ["Ann & The Owls", "Ann", "Bo & Ann", "Bo"], ["Ann & The Owls", "Ann"]),
        ("Interpret", ["Ann feat. Bo", "Ann", "Bo"], ["Ann", "Bo"]),
        ("role", ["RB/FLEX", "WR/FLEX", "RB", "WR"], ["RB", "FLEX"]),
        ("type", ["Bug/Poison", "Grass/Poison", "Bug/Flying", "Grass"], ["Bug", "Poison"]),
        ("unit", ["km/h", "m/h", "kg"], ["km/h"]),
        ("allergens", ["NUTS; egg", "nuts", "milk", "Soy, milk", "none"], ["NUTS", "egg"]),
        ("allergens", ["Soy, milk", "nuts", "milk", "NUTS; egg", "none"], ["Soy", "milk"]),
        ("uses", ["Butter, salted;egg", "egg;milk", "Rice, wild"], ["Butter, salted", "egg"]),
        ("players", ["2,3,4", "2", "3,4"], ["2", "3", "4"]),
        ("genre", ["Rock & Roll", "Rock", "Jazz"], ["Rock & Roll"]),
        ("aisle", ["Home & Garden", "Home & Kitchen", "Toys"], ["Home & Garden"]),
        ("title", ["Rain (feat. Bo)", "Sun (feat. Bo)", "Snow"], ["Rain (feat. Bo)"]),
        ("size", ["1/2 cup", "1/4 cup", "2 cup", "4 cup", "a bowl"], ["1/2 cup"]),
    ],
)
def test_parts_that_occur_alone_are_tags(name, cells, first):
    assert tables.read({name: cells}).tags(name)[0].to_list() == first


def test_a_part_may_occur_alone_outside_the_sample():
    cells = ["Ann & Bo", *["Cy"] * 40_000]
    cells[2000:2002] = ["Ann", "Bo"]
    assert tables.read({"artist": cells}).take([0]).tags("artist")[0].to_list() == ["Ann", "Bo"]


@pytest.mark.parametrize("mark", ["/", " / ", " + ", " & ", "\n", ", ", " feat. "])
def test_declared_tags_part_at_whatever_the_column_uses(mark):
    table = tables.read({"x": [f"ab{mark}cd", f"ef{mark}gh", "ij"]}, kinds={"x": "tags"})
    assert table.tags("x").to_list() == [["ab", "cd"], ["ef", "gh"], ["ij"]]


def test_codes_are_categories(select):
    assert select("codes", "-k 4 --quota MODEL=GPC:2", "MODEL") == ["3PL", "3PL", "GPC", "GPC"]
    kinds = {"232223.jpg": "category", "4WD": "category", "16GB": "number", "120bpm": "number"}
    assert {cell: tables.read({"x": [cell, f"1{cell}"]}).kind("x") for cell in kinds} == kinds


@pytest.mark.parametrize("kind", ["", '--kind "Track Duration (ms)=duration"'])
@pytest.mark.parametrize("budget", ["Track Duration (ms)=20:00", "track duration=20 min"])
def test_a_header_gives_the_unit(select, budget, kind):
    lengths = select("unit-in-header", f'--budget "{budget}" {kind}', "Track Duration (ms)")
    assert 19 * 60_000 < sum(map(int, lengths)) <= 20 * 60_000


def test_which_headers_give_a_unit():
    symbols = {
        "Runtime (mins)": "min",
        "duration_ms": "ms",
        "length_min": "min",
        "Time(s)": "s",
        "Weight [kg]": "kg",
        "Price in EUR": "€",
        "Fat (%)": "percent",
        "price_min": None,
        "Goal(s)": None,
        "Score (final)": None,
    }
    table = tables.read({name: [1.0] for name in symbols})
    assert {name: table.unit(name).symbol for name in symbols} == symbols


def test_hours_or_minutes_is_asked_and_the_advice_works(select):
    message = select("hours", "--budget length=4h", "film")
    assert "1:45 may be hours and minutes" in message
    assert '"4:00" if they are hours' in message
    assert len(select("hours", "--budget length=4:00", "film")) == 2
    pool = {"length (h:mm)": ["1:45", "2:10", "1:30"], "q": [1, 2, 3]}
    for most in ("4h", "4:00", 4):
        rules = [{"sum": "length", "max": most}]
        assert ddpref.select({"maximize": "q"}, pool, rules=rules).indices == [2, 1]


def test_hours_of_songs_are_in_no_doubt():
    songs = tables.read({"length": ["3:45", "4:10", "2:55"] * 40})
    assert Stated("length", "duration", songs, None).values(["4h"], "max") == [4 * 3600]


def test_stars_are_counted(select):
    assert select("stars", "-k 2", "Rating", pool="p.txt") == ["*****"] * 2
    assert tables.read({"x": ["★★★☆☆", "★★½", "☆☆☆☆☆"]}).numbers("x").tolist() == [3, 2.5, 0]


def test_songs_called_sum_and_infinity_are_items():
    assert tables.read(CASES / "sum-title/p.csv").height == 3


@pytest.mark.parametrize(
    ("file", "height", "columns"),
    [
        ("two-tables/list.csv", 6, "Position Name Year URL Description"),
        ("table-in-corner/p.csv", 12, "Position Name ID Salary Points"),
        ("sections/town.pb", 12, "project_id name cost votes"),
        ("margin-note/p.csv", 10, "Name Rarity Price column 4"),
        ("leading-quote/p.txt", 8, "Name Artist Time Year"),
        ("xml-library/lib.xml", 3, "Name Year"),
    ],
)
def test_the_table_is_found_in_its_file(file, height, columns):
    table = tables.read(CASES / file)
    assert (table.height, " ".join(table.columns)) == (height, columns)
    assert table.labels("name")[0] == "River North"


def test_quotes_that_enclose_no_cell_are_text():
    assert tables.read(CASES / "leading-quote/p.txt").labels("Name")[3] == '"Ember" (Live)'


@pytest.mark.parametrize("rows", [5, 100])
def test_the_user_picks_one_of_several_tables(read, rows):
    body = "".join(f"p{n},{n},{n * 2}\n" for n in range(rows))
    text = f"Fruit\nname,cost,mass\n{body}Sales\nshop,sold,kept\n{body}"
    with pytest.raises(InputError, match=r"--sheet NUMBER: 1 .*name, cost.* 2 Sales .*shop, sold"):
        read(text)
    for sheet, first in ((1, "name"), ("fruit", "name"), (2, "shop"), ("sales", "shop")):
        table = read(text, sheet=sheet)
        assert (table.columns[0], table.height) == (first, rows)


def test_a_summary_below_the_table_is_skipped(read):
    body = "".join(f"p{n},{n}\n" for n in range(8))
    assert read(f"name,cost\n{body}\nfigure,value,of\nlargest,7,8\n").height == 8


@pytest.mark.parametrize(
    ("last", "height"),
    [("Account Total,--,$990", 3), ("Colgate Total,--,$25", 4), ("Total Recall,--,$990", 4)],
)
def test_a_named_total_at_the_end_need_not_add_up(read, last, height):
    assert read(f"name,count,value\nA,1,$30\nB,5,$20\nC,2,$70\n{last}\n").height == height


@pytest.mark.parametrize(
    ("file", "first", "height", "note"),
    [
        ("a.txt", "Ann", 4, "has no header"),
        ("a.txt", "Names", 3, ""),
        ("a.txt", "guest", 3, ""),
        ("a.txt", "Student", 3, ""),
        ("a.csv", "Ann", 3, "took 'Ann' for the header"),
    ],
)
def test_a_list_of_names_loses_none_silently(tmp_path, caplog, file, first, height, note):
    caplog.set_level("INFO", "ddpref")
    (tmp_path / file).write_text(f"{first}\nBo\nCy\nDi\n")
    assert tables.read(tmp_path / file).height == height
    assert note in caplog.text if note else not caplog.text


@pytest.mark.parametrize("file", ["a.csv", "a.txt"])
@pytest.mark.parametrize(("first", "height"), [("Ann Lee", 3), ("Crew", 2), ("Orchestra", 2)])
def test_full_names_show_whether_the_first_line_is_one(tmp_path, file, first, height):
    (tmp_path / file).write_text(f"{first}\nBo Park\nCy Van Dam\n")
    assert tables.read(tmp_path / file).height == height


def test_groups_under_one_header_are_one_table(read):
    assert read("name,cost\na,1\nb,2\n\nname,cost\nc,3\n\nd,4\n").height == 4


@pytest.mark.parametrize("lines", ["Ann\nBo;Cy\nDi\nEd", "Ann;Bo;Cy\nAnn;Di\nEd\nAnn;Ed"])
def test_one_column_may_hold_lists(read, lines):
    table = read(f"Artist Name(s)\n{lines}\n")
    assert (table.columns, table.height) == (("Artist Name(s)",), 4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<?xml version="1.0"?>\n<shelf><book year="1,2"/></shelf>', "is XML or HTML"),
        ("<html><table><tr><td>1</td></tr></table></html>", "is XML or HTML"),
        (b"\x1f\x8b\x08\x00", "gzip"),
        (b"%PDF-1.7\n", "a PDF"),
    ],
)
def test_another_format_is_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_an_odd_cell_in_a_column_that_nobody_named_blocks_nothing(select):
    assert select("odd-cell", "--like ex.csv -k 3", "Rarity") == ["rare"] * 3


def test_a_preference_learned_in_minutes_suits_a_pool_of_bare_numbers():
    pick = ddpref.select(ddpref.learn(CASES / "units/history.csv"), CASES / "units/p.csv", 5)
    assert all(abs(minutes - 100) <= 5 for minutes in pick.rows["runtime"])
