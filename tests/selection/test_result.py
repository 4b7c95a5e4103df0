"""What can be asked of a selection."""

from itertools import combinations

import numpy as np
import pytest

import ddpref

TASTE = {"features": {"a": {"quality": "high", "diversity": 0.7}, "b": {"diversity": 1}}}
CAP = [{"per": "group", "max": 1}]


def pool(n):
    rng = np.random.default_rng(n)
    return {"a": rng.random(n), "b": rng.random(n), "group": rng.integers(0, 9, n)}


def test_indices_come_best_first_by_depth():
    pick = ddpref.select(TASTE, pool(200), 8)
    assert list(pick.rows["a"]) == sorted(pick.rows["a"], reverse=True)


def test_a_features_own_alpha_moves_with_the_overall_one():
    own = {"a": {"alpha": 0.2}, "b": {}, "c": {"alpha": 1}}
    taste = ddpref.Preference.from_dict({"alpha": 0.5, "features": own})
    assert taste.alphas() == taste.alphas(0.5) == [0.2, 0.5, 1]
    assert taste.alphas(0.25) == pytest.approx([0.1, 0.25, 0.5])
    assert taste.alphas(0.75) == pytest.approx([0.6, 0.75, 1])
    assert (taste.alphas(0), taste.alphas(1)) == ([0] * 3, [1] * 3)


def test_stand_ins_are_the_best_swaps_within_the_rules():
    columns = pool(40)
    pick = ddpref.select(TASTE, columns, 5, rules=CAP, exclude_rows=[0, 1])
    leaving, *rest = pick.indices
    allowed = [i for i in range(2, 40) if columns["group"][i] not in columns["group"][rest]]
    values = {i: ddpref.score(TASTE, columns, [*rest, i]).value for i in allowed if i != leaving}
    best = sorted(values, key=values.get, reverse=True)[:3]
    assert [row for row, _ in pick.stand_ins(leaving, 3)] == best
    swapped = pick.replace(leaving)
    assert set(swapped.indices) == {*rest, best[0]}
    assert swapped.value == pytest.approx(values[best[0]]) == pick.stand_ins(leaving)[0].value
    clash = next(i for i in range(2, 40) if i not in allowed and i not in rest)
    with pytest.raises(ddpref.InfeasibleError, match="per group"):
        pick.replace(leaving, by=clash)


@pytest.mark.parametrize("k", [1, 5])
def test_stand_ins_in_a_large_pool(k):
    pick = ddpref.select(TASTE, pool(30_000), k)
    assert pick.replace(pick.indices[0]).value == pytest.approx(pick.value, abs=1e-3)


@pytest.mark.parametrize("n", [60, 30_000])
def test_alternatives_are_good_different_and_ranked(n):
    pick = ddpref.select(TASTE, pool(n), 7, rules=CAP, include_rows=[3])
    others = pick.alternatives(3)
    values = [other.value for other in others]
    assert len(others) == 3
    assert values == sorted(values, reverse=True)
    assert min(values) > pick.value - 0.03
    for one, other in combinations([pick, *others], 2):
        assert {3} <= set(one.indices) & set(other.indices)
        assert len(set(one.indices) & set(other.indices)) <= 4
        assert len(set(other.rows["group"])) == 7


def test_the_number_of_alternatives_has_a_limit():
    with pytest.raises(ddpref.InputError, match="at most 1,000"):
        ddpref.select(TASTE, pool(40), 3).alternatives(10**9)


def test_a_table_that_is_kept_gives_what_a_new_one_does():
    table, taste = ddpref.read(pool(5000)), ddpref.Preference.from_dict(TASTE)
    for asked in ({}, {"alpha": 0}, {"rules": CAP}, {"exclude_rows": range(4000)}, {"seed": 2}) * 2:
        fresh = ddpref.select(taste, pool(5000), 6, **asked)
        assert ddpref.select(taste, table, 6, **asked).indices == fresh.indices
    taste.features["a"] = taste.features["a"].replace(quality="low")
    assert ddpref.select(taste, table, 6).rows["a"].mean() < 0.5


def test_alternatives_end_when_the_pool_does():
    assert len(ddpref.select(TASTE, pool(4), 3).alternatives(10)) == 3


@pytest.mark.parametrize("n", [200, 30_000])
def test_fresh_sets_differ_and_repeat_for_a_seed(n):
    best = ddpref.select(TASTE, pool(n), 8, rules=CAP)
    picks = [ddpref.select(TASTE, pool(n), 8, rules=CAP, fresh=True, seed=s) for s in range(6)]
    assert np.mean([len({*a.indices} & {*b.indices}) for a, b in combinations(picks, 2)]) < 4
    assert all(len(set(p.rows["group"])) == 8 and p.value > best.value - 0.02 for p in picks)
    drawn = ddpref.select(TASTE, pool(n), 8, fresh=True)
    assert ddpref.select(TASTE, pool(n), 8, fresh=True, seed=drawn.seed).indices == drawn.indices


def test_an_order_alone_puts_the_whole_pool_in_order():
    pick = ddpref.select(None, {"tempo": [3, 1, 4, 2]}, order={"arc": {"tempo": [0, 1]}})
    assert pick.indices == [1, 3, 0, 2]
