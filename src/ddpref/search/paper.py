"""The paper's searches. Included rows are the first candidates, and every set starts with them."""

import numpy as np

from ddpref.columns.compiled import Floats, Ints, kernel, pasted
from ddpref.objective.evaluator import best_row, gains, load, move
from ddpref.objective.state import State
from ddpref.search.local.swaps import keep_if_best, swap_until_settled

STRICT = 1e30  # a penalty for missing a rule that no gain outweighs


@kernel()
def dd_select(s: State, start: Ints, seeds: Ints, best: Ints, record: Floats) -> None:
    """Algorithm 1: Basic-Greedy from each seed row, keeping the best set.

    `start` holds the rows that every set begins with, and then room for the seed.
    """
    tally, k = s.tally[0], len(best)
    for seed in seeds:
        start[-1] = seed
        load(s, start)
        value, miss = basic_greedy(s, k, 1.0)
        if miss > 0:  # the paper has no rules; what greedy steps left broken, swaps repair
            value, miss = swap_until_settled(s, tally.fixed, 1.0, 1)
        keep_if_best(s, value, miss, best, record)
        tally.steps += 1
        if tally.stop:
            return


@pasted
def basic_greedy(s: State, k: int, penalty: float) -> tuple[float, float]:
    """Add the row that gives the highest V, until there are k. Returns V, and the rules' miss."""
    tally, row = s.tally[0], s.members[0]
    if tally.size == k:
        gains(s, row)
    while tally.size < k and not tally.stop:
        gains(s, np.int64(-1))  # type: ignore[arg-type]  # a literal would compile it twice
        row = best_row(s, penalty)
        move(s, row, tally.size, 1.0)
    return s.gain[row], s.miss[row]


@kernel()
def exhaustive(s: State, base: Ints, best: Ints, record: Floats) -> None:
    """Try every set: each `base` of k - 1 rows in turn, with its best last row.

    `base` starts as the first k - 1 rows.
    """
    tally, n = s.tally[0], len(s.worth)
    changed = tally.fixed
    while not tally.stop:
        if changed == tally.fixed:  # start afresh now and then, so that no rounding adds up
            load(s, base[:changed])
        while tally.size > changed:
            move(s, s.members[tally.size - 1], tally.size - 1, -1.0)
        for row in base[changed:]:
            move(s, row, tally.size, 1.0)
        value, miss = basic_greedy(s, len(best), STRICT)
        keep_if_best(s, value, miss, best, record)
        tally.steps += 1
        changed = len(base) - 1
        while changed >= tally.fixed and base[changed] + len(base) - changed > n - 2:
            changed -= 1
        if changed < tally.fixed:
            return
        base[changed] += 1
        for at in range(changed + 1, len(base)):
            base[at] = base[at - 1] + 1
