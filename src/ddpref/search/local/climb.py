"""`auto` on rows at hand: greedy steps, then swaps, then more tries within a budget of work."""

import numpy as np

from ddpref.columns.compiled import Floats, Ints, draw, inner, kernel, pasted
from ddpref.objective.evaluator import TIE, best_row, gains, load, move
from ddpref.objective.state import State
from ddpref.search.local.prices import charge, reprice
from ddpref.search.local.swaps import keep_if_best, swap_until_settled
from ddpref.search.paper import basic_greedy

_MOST_TRIES, _MOST_PRICES = 200, 20
_MOST_SPAN = 50  # members among which the best swap is sought, where a budget is nearly spent
_AGREEMENT = 0.01  # tries agree if they differ by less than this share of the lead


@kernel()
def climb(s: State, start: Ints, seed: int, effort: Floats, best: Ints, record: Floats) -> None:
    """`auto`: complete `start` and swap, then try afresh and from shaken copies of the best set.

    `effort` is the least and the most work. The search goes past the least only while it has found
    no set that obeys the rules, or three fresh tries are yet to agree.
    `record[2]` gets the first set's lead.
    """
    tally = s.tally[0]
    fixed, k, n = tally.fixed, len(best), len(s.worth)
    worst, attempt = np.inf, 0
    while not tally.stop:
        dice = seed + 7919 * attempt
        shaken = attempt > 2 and attempt % 2 == 1 and record[1] == 0
        penalty = 0.005 * 400 ** draw(0, dice) / k if attempt else 0.1 / k
        penalty *= 100 if shaken and tally.budgeted else 1
        load(s, best if shaken else start if attempt == 0 else start[:fixed])
        held = fixed
        if shaken:
            held += min(1 + int(draw(1, dice) ** 2 * 3), k - fixed, n - k)
            _shake(s, held, penalty, dice)
        elif attempt:
            move(s, _seed_row(s, dice, attempt == 1), fixed, 1.0)
        # Stages: at prices, if there are budgets; with the rows that were forced in; then freely.
        priced = (_MOST_PRICES if attempt == 0 else 2) if tally.budgeted and not shaken else 0
        level = 0.96 + 0.08 * draw(9, dice) if attempt else 1.0
        if priced and tally.size < k:
            charge(s, level)
        given = tally.size == k and attempt == 0
        value, miss = basic_greedy(s, k, penalty)
        if given:
            keep_if_best(s, value, miss, best, record)
        while tally.least_rise < 1:  # a rough set needs no swaps at all
            if tally.budgeted:
                charge(s, level if priced else 0.0)
            # What is left of a budget goes to the best swap of all, not to the first that fits.
            span = _MOST_SPAN if tally.budgeted and not priced else 1
            value, miss = swap_until_settled(s, held, 100 / k if priced else penalty, span)
            if priced:
                priced = priced - 1 if priced > 1 and reprice(s) else 0
                penalty = 1e4 / k
            elif held > fixed:
                held = fixed
            else:
                break
        keep_if_best(s, value, miss, best, record)
        record[2] = record[2] if attempt else _lead(s, value)
        worst = min(worst, value) if miss == 0 and not shaken else worst
        attempt += 1
        tally.steps = tally.work
        unsure = attempt < 3 or record[1] > 0 or record[0] - worst > _AGREEMENT * record[2]
        # Stop if another try like the earlier ones would take more than half its work past the end.
        if tally.work * (1 + 0.5 / attempt) >= effort[1 if unsure else 0]:
            return
        if attempt == _MOST_TRIES:
            return


@inner()
def _lead(s: State, value: float) -> float:
    """Roughly how far a settled set is above a random one: k times what one swap would cost it."""
    total, count = 0.0, 0
    for gain in s.gain:
        if gain > -np.inf:
            total, count = total + value - gain, count + 1
    return float(max(total / count, 0.0) * s.tally[0].size)


@pasted
def _shake(s: State, held: int, penalty: float, dice: int) -> None:
    """Force other rows into the first free slots, in the place of members drawn at random."""
    for slot in range(s.tally[0].fixed, held):
        other = slot + int(draw(100 + slot, dice) * (s.tally[0].size - slot))
        leaving, s.members[other] = s.members[other], s.members[slot]
        s.members[slot] = leaving
        if draw(2, dice) < 0.5:
            row = _seed_row(s, dice + slot, np.bool_(False))  # type: ignore[arg-type]
        else:
            gains(s, leaving)
            s.gain[leaving] = -np.inf
            row = best_row(s, penalty / 4)
        move(s, leaving, slot, -1.0)
        move(s, row, slot, 1.0)


@inner()
def _seed_row(s: State, dice: int, of_all: bool) -> int:
    """The most promising of all open rows, or of a few drawn at random."""
    n, chosen = len(s.worth), -1
    for turn in range(n if of_all else 1 << int(draw(3, dice) * 5)):
        row = turn if of_all else int(draw(4 + turn, dice) * n)
        while s.closed[row]:
            row = (row + 1) % n
        if chosen < 0 or s.promise[row] > s.promise[chosen] + TIE:
            chosen = row
    return chosen
