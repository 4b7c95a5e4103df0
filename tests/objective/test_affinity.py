"""Affinities, against their definition."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest

import ddpref


def stated(seed, n=10):
    rng = np.random.default_rng(seed)
    pairs = {
        p: round(rng.uniform(-1, 1), 2) for p in combinations(range(n), 2) if rng.random() < 0.4
    }
    affinity = {f"item {a}": {} for a in range(n)} | {"absent": {"item 0": 1.0}}
    for (a, b), value in pairs.items():
        a, b = rng.permutation([a, b])
        affinity[f"item {a}"][f"Item {b}"] = value
    worth = rng.random(n).round(2)
    values = {f"item {a}": worth[a] for a in range(n)}
    taste = {"features": {"item": {"quality": {"values": values}, "affinity": affinity}}}

    def value(rows):
        mean = np.mean([pairs.get(pair, 0) for pair in combinations(sorted(rows), 2)])
        return (worth[list(rows)].mean() + (1 + mean) / 2) / 2

    return ddpref.Preference.from_dict(taste), {"item": list(values)}, value


@pytest.mark.parametrize("seed", range(8))
def test_the_value_and_the_best_set(seed):
    taste, pool, value = stated(seed)
    assert ddpref.score(taste, pool, [1, 4, 5, 8]).value == pytest.approx(value([1, 4, 5, 8]))
    best = max(map(value, combinations(range(10), 4)))
    assert ddpref.select(taste, pool, 4).value == pytest.approx(best)


def shop(n):
    return pl.DataFrame({"item": [f"item {i}" for i in range(n)], "aisle": np.arange(n) % 7})


BAKING = {
    "features": {
        "item": {
            "quality": {"values": {"item 1": 0.7, "item 2": 0.7}, "otherwise": 0.5},
            "affinity": {"item 10": {"item 20": 0.4, "item 27": 0.3}, "item 1": {"item 2": 0.9}},
        }
    }
}


@pytest.mark.parametrize("n", [40, 50_000])
def test_an_included_item_draws_in_its_partners(n):
    assert sorted(ddpref.select(BAKING, shop(n), 2).indices) == [1, 2]
    assert sorted(ddpref.select(BAKING, shop(n), 3, include_rows=[10]).indices) == [10, 20, 27]
    rules = [{"per": "aisle", "max": 1}]  # 20 and 27 share one
    picks = ddpref.select(BAKING, shop(n), 3, include_rows=[10], rules=rules).indices
    assert 20 in picks and 27 not in picks


def test_a_blank_has_no_partner():
    pool = {"item": ["item 10", None, "item 20"]}
    assert ddpref.score(BAKING, pool, [0, 1]).features["item"].match == 0.5
    assert ddpref.score(BAKING, pool, [0, 2]).features["item"].match == pytest.approx(0.7)
