"""Every form of input, and which columns and rows the examples come down to."""

import re
import unicodedata

import numpy as np
import polars as pl
import pytest

import ddpref
from ddpref import InputError
from ddpref.learning import example_rows, examples, gather


def library(size=200):
    rng = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "id": [f"s{i}" for i in range(size)],
            "tempo": rng.uniform(60, 180, size).round(2),
            "energy": rng.random(size).round(3),
        }
    )


def chosen(gathered):
    return [one.chosen.tolist() for one in gathered.sets]


@pytest.mark.parametrize(
    "marks",
    [[1, 0], [True, False], ["yes", "no"], ["TRUE", "false"], ["x", None], ["X", ""], [1.0, None]],
)
def test_a_choice_may_be_marked_in_any_usual_way(marks):
    table = {"set": list("bbbaaa"), "chosen": (marks + marks[1:]) * 2, "x": [1, 1, 3, 4, 5, 6]}
    gathered = gather(pl.DataFrame(table))
    assert chosen(gathered) == [[0], [3]]
    assert [one.pool.tolist() for one in gathered.sets] == [[0, 1, 2], [3, 4, 5]]
    assert gathered.features == ("x",)


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        ([], {}, "no example sets"),
        ({"chosen": [0, 0], "x": [1, 2]}, {}, "no chosen row"),
        ({"chosen": ["1", "maybe"], "x": [1, 2]}, {}, "'maybe' on row 1.*Mark a chosen row"),
        ({"chosen": [1, 2, 0], "x": [1, 2, 3]}, {}, "'2' in row 1.*Mark a chosen row"),
        ({"chosen": [1, 0, 0.5], "x": [1, 2, 3]}, {}, "'0.5' in row 2.*Mark a chosen row"),
        ({"set": [1, None], "x": [1, 2]}, {}, "blank in row 1"),
        ({"x": [1, 2]}, {"set_column": "day"}, "no column 'day'"),
        ({"x": [1, 2]}, {"features": ["y"]}, "no column 'y'"),
        ({"x": [1, 2]}, {"features": []}, "features is empty"),
        ({"x": [1, 2]}, {"method": "choise"}, "Did you mean 'choice'"),
        ({"x": [1, 2]}, {"method": "choice"}, "Give `pool`"),
        ({"x": [1, 2]}, {"pull": -1}, "0 or more"),
        ({"x": [1]}, {}, "Give more examples"),
        ([["s1"]], {}, "needs a pool"),
        ([["nobody"]], {"pool": library()}, "None of the examples"),
    ],
)
def test_bad_input_names_its_cause(given, options, message):
    with pytest.raises(InputError, match=message):
        ddpref.learn(given, **options)


def test_rows_ids_and_a_long_table_are_the_same_examples():
    pool, sets = library(), [[3, 7, 9], [7, 20]]
    ids = [[f"s{i}" for i in own] for own in sets]
    long = pl.concat(pool[own].with_columns(set=n) for n, own in enumerate(sets))
    for given in ([pool[own] for own in sets], ids, [{"id": own} for own in ids], long):
        assert chosen(gather(given, pool)) == sets
    assert chosen(gather([pool.drop("id")[own] for own in sets], pool.drop("id"))) == sets


def test_a_set_with_rows_passed_over_keeps_its_own_pool_beside_a_catalogue():
    long = library()[:5].with_columns(
        set=pl.Series([0, 0, 0, 1, 1]), chosen=pl.Series([1, 0, 0, 1, 1])
    )
    gathered = gather(long, library())
    assert [len(one.pool) for one in gathered.sets] == [3, 200]
    (last,) = gathered.subset([1]).sets
    assert gathered.table.take(last.chosen).labels("id").to_list() == ["s3", "s4"]


def test_accents_match_in_either_form_and_strays_are_listed(caplog):
    pool = {"id": [unicodedata.normalize("NFD", n) for n in ("é", "ü", "a")], "x": [1, 2, 3]}
    assert chosen(gather([{"id": ["ü", "é", "gone"]}], pool)) == [[0, 1]]
    assert "skipped: 'gone'" in caplog.text


def test_examples_outside_the_catalogue_count_by_their_own_cells():
    pool = library()
    gathered = gather([pool[195:].drop("energy")], pool[:197])
    assert (
        gathered.table.take(gathered.chosen()).labels("id").to_list() == pool["id"][195:].to_list()
    )
    assert gathered.features == ("tempo", "energy")


def test_a_column_about_the_file_is_left_out():
    pool = library().with_columns(place=pl.int_range(200), plays=pl.int_range(200) * 7 % 100)
    mine = pool[100:110].with_columns(place=pl.int_range(10), plays=pl.col("plays") + 1)
    assert gather([mine], pool).features == ("tempo", "energy", "plays")


def test_columns_that_give_the_choice_away_are_left_out():
    picked = pl.col("tempo") > 150
    long = library().with_columns(
        set=pl.int_range(200) // 20,
        day=pl.int_range(200) // 20 % 7,
        chosen=picked,
        rank=pl.when(picked).then("energy"),
        minutes=pl.when(picked).then(pl.col("energy") + 1).otherwise(0),
    )
    assert gather(long).features == ("tempo", "energy")
    assert gather(long, features=["RANK"]).features == ("rank",)


def test_a_large_parquet_catalogue_is_sampled_and_keeps_the_examples(tmp_path, monkeypatch):
    monkeypatch.setattr(examples, "MOST_ROWS", 100)
    pool = library(1000)
    pool.write_parquet(tmp_path / "pool.parquet", row_group_size=128)
    gathered = gather([["s999", "s5"]], tmp_path / "pool.parquet")
    assert 100 <= gathered.table.height <= 102
    assert gathered.table.take(gathered.chosen()).labels("id").to_list() == ["s5", "s999"]


SONGS = pl.DataFrame(
    [
        ("a", "Jolene", "Dolly", "Jolene", 110.5),
        ("b", "JOLENE - 2004 Remaster", "Dolly;Kenny", "Best Of", 110.6),
        ("c", "Jolene", "Stripes", "Live", 98.0),
        ("d", "Randy", "Dolly", "Jolene", 110.5),
        ("e", "Suite - I. Prelude", "Bach", "Suites", 70.0),
        ("f", "Suite - II. Gigue", "Bach", "Suites", 90.0),
    ],
    schema=["id", "title", "artist", "album", "tempo"],
    orient="row",
)


@pytest.mark.parametrize("given", [SONGS[[0, 4]], SONGS[[0, 4]].drop("id"), ["a", "e"]])
def test_the_same_song_is_found_under_another_id_and_no_other(given):
    assert example_rows([given], SONGS).tolist() == [0, 1, 4]


def test_copies_are_found_by_their_cells():
    pool = pl.concat([library(), library()[[5]].with_columns(id=pl.lit("copy"))])
    assert example_rows([pool[[5, 6]]], pool).tolist() == [5, 6, 200]


def test_items_that_share_their_few_values_are_not_the_same():
    pool = pl.DataFrame({"id": range(60), "size": [1, 2, 3] * 20, "colour": ["red", "blue"] * 30})
    assert example_rows([pool[[6, 12]]], pool).tolist() == [6, 12]
    assert example_rows([pool.drop("id")[[6, 12]]], pool.drop("id")).tolist() == [0, 6]


@pytest.mark.parametrize(
    ("playlist", "wanted", "least"),
    [
        ("no_words_allowed", pl.col("Instrumentalness") > 0.5, 8),
        ("country", pl.col("Genres").str.contains("country"), 6),
    ],
)
def test_more_like_a_real_playlist(data, playlist, wanted, least):
    own, pool = (data / "exportify" / f"{name}.csv" for name in (playlist, "liked_songs"))
    taste = ddpref.learn([own], pool)
    rows = ddpref.select(taste, pool, 10, exclude_rows=example_rows([own], pool)).rows
    assert rows.filter(wanted).height >= least
    assert not {"Added At", "Added By"} & taste.features.keys()
    assert rows.join(pl.read_csv(own), on=["Track Name", "Artist Name(s)"]).is_empty()


def meals(liked, other):
    prices = np.random.default_rng(0).random(48)
    marks = [True, True, False, False, False, False] * 8
    diet = [liked if mark else other for mark in marks]
    return pl.DataFrame({"set": np.arange(48) // 6, "chosen": marks, "diet": diet, "price": prices})


@pytest.mark.parametrize("values", [("veg", "meat"), (True, False), (1, 0), (0, 1)])
@pytest.mark.parametrize("without", [[], ["price"]])
def test_a_column_that_parts_the_rows_cleanly_is_the_preference(values, without):
    long = meals(*values).drop(without)
    picks = ddpref.select(ddpref.learn(long), long.drop("set", "chosen"), 8).rows
    assert picks["diet"].to_list() == [values[0]] * 8


@pytest.mark.parametrize("name", ["picked", "wasSelected", "is_chosen"])
def test_a_copy_of_the_marks_is_left_out_with_a_warning(name, caplog):
    assert gather(meals(1, 0).rename({"diet": name})).features == ("price",)
    assert [r.levelname for r in caplog.records if "gives away" in r.message] == ["WARNING"]


def test_with_no_pool_what_all_examples_share_is_liked():
    mine = {"colour": ["white"] * 4, "price": [8, 10, 12, 14]}
    notes = {"Added By": "me", "Playlist": "Mine", "user_id": 7, "shop": "https://example.com/a"}
    taste = ddpref.learn([mine | {name: [cell] * 4 for name, cell in notes.items()}])
    assert taste.features.keys() == {"colour", "price"}
    pool = {"colour": ["red", "white"] * 7, "price": np.repeat(range(8, 15), 2)}
    assert set(ddpref.select(taste, pool, 4).rows["colour"]) == {"white"}
    taste = ddpref.learn([{"x": [5, 5, 5, 5]}])
    assert ddpref.select(taste, {"x": [1, 4, 5, 6, 9]}, 1).indices == [2]


@pytest.mark.parametrize("header", ["name", "Title", "animal"])
def test_a_column_that_only_names_the_items_is_left_out(header):
    names = ["Ant", "Bee, big", "Cat", "Dog", "Eel", "Fox", "Gnu", "Hen"]
    pool = pl.DataFrame({header: names, "size": [1, 2, 5, 6, 4, 5, 9, 3]})
    long = pl.concat(pool.with_columns(set=n, chosen=pl.col("size") < 3) for n in range(3))
    assert gather([pool[:2]], pool).features == gather(long).features == ("size",)
    if header != "animal":  # a few examples may well differ in a real feature
        assert gather([pool[:3]]).features == ("size",)


def test_files_that_number_their_own_rows_are_matched_by_their_cells():
    pool, rows = library().drop("id"), [150, 7, 42, 99, 18, 61]
    own, pool = (table.with_row_index("id", 1) for table in (pool[rows], pool))
    gathered = gather([own], pool)
    assert chosen(gathered) == [sorted(rows)] and gathered.features == ("tempo", "energy")
    assert example_rows([own], pool).tolist() == sorted(rows)
    # Where the cells bear the ids out, one column that has changed does not unseat them.
    assert chosen(gather([pool[:6].with_columns(tempo=1.0)], pool)) == [list(range(6))]


@pytest.mark.parametrize("header", ["Q#", "S.No", "Sr. No.", "Question Number", "line", "Serial"])
def test_a_column_that_counts_the_rows_is_no_feature(header):
    def features(cells):
        pool = library().with_columns(pl.Series(header, cells))
        return gather([pool[:9]], pool).features

    assert header not in features(np.arange(1, 201))
    assert header in features(np.arange(200) % 23 + 1)


def test_marks_under_another_name_are_asked_about():
    table = library().with_columns(Shortlisted=np.where(np.arange(200) % 5, "No", "Yes"))
    with pytest.raises(InputError, match=r"'Shortlisted' mark the chosen.*--chosen-column"):
        gather(table)
    assert len(gather(table, chosen_column="shortlisted").chosen()) == 40
    assert len(gather(table, features=["tempo", "Shortlisted"]).chosen()) == 200


@pytest.mark.parametrize("prefix", ["s", ""])
@pytest.mark.parametrize("header", ["", "id\n", "bought\n"])
def test_a_file_may_list_ids_with_or_without_a_header(prefix, header, tmp_path):
    (path := tmp_path / "a.txt").write_text(header + "".join(f"{prefix}{i}\n" for i in (7, 3, 11)))
    pool = library().with_columns(pl.col("id").str.replace("s", prefix))
    assert chosen(gather([path], pool)) == [[3, 7, 11]]


def test_a_column_is_judged_by_its_cells_and_not_by_a_word_in_its_name():
    score = pl.col("tempo") / 10
    long = library().with_columns(set=pl.int_range(200) // 20, chosen=score > 15)
    assert "target_affinity" in gather(long.with_columns(target_affinity=score)).features
    assert "rank" not in gather(long.with_columns(rank=score)).features
    assert "added_sugar" in gather([library().with_columns(added_sugar=score)]).features


def test_an_odd_cell_in_a_column_that_nobody_named_blocks_nothing(data):
    case = data / "cases" / "odd-cell"
    assert len(ddpref.select(None, case / "p.csv", 3, like=[case / "ex.csv"]).indices) == 3


def test_a_pool_with_little_like_the_examples_is_said_to_be(data, caplog):
    own, songs = (data / "exportify" / f"{name}.csv" for name in ("country", "liked_songs"))
    ddpref.select(None, songs, 10, like=[own])
    assert "holds little" not in caplog.text
    others = pl.read_csv(songs).filter(~pl.col("Genres").fill_null("").str.contains("country"))
    ddpref.select(None, others, 10, like=[own])
    assert re.search("holds little.*Genres.*country", caplog.text)


@pytest.mark.parametrize("column", ["x", "v"])
def test_so_is_one_whose_numbers_or_vectors_lie_elsewhere(column, caplog):
    rng = np.random.default_rng(0)

    def rows(count, shift):
        cells = rng.normal(shift, 1, (count, 8))
        return {column: cells if column == "v" else cells[:, 0]}

    ddpref.select(None, rows(200, 0), 5, like=[rows(10, 0)])
    assert "holds little" not in caplog.text
    ddpref.select(None, rows(200, 0), 5, like=[rows(10, 8)])
    assert "holds little" in caplog.text


def test_the_words_of_a_few_titles_count_in_a_long_history():
    names = [f"{brand} soft cotton thing no {n}" for n in range(10) for brand in ("Ace", "Bee")]
    pool = {"id": range(20), "name": names, "price": np.arange(20) % 7}
    assert "name" not in gather([[0, 2]] * 3, pool).features
    assert "name" in gather([[0, 2]] * 60, pool).features
