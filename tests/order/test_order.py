from itertools import groupby, pairwise

import numpy as np
import pytest
from order_oracle import MIXES, costs, is_best, problem

import ddpref
from ddpref import InputError, Preference
from ddpref.search.order import MOST_ORDERED

LIVELY = {"features": {"energy": {"quality": "high"}, "tempo": {"diversity": 1}}}


def ordered(columns, order, **features):
    """Every row, in this order."""
    k = len(next(iter(columns.values())))
    features["rank"] = {"quality": "low"}
    pool = {**columns, "rank": np.arange(k)}
    return ddpref.select({"features": features}, pool, k, order=order).indices


def played(cells, order, name="x", **features):
    return [cells[row] for row in ordered({name: cells}, order, **features)]


def either_way(found, expected):
    return found in (expected, expected[::-1])


@pytest.mark.parametrize("mix", MIXES)
def test_a_short_order_is_the_best_of_all(mix):
    rng = np.random.default_rng(0)
    problems = [problem(rng, k, mix) for k in (2, 3, 4, 5, 6, 6, 7, 7, 7, 8)]
    assert all(is_best(songs, order, ordered(songs, order)) for songs, order in problems)


def test_no_swap_or_reversal_gains_much_on_a_longer_order():
    songs, order = problem(np.random.default_rng(1), 40, "smooth arc space")
    found = np.array(ordered(songs, order))
    others = []
    for first in range(40):
        for last in range(first + 1, 40):
            swapped, turned = found.copy(), found.copy()
            swapped[[first, last]] = found[[last, first]]
            turned[first : last + 1] = found[first : last + 1][::-1]
            others += [swapped, turned]
    assert costs(songs, order, found)[0] < costs(songs, order, others).min() + 0.01


def test_one_smooth_column_is_sorted_and_an_arc_is_followed_at_any_length():
    values = np.random.default_rng(0).lognormal(size=301).tolist()
    assert either_way(played(values, {"smooth": "x"}), sorted(values))
    hill = played(values, {"arc": {"x": [0, 1, 0]}})
    assert hill[:151] == sorted(hill[:151]) and hill[150:] == sorted(hill[150:], reverse=True)


@pytest.mark.parametrize(("many", "few"), [(6, 2), (7, 1), (9, 3), (40, 9), (197, 3)])
def test_a_value_that_cannot_be_kept_apart_comes_in_even_runs(many, few):
    cells = ["Ann"] * many + [f"Bo {n % 2}" for n in range(few)]
    runs = [len(list(run)) for one, run in groupby(played(cells, {"space": "x"})) if one == "Ann"]
    assert len(runs) == few + 1 and max(runs) - min(runs) <= 1


@pytest.mark.parametrize(("counts", "gap"), [([5] * 4, 4), ([3] + [1] * 18, 10), ([30] * 10, 10)])
def test_equal_values_lie_as_far_apart_as_they_can(counts, gap):
    found = np.array(
        played([f"a{n}" for n in np.repeat(range(len(counts)), counts)], {"space": "x"})
    )
    assert min(np.diff(np.flatnonzero(found == one)).min(initial=99) for one in set(found)) == gap


def test_spacing_comes_before_an_arc_and_smoothness():
    songs = {"x": np.arange(60.0), "artist": ["Ann"] * 30 + ["Bo"] * 30}
    rows = ordered(songs, {"smooth": "x", "arc": {"x": [0, 1]}, "space": "artist"})
    assert all(songs["artist"][a] != songs["artist"][b] for a, b in pairwise(rows))
    assert np.corrcoef(rows, range(60))[0, 1] > 0.4  # 0.5 is the most that alternating allows


def test_a_duet_is_kept_from_both_its_singers_and_blanks_equal_nothing():
    cells = ["Ann", "Ann;Bo", "Bo", "Cy", "Di;Cy"]
    found = played(cells, {"space": "x"}, x={"kind": "tags", "weight": 0})
    assert not any(set(a.split(";")) & set(b.split(";")) for a, b in pairwise(found))
    assert played(["Ann", "Ann", None, None], {"space": "x"}) == ["Ann", None, None, "Ann"]


@pytest.mark.parametrize(
    ("expected", "feature"),
    [
        (["2:10", "3:05", "9:59", "10:30"], {}),
        (["1999-12-31", "2000-02-01", "2011-05-05", "2024-01-01"], {}),
        (["S", "M", "L", "XL"], {"levels": ["S", "M", "L", "XL"]}),
        ([21, 23, 1, 4], {"period": 24}),
        ([9, 4, 11, 6], {"kind": "cyclic", "levels": [11, 6, 1, 8, 3, 10, 5, 0, 7, 2, 9, 4]}),
        (["folk;blues", "blues;rock", "rock;metal", "metal;drone"], {"kind": "tags"}),
        (["red apple", "apple pie", "pie crust", "crust punk"], {"kind": "text"}),
        ([[1.0, 0.0], [1.0, 0.5], [0.5, 1.0], [0.0, 1.0]], {}),
    ],
)
def test_each_kind_of_column_can_be_smooth(expected, feature):
    shuffled = [expected[at] for at in (2, 0, 3, 1)]
    assert either_way(played(shuffled, {"smooth": "x"}, x={**feature, "weight": 0}), expected)


def test_smooth_categories_come_in_blocks():
    found = played(["a", "b", "c"] * 5, {"smooth": "x"})
    assert len(list(groupby(found))) == 3


@pytest.mark.parametrize(
    "expected",
    [
        ["10B", "11B", "12B", "12A", "1A", "2A"],
        ["3d", "4d", "5d", "5m", "6m", "7m"],
        ["10m", "11m", "12m", "1m", "2m", "3m"],
        ["D", "A", "E major", "C#m", "Ab minor", "E♭m"],
        [2, 9, 4, 11, 6, 1],
    ],
)
def test_a_musical_key_moves_around_the_circle_of_fifths(expected):
    shuffled = [expected[at] for at in (4, 1, 5, 0, 3, 2)]
    assert either_way(played(shuffled, {"smooth": "key"}, "Key"), expected)


def test_a_mode_column_makes_a_key_minor_and_other_columns_are_no_keys():
    songs = {"key": [9, 2, 0, 2, 7], "mode": [0, 1, 1, 0, 1]}  # Am, D, C, Dm, G
    assert either_way(ordered(songs, {"smooth": "key"}), [3, 0, 2, 4, 1])
    assert either_way(played([7, 0, 11, 2], {"smooth": "x"}), [0, 2, 7, 11])


def test_an_arc_rises_with_levels_truth_or_quality():
    rising = {"arc": {"x": [0, 1]}}
    assert played(["L", "S", "M"], rising, x={"levels": list("SML"), "weight": 0}) == list("SML")
    assert played(["yes", "no", "no"], rising) == ["no", "no", "yes"]
    liked = {"quality": {"values": {"jazz": 1, "soul": 0.5}}}
    assert played(["soul", "jazz", "pop"], rising, x=liked) == ["pop", "soul", "jazz"]


@pytest.mark.parametrize(
    "cells", [[3.0, None, 1.0, 2.0], [None, None, 1.0], [5.0] * 3, [1e300, 0.0]]
)
def test_blanks_constants_and_extremes_are_ordered_too(cells):
    found = played(cells, {"smooth": "x", "arc": {"x": [0, 1]}, "space": "x"})
    known = [cell for cell in found if cell is not None]
    assert len(found) == len(cells) and known == sorted(known)


def test_the_order_changes_neither_the_set_nor_its_value_and_all_results_follow_it():
    songs, _ = problem(np.random.default_rng(0), 200, "")
    plain, pick = (ddpref.select(LIVELY, songs, 8, order=o) for o in (None, {"by": "year"}))
    assert sorted(pick.indices) == sorted(plain.indices) != pick.indices
    assert pick.value == plain.value
    for one in (pick, pick.replace(pick.indices[0]), *pick.alternatives(2)):
        assert list(one.rows["year"]) == sorted(songs["year"][one.indices])


def test_an_order_is_saved_with_its_preference(tmp_path):
    order = {"smooth": ["tempo"], "arc": {"energy": [0.2, 1, 0.4]}, "space": ["artist"]}
    taste = Preference.from_dict({**LIVELY, "order": order})
    taste.save(tmp_path / "taste.toml")
    assert ddpref.load(tmp_path / "taste.toml") == taste and taste.order.arc["energy"][1] == 1
    assert str(taste.order) == (
        "energy rising, then falling; small steps in tempo; the same artist far apart"
    )


@pytest.mark.parametrize(
    ("order", "words"),
    [
        ({"smoth": ["tempo"]}, "Did you mean 'smooth'"),
        ({"smooth": ["temp"]}, "Did you mean 'tempo'"),
        ({"arc": {"energy": [0.5]}}, "two or more heights"),
        ({"arc": {"energy": [120, 170]}}, "from 0"),
        ({"arc": [0, 1]}, "order.arc must be a table"),
        ({"arc": {"artist": [0, 1]}}, "`levels`"),
        ({"by": "year", "space": "artist"}, "does not go with"),
        ({"descending": True}, "order.by"),
    ],
)
def test_an_order_that_cannot_be_followed_is_refused(order, words):
    with pytest.raises(InputError, match=words):
        ddpref.select(LIVELY, problem(np.random.default_rng(0), 20, "")[0], 5, order=order)


def test_too_many_items_can_be_sorted_but_not_sequenced():
    values = np.random.default_rng(0).random(MOST_ORDERED + 1)
    assert ordered({"x": values}, {"by": "x"}) == np.argsort(values).tolist()
    with pytest.raises(InputError, match="at most 5,000"):
        ordered({"x": values}, {"smooth": "x"})
