"""One table, saved in the ways that people save it."""

import csv
import datetime as dt
import io
import sys
from pathlib import Path

import pytest

from ddpref import InputError, tables

SAVED = Path(__file__).parent / "saved"
CLEAN = (SAVED / "clean.csv").read_text(encoding="utf-8")
HEADER, *LINES = CLEAN.splitlines()


@pytest.fixture
def read(tmp_path):
    def read(content, name="songs.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tables.read(tmp_path / name, **options)

    return read


def assert_clean(table):
    rows = list(csv.DictReader(io.StringIO(CLEAN)))
    assert [name.lower() for name in table.columns] == list(rows[0])
    assert table.id_column().lower() == "id"
    for name in ("id", "title", "artist", "genre"):
        assert table.kind(name) == "category"
        assert table.labels(name).to_list() == [row[name] for row in rows]
        assert table.keys(name).tolist() == tables.keys_of([row[name] for row in rows]).tolist()
    for name in ("tempo", "seconds"):
        assert table.kind(name) == "number"
        assert table.numbers(name).tolist() == [float(row[name]) for row in rows]
        assert table.keys(name).tolist() == [float(row[name]) for row in rows]
    days = [dt.date.fromisoformat(row["released"]) for row in rows]
    assert table.kind("released") == "date"
    assert table.numbers("released").tolist() == [
        (d - dt.date(1970, 1, 1)).days * 86400 for d in days
    ]
    assert table.keys("released").tolist() == tables.keys_of(days).tolist()
    record = list(table.take([11, 2]).records()[1].values())
    assert (record[0], *record[4:6]) == ("00103", 136.4, 1062)


@pytest.mark.parametrize(
    "path", [SAVED / "clean.csv", *sorted(SAVED.glob("same-*"))], ids=lambda p: p.name
)
def test_saved_files_give_the_clean_table(path):
    assert_clean(tables.read(path))


SAME = {
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r", 2),
    "no final line end": CLEAN.rstrip(),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "separator line": "sep=,\n" + CLEAN,
    "comments": "# made by hand\n# spring\n" + CLEAN,
    "padded title": "Songs,,,,,,\n,,,,,,\n" + CLEAN,
    "facts above": "Owner,Ada\nSaved,2024-01-01\n\n" + CLEAN,
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": "\n".join([HEADER, *(line + "," for line in LINES)]),
    "empty first column": "".join(f",{line}\n" for line in [HEADER, *LINES]),
    "totals": CLEAN + "Total,,,,1312.65,4178,\n",
    "note": CLEAN + "Thanks for listening\n",
    "note with a comma": CLEAN + "\nMade by Ada, in spring\nPage 1 of 1\n",
    "fenced": f"```csv\n{CLEAN}```\n",
    "units": "\n".join([HEADER, ",,,,bpm,s,", *LINES]),
    "two files joined": "\n".join([HEADER, *LINES[:5], HEADER, *LINES[5:]]),
    "stray quote": CLEAN.replace('"Circuit (12"" mix)"', 'Circuit (12" mix)'),
    "space before a quote": CLEAN.replace(',"Left', ', "Left'),
    "UTF-16 with no mark": CLEAN.encode("utf-16-le"),
    "Windows": CLEAN.encode("cp1252"),
}


@pytest.mark.parametrize("name", SAME)
def test_other_ways_of_saving(read, name):
    assert_clean(read(SAME[name]))


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode("utf-16"))))
    assert_clean(tables.read("-"))


def test_day_or_month_is_asked_and_the_advice_works():
    path = SAVED / "refuse-day-or-month.csv"
    with pytest.raises(InputError, match=r"'released' holds '01/12/2003' on line 2.*--dates"):
        tables.read(path).numbers("released")
    for order, first in (("day-first", "2003-12-01"), ("month-first", "2003-01-12")):
        assert tables.spell(tables.read(path, dates=order).numbers("released")[0], "date") == first


def test_a_typo_matters_only_in_a_column_that_is_used():
    table = tables.read(SAVED / "refuse-typo-in-tempo.csv")
    assert table.kind("tempo") == "number"
    assert table.numbers("seconds")[0] == 449
    assert table.take([3]).records()[0]["tempo"] == "11o.1"
    with pytest.raises(InputError, match=r"'tempo' holds '11o\.1' on line 5 .*--kind"):
        table.take([5, 3]).numbers("tempo")


def test_a_cell_too_many():
    with pytest.raises(InputError, match=r"8 cells on line 13 .* header has 7. Put quotes"):
        tables.read(SAVED / "refuse-extra-cell.csv")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("Slow Tide,", ""), "6 cells on line 4"),
        ("a,b,c\n1,2,3\n4,6\n7,8,9\n", "2 cells on line 3"),
        ("a,b,\n1,2,\n3,4,5\n6,7,\n", "3 cells on line 3"),
        ('a,b\n1,2\n"3,4\n5,6\n', "quotes on line 3"),
        ("tempo\n130,5\n99,25\n", "2 cells on line 2.*--separator"),
        ("", "is empty"),
        (" \n,,\n", "is empty"),
        (bytes(range(256)) * 9, "not a table of text"),
        (b"PK\x03\x04 cut short", "as a workbook"),
        ("," * 30_000 + "a\n", "limit is 20,000"),
    ],
    ids=range(10),
)
def test_broken_files(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_rows_may_leave_out_their_last_empty_cells(read, caplog):
    table = read("name,size,note\na,1,fine\nb,2\nc,3\n")
    assert table.labels("note").to_list() == [None if n else "fine" for n in range(3)]
    assert "line 3" in caplog.text


def test_lines_count_breaks_inside_cells_and_empty_rows(read):
    table = read('Title\n\nname,x,y\n"a\nb",1,1.5\n\nc,2,2.5\nd,3o,3.5\n')
    assert [table.place(row) for row in range(3)] == ["line 4", "line 7", "line 8"]
    assert table.take([2, 0]).cells().rows() == [("d", "3o", "3.5"), ("a\nb", "1", "1.5")]


@pytest.mark.parametrize(
    "last", ["Total,110,1", "Raisin Bran,,", "7 Up,,", "#1 Crush,,", "Total,,cereal"]
)
def test_a_last_row_that_may_be_an_item_stays(read, last):
    assert read(f"name,kcal,fat\nCorn Flakes,100,2\nOat Rings,150,3\n{last}\n").height == 3


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ("Poor,1,4 Good,3,13 Great,4,5 Average,2,22", "Poor Good Great Average"),
        ("Poor,1,4 Good,3,13 Great,4,5 Average,2.67,7.3", "Poor Good Great"),
        ("BP,$1.50,4 Esso,$1.60,3 Total,$1.55,4", "BP Esso Total"),
        ("BP,$1.50,4 Esso,$1.60,3 Total,$3.10,3.5", "BP Esso"),
        ("BP,1,4 Total,2,3 Esso,1,2 Total,5,1 Aral,1,1", "BP Total Esso Total Aral"),
        ("BP,1.5,4 Esso,1.6,3 Total,,2", "BP Esso Total"),
        ("BP,1.5,4 Total,1.5,3 Esso,1,2", "BP Total Esso"),
        ("a,p,1 b,p,2 Subtotal,,3 c,q,1.5 Subtotal,,1.5 Total,,4.5", "a b c"),
        ("a,p,1 b,p,2 Subtotal,p,3 c,q,1 d,q,4 Sub-total:,q,5", "a b c d"),
        ("a,p,1 b,p,2 ,p_Total,3 c,q,1 d,q,4 ,q_Total,5 ,Grand_Total,8", "a b c d"),
        ("a,1,1:00 b,2,2:30 Total,3,3:30 c,1,1:00 d,1,0:10 Total,2,1:10", "a b c d"),
        ("a,p,1 b,q,2 Total,All,3", "a b"),
        ("a,45min,1h b,30min,2h Total,1h15m,3h", "a b"),
        ("a,p,1 b,p,2 Total_Recall,p,3", "a b Total_Recall"),
    ],
)
def test_the_numbers_tell_a_total_from_an_item(read, rows, kept):
    table = read("\n".join(["name,x,y", *rows.split()]).replace("_", " "))
    assert table.labels("name").to_list() == [name.replace("_", " ") for name in kept.split()]


@pytest.mark.parametrize(
    "above",
    [
        "Device,HOBO-1\nSerial,1234\n\n",
        "Device,HOBO-1\nSerial,1234\n",
        "Device,HOBO-1,\nSerial,1234,\n,,\n",
        "Device,HOBO,1\n\n",
        "# logger v2, site 4\n# columns: time, temp, humidity\n",
        "# start, 2020, x, y, z\n",
    ],
)
def test_a_preamble_is_skipped(read, above):
    table = read(above + "time,x,hum\n2020-01-01,1,2\n2020-01-02,3,4\n")
    assert (table.columns, table.numbers("x").tolist()) == (("time", "x", "hum"), [1, 3])


@pytest.mark.parametrize(
    "text",
    [
        "9.1,3.5,setosa\n4.9,3.0,setosa\n7.0,3.2,versicolor\n",
        "Heat,1995,170\nUp,2009,96\nJaws,1975,124\n",
        "2020-01-01,5\n2020-01-02,7\n2020-01-03,6\n",
        "Ann,3,4\nBo,5,1\nCy,2,2\n",
        "Ann,red\nBo,red\nCy,blue\n",
    ],
)
def test_a_file_with_no_header_keeps_its_first_row(read, caplog, text):
    table = read(text)
    assert tables.dumps(table.take([0, 1, 2]), "csv").partition("\n")[2] == text
    assert (table.columns[1], table.place(0)) == ("column 2", "line 1")
    assert "no header" in caplog.text


@pytest.mark.parametrize(
    "header",
    [
        "land,2019,2020",
        "land,2010,2020",
        ",0,1",
        ",,0",
        "land,2020-01,2020-02",
        "# land,x,y",
        "land,,",
    ],
)
def test_a_header_may_hold_numbers_or_start_like_a_comment(read, header):
    assert read(f"{header}\nFR,1,2500\nDE,4,1000\n").height == 2


def test_sparse_rows_do_not_hide_the_header(read):
    table = read(",a,b,c\n0,1,,\n1,,2,\n2,,,3\n")
    assert (table.columns, table.height) == (("column 1", "a", "b", "c"), 3)
    assert table.feature_columns() == []


def test_one_column_of_lists(read):
    assert read("genre\nrock;pop\njazz;soul\npop;soul\n").tags("genre")[0].to_list() == [
        "rock",
        "pop",
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a;b\n1.234;0,5\n2.500;1\n", [1234, 2500]),
        ("a;b\n1.234;0.5\n2.500;1\n", [1.234, 2.5]),
        ("a,b\n1.234,1\n2.500,1\n", [1.234, 2.5]),
        ('a,b\n"1,234",1\n7,1\n', [1234, 7]),
        ('a,b\n"1,234","0,5"\n7,1\n', [1.234, 7]),
        ("a\tb\n1.234\tx\n7\ty\n", [1.234, 7]),
        ("a;b\n1.234;x\n7;y\n", None),
        ("a\tb\n1,234\tx\n7\ty\n", None),
    ],
)
def test_the_file_settles_a_doubtful_mark_or_the_user_does(read, content, expected):
    if expected:
        assert read(content).numbers("a").tolist() == expected
        return
    with pytest.raises(InputError, match=r"line 2.*--decimal"):
        read(content).numbers("a")
    assert {read(content, decimal=mark).numbers("a")[0] for mark in ".,"} == {1.234, 1234}


def test_a_repeated_name_is_refused_where_it_is_used(read):
    table = read("x,y,x\n1,2,3\n")
    assert table.numbers("y") == [2]
    assert table.numbers("x (2)") == [3]
    with pytest.raises(InputError, match="More than one column"):
        table.numbers("x")


def test_options(read):
    assert read("a b\n1 2\n", separator="space").numbers("b") == [2]
    assert read("a\nΩμέγα\n".encode("cp1253"), encoding="cp1253").labels("a")[0] == "Ωμέγα"
    assert read(CLEAN, kinds={" Tempo": "category"}).kind("tempo") == "category"
    for options, message in [
        ({"kinds": {"temp": "text"}}, "Did you mean 'tempo'"),
        ({"kinds": {"tempo": "tag"}}, "Did you mean 'tags'"),
        ({"dates": "dayfirst"}, "Did you mean 'day-first'"),
        ({"encoding": "ascii"}, "--encoding"),
        ({"encoding": "nonesuch"}, "--encoding"),
        ({"separator": "::"}, "one character"),
    ]:
        with pytest.raises(InputError, match=message):
            read(CLEAN, **options)


def test_a_missing_file_names_the_near_miss():
    with pytest.raises(InputError, match=r"Did you mean 'clean\.csv'"):
        tables.read(SAVED / "claen.csv")


def test_the_size_limit(read, monkeypatch):
    monkeypatch.setattr("ddpref.formats.text.MOST_BYTES", 100)
    with pytest.raises(InputError, match="Save it as Parquet"):
        read(CLEAN)


def test_exportify_files_need_no_options(data):
    paths = sorted((data / "exportify").glob("*.csv"))
    assert paths
    every = [tables.read(path) for path in paths]
    for table in [*every, tables.concat(every)]:
        kinds = [table.kind(name) for name in ("Artist Name(s)", "Genres", "Release Date")]
        assert kinds == ["tags", "tags", "date"]
        assert (table.numbers("Release Date") > -2e9).mean() > 0.95
        for name, mark in (("Artist Name(s)", ";"), ("Genres", ",")):
            expected = [
                cell and list(dict.fromkeys(cell.split(mark))) for cell in table.labels(name)
            ]
            assert table.tags(name).to_list() == expected
    assert {table.id_column() for table in every} == {"Track URI"}


def test_foods(data):
    foods = tables.read(data / "foods.csv")
    assert [foods.kind(name) for name in ("name", "group", "kcal")] == [
        "text",
        "category",
        "number",
    ]
    assert foods.kind("serving") != "tags"
    assert foods.id_column() == "item_id"
    assert foods.take(foods.locate("item_id", [1001])[0]).records()[0]["item_id"] == "01001"
