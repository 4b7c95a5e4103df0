"""The rules that the choice learner proposes."""

import numpy as np
import pytest
from pickers import LETTERS, history, numbers

import ddpref


def squad(rng):
    return {"role": ["keeper"] * 3 + ["back"] * 9 + ["forward"] * 10, "skill": rng.random(22)}


def eleven(pool, rng):
    order = np.argsort(-pool["skill"].to_numpy() - rng.normal(0, 0.2, 22))
    return [order[order < 3][0], *order[order >= 3][:10]]


def test_a_quota_becomes_a_wish_that_bars_no_pool():
    sets = history(squad, eleven, 20)
    taste = ddpref.learn(sets)
    assert [str(rule) for rule in taste.rules] == ['9% to 10% where role is "keeper"']
    stars = {"role": ["keeper"] * 5 + ["back"] * 12, "skill": np.linspace(1, 0, 17)}
    assert list(ddpref.select(taste, stars, 11).rows["role"]).count("keeper") == 1
    assert len(ddpref.select(taste, {"role": ["back"] * 11, "skill": range(11)}, 11).indices) == 11
    assert not ddpref.learn(sets, rules=False).rules


@pytest.mark.parametrize(("artists", "rules"), [(20, ["at most 1 per artist"]), (10**5, [])])
def test_a_cap_is_proposed_only_if_chance_would_break_it(artists, rules):
    def make(rng):
        return {"artist": [f"band {n}" for n in rng.integers(0, artists, 50)], "x": rng.random(50)}

    def pick(pool, rng):
        return pool.with_row_index().sort("x").unique("artist", maintain_order=True)["index"][:8]

    assert [str(rule) for rule in ddpref.learn(history(make, pick, 12)).rules] == rules


def test_a_budget_is_proposed():
    def pick(pool, rng):
        while True:
            order = rng.permutation(pool.height)
            totals = pool["minutes"].to_numpy()[order].cumsum()
            if totals[count := totals.searchsorted(58)] <= 60:
                return order[: count + 1]

    sets = history(lambda rng: {"minutes": rng.uniform(2, 9, 50)}, pick, 12)
    assert [str(rule) for rule in ddpref.learn(sets).rules] == ["58 min to 60 min minutes in total"]


def one_of_each(pool, rng):
    return [rng.choice(np.flatnonzero(pool["letter"] == one)) for one in LETTERS]


def test_sets_that_only_follow_rules_get_no_warning(caplog):
    sets = history(lambda rng: numbers(rng, 60) | {"letter": LETTERS * 10}, one_of_each, 12)
    taste = ddpref.learn(sets)
    assert taste.rules and "random" not in caplog.text


def test_a_proposed_count_scales_with_k():
    courses = ["starter", "main", "dessert"]

    def make(rng):
        return {"course": courses * 30, "price": rng.random(90) + np.tile([0, 1, 1], 30)}

    def meal(pool, rng):
        return [3 * pool["price"][at::3].arg_min() + at for at in range(3)]

    taste, pool = ddpref.learn(history(make, meal, 12)), make(np.random.default_rng(5))
    for k in (3, 30):
        picked = list(ddpref.select(taste, pool, k).rows["course"])
        assert [picked.count(course) for course in courses] == [k // 3] * 3


def test_a_row_that_a_rule_kept_out_is_not_taken_as_disliked():
    """The keepers are the most skilled, and yet nine of the ten are always passed over."""

    def make(rng):
        return {
            "role": ["keeper"] * 10 + ["back"] * 12,
            "skill": np.repeat([0.8, 0], [10, 12]) + rng.random(22),
        }

    def pick(pool, rng):
        order = np.argsort(-pool["skill"].to_numpy() - rng.normal(0, 0.2, 22))
        return [order[order < 10][0], *order[order >= 10][:4]]

    feature = ddpref.learn(history(make, pick, 20)).features.get("role")
    assert feature is None or feature.weight < 0.02
