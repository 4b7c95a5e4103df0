"""Inputs that break tools of this kind."""

from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pytest

import ddpref

METHODS = pytest.mark.parametrize("method", ["auto", "greedy", "dd-select", "lookahead"])


def taste(alpha=0.5, **features):
    return ddpref.Preference.from_dict({"alpha": alpha, "features": features})


VARIED = taste(a={"quality": "high", "diversity": 1}, b={"diversity": 1})


def uniform(n, seed=0):
    rng = np.random.default_rng(seed)
    return {"a": rng.random(n), "b": rng.random(n)}


@pytest.mark.parametrize("noise", [0, 1e-12])
@pytest.mark.parametrize("method", ["auto", "greedy", "lookahead"])
def test_repeated_rows_give_different_positions(noise, method):
    pool = {c: np.tile(v, 80) + noise * uniform(640)[c] for c, v in uniform(8).items()}
    assert len(set(ddpref.select(VARIED, pool, 100, method=method).indices)) == 100
    vectors = np.column_stack(list(pool.values()))
    assert len(set(ddpref.rerank(vectors, pool["a"], 100).indices)) == 100


def test_more_than_the_pool_holds():
    with pytest.raises(ddpref.InputError, match=r"25.*10 rows.*up_to"):
        ddpref.select(VARIED, uniform(10), 25)
    assert sorted(ddpref.select(VARIED, uniform(10), 25, up_to=True).indices) == list(range(10))
    assert ddpref.select(VARIED, uniform(0), 3, up_to=True).indices == []


@pytest.mark.parametrize("method", ["auto", "greedy", "dd-select", "lookahead", "exhaustive"])
@pytest.mark.parametrize("k", [0, 1, 2, 9, 10])
def test_small_and_full_sets(k, method):
    pick = ddpref.select(VARIED, uniform(10), k, method=method)
    assert len(set(pick.indices)) == len(pick.rows["a"]) == k
    assert pick.value == ddpref.score(VARIED, uniform(10), pick.indices).value


@pytest.mark.parametrize(("n", "left_out"), [(1000, 95), (50_000, 95), (50_000, 49_940)])
def test_excluding_the_best_rows(n, left_out):
    pool = uniform(n)
    best = np.argsort(-pool["a"])[:left_out]
    indices = ddpref.select(VARIED, pool, 50, exclude_rows=best).indices
    assert len(set(indices) - set(best)) == 50


def test_leaving_rows_out_changes_no_scale():
    pool = uniform(200)
    pick = ddpref.select(VARIED, pool, 5, exclude_rows=np.flatnonzero(pool["a"] > 0.5))
    assert pick.value == ddpref.score(VARIED, pool, pick.indices).value


@METHODS
def test_ids_on_a_frame_whose_index_has_gaps(method):
    frame = pd.DataFrame({"id": np.arange(60)[::-1], **uniform(60)}).query("b > 0.4")
    worst, best = frame.sort_values("a")["id"].iloc[[0, -1]]
    pick = ddpref.select(VARIED, frame, 4, include=[worst], exclude=[best], method=method)
    assert worst in pick.rows["id"].tolist()
    assert best not in pick.rows["id"].tolist()
    pd.testing.assert_frame_equal(pick.rows, frame.iloc[pick.indices])


def test_ids_match_in_any_unicode_form_and_strays_are_listed(caplog):
    pool = {"id": ["Rene\u0301", "Zoe\u0308", "Ada"], **uniform(3)}
    assert ddpref.select(VARIED, pool, 1, include="Ren\u00e9").indices == [0]
    assert ddpref.select(VARIED, pool, 1, exclude=["Zo\u00eb", "Ada", "Bo"]).indices == [0]
    assert "'Bo'" in caplog.text
    with pytest.raises(ddpref.InputError, match="'Bo', 'Cy'"):
        ddpref.select(VARIED, pool, 3, include=["Ada", "Bo", "Cy"])


@pytest.mark.parametrize("with_ids", [True, False])
def test_earlier_picks_are_left_out_or_extended(with_ids, tmp_path):
    pool = pl.DataFrame(uniform(40) | ({"id": [f"{i:03}" for i in range(40)]} if with_ids else {}))
    first = ddpref.select(VARIED, pool, 5)
    first.rows.write_csv(tmp_path / "first.csv")
    again = ddpref.select(VARIED, pool, 5, exclude=tmp_path / "first.csv")
    assert not set(first.indices) & set(again.indices)
    assert set(again.indices) < set(ddpref.select(VARIED, pool, 8, include=again.rows).indices)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_an_unknown_number_takes_the_mean_quality_and_is_counted(bad, caplog):
    pool, high = {"a": [0.0, bad, 0.4, 1.0, 1.0]}, taste(0, a={"quality": "high", "range": [0, 1]})
    pick = ddpref.select(high, pool, 3)
    assert pick.indices == [3, 4, 1]
    assert ddpref.score(high, pool, [1]).depth == pytest.approx(0.6)
    assert pick.unknown == {"a": 1}
    assert "1 in a" in caplog.text


@pytest.mark.parametrize("diversity", [0, 0.5, 1])
@pytest.mark.parametrize("measure", ["spread", "skew", "entropy"])
@pytest.mark.parametrize("n", [60, 10_000])
def test_blank_rows_are_not_favoured(diversity, measure, n):
    a = np.where(np.arange(n) % 2, np.nan, uniform(n)["a"].round(1))
    pick = ddpref.select(taste(a={"diversity": diversity, "measure": measure}), {"a": a}, 6)
    assert not np.isnan(a[pick.indices]).any()


def test_zeros_stay_zeros(tmp_path):
    taste(0, a={"quality": "high", "diversity": 0, "alpha": 0}, b={"weight": 0}).save(
        tmp_path / "t"
    )
    loaded = ddpref.load(tmp_path / "t")
    a, b = loaded.features.values()
    assert (loaded.alpha, a.diversity, a.alpha, b.weight) == (0, 0, 0, 0)
    pick = ddpref.select(VARIED, uniform(50), 5, fresh=True, seed=0)
    assert pick.seed == 0


@pytest.mark.parametrize("n", [100, 5000, 400_000])
def test_alpha_0_is_exactly_top_k(n):
    pool = np.random.default_rng(n).random((n, 4))
    features = {
        f: {"quality": "high", "diversity": 1, "range": [0, 1], "alpha": 0.9} for f in "0123"
    }
    pick = ddpref.select(taste(**features), pool, 30, alpha=0)
    assert pick.indices == np.argsort(-pool.sum(axis=1))[:30].tolist()
    heavy = {"a": np.random.default_rng(0).pareto(0.8, n)}
    pick = ddpref.select(taste(0, a={"quality": "high"}), heavy, 30)
    assert pick.indices == np.argsort(-heavy["a"])[:30].tolist()


def test_alpha_1_ignores_depth():
    high, low = (taste(a={"quality": q, "diversity": 0.6, "alpha": 0}) for q in ("high", "low"))
    picks = [ddpref.select(one, uniform(300), 6, alpha=1).indices for one in (high, low)]
    assert sorted(picks[0]) == sorted(picks[1])


@pytest.mark.parametrize("order", list(permutations(range(4))))
def test_a_near_copy_stays_out_in_any_row_order(order):
    points = np.array([[1, 0, 0], [0.999, 0.001, 0.001], [0, 1, 0], [0.2, 0.2, 1]])[list(order)]
    scores = np.array([1, 0.99, 0.5, 0.4])[list(order)]
    numbers = taste(**{f: {"diversity": 1} for f in "012"})
    for pick in (ddpref.select(numbers, points, 3), ddpref.rerank(points, scores, 3, alpha=0.8)):
        assert {order[i] for i in pick.indices} >= {2, 3}


@pytest.mark.parametrize("n", [14, 168, 10_080])
def test_stray_timestamps_do_not_flatten_a_week(n):
    week = np.datetime64("2024-03-04T00:00") + np.arange(n) * (10_080 // n)
    strays = np.array(["1970-01-01T00:00", "2050-01-01T00:00"], week.dtype)
    pool = pd.DataFrame({"when": np.concatenate([week, strays]).astype("M8[s]")})
    picked = ddpref.select(taste(when={"diversity": 1}), pool, 10).rows["when"]
    assert picked[picked.dt.year == 2024].dt.day.nunique() >= 6


def test_minimums_that_add_up_to_too_many():
    pool = uniform(80) | {"region": [f"r{i % 8}" for i in range(80)]}
    one_by_one = [{"where": {"region": f"r{i}"}, "min": 3} for i in range(8)]
    for rules in ([{"per": "region", "min": 3}], one_by_one):
        with pytest.raises(ddpref.InfeasibleError, match=r"add up to 24.*k = 24"):
            ddpref.select(VARIED, pool, 22, rules=rules)


def test_each_artist_of_a_song_counts():
    pool = {"artist": ["A", "A;B", "A;C", "D"], "a": [4, 3, 2, 1]}
    pick = ddpref.select(taste(a={"quality": "high"}), pool, 3, rules=[{"per": "artist", "max": 2}])
    assert pick.indices == [0, 1, 3]


def test_a_tag_counts_wherever_it_stands():
    pool = {"genres": ["X;Y", "Y;X", "X", "Z"], "a": [4, 3, 2, 1]}
    rules = [{"where": {"genres": "y"}, "max": 0}]
    assert ddpref.select(taste(a={"quality": "high"}), pool, 2, rules=rules).indices == [2, 3]


def test_an_included_row_that_breaks_a_rule():
    pool = {"id": ["s1", "s2", "s3"], "genre": ["pop", "metal", "pop"], **uniform(3)}
    rules = [{"where": {"genre": "metal"}, "max": 0}, {"per": "id", "max": 1}]
    with pytest.raises(ddpref.InfeasibleError, match=r"includes 's2' \(row 1\).*metal"):
        ddpref.select(VARIED, pool, 2, include=["s1", "s2"], rules=rules)


def test_one_song_under_three_ids():
    pool = {
        "artist": ["A", "a ", "A", "A"],
        "title": ["Rain", "rain", "RAIN", "Sun"],
        "a": [4, 3, 2, 1],
    }
    rules = [{"per": ["artist", "title"], "max": 1}]
    assert ddpref.select(taste(a={"quality": "high"}), pool, 2, rules=rules).indices == [0, 3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"k": -1}, "k must be a whole number"),
        ({"k": 2.5}, "k must be a whole number"),
        ({"alpha": 1.5}, "alpha must be from 0"),
        ({"alpha": np.nan}, "alpha must be from 0"),
        ({"method": "gredy"}, "Did you mean 'greedy'"),
        ({"include_rows": [10]}, "rows 0 to 9"),
        ({"exclude_rows": [-1]}, "rows 0 to 9"),
        ({"exclude_rows": [True, False]}, "row positions"),
        ({"include_rows": [1], "exclude_rows": [1]}, "Both included and excluded"),
        ({"include_rows": [1, 2, 3, 4]}, "counts the included"),
        ({"include": ["x"]}, "id_column"),
        ({"id_column": "nope"}, "no column 'nope'"),
        ({"rules": [{"per": "c", "max": 1}]}, "no column 'c'"),
        ({"client": "cluster"}, "Client"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ddpref.InputError, match=message):
        ddpref.select(VARIED, uniform(10), **{"k": 3} | arguments)


def test_a_preference_with_no_weight_is_refused():
    with pytest.raises(ddpref.InputError, match="weight above 0"):
        ddpref.select(taste(a={"quality": "high", "weight": 0}), uniform(10), 3)


@pytest.mark.parametrize(("liked", "rows"), [("r&b/soul", [2, 5]), ("Soul", [1, 2, 5])])
def test_a_joined_value_can_be_liked_whole_or_by_its_parts(liked, rows):
    pool = {"genre": ["R&B", "Soul", "R&B/Soul", "Pop", "Pop/R&B", "R&B/Soul", "Rock", "Pop"]}
    taste = {"features": {"genre": {"quality": {"values": {liked: 1}}}}}
    pick = ddpref.select(taste, pool, len(rows))
    assert (pick.indices, pick.score.depth) == (rows, 1)
