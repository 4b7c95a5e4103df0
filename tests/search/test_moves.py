"""Least distances and whole groups, which no single swap can improve on."""

from itertools import combinations

import numpy as np
import pytest
from rule_oracle import best_spaced

import ddpref

HIGH = {"features": {"q": {"quality": "high"}}}
VARIED = {"features": {"q": {"quality": "high"}, "y": {"diversity": 1.0}}}


def least_gap(values):
    return np.diff(np.sort(values)).min()


@pytest.mark.parametrize("n", [2000, 100_000])
@pytest.mark.parametrize("noise", [0, 5, 1000])
def test_a_least_distance_is_near_the_optimum(n, noise):
    rng = np.random.default_rng(n)
    q = rng.uniform(0, 100, n)
    x = q + rng.normal(0, noise, n)
    picks = ddpref.select(HIGH, {"q": q, "x": x}, 20, rules=[{"distance": "x", "min": 4.5}]).indices
    assert least_gap(x[picks]) >= 4.5
    assert q[picks].sum() >= 0.995 * best_spaced(q, x, 20, 4.5)


@pytest.mark.parametrize("taste", [HIGH, VARIED])
def test_a_tight_distance_with_a_cap(taste):
    rng, n = np.random.default_rng(0), 30_000
    q, maker = rng.uniform(0, 100, n), rng.integers(0, 50, n)
    rules = [{"distance": "q", "min": 5}, {"per": "maker", "max": 2}]
    pool = {"q": q, "maker": maker, "y": rng.random(n)}
    picks = ddpref.select(taste, pool, 20, rules=rules, include_rows=[q.argmax()]).indices
    assert least_gap(q[picks]) >= 5
    assert np.bincount(maker[picks]).max() <= 2
    assert q[picks].sum() >= 0.98 * best_spaced(q, q, 20, 5)


def test_the_best_of_a_few_far_rows():
    rng, n = np.random.default_rng(0), 200_000
    q, x = rng.random(n), rng.random(n)
    x[rng.choice(n, 12, replace=False)] = 100 * np.arange(1, 13)
    picks = ddpref.select(HIGH, {"q": q, "x": x}, 10, rules=[{"distance": "x", "min": 50}]).indices
    assert q[picks].sum() == pytest.approx(best_spaced(q, x, 10, 50))


def test_whole_groups_are_near_the_best_for_a_varied_set():
    shortfalls = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        group = np.repeat(np.arange(11), rng.integers(3, 7, 11))
        y = rng.random(11)[group] + 0.1 * rng.random(len(group))
        table = ddpref.read({"q": rng.random(len(group)), "y": y, "album": group})
        choices = (one for size in (3, 4) for one in combinations(range(11), size))
        sets = [rows for one in choices if len(rows := np.flatnonzero(np.isin(group, one))) == 14]
        picks = ddpref.select(VARIED, table, 14, rules=[{"per": "album", "whole": True}])
        assert sorted(picks.indices) in [rows.tolist() for rows in sets]
        shortfalls.append(max(ddpref.score(VARIED, table, s).value for s in sets) - picks.value)
    assert max(shortfalls) < 0.002


def test_whole_groups_that_lie_scattered_over_a_large_pool():
    rng, n = np.random.default_rng(0), 50_000
    q, group = rng.random(n), rng.permutation(n) // 5
    best = np.argsort(-np.bincount(group, q))
    gone = np.flatnonzero(group == best[0])[:1]  # and its group goes with it
    rules = [{"per": "album", "whole": True}]
    picks = ddpref.select(HIGH, {"q": q, "album": group}, 20, rules=rules, exclude_rows=gone)
    assert set(picks.indices) == set(np.flatnonzero(np.isin(group, best[1:5])))
    with pytest.raises(ddpref.InfeasibleError, match="k = 25; or k = 20"):
        ddpref.select(HIGH, {"q": q[:500], "album": np.arange(500) // 5}, 22, rules=rules)


def albums(n):
    rng = np.random.default_rng(0)
    return {"q": rng.random(n), "y": rng.random(n), "album": rng.integers(0, n // 5, n)}


def test_alternatives_and_fresh_sets_keep_groups_whole():
    pool, rules = albums(300), [{"per": "album", "whole": True}]
    best = ddpref.select(VARIED, pool, 20, rules=rules, include_rows=[0])
    fresh = [ddpref.select(VARIED, pool, 20, rules=rules, fresh=True, seed=s) for s in (1, 2)]
    sets = [best, *best.alternatives(2), *fresh]
    assert len({frozenset(one.indices) for one in sets}) == 5
    for one in sets:
        assert np.isin(pool["album"], pool["album"][one.indices]).sum() == 20
        assert one.value > best.value - 0.05


def test_a_wish_for_whole_groups_is_granted_in_a_large_pool_if_it_is_worth_it():
    def miss(weight):
        rules = [{"per": "album", "whole": True, "weight": weight}]
        return ddpref.select(VARIED, albums(20_000), 12, rules=rules).score.rules[0].miss

    assert miss(1) == 0 < miss(1e-5)
