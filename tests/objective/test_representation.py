"""A set that stands for its pool."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist

import ddpref
from ddpref.columns.distances import distances_from
from ddpref.search import prepared

ALL = {"represent": "all"}


def people(n, seed=0):
    rng = np.random.default_rng(seed)
    smoker = rng.random(n) < 0.2
    columns = {
        "age": rng.integers(18, 65, n),
        "bmi": np.where(rng.random(n) < 0.1, np.nan, rng.normal(30, 6, n)),
        "bill": rng.lognormal(8 + smoker, 0.6),
        "smoker": smoker,
        "region": rng.choice(list("NESW"), n, p=[0.5, 0.3, 0.15, 0.05]),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def assert_alike(picks, pool, numbers=("age", "bmi", "bill"), within=0.05):
    for name in numbers:
        assert abs(picks[name].mean() - pool[name].mean()) < within * pool[name].std(), name
    for test in (
        pl.col("smoker"),
        pl.col("bmi").is_null(),
        *(pl.col("region") == r for r in "NESW"),
    ):
        assert abs(len(picks.filter(test)) - len(picks) * len(pool.filter(test)) / len(pool)) < 1.5


@pytest.mark.parametrize("n", [600, 3000, 80_000])
def test_means_shares_and_blanks_are_the_pools(n):
    assert_alike(ddpref.select(ALL, people(n), 100).rows, people(n))


@pytest.mark.parametrize("seed", range(6))
def test_the_value_is_from_the_energy_distance_and_the_search_finds_its_best(seed):
    table = ddpref.read(people(12, seed))
    pool = prepared(ddpref.Preference.from_dict(ALL), table, k=4).pool
    d = distances_from(pool.encoder.distances[0], pool.encode(pool.sample)[0], np.arange(12))

    def value(rows):
        energy = 2 * d[rows].mean() - d[np.ix_(rows, rows)].mean() - d.mean()
        return 1 / (1 + energy / (d.mean() / 4))

    values = {rows: value(list(rows)) for rows in combinations(range(12), 4)}
    assert ddpref.score(ALL, table, [0, 3, 5, 9]).value == pytest.approx(values[0, 3, 5, 9], 1e-4)
    assert values[tuple(sorted(ddpref.select(ALL, table, 4).indices))] > max(values.values()) - 1e-5


def test_every_cluster_gets_its_share():
    rng = np.random.default_rng(0)
    cluster = rng.choice(5, 1500, p=[0.4, 0.3, 0.15, 0.1, 0.05])
    vectors = rng.normal(size=(5, 32))[cluster] + 0.3 * rng.normal(size=(1500, 32))
    picks = ddpref.select(ALL, {"vector": vectors}, 40).indices
    assert (
        abs(np.bincount(cluster[picks], minlength=5) - np.bincount(cluster) * 40 / 1500).max() < 2.5
    )


@pytest.mark.parametrize(
    ("cells", "feature"),
    [
        (lambda group: ["red;round", "red;flat", "blue"][group], {}),
        (lambda group: f"2020-0{3 * group + 1}-01", {}),
        (lambda group: f"{group + 2}:30", {}),
        (lambda group: "SML"[group], {"levels": list("SML")}),
        (lambda group: 8 * group, {"period": 24}),
        (lambda group: ["a red fox", "a slow boat", "one blue day"][group], {"kind": "text"}),
    ],
)
def test_every_kind_of_column(cells, feature):
    groups = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [180, 90, 30]))
    taste = {"represent": "cell", "features": {"cell": feature | {"weight": 0}}}
    picks = ddpref.select(taste, {"cell": list(map(cells, groups.tolist()))}, 10).indices
    assert np.bincount(groups[picks]).tolist() == [6, 3, 1]


def test_all_leaves_out_names_and_what_has_a_quality():
    pool = people(60).with_columns(name=pl.format("Pupil {} Smith", pl.int_range(60)))
    problem = prepared(ddpref.Preference(represent="all", maximize="bill"), ddpref.read(pool))
    columns = [field.name for field, _ in problem.objective.terms[-1].columns]
    assert columns == ["age", "bmi", "smoker", "region"]


def test_included_rows_count():
    pool = people(2000)
    smokers = np.flatnonzero(pool["smoker"])[:19]
    assert_alike(ddpref.select(ALL, pool, 100, include_rows=smokers).rows, pool)


@pytest.mark.parametrize("n", [2000, 50_000])
def test_the_best_that_still_look_like_the_pool(n):
    pool = people(n).with_columns(merit=pl.col("age") + np.random.default_rng(1).normal(0, 30, n))
    picks = ddpref.select(ALL | {"maximize": "merit"}, pool, 50).rows
    assert picks["merit"].mean() > pool["merit"].mean() + pool["merit"].std() / 2
    assert_alike(picks, pool, within=0.12)


@pytest.mark.parametrize("n", [2000, 20_000])
def test_under_rules(n):
    rules = [{"where": {"region": "W"}, "min": 15}]
    picks = ddpref.select(ALL, pool := people(n), 60, rules=rules).rows
    assert (picks["region"] == "W").sum() == 15
    assert abs(picks["age"].mean() - pool["age"].mean()) < 0.1 * pool["age"].std()


@pytest.mark.parametrize("k", [0, 1, 5])
@pytest.mark.parametrize("cells", [[1.0] * 5, [None] * 5, list("abcde"), [1e300, -1e300, 0, 1, 2]])
def test_odd_columns_and_sizes(cells, k):
    pick = ddpref.select({"represent": "x"}, pl.DataFrame({"x": cells}, strict=False), k)
    assert len(pick) == k and 0 <= pick.value <= 1


def test_real_people(data):
    pool = pl.read_csv(data / "jobs" / "insurance.csv")
    picks = ddpref.select(ALL, pool, 100).rows
    for name in ("age", "bmi", "children", "charges"):
        assert abs(picks[name].mean() - pool[name].mean()) < 0.03 * pool[name].std()
    for name in ("sex", "smoker", "region"):
        for value in pool[name].unique():
            assert abs((picks[name] == value).sum() - 100 * (pool[name] == value).mean()) <= 1


def test_real_letters(data):
    letters = pl.read_parquet(data / "jobs" / "letters.parquet")
    x, y = letters.drop("letter", "split").to_numpy(), letters["letter"].to_numpy()
    x, pooled = x / x.std(axis=0), (letters["split"] == "pool").to_numpy()
    picks = np.flatnonzero(pooled)[ddpref.select(ALL, x[pooled], 100).indices]
    assert (y[picks][cdist(x[~pooled], x[picks]).argmin(axis=1)] == y[~pooled]).mean() >= 0.47
