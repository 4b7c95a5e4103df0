"""Linear problems get their true optimum, and a budget holds at any magnitude."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from rule_oracle import feasible_sets, problem
from scipy.optimize import Bounds, LinearConstraint, milp

import ddpref
from ddpref.search.solver import optimum

MOST = {"maximize": "q"}
HIGH = {"features": {"q": {"quality": "high"}}}


def by_highs(values, rows, low, high):
    limits = LinearConstraint(np.array(rows, float), low, high)
    options = {"mip_rel_gap": 0, "presolve": False}
    found = milp(-values, constraints=limits, integrality=1, bounds=Bounds(0, 1), options=options)
    return -found.fun


@pytest.mark.parametrize("taste", [MOST, HIGH])
def test_the_best_squad(taste, data):
    pool = pl.read_csv(data / "jobs/players.csv").rename({"total_points": "q"})
    rules = [{"per": "team", "max": 3}, {"sum": "now_cost", "max": 1000}]
    for kind, count in enumerate((2, 5, 5, 3), 1):
        rules.append({"where": {"element_type": kind}, "min": count, "max": count})
    squad = ddpref.select(taste, pool, 15, rules=rules)
    assert (squad.rows["q"].sum(), squad.proved) == (2680, True)


def test_the_best_player_is_not_left_out_for_two_middling_ones():
    pool = {"cost": [8000, 2000, 5000, 5000] + [9000] * 16, "q": [60, 10, 30, 29, *range(11, 27)]}
    assert ddpref.select(HIGH, pool, 2, rules=[{"sum": "cost", "max": 10_000}]).indices == [0, 1]


def test_small_problems_against_brute_force():
    for seed in range(700, 760):
        pool, rules, k, include = problem(seed, n=9)
        rules = [rule for rule in rules if "distance" not in rule]
        if seed % 2:  # a budget decides the size
            rules, k = [{"sum": "x", "max": 50}, *rules], None
        sizes = [k] if k else range(1, 10)
        sets = [one for size in sizes for one in feasible_sets(pool, rules, size, include)]
        if sets:
            picks = ddpref.select(MOST, pool, k, rules=rules, include_rows=include)
            assert tuple(sorted(picks.indices)) in sets, (seed, rules)
            assert picks.totals["q"] == pytest.approx(max(pool["q"][[*one]].sum() for one in sets))
            assert picks.proved


@pytest.mark.parametrize(("n", "k"), [(400, 12), (400, None), (25_000, 12), (25_000, None)])
def test_larger_problems_against_highs(n, k):
    rng = np.random.default_rng(n)
    q, maker, rare = rng.integers(1, 500, n), rng.integers(0, 10, n), rng.random(n) < 0.05
    cost = (q / 20 + rng.gamma(3, 4, n)).round()
    rules = [
        {"per": "maker", "max": 2},
        {"where": {"rare": True}, "min": 3},
        {"sum": "cost", "max": 250},
    ]
    picks = ddpref.select(
        MOST, {"q": q, "maker": maker, "rare": rare, "cost": cost}, k, rules=rules
    )
    # Of the rows that differ only in q, no set has more than two, so HiGHS needs only the best two.
    rows = pl.DataFrame({"q": q, "maker": maker, "rare": rare, "cost": cost}).sort("q")
    rows = rows.group_by("maker", "rare", "cost").tail(2).sort(pl.all())
    matrix = [[1] * len(rows), rows["rare"], rows["cost"], *(rows["maker"] == m for m in range(10))]
    low, high = [k or 1, 3, 0] + [0] * 10, [k or n, n, 250] + [2] * 10
    assert picks.totals["q"] == pytest.approx(by_highs(rows["q"].to_numpy(), matrix, low, high))
    assert picks.proved


def test_a_least_total_lets_its_minimum_decide_the_size():
    pool = {"price": [5, 4, 3, 20, 1], "protein": [30, 25, 20, 80, 1]}
    picks = ddpref.select({"minimize": "price"}, pool, rules=[{"sum": "protein", "min": 76}])
    assert (sorted(picks.indices), picks.proved) == ([0, 1, 2, 4], True)


def test_only_what_is_linear_is_proved():
    pool, cap = {"q": np.arange(30.0), "g": np.arange(30) // 3}, {"per": "g", "max": 1}
    varied = {"features": {"q": {"quality": "high", "diversity": 1.0}}}
    assert ddpref.select(HIGH, pool, 4).proved
    assert ddpref.select(varied, pool, 4, alpha=0, rules=[cap]).proved
    assert not ddpref.select(varied, pool, 4, rules=[cap]).proved
    assert not ddpref.select(HIGH, pool, 4, rules=[cap | {"weight": 1}]).proved
    assert not ddpref.select(HIGH, pool, 4, rules=[cap], fresh=True).proved
    assert not ddpref.select(HIGH, pool, 4, rules=[cap], method="greedy").proved
    assert not ddpref.select(None, pool, 4, rules=[cap]).proved


def test_when_the_effort_runs_out_the_set_obeys_and_is_not_called_proved(monkeypatch):
    monkeypatch.setattr(optimum, "NODES", 50)
    rng = np.random.default_rng(0)
    pool = {name: rng.gamma(2, 5, 300) for name in "abcde"}
    pool["q"] = sum(pool.values()) + rng.normal(0, 3, 300)
    picks = ddpref.select(MOST, pool, 20, rules=[{"sum": name, "max": 200} for name in "abcde"])
    assert not picks.proved
    assert all(picks.totals[name] <= 200 for name in "abcde")


@pytest.mark.parametrize("n", [40, 25_000])
@pytest.mark.parametrize("outlier", [1e12, 1e18, -1e18])
@pytest.mark.parametrize("key", ["maximize", "minimize"])
def test_a_total_is_exact_beside_an_outlier(key, outlier, n):
    rng = np.random.default_rng(0)
    q, group = rng.permutation(n) / 4, np.arange(n) % 7
    q[3] = outlier
    order = np.argsort(-q if key == "maximize" else q)
    assert set(ddpref.select({key: "q"}, {"q": q}, 5).indices) == set(order[:5])
    firsts = np.sort(np.unique(group[order], return_index=True)[1])
    picks = ddpref.select({key: "q"}, {"q": q, "g": group}, 5, rules=[{"per": "g", "max": 1}])
    assert set(picks.indices) == set(order[firsts[:5]])


@pytest.mark.parametrize("huge", [1e12, 1e14, 1e300])
def test_one_huge_cost_does_not_widen_a_budget(huge):
    pool = {"q": np.arange(21.0), "cost": [*range(1, 21), huge]}
    assert ddpref.select(HIGH, pool, 3, rules=[{"sum": "cost", "max": 10}]).totals["cost"] == 10
    with pytest.raises(ddpref.InfeasibleError, match="max = 6 in"):
        ddpref.select(HIGH, pool, 3, rules=[{"sum": "cost", "max": 5}])


@pytest.mark.parametrize("n", [20, 25_000])
def test_huge_costs_that_differ_in_their_last_digits(n):
    pool = {"q": np.arange(n), "cost": 10**12 + 1 + np.arange(n)}
    assert ddpref.select(MOST, pool, 3, rules=[{"sum": "cost", "max": 3e12 + 10}]).totals["q"] == 7
    with pytest.raises(ddpref.InfeasibleError):
        ddpref.select(MOST, pool, 3, rules=[{"sum": "cost", "max": 3e12 + 5}])


@pytest.mark.parametrize("taste", [MOST, {"features": {"q": {"quality": "high", "diversity": 1}}}])
def test_extreme_and_mixed_magnitudes_against_exact_arithmetic(taste):
    impossible = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        scale = 2.0 ** rng.choice([-60, -20, 0, 0, 40, 200])
        cost = rng.integers(-3 * (seed % 2), 20, 10) * scale
        cost[: rng.integers(0, 6)] = scale * rng.choice([1e9, 1e12, 1e14, 1e20, -1e14, 1e-14])
        form, k, bound = rng.choice(["sum", "mean"]), 3, int(rng.integers(2, 40))
        side, sign = [("max", 1), ("min", -1)][rng.integers(2)]
        limit = (bound + 0.5) * scale / (4 if form == "mean" else 1)
        total = Fraction(limit) * (k if form == "mean" else 1)
        sets = [
            one
            for one in combinations(range(10), k)
            if sign * sum(map(Fraction, cost[[*one]])) <= sign * total
        ]
        pool, rules = {"q": rng.random(10), "cost": cost}, [{str(form): "cost", side: limit}]
        if not sets:
            impossible += 1
            with pytest.raises(ddpref.InfeasibleError):
                ddpref.select(taste, pool, k, rules=rules)
            continue
        picks = ddpref.select(taste, pool, k, rules=rules)
        assert tuple(sorted(picks.indices)) in sets, seed
        if taste is MOST:
            assert picks.totals["q"] == pytest.approx(max(pool["q"][[*one]].sum() for one in sets))
    assert impossible > 5


def test_a_row_that_adds_nothing_comes_in_only_if_a_rule_needs_it():
    pool = {"q": [9, 7, 0, 0, 0, 0], "cost": [5, 4, 0, 0, 0, 1], "drink": [0, 0, 0, 0, 0, 1]}
    rules = [{"sum": "cost", "max": 10}]
    assert sorted(ddpref.select(MOST, pool, rules=rules).indices) == [0, 1]
    rules.append({"where": {"drink": 1}, "min": 1})
    assert sorted(ddpref.select(MOST, pool, rules=rules).indices) == [0, 1, 5]


def test_a_total_within_a_budget_is_worth_at_most_one():
    rng, n = np.random.default_rng(0), 20_000
    pool = {"q": rng.lognormal(0, 1, n), "cost": rng.lognormal(3, 1, n)}
    assert 0.95 < ddpref.select(MOST, pool, rules=[{"sum": "cost", "max": 50}]).value <= 1


def test_dates_have_no_total():
    with pytest.raises(ddpref.InputError, match="holds dates"):
        ddpref.select(MOST, {"q": ["2001-01-01", "2002-03-04"]}, 1)
