"""One state and one history, on disk: what a restart, an undo or another tab finds."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from random import Random
from urllib.parse import urlsplit

import polars as pl
import pytest

import ddpref

CAP = {"per": "artist", "max": 1}
RULES = [CAP, {"sum": "tempo", "max": 700}, {"where": {"genres": "jazz"}, "min": 9}]
STATED = {"features": {"energy": {"quality": "low", "diversity": 0.5}}, "rules": [CAP]}
AIMS = [("maximize", 1), ("minimize", 1), ("represent", 1), ("smooth", 1), ("arc", [0, 1])]


def shown(opened):
    """All that the three views show, but for the names of the next undo and redo."""
    return opened.view | {"undo": None, "redo": None, "comparison": opened.ask("comparison")}


def choices(opened, random):
    """Actions that a user could take now."""
    view, size = opened.view, opened.ask("pool")["size"]
    on_screen = [item["row"] for one in view["sets"] for item in one]
    row = random.choice([*on_screen, *view["pins"], random.randrange(size)])
    column, (kind, setting) = random.choice(["tempo", "energy"]), random.choice(AIMS)
    yield "tick", {"rows": random.sample(view["batch"] or range(size), 3), "on": True}
    yield "pick_from", {"source": random.choice(["pool", "batch"])}
    yield "pin", {"row": row, "on": row not in view["pins"]}
    yield "ban", {"rows": [row], "on": True}
    yield "size", {"k": random.randint(2, 7), "sets": random.choice([1, 1, 2])}
    yield "alpha", {"alpha": random.random()}
    yield "add_aim", {"kind": kind, "column": column, "setting": setting}
    yield "add_pair", {"names": ["s001", f"s0{random.randint(10, 19)}"], "affinity": 1}
    yield "add_feature", {"name": column}
    yield "rule", {"old": None, "new": random.choice(RULES)}
    yield "allow_taught", {"on": not view["repeats"]}
    if len(view["ticks"]) > 1:
        yield from [("save", {})] * 6
    if len(view["sets"]) == 1:
        yield "adopt", {}
    for card in view["features"][:1]:
        yield "edit_feature", {"name": card["name"], "keys": {"weight": random.random()}}
        yield random.choice(["remove_feature", "reset_feature"]), {"name": card["name"]}
    for one in view["rules"][:1]:
        yield "rule", {"old": one["rule"], "new": None}
    for one in view["aims"][:1]:
        yield "aim", {"kind": one["kind"], "column": one["column"], "setting": None}
    for one in view["examples"][:1]:
        yield "delete", {"key": one["key"]}
    for words in view["problem"]["remedies"] if view["problem"] else ():
        yield "remedy", {"words": words}
    if ticket := opened.ask("comparison").get("ticket"):
        yield from [("rate", {"ticket": ticket, "answer": random.choice([0, 1, 2])})] * 2
        yield "compare_again", {}


@pytest.mark.parametrize("seed", range(2))
def test_a_random_walk_always_shows_what_a_fresh_start_shows(studio, songs, seed):
    random, taste = Random(seed), STATED if seed % 2 else None
    pool = pl.read_csv(songs).select("id", "title", "artist", "genres", "tempo", "energy")[:60]
    pool[20, "energy"] = None
    pool.write_csv(songs)
    opened = studio(songs, taste)
    opened.teach([0, 1, 2])
    past, future = [shown(opened)], []
    for _ in range(30):
        move = random.choices(["act", "undo", "redo", "restart"], [12, 3, 2, 2])[0]
        if move == "restart":
            opened = studio(songs, taste)
        elif move == "undo" and len(past) > 1:
            opened.ask("undo")
            future.append(past.pop())
        elif move == "redo" and future:
            opened.ask("redo")
            past.append(future.pop())
        elif move == "act":
            action, body = random.choice(list(choices(opened, random)))
            before = Path("songs.examples.studio.json").read_bytes()
            opened.ask(action, **body)
            if Path("songs.examples.studio.json").read_bytes() != before:
                past, future = [*past, shown(opened)], []
        assert studio(songs).view == opened.view
        assert shown(opened) == past[-1]


def test_a_restart_finds_all_as_it_was_left(studio, songs):
    opened = studio(songs, taste := ddpref.load("taste.toml"), k=8)
    opened.ask("size", k=6, sets=1)
    opened.ask("rule", old=CAP, new=CAP | {"max": 2})
    opened.ask("edit_feature", name="tempo", keys={"weight": 2})
    opened.ask("pin", row=3, on=True)
    opened.ask("ban", rows=[4, 5], on=True)
    left = opened.ask("tick", rows=[7, 8], on=True)
    assert (left["k"], left["pins"], left["bans"], len(left["ticks"])) == (6, [3], [4, 5], 2)
    assert studio(songs, taste, k=8).view == studio(songs).view == left


def test_new_options_take_effect_and_can_be_undone(studio, songs):
    opened = studio(songs)
    opened.ask("add_feature", name="acousticness")
    opened.ask("pin", row=3, on=True)
    before = shown(opened)
    opened = studio(songs, taste := ddpref.load("taste.toml"), k=4)
    assert (opened.preference(), opened.view["k"], opened.view["pins"]) == (taste.to_dict(), 4, [3])
    assert opened.ask("start_over")["pins"] == []
    assert opened.preference() == taste.to_dict()
    opened.ask("undo")
    opened.ask("undo")
    assert shown(opened) == before


def test_undo_names_its_action_and_takes_back_that_alone(studio, songs):
    opened = studio(songs)
    opened.teach([0, 1, 2], [10, 11, 12])
    for action, body, name in (
        ("delete", {"key": opened.view["examples"][0]["key"]}, "delete set 1"),
        ("rate", {"ticket": opened.ask("comparison")["ticket"], "answer": 2}, "answer a pair"),
        ("tick", {"rows": [20, 21], "on": True}, "tick 2 items"),
        ("save", {}, "save set 3"),
    ):
        before = shown(opened)
        assert opened.ask(action, **body)["undo"] == name
        after = shown(opened)
        assert opened.ask("undo")["redo"] == name
        assert shown(opened) == before != after
        if action != "delete":
            opened.ask("redo")
            assert shown(opened) == after


def test_a_drag_is_undone_as_one(studio, songs):
    opened = studio(songs, ddpref.load("taste.toml"))
    for alpha, gesture in ((0.1, "a"), (0.2, "a"), (0.3, "b"), (0.4, "b")):
        opened.ask("alpha", alpha=alpha, gesture=gesture)
    assert [opened.ask("undo")["alpha"] for _ in range(2)] == [0.2, 0.5]
    assert opened.view["undo"] is None


@pytest.mark.parametrize(
    ("action", "body"),
    [
        ("ban", {"rows": [3], "on": True}),
        ("pin", {"row": 3, "on": True}),
        ("tick", {"rows": [3], "on": True}),
        ("rule", {"old": CAP, "new": None}),
        ("rule", {"old": None, "new": RULES[1]}),
        ("rule", {"old": CAP, "new": CAP | {"max": 2}}),
    ],
)
def test_an_action_that_arrives_twice_is_done_once(studio, songs, action, body):
    opened = studio(songs, ddpref.load("taste.toml"))
    before = shown(opened)
    assert opened.ask(action, **body) == opened.ask(action, **body)
    opened.ask("undo")
    assert shown(opened) == before


def test_with_every_example_deleted_none_steers(studio, songs):
    opened = studio(songs)
    opened.teach([0, 1, 2])
    view = opened.ask("delete", key=opened.view["examples"][0]["key"])
    assert (view["features"], view["sets"], view["taught"]) == ([], [], 0)


def test_what_another_studio_teaches_is_not_suggested(studio, songs):
    first, second = studio(songs), studio(songs)
    first.teach([0, 1, 2])
    second.teach(suggested := first.picked())
    assert not set(suggested) & set(first.picked())


def test_adding_the_suggestion_keeps_the_ticks(studio, songs):
    opened = studio(songs, ddpref.load("taste.toml"))
    opened.ask("tick", rows=[0], on=True)
    batch = opened.ask("pick_from", source="batch")["batch"]
    opened.ask("tick", rows=batch[:2], on=True)
    ticks = opened.ask("adopt")["ticks"]
    assert {item["row"] for item in ticks} == {0, *batch[:2], *opened.picked()}


@pytest.mark.parametrize("dropped", [[], ["id"], ["id", "title", "artist"]])
def test_pins_and_bans_follow_their_items_when_the_pool_changes(studio, songs, dropped):
    (pool := pl.read_csv(songs).drop(dropped)).write_csv(songs)
    opened = studio(songs)
    opened.ask("pin", row=3, on=True)
    opened.ask("ban", rows=[0, 5], on=True)
    pool[1:].reverse().write_csv(songs)
    view = studio(songs).view
    assert (view["pins"], view["bans"]) == ([146], [144])
    assert "1 pinned or banned item" in view["notes"][0]
    pool.write_csv(songs)
    assert studio(songs).view["bans"] == [0, 5]


def test_a_column_that_left_the_pool_can_be_steered_around(studio, songs):
    opened = studio(songs)
    for name in ("tempo", "energy"):
        opened.ask("add_feature", name=name)
    opened.ask("rule", old=None, new=RULES[1])
    pl.read_csv(songs).drop("tempo").write_csv(songs)
    opened = studio(songs)
    assert "tempo" in opened.view["problem"]["message"]
    assert opened.ask("rule", old=opened.view["rules"][0]["rule"], new=None)["sets"]


def test_a_damaged_state_is_named_and_left_alone(studio, songs):
    (state := Path("songs.examples.studio.json")).write_text('{"pool": ')
    with pytest.raises(ddpref.InputError, match=r"studio\.json is damaged"):
        studio(songs)
    assert state.read_text() == '{"pool": '


def test_a_pool_in_a_read_only_folder_is_remembered_elsewhere(studio, songs, tmp_path, monkeypatch):
    (folder := tmp_path / "read-only").mkdir()
    pool = Path(shutil.copy(songs, folder))
    monkeypatch.setattr(os, "access", lambda path, *_, **__: Path(path) != folder)
    monkeypatch.setattr("platformdirs.user_state_path", lambda *_, **__: tmp_path)
    studio(pool).ask("pin", row=3, on=True)
    assert studio(pool).view["pins"] == [3]
    assert list(folder.iterdir()) == [pool]


def test_two_processes_lose_nothing_even_when_killed(studio, songs, launch):
    started = [launch(songs), launch(songs)]

    def tick(row):
        address = urlsplit(started[row % 2][1])
        body, link = json.dumps({"rows": [row], "on": True}), HTTPConnection(address.netloc)
        link.request("POST", f"{address.path}api/tick", body, {"Content-Type": "application/json"})
        status = link.getresponse().status
        link.close()
        return status

    with ThreadPoolExecutor(6) as tabs:
        assert set(tabs.map(tick, range(24))) == {200}
    for process, _ in started:
        process.kill()
    assert sorted(item["row"] for item in studio(songs).view["ticks"]) == list(range(24))
