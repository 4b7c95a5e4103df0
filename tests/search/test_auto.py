"""The default search and the default measure."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.optimize import minimize

import ddpref
from ddpref.search import at_hand


def small_problem(rng, measure):
    features = {
        f: {
            "quality": ["high", "low", {"between": [0.3, 0.7]}][rng.integers(3)],
            "diversity": rng.random(),
            "weight": rng.random() + 0.1,
            "measure": measure,
        }
        for f in range(3)
    }
    preference = {"alpha": rng.uniform(0.2, 0.9), "features": features}
    return preference, rng.random((rng.integers(18, 23), 3)), rng.integers(3, 7)


@pytest.mark.parametrize("measure", ["spread", "skew"])
@pytest.mark.parametrize("swaps_alone", [False, True])
def test_auto_finds_the_optimum(measure, swaps_alone, monkeypatch):
    if swaps_alone:  # `auto` would otherwise try every set of the smaller problems
        monkeypatch.setattr(at_hand, "_few_sets", lambda *_: False)
    rng = np.random.default_rng(1)
    problems = [small_problem(rng, measure) for _ in range(200)]
    found = [
        ddpref.select(*one).value >= ddpref.select(*one, method="exhaustive").value - 1e-9
        for one in problems
    ]
    assert np.mean(found) >= 0.95


def picked(values, diversity, k=10):
    pick = ddpref.select({"features": {"v": {"diversity": diversity}}}, {"v": values}, k)
    return np.sort(values[pick.indices])


@pytest.mark.parametrize("seed", range(10))
def test_more_diversity_gives_more(seed):
    values = np.random.default_rng(seed).random(500)
    assert np.ptp(picked(values, 0)) < 0.05
    wide = picked(values, 1)
    assert np.diff([0, *wide, 1]).max() < 0.25
    assert np.diff(wide).min() > 0.03
    typical_gaps = [np.median(np.diff(picked(values, d))) for d in (0, 0.6, 1)]
    assert all(a < b for a, b in pairwise(typical_gaps))


@pytest.mark.parametrize("n", [30, 500, 20_000])
@pytest.mark.parametrize("seed", range(4))
def test_units_and_column_order_change_no_pick(n, seed):
    rng = np.random.default_rng(seed)
    pool = {"a": rng.lognormal(size=n), "b": rng.integers(0, 12, n), "c": rng.normal(size=n)}
    features = {
        "a": {"quality": "low", "diversity": 0.7},
        "b": {"diversity": 1.0},
        "c": {"quality": "high", "diversity": 0.2},
    }
    other = {"c": pool["c"] * 1.8 + 32, "b": pool["b"] * 1000.0, "a": pool["a"] / 60}
    reordered = {"features": dict(reversed(features.items()))}
    assert (
        ddpref.select({"features": features}, pool, 8).indices
        == ddpref.select(reordered, other, 8).indices
    )


@pytest.mark.parametrize(("measure", "power"), [("spread", 8), ("distance", 3)])
@pytest.mark.parametrize("k", [2, 3, 4, 5, 7, 10, 25, 60])
def test_the_most_varied_set_on_a_line_has_d_of_1_and_no_more(measure, power, k):
    def mean_distance(x):
        return (1 - (1 - abs(x[:, None] - x)) ** power).sum() / (k * (k - 1))

    best = minimize(lambda x: -mean_distance(x), np.linspace(0, 1, k), bounds=[(0, 1)] * k).x

    def d(x):
        feature = {"measure": measure, "range": [0, 1]}
        diversity = ddpref.score({"features": {"v": feature}}, {"v": x}).diversity["v"]
        return 1 - (1 - diversity) ** 2 if measure == "spread" else diversity

    assert d(best) > 0.994
    assert d(best / 2) / mean_distance(best / 2) * mean_distance(best) <= 1 + 1e-6


def test_seeds_break_ties_differently_and_repeatably():
    pool = {"v": np.ones(300), "w": np.arange(300) % 2}
    preference = {"features": {"v": {"quality": "high"}, "w": {"diversity": 1}}}
    for method in ("auto", "greedy", "dd-select"):
        picks = [
            ddpref.select(preference, pool, 6, method=method, seed=s).indices for s in range(4)
        ]
        assert len(set(map(tuple, picks))) == 4
        assert ddpref.select(preference, pool, 6, method=method).indices == picks[0]


@pytest.mark.parametrize("method", ["dd-select", "lookahead", "exhaustive"])
def test_slow_methods_refuse_a_large_pool_with_an_estimate(method):
    pool = np.random.default_rng(0).random((7_000_000, 1), np.float32)
    preference = {"features": {0: {"quality": "high", "diversity": 1}}}
    with pytest.raises(ddpref.InputError, match=r"7,000,000 rows.*would take about \S+ \w+"):
        ddpref.select(preference, pool, 10, method=method)


def test_auto_takes_seven_million_rows():
    pool = np.random.default_rng(0).random((7_000_000, 3), np.float32)
    pick = ddpref.select(
        {"features": {f: {"quality": "high", "diversity": 0} for f in range(3)}}, pool, 10
    )
    assert pool[pick.indices].min() > 0.97


def test_the_atkins_preference_on_real_foods(data):
    features = {
        "protein_g": {"quality": "high", "diversity": 0.1},
        "carb_g": {"quality": "low", "diversity": 0.1},
    }
    foods = ddpref.select({"features": features}, data / "foods.csv", 10).rows
    assert foods["protein_g"].min() > 20 and foods["carb_g"].max() < 5


def test_varied_names_and_groups_on_real_foods(data):
    features = {"protein_g": {"quality": "high"}} | {f: {"diversity": 1} for f in ("name", "group")}
    foods = ddpref.select({"features": features}, data / "foods.csv", 10).rows
    assert foods["group"].n_unique() >= 8
    assert len({name.split(",")[0].lower() for name in foods["name"]}) == 10


@pytest.mark.parametrize("weight", [0.1, 1, 10])
def test_a_large_pool_gives_the_true_top_k_where_rarity_counts(weight):
    pool = np.random.default_rng(0).normal(size=(20_000, 3))
    odd = {"kind": "rarity", "quality": "high", "weight": weight}
    taste = {"alpha": 0, "features": {"0": {"quality": "high"}, "odd": odd}}
    every_row = ddpref.select(taste, pool, 12, method="greedy")
    assert ddpref.select(taste, pool, 12).indices == every_row.indices


def test_rarity_ranks_rows_by_the_distance_to_their_ten_nearest():
    pool = np.random.default_rng(0).lognormal(size=(300, 4))
    standard = pool / pool.std(axis=0)
    gaps = np.sort(np.linalg.norm(standard[:, None] - standard, axis=2), axis=1)
    taste = {"features": {"odd": {"kind": "rarity", "quality": "high"}}}
    expected = np.argsort(-gaps[:, 1:11].mean(axis=1))[:25]
    assert ddpref.select(taste, pool, 25).indices == expected.tolist()
