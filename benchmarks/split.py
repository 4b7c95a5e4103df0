"""`split` beside picking one set after another, a bound by HiGHS, and a random deal.

python benchmarks/split.py DATA
"""

import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import LinearConstraint, milp

import ddpref

SEEDS = range(7)
NUMBERS, CATEGORIES = ["age", "bmi", "children", "charges"], ["sex", "smoker", "region"]


def over_seeds(job, seeds=SEEDS):
    """The results, and the median seconds."""
    results, seconds = [], []
    for seed in seeds:
        began = time.perf_counter()
        results.append(job(seed))
        seconds.append(time.perf_counter() - began)
    return results, np.median(seconds)


def one_after_another(column, pool, sets, k, rules):
    taken = []
    for _ in range(sets):
        try:
            pick = ddpref.select({"maximize": column}, pool, k, rules=rules, exclude_rows=taken)
        except ddpref.InfeasibleError:
            return float("nan")
        taken += pick.indices
    return pick.totals[column]


def bound(column, pool, sets, k, rules):
    """The best mean total if the sets' rules held only for their sum. No worst set can beat it."""
    bounds = [LinearConstraint(np.ones(len(pool)), sets * k, sets * k)]
    for rule in rules:
        low, high = sets * rule.get("min", -np.inf), sets * rule.get("max", np.inf)
        if "where" in rule:
            ((name, value),) = rule["where"].items()
            bounds.append(LinearConstraint(1.0 * (pool[name] == value).to_numpy(), low, high))
        elif "per" in rule:
            groups = pool[rule["per"]].to_dummies().to_numpy().T.astype(float)
            if rule.get("whole"):  # each row is taken as its group's first is
                links = np.eye(len(pool))
                links -= links[groups.argmax(axis=1)[groups.argmax(axis=0)]]
                groups, low, high = links, 0, 0
            bounds.append(LinearConstraint(groups, low, high))
        else:
            name, times = (rule["sum"], 1) if "sum" in rule else (rule["mean"], k)
            bounds.append(LinearConstraint(pool[name].to_numpy(), low * times, high * times))
    return (
        -milp(-pool[column].to_numpy(), constraints=bounds, integrality=1, bounds=(0, 1)).fun / sets
    )


def worst_totals(jobs):
    print("The worst set's total: median and least of seven seeds, in turn, bound, seconds")
    squad = zip((1, 2, 3, 4), (2, 5, 5, 3), strict=True)
    squad = [{"where": {"element_type": kind}, "min": n, "max": n} for kind, n in squad]
    squad += [{"per": "team", "max": 3}, {"sum": "now_cost", "max": 900}]
    form = [
        {"per": "testlet", "whole": True},
        {"sum": "time", "min": 1750, "max": 1850},
        {"mean": "frequency", "min": 0.49, "max": 0.51},
        {"per": "level", "min": 5},
    ]
    for name, column, sets, k, rules in (
        ("questions", "info", 3, 20, [{"per": "Category", "min": 3}]),
        ("testlets", "infit", 5, 24, form),
        ("players", "total_points", 4, 15, squad),
    ):
        pool = pl.read_csv(jobs / f"{name}.csv")

        def worst(seed, given=({"maximize": column}, pool, sets, k), rules=rules, column=column):
            return min(one.totals[column] for one in ddpref.split(*given, rules=rules, seed=seed))

        found, seconds = over_seeds(worst)
        others = [way(column, pool, sets, k, rules) for way in (one_after_another, bound)]
        figures = " ".join(f"{x:9.3f}" for x in (np.median(found), min(found), *others, seconds))
        print(f"{name:10} {sets} of {k}: {figures}")


def gaps(rows):
    """Between any two sets: the widest gap of means, in standard deviations, and of counts."""
    means = rows.group_by("set").agg(pl.col(NUMBERS).mean())
    spread = np.ptp(means[NUMBERS].to_numpy(), axis=0) / rows[NUMBERS].std().to_numpy()[0]
    counts = rows.select("set", *CATEGORIES).to_dummies(CATEGORIES).group_by("set").sum()
    return spread.max(), np.ptp(counts.drop("set").to_numpy(), axis=0).max()


def dealing(jobs):
    print("\nDealing: widest gap of means and of counts (median, worst), at random, seconds")
    people, rng = pl.read_csv(jobs / "insurance.csv"), np.random.default_rng(0)
    many = people.sample(100_000, with_replacement=True, seed=0)
    many = many.with_columns(pl.col("bmi", "charges") * rng.lognormal(0, 0.05, len(many)))
    for pool, sets in ((people.head(120), 6), (people, 5), (many, 10)):

        def deal(seed, pool=pool, sets=sets):
            return ddpref.split(None, pool, sets, seed=seed).rows

        dealt, seconds = over_seeds(deal)
        means, counts = np.array([gaps(rows) for rows in dealt]).T
        lots = (pool.with_columns(set=rng.permutation(len(pool)) % sets) for _ in SEEDS)
        by_lot = np.median([gaps(rows) for rows in lots], axis=0)
        print(
            f"{len(pool):7,} into {sets:2}: {np.median(means):.4f}, {means.max():.4f}; "
            f"{np.median(counts):.0f}, {counts.max():.0f}; at random {by_lot[0]:.3f}; "
            f"{by_lot[1]:.0f}; {seconds:.2f} s"
        )


if __name__ == "__main__":
    for part in (worst_totals, dealing):
        part(Path(sys.argv[1]) / "jobs")
