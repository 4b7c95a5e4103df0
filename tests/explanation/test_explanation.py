import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import ddpref
from ddpref.selection.explanation import overview
from ddpref.tables.naming import labels

EXAMPLES = Path(__file__).parents[2] / "examples"
EVERY_KIND = {
    "x": {"quality": {"near": 0.3, "within": 0.4}, "diversity": 0.7, "weight": 2},
    "length": {"quality": "low", "diversity": 0.2, "measure": "skew"},
    "day": {"quality": {"between": ["2024-02", "2024-05"]}, "alpha": 0.1},
    "size": {"levels": ["S", "M", "L"], "quality": "high", "diversity": 1},
    "hour": {"period": 24, "quality": {"between": [22, 3]}, "diversity": 0.5},
    "flag": {"quality": "high"},
    "colour": {"quality": {"values": {"red": 1}, "otherwise": 0.3}, "diversity": 0.6},
    "tags": {"quality": {"values": {"a": 1, "b": 0}, "otherwise": 0.5}, "diversity": 0.9},
    "note": {"quality": {"query": "red fox"}, "diversity": 1},
    "vector": {"quality": {"query": [1, 0, 0]}, "diversity": 0.8},
    "odd": {"of": ["x", "length"], "quality": "high"},
    "both": {"quality": {"all": {"x": "low", "colour": {"values": {"blue": 1}}}}},
}


def mixed_pool(seed, n):
    rng = np.random.default_rng(seed)

    def gappy(values):
        return [None if rng.random() < 0.1 else value for value in values]

    def drawn(*values):
        return gappy(rng.choice(values, n).tolist())

    return pl.DataFrame(
        {
            "x": gappy(rng.random(n).tolist()),
            "length": drawn("1:10", "2:30", "3:45", "9:00"),
            "day": drawn("2024-01-05", "2024-03-09", "2024-07-30"),
            "size": drawn("S", "M", "L"),
            "hour": gappy(rng.integers(0, 24, n).tolist()),
            "flag": drawn(True, False),
            "colour": drawn("red", "green", "blue"),
            "tags": drawn("a;b", "b;c", "c", "a;d"),
            "note": drawn("a red fox", "a slow dog", "red wine"),
            "vector": rng.normal(size=(n, 3)),
        }
    )


def swapped(pick, out, into):
    return [into if row == out else row for row in pick.indices]


@pytest.mark.parametrize(
    ("n", "k", "alpha"), [(40, 6, None), (40, 1, 0), (9, 9, 1), (9, 0, 0.3), (3000, 8, None)]
)
def test_the_parts_sum_to_the_value_for_every_kind(n, k, alpha):
    wishes = [{"per": "colour", "max": 1, "weight": 2}, {"distance": "x", "min": 0.2, "weight": 1}]
    preference, pool = {"features": EVERY_KIND, "rules": wishes}, mixed_pool(n, n)
    pick = ddpref.select(preference, pool, k, alpha=alpha)
    told = pick.explain(why_not_rows=[0, 1])
    data = json.loads(json.dumps(told.to_dict(), allow_nan=False))
    parts = [
        one["score"][part] for one in data["features"] for part in ("from_depth", "from_diversity")
    ]
    total = sum(parts) + sum(rule["from_wish"] for rule in data["rules"])
    assert total == pytest.approx(
        ddpref.score(preference, pool, pick.indices, alpha=alpha).value, abs=1e-12
    )
    assert sum(one.share for one in (*told.features, *told.rules)) == pytest.approx(1)
    assert [item.row for item in told.items] == pick.indices
    assert told.features[0].name == "x" and told.features == overview(pick).features
    text, html = " ".join(str(told).split()), told._repr_html_()
    for one in told.features:
        assert (one.sentence if one.influence >= 0.005 else one.name) in text and one.name in html


@pytest.mark.parametrize("seed", range(5))
def test_stand_ins_and_why_not_agree_with_trying_every_swap(seed):
    pool = mixed_pool(seed, 14)
    features = {name: EVERY_KIND[name] for name in ("x", "tags", "size")}
    preference = {"features": features, "rules": [{"per": "colour", "max": 2}]}
    pick = ddpref.select(preference, pool, 4, method="greedy")
    others = [row for row in range(14) if row not in pick.indices]
    scores = {
        (out, into): ddpref.score(preference, pool, swapped(pick, out, into))
        for out in pick.indices
        for into in others
    }
    allowed = {swap: score.value for swap, score in scores.items() if not score.rules[0].miss}
    told = pick.explain(why_not_rows=others)
    for item in told.items:
        best = max(value for (out, _), value in allowed.items() if out == item.row)
        assert item.why.stand_in.value == pytest.approx(best)
        assert allowed[item.row, item.why.stand_in.row] == pytest.approx(best)
    for asked in told.why_not:
        best = max(value for (_, into), value in allowed.items() if into == asked.row)
        assert asked.instead_of.value == pytest.approx(best)
        assert ("lowers the score" in asked.sentence) == (best < pick.value - 1e-9)


SHOP = {
    "id": list("abcdef"),
    "x": [9, 8, 7, 3, 2, 1],
    "shop": list("ppqqrr"),
    "cost": [1] * 5 + [99],
}
HIGH = {"alpha": 0, "features": {"x": {"quality": "high", "range": [0, 10]}}}


def test_only_a_rule_that_changes_the_set_binds():
    rules = [{"per": "shop", "max": 1}, {"sum": "cost", "max": 50}]
    told = ddpref.select(HIGH, SHOP, 2, rules=rules, exclude=["e"]).explain(list("abdef"))
    assert [(rule.binds, rule.cost) for rule in told.rules] == [
        (True, pytest.approx(0.05)),
        (False, 0),
    ]
    inside, capped, worse, excluded, dear = (asked.sentence for asked in told.why_not)
    assert (inside, excluded) == ("It is in the set.", "It was excluded.")
    assert "would raise the score, but break the rule “at most 1 per shop”" in capped
    assert worse == "At best, in the place of c, it lowers the score by 0.2000: x 3 against 7."
    assert dear.startswith("No single swap") and "at most 50 cost" in dear
    assert dear.endswith("and lower the score too: x 1 against 7.")
    assert "would break the rule “at most 1 per shop”" in told.items[1].why.sentence


def test_an_item_that_is_in_for_a_quota_or_by_request_says_so():
    rules = [{"where": {"shop": "r"}, "min": 1}]
    told = ddpref.select(HIGH, SHOP, 3, rules=rules, include=["d"]).explain()
    assert [item.why.sentence for item in told.items] == [
        "X 9, in the top 17%.",
        "Pinned.",
        'Needed for the rule “at least 1 where shop is "r"”.',
    ]


def test_baselines_are_top_k_and_random_sets_of_the_rows_allowed():
    rules = [{"per": "shop", "max": 1}]
    top, random = ddpref.select(HIGH, SHOP, 2, rules=rules, exclude=list("def")).explain().baselines
    assert (top.value, top.obeying) == (pytest.approx(0.85), 0)
    assert (random.low, random.high) == pytest.approx((0.75, 0.85))
    assert 0 < random.obeying < random.sets


def test_random_sets_avoid_exclusions_that_empty_the_sample():
    x = np.zeros(5000)
    x[:12] = 10
    pick = ddpref.select(HIGH, {"x": x}, 5, exclude_rows=np.arange(12, 5000))
    assert pick.explain().baselines[1].low == 1


def points(*pairs, **more):
    return {"quality": {"points": list(pairs)}, **more}


@pytest.mark.parametrize(
    ("feature", "sentence"),
    [
        (
            {"quality": "high", "diversity": 0.1, "kind": "number"},
            "Prefers higher f; keeps it within a narrow range.",
        ),
        ({"quality": "low", "kind": "duration"}, "Prefers shorter f."),
        ({"quality": "high", "kind": "date"}, "Prefers later dates in f."),
        ({"quality": "low", "kind": "boolean"}, "Prefers f to be false."),
        ({"quality": {"between": [5, float("inf")]}}, "Prefers f from 5 up."),
        ({"quality": {"near": "3:30", "within": 20}}, "Prefers f near 3:30."),
        (points([0, 0], [100, 1], [200, 0]), "Prefers f from 75 to 125."),
        (points([0, 1], [40, 0], [80, 1]), "Prefers f up to 10 or from 70 up."),
        (points(["1980", 0], ["2022", 1], kind="date"), "Prefers f from 2011 on."),
        (points(["2:00", 1], ["6:00", 0]), "Prefers f up to 3:00."),
        (points([0, 1], [8, 0], [16, 0], period=24), "Prefers f from 22 to 2."),
        (points(["S", 0], ["M", 1], levels=["S", "M", "L"]), "Prefers f to be “M” or “L”."),
        (points([0, 0.5], [1, 0.505]), "Asks little or nothing of f."),
        (
            {"quality": {"values": {"b": 0.8, "a": 1, "c": 0, "d": 0.4}, "otherwise": 0.4}},
            "Prefers “a” and “b” in f, and avoids “c”.",
        ),
        ({"quality": {"values": {"c": 0}, "otherwise": 1}}, "Avoids “c” in f."),
        ({"quality": {"query": "rain"}}, "Prefers f close to “rain”."),
        ({"quality": "high", "of": ["a", "b"]}, "Prefers items that are rare in a and b."),
        (
            {"quality": {"all": {"a": "low", "b": "high"}}},
            "Prefers lower a together with higher b.",
        ),
        ({"quality": "high", "diversity": 1, "alpha": 1}, "Varies f as widely as possible."),
        ({"quality": "high", "diversity": 1, "alpha": 0}, "Prefers higher f."),
        (
            {"diversity": 0, "measure": "breadth", "divisor": 1},
            "Favours sets in which f varies little.",
        ),
        ({"diversity": 1, "measure": "skew"}, "Spaces f evenly."),
        ({"quality": "high", "weight": 0}, "Ignores f."),
    ],
)
def test_sentences(feature, sentence):
    (told,) = ddpref.explain({"features": {"f": feature}}).features
    assert told.sentence == sentence


def test_a_pool_narrows_a_sentence_to_values_that_it_can_hold():
    preference = {"features": {"f": points([-3, 0], [-1, 1], [2.2, 1], [4, 0])}}
    assert (
        ddpref.explain(preference, {"f": [0, 1, 2, 3]}).features[0].sentence
        == "Prefers f from 0 to 2."
    )


def test_a_curve_that_suits_the_whole_pool_keeps_its_own_ends():
    told = ddpref.explain({"features": {"f": points([0, 0], [4, 1])}}, {"f": [10.5, 12]})
    assert told.features[0].sentence == "Prefers f from 3 up."


def test_a_trend_that_is_best_beyond_the_pool_is_told_within_it():
    told = ddpref.explain({"features": {"f": points([-2, 0], [3, 1])}}, {"f": [0, 0.3, 0.8]})
    assert told.features[0].sentence == "Prefers f from 0.6 up."


def test_milliseconds_are_told_as_minutes():
    features = {"Duration (ms)": points([120_000, 1], [360_000, 0])}
    told = ddpref.explain({"features": features}, {"Duration (ms)": [90_000, 200_000, 400_000]})
    assert told.features[0].sentence == "Prefers Duration (ms) up to 3:00."
    assert "6:40" in str(told) and ">4:00<" in told._repr_html_()


def test_profiles_are_the_pools_shares_and_the_scored_qualities():
    pool = mixed_pool(0, 200)
    preference = {"features": {name: EVERY_KIND[name] for name in ("x", "colour", "size", "tags")}}
    pick = ddpref.select(preference, pool, 5)
    profile = {one.name: one.profile for one in overview(pick).features}
    curve = profile["x"]
    assert curve.quality == pytest.approx(
        (1 - abs(np.array(curve.x) - 0.3) / 0.4).clip(0), abs=1e-6
    )
    assert sum(curve.pool) == pytest.approx(pool["x"].count() / 200)
    assert sorted(x for x, _ in curve.picks) == sorted(pick.rows["x"].drop_nulls())
    for name in ("colour", "size", "tags"):
        for bar in profile[name].bars:
            assert bar.pool == pool[name].str.contains(bar.label).sum() / 200
            assert bar.picks == pick.rows[name].str.contains(bar.label).sum()
    assert [(bar.label, bar.quality) for bar in profile["size"].bars] == [
        ("S", 0),
        ("M", 0.5),
        ("L", 1),
    ]


@pytest.mark.parametrize(
    "values", [[5.0] * 4, [None] * 4, [1e18, 1e18 + 256, 1e18, None], [-1e300, 0, 1, 1e300]]
)
def test_odd_columns_still_draw(values):
    preference = {"features": {"x": {"quality": "high", "diversity": 1, "kind": "number"}}}
    told = ddpref.select(preference, pl.DataFrame({"x": values}, {"x": pl.Float64}), 2).explain()
    json.dumps(told.to_dict(), allow_nan=False)
    assert "nan" not in told._repr_html_() + str(told)


def test_learned_preferences_are_explained_with_and_without_a_pool():
    learned = ddpref.learn(EXAMPLES / "history.csv")
    for pool in (None, EXAMPLES / "songs.csv"):
        told = ddpref.explain(learned, pool)
        assert {one.name for one in told.features} == set(learned.features)
        assert told.features[0].influence == (pool and max(f.influence for f in told.features))


@pytest.mark.parametrize(
    ("columns", "label"),
    [
        (
            {"Album Name": ["x", "y"], "Track Name": ["a", "b"], "Artist Name(s)": ["c", "d"]},
            "b – d",
        ),
        ({"id": ["i1", "i2"], "dish": ["soup", "stew"]}, "stew"),
        ({"id": ["i1", "i2"], "x": [1, 2]}, "i2"),
        ({"x": [1, 2]}, "row 1"),
    ],
)
def test_rows_are_named_as_people_know_them(columns, label):
    assert labels(ddpref.read(columns), [1]) == [label]
