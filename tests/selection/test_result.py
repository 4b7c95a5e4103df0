"""What can be asked of a selection, and `rerank`."""

from itertools import combinations

import numpy as np
import pytest

import ddpref

TASTE = {"features": {"a": {"quality": "high", "diversity": 0.7}, "b": {"diversity": 1}}}
CAP = [{"per": "group", "max": 1}]


def pool(n):
    rng = np.random.default_rng(n)
    return {"a": rng.random(n), "b": rng.random(n), "group": rng.integers(0, 9, n)}


def test_indices_come_best_first_by_depth():
    pick = ddpref.select(TASTE, pool(200), 8)
    assert list(pick.rows["a"]) == sorted(pick.rows["a"], reverse=True)


def test_a_features_own_alpha_moves_with_the_overall_one():
    own = {"a": {"alpha": 0.2}, "b": {}, "c": {"alpha": 1}}
    taste = ddpref.Preference.from_dict({"alpha": 0.5, "features": own})
    assert taste.alphas() == taste.alphas(0.5) == [0.2, 0.5, 1]
    assert taste.alphas(0.25) == pytest.approx([0.1, 0.25, 0.5])
    assert taste.alphas(0.75) == pytest.approx([0.6, 0.75, 1])
    assert (taste.alphas(0), taste.alphas(1)) == ([0] * 3, [1] * 3)


def test_stand_ins_are_the_best_swaps_within_the_rules():
    columns = pool(40)
    pick = ddpref.select(TASTE, columns, 5, rules=CAP, exclude_rows=[0, 1])
    leaving, *rest = pick.indices
    allowed = [i for i in range(2, 40) if columns["group"][i] not in columns["group"][rest]]
    values = {i: ddpref.score(TASTE, columns, [*rest, i]).value for i in allowed if i != leaving}
    best = sorted(values, key=values.get, reverse=True)[:3]
    assert [row for row, _ in pick.stand_ins(leaving, 3)] == best
    swapped = pick.replace(leaving)
    assert set(swapped.indices) == {*rest, best[0]}
    assert swapped.value == pytest.approx(values[best[0]]) == pick.stand_ins(leaving)[0].value
    clash = next(i for i in range(2, 40) if i not in allowed and i not in rest)
    with pytest.raises(ddpref.InfeasibleError, match="per group"):
        pick.replace(leaving, by=clash)


@pytest.mark.parametrize("k", [1, 5])
def test_stand_ins_in_a_large_pool(k):
    pick = ddpref.select(TASTE, pool(30_000), k)
    assert pick.replace(pick.indices[0]).value == pytest.approx(pick.value, abs=1e-3)


@pytest.mark.parametrize("n", [60, 30_000])
def test_alternatives_are_good_different_and_ranked(n):
    pick = ddpref.select(TASTE, pool(n), 7, rules=CAP, include_rows=[3])
    others = pick.alternatives(3)
    values = [other.value for other in others]
    assert len(others) == 3
    assert values == sorted(values, reverse=True)
    assert min(values) > pick.value - 0.03
    for one, other in combinations([pick, *others], 2):
        assert {3} <= set(one.indices) & set(other.indices)
        assert len(set(one.indices) & set(other.indices)) <= 4
        assert len(set(other.rows["group"])) == 7


def test_the_number_of_alternatives_has_a_limit():
    with pytest.raises(ddpref.InputError, match="at most 1,000"):
        ddpref.select(TASTE, pool(40), 3).alternatives(10**9)


def test_a_table_that_is_kept_gives_what_a_new_one_does():
    table, taste = ddpref.read(pool(5000)), ddpref.Preference.from_dict(TASTE)
    for asked in ({}, {"alpha": 0}, {"rules": CAP}, {"exclude_rows": range(4000)}, {"seed": 2}) * 2:
        fresh = ddpref.select(taste, pool(5000), 6, **asked)
        assert ddpref.select(taste, table, 6, **asked).indices == fresh.indices
    taste.features["a"] = taste.features["a"].replace(quality="low")
    assert ddpref.select(taste, table, 6).rows["a"].mean() < 0.5


def test_alternatives_end_when_the_pool_does():
    assert len(ddpref.select(TASTE, pool(4), 3).alternatives(10)) == 3


@pytest.mark.parametrize("n", [200, 30_000])
def test_fresh_sets_differ_and_repeat_for_a_seed(n):
    best = ddpref.select(TASTE, pool(n), 8, rules=CAP)
    picks = [ddpref.select(TASTE, pool(n), 8, rules=CAP, fresh=True, seed=s) for s in range(6)]
    assert np.mean([len({*a.indices} & {*b.indices}) for a, b in combinations(picks, 2)]) < 4
    assert all(len(set(p.rows["group"])) == 8 and p.value > best.value - 0.02 for p in picks)
    drawn = ddpref.select(TASTE, pool(n), 8, fresh=True)
    assert ddpref.select(TASTE, pool(n), 8, fresh=True, seed=drawn.seed).indices == drawn.indices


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
    vectors[np.argsort(-scores)[::2]] = np.nan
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
