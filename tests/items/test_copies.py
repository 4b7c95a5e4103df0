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
        ("Jolene", "Jolene (with Kenny)", True),
        ("Jolene (feat. X)", "Jolene (feat. X) - 2011 Remaster", True),
        ("Déjà Vu", "Deja Vu", True),
        ("Rock & Roll", "Rock and Roll", True),
        ('"Heroes"', "Heroes", True),
        ("And So It Goes", "& So It Goes", True),
        ("...And Justice", "And Justice", True),
        ("Été", "Ete", True),
        ("かき", "かぎ", False),
        ("Don't Stop", "Don’t  stop", True),
        ("Café", "Cafe\u0301", True),
        ("Suite (1919 Version): I. Dance", "Suite: I. Dance", True),
        ("Suite (1919 Version): I. Dance", "Suite (1919 Version): II. Lullaby", False),
        ("Suite - 1919 Version: I. Dance", "Suite - 1919 Version: II. Lullaby", False),
        ("Suite - I. Dance - Remastered", "Suite - II. Lullaby - Remastered", False),
        ("Dune", "Dune (Dune, #1)", True),
        ("Dune Messiah (Dune #2)", "Dune Messiah (Dune Chronicles, #2)", True),
        ("Saga (Saga, #1)", "Saga (Saga, #2)", False),
        ("Untitled", "Untitled (#2)", False),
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
    table = ddpref.read({"title": [one, other, "Third"], "artist": ["Dolly"] * 3})
    for row in (0, 1):
        assert with_copies(table, np.array([row])).tolist() == ([0, 1] if same else [row])


def test_a_title_needs_a_maker_in_common():
    artists = ["Dolly", "Kenny;dolly", "Stripes", None, None]
    assert keys(title=["Jolene"] * 5 + list("abc"), artist=artists + list("xyz"))[:5] == [
        0,
        0,
        2,
        3,
        4,
    ]


def test_with_no_maker_the_other_cells_must_agree():
    films = {"name": ["Heat"] * 3, "year": [1995, 1995, 1986], "minutes": [170, 170, 101]}
    assert keys(id=["a", "b", "c"], genre=["crime"] * 2 + ["action"], **films) == [0, 0, 2]
    assert keys(name=["Alex Kim"] * 2 + ["Jo"], team=["a", "a", "b"], score=[1, 2, 3]) == [0, 1, 2]


def test_namesakes_that_differ_in_one_cell_are_two_people():
    alike = {"sex": list("mmf"), "year": [7, 7, 8], "house": ["red", "red", "blue"]}
    assert keys(name=["John Smith"] * 2 + ["Jo"], score=[99, 98, 50], **alike) == [0, 1, 2]


@pytest.mark.parametrize("maker", ["brand", "Director"])
def test_sizes_vintages_and_remakes_are_different_items(maker):
    rows = {"title": ["Storm"] * 4 + ["Calm"], maker: ["Ash", "Ash", "Ash", "Elm", "Elm"]}
    assert keys(**rows, year=[2015, 2016, 2015, 2015, 2015], price=[9, 9, 9, 9, 5]) == [
        0,
        1,
        0,
        3,
        4,
    ]
    pool = pl.DataFrame(rows | {"year": [2015, 2016, 2017, 2015, 2015], "score": [5, 4, 3, 2, 1]})
    assert picked(pool, 3, exclude=pool[:1].drop("score")) == [1, 2, 3]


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


@pytest.mark.parametrize("seed", range(10))
def test_namesakes_are_those_that_a_look_at_every_pair_finds(seed):
    rng = np.random.default_rng(seed)
    titles, makers = rng.integers(0, 40, 70), rng.choice(["Ann", "Bob", None], 70)
    cells = np.where(rng.random((70, 4)) < 0.2, np.nan, rng.integers(0, 2, (70, 4)) + 0.5)

    def same(a, b):
        if makers[a] and makers[b]:
            return makers[a] == makers[b]
        equal = sum(cells[a] == cells[b])
        return equal and equal == sum(~np.isnan(cells[a] + cells[b]))

    pairs = itertools.combinations(range(70), 2)
    links = np.array([(a, b) for a, b in pairs if titles[a] == titles[b] and same(a, b)])
    named = {"title": [f"song {title}" for title in titles], "artist": makers.tolist()}
    found = keys(**named, **dict(zip("abcd", cells.T, strict=True)))
    assert found == components(70, [links]).tolist()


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


def test_a_lone_column_under_another_header_holds_names():
    assert picked(exclude=pl.DataFrame({"Played": ["Jolene", "randy"]}), k=1) == [4]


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


def test_a_serial_number_names_an_item_where_nothing_else_does():
    pool = {"item": [1, 2, 3, 4], "score": [9, 8, 7, 2]}
    assert picked(pool, exclude=[2]) == [0, 2]


def test_eight_weekly_playlists_hold_no_song_twice():
    pool, song = library()
    weeks = []
    for _ in range(8):
        weeks.append(ddpref.select(HIGH, pool, 20, exclude=[week.rows for week in weeks]))
    assert len({song[row] for week in weeks for row in week.indices}) == 160


def test_a_set_holds_one_copy_unless_too_few_others_are_left():
    assert picked(k=4) == [0, 2, 3, 4]
    assert sorted(picked(k=5)) == [0, 1, 2, 3, 4]


def test_copies_may_be_allowed():
    assert picked(copies=True) == [0, 1]
    assert picked(exclude=["s1"], copies=True) == [1, 2]


@pytest.mark.parametrize(
    "artist", [pl.col("artist").cast(pl.Categorical), pl.concat_list("artist")]
)
def test_makers_may_have_any_type(artist):
    pool = SONGS.with_columns(artist, pl.col("title").cast(pl.Categorical))
    assert picked(pool, exclude=pool[:1].drop("id")) == [2, 3]
    assert picked(pool.to_pandas(), exclude=["Jolene - Dolly"]) == [2, 3]


def test_no_earlier_picks_or_no_known_titles_exclude_nothing():
    assert picked(k=1, exclude=SONGS[:0]) == [0]
    assert picked(k=1, exclude=pl.DataFrame({"title": [None], "artist": ["Dolly"]})) == [0]


def test_a_copy_of_a_photo_is_the_same_item(tmp_path):
    from PIL import Image

    for name, angle in {"a.png": 0, "b.png": 90, "copy of a.png": 0}.items():
        Image.linear_gradient("L").rotate(angle).save(tmp_path / name)
    assert with_copies(ddpref.read(tmp_path), np.array([0])).tolist() == [0, 2]


def test_a_title_comes_before_an_album_of_that_name():
    pool = SONGS.with_columns(album=pl.Series(["Randy", "Hits", "Live", "Jolene II", "Shore"]))
    assert picked(pool, 3, exclude=["Randy"]) == [0, 2, 4]
    assert picked(pool, 3, exclude=pl.DataFrame({"Played": ["Randy"]})) == [0, 2, 4]
    assert picked(pool, 3, exclude=["Live"]) == [0, 3, 4]


def test_rows_with_no_title_are_known_by_their_words_though_their_numbers_change():
    pool = pl.DataFrame({"question": ["Why?", "How?", "Who?"], "score": [3, 2, 1]})
    assert picked(pool, exclude=pool[:1].with_columns(score=9)) == [1, 2]


def test_of_two_editions_an_earlier_pick_is_the_one_with_its_cells(caplog):
    caplog.set_level(logging.INFO)
    books = {"Title": ["Games", "Games", "Ran"], "Author": ["Hane", "Hane", "Kuro"]}
    pool = pl.DataFrame(books | {"Year": [1997, 2007, 1985], "score": [3, 2, 1]})
    watched = pool[:1].drop("score")
    assert picked(pool, 1, exclude=watched) == [2] and "copies of excluded items" in caplog.text
    assert picked(pool, 1, exclude=watched, copies=True) == [1]


@pytest.mark.parametrize(
    "text", ["s1\ns3\n", "Jolene – Dolly\r\n\r\ns3", "id\ns1\ns3\n", "Name\tArtist\nJolene\t\n"]
)
def test_a_text_file_lists_items_with_or_without_a_header(tmp_path, text):
    (path := tmp_path / "picks.txt").write_text(text, encoding="utf-8")
    assert picked(exclude=path) == [3, 4]


def test_a_maker_is_known_without_accents_or_an_article():
    artists = ["The Beatles", "Beatles", "Beyoncé", "Beyonce"]
    assert keys(title=["a", "a", "b", "b"], artist=artists) == [0, 0, 2, 2]


def test_a_maker_is_known_with_the_surname_first():
    authors = ["Herbert, Frank", "Frank Herbert", "Brian Herbert", "Le Guin, Ursula K."]
    assert keys(title=["Dune", "Dune", "Dune", "Tehanu"], author=authors) == [0, 0, 2, 3]
    pool = {"title": ["Dune (Dune, #1)", "Tehanu", "Emma"], "score": [3, 2, 1]}
    pool["author"] = ["Frank Herbert", "Ursula K. Le Guin", "Jane Austen"]
    read = pl.DataFrame({"Title": ["Dune", "Tehanu"], "Author": [authors[0], authors[3]]})
    assert picked(pool, 1, exclude=read) == [2]


def test_a_book_is_named_without_its_series():
    pool = {"title": ["Dune (Dune, #1)", "Emma", "Ran"], "score": [3, 2, 1]}
    assert picked(pool, exclude=["Dune"]) == [1, 2]
