"""One suite of properties over every kind of column and every type of frame."""

import datetime as dt
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import ddpref
from ddpref.objective import trials
from ddpref.search import find, prepared
from ddpref.search.large.scoring import Scorer

SIZES = ["small", "medium", "large", "huge"]
WORDS = ["red", "green", "apple", "pie", "sweet", "sour", "baked", "fresh", "plum", "tart"]


def some(rng, values, most):
    return rng.choice(values, rng.integers(1, most + 1), replace=False).tolist()


# For each kind: how to draw a cell, and a feature that has a quality.
KINDS = {
    "number": (lambda r: float(r.lognormal()), {"quality": "high"}),
    "skew": (lambda r: float(r.integers(9)), {"quality": {"near": 4}, "measure": "skew"}),
    "breadth": (lambda r: float(r.integers(5)), {"quality": "low", "measure": "breadth"}),
    "duration": (
        lambda r: f"{r.integers(1, 9)}:{r.integers(60):02}",
        {"quality": {"between": ["2:30", "5:00"], "within": "1:00"}},
    ),
    "date": (
        lambda r: dt.date(1990, 1, 1) + dt.timedelta(int(r.integers(9000))),
        {"quality": {"between": [dt.date(1995, 1, 1), "2005"]}, "measure": "distance"},
    ),
    "ordered": (lambda r: SIZES[r.integers(4)], {"quality": "low", "levels": SIZES}),
    "cyclic": (lambda r: int(r.integers(24)), {"quality": {"between": [22, 3]}, "period": 24}),
    "boolean": (lambda r: bool(r.integers(2)), {"quality": "high"}),
    "category": (lambda r: WORDS[r.integers(5)], {"quality": {"values": {"Red": 1, "pie": 0.5}}}),
    "entropy": (lambda r: WORDS[r.integers(3)], {"measure": "entropy"}),
    "tags": (
        lambda r: some(r, WORDS[:5], 3),
        {"quality": {"values": {"red": 1}, "otherwise": 0.3}},
    ),
    "vector": (
        lambda r: r.normal(size=4).tolist(),
        {"quality": {"query": [1, 0, 0, 1]}, "measure": "distinct"},
    ),
    "nearest": (lambda r: r.normal(size=4).tolist(), {"measure": "nearest"}),
    "text": (lambda r: " ".join(some(r, WORDS, 4)), {"quality": {"query": "apple pie"}}),
    "rarity": (lambda r: float(r.normal()), {"quality": "high", "of": ["cell", "other"]}),
}
FRAMES = {
    "dict": lambda columns, _: columns,
    "pandas": lambda columns, _: pd.DataFrame(columns),
    "polars": lambda columns, _: pl.DataFrame(columns),
    "arrow": lambda columns, _: pa.table(columns),
    "parquet": lambda columns, path: pl.DataFrame(columns).write_parquet(path) or path,
}
every_kind = pytest.mark.parametrize("kind", KINDS)
every_frame = pytest.mark.parametrize("frame", FRAMES)


def problem(kind, seed, n=12):
    rng = np.random.default_rng(seed)
    draw, feature = KINDS[kind]
    cells = [None if seed % 2 and i % 5 == 2 else draw(rng) for i in range(n)]
    features = {
        "cell": feature | {"diversity": float(rng.choice([0, 0.4, 0.8, 1]))},
        "other": {"quality": "high", "diversity": rng.random(), "weight": 0.5},
    }
    taste = ddpref.Preference.from_dict({"alpha": rng.uniform(0.3, 0.8), "features": features})
    return taste, {"cell": cells, "other": rng.random(n).tolist()}


@every_kind
@every_frame
@pytest.mark.parametrize("seed", range(2))
def test_incremental_equals_recomputed(kind, frame, seed, tmp_path):
    taste, columns = problem(kind, seed)
    table = ddpref.read(FRAMES[frame](columns, tmp_path / "pool.parquet"))
    posed = prepared(taste, table)
    state = posed.objective.state(posed.pool.sample, 4)
    members = np.array([2, 5, 0, 9])
    for leaving in (-1, 2, 9):
        values = trials(state, members, np.array([leaving])).value[0]
        for row in (1, 7, 11):
            rows = [row, *members[members != leaving]]
            assert values[row] == pytest.approx(ddpref.score(taste, table, rows).value, abs=1e-9)


@every_kind
@every_frame
def test_every_frame_and_a_saved_preference_pick_the_same_rows(kind, frame, tmp_path):
    taste, columns = problem(kind, 1, n=40)
    taste.save(tmp_path / "taste.toml")
    given = FRAMES[frame](columns, tmp_path / "pool.parquet")
    pick = ddpref.select(ddpref.load(tmp_path / "taste.toml"), given, 5)
    assert pick.indices == ddpref.select(taste, columns, 5).indices
    assert isinstance(pick.rows, pl.DataFrame if frame == "parquet" else type(given))


@every_kind
@every_frame
def test_auto_against_exhaustive(kind, frame, tmp_path):
    best = []
    for seed in range(4):
        taste, columns = problem(kind, seed + 10 * list(FRAMES).index(frame), n=26)
        table = ddpref.read(FRAMES[frame](columns, tmp_path / "pool.parquet"))
        auto, optimum = (ddpref.select(taste, table, 5, method=m) for m in ("auto", "exhaustive"))
        assert optimum.value - 0.002 < auto.value < optimum.value + 1e-9
        best.append(auto.value > optimum.value - 1e-9)
    assert sum(best) >= 3


@every_kind
@pytest.mark.parametrize("seed", range(2))
def test_a_pass_scores_rows_as_the_evaluator_would(kind, seed):
    taste, columns = problem(kind, seed, n=300)
    posed = prepared(taste, ddpref.read(pl.DataFrame(columns)), k=6)
    found, rows = find(posed).found, posed.pool.sample
    members = rows.positions.searchsorted(found.positions)
    exact = trials(posed.objective.state(rows, 7), members).value[0]
    scores = Scorer(posed.objective, found, 128, keep_apart=False)(rows)
    assert np.ptp(np.delete(scores - exact, members)) < 2e-4


@every_kind
def test_the_working_set_comes_near_the_full_search(kind, monkeypatch):
    for seed in range(2):
        taste, columns = problem(kind, seed, n=6000)
        table = ddpref.read(pl.DataFrame(columns))
        quick = ddpref.select(taste, table, 12).value
        with monkeypatch.context() as patch:
            patch.setattr("ddpref.search.large.working_set.WHOLE", 10**9)
            full = ddpref.select(taste, table, 12).value
        chance = ddpref.score(taste, table, range(12)).value
        assert (quick - chance) / (full - chance) > 0.98


@pytest.mark.parametrize("kind", sorted(KINDS.keys() - {"skew", "rarity"}))
@pytest.mark.parametrize("diversity", [0, 0.3, 0.7, 1])
def test_a_blank_earns_no_more_than_any_value(kind, diversity):
    taste, columns = problem(kind, 1)
    taste = {"features": {"cell": KINDS[kind][1] | {"diversity": diversity}}}
    table = ddpref.read(columns)
    for others in ([], [0], [0, 1, 3], [0, 1, 3, 7]):
        blank = ddpref.score(taste, table, [*others, 2]).diversity_match
        for row in (4, 5, 6, 8, 9):
            assert blank <= ddpref.score(taste, table, [*others, row]).diversity_match + 1e-9


def measured(cells, rows=None, **feature):
    return ddpref.score({"features": {"c": feature}}, {"c": cells}, rows).diversity["c"]


def qualities(cells, **feature):
    table = ddpref.read({"c": cells})
    return [ddpref.score({"features": {"c": feature}}, table, [i]).depth for i in range(len(cells))]


def test_categories_are_measured_against_the_most_even_set():
    cells = list("aabbccabc")
    for k in range(2, 8):
        sets = list(combinations(range(9), k))
        counts = [np.array(list(Counter(cells[i] for i in s).values())) for s in sets]
        unlike = [k * k - (c**2).sum() for c in counts]
        entropy = [-(c / k * np.log(c / k)).sum() for c in counts]
        for at in range(0, len(sets), 9):
            assert measured(cells, sets[at], measure="distance") == pytest.approx(
                unlike[at] / max(unlike)
            )
            assert measured(cells, sets[at], measure="entropy") == pytest.approx(
                entropy[at] / max(entropy)
            )


def test_distances_by_hand():
    plain = {"measure": "distance"}
    assert measured([["a", "b"], ["b", "c"]], **plain) == pytest.approx(0.5)
    assert measured([23, 1], period=24, **plain) == pytest.approx(1 - (1 - 2 / 12) ** 3)
    assert measured([0, 6, 12, 18], period=24) == 1
    assert measured(["small", "medium"], levels=SIZES, **plain) == pytest.approx(1 - (2 / 3) ** 3)
    assert measured([[2, 0], [1, 1]], reach=1, kind="vector", **plain) == pytest.approx(
        1 - 0.5**1.5
    )
    assert measured([0, 5], range=[0, 10], divisor=0.9, **plain) == pytest.approx(0.875 / 0.9)
    assert measured([0, 5], range=[0, 10], measure="breadth") == pytest.approx(0.875**0.5)
    assert measured([1, None, 1, 1]) == 0
    arrows, nearest = [[1.0, 0], [1, 0], [0.6, 0.8], [-1, 0]], {"measure": "nearest", "reach": 1}
    assert measured(arrows, **nearest) == pytest.approx(1 - (1 - (0 + 0 + 0.4 + 1) / 4) ** 0.5)


def test_a_stored_scale_extends_past_its_ends():
    scale = {"scale": [[0, 0], [2, 0.5], [10, 1]], "measure": "distance"}
    assert measured([100, 105], **scale) == pytest.approx(1 - 0.5**3)
    assert measured([0, 2], **scale) == pytest.approx(1 - 0.5**3)


def test_qualities_by_hand():
    assert qualities([89, 90, 130, 131], quality={"between": [90, 130]}) == [0, 1, 1, 0]
    assert qualities(np.float32([0.1, 0.7, 0.8]), quality={"between": [0.1, 0.7]}) == [1, 1, 0]
    assert qualities([-9e9, 5, 9e9], quality={"between": [5, float("inf")]}) == [0, 1, 1]
    assert qualities([100, 112.5, 120], quality={"near": 120, "within": 15}) == [0, 0.5, 1]
    assert qualities([-1, 25, 200], quality={"points": [[0, 1], [50, 0], [100, 1]]}) == [1, 0.5, 1]
    assert qualities(["1999-12-31", "2000", "1989-08"], quality={"between": [1990, 1999]}) == [
        1,
        0,
        0,
    ]
    assert qualities([23, 2, 12, 47], quality={"between": [22, 3]}, period=24) == [1, 1, 0, 1]
    assert qualities([22, 0, 3], quality={"near": 0, "within": 4}, period=24) == [0.5, 1, 0.25]
    months = {"kind": "cyclic", "levels": ["Jan", "Apr", "Jul", "Oct"]}
    assert qualities(["oct", "jan", "jul"], quality={"near": "Jan"}, **months) == [0.5, 1, 0]
    assert qualities(["Huge ", "small"], quality="high", levels=SIZES) == [1, 0]
    assert qualities(["yes", "no"], quality="low") == [0, 1]
    assert qualities([3, 4, 5], quality={"values": {"4": 1}, "otherwise": 0.5}) == [0.5, 1, 0.5]
    tags, values = ["a;b", "b;c", "c"], {"values": {"a": 1, "b": 0}, "otherwise": 0.5}
    assert qualities(tags, quality=values) == [1, 0, 0.5]
    assert qualities(tags, quality=values | {"combine": "mean"}) == [0.5, 0.25, 0.5]
    arrows = [[1.0, 0.0], [0.0, 3.0], [-1.0, 0.0]]
    assert qualities(arrows, quality={"query": [2, 0]}) == [1, 0.5, 0]
    assert qualities(arrows, quality={"like": [[1, 0], [-1, 0]]}) == [1, 0.5, 1]
    assert qualities(["Apple pie", "plum tart"], quality={"query": "pie, APPLE"}) == pytest.approx(
        [1, 0]
    )


def test_a_frames_own_order_of_levels_is_used():
    cells, taste = ["small", "huge", None, "large"], {"features": {"c": {"quality": "high"}}}
    ordered = pd.DataFrame({"c": pd.Categorical(cells, SIZES, ordered=True)})
    for frame in (ordered, pl.DataFrame({"c": cells}, schema={"c": pl.Enum(SIZES)})):
        pick = ddpref.select(taste, frame, 2)
        assert pick.indices == [1, 3]
        assert "huge" in str(pick.explain())


def test_an_infinity_leaves_a_files_numbers_numbers(tmp_path):
    (tmp_path / "pool.csv").write_text("a,b\n4.5,1\ninf,2\n3,3\n")
    pick = ddpref.select({"features": {"b": {"quality": "low"}}}, tmp_path / "pool.csv", 2)
    assert pick.rows["a"].to_list() == [4.5, np.inf]


def test_vectors_like_an_item_of_the_pool():
    pool = {"id": ["x", "y", "z"], "v": np.array([[1, 0], [0, 1], [0.1, 1]])}
    taste = {"features": {"v": {"quality": {"like": ["y"]}}}}
    assert ddpref.select(taste, pool, 1, exclude=["y"]).indices == [2]


def test_small_and_red():
    pool = {"size": [0, 0, 10, 5, 10], "color": ["red", "blue", "red", "red", "blue"]}
    small, large = {"points": [[0, 1], [10, 0]]}, {"between": [9, 99]}
    red, blue = {"values": {"red": 1}}, {"values": {"blue": 1}}

    def depths(quality):
        taste = {"features": {"fits": {"quality": quality}}}
        return [ddpref.score(taste, pool, [i]).depth for i in range(5)]

    assert depths({"all": {"size": small, "color": red}}) == [1, 0, 0, 0.5, 0]
    either = [{"size": small, "color": red}, {"size": large, "color": blue}]
    assert depths({"any": either}) == [1, 0, 0, 0.5, 1]


@pytest.mark.parametrize("n", [100, 20_000])
def test_rarity_finds_the_isolated(n):
    points = np.random.default_rng(0).normal(size=(n, 2))
    points[:3] = [[9, 9], [-9, 0], [0, -12]]
    taste = {"features": {"odd": {"kind": "rarity", "quality": "high"}}}
    assert sorted(ddpref.select(taste, points, 3).indices) == [0, 1, 2]


@pytest.mark.parametrize(
    ("cells", "feature", "message"),
    [
        (["a", "b"], {"quality": "high", "kind": "category"}, r"features\.c\.quality.*category"),
        (["a", "b"], {"quality": "high"}, "'a'"),
        (["a", "b"], {"measure": "skew"}, r"features\.c\.measure"),
        (["small", "smal"], {"levels": SIZES}, "'smal' in row 1"),
        (["small"], {"levels": SIZES, "quality": {"near": "lage"}}, "Did you mean 'large'"),
        ([1, 2], {"period": 7, "quality": "high"}, "no top"),
        ([1, 2], {"quality": {"between": [5, 2]}}, "low to high"),
        ([1, 2], {"quality": {"near": "soon"}}, "soon"),
        ([[1.0, 2.0]], {"quality": {"query": [1, 2, 3]}}, "vectors of 3"),
        ([[1.0, 2.0]], {"quality": {"query": "words"}}, "ids"),
    ],
)
def test_a_feature_that_does_not_suit_its_column(cells, feature, message):
    with pytest.raises(ddpref.InputError, match=message):
        ddpref.select({"features": {"c": feature}}, {"c": cells}, 1)


def test_the_sentence_model_knows_meaning():
    pytest.importorskip("onnxruntime")
    feature = {"quality": {"query": "a small dog"}, "model": "all-MiniLM-L6-v2"}
    pool = {
        "c": [
            "Quarterly tax returns",
            "Puppies at play",
            None,
            "A small increase in interest rates",
        ]
    }
    try:
        pick = ddpref.select({"features": {"c": feature}}, pool, 1)
    except ddpref.InputError as error:
        if "Cannot get" not in str(error):
            raise
        pytest.skip("the model is not at hand")
    assert (pick.indices, pick.unknown) == ([1], {"c": 1})
