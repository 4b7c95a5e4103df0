"""Whether examples are told from random picks."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

import ddpref
from ddpref.learning import gather
from ddpref.learning.chance import random_subsets
from ddpref.learning.verdict import judge


def random_picks(seed, columns, sets):
    rng = np.random.default_rng(seed)
    table = pl.DataFrame(rng.normal(size=(30 * sets, columns)))
    table = table.with_columns(letter=rng.choice(list("abcdefgh"), table.height))
    return table.with_columns(
        set=pl.int_range(pl.len()) // 30, chosen=pl.int_range(pl.len()) % 30 < 6
    )


@pytest.mark.parametrize(("columns", "sets", "runs"), [(10, 10, 40), (3, 1, 40), (300, 3, 6)])
def test_random_picks_are_said_to_be_noise_19_times_in_20(columns, sets, runs):
    passed = sum(judge(gather(random_picks(seed, columns, sets))).holds for seed in range(runs))
    assert passed <= runs / 20


def test_learning_from_noise_warns(caplog):
    ddpref.learn(random_picks(0, 10, 10))
    assert "much like random picks" in caplog.text


def test_one_column_that_matters_is_found_among_many():
    table = random_picks(0, 100, 5).with_columns(chosen=pl.col("column_7").rank().over("set") < 7)
    verdict = judge(gather(table))
    assert verdict.holds
    assert max(verdict.by_feature, key=verdict.by_feature.get) == "column_7"


@pytest.mark.parametrize("paired", [False, True])
def test_items_that_are_equally_common_may_still_go_together(paired):
    rng = np.random.default_rng(0)
    pairs = [2 * rng.choice(15, 2, replace=False) for _ in range(60)]
    sets = [[*own, *own + 1] if paired else rng.choice(30, 4, replace=False) for own in pairs]
    assert judge(gather(sets, {"id": range(30)})).holds == paired


def test_every_subset_is_as_likely():
    drawn = random_subsets(np.arange(10, 15), 3, 10_000, np.random.default_rng(0))
    counts = Counter(frozenset(one) for one in drawn.tolist())
    assert {len(one) for one in counts} == {3}
    assert list(counts.values()) == pytest.approx([1000] * 10, rel=0.1)
