"""What is said of each item: its values, and the rules that stand in its way."""

import numpy as np
import pytest

import ddpref
from ddpref.selection.explanation import why

SONGS = {
    "title": [f"song {at}" for at in range(100)],
    "energy": [at / 100 for at in range(100)],
    "tempo": [60 + at for at in range(100)],
    "genres": ["rock;soul" if at == 7 else "rock;pop" for at in range(100)],
}


def reasons(pick):
    return [item.why.sentence for item in pick.explain().items]


@pytest.mark.parametrize(
    ("feature", "sentence"),
    [
        ({"energy": {"quality": "high"}}, "Energy 0.99, in the top 1%."),
        ({"energy": {"quality": "low"}}, "Energy 0, in the lowest 1%."),
        ({"energy": {"quality": {"points": [[0, 0], [1, 1]]}}}, "Energy 0.99, in the top 1%."),
        ({"tempo": {"quality": {"near": 150, "within": 9}}}, "Tempo 150, in the preferred range."),
        ({"genres": {"quality": {"values": {"soul": 1}}}}, "Genres “soul”, as preferred."),
        ({"title": {"quality": {"values": {"song 3": 1}}}}, "A favourite in its own right."),
    ],
)
def test_a_reason_gives_the_items_own_value(feature, sentence):
    assert reasons(ddpref.select({"features": feature}, SONGS, 1)) == [sentence]


def test_a_blank_is_no_reason_though_it_beats_the_rows_that_are_left():
    preference = {"features": {"tags": {"kind": "tags", "quality": {"values": {"a": 1}}}}}
    pick = ddpref.select(preference, {"tags": ["a;b", None, "b;c"]}, 2)
    assert reasons(pick) == ["Tags “a”, as preferred.", "No better than a typical item here."]


def test_one_rows_reason_is_that_of_the_whole_explanation():
    features = {"energy": {"quality": "high"}, "tempo": {"diversity": 1}}
    pick = ddpref.select({"features": features}, SONGS, 4, include_rows=[50])
    told = pick.explain(why_not_rows=[20])
    assert [why(pick, item.row) for item in told.items] == reasons(pick)
    assert why(pick, 20) == told.why_not[0].sentence and why(pick, 50).startswith("Pinned")


def test_nearness_to_a_vector_reads_as_likeness_to_examples():
    pool = {"look": np.eye(4)}
    pick = ddpref.select({"features": {"look": {"quality": {"query": [1, 0, 0, 0]}}}}, pool, 1)
    assert reasons(pick) == ["Look like your examples."]


def test_affinities_name_the_partner_and_ids_become_names():
    pool = {"id": ["i1", "i2", "i3", "i4"], "name": ["flour", "sugar", "soap", "milk"]}
    feature = {"quality": {"values": {"i4": 0.3}}, "affinity": {"i1": {"i2": 1, "i3": -0.5}}}
    pick = ddpref.select({"features": {"id": feature}}, pool, 2, include=["i1"])
    told = pick.explain(why_not=["i3"])
    assert "Often picked with flour." in reasons(pick)
    assert told.features[0].sentence == (
        "Has favourite items, above all “milk”; puts together pairs such as “flour” with “sugar”; "
        "keeps apart “flour” from “soap”."
    )
    assert told.why_not[0].sentence.endswith("it goes less well with the others.")
    assert "milk" in [bar.item for bar in told.features[0].profile.bars]


SQUAD = {
    "name": ["Ada", "Bo", "Cy", "Di", "Ed", "Flo"],
    "position": ["mid", "mid", "mid", "back", "back", "mid"],
    "points": [90, 80, 70, 20, 10, 99],
    "cost": [1, 1, 1, 1, 1, 9],
}
POSITIONS = [
    {"where": {"position": "mid"}, "min": 2, "max": 2},
    {"where": {"position": "back"}, "min": 1, "max": 1},
    {"sum": "cost", "max": 5},
]


def test_why_not_tries_players_in_their_own_position():
    pick = ddpref.select({"maximize": "points"}, SQUAD, 3, rules=POSITIONS)
    worse, dear = pick.explain(why_not_rows=[2, 5]).why_not
    assert worse.instead_of.label == "Bo" and "rule" not in worse.sentence
    assert worse.sentence.endswith("points 70 against 80.")
    assert "place of Bo" in dear.sentence and "cost" in dear.sentence
    assert "position" not in dear.sentence


def test_a_copy_of_a_pick_is_called_one_and_is_no_stand_in():
    pool = {"title": ["Tide", "Tide", "Dawn", "Dusk"], "artist": list("aabc"), "x": [9, 9, 5, 1]}
    told = ddpref.select({"maximize": "x"}, pool, 2).explain(why_not_rows=[0, 1])
    assert "It is a copy of Tide – a, and a set holds each item once." in [
        asked.sentence for asked in told.why_not
    ]
    assert {item.why.stand_in.row for item in told.items} == {3}
    assert "1 duplicate row" in told.remarks[-1]


def test_each_pick_of_a_large_set_gets_its_own_reason():
    x = np.random.default_rng(0).permutation(3000)
    pick = ddpref.select({"features": {"x": {"quality": "high", "diversity": 0}}}, {"x": x}, 600)
    told = pick.explain()
    assert all(f"{x[item.row]}" in item.why.sentence for item in told.items)
