from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from ddpref.render.terminal import captured, grid, printable

cells = st.text("ab [/]夜\x1b\n", max_size=50)


@given(
    st.lists(st.tuples(cells, cells, st.integers(0, 10**9).map(str), cells), max_size=4),
    st.integers(20, 120),
)
def test_a_table_fits_with_one_line_a_row_and_no_number_cut(rows, width):
    rows = [(f"r{name}", *rest) for name, *rest in rows]
    header, *lines = captured([grid(["name", "b", "N", "d"], rows, width)], width).splitlines()
    assert len(lines) == len(rows) and max(map(cell_len, [header, *lines])) <= width
    if "N" in header:
        assert all(row[2] in line for row, line in zip(rows, lines, strict=True))


def test_control_characters_are_spelled_out():
    assert printable("a\x1b[2J\x9b\u202eb\r\né") == r"a\x1b[2J\x9b\u202eb  é"
