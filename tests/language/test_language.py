import datetime as dt
import tomllib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ddpref
from ddpref import InputError, Preference

EVERYTHING = {
    "format": 1,
    "id_column": "uri",
    "alpha": 0.0,
    "features": {
        "Tempo (bpm)": {"quality": {"between": [90, 130]}, "diversity": 0.0, "range": [60, 200]},
        "released": {"quality": {"near": dt.date(1999, 8, 1), "within": 400}, "weight": 0.0},
        "curve": {"quality": {"points": [[x, x / 99] for x in range(99)]}, "measure": "skew"},
        "genre": {"quality": {"values": {f"no. {i}": 0.5 for i in range(40)}, "otherwise": 0.0}},
        "fits": {"quality": {"any": [{"size": "low", "color": {"values": {"red": 1.0}}}]}},
        "hour": {"period": 24.0, "alpha": 1.0, "divisor": 0.9},
    },
    "rules": [
        {"per": ["artist", "title"], "max": 1},
        {"where": {"genre": {"not": ["a", "b"]}}, "min": "30%", "weight": 0.5},
        {"together": ["x", 7]},
    ],
}


def test_a_saved_preference_loads_whole(tmp_path):
    taste = Preference.from_dict(EVERYTHING)
    taste.save(tmp_path / "taste.toml")
    text = (tmp_path / "taste.toml").read_text()
    assert tomllib.loads(text) == EVERYTHING == taste.to_dict()
    assert ddpref.load(tmp_path / "taste.toml") == taste
    assert max(map(len, text.splitlines())) <= 100


@given(st.text(), st.text(alphabet='\\e\x1b"\n.=#é', max_size=8), st.floats(0, 1))
def test_any_text_survives_the_file(name, value, quality):
    taste = Preference.from_dict({"features": {name: {"quality": {"values": {value: quality}}}}})
    assert Preference.from_dict(tomllib.loads(taste.to_toml())) == taste


def test_numpy_values_and_tuples_are_plain_data():
    feature = {"quality": {"between": (np.int64(1), np.float32(2))}, "diversity": np.float64(0.5)}
    expected = {"quality": {"between": [1, 2]}, "diversity": 0.5}
    assert Preference.from_dict({"features": {0: feature}}).to_dict()["features"] == {"0": expected}


@pytest.mark.parametrize(
    ("feature", "message"),
    [
        ({"diversty": 1}, r"features\.a\.diversty.*Did you mean 'diversity'"),
        ({"diversity": 1.5}, r"features\.a\.diversity cannot be 1\.5"),
        ({"diversity": "high"}, r"features\.a\.diversity cannot be 'high'"),
        ({"weight": -1}, r"features\.a\.weight"),
        ({"weight": float("inf")}, r"features\.a\.weight"),
        ({"alpha": float("nan")}, r"features\.a\.alpha"),
        ({"measure": "skwe"}, "Did you mean 'skew'"),
        ({"kind": "categroy"}, "Did you mean 'category'"),
        ({"quality": "hihg"}, "Did you mean 'high'"),
        ({"quality": {"betwen": [1, 2]}}, r"quality\.betwen.*Did you mean 'between'"),
        ({"quality": {"between": [1]}}, r"quality\.between"),
        ({"quality": {"between": [1, 2], "near": 3}}, "exactly one"),
        ({"quality": {"near": 3, "otherwise": 0}}, "does not go with near"),
        ({"quality": {"near": 3, "within": 0}}, "above 0"),
        ({"quality": {"points": [[2, 1], [1, 0]]}}, "low to high"),
        ({"quality": {"points": [[1, 2]]}}, r"quality\.points"),
        ({"quality": {"all": {"b": "lo"}}}, r"quality\.all\.b"),
        ({"range": [1, 1]}, "different ends"),
        ({"kind": "ordered"}, "levels"),
        ({"kind": "cyclic"}, "period"),
        ("high", r"features\.a must be a table"),
    ],
)
def test_a_bad_feature_names_its_key(feature, message):
    with pytest.raises(InputError, match=message):
        Preference.from_dict({"features": {"a": feature}})


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"per": "a", "maxx": 1}, r"rules\[1\]\.maxx.*Did you mean 'max'"),
        ({"per": "a"}, "bounds nothing"),
        ({"per": "a", "max": 0.3}, "30%"),
        ({"per": "a", "max": -1}, "negative"),
        ({"per": "a", "min": 3, "max": 2}, "above its max"),
        ({"where": {"a": {"betwen": [1, 2]}}, "min": 1}, "Did you mean 'between'"),
        ({"together": ["x", "x"]}, "two different ids"),
        ({"distance": "a", "max": 1}, "does not go with distance"),
        ({"sum": "a", "where": {"b": 1}, "per": "c", "max": "50%"}, "share"),
    ],
)
def test_a_bad_rule_names_its_key(rule, message):
    with pytest.raises(InputError, match=message):
        Preference.from_dict({"rules": [rule]})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"alpha = ", "not valid TOML"),
        (b"format = 2", "later ddpref"),
        (b"[feature.a]", "Did you mean 'features'"),
        (b"[features.a]\n[features.' A']", "same column"),
        ("alpha = 1".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_file_is_named(content, message, tmp_path):
    (tmp_path / "taste.toml").write_bytes(content)
    with pytest.raises(InputError, match=rf"taste\.toml.*{message}"):
        ddpref.load(tmp_path / "taste.toml")


def test_a_file_from_windows_loads(tmp_path):
    (tmp_path / "taste.toml").write_bytes(b"\xef\xbb\xbfalpha = 0.25\r\n")
    assert ddpref.load(tmp_path / "taste.toml").alpha == 0.25


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "old").write_text("kept")
    with pytest.raises(KeyboardInterrupt), ddpref.files.whole_file(tmp_path / "old") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]
    with pytest.raises(InputError, match="Cannot write"):
        Preference().save(tmp_path / "no folder" / "taste.toml")


def test_a_file_of_format_1_keeps_its_meaning():
    taste = ddpref.load(Path(__file__).with_name("format-1.toml"))
    pool = {"id": ["a", "b"], "tempo": [120, 180], "genres": ["jazz;soul", "jazz"]}
    tempo = 0.5 * 0.75 + 0.5 * (1 - (0.5 - 1) ** 2)
    genres = 0.75 * 0.875 + 0.25
    assert ddpref.score(taste, pool, [0, 1]).value == pytest.approx(
        (2 * tempo + genres + 1 / 2) / 4
    )


def test_totals_representation_affinities_and_the_order_survive_the_file(tmp_path):
    data = {
        "maximize": {"points": 2.0},
        "minimize": "cost",
        "represent": ["age", "sex"],
        "features": {"item": {"affinity": {"flour": {"baking powder": 0.9, "soap": -0.2}}}},
        "order": {"smooth": ["tempo"], "arc": {"energy": [0.2, 1.0]}},
    }
    ddpref.Preference.from_dict(data).save(tmp_path / "taste.toml")
    assert ddpref.load(tmp_path / "taste.toml").to_dict() == {"format": 1, "alpha": 0.5} | data


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"maximize": "a", "minimize": ["A"]}, "name the same column"),
        ({"features": {"a": {"affinity": {"x": {"y": 1}, "Y": {"x": 0}}}}}, "each pair once"),
        ({"features": {"a": {"affinity": {"x": {"y": 2}}}}}, "affinity cannot be"),
        ({"features": {"a": {"affinity": {"x": {"y": 1}}, "diversity": 1}}}, "not both"),
    ],
)
def test_contradictions_are_refused(data, message):
    with pytest.raises(ddpref.InputError, match=message):
        ddpref.Preference.from_dict(data)


@pytest.mark.parametrize("depth", [100, 600, 5000])
@pytest.mark.parametrize("text", ["rules = {}{}", "[rules{}]{}"])
def test_deep_nesting_gets_a_message(depth, text, tmp_path):
    nested = ("[" * depth, "]" * depth) if "=" in text else (".a" * depth, "")
    (tmp_path / "deep.toml").write_text(text.format(*nested))
    with pytest.raises(ddpref.InputError, match="nested"):
        ddpref.load(tmp_path / "deep.toml")
