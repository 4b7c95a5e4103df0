"""Rules, against brute force and HiGHS."""

import re
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp

import ddpref
from ddpref.search import conflicts, feasibility, solve

COSTS = {"q": np.arange(1.0, 21), "x": np.arange(20) % 2}
FEATURES = {"q": {"quality": "high"}, "x": {"diversity": 0.8}}


def small_pool(rng, n):
    return {
        "id": [f"item{i}" for i in range(n)],
        "q": rng.random(n),
        "x": rng.integers(0, 30, n),
        "cost": np.where(rng.random(n) < 0.08, np.nan, rng.integers(1, 10, n)),
        "group": rng.choice(list("abcd"), n).tolist(),
        "tags": [rng.choice(list("XYZW"), rng.integers(1, 3), False).tolist() for _ in range(n)],
    }


def random_rules(rng, n, k):
    def ids(count):
        return [f"item{i}" for i in rng.choice(n, count, replace=False)]

    total = int(rng.integers(3 * k, 6 * k))
    every = [
        {"per": "group", "max": int(rng.integers(1, 3))},
        {"per": "group", "min": 1},
        {"per": "tags", "max": 2},
        {"per": ["group", "tags"], "max": 1},
        {"where": {"group": ["a", "b"]}, "min": int(rng.integers(1, 4))},
        {"where": {"tags": "Y"}, "max": int(rng.integers(0, 2))},
        {"where": {"x": {"between": [5, 20]}}, "min": "40%", "max": "80%"},
        {"where": {"group": {"not": "a"}}, "per": "tags", "sum": "cost", "max": 9},
        {"where": {"tags": "X"}, "sum": "cost", "min": "30%"},
        {"sum": "cost", "max": total},
        {"sum": "cost", "min": total - 1, "max": total},
        {"together": ids(int(rng.integers(2, 4)))},
        {"apart": ids(4)},
        {"distance": "x", "min": int(rng.integers(2, 8))},
    ]
    return [every[i] for i in rng.choice(len(every), rng.integers(1, 5), replace=False)]


def obeys(pool, rows, rule):
    """The rule's meaning, in plain Python."""

    def values(column, i):
        return pool[column][i] if column == "tags" else [pool[column][i]]

    def passes(column, test, i):
        if isinstance(test, dict):
            if "not" in test:
                return not passes(column, test["not"], i)
            return test["between"][0] <= pool[column][i] <= test["between"][1]
        return bool(set(values(column, i)) & set(test if isinstance(test, list) else [test]))

    def groups(i):
        keys = [()]
        for column in np.atleast_1d(rule.get("per", [])):
            keys = [(*key, value) for key in keys for value in values(column, i)]
        return keys if all(passes(*test, i) for test in rule.get("where", {}).items()) else []

    def weight(i):
        return pool[rule["sum"]][i] if "sum" in rule else 1

    def bound(given):
        return (
            given
            if not isinstance(given, str)
            else float(given[:-1]) / 100 * sum(map(weight, rows))
        )

    if listed := rule.get("together") or rule.get("apart"):
        count = sum(pool["id"][i] in listed for i in rows)
        return count in ((0, len(listed)) if "together" in rule else (0, 1))
    if "distance" in rule:
        return all(
            abs(pool["x"][a] - pool["x"][b]) >= rule["min"] for a, b in combinations(rows, 2)
        )
    totals = Counter()
    for i in rows:
        for key in groups(i):
            totals[key] += weight(i)
    every = {key for i in range(len(pool["id"])) for key in groups(i)} if "per" in rule else [()]
    low, high = bound(rule.get("min", -np.inf)), bound(rule.get("max", np.inf))
    return all(low - 1e-9 <= totals[key] <= high + 1e-9 for key in every)


def feasible_sets(pool, rules, k, include=()):
    sets = (s for s in combinations(range(len(pool["id"])), k) if set(include) <= set(s))
    return (s for s in sets if all(obeys(pool, s, rule) for rule in rules))


def problem(seed, n=11):
    rng = np.random.default_rng(seed)
    k = int(rng.integers(2, 6))
    include = rng.choice(n, int(rng.random() < 0.25)).tolist()
    return small_pool(rng, n), random_rules(rng, n, k), k, include


def valuer(pool):
    """V for FEATURES, from each row's quality and each pair's distance."""
    table, taste = ddpref.read(pool), ddpref.Preference.from_dict({"features": FEATURES})
    return lambda rows: ddpref.score(taste, table, rows).value


@pytest.mark.parametrize("swaps_alone", [False, True])
def test_against_brute_force(swaps_alone, monkeypatch):
    if swaps_alone:
        monkeypatch.setattr(solve, "_few_sets", lambda *_: False)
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
                if "distance" not in rule:
                    less = float(found[2]) + (1 if found[1] == "min" else -1)
                    assert not any(feasible_sets(pool, [*others, rule | {found[1]: less}], k))
                checked += 1
            elif found := re.fullmatch(r"k = (\d+)", relaxation):
                assert any(feasible_sets(pool, holding, int(found[1])))
    assert checked > 15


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


def test_a_least_distance_that_only_just_fits():
    rng = np.random.default_rng(0)
    pool = {"q": rng.random(100_000), "x": rng.random(100_000)}
    pick = ddpref.select({"features": FEATURES}, pool, 10, rules=[{"distance": "x", "min": 0.111}])
    assert np.diff(np.sort(pick.rows["x"])).min() >= 0.111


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
    taste = {"features": {"p": {"quality": "high"}}}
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
    def hurried(goal, pool, request, share):
        return feasibility.Solver(goal, pool, request, 0)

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
