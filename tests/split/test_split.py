"""`split` on the jobs that it is for, its result, and its messages."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import ddpref

BEST = {"maximize": "skill"}


def people(n, seed=0):
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "id": [f"p{i}" for i in range(n)],
            "skill": rng.normal(size=n),
            "pay": rng.lognormal(size=n),
            "town": rng.choice(list("abcd"), n, p=[0.5, 0.3, 0.15, 0.05]),
            "family": rng.integers(0, n // 3, n),
        }
    )


def gap_of_means(rows, column):
    """Between the two sets that differ most, in standard deviations."""
    return np.ptp(rows.group_by("set").agg(pl.mean(column))[column].to_numpy()) / rows[column].std()


def gap_of_counts(rows, column):
    return np.ptp(pd.crosstab(rows["set"].to_numpy(), rows[column].to_numpy()), axis=0).max()


def test_three_exam_forms_are_equally_informative(data):
    rules = [{"per": "Category", "min": 3}]
    forms = ddpref.split({"maximize": "info"}, data / "jobs/questions.csv", 3, 20, rules=rules)
    assert forms.rows["item"].n_unique() == 60
    for form in forms:
        assert form.rows["info"].sum() >= 8.36
        assert np.bincount(form.rows["Category"])[1:].min() >= 3


def test_five_forms_are_made_of_whole_testlets(data):
    pool = pl.read_csv(data / "jobs/testlets.csv")
    rules = [
        {"per": "testlet", "whole": True},
        {"sum": "time", "min": 1750, "max": 1850},
        {"mean": "frequency", "min": 0.49, "max": 0.51},
        {"per": "level", "min": 5},
    ]
    forms = ddpref.split({"maximize": "infit"}, pool, 5, 24, rules=rules)
    assert forms.rows["item"].n_unique() == 120
    for rows in (form.rows for form in forms):
        assert pool["testlet"].is_in(rows["testlet"].implode()).sum() == 24
        assert 1750 <= rows["time"].sum() <= 1850
        assert 0.49 <= rows["frequency"].mean() <= 0.51
        assert np.sort(rows["level"].unique_counts())[-pool["level"].n_unique()] >= 5
        assert rows["infit"].mean() > pool["infit"].mean()


def test_people_are_dealt_into_groups_that_are_alike(data):
    rows = ddpref.split(None, pl.read_csv(data / "jobs/insurance.csv").head(120), 6).rows
    assert max(gap_of_means(rows, name) for name in ("age", "bmi", "children", "charges")) < 0.1
    assert max(gap_of_counts(rows, name) for name in ("sex", "smoker", "region")) <= 1


@pytest.mark.parametrize(("n", "sets", "gap"), [(61, 4, 0.15), (800, 40, 0.15), (20_003, 7, 0.005)])
def test_every_row_is_dealt_evenly(n, sets, gap):
    rows = ddpref.split(None, people(n).drop("family"), sets).rows
    assert rows["id"].n_unique() == n
    assert np.ptp(rows["set"].unique_counts().to_numpy()) <= 1
    assert gap_of_means(rows, "skill") < gap
    assert gap_of_counts(rows, "town") <= 2


@pytest.mark.parametrize("n", [90, 9000])
@pytest.mark.parametrize("rule", [{"whole": True}, {"max": 2}])
def test_dealing_keeps_families_together_or_apart(n, rule):
    rows = ddpref.split({"represent": "skill"}, people(n), 6, rules=[{"per": "family"} | rule]).rows
    assert rows["set"].unique_counts().to_list() == [n // 6] * 6
    parts = rows.group_by("family", "set").len()
    assert parts["family"].is_unique().all() if "whole" in rule else parts["len"].max() <= 2
    assert gap_of_means(rows, "skill") < 0.2


def test_a_rule_on_the_size_lets_whole_groups_be_dealt_unevenly():
    pool, whole = {"x": range(12), "family": list("aaaabbbbcccc")}, {"per": "family", "whole": True}
    with pytest.raises(ddpref.InfeasibleError, match=r"add a rule such as \{ min"):
        ddpref.split(None, pool, 2, rules=[whole])
    split = ddpref.split(None, pool, 2, rules=[whole, {"min": 3, "max": 9}])
    assert sorted(map(len, split)) == [4, 8]


@pytest.mark.parametrize(("n", "sets", "k"), [(30_000, 3, 8), (30_000, 2, 200), (3000, 60, 10)])
def test_the_best_rows_of_a_large_pool_are_shared_evenly(n, sets, k):
    pool = people(n)
    totals = [one.totals["skill"] for one in ddpref.split(BEST, pool, sets, k)]
    assert min(totals) > 0.995 * pool["skill"].top_k(sets * k).sum() / sets


def test_a_rule_across_the_sets_holds_in_a_large_pool():
    pool = people(30_000).with_columns(pl.col("skill") + 3 * (pl.col("town") == "a"))
    rows = ddpref.split(BEST, pool, 3, 8, rules=[{"per": "town", "max": 6, "across": True}]).rows
    best = pool.group_by("town").agg(pl.col("skill").top_k(6).sum())["skill"].sum()
    assert rows["town"].unique_counts().to_list() == [6] * 4
    assert rows["skill"].sum() > 0.99 * best


@pytest.mark.parametrize(("weight", "met"), [(10, True), (1e-6, False)])
def test_a_wish_across_the_sets_counts_by_its_weight(weight, met):
    wish = {"where": {"town": "d"}, "min": 3, "across": True, "weight": weight}
    towns = ddpref.split(BEST, people(120), 2, 3, rules=[wish]).rows["town"]
    assert ((towns == "d").sum() >= 3) == met


@pytest.mark.parametrize(("n", "least"), [(200, 9.5), (12, 5.3)])
def test_budgets_are_filled_as_far_as_the_pool_allows(n, least):
    pool = people(n).with_columns(pay=np.random.default_rng(0).uniform(1, 2, n))
    taste = {"features": {"skill": {"quality": "high"}}}
    for one in ddpref.split(taste, pool, 3, rules=[{"sum": "pay", "max": 10}]):
        assert least <= one.totals["pay"] <= 10


def test_under_a_budget_every_included_row_finds_a_set():
    rules = [{"sum": "pay", "max": 30}]
    assert ddpref.split(BEST, people(7), 3, rules=rules, include_rows=range(7)).labels.all()


def test_no_two_sets_hold_copies_of_an_item():
    songs = pl.DataFrame({"title": list("aaabbbcdef"), "artist": "x", "skill": range(10, 0, -1)})
    assert sorted(ddpref.split(BEST, songs, 2, 2).rows["title"]) == list("abcd")
    assert sorted(ddpref.split(BEST, songs, 2, 2, copies=True).rows["title"]) == list("aaab")
    assert len(ddpref.split(BEST, songs, 2).rows) == 10
    with pytest.raises(ddpref.InfeasibleError, match=r"too few different items.*copies=True"):
        ddpref.split(BEST, songs, 2, 4)


def test_items_are_included_and_excluded_by_id():
    ranked = people(30).sort("skill")["id"]
    split = ddpref.split(BEST, people(30), 2, 2, include=ranked[:3], exclude=ranked[-1])
    assert set(split.rows["id"]) == {*ranked[:3], ranked[-2]}
    assert set(ddpref.split(None, people(30), 2, exclude=ranked[:4]).rows["id"]) == set(ranked[4:])


def test_each_set_is_a_selection_with_its_own_order():
    split = ddpref.split(BEST, people(40), 3, 5, order={"by": "pay"})
    assert (len(split), repr(split), split[-1], split[:1]) == (
        3,
        "<Split: 3 sets of 5>",
        split[2],
        [split[0]],
    )
    for number, one in enumerate(split, 1):
        assert one.rows["pay"].is_sorted()
        assert one.rows.equals(split.rows.filter(set=number).drop("set"))
        assert np.flatnonzero(split.labels == number).tolist() == sorted(one.indices)
        assert not split.labels[[other.row for other in one.stand_ins(one.indices[0])]].any()
    assert "set 3" in repr(split.explain())


def test_rows_come_back_in_their_own_type_and_lose_no_column():
    frame = people(12).to_pandas().set_index("id")
    rows = ddpref.split(None, frame, 2).rows
    assert rows.drop(columns="set").sort_index().equals(frame.sort_index())
    again = ddpref.split(None, rows.reset_index(), 3).rows
    assert dict(zip(again["id"], again["earlier set"], strict=True)) == rows["set"].to_dict()
    assert isinstance(again, pd.DataFrame)
    assert sorted(again["set"]) == [1] * 4 + [2] * 4 + [3] * 4


def test_learn_reads_the_sets_back():
    pool = people(200).drop("family")
    learned = ddpref.learn(ddpref.split(BEST, pool, 5, 6).rows, pool=pool)
    assert ddpref.select(learned, people(200, seed=1), 6).rows["skill"].mean() > 1


@pytest.mark.parametrize("pool", [people(24), people(24).select("id")], ids=["people", "ids alone"])
def test_the_seed_decides_among_equally_good_deals(pool):
    first, same, other = (ddpref.split(None, pool, 4, seed=seed).labels for seed in (1, 1, 2))
    assert first.tolist() == same.tolist() != other.tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sets": 3, "k": 5}, "takes 15 rows to make 3 sets of 5.* only 12 rows.* k = 4"),
        ({"sets": 13}, "more sets than rows"),
        ({"sets": 12, "exclude": "p1"}, "only 11 rows once 1 are left out"),
        ({"sets": 0}, "sets must be a whole number, 1 or more"),
        ({"sets": 2, "k": 0}, "k must be a whole number, 1 or more"),
        ({"sets": 10**6}, "at most 10,000 sets"),
        ({"sets": 2, "k": 1, "include_rows": [0, 1, 2]}, "3 rows are included.* room for 2"),
    ],
)
def test_sizes_that_cannot_be_get_a_message(arguments, message):
    with pytest.raises(ddpref.InputError, match=message):
        ddpref.split(None, people(12), **arguments)


def test_impossible_rules_are_explained_with_the_most_sets_that_would_do():
    pool = {"skill": range(12), "town": list("aabbbbbbbbbb")}
    with pytest.raises(ddpref.InfeasibleError, match=r"No 3 sets of 4 .*sets = 2"):
        ddpref.split(BEST, pool, 3, 4, rules=[{"where": {"town": "a"}, "min": 1}])


def test_across_is_refused_for_one_set():
    with pytest.raises(ddpref.InputError, match="use split"):
        ddpref.select(BEST, people(12), 3, rules=[{"per": "town", "max": 2, "across": True}])
