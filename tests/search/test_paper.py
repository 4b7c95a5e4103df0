"""The published method, against its transcription and its figures."""

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ddpref
from ddpref.evaluation import blocks

SEEDS = st.integers(0, 2**32)
OFFSETS = pytest.mark.parametrize("offset", [0, 10**9])


def problem(seed, offset, n=8):
    """A pool, a preference and the oracle's form of it. Whole numbers bring ties."""
    rng = np.random.default_rng(seed)
    m = rng.integers(1, 4)
    whole = offset or rng.random() < 0.5
    pool = offset + (rng.integers(0, 9, (n, m)) if whole else rng.random((n, m)) * 8).astype(float)
    shapes = [
        ({"between": [offset + 2, offset + 6]}, lambda v: float(2 <= v - offset <= 6)),
        ("high", lambda v: (v - offset) / 8),
        ("low", lambda v: 1 - (v - offset) / 8),
        ({"near": offset + 3, "within": 2}, lambda v: max(0, 1 - abs(v - offset - 3) / 2)),
        (
            {"points": [[offset + 1, 1], [offset + 4, 0.25], [offset + 7, 0.5]]},
            lambda v: np.interp(v - offset, [1, 4, 7], [1, 0.25, 0.5]),
        ),
    ]
    features, P = {}, []
    for f in range(m):
        quality, q = shapes[rng.integers(len(shapes))]
        d, w = rng.random(), rng.random() + 0.1
        scale = [offset, offset + 8]
        features[f] = {"quality": quality, "diversity": d, "weight": w, "measure": "skew"}
        features[f]["range"] = scale
        P.append((q, d, w))
    alpha = rng.uniform(0.1, 0.9)
    return pool, {"alpha": alpha, "features": features}, P, int(rng.integers(1, 6))


@OFFSETS
@given(SEEDS)
def test_score_is_equations_1_to_10(offset, seed):
    pool, preference, P, k = problem(seed, offset)
    rows = np.random.default_rng(seed).permutation(len(pool))[: k + 2]
    s, score = pool[rows], ddpref.score(preference, pool, rows)
    assert score.value == pytest.approx(oracle.value(s, P, preference["alpha"]), abs=1e-10)
    assert score.depth == pytest.approx(oracle.depth_match(s, P), abs=1e-10)
    assert score.overall_diversity == pytest.approx(oracle.div(s, P), abs=1e-10)
    assert score.diversity_match == pytest.approx(oracle.div_match(s, P), abs=1e-10)
    assert score.diversity["0"] == pytest.approx(oracle.div_f(s, 0), abs=1e-10)


@OFFSETS
@pytest.mark.parametrize("method", ["greedy", "dd-select", "lookahead", "exhaustive"])
@pytest.mark.parametrize("seed", range(12))
def test_each_method_is_its_transcription(method, offset, seed):
    pool, preference, P, k = problem(seed, offset)
    V, n = oracle.valuer(P, pool, preference["alpha"]), len(pool)
    if method == "greedy":
        deepest = max(range(n), key=lambda x: oracle.item_depth_match(pool[x], P))
        expected = oracle.basic_greedy(V, n, k, [deepest])
    else:
        expected = getattr(oracle, method.replace("-", "_"))(V, n, k)
    pick = ddpref.select(preference, pool, k, method=method)
    assert pick.value == pytest.approx(V(expected), abs=1e-10)
    if method == "dd-select":
        assert sorted(pick.indices) == sorted(expected)


@pytest.mark.parametrize(
    ("values", "skew"),
    [
        (range(1, 11), 0),
        ([1] * 9 + [10], 1),
        ([1, *[5.5] * 8, 10], 0.206),
        ([4] * 3, 0),
        ([1, 9], 0),
    ],
)
def test_figure_2(values, skew):
    score = ddpref.score({"features": {"v": {"measure": "skew"}}}, {"v": list(values)})
    assert 1 - score.diversity["v"] == pytest.approx(skew, abs=5e-4)


def test_a_tight_cluster_far_from_the_rest_of_the_pool_keeps_its_precision():
    pool = {"v": [0.0, 1e9, 1e9 + 1, 1e9 + 2, 1e9 + 7]}
    score = ddpref.score({"features": {"v": {"measure": "skew"}}}, pool, [1, 2, 3, 4])
    assert score.diversity["v"] == pytest.approx(1 - oracle.skew([0, 1, 2, 7]), abs=1e-12)


@pytest.mark.parametrize(
    ("task", "published"), [("castle", 0.93), ("child", 0.95), ("mosaic", 0.945), ("tower", 0.82)]
)
def test_dd_select_gives_the_published_values_and_auto_no_less(task, published):
    rng = np.random.default_rng(0)
    pools = [blocks.random_pool(rng) for _ in range(100)]
    dd_select, auto = (
        np.mean(
            [ddpref.select(blocks.TASKS[task], pool, 10, method=method).value for pool in pools]
        )
        for method in ("dd-select", "auto")
    )
    assert dd_select == pytest.approx(published, abs=0.015)
    assert auto >= dd_select
