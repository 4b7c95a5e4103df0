"""The cells, lines and widths of a text file, against Python's own reader."""

import csv
import io

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ddpref import InputError, tables
from ddpref.formats import delimited

ROWS = st.lists(st.lists(st.text('a ,;"\n\r', max_size=4), min_size=1, max_size=4), min_size=1)


@settings(max_examples=150)
@given(ROWS, st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(",; "), st.booleans())
@example([["a"], ["a", "a", "a"]], "\n", ",", False)
def test_any_rows_that_a_program_writes(rows, end, separator, ended):
    lines = []
    for row in rows:
        file = io.StringIO()
        quoting = csv.QUOTE_ALL if separator == " " else csv.QUOTE_MINIMAL
        csv.writer(file, delimiter=separator, quoting=quoting).writerow(row)
        lines.append(file.getvalue().removesuffix("\r\n"))
    sheet = delimited.read((end.join(lines) + end * ended).encode(), separator, "a.csv")
    found = zip(sheet.cells.fill_null("").rows(), sheet.widths, strict=True)
    assert [list(row[:width]) for row, width in found] == rows
    breaks = [line.count("\n") + 1 for line in lines]
    assert sheet.places.tolist() == [1 + sum(breaks[:row]) for row in range(len(rows))]


@pytest.mark.parametrize(
    ("line", "cells"),
    [
        ('12" mix,"a, b"', ['12" mix', "a, b"]),
        ('"E" x "L",2', ['"E" x "L"', "2"]),
        ('1, "a, b" ,2', ["1", "a, b", "2"]),
        ('="007",a\0', ["007", "a\0"]),
    ],
)
def test_quotes_as_people_type_them(line, cells):
    assert delimited.read(line.encode(), ",", "a.csv").cells.rows() == [tuple(cells)]


def test_columns_aligned_with_spaces():
    cells = delimited.read(b'  a   b\n 10 "c  d"\n', " ", "a.txt").cells
    assert cells.rows() == [("a", "b"), ("10", "c  d")]


def test_lines_of_any_length(tmp_path):
    (path := tmp_path / "a.csv").write_text('milk\ntea, jam,"oat\nrings"\n\nrye,,\n')
    assert tables.lines(path) == [["milk"], ["tea", "jam", "oat\nrings"], [], ["rye"]]
    assert [tables.lines(path, most=most) for most in (1, 2)] == [
        tables.lines(path)[:most] for most in (1, 2)
    ]


def test_one_long_line_cannot_fill_the_memory():
    with pytest.raises(InputError, match="10,001 cells on line 2"):
        delimited.read(b"a\n" + b"," * 10_000 + b"\n1" * 20_000, ",", "a.csv")
