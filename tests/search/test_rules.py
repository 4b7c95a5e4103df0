"""Rules, against brute force and HiGHS."""

from itertools import combinations

import numpy as np
import pytest
from rule_oracle import FEATURES, feasible_sets, obeys, problem
from scipy.optimize import Bounds, LinearConstraint, milp

import ddpref
from ddpref.search import at_hand


def valuer(pool):
    """V for FEATURES, from each row's quality and each pair's distance."""
    table, taste = ddpref.read(pool), ddpref.Preference.from_dict({"features": FEATURES})
    return lambda rows: ddpref.score(taste, table, rows).value


@pytest.mark.parametrize("swaps_alone", [False, True])
def test_against_brute_force(swaps_alone, monkeypatch):
    if swaps_alone:
        monkeypatch.setattr(at_hand, "_few_sets", lambda *_: False)
    optimal, impossible = [], 0
    for seed in range(120):
        pool, rules, k, include = problem(seed)
        sets = list(feasible_sets(pool, rules, k, include))
        try:
            pick = ddpref.select({"features": FEATURES}, pool, k, rules=rules, include_rows=include)
        except ddpref.InfeasibleError:
            assert not sets, (seed, rules)
            impossible += 1
            continue
        assert tuple(sorted(pick.indices)) in sets, (seed, rules)
        optimal.append(pick.value >= max(map(valuer(pool), sets)) - 1e-9)
    assert impossible > 10
    assert np.mean(optimal) >= 0.95


@pytest.mark.parametrize("method", ["greedy", "dd-select", "lookahead", "exhaustive"])
def test_every_method_obeys(method):
    for seed in range(200, 240):
        pool, rules, k, include = problem(seed)
        if sets := list(feasible_sets(pool, rules, k, include)):
            pick = ddpref.select(
                {"features": FEATURES}, pool, k, rules=rules, include_rows=include, method=method
            )
            assert tuple(sorted(pick.indices)) in sets, (seed, rules)


def test_up_to_gives_the_largest_set_that_the_rules_allow():
    for seed in range(500, 540):
        pool, rules, _, _ = problem(seed, n=9)
        sizes = [k for k in range(8) if next(feasible_sets(pool, rules, k), None) is not None]
        if sizes:
            pick = ddpref.select({"features": FEATURES}, pool, 7, rules=rules, up_to=True)
            assert len(pick) == max(sizes), (seed, rules)
            assert all(obeys(pool, pick.indices, rule) for rule in rules)


@pytest.mark.parametrize("n", [2000, 20_000])
@pytest.mark.parametrize("seed", range(3))
def test_depth_alone_is_near_the_true_optimum(n, seed):
    rng = np.random.default_rng(seed)
    q, artist, genre = rng.random(n), rng.integers(0, 40, n), rng.integers(0, 12, n)
    q = np.clip(q - 0.3 * (genre < 2) + 0.1 * (artist < 3) - 0.1, 0, 1)
    cost = 1 + 6 * q + rng.exponential(2, n)
    rules = [
        {"per": "artist", "max": 2},
        {"where": {"genre": 0}, "min": 4},
        {"where": {"genre": 1}, "min": 3, "max": 5},
        {"sum": "cost", "max": 90},
    ]
    pool = {"q": q, "artist": artist, "genre": genre, "cost": cost}
    taste = {"alpha": 0, "features": {"q": {"quality": "high", "range": [0, 1]}}}
    matrix = np.vstack([np.ones(n), genre == 0, genre == 1, cost, artist == np.arange(40)[:, None]])
    bounds = LinearConstraint(matrix, [20, 4, 3, 0] + [0] * 40, [20, 20, 5, 90] + [2] * 40)
    # The relaxation is quick to solve, and no lower than the true optimum.
    ceiling = -milp(-q / 20, constraints=bounds, bounds=Bounds(0, 1)).fun
    pick = ddpref.select(taste, pool, 20, rules=rules)
    assert cost[pick.indices].sum() <= 90
    assert pick.value >= 0.995 * ceiling


def test_a_wish_is_one_more_term():
    pool = {"q": [1, 0.9, 0.8, 0.0], "artist": ["a", "a", "a", "b"]}

    def taste(weight):
        features = {"q": {"quality": "high", "range": [0, 1]}}
        wish = {"per": "artist", "max": 1, "weight": weight}
        return {"alpha": 0, "features": features, "rules": [wish]}

    assert ddpref.score(taste(3), pool, [0, 3]).value == pytest.approx((0.5 + 3) / 4)
    assert ddpref.score(taste(3), pool, [0, 1]).value == pytest.approx((0.95 + 3 / 2) / 4)
    assert ddpref.score(taste(3), pool, [0, 1, 2]).value == pytest.approx((0.9 + 3 / 3) / 4)
    assert ddpref.select(taste(3), pool, 2).indices == [0, 3]
    assert ddpref.select(taste(0.1), pool, 2).indices == [0, 1]
    assert len(ddpref.select(taste(3), pool, 4)) == 4


def test_wishes_against_brute_force():
    for seed in range(600, 625):
        pool, rules, k, _ = problem(seed, n=8)
        wishes = [rule | {"weight": 0.3 + i / 4} for i, rule in enumerate(rules)]
        taste = ddpref.Preference.from_dict({"features": FEATURES, "rules": wishes})
        table = ddpref.read(pool)
        scores = {s: ddpref.score(taste, table, s) for s in combinations(range(8), k)}
        for rows, score in scores.items():
            assert [r.miss == 0 for r in score.rules] == [obeys(pool, rows, r) for r in rules]
        best = max(score.value for score in scores.values())
        assert ddpref.select(taste, table, k).value == pytest.approx(best), (seed, rules)


@pytest.mark.parametrize("n", [15, 300, 30_000])
def test_a_budget_decides_the_size_and_is_nearly_full(n):
    rng = np.random.default_rng(n)
    pool = {"q": rng.random(n), "x": rng.random(n), "minutes": rng.uniform(2, 9, n)}
    for bounds, least in (({"max": 60}, 57), ({"min": 59.5, "max": 60}, 59.5)):
        pick = ddpref.select({"features": FEATURES}, pool, rules=[{"sum": "minutes"} | bounds])
        assert least <= pool["minutes"][pick.indices].sum() <= 60


def test_a_budget_with_every_row_left_out():
    pool, rules = {"q": [1, 2], "x": [1, 2]}, [{"sum": "q", "max": 5}]
    with pytest.raises(ddpref.InputError, match="no row to pick"):
        ddpref.select({"features": FEATURES}, pool, rules=rules, exclude_rows=[0, 1])


def test_a_budget_that_cannot_be_nearly_full_is_as_full_as_can_be():
    pool = {"q": [1, 2, 3], "x": [1, 2, 3], "length": ["25:00", "25:00", "40:00"]}
    hour = [{"sum": "length", "max": "1:00:00"}]
    assert sorted(ddpref.select({"features": FEATURES}, pool, rules=hour).indices) == [0, 1]
    assert len(ddpref.select({"features": FEATURES}, pool, rules=[{"sum": "q", "max": 99}])) == 3
    with pytest.raises(ddpref.InfeasibleError, match="max = 25:00"):
        ddpref.select({"features": FEATURES}, pool, rules=[{"sum": "length", "max": "10:00"}])
    with pytest.raises(ddpref.InputError, match="how many"):
        ddpref.select({"features": FEATURES}, pool)


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_a_sum_is_not_over_its_bound_by_rounding_alone(precision):
    pool = {"q": [1, 2, 3, 4], "x": [1, 2, 3, 4], "cost": precision([0.1, 0.2, 0.2000001, 5])}
    pick = ddpref.select({"features": FEATURES}, pool, 2, rules=[{"sum": "cost", "max": 0.3}])
    assert sorted(pick.indices) == [0, 1]
    with pytest.raises(ddpref.InfeasibleError):
        ddpref.select({"features": FEATURES}, pool, 2, rules=[{"sum": "cost", "max": 0.29999999}])


def test_the_few_rows_that_rules_need_are_found_in_a_large_pool():
    rng = np.random.default_rng(0)
    n = 300_000
    pool = {"q": rng.random(n), "x": rng.random(n), "group": rng.integers(0, 50, n)}
    pool["group"][pool["q"] > 0.9] = 0
    pool["rare"], pool["cost"] = np.zeros(n), 1 + 10 * pool["q"] + rng.random(n)
    rare = rng.choice(np.flatnonzero(pool["q"] < 0.05), 6, replace=False)
    pool["rare"][rare] = 1
    rules = [{"per": "group", "max": 2}, {"sum": "cost", "max": 120}]
    pick = ddpref.select(
        {"features": FEATURES}, pool, 20, rules=[*rules, {"where": {"rare": 1}, "min": 6}]
    )
    assert set(rare) <= set(pick.indices)
    assert np.bincount(pool["group"][pick.indices]).max() <= 2
    assert 115 < pool["cost"][pick.indices].sum() <= 120
    with pytest.raises(ddpref.InfeasibleError, match=r"match: 6.*min = 6") as caught:
        ddpref.select(
            {"features": FEATURES}, pool, 20, rules=[*rules, {"where": {"rare": 1}, "min": 7}]
        )
    assert caught.value.conflict == ("at least 7 where rare is 1",)


def test_the_only_possible_set_is_found_outside_the_working_set():
    n = 50_000
    cost = np.random.default_rng(0).integers(100, 200, n).astype(float)
    cost[[7, 20_000, 49_000]] = 1, 2, 3
    pool = {"q": cost, "x": np.arange(n), "cost": cost}
    pick = ddpref.select({"features": FEATURES}, pool, 3, rules=[{"sum": "cost", "max": 6}])
    assert sorted(pick.indices) == [7, 20_000, 49_000]


def test_a_least_distance_that_only_just_fits():
    rng = np.random.default_rng(0)
    pool = {"q": rng.random(100_000), "x": rng.random(100_000)}
    pick = ddpref.select({"features": FEATURES}, pool, 10, rules=[{"distance": "x", "min": 0.111}])
    assert np.diff(np.sort(pick.rows["x"])).min() >= 0.111


@pytest.mark.parametrize("bursts", [12, 300])
def test_a_least_distance_keeps_near_copies_out(bursts):
    rng = np.random.default_rng(0)
    burst = np.arange(bursts * 20) % bursts
    look = rng.normal(size=(bursts, 32))[burst] + 0.02 * rng.normal(size=(len(burst), 32))
    pool = {"q": -burst + rng.random(len(burst)), "look": look}
    taste = {"features": {"q": {"quality": "high"}}, "rules": [{"distance": "look", "min": 0.1}]}
    assert sorted(burst[ddpref.select(taste, pool, 12).indices]) == list(range(12))
    if bursts == 12:
        with pytest.raises(ddpref.InfeasibleError, match="k = 12"):
            ddpref.select(taste, pool, 13)


def test_a_budget_for_too_many_items_is_refused_and_not_left_unfilled():
    pool = {"q": np.arange(10_000.0), "cost": np.arange(10_000) % 4 + 1}
    taste = {"features": {"q": {"quality": "high"}}, "rules": [{"sum": "cost", "max": 9000}]}
    with pytest.raises(ddpref.InputError, match=r"about 3,[56]\d\d items.*Give k"):
        ddpref.select(taste, pool)


def test_a_rule_given_twice_counts_once():
    pool, wish = {"q": [3, 2, 1], "x": [1, 1, 2]}, {"per": "x", "max": 1, "weight": 0.01}
    once = ddpref.select({"features": FEATURES, "rules": [wish]}, pool, 3)
    again = ddpref.select({"features": FEATURES, "rules": [wish, wish]}, pool, 3, rules=[wish])
    assert (again.value, again.preference) == (once.value, once.preference)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"per": "x", "max": 1, "across": True}, "several sets of a split"),
        ({"whole": True}, "whole needs the groups"),
        ({"per": "x", "whole": True, "max": 2}, "max does not go with whole"),
        ({"mean": "x", "sum": "q", "max": 2}, "sum does not go with mean"),
        ({"mean": "x"}, "bounds nothing"),
        ({"where": {"x": {"contains": ""}}, "max": 0}, "contains takes text"),
        ({"where": {"x": {"contain": "a"}}, "max": 0}, "Did you mean 'contains'"),
    ],
)
def test_a_rule_that_cannot_be_used_says_why(rule, message):
    with pytest.raises(ddpref.InputError, match=message):
        ddpref.select({"features": FEATURES}, {"q": [1, 2], "x": [1, 2]}, 1, rules=[rule])


@pytest.mark.parametrize(
    ("cells", "bound"),
    [
        (["10%", "20%", "40%", "90%"], "30%"),
        (["3:00", "4:00", "6:00", "9:00"], "5:00"),
        (["2001-01-01", "2002-01-01", "2002-01-03", "2020-01-01"], "2002-01-02"),
        ([-9, -5, -1, 7], -3),
        ([0.1, 1000.45, 1000.55, 9999], 1000.5),
    ],
)
def test_a_mean_is_bounded_as_its_column_is_written(cells, bound):
    pool, rule = {"q": [4, 1, 2, 3], "y": cells}, {"mean": "y", "min": bound, "max": bound}
    assert sorted(ddpref.select({"maximize": "q"}, pool, 2, rules=[rule]).indices) == [1, 2]


def test_contains_finds_part_of_a_cell_in_any_case_and_is_no_pattern():
    pool = {"dish": ["PORK pie", "Jambon fumé", "Tofu (v.)", "Veal"], "q": [4, 3, 2, 1]}

    def picks(parts):
        rule = {"where": {"dish": {"contains": parts}}, "max": 0}
        return ddpref.select({"maximize": "q"}, pool, 2, rules=[rule]).indices

    assert picks(["pork", "FUME\u0301"]) == [2, 3]
    assert picks(["v.", "pie"]) == [1, 3]
