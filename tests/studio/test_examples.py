import csv
import os
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import ddpref

SETS = [[0, 1, 2, 3], 3, [7, 50, 51]]
RELEASED = Path(__file__).with_name("released")


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_a_batch_is_stored_whole_and_a_pool_is_not(studio, songs):
    opened = studio(songs)
    taught = opened.teach(*SETS)
    assert opened.sets() == taught
    stored = rows_of(songs.with_name("songs.examples.csv"))
    ids = [row["id"] for row in rows_of(songs)]
    assert [(row["set"], row["id"], row["chosen"]) for row in stored] == [
        (str(label), ids[row], str(int(row in chosen)))
        for label, (chosen, batch) in enumerate(taught, 1)
        for row in batch or chosen
    ]


def test_the_page_learns_what_the_library_learns_from_the_file(studio, songs):
    (opened := studio(songs)).teach(*SETS)
    assert opened.preference() == ddpref.learn("songs.examples.csv", pool=songs).to_dict()


def test_a_few_rows_keep_the_meaning_that_the_whole_column_gave_them(studio, tmp_path):
    days = [f"0{n}/0{n + 1}/2020;{n},250" for n in range(1, 8)]
    (pool := tmp_path / "days.csv").write_text("\n".join(["day;size", *days, "25/12/2020;0,5"]))
    (opened := studio(pool)).teach([0, 2])
    stored = rows_of(tmp_path / "days.examples.csv")
    assert [(row["day"], row["size"]) for row in stored] == [
        ("2020-02-01", "1.25"),
        ("2020-04-03", "3.25"),
    ]
    assert opened.sets() == [([0, 2], None)]  # found again with no id


def test_saved_rows_hold_the_pools_numbers_in_any_unit(studio):
    cells = {
        "mass": "{} kg", "share": "{}%", "Part (%)": "{}", "price": "${},000.50", "fee": "€{}",
        "Length (ms)": "{}000", "Runtime (mins)": "{}", "lap": "1:0{}",
    }  # fmt: skip
    rows = {name: [form.format(n) for n in range(1, 9)] for name, form in cells.items()}
    pl.DataFrame(rows).write_csv("p.csv")
    opened = studio("p.csv")
    assert opened.teach([1, 4]) == opened.sets()
    saved, pool = ddpref.read("p.examples.csv"), ddpref.read("p.csv").take([1, 4])
    for name in cells:
        kind = pool.kind(name)
        assert saved.numbers(name, kind) == pytest.approx(pool.numbers(name, kind)), name
    assert opened.picked()


def test_every_way_of_saving_a_pool_teaches_the_same(studio, data, tmp_path):
    def suggested(pool):
        opened = studio(pool, examples=tmp_path / f"{pool.stem}.csv", k=5)
        assert opened.teach(SETS[0]) == opened.sets()
        return opened.picked()

    clean = suggested(data / "saved" / "clean.csv")
    for pool in (data / "saved").glob("same-*"):
        assert suggested(pool) == clean, pool.name


def test_examples_follow_their_ids_when_the_pool_changes(studio, songs):
    studio(songs).teach(SETS[0])
    first = rows_of(songs)[0]["title"]
    pl.read_csv(songs, infer_schema=False)[1:].write_csv(songs)
    [saved] = studio(songs).view["examples"]
    assert saved["chosen"] == [0, 1, 2]
    assert [(item["row"], item["title"]) for item in saved["missing"]] == [(None, first)]


def test_edited_rows_with_no_id_stay_whole_and_still_teach(studio, tmp_path):
    goods = pl.DataFrame({"price": np.arange(60) * 1.5 + 0.25, "size": np.arange(60) * 7 % 11})
    goods.write_csv(pool := tmp_path / "goods.csv")
    studio(pool).teach([0, 1, 2], [3, 4, 5])
    price = pl.col("price")
    goods.with_columns(price=price + (price != 1.75)).write_csv(pool)
    opened = studio(pool, k=3)
    first, second = opened.view["examples"]
    assert first["chosen"] == [1]
    assert [dict(item["facts"]) for item in first["missing"]] == [
        {"price": "0.25", "size": "0"},
        {"price": "3.25", "size": "3"},
    ]
    assert (second["chosen"], len(second["missing"])) == ([], 3)
    assert max(opened.picked()) < 10
    assert opened.ask("comparison") == {}  # part of a set is not the set that was taught


def test_edited_rows_are_followed_by_their_titles(studio, songs):
    pool = pl.read_csv(songs).drop("id")
    pool.write_csv(songs)
    taught = studio(songs).teach(*SETS)
    pool.with_columns(pl.col("tempo") + 1).write_csv(songs)
    assert studio(songs).sets() == taught


def test_a_new_column_unsettles_no_earlier_set(studio, tmp_path):
    goods = pl.DataFrame({"price": np.arange(60) * 1.5, "size": np.arange(60) * 7 % 11})
    goods.write_csv(pool := tmp_path / "goods.csv")
    taught = studio(pool).teach(SETS[0])
    goods.with_columns(stock=pl.col("size") % 3).write_csv(pool)
    taught += studio(pool).teach(*SETS[1:])
    assert studio(pool).sets() == taught


def test_a_renamed_file_stays_in_its_set_and_a_deleted_one_is_named(studio, photos):
    studio(photos).teach([0, 3, 7])
    (photos / "0.png").rename(photos / "9.png")
    (photos / "7.png").unlink()
    view = studio(photos).view
    [saved] = view["examples"]
    assert (saved["chosen"], view["taught"]) == ([2, 6], 2)
    assert [item["title"] for item in saved["missing"]] == ["7.png"]


def test_taught_items_are_left_out_unless_pinned_wanted_or_needed(studio, songs):
    opened, size = studio(songs), len(rows_of(songs))
    opened.teach([0, 1, 2, 3], [7, 50, 51])
    taught = {0, 1, 2, 3, 7, 50, 51}

    def repeated(action, **body):
        opened.ask(action, **body)
        found = taught & set(opened.picked())
        opened.ask("undo")
        return found

    opened.ask("size", k=size - 10, sets=1)
    assert not taught & set(opened.picked())
    assert repeated("pin", row=7, on=True) == {7}
    assert repeated("size", k=size, sets=1) == taught
    assert repeated("allow_taught", on=True)


def test_sets_that_repeat_items_get_them_again_once_that_is_allowed(studio, songs):
    opened = studio(songs, k=4)
    opened.teach([0, 1, 2, 3], [0, 1, 2, 4], [0, 1, 2, 5])
    assert min(opened.picked()) > 5
    opened.ask("allow_taught", on=True)
    assert {0, 1, 2} <= set(opened.picked())


def test_a_pool_may_have_its_own_set_column(studio, tmp_path):
    cards = {"id": range(30), "set": ["Alpha", "Beta", "Gamma"] * 10, "cost": np.arange(30) % 7}
    pl.DataFrame(cards).write_csv(pool := tmp_path / "cards.csv")
    (opened := studio(pool)).teach([0, 3, 6, 9], [12, 15, 18])
    assert {row["set"] for row in rows_of(tmp_path / "cards.examples.csv")} == {"Alpha"}
    assert "set" in opened.preference()["features"]
    assert opened.ask("exports", marks=False)["learn"].endswith("--set-column example_set")


def test_images_are_taught_like_rows_and_keep_their_default_rules(studio, photos):
    opened = studio(photos, k=3)
    rules = opened.preference()["rules"]
    assert opened.teach([0, 1, 2], 2) == opened.sets()
    learned = ddpref.learn(f"{photos}.examples.csv", pool=photos).to_dict()
    for preference in (opened.preference(), studio(photos).preference()):
        assert preference["features"] == learned["features"]
        assert preference["rules"][: len(rules)] == rules


def test_another_file_of_the_default_name_is_left_alone(studio, songs):
    (other := songs.with_name("songs.examples.csv")).write_text("my,notes\n1,2\n")
    taught = studio(songs).teach(SETS[0])
    assert other.read_text() == "my,notes\n1,2\n"
    assert len(rows_of(songs.with_name("songs.examples-2.csv"))) == 4
    assert studio(songs).sets() == taught


def test_pools_with_one_stem_keep_their_own_examples(studio, songs, photos):
    days = [shutil.copytree(photos, photos.with_name(f"2024.07.{day}")) for day in (14, 15)]
    pl.read_csv(songs).write_parquet(other := songs.with_suffix(".parquet"))
    pools = [*days, songs, other]
    taught = [studio(pool).teach([n, n + 1]) for n, pool in enumerate(pools)]
    assert [studio(pool).sets() for pool in pools] == taught


def test_a_file_that_two_folders_shared_is_divided_between_them(studio, photos):
    days = [photos.with_name(f"2024.07.{day}") for day in (14, 15)]
    shared = photos.with_name("2024.07.examples.csv")
    for first, day in zip((0, 4), days, strict=True):
        day.mkdir()
        for n in range(4):  # other pictures under the same names
            (photos / f"{first + n}.png").rename(day / f"{n}.png")
    taught = []
    for day, rows in zip(days, ([0, 1], [1, 2, 3]), strict=True):
        studio(day, examples=shared).teach(rows)
        taught.append([(rows, None)])
    shared.with_suffix(".studio.json").unlink()
    before = shared.read_bytes()
    assert [studio(day).sets() for day in days] == taught
    assert shared.read_bytes() == before


@pytest.mark.parametrize("name", ["songs.csv", "taste.toml", "other.csv"])
def test_a_file_that_cannot_be_added_to_is_refused_at_the_start(studio, songs, name):
    songs.with_name("other.csv").write_text("day;mood\n1;fine\n")
    with pytest.raises(ddpref.InputError, match=name):
        studio(songs, examples=songs.with_name(name))


def test_files_that_excel_saved_again_are_the_same_work(studio, songs):
    opened = studio(songs)
    taught = opened.teach(*SETS)
    learned, results = opened.preference(), opened.answer_all(0.5)
    for name in ("songs.examples.csv", "songs.examples.ratings.csv"):
        cells = pl.read_csv(name, infer_schema=False).with_columns(
            pl.all()
            .str.replace(r"^(\d+)\.(\d+)$", "$1,$2")
            .str.replace(r"^(\d{4})-(\d\d)-(\d\d)$", "$3.$2.$1")
        )
        cells.write_csv(name, separator=";", include_bom=True, line_terminator="\r\n")
    opened = studio(songs)
    assert (opened.sets(), opened.preference(), opened.answer_all()) == (taught, learned, results)
    taught += opened.teach([60, 61])
    assert opened.sets() == taught
    pool = {row["id"]: row for row in rows_of(songs)}
    for row in rows_of(Path("songs.examples.csv")):
        assert float(row["energy"]) == float(pool[row["id"]]["energy"])
        assert row["released"] == pool[row["id"]]["released"]


@pytest.mark.parametrize(
    ("old", "new"), [("\n", "\r"), ("\n2,", "\n  \n2,"), ("\n2,", "\n2.0,"), (",", "\t")]
)
def test_an_examples_file_saved_another_way_is_read_and_added_to(studio, songs, old, new):
    taught = studio(songs).teach([0, 1], [2, 3])
    path = Path("songs.examples.csv")
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
    opened = studio(songs)
    assert taught + opened.teach([5, 6]) == opened.sets()


def test_released_examples_and_ratings_open_whole(studio, tmp_path):
    folder = shutil.copytree(RELEASED, tmp_path / "released")
    shutil.copy(RELEASED.parents[1] / "language" / "released" / "songs.csv", folder)
    opened, ids = studio(folder / "songs.csv"), [row["id"] for row in rows_of(folder / "songs.csv")]
    assert [
        (str(label), ids[row], str(int(row in chosen)))
        for label, (chosen, batch) in enumerate(opened.sets(), 1)
        for row in batch or chosen
    ] == [(r["set"], r["id"], r["chosen"]) for r in rows_of(RELEASED / "songs.examples.csv")]
    assert opened.ask("comparison")["done"] == 5
    results = opened.answer_all(1)
    assert results["random"]["ratings"] == [1.5, 1.5, 1.5]
    assert results["selected"]["ratings"] == [1, 1.5, 1.5]
    for name in ("songs.examples.csv", "songs.examples.ratings.csv"):
        assert (folder / name).read_text("utf-8").startswith((RELEASED / name).read_text("utf-8"))


def test_a_history_keeps_its_own_cells(studio, songs):
    history = songs.with_name("history.csv")
    history.write_text('set,chosen,ID,note\nmon,1,s001,"007, =x"\nmon,1,s002,\'=1\n')
    before = rows_of(history)
    taught = (opened := studio(songs, examples=history)).teach(SETS[0])
    after = rows_of(history)
    assert [{name: row[name] for name in before[0]} for row in after[:2]] == before
    assert [row["ID"] for row in after[2:]] == ["s001", "s002", "s003", "s004"]
    assert opened.sets() == [([0, 1], None), *taught]


def test_a_stale_tab_cannot_delete_a_newer_set_of_the_same_label(studio, songs):
    first, _ = (opened := studio(songs)).teach(*SETS[:2])
    key = opened.view["examples"][1]["key"]
    opened.ask("delete", key=key)
    (last,) = opened.teach(SETS[2])
    assert "no longer" in opened.refusal("delete", key=key)
    assert opened.sets() == [first, last]


def test_a_bad_set_is_refused_and_saves_nothing(studio, songs):
    opened = studio(songs)
    for rows in ([1, -1], [1, 10**6], [1, 10**30], ["1", 2]):
        opened.refusal("tick", rows=rows, on=True)
    opened.refusal("save")
    opened.ask("tick", rows=[1, 1], on=True)
    opened.refusal("save")
    batch = opened.ask("pick_from", source="batch")["batch"]
    opened.refusal("tick", rows=[min(set(range(21)) - set(batch))], on=True)
    opened.ask("tick", rows=batch, on=True)
    opened.refusal("save")
    assert not songs.with_name("songs.examples.csv").exists()


def test_a_failed_write_is_reported_and_loses_nothing(studio, songs, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (opened := studio(songs)).teach(SETS[0])
    before = opened.ask("tick", rows=[5, 6], on=True)
    monkeypatch.setattr(os, "fsync", full)
    assert "No space" in opened.refusal("save")
    assert "No space" in opened.refusal("pin", row=5, on=True)
    assert opened.view == before


@pytest.mark.skipif(os.name != "posix", reason="uses file modes")
def test_other_users_cannot_read_the_examples(studio, songs):
    studio(songs).teach(SETS[0])
    for name in ("songs.examples.csv", "songs.examples.studio.json"):
        assert songs.with_name(name).stat().st_mode & 0o077 == 0
