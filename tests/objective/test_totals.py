"""`maximize`, `minimize`, a lone quality, and depth where a budget decides the size."""

from itertools import combinations

import numpy as np
import pytest

import ddpref


def skewed(seed, n=12):
    rng = np.random.default_rng(seed)
    return {"points": rng.lognormal(0, 2, n).round(2), "cost": rng.integers(1, 20, n)}


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(
    ("taste", "sign"),
    [
        ({"maximize": "points"}, 1),
        ({"minimize": "points"}, -1),
        ({"features": {"points": {"quality": "high"}}}, 1),
        ({"features": {"points": {"quality": "low"}}}, -1),
    ],
)
def test_the_best_total_within_a_budget(taste, sign, seed):
    pool = skewed(seed)
    most = int(np.sort(pool["cost"])[2:6].sum())
    sets = [list(s) for s in combinations(range(12), 4) if pool["cost"][list(s)].sum() <= most]
    pick = ddpref.select(taste, pool, 4, rules=[{"sum": "cost", "max": most}])
    best = max(sign * pool["points"][s].sum() for s in sets)
    assert sign * pool["points"][pick.indices].sum() == pytest.approx(best)
    assert pick.totals["cost"] == pool["cost"][pick.indices].sum()


def test_a_total_is_one_more_term_and_a_blank_its_worst_value():
    pool = {"points": [10, 30, None, 110], "colour": list("aabb")}
    taste = {"maximize": {"points": 3}, "features": {"colour": {"diversity": 1, "alpha": 1}}}
    assert ddpref.score(taste, pool, [1, 3]).value == pytest.approx((3 * 0.6 + 1) / 4)
    assert ddpref.score(taste, pool, [2, 3]).value == pytest.approx((3 * 0.5 + 0) / 4)
    assert ddpref.select(taste, pool, 4).totals == {"points": 150}


def test_yes_and_no_add_up():
    pool = {"vegan": [True, False, True, False, True], "cost": [1, 1, 2, 1, 9]}
    pick = ddpref.select({"maximize": "vegan"}, pool, rules=[{"sum": "cost", "max": 3}])
    assert pick.totals["vegan"] == 2


def test_a_least_amount_decides_the_size_only_of_a_total_to_minimize():
    pool, rules = (
        {"price": [5, 2, 2, 9], "protein": [10, 4, 7, 11]},
        [{"sum": "protein", "min": 11}],
    )
    assert ddpref.select({"minimize": "price"}, pool, rules=rules).totals["price"] == 4
    assert ddpref.select({"minimize": "price"}, pool, rules={"sum": "protein", "min": 1}).value >= 0
    with pytest.raises(ddpref.InputError, match="how many"):
        ddpref.select({"maximize": "price"}, pool, rules=rules)


def test_a_budget_may_buy_thousands_of_cheap_rows():
    rng = np.random.default_rng(0)
    gain, cost = rng.lognormal(0, 1, 40_000), rng.lognormal(0, 2, 40_000)
    pick = ddpref.select(
        {"maximize": "gain"}, {"gain": gain, "cost": cost}, rules=[{"sum": "cost", "max": 500}]
    )
    order = np.argsort(cost / gain)
    assert pick.totals["gain"] > 0.999 * np.interp(500, cost[order].cumsum(), gain[order].cumsum())


def songs(seed, n):
    rng = np.random.default_rng(seed)
    pool = {"energy": rng.random(n), "mood": rng.random(n), "minutes": rng.uniform(2.5, 4.5, n)}
    pool["minutes"][0], pool["energy"][0], pool["mood"][0] = 20, 0.6, 0.6
    return pool


@pytest.mark.parametrize("n", [80, 150, 5000])
@pytest.mark.parametrize("seed", range(3))
def test_an_hour_is_full_and_not_padded_with_a_long_middling_track(n, seed):
    pool = songs(seed, n)
    taste = {"features": {"energy": {"quality": "high"}, "mood": {"quality": "high"}}}
    pick = ddpref.select(taste, pool, rules=[{"sum": "minutes", "max": 60}])
    assert 0 not in pick.indices
    assert 59 < pick.totals["minutes"] <= 60


@pytest.mark.parametrize("n", [200, 6000])
def test_poor_items_that_cost_nothing_do_not_pad_a_budget(n):
    rng = np.random.default_rng(0)
    pool = {"protein": rng.uniform(0, 80, n), "kcal": rng.uniform(100, 500, n)}
    pool["protein"][:40], pool["kcal"][:40] = 0, np.arange(40) % 2
    taste = {"features": {"protein": {"quality": "high"}}}
    pick = ddpref.select(taste, pool, rules=[{"sum": "kcal", "max": 2000}])
    assert min(pick.rows["protein"]) > 60


def test_a_far_better_set_beats_a_fuller_one_where_nothing_more_would_fit():
    pool = {"points": [100, 3, 2, 1, 4], "cost": [6, 5, 5, 5, 5]}
    taste = {"features": {"points": {"quality": "high"}}}
    assert ddpref.select(taste, pool, rules=[{"sum": "cost", "max": 10}]).indices == [0]


def test_of_equally_good_sets_the_fuller_wins():
    pool = {"colour": list("abcdefgh") * 4, "minutes": np.linspace(9.4, 10, 32)}
    pick = ddpref.select(
        {"features": {"colour": {"diversity": 1}}}, pool, rules=[{"sum": "minutes", "max": 60}]
    )
    assert len(set(pick.rows["colour"])) == 6
    assert pick.totals["minutes"] > 59.6
