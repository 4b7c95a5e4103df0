"""`rerank`."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import ddpref


def results(n, copies=1):
    rng = np.random.default_rng(0)
    vectors, scores = rng.normal(size=(n, 64)).astype(np.float32), rng.normal(size=n)
    return np.tile(vectors, (copies, 1)), np.tile(scores, copies)


@pytest.mark.parametrize("n", [100, 20_000])
def test_rerank_at_alpha_0_is_top_k_and_ignores_the_scale(n):
    vectors, scores = results(n)
    assert ddpref.rerank(vectors, scores, 10, alpha=0).indices == np.argsort(-scores)[:10].tolist()
    vectors += 1
    picks = [ddpref.rerank(vectors, s, 10, alpha=0.9).indices for s in (scores, scores * 1e3 - 1e5)]
    assert picks[0] == picks[1]


@pytest.mark.parametrize("n", [200, 8000])
def test_rerank_keeps_copies_out(n):
    indices = ddpref.rerank(*results(n, copies=5), 50, alpha=0.8).indices
    assert len({i % n for i in indices}) == 50


def mmr(unit, scores, k, diversity):
    """Carbonell and Goldstein's maximal marginal relevance."""
    picks = [scores.argmax()]
    while len(picks) < k:
        worth = (1 - diversity) * scores - diversity * (unit @ unit[picks].T).max(axis=1)
        worth[picks] = -np.inf
        picks.append(worth.argmax())
    return picks


@pytest.mark.parametrize("alpha", [0.3, 0.6, 0.9])
def test_at_an_equal_score_picks_are_no_closer_than_mmrs(alpha):
    def score_and_closeness(rows):
        cosines = unit[rows] @ unit[rows].T - 2 * np.eye(len(rows))
        return scores[rows].mean(), cosines.max(axis=1).mean()

    margins = []
    for rng in map(np.random.default_rng, range(8)):
        topic = rng.integers(0, 40, 1500)
        vectors = rng.normal(size=(40, 64))[topic] + 0.6 * rng.normal(size=(1500, 64))
        unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        scores = (rng.normal(size=1500) - topic / 10) / 10
        curve = sorted(score_and_closeness(mmr(unit, scores, 12, d)) for d in np.linspace(0, 1, 21))
        score, ours = score_and_closeness(ddpref.rerank(vectors, scores, 12, alpha=alpha).indices)
        margins.append(np.interp(score, *zip(*curve, strict=True)) - ours)
    assert np.mean(margins) >= 0


def test_rerank_passes_over_blank_vectors():
    vectors, scores = results(1500)
    vectors[np.argsort(-scores)[1::2]] = np.nan
    pick = ddpref.rerank(vectors, scores, 10)
    assert not np.isnan(vectors[pick.indices]).any()
    assert pick.unknown == {"vector": 750}


def test_rerank_at_the_edges():
    vectors, scores = results(6)
    assert ddpref.rerank(vectors, scores, 10, alpha=1).indices == np.argsort(-scores).tolist()
    assert ddpref.rerank([], [], 3).indices == []
    assert len(ddpref.rerank(vectors * 0, scores * 0, 3)) == 3
    with pytest.raises(ddpref.InputError, match=r"\(6, 64\) and \(5,\)"):
        ddpref.rerank(vectors, scores[:5], 3)


@pytest.mark.parametrize("alpha", [0, 0.2, 0.8, 1])
@pytest.mark.parametrize(("n", "k"), [(50, 1), (50, 5), (5000, 10), (600, 140)])
def test_the_top_hit_comes_first(n, k, alpha):
    vectors, scores = results(n)
    vectors[scores.argmax()] = vectors[np.argsort(-scores)[1:4]].sum(axis=0)  # like the next best
    indices = ddpref.rerank(vectors, scores, k, alpha=alpha).indices
    assert (indices[0], len(set(indices))) == (scores.argmax(), k)


@pytest.mark.parametrize("offset", [0, 3])  # some models put all their vectors in a narrow cone
@pytest.mark.parametrize("rank", [0, 3])
@pytest.mark.parametrize(
    ("n", "copies", "k"), [(50, 5, 5), (50, 25, 10), (3000, 1500, 10), (600, 9, 140)]
)
def test_by_default_one_of_a_group_of_near_copies_is_picked(n, copies, k, rank, offset):
    vectors, scores = results(n)
    order = np.argsort(-scores)
    group = order[rank : rank + copies]
    vectors[group] = vectors[group[0]] + 0.2 * vectors[order[-copies:]]
    scores[order[: rank + copies]] += 100  # nothing else comes near them
    pick = ddpref.rerank(vectors + offset, scores, k)
    assert np.isin(pick.indices, group).sum() == 1
    assert [rule.miss for rule in pick.score.rules] == [0]


def test_copies_fill_the_set_where_nothing_else_is_left():
    pick = ddpref.rerank(*results(3, copies=40), 5)
    assert (len(pick), {i % 3 for i in pick.indices}) == (5, {0, 1, 2})
    assert "score" in repr(pick.explain())


def test_the_default_keeps_nine_tenths_of_the_precision(data):
    cranfield = dict(np.load(data / "jobs/cranfield.npz"))
    queries = list(
        zip(*(cranfield[key] for key in ("candidates", "scores", "relevant")), strict=True)
    )
    for k in (3, 5, 10):
        top = sum(relevant[np.argsort(-scores)[:k]].sum() for _, scores, relevant in queries)
        ours = sum(
            relevant[ddpref.rerank(cranfield["vectors"][rows], scores, k).indices].sum()
            for rows, scores, relevant in queries
        )
        assert ours >= 0.9 * top


@pytest.mark.parametrize("alpha", [0.2, 0.8])
def test_the_short_cut_comes_near_a_full_search_with_the_same_preference(alpha):
    vectors, scores = results(3000)
    pick = pickle.loads(pickle.dumps(ddpref.rerank(vectors, scores, 10, alpha=alpha)))
    pool = {"score": scores, "vector": vectors}
    full = ddpref.select(pick.preference, pool, 10, include_rows=[scores.argmax()])
    assert pick.value == pytest.approx(ddpref.score(pick.preference, pool, pick.indices).value)
    assert pick.value > full.value - 0.02 * alpha


@pytest.mark.parametrize(
    "spelled",
    [
        lambda v, s: (v.astype(">f4"), s.astype(">f8")),
        lambda v, s: (np.asfortranarray(v), s.tolist()),
        lambda v, s: (v.tolist(), pd.Series(s)),
        lambda v, s: (
            pd.Series(list(v), index=range(len(v), 0, -1)),
            pd.Series(s, dtype="Float64"),
        ),
        lambda v, s: (pl.Series(v), pl.Series(s)),
        lambda v, s: (pl.Series(v.tolist()), s),
        lambda v, s: (pl.Series(v.tolist()).to_arrow(), pl.Series(s).to_arrow()),
        lambda v, s: (pd.DataFrame(v), s * 1e307),
    ],
)
def test_any_spelling_of_the_arrays_gives_the_same_picks(spelled):
    vectors, scores = results(200)
    pick = ddpref.rerank(*spelled(vectors, scores), 8, alpha=0.7)
    assert pick.indices == ddpref.rerank(vectors, scores, 8, alpha=0.7).indices


@pytest.mark.parametrize("alpha", [0, 0.2, 1])
@pytest.mark.parametrize("blank", ["masked", np.nan, -np.inf, None])
def test_results_with_no_score_come_last(blank, alpha):
    vectors, scores = results(30)
    hidden = scores > np.median(scores)
    given = (
        np.ma.array(scores, mask=hidden) if blank == "masked" else np.where(hidden, blank, scores)
    )
    assert not hidden[ddpref.rerank(vectors, given, 10, alpha=alpha).indices].any()
    pick = ddpref.rerank(vectors, given, 17, alpha=alpha)
    assert hidden[pick.indices].tolist() == [False] * 15 + [True] * 2
    assert pick.unknown == {"score": 15}
