import numpy as np
import pytest

import ddpref
from ddpref.evaluation.blocks import TASKS, history, random_pool


def inside(low, high):
    return lambda v: (v >= low) & (v <= high)


TABLE_1 = {
    "castle": [
        (lambda v: np.maximum((100 - v) / 100, v / 100) ** 2, 1, 1),
        (np.ones_like, 0.2, 0.5),
        (inside(3, 8), 1, 0.75),
        (np.ones_like, 1, 0),
    ],
    "child": [
        (inside(10, 50), 1, 1),
        (np.ones_like, 1, 0.8),
        (inside(3, 6), 1, 0.8),
        (np.ones_like, 0.2, 0.4),
    ],
    "mosaic": [
        (lambda v: (100 - v) / 100, 0.8, 1),
        (np.ones_like, 0.75, 0.8),
        (lambda v: (17 - (v - 3)) / 17, 1, 0.6),
        (np.ones_like, 1, 0),
    ],
    "tower": [
        (inside(50, 100), 0.1, 1),
        (np.ones_like, 0, 1),
        (inside(4, 8), 0, 1),
        (np.ones_like, 1, 0),
    ],
}


def skew(values):
    values = np.sort(values)
    even = np.linspace(values[0], values[-1], len(values))
    most = ((even[:-1] - values[0]) ** 2).sum()
    return ((values - even) ** 2).sum() / most if most else 0


@pytest.mark.parametrize("task", TASKS)
def test_each_task_values_sets_as_table_1_does(task):
    rng = np.random.default_rng(0)
    pool = random_pool(rng)
    for _ in range(10):
        rows = rng.choice(100, 10, replace=False)
        columns = [pool[name][rows] for name in ("size", "color", "sides", "bin")]
        parts = [
            (q(v).mean() + 1 - (d - 1 + skew(v)) ** 2) / 2
            for (q, d, _), v in zip(TABLE_1[task], columns, strict=True)
        ]
        expected = np.average(parts, weights=[w for *_, w in TABLE_1[task]])
        assert ddpref.score(TASKS[task], pool, rows).value == pytest.approx(expected, abs=1e-5)


def test_blocks_fill_their_ranges():
    pool = random_pool(np.random.default_rng(0), 5000)
    assert set(pool["color"]) == set(range(7))
    assert set(pool["sides"]) == set(range(3, 21))
    assert set(pool["bin"]) == set(range(101))
    assert len(set(pool["size"])) == 5000
    assert 0 <= pool["size"].min() < 1 < 99 < pool["size"].max() <= 100


def test_a_history_marks_what_the_search_picks():
    table = history("child", 3, np.random.default_rng(0), "dd-select")
    for number in range(3):
        own = {name: column[table["set"] == number] for name, column in table.items()}
        pick = ddpref.select(TASKS["child"], own, 10, method="dd-select")
        assert sorted(pick.indices) == np.flatnonzero(own["chosen"]).tolist()
