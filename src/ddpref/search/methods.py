"""The compiled searches: the paper's, and `auto`."""

import numpy as np

from ddpref.columns.compiled import Floats, Ints, draw, inner, kernel, pasted
from ddpref.search.evaluator import TIE, best_row, gains, load, move
from ddpref.search.prices import charge, reprice
from ddpref.search.state import State

STRICT = 1e30  # a penalty that no gain outweighs
_MOST_SWEEPS, _MOST_RISES, _MOST_TRIES = 40, 10, 200
_MOST_PRICES = 20
_AGREEMENT = 0.01  # tries agree if they differ by less than this share of the lead


@pasted
def _complete(s: State, size: int, penalty: float) -> tuple[float, float]:
    """Basic-Greedy: add the best row until there are `size`. Gives V, and the miss."""
    tally, row = s.tally[0], s.members[0]
    if tally.size == size:
        gains(s, row)
    while tally.size < size and not tally.stop:
        gains(s, np.int64(-1))  # type: ignore[arg-type]  # a literal would compile it twice
        row = best_row(s, penalty)
        move(s, row, tally.size, 1.0)
    return s.gain[row], s.miss[row]


@pasted
def _settle(s: State, first: int, penalty: float, span: int) -> tuple[float, float]:
    """Swap the members from slot `first` on until no swap helps. Gives V, and the miss.

    Each swap is the best for `span` slots. Rules are a penalty that grows until they hold. While it
    is low, a set can cross ground that the rules forbid, which tight ones need.
    """
    tally = s.tally[0]
    free, value, miss = tally.size - first, 0.0, 0.0
    for _ in range(_MOST_RISES):
        quiet, best_rise, best_slot, entering = 0, 0.0, -1, -1
        for turn in range(_MOST_SWEEPS * free):
            slot = first + turn % free
            leaving, tally.swapping = s.members[slot], True
            gains(s, leaving)
            row, tally.swapping = best_row(s, penalty), False
            rise = s.scratch[3, row] - s.scratch[3, leaving]
            if rise > max(best_rise, 2 * TIE + tally.least_rise * (s.miss[leaving] == 0)):
                best_rise, best_slot, entering, value, miss = (
                    rise,
                    slot,
                    row,
                    s.gain[row],
                    s.miss[row],
                )
            elif best_slot < 0:
                value, miss = s.gain[leaving], s.miss[leaving]
            quiet += 1
            if best_slot >= 0 and (turn + 1) % min(span, free) == 0:
                move(s, s.members[best_slot], best_slot, -1.0)
                move(s, entering, best_slot, 1.0)
                quiet, best_rise, best_slot = int(best_slot == slot), 0.0, -1
            if (quiet >= free and best_slot < 0) or tally.stop:
                break
        if miss == 0 or penalty * tally.size * min(miss, 1.0) > 50:  # past any gain already
            break
        penalty *= 4 if miss > 0.3 else 12
    return value, miss


@inner()
def _keep(s: State, value: float, miss: float, best: Ints, record: Floats) -> None:
    """`record` holds the best set's V and miss."""
    if miss < record[1] - TIE or (miss <= record[1] and value > record[0] + TIE):
        record[0], record[1] = value, miss
        for slot in range(len(best)):
            best[slot] = s.members[slot]


@kernel()
def from_bases(s: State, base: Ints, last: int, penalty: float, best: Ints, record: Floats) -> None:
    """Complete greedily from `base`, then from each later base, in order, of rows up to `last`.

    Bases of one row give DD-Select (Algorithm 1), and of k - 1 rows the exhaustive search. The
    set starts with the included rows, which are the first candidates.
    """
    tally = s.tally[0]
    fixed, changed = tally.fixed, 0
    while not tally.stop:
        if changed == 0 or len(best) > fixed + len(base) + 1:  # afresh, so that no rounding adds up
            for slot in range(fixed):
                s.members[len(best) + slot] = slot
            load(s, s.members[len(best) : len(best) + fixed])
            changed = 0
        while tally.size > fixed + changed:
            move(s, s.members[tally.size - 1], tally.size - 1, -1.0)
        for row in base[changed:]:
            move(s, row, tally.size, 1.0)
        value, miss = _complete(s, len(best), penalty)
        if miss > 0 and penalty < STRICT:
            value, miss = _settle(s, fixed, penalty, 1)
        _keep(s, value, miss, best, record)
        tally.steps += 1
        changed = len(base) - 1
        while changed >= 0 and base[changed] + len(base) - changed > last:
            changed -= 1
        if changed < 0:
            return
        base[changed] += 1
        for at in range(changed + 1, len(base)):
            base[at] = base[at - 1] + 1


@kernel()
def climb(s: State, start: Ints, seed: int, effort: Floats, best: Ints, record: Floats) -> None:
    """`auto`: complete `start` and swap, then try afresh and from shaken copies of the best set.

    `effort` is the least and the most work. The search goes past the least only while it has found
    no set that obeys the rules, or its fresh tries disagree. `record[2]` gets the first set's lead.
    """
    tally = s.tally[0]
    fixed, k, n = tally.fixed, len(best), len(s.depth)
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
            move(s, _seed_row(s, dice), fixed, 1.0)
        # Stages: at prices, if there are budgets; with the rows that were forced in; then freely.
        priced = (_MOST_PRICES if attempt == 0 else 2) if tally.budgeted and not shaken else 0
        level = 0.96 + 0.08 * draw(9, dice) if attempt else 1.0
        if priced and tally.size < k:
            charge(s, level)
        given = tally.size == k and attempt == 0
        value, miss = _complete(s, k, penalty)
        if given:
            _keep(s, value, miss, best, record)
        while tally.least_rise < 1:  # a rough set needs no swaps at all
            if tally.budgeted:
                charge(s, level if priced else 0.0)
            # What is left of a budget goes to the best swap of all, not to the first that fits.
            span = k if tally.budgeted and not priced else 1
            value, miss = _settle(s, held, 100 / k if priced else penalty, span)
            if priced:
                priced = priced - 1 if priced > 1 and reprice(s) else 0
                penalty = 1e4 / k
            elif held > fixed:
                held = fixed
            else:
                break
        _keep(s, value, miss, best, record)
        record[2] = record[2] if attempt else _lead(s, value)
        worst = min(worst, value) if miss == 0 and not shaken else worst
        attempt += 1
        tally.steps = tally.work
        unsure = record[1] > 0 or record[0] - worst > _AGREEMENT * record[2]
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
            row = _seed_row(s, dice + slot)
        else:
            gains(s, leaving)
            s.gain[leaving] = -np.inf
            row = best_row(s, penalty / 4)
        move(s, leaving, slot, -1.0)
        move(s, row, slot, 1.0)


@inner()
def _seed_row(s: State, dice: int) -> int:
    """The deepest of a few open rows drawn at random."""
    n, chosen = len(s.depth), -1
    for turn in range(1 << int(draw(3, dice) * 5)):
        row = int(draw(4 + turn, dice) * n)
        while s.closed[row]:
            row = (row + 1) % n
        if chosen < 0 or s.depth[row] > s.depth[chosen] + TIE:
            chosen = row
    return chosen
