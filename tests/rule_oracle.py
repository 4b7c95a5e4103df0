"""Small random problems with rules, and their answers by brute force."""

from collections import Counter
from itertools import combinations

import numpy as np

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
        {"mean": "x", "min": 12, "max": int(rng.integers(12, 17))},
        {"mean": "cost", "per": "group", "where": {"tags": {"not": "X"}}, "max": 4.5},
        {"per": "group", "whole": True},
        {"per": "tags", "where": {"group": ["a", "b"]}, "whole": True},
        {"where": {"id": {"contains": ["M1", "3"]}}, "min": 1, "max": 2},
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
            if "contains" in test:
                return any(part.lower() in pool[column][i] for part in test["contains"])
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
    if "whole" in rule:
        taken = {key for i in rows for key in groups(i)}
        return all(i in rows for i in range(len(pool["id"])) if taken & set(groups(i)))
    if "mean" in rule:
        means = [
            np.mean([pool[rule["mean"]][i] for i in rows if key in groups(i)])
            for key in {key for i in rows for key in groups(i)}
        ]
        return all(rule.get("min", -np.inf) <= one <= rule.get("max", np.inf) for one in means)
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


def best_spaced(q, x, k, distance):
    """The highest total of k rows that keep the distance, by dynamic programming."""
    order = np.argsort(x)
    clear, totals = x[order].searchsorted(x[order] - distance, "right"), np.zeros(len(x) + 1)
    for _ in range(k):
        totals = np.append(-np.inf, np.maximum.accumulate(totals[clear] + q[order]))
    return totals[-1]


def problem(seed, n=11):
    rng = np.random.default_rng(seed)
    k = int(rng.integers(2, 6))
    include = rng.choice(n, int(rng.random() < 0.25)).tolist()
    return small_pool(rng, n), random_rules(rng, n, k), k, include
