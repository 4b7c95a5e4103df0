"""Sets that differ in size, and numbers that are codes."""

import numpy as np
import pytest

import ddpref


@pytest.mark.parametrize("aim", ["maximize", "minimize"])
def test_sets_of_two_sizes_get_even_totals(aim):
    teams = ddpref.split({aim: "skill"}, {"skill": [100, 90, 80, 70, 60, 50, 40]}, sets=2)
    assert sorted(team.totals["skill"] for team in teams) == [240, 250]


def test_under_a_budget_each_set_finds_its_own_size():
    pool = {
        "rating": [9.5, 9.4, 9.3, 9.2, 9.1, *[5] * 40],
        "minutes": [150, 150, 99, 99, 99, *[150] * 40],
    }
    rules = [{"sum": "minutes", "max": 300}]
    sets = ddpref.split({"features": {"rating": {"quality": "high"}}}, pool, sets=2, rules=rules)
    assert sorted(sorted(one.indices) for one in sets) == [[0, 1], [2, 3, 4]]


def test_a_number_with_few_values_is_dealt_evenly():
    rng = np.random.default_rng(0)
    pool = {"site": rng.integers(101, 105, 90), "age": rng.normal(50, 9, 90), "bmi": rng.random(90)}
    labels = ddpref.split(None, pool, sets=3).labels
    counts = [np.bincount(pool["site"][labels == s] - 101, minlength=4) for s in (1, 2, 3)]
    assert np.ptp(counts, axis=0).max() <= 1


def test_changes_to_one_set_obey_the_rules_across_them():
    pool = {"skill": range(30, 0, -1), "club": ["a"] * 10 + list("bcdefghijklmnopqrstu")}
    rules = [{"per": "club", "max": 2, "across": True}]
    first, second = ddpref.split({"maximize": "skill"}, pool, 2, 3, rules=rules)
    other = next(row for row in first.indices if row >= 10)
    assert min(row for row, _ in first.stand_ins(other)) >= 10
    with pytest.raises(ddpref.InfeasibleError, match="across all sets"):
        first.replace(other, by=9)
    for one in first.alternatives(2):
        assert sum(row < 10 for row in [*one.indices, *second.indices]) <= 2
