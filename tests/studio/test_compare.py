import re

import polars as pl
import pytest

import ddpref

OWN = [[0, 1, 2, 3], [60, 70, 80]]


@pytest.fixture
def taught(studio, songs):
    opened = studio(songs)
    for chosen in OWN:
        assert opened.ask("comparison") == {}  # one set leaves nothing to learn from
        opened.teach(chosen)
    return opened


def sides(pair):
    return [[item["row"] for item in side] for side in pair["sets"]]


def pairs(opened, own_sets):
    """Answers each that the own set is better. Gives the own set, the rival and the own side."""
    while "ticket" in (pair := opened.ask("comparison")):
        assert pair.keys() == {"ticket", "sets", "done", "total"}
        assert not re.search("selected|top k|random", str(pair))
        assert all(rows == sorted(rows) for rows in sides(pair))
        own = int(sides(pair)[0] not in own_sets)
        opened.ask("rate", ticket=pair["ticket"], answer=[0.5, 1.5][own])
        yield sides(pair)[own], sides(pair)[1 - own], own


def test_pairs_are_blind_and_ratings_are_read_from_the_rivals_side(taught, songs):
    own_sides = set()
    for _ in range(3):
        taught.ask("compare_again")
        own_sides |= {side for _, _, side in pairs(taught, OWN)}
        results = taught.answer_all()
        assert [one["ratings"] for one in results.values()] == [[0.5, 0.5]] * 3
    assert own_sides == {0, 1}
    assert results["selected"]["sentence"] == (
        "You liked the studio's pick at least as much as your own in 0 of 2 pairs."
    )


def test_rivals_come_from_the_other_sets_and_hold_no_taught_item(taught, songs):
    rivals = [rival for own, rival, _ in pairs(taught, OWN) if own == OWN[0]]
    unseen = ddpref.learn(pl.read_csv("songs.examples.csv").filter(set=2), pool=songs)
    for alpha in (None, 0):
        picked = ddpref.select(unseen, songs, 4, alpha=alpha, exclude_rows=OWN[0] + OWN[1])
        assert sorted(picked.indices) in rivals
    assert not {row for rival in rivals for row in rival} & {*OWN[0], *OWN[1]}


def test_a_batch_has_its_rivals_from_that_batch(taught):
    [(chosen, batch)] = taught.teach(3)
    rivals = [rival for own, rival, _ in pairs(taught, [*OWN, chosen]) if own == chosen]
    assert rivals and all(set(rival) < set(batch) for rival in rivals)


def test_a_set_is_never_shown_against_itself(studio):
    opened = studio({"id": [*"abcdef"], "x": [9.0, 8.5, 8.0, 7.5, 1.0, 0.5]}, k=2)
    opened.teach([0, 1, 2, 3], [0, 1, 2, 3])
    assert all(own != rival for own, rival, _ in pairs(opened, [[0, 1, 2, 3]]))
    assert opened.answer_all()["top k"]["ratings"] == [1, 1]


def test_a_rating_counts_once_and_outlives_the_process(studio, taught, songs):
    ticket = taught.ask("comparison")["ticket"]
    taught.refusal("rate", ticket=ticket, answer=0.7)
    taught.refusal("rate", ticket="unknown", answer=1)
    taught.ask("rate", ticket=ticket, answer=1)
    taught.ask("rate", ticket=ticket, answer=2)
    assert set(pl.read_csv("songs.examples.ratings.csv")["rating"]) == {1}
    assert studio(songs).ask("comparison")["done"] == 1


def test_the_results_leave_out_a_deleted_set_and_one_that_took_its_label(taught):
    taught.teach([90, 91])
    assert len(taught.answer_all()["random"]["ratings"]) == 3
    taught.ask("delete", key=taught.view["examples"][2]["key"])
    assert len(taught.answer_all()["random"]["ratings"]) == 2
    taught.teach([92, 93])
    assert "ticket" in taught.ask("comparison")
