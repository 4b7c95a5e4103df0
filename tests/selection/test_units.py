"""A bare number is in the unit that its column is written in."""

import numpy as np
import pytest

import ddpref
from ddpref import InputError, Preference, tables

MINUTES = ["85 min", "95 min", "110", "168 min"]
PERCENT = ["5%", "15%", "30%", "50%"]
MILLIONS = ["$950K", "$12.1M", "$34.7M", "$1.2B"]
HIGH = {"features": {"x": {"quality": "high"}}}


def liked(cells, quality, **feature):
    taste = {"alpha": 0, "features": {"x": {"quality": quality, **feature}}}
    return [row for row in range(len(cells)) if ddpref.score(taste, {"x": cells}, [row]).depth > 0]


@pytest.mark.parametrize(
    ("cells", "ends"),
    [
        (MINUTES, [90, 120]),
        (MINUTES, ["1:30:00", "2 h"]),
        (["1 h", "1.5 h", "2 hours", "3 h"], [1.5, 2]),
        (["2:00", "3:00", "4:00", "5:00"], [180, 240]),
        (PERCENT, [10, 30]),
        (PERCENT, ["10%", "30 percent"]),
        (PERCENT, [0.1, 0.3]),
        (["0.1%", "0.3%", "0.5%", "4%"], [0.25, 0.5]),
        (MILLIONS, [12.1, 50]),
        (MILLIONS, [12_100_000, 50e6]),
        (MILLIONS, ["$12.1M", "50M"]),
        (["1 kg", "2 kg", "3 kg", "4 kg"], ["2 kg", "3kg"]),
        (["1 kg", "2 kg", "3 kg", "4 kg"], ["2000 g", "7 lbs"]),
        (["1,50 €", "12,50 €", "20 €", "1.200 €"], ["12,50 €", "1.100 €"]),
        (["０．１", "０．４４", "０．５", "２"], ["０．４４", 0.5]),
    ],
)
def test_a_range_in_a_quality_and_in_a_rule(cells, ends):
    assert liked(cells, {"between": ends}) == [1, 2]
    rule = {"where": {"x": {"between": ends}}, "min": 2}
    assert sorted(ddpref.select(HIGH, {"x": cells}, 2, rules=[rule]).indices) == [1, 2]


def test_every_other_value_of_a_feature():
    assert liked(MINUTES, {"near": 100, "within": 12}) == [1, 2]
    assert liked(MINUTES, {"points": [[95, 0], [110, 1]]}) == [2, 3]
    assert liked(PERCENT, "high", range=[15, 50]) == [2, 3]
    assert liked(["1 h", "12 h", "23 h"], {"between": [22, 2]}, period=24) == [0, 2]
    curve = {"features": {"x": {"quality": {"points": [[90, 0], [120, 1]]}}}}
    assert " 1:5" in ddpref.explain(curve, {"x": MINUTES}).features[0].sentence


@pytest.mark.parametrize(
    ("cells", "rule", "rows"),
    [
        (MINUTES, {"sum": "x", "max": 200}, [2, 0]),
        (PERCENT, {"sum": "x", "max": 45}, [2, 1]),
        (MINUTES, {"distance": "x", "min": 60}, [3, 1]),
        (PERCENT, {"where": {"x": "5"}, "min": 1}, [3, 0]),
        (PERCENT, {"where": {"x": "5%"}, "min": 1}, [3, 0]),
    ],
)
def test_rules(cells, rule, rows):
    assert ddpref.select(HIGH, {"x": cells}, 2, rules=[rule]).indices == rows


def test_sizes_of_files():
    pool = {"x": [1, 2, 3], "bytes": [400_000, 600_000, 620_000]}
    for most, rows in (("1MB", [1, 0]), ("1 MiB", [2, 0])):
        assert ddpref.select(HIGH, pool, 2, rules=[{"sum": "bytes", "max": most}]).indices == rows
    with pytest.raises(InputError, match="holds '1MB'"):
        ddpref.select(HIGH, pool, 2, rules=[{"sum": "x", "max": "1MB"}])


@pytest.mark.parametrize(
    ("cells", "ends", "message"),
    [
        (["1h 25m", "1h 35m", "2h 48m"], [90, 120], 'Write "120 min" or'),
        (["2:00", "3:30", "5:00"], [3, 4], 'Write "4 min" or'),
        (["0.2%", "20%", "50%"], [0.1, 0.3], '"0.1 percent" or "10 percent"'),
        (["1 kg", "2 kg"], ["500 ml", "2 kg"], "'500 ml'.* a number in kg"),
        (["$1", "$2"], ["€1", "€2"], r"'€1'.* a number in \$"),
    ],
)
def test_what_the_column_does_not_settle_is_refused(cells, ends, message):
    with pytest.raises(InputError, match=message):
        liked(cells, {"between": ends})


STEPS = np.arange(1, 121)
SPELLINGS = {
    "percent": [f"{step / 2}%" for step in STEPS],
    "fraction": STEPS / 200,
    "points": STEPS / 2,
    "minutes": [f"{step} min" for step in STEPS],
    "count": STEPS,
    "seconds": STEPS * 60,
    "clock": [f"{step}:00" for step in STEPS],
}


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("percent", "percent"),
        ("percent", "fraction"),
        ("fraction", "percent"),
        ("minutes", "clock"),
        ("count", "minutes"),
    ],
)
def test_a_learned_preference_carries_to_another_spelling(tmp_path, first, later):
    ddpref.learn([{"x": SPELLINGS[first][38:48]}]).save(path := tmp_path / "taste.toml")
    picks = ddpref.select(path, {"x": SPELLINGS[later]}, 4, alpha=0).indices
    assert set(picks) < set(range(38, 48))


@pytest.mark.parametrize("ends", [(1.2, 1.3), (120, 130)], ids=["learned", "added"])
def test_a_budget_beside_a_learned_scale(ends):
    taste = ddpref.learn([{"x": SPELLINGS["percent"][38:48]}]).to_dict()
    del taste["features"]["x"]["unit"]  # a file may have none
    taste["rules"] = [{"sum": "x", "min": ends[0], "max": ends[1]}]
    picks = ddpref.select(Preference.from_dict(taste), {"x": SPELLINGS["percent"]}, 4).indices
    assert 120 <= SPELLINGS["points"][picks].sum() <= 130


def test_the_advice_for_names_works():
    pool = {"x": ["Easy", "Hard", "Medium"]}
    with pytest.raises(InputError, match="`levels = ") as error:
        ddpref.select(HIGH, ddpref.read(pool, kinds={"x": "category"}), 1)
    assert "--kind" not in str(error.value)
    ordered = {"features": {"x": {"quality": "high", "levels": ["Easy", "Medium", "Hard"]}}}
    assert ddpref.select(ordered, pool, 1).indices == [1]


def test_the_advice_for_a_learned_kind_works():
    examples, pool = {"x": ["2021", "2022", "2022"]}, {"x": ["never", "2022", "never"]}
    with pytest.raises(InputError, match='learn the preference again with --kind "x=category"'):
        ddpref.select(ddpref.learn([examples]), pool, 1)
    taste = ddpref.learn([ddpref.read(examples, kinds={"x": "category"})])
    assert ddpref.select(taste, pool, 1).indices == [1]


@pytest.mark.parametrize(
    ("cells", "rule", "advice"),
    [
        (PERCENT, {"sum": "x", "max": 12}, "max = 20 in"),
        (MILLIONS, {"sum": "x", "max": 5}, "max = 13.05 in"),
        (MINUTES, {"distance": "x", "min": 100}, "min = 8[23]"),
    ],
)
def test_a_relaxation_is_given_in_the_columns_unit(cells, rule, advice):
    with pytest.raises(ddpref.InfeasibleError, match=advice):
        ddpref.select(HIGH, {"x": cells}, 2, rules=[rule])


def test_a_stated_unit():
    assert liked(["1 kg", "2 kg", "3 kg", "4 kg"], {"between": [2000, 3000]}, unit="g") == [1, 2]
    assert liked([85, 95, 110, 168], {"between": ["1:30:00", "2 h"]}, unit="min") == [1, 2]


def test_a_preference_that_was_stored_with_no_unit_holds_the_columns_own_numbers():
    stored = {"kind": "number", "scale": [[0.05, 0], [0.5, 1]]}
    assert liked(PERCENT, {"points": [[0.15, 0], [0.3, 1]]}, **stored) == [2, 3]
    stored = {"kind": "number", "scale": [[950_000, 0], [1.2e9, 1]]}
    assert liked(MILLIONS, {"points": [[12.1e6, 0], [34.7e6, 1]]}, **stored) == [2, 3]


def learned_in(unit, values=STEPS[38:48]):
    return ddpref.learn([{"x": [unit.format(value) for value in values]}])


@pytest.mark.parametrize(
    "pool",
    [
        {"x": [f"{step * 1000} g" for step in STEPS]},
        {"x": [f"{step / 0.45359237:.2f} lbs" for step in STEPS]},
        {"x (g)": STEPS * 1000},
        {"x": STEPS},
    ],
)
def test_a_learned_unit_is_converted(pool):
    assert set(ddpref.select(learned_in("{} kg"), pool, 4, alpha=0).indices) < set(range(38, 48))


@pytest.mark.parametrize(
    ("first", "later", "message"),
    [
        ("${}", [f"¥{step}" for step in STEPS], r"is in \$, and column 'x' .* is in ¥"),
        ("{} kg", [f"{step} km" for step in STEPS], "is in kg, and column 'x' .* is in km"),
        ("{} min", STEPS * 60, r'name its unit in the header, as in "x \(min\)"'),
        ("{}", [f"{step / 2}%" for step in STEPS], "state the `unit` of features.x"),
    ],
)
def test_a_learned_unit_that_does_not_convert_is_refused(first, later, message):
    with pytest.raises(InputError, match=message):
        ddpref.select(learned_in(first), {"x": later}, 4)


def test_a_budget_that_is_spelled_with_its_unit_converts():
    most = tables.spell(0.5, "number", tables.read({"x": ["1 kg", "2 kg"]}).unit("x"))
    pool = {"x": ["100 g", "300 g", "350 g"]}
    assert ddpref.select(HIGH, pool, 2, rules=[{"sum": "x", "max": most}]).indices == [2, 0]
