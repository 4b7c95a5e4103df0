"""Rules with no preference: a set drawn by seed."""

from collections import Counter

import numpy as np
import pytest
from rule_oracle import feasible_sets, problem
from scipy.stats import chisquare

import ddpref


def draws(pool, k, rules, count):
    table = ddpref.read(pool)
    sets = (ddpref.select(None, table, k, rules=rules, seed=seed) for seed in range(count))
    return [tuple(sorted(one.indices)) for one in sets]


def test_a_draw_obeys_the_rules_and_repeats_by_its_seed():
    for seed in range(800, 830):
        pool, rules, k, _ = problem(seed, n=9)
        if sets := list(feasible_sets(pool, rules, k)):
            first, again = (ddpref.select(None, pool, k, rules=rules, seed=seed) for _ in range(2))
            assert tuple(sorted(first.indices)) in sets, (seed, rules)
            assert (first.indices, first.seed) == (again.indices, seed)


def test_every_panel_with_the_same_quotas_is_as_likely():
    drawn = Counter(draws({"ward": list("aaabbbb")}, 4, [{"per": "ward", "min": 2}], 360))
    assert len(drawn) == 3 * 6
    assert chisquare(list(drawn.values())).pvalue > 0.01


def test_a_large_pool_is_drawn_from_evenly():
    n = 40_000
    ward = np.where(np.arange(n) % 1000, "town", "island")
    sets = np.array(draws({"ward": ward}, 20, [{"per": "ward", "min": 5}], 30))
    assert ((sets % 1000 == 0).sum(axis=1) >= 5).all()
    town = sets[sets % 1000 > 0]
    assert len(np.unique(town)) > 0.97 * len(town)
    assert chisquare(np.bincount(town * 10 // n)).pvalue > 0.01
    assert chisquare(np.bincount(sets[sets % 1000 == 0] // 4000)).pvalue > 0.01


def test_a_group_is_as_likely_whatever_its_size():
    household = np.repeat(np.arange(120), np.tile([1, 2, 4], 40))
    sets = draws({"household": household}, 24, [{"per": "household", "whole": True}], 25)
    sizes = Counter(one % 3 for rows in sets for one in set(household[[*rows]]))
    assert min(sizes.values()) > 0.6 * max(sizes.values())


def test_a_budget_alone_favours_neither_long_nor_short_items():
    minutes = np.random.default_rng(0).uniform(2, 12, 200)
    sets = draws({"minutes": minutes}, None, [{"sum": "minutes", "max": 60}], 25)
    assert all(57 <= minutes[[*rows]].sum() <= 60 for rows in sets)
    assert minutes[np.concatenate(sets)].mean() == pytest.approx(minutes.mean(), rel=0.1)
