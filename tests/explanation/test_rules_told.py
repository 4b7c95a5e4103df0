"""Each rule's result, and whether it holds the set back."""

from itertools import combinations

import numpy as np
import pytest

import ddpref
from ddpref.render.report import page
from ddpref.selection.explanation import overview

FOODS = {
    "name": ["oats", "cake", "stew", "rice", "kale", "pie"],
    "group": ["grain", "sweet", "meal", "grain", "green", "sweet"],
    "allergen": ["oat", None, "celery", "rye", "mustard", "nuts"],
    "kcal": [700, 650, 647, 300, 50, 900],
    "length": ["20:00", "30:30", "15:00", "5:00", "1:00", "9:00"],
    "protein": [9, 8, 7, 3, 2, 1],
}
MOST = {"maximize": "protein"}


@pytest.mark.parametrize(
    ("rule", "result"),
    [
        ({"sum": "kcal", "max": 2000}, "1,997 of 2,000"),
        ({"sum": "kcal", "min": 100}, "1,997 in total"),
        ({"sum": "length", "max": "2:00:00"}, "1:05:30 of 2:00:00"),
        ({"mean": "kcal", "min": 100}, "665.7 on average"),
        ({"per": "group", "max": 2}, "1 each"),
        ({"per": "group", "sum": "kcal", "max": 900}, "647 to 700 each"),
        ({"per": "group", "min": 1, "weight": 0.001}, "0 to 1 each"),
        ({"where": {"group": "sweet"}, "max": 2}, "1 of 2"),
        ({"where": {"group": "sweet"}, "min": 1}, "1 item"),
        ({"where": {"group": "green"}, "max": 0}, "none"),
        ({"where": {"group": "grain"}, "min": "30%"}, "33% of the items"),
        ({"where": {"group": "grain"}, "sum": "kcal", "max": "50%"}, "35% of the total"),
        ({"per": "name", "whole": True}, "3 taken whole"),
        ({"distance": "kcal", "min": 10, "weight": 0.001}, "1 pair too close"),
    ],
)
def test_a_rule_says_what_the_set_comes_to(rule, result):
    pick = ddpref.select(MOST, FOODS, 3, rules=[rule])
    assert sorted(pick.indices) == [0, 1, 2]
    assert overview(pick).rules[0].result == result
    assert result in str(pick.explain())


def test_a_pick_that_passes_by_a_blank_is_named_wherever_the_rule_is():
    rule = {"where": {"allergen": {"not": "nuts"}}, "min": "100%"}
    told = ddpref.select(MOST, FOODS, 3, rules=[rule]).explain()
    assert "cake" in told.rules[0].blank and "allergen is blank" in told.rules[0].blank
    assert all("allergen is blank" in " ".join(shown.split()) for shown in (str(told), page(told)))


def test_a_cap_given_twice_is_one_rule_that_binds():
    cap = {"per": "group", "max": 1}
    (note,) = ddpref.select({**MOST, "rules": [cap]}, FOODS, 4, rules=[cap]).explain().rules
    assert note.binds and note.verdict == "without it protein could total 27"


def test_rules_that_imply_each_other_bind_together_and_a_slack_one_does_not():
    rules = [
        {"per": "group", "max": 1},
        {"where": {"group": "grain"}, "max": 1},
        {"per": "group", "max": 3},
    ]
    told = ddpref.select(MOST, FOODS, 4, rules=rules).explain()
    assert [(r.binds, r.cost) for r in told.rules] == [(True, None), (True, None), (False, 0)]


@pytest.mark.parametrize("seed", range(6))
def test_a_rules_cost_is_what_the_best_set_without_it_gains(seed):
    rng = np.random.default_rng(seed)
    x, cost, group = rng.random(10), rng.integers(1, 9, 10), rng.permutation(10) % 4
    most = int(np.sort(cost)[:3].sum()) + 6
    rules = [{"per": "group", "max": 1}, {"sum": "cost", "max": most}]
    obeys = [lambda rows: len(set(group[rows])) == 3, lambda rows: cost[rows].sum() <= most]

    def best(tests):
        sets = (list(rows) for rows in combinations(range(10), 3))
        return max(x[rows].mean() for rows in sets if all(test(rows) for test in tests))

    preference = {"alpha": 0, "features": {"x": {"quality": "high", "range": [0, 1]}}}
    pool = {"x": x, "cost": cost, "group": group}
    told = ddpref.select(preference, pool, 3, rules=rules).explain()
    for note, other in zip(told.rules, obeys[::-1], strict=True):
        assert (note.cost or 0) == pytest.approx(best([other]) - best(obeys), abs=1e-6)


def test_a_rule_binds_though_the_search_never_met_the_rows_that_it_bars():
    x = np.arange(6000.0)
    pick = ddpref.select(
        {"maximize": "x"},
        {"x": x},
        2,
        rules=[{"where": {"x": {"between": [5998, 5999]}}, "max": 0}],
    )
    assert pick.explain().rules[0].verdict == "without it x could total 11,997"
