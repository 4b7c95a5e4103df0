"""Weights, totals, the order, likeness to the pool, and several sets."""

import json

import numpy as np
import pytest

import ddpref
from ddpref.render.report import page
from ddpref.selection.explanation import overview


def people(n, seed=0):
    rng = np.random.default_rng(seed)
    return {
        "age": rng.integers(18, 70, n),
        "pay": rng.random(n),
        "town": rng.choice(["Ayr", "Bath", "Cork"], n, p=[0.6, 0.3, 0.1]),
    }


def influences(preference, pool):
    return {one.name: one.influence for one in ddpref.explain(preference, pool).features}


def test_a_shown_weight_is_the_share_of_the_spread_in_what_rows_bring():
    rng = np.random.default_rng(0)
    pool = {"a": rng.random(500), "b": rng.random(500) / 10, "rare": np.arange(500) == 7}
    features = {name: {"quality": "high", "range": [0, 1]} for name in "ab"}
    features["rare"] = {"quality": "high", "weight": 3}
    spread = {"a": pool["a"].std(), "b": pool["b"].std(), "rare": 3 * pool["rare"].std()}
    expected = {name: own / sum(spread.values()) for name, own in spread.items()}
    assert influences({"features": features}, pool) == pytest.approx(expected, abs=0.01)


def test_constant_parts_and_wishes_take_no_share_and_no_credit():
    features = {"pay": {"quality": "high"}, "age": {"quality": 0.7, "weight": 50}}
    preference = {"features": features, "rules": [{"per": "town", "max": 9, "weight": 40}]}
    assert influences(preference, people(50)) == pytest.approx({"pay": 1, "age": 0})
    told = ddpref.select(preference, people(50), 5).explain()
    assert [lead.part for lead in told.leads] == ["pay"]
    assert told.rules[0].verdict == "a wish, met"


def test_every_part_adds_up_to_the_value_and_to_the_lead():
    preference = {
        "minimize": {"age": 2},
        "represent": ["town"],
        "features": {"pay": {"quality": "high", "diversity": 0.5}},
        "rules": [{"per": "town", "max": 2, "weight": 1}],
    }
    pool = people(60)
    pick = ddpref.select(preference, pool, 8)
    told = pick.explain()
    (score,), (wish,) = (one.score for one in told.features), told.rules
    parts = [score.from_depth, score.from_diversity, wish.from_wish]
    assert sum(parts) + sum(aim.from_aim for aim in told.aims) == pytest.approx(pick.value)
    assert sum(one.gain for one in told.leads) == pytest.approx(
        pick.value - told.baselines[-1].value
    )
    assert sum(one.influence for one in (*told.features, *told.aims)) == pytest.approx(1)
    assert told.aims[0].result == f"{pool['age'][pick.indices].sum()} in total"
    json.dumps(told.to_dict(), allow_nan=False)


def test_a_total_goes_with_features_that_are_not_numbers():
    preference = {"maximize": "pay", "features": {"town": {"diversity": 1}}}
    (town,) = overview(ddpref.select(preference, people(30), 3)).features
    assert sum(bar.picks for bar in town.profile.bars) == 3


def test_a_proved_optimum_says_so():
    pick = ddpref.select({"maximize": "pay"}, people(300), 5, rules=[{"sum": "age", "max": 150}])
    assert pick.proved and "proved" in overview(pick).remarks[0]
    assert not overview(pick.replace(pick.indices[0])).remarks


def test_distributions_are_those_of_the_set_and_of_the_whole_pool():
    pool = people(5000)
    pick = ddpref.select({"represent": "all"}, pool, 40)
    shown = {one.name: one for one in overview(pick).distributions}
    town, age = shown["town"], shown["age"]
    for label, in_pool, in_set in zip(town.labels, town.pool, *town.sets, strict=True):
        assert in_pool == pytest.approx((pool["town"] == label).mean())
        assert in_set == pytest.approx((pool["town"][pick.indices] == label).mean())
    ages = pool["age"][pick.indices]
    assert age.sets[0][0] == (ages <= int(age.labels[0].removeprefix("up to "))).mean()
    assert list(map(float, age.means)) == pytest.approx([pool["age"].mean(), ages.mean()], abs=0.1)
    assert age.gaps == pytest.approx([abs(ages.mean() - pool["age"].mean()) / pool["age"].std()])
    assert "Cork" in str(pick.explain()) and "Cork" in page(pick.explain())


def test_the_course_of_an_arc_follows_the_picks():
    pool = people(40)
    order = {"arc": {"age": [0, 1, 0]}, "smooth": ["town"]}
    pick = ddpref.select({"maximize": "pay"}, pool, 5, order=order)
    told = overview(pick)
    (course,), ages = told.courses, pool["age"][pick.indices]
    assert course.heights == pytest.approx((ages - ages.min()) / np.ptp(ages))
    assert course.wanted == [0, 0.5, 1, 0.5, 0] and course.highest == str(ages.max())
    assert [item.row for item in told.items] == pick.indices
    assert "from the first pick to the last" in page(told)


def test_a_set_drawn_by_rules_alone_claims_no_merit():
    pick = ddpref.select(None, people(30), 3, rules=[{"per": "town", "max": 1}], seed=4)
    told = pick.explain()
    assert "seed 4" in told.remarks[0] and not told.baselines
    assert "score" not in str(told).lower()


def test_a_splits_sets_stand_side_by_side():
    pool = people(40)
    rules = [{"sum": "age", "max": 500, "across": True}, {"per": "town", "max": 3}]
    groups = ddpref.split({"maximize": "pay"}, pool, 3, 4, rules=rules)
    told = groups.explain()
    assert [[item.row for item in one.items] for one in told.sets] == [g.indices for g in groups]
    assert told.rules[0].result == f"{sum(pool['age'][g.indices].sum() for g in groups)} of 500"
    town = next(one for one in told.distributions if one.name == "town")
    ayr = [shares[town.labels.index("Ayr")] for shares in town.sets]
    assert ayr == [(pool["town"][g.indices] == "Ayr").mean() for g in groups]
    assert all("set 3" in shown for shown in (str(told), page(told)))


def test_a_curve_runs_to_the_pools_far_ends_but_is_drawn_without_them():
    x = np.append(np.linspace(0, 1, 5000), [88, -7])
    curve = ddpref.explain({"features": {"x": {"quality": "high"}}}, {"x": x}).features[0].profile
    assert (curve.x[0], curve.x[-1]) == (-7, 88) and curve.quality == sorted(curve.quality)
    assert curve.window == pytest.approx((0, 1), abs=0.01)


def test_a_folder_names_its_skipped_files_and_its_rules_plainly(tmp_path):
    image = pytest.importorskip("PIL.Image")
    for name, colour in (("a", "red"), ("b", "blue")):
        image.new("RGB", (32, 32), colour).save(tmp_path / f"{name}.png")
    (tmp_path / "torn.png").write_bytes(b"not an image")
    told = ddpref.select(None, tmp_path, 1).explain()
    assert "torn.png" in str(told) and "torn.png" in page(told)
    assert [rule.rule for rule in told.rules] == ["no near copies", "no blank frames"]
