"""Rules that cannot hold: the verdict, the conflict and its relaxations."""

import re
from itertools import combinations

import numpy as np
import pytest
from rule_oracle import COSTS, FEATURES, feasible_sets, problem

import ddpref
from ddpref.search.solver import conflicts, feasibility


def test_the_conflict_is_a_smallest_one_and_its_relaxations_would_do():
    checked = 0
    for seed in range(300, 420):
        pool, rules, k, _ = problem(seed, n=9)
        if any(feasible_sets(pool, rules, k)):
            continue
        with pytest.raises(ddpref.InfeasibleError) as caught:
            ddpref.select({"features": FEATURES}, pool, k, rules=rules)
        worded = dict(zip(map(str, ddpref.language.parse_rules(rules)), rules, strict=True))
        conflict = [worded[words] for words in caught.value.conflict]
        assert not any(feasible_sets(pool, conflict, k))
        for group in combinations(rules, len(conflict) - 1):
            assert any(feasible_sets(pool, group, k))
        holding = conflict if "others may remain" in str(caught.value) else rules
        for relaxation in caught.value.relaxations:
            if found := re.fullmatch(r'(min|max) = (\S+) in "(.*)"', relaxation):
                rule = worded[found[3]]
                others = [other for other in holding if other is not rule]
                assert any(feasible_sets(pool, [*others, rule | {found[1]: float(found[2])}], k))
                if "distance" not in rule and "A small" not in str(caught.value):
                    less = float(found[2]) + (1 if found[1] == "min" else -1)
                    assert not any(feasible_sets(pool, [*others, rule | {found[1]: less}], k))
                checked += 1
            elif found := re.fullmatch(r"k = (\d+)", relaxation):
                assert any(feasible_sets(pool, holding, int(found[1])))
    assert checked > 15


@pytest.mark.parametrize(
    ("k", "rule", "message"),
    [
        (10, {"per": "group", "min": 1}, "add up to 30000"),
        (10, {"sum": "cost", "min": 8, "max": 9}, r"max = 10\.0"),
        (12, {"distance": "x", "min": 0.1}, r"min = 0\.09.*k = 10"),
    ],
)
def test_a_large_pool_is_proved_impossible_without_a_word_printed(k, rule, message, capfd):
    rng, n = np.random.default_rng(0), 300_000
    pool = {"q": rng.random(n), "x": rng.random(n), "cost": 1 + rng.random(n)}
    pool["group"] = np.arange(n) // 10
    with pytest.raises(ddpref.InfeasibleError, match=message):
        ddpref.select({"features": FEATURES}, pool, k, rules=[rule])
    assert capfd.readouterr().out == ""


def test_running_out_of_time_is_not_called_impossible(monkeypatch):
    monkeypatch.setattr(feasibility, "SECONDS", 0.02)
    rng = np.random.default_rng(0)
    pool = {name: rng.integers(10**5, 10**6, 60) for name in ("q", "x", "a", "b", "c")}
    rules = [{"sum": c, "min": pool[c][:30].sum(), "max": pool[c][:30].sum()} for c in "abc"]
    with pytest.raises(ddpref.UndecidedError, match="ran out of time"):
        ddpref.select({"features": FEATURES}, pool, 30, rules=rules)


@pytest.mark.parametrize("k", [6, None])
def test_several_totals_in_conflict_each_get_a_relaxation_that_works(k):
    rng = np.random.default_rng(1)
    pool = {
        name: rng.gamma(2, size, 3000).round(1) for name, size in (("p", 8), ("c", 18), ("f", 7))
    }
    pool["kcal"] = (4 * pool["p"] + 4 * pool["c"] + 9 * pool["f"]).round()
    taste = {"features": {"p": {"quality": "high"}, "f": {"diversity": 0.5}}}
    rules = [{"sum": "kcal", "max": 1500}]
    rules += [{"sum": name, "min": least} for name, least in (("p", 150), ("c", 200), ("f", 50))]
    with pytest.raises(ddpref.InfeasibleError, match="A small relaxation") as caught:
        ddpref.select(taste, pool, k, rules=rules)
    changes = [relaxation.split()[:3] for relaxation in caught.value.relaxations]
    assert 1840 < float(changes[0][2]) < 1990  # the minimums come to 1,850
    for rule, (side, _, bound) in zip(rules, changes, strict=True):
        relaxed = [one | {side: float(bound)} if one is rule else one for one in rules]
        assert ddpref.select(taste, pool, k, rules=relaxed)


def test_a_search_for_relaxations_that_ran_out_of_time_says_so(monkeypatch):
    def hurried(problem, share):
        return feasibility.Solver(problem, 0)

    monkeypatch.setattr(conflicts, "Solver", hurried)
    with pytest.raises(ddpref.InfeasibleError, match="relaxations ran out of time"):
        ddpref.select({"features": FEATURES}, COSTS, 2, rules=[{"sum": "q", "max": 1}])


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [("33%", "33%", "33% of 9 is 2.97, which is not"), ("25%", "30%", "between 25% and 30% of 9")],
)
def test_a_share_that_is_no_whole_number_is_explained(low, high, words):
    rule = {"where": {"x": 0}, "min": low, "max": high}
    with pytest.raises(ddpref.InfeasibleError, match=words):
        ddpref.select({"features": FEATURES}, COSTS, 9, rules=[rule])


@pytest.mark.parametrize(("most", "dropped"), [(27, "row 19"), (18, "rows 18, 19")])
def test_included_rows_over_a_budget_are_all_named_and_the_fewest_dropped(most, dropped):
    rules = [{"sum": "q", "max": most}]
    with pytest.raises(ddpref.InfeasibleError, match="includes rows 2, 3, 18, 19 can") as caught:
        ddpref.select({"features": FEATURES}, COSTS, 4, rules=rules, include_rows=[2, 3, 18, 19])
    assert caught.value.relaxations[0].startswith("max = 46 ")
    assert caught.value.relaxations[1] == f"do not include {dropped}"


def test_each_remedy_ends_the_conflict():
    checked = 0
    for seed in range(420, 480):
        pool, rules, k, include = problem(seed, n=9)
        if any(feasible_sets(pool, rules, k, include)):
            continue
        with pytest.raises(ddpref.InfeasibleError) as caught:
            ddpref.select({"features": FEATURES}, pool, k, rules=rules, include_rows=include)
        for remedy in caught.value.remedies * ("others may remain" not in str(caught.value)):
            changed = [
                remedy.replacement if r == remedy.rule else one for r, one in enumerate(rules)
            ]
            held = [row for row in include if row not in remedy.rows]
            options = {"rules": list(filter(None, changed)), "include_rows": held}
            assert ddpref.select({"features": FEATURES}, pool, remedy.k or k, **options)
            checked += 1
    assert checked > 20


def test_a_remedy_is_worded_for_a_button():
    pool = {"q": range(6), "x": range(6), "artist": list("aaabbb")}
    with pytest.raises(ddpref.InfeasibleError) as caught:
        ddpref.select({"features": FEATURES}, pool, 4, rules=[{"per": "artist", "max": 1}] * 2)
    assert [one.text for one in caught.value.remedies] == ["Allow 2 per artist", "Pick 2 items"]
    assert caught.value.rules == (0,)


def test_a_conflict_of_many_rules_stays_within_a_paragraph():
    ids = [f"a rather long name for item {i}" for i in range(60)]
    rules = [{"together": ids[i : i + 4]} for i in range(0, 60, 4)]
    with pytest.raises(ddpref.InfeasibleError, match="k = 12") as caught:
        ddpref.select(None, {"id": ids}, 10, rules=rules)
    assert len(caught.value.conflict) > 10
    assert len(str(caught.value)) < 1200


def test_a_value_that_no_row_has_is_named_with_its_near_miss():
    pool = {"group": ["Dairy and Egg Products", "Fruits", "Fruits"]}
    with pytest.raises(ddpref.InfeasibleError, match="Did you mean 'Dairy and Egg Products'"):
        ddpref.select(None, pool, 2, rules=[{"where": {"group": "Dairy"}, "min": 1}])


def test_an_included_row_with_a_blank_cost_is_named():
    pool, rules = {"name": ["Butter", "Milk"], "kcal": [None, 60]}, [{"sum": "kcal", "max": 900}]
    with pytest.raises(ddpref.InfeasibleError) as caught:
        ddpref.select(None, pool, 1, rules=rules, include_rows=[0])
    assert caught.value.causes[0] == "Butter must be in the set, and its kcal is blank."
    assert caught.value.rows == (0,)
