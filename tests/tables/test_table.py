"""Every source gives the same table, and gives it back as it came."""

import datetime as dt
import itertools
import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from ddpref import InputError, tables
from ddpref.formats import parquet
from ddpref.tables import table as table_module

COLUMNS = {
    "id": ["00101", "00102", "00103", "00104"],
    "size": [1.5, None, 1.25e-11, 1234.0],
    "count": [3, 4, None, 6],
    "day": [dt.date(2003, 3, 7), None, dt.date(1987, 1, 2), dt.date(2020, 2, 29)],
    "at": [dt.datetime(2003, 3, 7, 1, 2, 3), dt.datetime(2004, 1, 1), None, None],
    "long": [dt.timedelta(seconds=225), None, dt.timedelta(hours=30), dt.timedelta(0)],
    "liked": [True, False, None, True],
    "genre": ["Jazz", " jazz", None, "Rock"],
    "tags": [["a", "b"], ["b"], None, ["c", "a"]],
    "vector": [[0.1, 2.0], None, [1.0, 0.0], [3.0, 1.0]],
}
KINDS = [
    "category",
    "number",
    "number",
    "date",
    "date",
    "duration",
    "boolean",
    "category",
    "tags",
    "vector",
]
FRAME = pl.DataFrame(COLUMNS)
SOURCES = {
    "dict": lambda: COLUMNS,
    "records": FRAME.to_dicts,
    "polars": lambda: FRAME,
    "lazy": FRAME.lazy,
    "arrow": FRAME.to_arrow,
    "pandas": lambda: pd.DataFrame(COLUMNS, index=[7, 3, 9, 1]),
    "pandas from arrow": FRAME.to_pandas,
    "nullable pandas": lambda: pd.DataFrame(COLUMNS).convert_dtypes().astype({"genre": "category"}),
    "arrow in pandas": lambda: FRAME.to_pandas(use_pyarrow_extension_array=True),
}


def views(table, name):
    kind = table.kind(name)
    if kind == "vector":
        return [table.vectors(name)]
    if kind in ("category", "tags", "text"):
        offsets, keys = table.tag_keys(name)
        return [np.diff(offsets), keys]
    return [table.numbers(name)]


def assert_same(table, expected):
    assert (table.columns, table.height) == (expected.columns, expected.height)
    for name in table.columns:
        assert table.kind(name) == expected.kind(name), name
        for found, wanted in zip(views(table, name), views(expected, name), strict=True):
            assert_array_equal(found, wanted, name)


@pytest.mark.parametrize("source", SOURCES)
def test_sources_agree(source):
    given = SOURCES[source]()
    table = tables.read(given)
    assert [table.kind(name) for name in table.columns] == KINDS
    assert_same(table, tables.read(FRAME))
    assert (table.id_column(), table.feature_columns()) == ("id", list(COLUMNS)[1:])
    assert_same(pickle.loads(pickle.dumps(table)), table)
    picked = table.take([3, 1, 0]).take([0, 2])
    assert type(picked.native()) is (pl.DataFrame if source == "lazy" else type(given))
    assert tables.read(picked.native()).labels("id").to_list() == ["00104", "00101"]
    marked = picked.native_with("set", np.array([2, 1]))
    assert type(marked) is type(picked.native())
    assert tables.read(marked).numbers("set").tolist() == [2, 1]
    records = json.loads(json.dumps(picked.records(), allow_nan=False))
    assert [records[1][name] for name in ("id", "size", "tags")] == ["00101", 1.5, ["a", "b"]]
    assert table.take([]).records() == []


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "jsonl"])
def test_what_is_written_reads_back(tmp_path, suffix):
    tables.write(tables.read(FRAME), tmp_path / f"first.{suffix}")
    first = tables.read(tmp_path / f"first.{suffix}")
    assert_same(first, tables.read(FRAME))
    tables.write(first, tmp_path / "second.csv")
    assert_same(tables.read(tmp_path / "second.csv"), first)


def test_pandas_keeps_its_index_and_a_named_one_is_a_column():
    frame = pd.DataFrame({"x": [1, 2, 3]}, index=pd.Index(["c", "a", "b"], name="id"))
    table = tables.read(frame)
    assert table.take(table.locate("id", ["b"])[0]).native().equals(frame.loc[["b"]])


def test_pandas_needs_no_pyarrow():
    code = """
import sys; sys.modules["pyarrow"] = None
import pandas as pd
from ddpref import tables
at = pd.to_datetime(["1970-01-01 02:00", None]).tz_localize("Etc/GMT-1")
table = tables.read(pd.DataFrame({"a": ["x", None], "at": at}))
assert table.labels("a").to_list() == ["x", None] and table.numbers("at")[0] == 3600
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_arrays_are_not_copied():
    array = np.random.default_rng(0).random((5, 3), dtype=np.float32)
    table = tables.read(array)
    assert table.matrix(["0", "1", "2"]) is array
    assert table.matrix(["1", "0", "2"]) is None
    assert tables.read(array.T).matrix(list("01234")) is None
    assert np.shares_memory(table.numbers("1"), array)
    assert np.shares_memory(tables.read({"v": array}).vectors("v"), array)
    assert_array_equal(table.take([4, 0]).native(), array[[4, 0]])
    assert table.parts(table.columns)[0].load() is table
    masked = tables.read(np.ma.masked_greater(array, 0.5))
    assert_array_equal(np.isnan(masked.numbers("0")), array[:, 0] > 0.5)


@pytest.mark.parametrize(
    "source",
    [
        np.ones(3),
        {"a": 1},
        {"a": "abc"},
        {"a": [1], "b": [1, 2]},
        [1, 2],
        [[1], [1, 2]],
        [{"a": 1}, 2],
        None,
        pd.Series([1]),
        pl.Series([1]),
    ],
)
def test_what_is_no_table_is_refused(source):
    with pytest.raises(InputError):
        tables.read(source)


def test_names_match_loosely():
    table = tables.read({" Café ": [1], "a": [2], "A": [3]})
    assert table.find("CAFE\u0301") == "Café"
    assert (table.numbers("a"), table.numbers("A")) == ([2], [3])
    with pytest.raises(InputError, match="Did you mean 'Café'"):
        table.find("cafe")


def test_some_rows_are_typed_as_the_whole():
    whole = {"n": ["1.234", "0,5"], "d": ["01/02/2003", "13/02/2003"], "t": ["a", "a;b"]}
    for table in (some := tables.read(whole).take([0]), pickle.loads(pickle.dumps(some))):
        assert table.numbers("n") == [1234]
        assert tables.spell(table.numbers("d")[0], "date") == "2003-02-01"
        assert table.kind("t") == "tags"


def test_concat_keeps_each_sources_spelling(tmp_path):
    (tmp_path / "de.csv").write_text("X;Day;Tags\n1.234;01.02.2003;a,b\n0,5;02.02.2003;b\n")
    frame = pd.DataFrame({"x": [1.234], "day": pd.to_datetime(["2003-01-02"]), "new": ["n"]})
    other = {"x": ["2.500"], "day": [1999], "tags": [["b", "c"]]}
    whole = tables.concat(map(tables.read, [tmp_path / "de.csv", frame, other]))
    assert [whole.kind(name) for name in whole.columns] == ["number", "date", "tags", "category"]
    assert whole.tags("tags").to_list() == [["a", "b"], ["b"], None, ["b", "c"]]
    assert whole.labels("new").to_list() == [None, None, "n", None]
    assert [row["X"] for row in whole.records()] == [1234, 0.5, 1.234, 2.5]
    for table in (whole, pickle.loads(pickle.dumps(whole))):
        assert table.numbers("x").tolist() == [1234, 0.5, 1.234, 2.5]
        days = [tables.spell(day, "date") for day in table.numbers("day")]
        assert days == ["2003-02-01", "2003-02-02", "2003-01-02", "1999-01-01"]


def test_ids_and_features():
    table = tables.read(
        {
            "artist_id": [1, 1, 2, 2],
            "trackId": [5, 6, 7, 8],
            "cover": [f"https://example.org/{n % 2}" for n in range(4)],
            "paid": [1.0, 2.0, 3.0, 4.0],
            "key": [0, 5, 7, 2],
            "same": ["x", "X", None, "x"],
            "none": [None] * 4,
        }
    )
    assert (table.id_column(), table.feature_columns()) == ("trackId", ["paid", "key"])
    stated = replace(table, id="paid", details=frozenset({"key"})).with_columns({"n": range(4)})
    for derived in (stated.take([0, 1]), tables.concat([stated, stated])):
        assert (derived.id_column(), derived.feature_columns()) == ("paid", ["n"])


def test_a_rare_value_makes_a_column_vary():
    flags = np.zeros(50_000)
    flags[2000] = 1
    assert tables.read({"rare": flags, "flat": flags * 0}).feature_columns() == ["rare"]


@pytest.mark.parametrize(
    ("cells", "ids", "expected"),
    [
        (["Zoe\u0308 ", "b", "b"], ["Zoë", "b", "c", ""], [[0], [1, 2], [], []]),
        (["ab", "AB", "Cd"], ["AB", "Ab", "cd"], [[1], [], [2]]),
        (["00101", "101", "0102", "103.0"], [101, "00101", 102, 103], [[1], [0], [2], [3]]),
        ([101, 102, 0], ["101", 102.0, "x", 0], [[0], [1], [], [2]]),
        ([101.0, None, 1.5], [101, 1.5], [[0], [2]]),
        (["1.1", "1.10"], ["1.10"], [[1]]),
        ([2**60, 2**60 + 1], [2**60 + 1], [[1]]),
    ],
)
def test_locate(cells, ids, expected):
    assert [rows.tolist() for rows in tables.read({"id": cells}).locate("id", ids)] == expected


def test_threads_share_one_result():
    table = tables.read({"x": [f"{n},5" for n in range(5000)]})
    with ThreadPoolExecutor(4) as threads:
        assert len({id(found) for found in threads.map(table.numbers, "xxxx")}) == 1


def test_a_pickled_part_carries_only_its_slice(monkeypatch):
    monkeypatch.setattr(table_module, "PART_ROWS", 100)
    array = np.arange(20_000.0).reshape(-1, 2)
    words = [f"a rather long label, number {n}" for n in range(10_000)]
    for source in (
        array,
        {"0": array[:, 0], "1": words},
        pl.DataFrame({"0": array[:, 0], "1": words}),
    ):
        part = tables.read(source).parts(["0", "1"])[3]
        assert len(pickle.dumps(part)) < 10_000
        assert_array_equal(pickle.loads(pickle.dumps(part)).load().numbers("0"), array[300:400, 0])


class TestParquet:
    @pytest.fixture(autouse=True)
    def streamed(self, monkeypatch):
        monkeypatch.setattr(parquet, "SMALL_CELLS", 0)
        monkeypatch.setattr(parquet, "PART_CELLS", 2**12)

    @pytest.mark.parametrize("cuts", [[0, 60], [0, 1, 1, 23, 50, 60]])
    def test_a_stream_is_the_table_in_memory(self, tmp_path, cuts):
        frame = pl.concat([FRAME] * 15).with_columns(
            id=pl.int_range(60), de=pl.Series(["1.234"] * 59 + ["0,5"])
        )
        for number, (start, stop) in enumerate(itertools.pairwise(cuts)):
            frame[start:stop].write_parquet(tmp_path / f"[{number}].parquet", row_group_size=7)
        (tmp_path / "_SUCCESS").touch()
        table, expected = tables.read(tmp_path), tables.read(frame)
        assert table.lazy
        assert (table.id_column(), table.feature_columns()) == ("id", expected.feature_columns())
        assert [rows.tolist() for rows in table.locate("id", ["55", 99])] == [[55], []]
        for rows in ([59, 0, 22, 23, 0], [1], []):
            assert_same(table.take(rows), expected.take(rows))
            assert table.take(rows).native().equals(frame[rows])
        parts = pickle.loads(pickle.dumps(table.parts(table.columns)))
        covered = [range(part.start, part.start + part.height) for part in parts]
        assert len(parts) > 3
        assert [row for rows in covered for row in rows] == list(range(60))
        for part, rows in zip(parts, covered, strict=True):
            assert_same(part.load(), expected.take(rows))
        assert_same(table, expected)

    def test_files_may_differ_in_types_and_columns(self, tmp_path):
        for folder, columns in (("g=a%20b", {"x": [1], "y": ["k"]}), ("g=c", {"x": [2.5, 3.0]})):
            (tmp_path / folder).mkdir()
            pl.DataFrame(columns).write_parquet(tmp_path / folder / "0.parquet")
        table = tables.read(tmp_path)
        assert table.take([2, 0]).cells().rows() == [(3.0, None, "c"), (1.0, "k", "a b")]
        assert table.labels("g").to_list() == ["a b", "c", "c"]

    def test_a_broken_or_changed_file_is_named(self, tmp_path):
        with pytest.raises(InputError, match="no Parquet files"):
            tables.read(tmp_path)
        FRAME.write_parquet(tmp_path / "a.parquet")
        part = tables.read(tmp_path).parts(["size"])[0]
        (tmp_path / "a.parquet").write_bytes(b"PAR1 cut short")
        with pytest.raises(InputError, match=r"a\.parquet changed"):
            part.load()
        with pytest.raises(InputError, match=r"Cannot read .*a\.parquet as Parquet"):
            tables.read(tmp_path)


def test_many_different_codes_are_ids_and_a_few_are_a_category():
    codes = [a + b + "X" for a in "ABCDEFG" for b in "HIJKLM"]
    table = tables.read({"symbol": codes, "sector": ["IT", "OIL"] * 21, "price": range(1, 85, 2)})
    assert (table.id_column(), table.feature_columns()) == ("symbol", ["sector", "price"])
    assert tables.read({"position": ["PG", "SG", "C"]}).feature_columns() == ["position"]
