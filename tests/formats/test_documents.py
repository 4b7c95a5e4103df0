"""Workbooks and JSON in; every format out."""

import csv
import datetime as dt
import io
import json
import zipfile

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import ddpref
from ddpref import InputError, tables

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@x", "\t=1", " =1", "'=1", "''-x"]


def test_a_workbook_as_people_make_it(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "songs.xlsx") as book:
        book.add_worksheet("Blank")
        sheet = book.add_worksheet("Songs")
        day, clock = (book.add_format({"num_format": f}) for f in ("m/d/yy", "[h]:mm:ss"))
        sheet.write("B2", "My songs")
        sheet.write_row("B4", ["id", "size", "day", "long", "liked", "typo"])
        for row, (size, typo) in enumerate([(1 / 3, 1), ("N/A", 2), (2e-12, "3o")], 4):
            sheet.write_row(row, 1, [f"0010{row}", size, None, None, row > 4, typo])
            sheet.write(row, 3, dt.date(2003, 1, row), day)
            sheet.write(row, 4, dt.timedelta(hours=10 * (row - 4), seconds=225), clock)
        book.add_worksheet("Other").write_column("A1", ["x", 7])
    table = tables.read(tmp_path / "songs.xlsx")
    assert table.labels("id").to_list() == ["00104", "00105", "00106"]
    assert table.numbers("size")[[0, 2]].tolist() == [1 / 3, 2e-12]
    assert tables.spell(table.numbers("day")[0], "date") == "2003-01-04"
    assert table.numbers("long").tolist() == [225, 36225, 72225]
    assert table.numbers("liked").tolist() == [0, 1, 1]
    with pytest.raises(InputError, match="'3o' on row 7 of"):
        table.numbers("typo")
    for name in ("other", 3):
        assert tables.read(tmp_path / "songs.xlsx", sheet=name).records() == [{"x": 7}]
    with pytest.raises(InputError, match="Did you mean 'Songs'"):
        tables.read(tmp_path / "songs.xlsx", sheet="song")


def test_durations_past_a_day_and_dates_are_not_mistaken(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "long")
        spans = [dt.timedelta(hours=hours) for hours in (1, 24, 30, 2000)]
        sheet.write_column("A2", spans, book.add_format({"num_format": "[h]:mm:ss"}))
    found = tables.read(tmp_path / "a.xlsx").numbers("long")
    assert found.tolist() == [span.total_seconds() for span in spans]


def test_a_sheet_with_a_far_cell_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "x")
        sheet.write("XFD1048576", "x")
    with pytest.raises(InputError, match="XFD1048576"):
        tables.read(tmp_path / "far.xlsx")


def test_json_lines(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text('{"a": 1, "id": "007"}\n\n{"a": 2.5, "b": {"c": 1}}\n{"a": "3o"}\n')
    table = tables.read(path)
    assert table.labels("b").to_list() == [None, '{"c": 1}', None]
    assert table.take([0]).records()[0]["id"] == "007"
    with pytest.raises(InputError, match="'3o' on line 4"):
        table.numbers("a")
    path.write_text('[{"a": 1, "s": "12"},\n {"a": 2, "s": "13"}]')
    assert tables.read(path).records() == [{"a": 1, "s": "12"}, {"a": 2, "s": "13"}]
    for text, message in (('{"a": 1}\n{"a":', "line 2"), ('{"a": 1}\n3', "line 2"), ("", "empty")):
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            tables.read(path)


def test_cells_go_out_as_they_came(tmp_path):
    text = "id,x,day,note\n00101,1.50,3/17/2003,N/A\n00102,-2,1999,'Til\n"
    (tmp_path / "a.csv").write_text(text)
    table = tables.read(tmp_path / "a.csv")
    assert tables.dumps(table, "csv") == text
    assert table.native().rows()[0] == ("00101", 1.5, "3/17/2003", "N/A")


def test_formulas_are_guarded_in_text_files():
    table = tables.read({"=name": [*FORMULAS, "-5", "-1,5", "-"]})
    cells = [cell for (cell,) in csv.reader(io.StringIO(tables.dumps(table, "csv")))]
    assert cells == [*("'" + text for text in ["=name", *FORMULAS]), "-5", "-1,5", "-"]


def test_formulas_are_strings_in_a_workbook(tmp_path):
    cells = [*FORMULAS, "{=1+1}", "https://example.org", "00101", "<r>x</r>", "_x0041_"]
    tables.write(tables.read({"=x": cells}), tmp_path / "a.xlsx")
    with zipfile.ZipFile(tmp_path / "a.xlsx") as book:
        sheet = book.read("xl/worksheets/sheet1.xml").decode()
    assert sheet.count('t="s"') == sheet.count("<c ") == len(cells) + 1
    assert tables.read(tmp_path / "a.xlsx").cells()["=x"].to_list() == cells


@given(
    st.lists(st.text("'=-+@\t\r\n\",; aé1", min_size=1), min_size=1, max_size=5),
    st.sampled_from(["csv", "tsv"]),
)
def test_any_text_survives_a_text_file(tmp_path, cells, suffix):
    frame = pl.DataFrame({"id": [f"r{n}" for n in range(len(cells))], "text": cells, "end": "z"})
    tables.write(tables.read(frame), tmp_path / f"a.{suffix}")
    assert tables.read(tmp_path / f"a.{suffix}").cells().rows() == frame.rows()


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a.xlsx").write_text("old")
    with pytest.raises(InputError, match="32,767 characters"):
        tables.write(tables.read({"x": ["a" * 40_000]}), tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"'\.csv'"):
        tables.write(tables.read({"x": [1]}), tmp_path / "a.doc")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("suffix", ["jsonl", "xlsx", "parquet"])
def test_a_spelling_that_names_something_is_no_number(tmp_path, suffix):
    (tmp_path / "a.csv").write_text(
        "id,cited_id,version,part,gene,price\n"
        "2301.10290,2201.50,2.10,1.10,1E5,4.50\n"
        "2301.10291,2201.50,2.2,1.1,12,3.25\n"
    )
    tables.write(tables.read(tmp_path / "a.csv").take([0]), path := tmp_path / f"b.{suffix}")
    *names, price = tables.read(path).cells().row(0)
    assert names == ["2301.10290", "2201.50", "2.10", "1.10", "1E5"]
    assert price == ("4.5" if suffix == "xlsx" else 4.5)  # a sheet is read as text


def test_the_id_column_that_is_named_stays_as_it_came(tmp_path):
    (path := tmp_path / "a.csv").write_text("paper,n,x\n2301.10290,7,2.50\n2301.10291,8,1\n")
    taste = {"features": {"x": {"quality": "high"}}}
    assert ddpref.select(taste, path, 1, id_column="paper").rows.row(0) == ("2301.10290", 7, 2.5)
    assert ddpref.select(taste | {"id_column": "n"}, path, 1).rows.row(0)[1] == 7


def test_json_values_go_out_as_they_came(tmp_path):
    rows = [
        {"by": [{"name": "A"}], "meta": {"year": 2000}, "vol": "0a", "big": 2**63, "x": 0.5},
        {"by": [{"name": "B"}], "meta": {"year": 2001}, "vol": 59, "big": 2**63 + 1, "x": 2},
    ]
    lines = [json.dumps(row | {"odd": {}}) + "\n" for row in rows]
    (tmp_path / "a.jsonl").write_text("".join(lines))
    picks = tables.read(tmp_path / "a.jsonl").take([1, 0]).take([0])
    assert tables.dumps(picks, "jsonl") == lines[1]
    assert picks.native().row(0)[:2] == ([{"name": "B"}], {"year": 2001})
    for suffix in tables.FORMATS:
        tables.write(picks, tmp_path / f"b.{suffix}")
        assert tables.read(tmp_path / f"b.{suffix}").labels("meta")[0] == '{"year": 2001}'


def test_whole_numbers_in_two_spellings_stay_numbers(tmp_path):
    (path := tmp_path / "a.csv").write_text("x\n5\n5.0\n0\n-0.0\n2.5\n")
    assert tables.read(path).native()["x"].to_list() == [5, 5, 0, 0, 2.5]
