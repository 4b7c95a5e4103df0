import re
import secrets
from random import Random

import polars as pl
import pytest

import ddpref

BATCH = list(range(20, 40))
SETS = [([0, 1, 2, 3], None), ([21, 25, 30], BATCH)]


@pytest.fixture
def taught(studio, songs, monkeypatch):
    monkeypatch.setattr(secrets, "choice", Random(1).choice)
    opened = studio(songs)
    for chosen, batch in SETS:
        assert "ticket" not in opened.ask("pair")  # one set leaves nothing to learn from
        opened.ask("add_example", chosen=chosen, batch=batch)
    return opened


def sides(pair):
    return [[item["row"] for item in side] for side in pair["sets"]]


def test_pairs_are_blind_and_ratings_are_read_from_the_rivals_side(taught, songs):
    table, stored = ddpref.read(songs), pl.read_csv("songs.examples.csv")
    own_sides, rivals = [], []
    while "ticket" in (pair := taught.ask("pair")):
        assert pair.keys() == {"ticket", "sets", "done", "total"}
        assert not re.search("selected|top k|random", str(pair))
        assert all(rows == sorted(rows) for rows in sides(pair))
        own_sides.append(own := int(sides(pair)[0] not in [chosen for chosen, _ in SETS]))
        rivals.append(sides(pair)[1 - own])
        taught.ask("rate", ticket=pair["ticket"], answer=[0.5, 1.5][own])  # somewhat prefers own
    assert set(own_sides) == {0, 1}
    assert pair["summary"] == [
        {"rival": rival, "pairs": 2, "mean": 0.5, "std": 0}
        for rival in ("selected", "top k", "random")
    ]
    ratings = pl.read_csv("songs.examples.ratings.csv")
    shown = dict(zip(ratings.select("set", "rival").rows(), rivals, strict=True))
    unseen = ddpref.learn(stored.filter(set=2), pool=table)
    assert shown[1, "selected"] == sorted(ddpref.select(unseen, table, 4).indices)
    assert shown[1, "top k"] == sorted(ddpref.select(unseen, table, 4, alpha=0).indices)
    assert all(set(rows) < set(BATCH) for (label, _), rows in shown.items() if label == 2)


def test_a_rating_counts_once_and_outlives_the_process(studio, taught, songs):
    ticket = taught.ask("pair")["ticket"]
    taught.refusal("rate", ticket=ticket, answer=0.7)
    taught.refusal("rate", ticket="unknown", answer=1)
    taught.ask("rate", ticket=ticket, answer=1)
    taught.ask("rate", ticket=ticket, answer=2)
    assert pl.read_csv("songs.examples.ratings.csv")["rating"].to_list() == [1]
    assert studio(songs).ask("pair")["done"] == 1
