"""Cells to kinds, numbers, keys, tags and vectors."""

import datetime as dt
import subprocess
import sys
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from ddpref import InputError, tables
from ddpref.tables import keys_of, numbers_of, spell

NAN = np.nan


def column(cells, **options):
    return tables.read({"x": cells}, **options)


def utc(*parts):
    return dt.datetime(*parts, tzinfo=dt.UTC).timestamp()


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1", "2.5", "n/a", None], "number"),
        (["1", "2", "3o"], "number"),
        (["1999", "2004"], "number"),
        (["01", "12"], "number"),
        (["00101", "10203"], "category"),
        (["12345678901234567890", "12345678901234567891"], "category"),
        (["1/2", "3/4", "1/3"], "category"),
        (["1B", "2B", "3B"], "category"),
        (["Y", "n", "N"], "boolean"),
        (["1A", "2B", "3A"], "category"),
        (["5 kg", "300 g", "2 lb"], "category"),
        (["1999", "2004", "2010", "1999-08"], "date"),
        (["3:45", "1:02:03"], "duration"),
        (["TRUE", "false"], "boolean"),
        (["yes", "no", "no", "maybe"], "category"),
        (["F", "M"], "category"),
        (["A", "A;B", "A;C"], "tags"),
        (["a | b", "c"], "tags"),
        (["folk,celtic", "rock"], "tags"),
        (["rock, pop", "pop, soul", "jazz"], "tags"),
        (["['a', 'b']", "[]"], "tags"),
        ([["a"], []], "tags"),
        ([[1, 2], [3]], "tags"),
        (["Earth, Wind & Fire", "Abba", "Abba"], "category"),
        (["Austin, TX", "Dallas, TX", "Reno, NV"], "category"),
        (["Butter, salted, cold", "Butter, whipped, salted", "Cheese, blue, aged"], "text"),
        (["It rained all day long in the hills; nobody went out until the evening came"], "text"),
        (["Tom &amp; Jerry", "Abba", "Abba"], "category"),
        (["[0.1, 0.2]", "[1e-3 -2.]"], "vector"),
        ([[1, 2], [3, 4]], "vector"),
        (np.ones((2, 3)), "vector"),
        ([None, None], "category"),
    ],
)
def test_kinds(cells, kind):
    assert column(cells).kind("x") == kind


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "1,23,456", " 7 ", "1e3", "+.5"], [1234.5, 123456, 7, 1000, 0.5]),
        (["1.234,5", "1.000", "1\u202f000,25", "1,5e2"], [1234.5, 1000, 1000.25, 150]),
        (["1'234.5", "−3", "(4.5)", "6-"], [1234.5, -3, -4.5, -6]),
        (["$1,200.50", "-$3", "$(4)"], [1200.5, -3, -4]),
        (["12,50 €", "3 €"], [12.5, 3]),
        (["45%", "2.5 %"], [0.45, 0.025]),
        (["45%", "50", "0"], [0.45, 0.5, 0]),
        (["45%", "0.5", "0.3"], [0.45, 0.5, 0.3]),
        ([" $ 1,299.00 ", " $ -   ", "Free", "5", "USD 2"], [1299, 0, 0, 5, 2]),
        (["R$ 1.299,00", "R$ 5,00"], [1299, 5]),
        (["$12.1M", "$950K", "($1.2B)", "$80"], [12.1e6, 950e3, -1.2e9, 80]),
        (["1.2k", "950", "3M"], [1200, 950, 3e6]),
        (["1 year", "5 years"], [1, 5]),
        (["1,5 kg", "2,25 kg"], [1.5, 2.25]),
        (["4/5", "3.5/5"], [4, 3.5]),
        (["1,200.5 sq ft", "900 sq ft"], [1200.5, 900]),
        (["$10/mo", "$5/mo"], [10, 5]),
        (["45", "30 min", "60", "10 mins"], [2700, 1800, 3600, 600]),
        (["59.8", "1:02.5", "1:10"], [59.8, 62.5, 70]),
        (["Y", "N"], [1, 0]),
        (["1.5 kg", "2kg", "NA", "30 kg"], [1.5, 2, NAN, 30]),
        (["1", "", "N/A", "#DIV/0!", "?", "None", "-", "NaN"], [1] + [NAN] * 7),
        ([1, None, 2.5, "3"], [1, NAN, 2.5, 3]),
        ([Decimal("1.5"), None], [1.5, NAN]),
        (["3:45", "1:02:03", "0:01.5", "-0:30", "75:00"], [225, 3723, 1.5, -30, 4500]),
        (["2:30 PM", "12:05 am"], [52200, 300]),
        (["1h 30m", "45 min", "PT3M45S", "1 days 02:00:00"], [5400, 2700, 225, 93600]),
        ([dt.timedelta(minutes=2), None], [120, NAN]),
        ([dt.time(1, 2, 3)], [3723]),
        (["Yes", "no", ""], [1, 0, NAN]),
        ([True, None], [1, NAN]),
        (
            ["1999", "1999-08", "0000", "1999-00-00"],
            [utc(1999, 1, 1), utc(1999, 8, 1), NAN, utc(1999, 1, 1)],
        ),
        (["3/7/03", "12/25/87"], [utc(2003, 3, 7), utc(1987, 12, 25)]),
        (["01.02.2003"], [utc(2003, 2, 1)]),
        (["5/5/2003"], [utc(2003, 5, 5)]),
        (np.array(["2003-03-07", "NaT"], "M8[D]"), [utc(2003, 3, 7), NAN]),
    ],
)
def test_numbers(cells, expected):
    assert_allclose(column(cells).numbers("x"), expected, rtol=1e-15)


@pytest.mark.parametrize(
    "text",
    [
        "2003-03-17T14:05:00Z",
        "2003-03-17 16:05+02:00",
        "2003-03-17 09:05:00 -0500",
        "2003/3/17 14:05 UTC",
        "2003:03:17 14:05:00",
        "17.03.2003 14:05",
        "3/17/2003 2:05 PM",
        "17-Mar-03 14:05",
        "17. März 2003 14:05",
        "March 17th, 2003 at 2:05 p.m.",
        "Mon, 17 Mar 2003 14:05:00 GMT",
    ],
)
def test_spellings_of_one_instant(text):
    assert column([text]).numbers("x") == [utc(2003, 3, 17, 14, 5)]
    assert numbers_of([text], "date", "near") == [utc(2003, 3, 17, 14, 5)]


@pytest.mark.parametrize("number", [37697, 20030317, 1047859200, 1047859200000])
def test_numbers_that_are_said_to_be_dates(number):
    for cell in (number, str(number)):
        assert column([cell], kinds={"x": "date"}).numbers("x", "date") == [utc(2003, 3, 17)]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1.5", "2.5", "3,5"], "number"),
        (["1.5", "2.5", "1.2.3"], "number"),
        (["1 kg"] * 2 + ["9 g"] + ["2 kg"] * 9, "number"),
        (["2003-01-01", "2003-02-28", "2003-02-30"], "date"),
        (["13/01/2003", "14/01/2003", "01/15/2003"], "date"),
        (["3:45", "3:46", "3:75"], "duration"),
        (["yes", "no", "perhaps"], "boolean"),
        (["$5", "$30", "¥500"], "number"),
        (["$5", "$30", "10%"], "number"),
        (["5%", "30%", "0.5"], "number"),
        (["2 h", "30 min", "45"], "duration"),
    ],
)
def test_a_broken_cell_is_named(cells, kind):
    with pytest.raises(InputError, match=f"'x' holds '{cells[2]}' on row 2 "):
        column(cells).numbers("x", kind)


@given(
    st.lists(st.decimals(-(10**9), 10**9, places=2), min_size=1, max_size=6),
    st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_formatted_numbers_read_back(values, marks):
    cells = [f"{value:,}".translate(str.maketrans(",.", marks)) for value in values]
    assert column(cells).numbers("x").tolist() == [float(value) for value in values]


@given(
    st.datetimes(dt.datetime(1000, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%b %d, %Y", "%d %B %Y"]),
)
def test_formatted_dates_read_back(moment, spelling):
    cells = [moment.strftime(f"{spelling} %I:%M:%S %p")]
    assert column(cells).numbers("x") == [utc(*moment.timetuple()[:6])]


@given(st.integers(-(10**12), 10**13), st.sampled_from(["number", "date", "duration"]))
def test_spell_is_the_inverse_of_numbers_of(thousandths, kind):
    number = thousandths / 1000
    assert numbers_of([spell(number, kind)], kind, "key")[0] == pytest.approx(number, abs=1e-5)


def test_values_of_a_preference():
    starts = numbers_of([1999, "1999-08", dt.date(1999, 8, 17), -np.inf], "date", "key")
    assert starts.tolist() == [utc(1999, 1, 1), utc(1999, 8, 1), utc(1999, 8, 17), -np.inf]
    ends = numbers_of([1999, "1999-08", dt.date(1999, 8, 17)], "date", "key", end=True)
    assert np.ceil(ends).tolist() == [utc(2000, 1, 1), utc(1999, 9, 1), utc(1999, 8, 18)]
    assert ends[0] < utc(2000, 1, 1)
    assert numbers_of([dt.datetime(1999, 8, 17)], "date", "key", end=True) == [utc(1999, 8, 17)]
    assert numbers_of([120, "3:45", dt.time(0, 1)], "duration", "key").tolist() == [120, 225, 60]
    assert [spell(225, "duration"), spell(0, "date"), spell(3.0, "number")] == [
        "3:45",
        "1970-01-01",
        3,
    ]
    for value, kind in (("fast", "number"), ("01/02/2003", "date"), ("3:45", "number")):
        with pytest.raises(InputError, match=r"tempo\.near holds"):
            numbers_of([value], kind, "tempo.near")


@pytest.mark.parametrize(
    "same",
    [
        ["Jazz", " jazz", "JAZZ\u00a0", "Ｊａｚｚ"],
        ["Zoë M", "Zoe\u0308\u00a0M"],
        [3, 3.0, "3", "3.0", np.int8(3)],
        [True, "TRUE", "yes", 1],
        [0.1, "0.1", np.float32(0.1)],
        [1e-7, "1e-07"],
        [2**60 + 1, str(2**60 + 1)],
        [dt.date(2003, 3, 7), "2003-03-07"],
        [dt.timedelta(seconds=225), "3:45"],
    ],
)
def test_keys_agree_between_spellings_and_with_columns(same):
    keys = {*keys_of(same), *(column([value]).keys("x")[0] for value in same)}
    keys |= {column(np.array([value])).keys("x")[0] for value in same}
    assert len(keys) == 1


def test_keys_tell_apart_what_differs():
    cells = ["7", "007", "07", str(2**53), str(2**53 + 1), "1e5", "100000", "a", "b"]
    assert len(set(column(cells).keys("x"))) == len(cells)
    assert_array_equal(column(["007", "7", "8.5"]).keys("x"), keys_of(["007", 7, 8.5]))


def test_keys_are_the_same_in_another_process():
    code = "from ddpref.tables import keys_of; print(keys_of(['jazz'])[0])"
    assert float(subprocess.check_output([sys.executable, "-c", code])) == keys_of(["jazz"])[0]


def test_unknown_categories():
    assert column(["None", "NA", " ", "N/A"]).labels("x").to_list() == ["None", None, None, None]
    assert column(["EU", "NA", "N/A"]).labels("x").to_list() == ["EU", "NA", None]
    assert np.isnan(column([1.0, NAN, np.inf]).keys("x")).tolist() == [False, True, True]


@given(
    st.lists(st.lists(st.sampled_from(["a", "A", " b", "c d", "3", ""]), max_size=4), min_size=1)
)
def test_tag_keys_are_each_rows_distinct_keys(rows):
    expected = [sorted(set(keys_of([tag for tag in row if tag]))) for row in rows]
    for cells in (rows, [";".join(row) for row in rows]):
        table = column(cells, kinds={"x": "tags"})
        for view, wanted in (
            (table, expected),
            (table.take(range(len(rows))[::-1]), expected[::-1]),
        ):
            offsets, keys = view.tag_keys("x")
            assert [part.tolist() for part in np.split(keys, offsets[1:-1])] == wanted


def test_a_category_is_split_only_on_request():
    table = column(["red, blue", "green, pink", None])
    assert table.tag_keys("x")[0].tolist() == [0, 1, 2, 2]
    assert table.tags("x", split=True).to_list() == [["red", "blue"], ["green", "pink"], None]
    assert column(["Earth, Wind & Fire", "Abba"]).tag_keys("x", split=True)[0].tolist() == [0, 1, 2]


def test_rare_lists_outside_the_sample_are_found():
    cells = ["a", "b"] * 20_000
    cells[2000] = "a;b"
    assert column(cells).tags("x")[2000].to_list() == ["a", "b"]


def test_a_late_cell_settles_the_spelling_of_all():
    cells = ["01/02/2003"] * 40_000
    cells[2000] = "13/02/2003"
    assert column(cells).take([0]).numbers("x") == [utc(2003, 2, 1)]


@pytest.mark.parametrize(
    "cells",
    [
        [[1.0, 2.0], None, [3.0, 4.5]],
        [np.array([1, 2.0]), NAN, np.array([3, 4.5])],
        [[1, 2], [], [3, 4.5]],
        ["[1, 2]", "", "[3. 4.5]"],
        pl.Series([[1, 2], None, [3, 4.5]], dtype=pl.Array(pl.Float64, 2)),
    ],
)
def test_vectors(cells):
    vectors = column(cells).vectors("x")
    assert vectors.dtype == np.float32
    assert_array_equal(vectors, [[1, 2], [NAN, NAN], [3, 4.5]])


def test_a_broken_vector_is_named():
    with pytest.raises(InputError, match=r"row 1 .*: 1 numbers, where its other vectors have 2"):
        column([[1.0, 2.0], [1.0], [3.0, 4.0]]).vectors("x")
    with pytest.raises(InputError, match=r"row 1 .* needs a vector"):
        column(["[1, 2]", "[1, x]"]).vectors("x")


@pytest.mark.parametrize("pair", [("$5", "€5"), ("5 kg", "5 g")])
def test_stacked_tables_need_one_unit(pair):
    with pytest.raises(InputError, match="Convert it to one unit"):
        tables.concat(column([cell, cell]) for cell in pair).numbers("x")


@pytest.mark.parametrize(
    ("name", "cells", "first"),
    [
        ("cast", ["Ann Lee, Bo Park, Cy", "Ann Lee, Di Roy, Ed Poe"], ["Ann Lee", "Bo Park", "Cy"]),
        ("director", ["Ann Lee, Bo Park, Jr.", "Di Roy"], ["Ann Lee", "Bo Park, Jr."]),
        ("with", ["Ann Lee, Bo Park, Cy Wu", "Di Roy, Ed Poe"], ["Ann Lee", "Bo Park", "Cy Wu"]),
        ("author", ["Ann Lee, Bo Park and Cy Wu", "Di Roy"], ["Ann Lee", "Bo Park", "Cy Wu"]),
        ("Authors", ["Lee, A.", "Roy, A.", "Wu, C."], ["Lee, A."]),
        ("Authors", ["Lee, Ann", "Roy, Ann", "van Wu, Cy"], ["Lee, Ann"]),
        (
            "Authors",
            ["Lee, A., Wu, C.-J., & Roy, D. E.", "Poe, A."],
            ["Lee, A.", "Wu, C.-J.", "Roy, D. E."],
        ),
        ("Authors", ["Lee, A, Wu, CJ", "Poe, A, Roy, D"], ["Lee, A", "Wu, CJ"]),
        ("Authors", ["Lee, A.; Wu, C.", "Poe, A."], ["Lee, A.", "Wu, C."]),
        ("author", ["Lee, Ann and Wu, Cy", "Poe, Ed"], ["Lee, Ann", "Wu, Cy"]),
        ("artist", ["Earth, Wind & Fire", "Abba"], ["Earth, Wind & Fire"]),
        ("artists", ["Drake, Adele", "Adele, Sia", "Sia, Drake"], ["Drake", "Adele"]),
        (
            "place",
            ["Los Angeles, United States", "Cape Town, South Africa"],
            ["Los Angeles, United States"],
        ),
        ("tags", ["Python, R", "R, C", "C"], ["Python", "R"]),
    ],
)
def test_lists_of_people(name, cells, first):
    assert tables.read({name: cells}).tags(name)[0].to_list() == first
