import inspect
import json
import logging

import numpy as np
import polars as pl
import pytest

import ddpref
from ddpref.evaluation.folds import MOST_ITEMS, MOST_ROWS, MOST_TESTS, split
from ddpref.evaluation.report import HeldOut, wording
from ddpref.learning import gather
from ddpref.learning.verdict import Verdict


def long_table(sets, *, liked=True, size=30, k=6, seed=0):
    """Chosen rows come first in each pool. They have the highest x, or are any rows at all."""
    rng = np.random.default_rng(seed)
    x = rng.random((sets, size))
    return {
        "set": np.repeat(np.arange(sets), size),
        "chosen": np.tile(np.arange(size) < k, sets),
        "x": (-np.sort(-x) if liked else x).ravel(),
        "y": rng.random(sets * size),
    }


def catalogue(size):
    rng = np.random.default_rng(0)
    ids = [f"s{n}" for n in range(size)]
    return pl.DataFrame({"id": ids, "x": rng.random(size), "y": rng.random(size)})


def folds_of(examples, pool=None):
    return split(gather(examples, pool), 5, np.random.default_rng(0))[0]


@pytest.fixture(scope="module")
def liked():
    return ddpref.evaluate(long_table(6), folds=3, alphas=[1, 0], sizes=True)


def test_real_picks_hold_a_preference(liked):
    assert liked.holds
    assert liked.verdict.startswith("Yes")
    assert liked.chance == pytest.approx(0.2)
    assert min(liked.overlap.mean, liked.depth_alone.mean, liked.paper.mean) > 0.55


def test_each_set_is_tested_once_in_its_own_pool(liked):
    table = long_table(6)
    assert [test.set for test in liked.held_out] == list(range(6))
    for test in liked.held_out:
        assert table["set"][test.picked].tolist() == [test.set] * 6
        assert test.overlap == pytest.approx(table["chosen"][test.picked].mean())
    assert liked.overlap.mean == pytest.approx(np.mean([t.overlap for t in liked.held_out]))


def test_sweeps(liked):
    assert list(liked.by_alpha) == [0, 1]
    assert liked.by_alpha[0]["paper"].mean > liked.by_alpha[1]["paper"].mean + 0.2
    assert list(liked.by_size) == [1, 2, 3, 4]
    assert liked.by_size[4] == {"learned": liked.overlap, "paper": liked.paper}


def test_the_result_is_plain_data_and_readable(liked):
    data = json.loads(json.dumps(liked.to_dict(), allow_nan=False))
    assert data["overlap"] == {"mean": liked.overlap.mean, "error": liked.overlap.error}
    assert ddpref.Preference.from_dict(data["preferences"][0]) == liked.preferences[0]
    for shown in (str(liked), liked._repr_html_()):
        assert all(word in shown for word in ("Yes", "Chance", "depth alone", "Alpha"))


@pytest.mark.parametrize("sets", [1, 2, 8])
def test_random_picks_hold_none_though_they_come_first_in_each_pool(sets):
    result = ddpref.evaluate(long_table(sets, liked=False, size=60, k=12), folds=3)
    assert not result.holds
    assert not result.verdict.startswith("Yes")
    assert result.overlap.error > 0


def test_remembering_items_does_not_pass_for_a_preference():
    pool = catalogue(60).with_columns(maker=pl.col("id") + "!")
    passed = 0
    for rng in map(np.random.default_rng, range(6)):
        sets = [rng.choice(pool["id"], 10, replace=False).tolist() for _ in range(10)]
        passed += ddpref.evaluate(sets, pool, features=["maker"], method="kde", folds=2).holds
    assert passed <= 1


@pytest.mark.parametrize(("sets", "k"), [(1, 20), (2, 10)])
def test_a_few_sets_from_a_large_catalogue(sets, k):
    pool = catalogue(5000)
    good = pool.filter(pl.col("x") > 0.95)
    result = ddpref.evaluate([good[n * k : (n + 1) * k] for n in range(sets)], pool)
    assert result.holds
    assert result.chance == pytest.approx(0.2)
    assert "4 times as many" in result.protocol


@pytest.mark.parametrize("sets", [1, 2, 7, 130])
def test_no_row_of_a_test_is_learned_from(sets):
    for training, trials in folds_of(long_table(sets)):
        assert len(training)
        for trial in trials:
            assert not np.isin(trial.pool, training.seen).any()
            assert np.isin(trial.chosen, trial.pool).all()


def test_what_is_learned_does_not_depend_on_the_held_out_choice():
    table = long_table(3)
    changed = table | {"chosen": np.concatenate([table["chosen"][:60], table["chosen"][:30][::-1]])}
    before, after = (ddpref.evaluate(one).preferences for one in (table, changed))
    same = [a == b for a, b in zip(before, after, strict=True)]
    assert sum(same) == 1  # the fold that holds out the last set


def test_work_is_bounded():
    (fold,) = folds_of(long_table(1000, size=8, k=2))
    assert (len(fold.training), len(fold.trials)) == (1000 - MOST_TESTS, MOST_TESTS)
    for _, (trial,) in folds_of(long_table(2, size=20_000, k=300)):
        assert (len(trial.chosen), len(trial.pool)) == (MOST_ITEMS, MOST_ROWS)


def test_a_set_given_twice_counts_once(caplog):
    pool = catalogue(100)
    folds = folds_of([pool[:10], pool[10:20], pool[:10]], pool)
    assert sorted(trial.set for fold in folds for trial in fold.trials) == [0, 1]
    assert "same as an earlier one: 1 set" in caplog.text


def test_a_set_without_a_pool_is_only_learned_from(caplog):
    table = long_table(3)
    table["chosen"][:30] = True
    folds = folds_of(table)
    assert sorted(trial.set for fold in folds for trial in fold.trials) == [1, 2]
    assert [len(fold.training) for fold in folds] == [2, 2]
    assert "want of a pool: 1 set" in caplog.text


def test_folds_do_not_repeat_their_notes(caplog):
    caplog.set_level(logging.INFO, "ddpref")
    ddpref.evaluate(long_table(3), method="kde")
    assert len(caplog.messages) == len(set(caplog.messages)) > 0
    ddpref.learn(long_table(3), method="kde")
    assert "Learned from 3 sets" in caplog.text


def test_the_same_seed_gives_the_same_report():
    a, b, c = (ddpref.evaluate(long_table(7), method="kde", seed=s).to_dict() for s in (0, 0, -1))
    assert a == b != c


def test_short_of_a_yes_the_verdict_says_what_would_help():
    def verdict(p_value, sets):
        tests = [HeldOut(number, 10, 50, 0.2, []) for number in sets]
        return wording(Verdict(p_value, {}, []), tests)

    assert verdict(0.5, [0, 0]).startswith("No,")
    assert "more example sets" in verdict(0.5, [0, 0])
    assert "more example sets" not in verdict(0.5, range(60))
    assert "different tastes" in verdict(0.5, [0, 1])
    assert "different tastes" not in verdict(0.5, [0, 0])
    assert "too early" in verdict(0.1, [0, 1])


@pytest.mark.parametrize(
    ("examples", "options", "message"),
    [
        ([catalogue(20)[:10], catalogue(20)[10:]], {}, r"passed over.*--pool"),
        (long_table(1, k=3), {}, "too little to evaluate: one set, with 3 rows"),
        (long_table(3), {"folds": 1}, "folds must be"),
        (long_table(3), {"alphas": [2]}, "alpha must be"),
        (long_table(3), {"sizes": [3]}, "only 2 of the sets"),
        (long_table(3), {"sizes": 0}, "sizes must be"),
        (long_table(3), {"method": "choise"}, "Did you mean 'choice'"),
    ],
)
def test_bad_input_is_named(examples, options, message):
    with pytest.raises(ddpref.InputError, match=message):
        ddpref.evaluate(examples, **options)


def test_evaluate_takes_what_learn_takes():
    ours, theirs = (inspect.signature(verb).parameters for verb in (ddpref.evaluate, ddpref.learn))
    assert {name: ours.get(name) for name in theirs} == dict(theirs)


def test_a_taste_that_many_sets_satisfy_is_still_a_preference():
    rng, parts = np.random.default_rng(0), []
    for number in range(12):
        points = rng.random((100, 2))
        near = ((points - points[0]) ** 2).sum(axis=1).argsort().argsort() < 6
        parts.append(pl.DataFrame(points, ["x", "y"]).with_columns(set=number, chosen=near))
    result = ddpref.evaluate(pl.concat(parts))
    assert result.holds and "how their items go together" in result.verdict


def test_where_items_recur_sets_are_also_completed():
    rng = np.random.default_rng(0)
    kits = [[f"{kit}{n}" for n in range(4)] for kit in "abcdefgh"]
    result = ddpref.evaluate(
        [["bag", *kits[rng.integers(8)][: rng.integers(3, 5)]] for _ in range(120)]
    )
    assert result.holds
    assert result.completion["learned"].mean > 0.75
    assert 0.6 > result.completion["most_often"].mean > result.completion["chance"].mean
    assert result.most_often.mean > result.chance
    assert "Completing a set" in str(result)


def test_where_none_do_nothing_is_completed(liked):
    assert not liked.completion
    assert liked.most_often.mean < 0.4
    assert "Most often picked" in str(liked)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("real", [False, True])
def test_learn_and_evaluate_give_one_verdict(seed, real, caplog):
    table = long_table(2, liked=real, seed=seed)
    ddpref.learn(table, seed=seed)
    assert ddpref.evaluate(table).holds == real == ("random picks" not in caplog.text)
