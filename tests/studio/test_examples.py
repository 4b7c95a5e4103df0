import csv
import json
import os
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import polars as pl
import pytest

import ddpref

BATCH = list(range(20, 40))
SETS = [([0, 1, 2, 3], None), ([21, 25, 30], BATCH), ([7, 50, 51], None)]


def teach(opened, sets=SETS):
    for chosen, batch in sets:
        opened.ask("add_example", chosen=chosen, batch=batch)
    return opened


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_a_batch_is_stored_whole_and_a_pool_is_not(studio, songs):
    assert teach(studio(songs)).sets() == SETS
    stored = rows_of(songs.with_name("songs.examples.csv"))
    ids = [row["id"] for row in rows_of(songs)]
    assert [(row["set"], row["id"], row["chosen"]) for row in stored] == [
        (str(label), ids[row], str(int(row in chosen)))
        for label, (chosen, batch) in enumerate(SETS, 1)
        for row in batch or chosen
    ]


def test_the_page_learns_what_the_library_learns_from_the_file(studio, songs):
    learned = teach(studio(songs)).ask("learn")
    assert learned == ddpref.learn("songs.examples.csv", pool=songs).to_dict()


def test_a_few_rows_keep_the_meaning_that_the_whole_column_gave_them(studio, tmp_path):
    days = [f"0{n}/0{n + 1}/2020;{n},250" for n in range(1, 8)]
    (pool := tmp_path / "days.csv").write_text("\n".join(["day;size", *days, "25/12/2020;0,5"]))
    opened = teach(studio(pool), [([0, 2], None)])
    stored = rows_of(tmp_path / "days.examples.csv")
    assert [(row["day"], row["size"]) for row in stored] == [
        ("2020-02-01", "1.25"),
        ("2020-04-03", "3.25"),
    ]
    assert opened.sets() == [([0, 2], None)]  # found again with no id


def test_every_way_of_saving_a_pool_teaches_the_same(studio, data, tmp_path):
    def suggested(pool):
        opened = studio(pool, examples=tmp_path / f"{pool.stem}.csv")
        assert teach(opened, SETS[:1]).sets() == SETS[:1]
        found = opened.ask("select", steering={"preference": opened.ask("learn"), "k": 5})
        return [item["row"] for item in found["items"]]

    clean = suggested(data / "saved" / "clean.csv")
    for pool in (data / "saved").glob("same-*"):
        assert suggested(pool) == clean, pool.name


def test_examples_follow_their_ids_when_the_pool_changes(studio, songs):
    teach(studio(songs), SETS[:1])
    pl.read_csv(songs, infer_schema=False)[1:].write_csv(songs)
    assert studio(songs).sets() == [([0, 1, 2], None)]
    [saved] = studio(songs).ask("examples")["sets"]
    assert [(item["row"], item["cells"][0]) for item in saved["missing"]] == [(None, "s001")]


def test_edited_rows_with_no_id_stay_whole_and_still_teach(studio, tmp_path):
    goods = pl.DataFrame({"price": np.arange(60) * 1.5 + 0.25, "size": np.arange(60) * 7 % 11})
    goods.write_csv(pool := tmp_path / "goods.csv")
    teach(studio(pool), [([0, 1, 2], None), ([3, 4, 5], [3, 4, 5, 40, 50])])
    price = pl.col("price")
    goods.with_columns(price=price + (price != 1.75)).write_csv(pool)
    opened = studio(pool)
    first, second = opened.ask("examples")["sets"]
    assert first["chosen"] == [1]
    assert [item["cells"] for item in first["missing"]] == [["0.25", "0"], ["3.25", "3"]]
    assert (second["chosen"], len(second["missing"]), second["offered"]) == ([], 3, 5)
    found = opened.ask("select", steering={"preference": opened.ask("learn"), "k": 3})
    assert max(item["row"] for item in found["items"]) < 10
    assert opened.ask("pair") == {"sets": []}  # part of a set is not the set that was taught


def test_edited_rows_are_followed_by_their_titles(studio, songs):
    pool = pl.read_csv(songs).drop("id")
    pool.write_csv(songs)
    teach(studio(songs))
    pool.with_columns(pl.col("tempo") + 1).write_csv(songs)
    assert studio(songs).sets() == SETS


def test_a_new_column_unsettles_no_earlier_set(studio, tmp_path):
    goods = pl.DataFrame({"price": np.arange(60) * 1.5, "size": np.arange(60) * 7 % 11})
    goods.write_csv(pool := tmp_path / "goods.csv")
    teach(studio(pool), SETS[:1])
    goods.with_columns(stock=pl.col("size") % 3).write_csv(pool)
    teach(studio(pool), SETS[1:])
    assert studio(pool).sets() == SETS


def test_a_renamed_file_stays_in_its_set_and_a_deleted_one_is_named(studio, photos):
    teach(studio(photos), [([0, 3, 7], None)])
    (photos / "0.png").rename(photos / "9.png")
    (photos / "7.png").unlink()
    opened = studio(photos)
    [saved] = opened.ask("examples")["sets"]
    assert saved["chosen"] == opened.ask("taught") == [2, 6]
    assert [item["cells"][0] for item in saved["missing"]] == ["7.png"]


def test_taught_items_are_left_out_unless_pinned_wanted_or_needed(studio, songs):
    opened = teach(studio(songs))
    taught, size = opened.ask("taught"), len(rows_of(songs))
    assert taught == sorted(row for chosen, _ in SETS for row in chosen)

    def repeated(k=size - 10, **more):
        preference = {"features": {"tempo": {"quality": "high"}}}
        steering = {"preference": preference, "k": k, "taught": taught, **more}
        return {item["row"] for item in opened.ask("select", steering=steering)["items"]} & {
            *taught
        }

    assert (repeated(), repeated(pins=[7]), repeated(size)) == (set(), {7}, set(taught))
    assert repeated(repeats=True)


def test_a_pool_may_have_its_own_set_column(studio, tmp_path):
    cards = {"id": range(30), "set": ["Alpha", "Beta", "Gamma"] * 10, "cost": np.arange(30) % 7}
    pl.DataFrame(cards).write_csv(pool := tmp_path / "cards.csv")
    opened = teach(studio(pool), [([0, 3, 6, 9], None), ([12, 15, 18], None)])
    assert {row["set"] for row in rows_of(tmp_path / "cards.examples.csv")} == {"Alpha"}
    learned = opened.ask("learn")
    assert "set" in learned["features"]
    command = opened.ask("exports", steering={"preference": learned, "k": 3})["learn"]
    assert command.endswith("--set-column example_set")


def test_images_are_taught_like_rows(studio, photos):
    sets = [([0, 1, 2], None), ([1, 3], [1, 3, 5, 7])]
    opened = teach(studio(photos), sets)
    assert opened.sets() == sets
    assert opened.ask("learn") == ddpref.learn(f"{photos}.examples.csv", pool=photos).to_dict()


def test_another_file_of_the_default_name_is_left_alone(studio, songs):
    (other := songs.with_name("songs.examples.csv")).write_text("my,notes\n1,2\n")
    teach(studio(songs), SETS[:1])
    assert other.read_text() == "my,notes\n1,2\n"
    assert len(rows_of(songs.with_name("songs.examples-2.csv"))) == 4
    assert studio(songs).sets() == SETS[:1]


@pytest.mark.parametrize("name", ["songs.csv", "taste.toml", "semicolons.csv"])
def test_a_file_that_cannot_be_added_to_is_refused_at_the_start(studio, songs, name):
    songs.with_name("semicolons.csv").write_text("set;chosen;id\n1;1;s001\n")
    with pytest.raises(ddpref.InputError, match=name):
        studio(songs, examples=songs.with_name(name))


def test_a_history_keeps_its_own_cells(studio, songs):
    history = songs.with_name("history.csv")
    history.write_text('set,chosen,ID,note\nmon,1,s001,"007, =x"\nmon,1,s002,\'=1\n')
    before = rows_of(history)
    opened = teach(studio(songs, examples=history), SETS[:1])
    after = rows_of(history)
    assert [{name: row[name] for name in before[0]} for row in after[:2]] == before
    assert [row["ID"] for row in after[2:]] == ["s001", "s002", "s003", "s004"]
    assert opened.sets() == [([0, 1], None), *SETS[:1]]


def test_a_stale_tab_cannot_delete_a_newer_set_of_the_same_label(studio, songs):
    opened = teach(studio(songs), SETS[:2])
    key = opened.ask("examples")["sets"][1]["key"]
    opened.ask("remove_example", key=key)
    teach(opened, SETS[2:])
    assert "no longer" in opened.refusal("remove_example", key=key)["message"]
    assert opened.sets() == [SETS[0], SETS[2]]


@pytest.mark.parametrize(
    ("chosen", "batch"),
    [([], None), ([1, 1], None), ([1, -1], None), ([1, 10**6], None), ([1, 10**30], None),
     (["1", 2], None), ([1, 2], BATCH), (BATCH, BATCH)],
)  # fmt: skip
def test_a_bad_set_is_refused_and_saves_nothing(studio, songs, chosen, batch):
    studio(songs).refusal("add_example", chosen=chosen, batch=batch)
    assert not songs.with_name("songs.examples.csv").exists()


def test_a_failed_write_is_reported_and_loses_nothing(studio, songs, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    opened = teach(studio(songs), SETS[:1])
    monkeypatch.setattr(os, "fsync", full)
    assert "No space" in opened.refusal("add_example", chosen=[5, 6], batch=None)["message"]
    assert opened.sets() == SETS[:1]


@pytest.mark.skipif(os.name != "posix", reason="uses file modes")
def test_other_users_cannot_read_the_examples(studio, songs):
    teach(studio(songs))
    assert songs.with_name("songs.examples.csv").stat().st_mode & 0o077 == 0


def test_two_processes_lose_nothing_even_when_killed(studio, songs, launch):
    started = [launch(songs), launch(songs)]

    def save(row):
        address = urlsplit(started[row % 2][1])
        body = json.dumps({"chosen": [row, row + 1], "batch": None})
        link = HTTPConnection(address.netloc)
        link.request(
            "POST", f"{address.path}api/add_example", body, {"Content-Type": "application/json"}
        )
        status = link.getresponse().status
        link.close()
        return status

    with ThreadPoolExecutor(6) as tabs:
        assert set(tabs.map(save, range(24))) == {200}
    for process, _ in started:
        process.kill()
    restarted = studio(songs)
    assert sorted(restarted.sets()) == [([row, row + 1], None) for row in range(24)]
    assert restarted.ask("start")["taught"]
