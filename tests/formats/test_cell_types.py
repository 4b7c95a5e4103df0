"""The cells that workbooks, Parquet and JSON hold in types of their own."""

import datetime as dt
import json
import os
import re
import uuid
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

import ddpref
from ddpref import InputError, tables

HIGH = {"features": {"y": {"quality": "high"}}}


def edit_sheet(path, pattern, new):
    """Stands in for programs that write what XlsxWriter does not."""
    with zipfile.ZipFile(path) as book:
        members = {name: book.read(name) for name in book.namelist()}
    with zipfile.ZipFile(path, "w") as book:
        for name, data in members.items():
            book.writestr(name, re.sub(pattern, new, data) if "worksheets/" in name else data)


def opendocument(path, *rows):
    """Each row is a list of the attributes of its cells."""
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table")
    )
    cells = (
        "".join(
            f"<table:table-cell {one}/>" if one else "<table:covered-table-cell/>" for one in row
        )
        for row in rows
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="s">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return tables.read(path)


TEXT = 'office:value-type="string" office:string-value="{}"'.format
TIME = 'office:value-type="time" office:time-value="{}"'.format


def test_times_in_an_opendocument_sheet(tmp_path):
    rows = [TEXT("long")], [TIME("PT00H03M45S")], [TIME("PT30H00M01S")]
    table = opendocument(tmp_path / "a.ods", *rows)
    assert (table.kind("long"), table.numbers("long").tolist()) == ("duration", [225, 108_001])


def test_merged_cells_in_an_opendocument_sheet(tmp_path):
    table = opendocument(
        tmp_path / "a.ods",
        [TEXT("dish"), TEXT("label"), TEXT("course")],
        [
            TEXT("soup") + ' table:number-columns-repeated="2"',
            TEXT("Starter") + ' table:number-rows-spanned="2"',
        ],
        [TEXT("salad"), TEXT("green"), None],
        [TEXT("stew"), TEXT("hot"), None],
    )
    assert table.labels("course").to_list() == ["Starter", "Starter", None]


@pytest.mark.parametrize("is_1904", [False, True])
@pytest.mark.parametrize("style", ["[h]:mm:ss", "h:mm:ss"])
def test_durations_and_dates_in_either_system(tmp_path, is_1904, style):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx", {"date_1904": is_1904}) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["long", "day"])
        sheet.write_column("A2", [225 / 86_400, 1, 1.25], book.add_format({"num_format": style}))
        sheet.write("B2", dt.date(2003, 1, 2), book.add_format({"num_format": "yyyy-mm-dd"}))
    table = tables.read(path)
    assert table.numbers("long").tolist() == [225, 86_400, 108_000]
    assert table.labels("day")[0] == "2003-01-02"


def test_merged_cells_and_errors(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:C1", "Menu")
        sheet.write_row("A2", ["course", "dish", "y"])
        sheet.merge_range("A3:A4", "Starter")
        sheet.write("A5", "Main")
        sheet.write_column("B3", ["soup", "salad", "stew"])
        sheet.write_column("C3", [1, 2])
        sheet.write_formula("C5", "=C3:C4", value="#N/A")
    edit_sheet(path, b"#N/A", b"#SPILL!")
    rows = [tuple(row.values()) for row in tables.read(path).records()]
    assert rows == [("Starter", "soup", 1), ("Starter", "salad", 2), ("Main", "stew", None)]


@pytest.mark.parametrize("stored", [b"<v>0</v>", b"<v/>", b""])
def test_formulas_that_were_never_worked_out_matter_if_used(tmp_path, stored):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["y", 1, 2])
        sheet.write_column("B1", ["twice", "=A2*2", "=A3*2"])
    edit_sheet(path, b"<v>0</v>(?=</c></row>)", stored)
    assert ddpref.select(HIGH, path, 1).indices == [1]
    with pytest.raises(InputError, match=r"'twice' of a\.xlsx holds formulas"):
        ddpref.select({"maximize": "twice"}, path, 1)


def test_two_tables_on_one_sheet(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet("Stock")
        for top, names in ((0, "abc"), (8, "xyz")):
            for column, name in enumerate(names):
                sheet.write_column(top, column, [name, 5, 3, 8, 1, 9])
    with pytest.raises(InputError, match="--sheet SHEET:NUMBER"):
        tables.read(path)
    assert tables.read(path, sheet="Stock:2").columns == ("x", "y", "z")


IDS = [uuid.UUID(int=n * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128) for n in (1, 2)]
MONTHS = pd.period_range("1969-12", periods=2, freq="M")
TYPES = {
    "period": (pa.array(MONTHS.array), "date", "1969-12-01"),
    "interval": (pa.array(pd.interval_range(0, 2).array), "text", '{"left": 0, "right": 1}'),
    "tensor": (
        pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((2, 1, 2), "f")),
        "vector",
        "[1.0, 1.0]",
    ),
    "json": (pa.array(['{"a":1}', "null"], pa.json_()), "category", '{"a":1}'),
    "uuid": (pa.array([one.bytes for one in IDS], pa.uuid()), "category", str(IDS[0])),
    "zone": (pa.array([60, 1], pa.timestamp("s", "+05:30")), "date", "1970-01-01T00:01:00+00:00"),
    "bytes": (pa.array([b"\xff\xd8", b"\xff"]), "category", r"\xff\xd8"),
}


@pytest.mark.parametrize("way", ["file", "streamed", "arrow"])
@pytest.mark.parametrize("name", TYPES)
def test_arrows_rarer_types(tmp_path, monkeypatch, name, way):
    cells, kind, first = TYPES[name]
    source = pa.table({"x": cells, "y": [1, 2]})
    if way != "arrow":
        pq.write_table(source, source := tmp_path / "a.parquet")
    if way == "streamed":
        monkeypatch.setattr("ddpref.formats.parquet.SMALL_CELLS", 0)
    table = tables.read(source)
    assert (table.kind("x"), table.take([0]).labels("x")[0]) == (kind, first)
    assert "y" in table.feature_columns()
    pick = ddpref.select(HIGH, table, 1)
    assert (pick.indices, pick.table.records()[0]["y"]) == ([1], 2)


@pytest.mark.parametrize("zone", ["UTC", "+05:30"])
def test_only_a_zone_that_polars_refuses_changes_the_environment(tmp_path, monkeypatch, zone):
    monkeypatch.delenv(variable := "POLARS_IGNORE_TIMEZONE_PARSE_ERROR", raising=False)
    pq.write_table(pa.table({"x": pa.array([60], pa.timestamp("s", zone))}), tmp_path / "a.parquet")
    assert tables.read(tmp_path / "a.parquet").numbers("x").tolist() == [60]
    assert (variable in os.environ) == (zone != "UTC")


@pytest.mark.parametrize("file", ["a.parquet", "streamed.parquet", "a.bin"])
def test_a_decimal_that_is_too_long_matters_if_used(tmp_path, monkeypatch, file):
    long = pa.array([Decimal("1.5")] * 2, pa.decimal256(50, 2))
    pq.write_table(pa.table({"x": long, "y": [1, 2]}), path := tmp_path / file)
    if file.startswith("streamed"):
        monkeypatch.setattr("ddpref.formats.parquet.SMALL_CELLS", 0)
    assert ddpref.select(HIGH, path, 1).rows.rows() == [(None, 2)]
    with pytest.raises(InputError, match=r"'x' of .* over 38 digits"):
        ddpref.select({"maximize": "x"}, path, 1)


@pytest.mark.parametrize("way", ["jsonl", "parquet", "streamed", "frame", "list"])
def test_a_nested_field_is_a_column_and_goes_out_nested(tmp_path, monkeypatch, way):
    rows = [{"y": 1, "stats": None}]
    rows += [{"y": y, "stats": {"hp": hp, "by": {"day": y}}} for y, hp in ((2, 9), (3, 4))]
    source = rows if way == "list" else pl.DataFrame(rows)
    if way == "jsonl":
        (source := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    elif way in ("parquet", "streamed"):
        source.write_parquet(source := tmp_path / "a.parquet")
    if way == "streamed":
        monkeypatch.setattr("ddpref.formats.parquet.SMALL_CELLS", 0)
    assert tables.read(source).feature_columns() == ["y", "stats.hp", "stats.by.day"]
    pick = ddpref.select({"maximize": "stats.hp"}, source, 1)
    assert pl.DataFrame(pick.rows).to_dicts() == [rows[1]]
    assert list(pick.table.records()[0]) == ["y", "stats"]


def test_the_keys_of_an_object_that_rows_seldom_share_are_no_columns():
    assert tables.read([{"votes": {name: 1}} for name in "abc"]).columns == ("votes",)


def test_a_partitions_name_stays_text(tmp_path):
    (tmp_path / "zip=01234").mkdir()
    pq.write_table(pa.table({"y": [1]}), tmp_path / "zip=01234/0.parquet")
    assert tables.read(tmp_path).records() == [{"y": 1, "zip": "01234"}]


def test_pandas_periods_and_sparse_columns():
    table = tables.read(pd.DataFrame({"x": MONTHS, "y": pd.arrays.SparseArray([0, 2])}))
    assert table.records()[1] == {"x": "1970-01-01", "y": 2}


def test_a_big_endian_array():
    array = np.array([[1, 5], [3, 2]], ">f4")
    assert ddpref.select({"features": {0: {"quality": "high"}}}, array, 1).indices == [1]


def test_a_list_that_an_api_wrapped(tmp_path):
    (path := tmp_path / "a.json").write_text('{\n"total": 2,\n"items": [{"y": 1}, {"y": 2}]\n}')
    assert tables.read(path).records() == [{"y": 1}, {"y": 2}]
