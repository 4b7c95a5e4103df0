"""Which rows are one item, and what follows for exclusions."""

import itertools
import logging

import numpy as np
import polars as pl
import pytest

import ddpref
from ddpref import InputError
from ddpref.tables.items import components, item_keys, with_copies

HIGH = {"features": {"score": {"quality": "high"}}}


def keys(**columns):
    table = ddpref.read(columns)
    return item_keys(table, range(table.height)).tolist()


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Jolene", "JOLENE - 2004 Remaster", True),
        ("Jolene", "Jolene (Single Version) [feat. Kenny]", True),
        ("Jolene", "Jolene feat. Kenny", True),
        ("Don't Stop", "Don’t  stop", True),
        ("Café", "Cafe\u0301", True),
        ("Suite (1919 Version): I. Dance", "Suite: I. Dance", True),
        ("Suite (1919 Version): I. Dance", "Suite (1919 Version): II. Lullaby", False),
        ("Suite - 1919 Version: I. Dance", "Suite - 1919 Version: II. Lullaby", False),
        ("Suite - I. Dance - Remastered", "Suite - II. Lullaby - Remastered", False),
        ("Wall (Part 1)", "Wall (Part 2)", False),
        ("Jolene", "Jolene - Live", False),
        ("Learning C", "Learning C#", False),
        ("?", "!", False),
        ("(Bonus A)", "(Bonus B)", False),
        (None, None, False),
    ],
)
def test_titles(one, other, same):
    found = keys(title=[one, other, "Third"], artist=["Dolly"] * 3, score=[1, 2, 3])
    assert found == [0, 0 if same else 1, 2]


def test_a_title_needs_a_maker_in_common():
    artists = ["Dolly", "Kenny;dolly", "Stripes", None, None]
    assert keys(title=["Jolene"] * 5 + list("abc"), artist=artists + list("xyz"))[:5] == [
        0,
        0,
        2,
        3,
        4,
    ]


def test_with_no_maker_most_other_cells_must_agree():
    films = {"name": ["Heat"] * 3, "year": [1995, 1995, 1986], "minutes": [170, 170, 101]}
    assert keys(id=["a", "b", "c"], genre=["crime"] * 2 + ["action"], **films) == [0, 0, 2]
    assert keys(name=["Alex Kim"] * 2 + ["Jo"], team=["a", "a", "b"], score=[1, 2, 3]) == [0, 1, 2]


def test_rows_without_names_are_different_items():
    assert keys(x=[1.5, 1.5, 2], y=[3, 3, 4]) == [0, 1, 2]
    assert item_keys(ddpref.read(np.ones((3, 2))), [2, 0]).tolist() == [2, 0]


def test_a_name_that_many_makers_use_is_a_sort_of_thing():
    sorts, brands = zip(*itertools.product(["Shirt", "Sock"] * 2, "abcde"), strict=True)
    assert keys(name=sorts, brand=brands, price=range(20)) == list(range(20))


def test_an_id_that_comes_twice_is_one_item_unless_the_titles_differ():
    assert keys(id=["a", "b", "a"], score=[1, 2, 3]) == [0, 1, 0]
    assert keys(id=["a", "b", "a"], title=["x", "y", "z"]) == [0, 1, 2]


@pytest.mark.parametrize("seed", range(20))
def test_components_are_those_of_scipy(seed):
    from scipy.sparse import coo_array, csgraph

    links = np.random.default_rng(seed).integers(0, 60, (45, 2))
    _, numbers = csgraph.connected_components(coo_array((np.ones(45), links.T), (60, 60)))
    assert components(60, [links]).tolist() == [list(numbers).index(n) for n in numbers]


def library(songs=400, seed=0):
    """One song in twenty comes again under a second id, often as another edition."""
    rng = np.random.default_rng(seed)
    song = rng.permutation(np.append(np.arange(songs), np.arange(0, songs, 20)))
    notes = rng.choice(["", " - 2011 Remaster", " (Single Version)"], len(song))
    frame = {
        "uri": [f"track:{row:04}" for row in range(len(song))],
        "title": [f"Song {n % (songs - 9)}{note}" for n, note in zip(song, notes, strict=True)],
        "artist": [f"Band {n % 37}" for n in song],
        "score": (song % 20 == 0) + rng.random(len(song)),  # the songs with copies are the best
    }
    return pl.DataFrame(frame), song


def test_copies_are_found_in_a_file_on_disk(tmp_path):
    pool, song = library()
    pool.write_parquet(tmp_path / "pool.parquet", row_group_size=64)
    rows = np.arange(0, len(song), 7)
    found = with_copies(ddpref.read(tmp_path / "pool.parquet"), rows)
    assert found.tolist() == np.flatnonzero(np.isin(song, song[rows])).tolist()


SONGS = pl.DataFrame(
    [
        ("s1", "Jolene", "Dolly", 9),
        ("s2", "Jolene - 2004 Remaster", "Dolly", 8),
        ("s3", "Jolene", "Stripes", 7),
        ("s4", "Randy", "Dolly", 6),
        ("s5", "Low Tide", "Wrens", 5),
    ],
    schema=["id", "title", "artist", "score"],
    orient="row",
)


def picked(pool=SONGS, k=2, **options):
    return ddpref.select(HIGH, pool, k, **options).indices


@pytest.mark.parametrize(
    "earlier",
    [
        ["s1"],
        ["s2"],
        ["Jolene – Dolly"],
        ["jolene - dolly"],
        SONGS[:1],
        SONGS[:1].select("id"),
        SONGS[:1].select(song_code="id"),
        SONGS[:1].drop("id"),
        SONGS[:1].with_columns(id=pl.lit("elsewhere"), score=0),
        pl.DataFrame({"Track URI": ["x:1"], "Track Name": ["Jolene"], "Artist Name(s)": ["Dolly"]}),
    ],
)
def test_leaving_an_item_out_leaves_out_its_copies(earlier):
    assert picked(exclude=earlier) == [2, 3]


def test_it_is_said_when_copies_are_left_out(caplog):
    caplog.set_level(logging.INFO)
    picked(exclude=["s1"])
    assert "copies of excluded items (1), such as 'Jolene - 2004 Remaster – Dolly'" in caplog.text


def test_a_position_or_an_included_copy_is_taken_at_its_word():
    assert picked(exclude_rows=[0]) == [1, 2]
    assert picked(exclude=["s1"], include=["s2"]) == [1, 2]


def test_a_shared_title_excludes_all_and_includes_none():
    assert picked(exclude=["Jolene"]) == [3, 4]
    with pytest.raises(InputError, match=r"'Jolene – Dolly \(s1\)', 'Jolene – Stripes \(s3\)'"):
        picked(include=["Jolene"])


def test_a_missing_name_gets_its_near_miss(caplog):
    with pytest.raises(InputError, match=r"no 'Low Tied'\. Did you mean 'Low Tide'"):
        picked(include=["Low Tied"])
    assert picked(k=1, exclude=["gone"]) == [0] and "no 'gone'" in caplog.text


def test_numbers_of_another_kind_do_not_lead_to_other_items():
    pool = SONGS.with_columns(id=pl.Series([11, 12, 13, 14, 15]))
    earlier = pl.DataFrame({"id": [13], "title": ["Jolene"], "artist": ["Dolly"]})
    assert picked(pool, exclude=earlier) == [2, 3]


def test_a_missing_number_is_not_sought_in_other_columns():
    pool = {"id": [1, 2, 3], "album_id": [7, 8, 9], "score": [3, 2, 1]}
    assert picked(pool, 1, exclude=[7]) == [0]


def test_the_date_of_an_export_does_not_part_two_lists_of_films():
    def films(day, site, *rows):
        frame = pl.DataFrame(rows, schema=["Name", "Year"], orient="row").with_row_index("n")
        link = pl.format(f"https://{site}.example/{{}}", "n")
        return frame.with_columns(Date=pl.date(2024, day, pl.col("n") + 1), URI=link).drop("n")

    pool = films(1, "films", ("Heat", 1995), ("Heat", 1986), ("Ran", 1985), ("Up", 2009))
    watched = films(2, "diary", ("Ran", 1985), ("Heat", 1995))
    assert picked(pool.with_columns(score=pl.Series([4, 3, 2, 1])), exclude=watched) == [1, 3]


def test_a_person_is_named_and_shown_by_the_whole_name():
    people = {"first_name": ["Mira", "Ode", "Mira"], "second_name": ["Voss", "Voss", "Kell"]}
    pool = people | {"score": [3, 2, 1]}
    assert picked(pool, exclude=["Mira Voss"]) == [1, 2]
    assert ddpref.tables.naming.labels(ddpref.read(pool), [2]) == ["Mira Kell"]


def test_an_odd_cell_in_another_column_blocks_nothing():
    pool = {
        "name": list("aabcde"),
        "number": ["1", "1", "2", "3", "114a", "5"],
        "set": list("xxyyzz"),
    }
    assert picked(pool | {"score": [6, 6, 4, 3, 2, 1]}, exclude=pl.DataFrame(pool)[:1]) == [2, 3]
