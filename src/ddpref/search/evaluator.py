"""The incremental evaluator that every search shares: V (equation 10) with each row put in."""

import numpy as np

from ddpref.columns.compiled import Floats, Ints, inner, kernel, pasted
from ddpref.search.diversity import (
    APART,
    FUSED,
    add_plain_match,
    is_plain,
    shift,
    shift_plain,
    trial,
)
from ddpref.search.state import Record, State

TIE = 1e-12  # values closer than this differ by rounding alone


@inner()
def clear(s: State) -> None:
    tally = s.tally[0]
    for slot in range(tally.size):
        s.closed[s.members[slot]] = 0.0
    tally.size, tally.depth = 0, 0.0
    for f in range(len(s.terms)):
        s.terms[f].total = 0.0
        for i in range(len(s.depth)):
            s.sums[f, i] = 0.0
    for c in range(len(s.constraints)):
        s.constraints[c].load = 0.0


@inner()
def move(s: State, row: int, slot: int, sign: float) -> None:
    """Put `row` into a slot of the set (sign 1), or take it out (sign -1)."""
    tally = s.tally[0]
    for f in range(len(s.terms)):
        s.terms[f].total += sign * s.sums[f, row]
        if is_plain(s.terms[f]):
            shift_plain(s.place[s.terms[f].place], row, sign, s.sums[f])
            continue
        shift(s, f, row, sign, s.scratch[0])
        for i in range(len(s.depth)):  # a loop that read and wrote one array would not vectorise
            s.sums[f, i] = s.scratch[0, i]
    _load(s, row, sign)
    s.members[slot] = row
    s.closed[row] = -np.inf if sign > 0 else 0.0
    tally.size += int(sign)
    tally.depth += sign * s.depth[row]
    tally.work += (len(s.depth) + 16) * len(s.terms) // 2


@inner()
def _load(s: State, row: int, sign: float) -> None:
    for entry in range(s.entry_starts[row], s.entry_starts[row + 1]):
        s.constraints[s.entry_constraints[entry]].load += sign * s.entry_coefficients[entry]


@inner(**FUSED)
def _add_match(s: State, f: int, upper: int, stake: float, out: Floats) -> None:
    """Add a term's part of equation 9, from what `trial` left.

    A blank earns nothing: only the known share of the set counts, and at the worse end of what the
    blanks could make its diversity. So a blank is never better than a value.
    """
    target, low, high, known = s.terms[f].target, s.scratch[1], s.scratch[upper], s.scratch[3]
    if s.terms[f].has_unknown:
        for i in range(len(out)):
            error = target - low[i] if target - low[i] > high[i] - target else high[i] - target
            out[i] += stake * known[i] * (1.0 - error * error)
    else:
        for i in range(len(out)):
            out[i] += stake * (1.0 - (target - low[i]) * (target - low[i]))


@inner(**FUSED)
def gains(s: State, leaving: int) -> None:
    """Fill `gain` and `miss` for the set with each row put in, and `leaving` (if any) taken out.

    With `tally.swapping`, only rows that could beat `leaving` are held to the rules.
    """
    tally, gain, n = s.tally[0], s.gain, len(s.gain)
    size = tally.size + (leaving < 0)
    share = 1 / size
    base = tally.constant + (tally.depth - (s.depth[leaving] if leaving >= 0 else 0.0)) * share
    for i in range(n):
        gain[i] = base + s.depth[i] * share + s.closed[i]
    if leaving >= 0:
        gain[leaving] = base + s.depth[leaving] * share
    for i in range(n if len(s.wishes) else 0):
        s.miss[i] = 0.0
    for f in range(len(s.terms)):
        term = s.terms[f]
        if is_plain(term):
            add_plain_match(s, f, leaving, size)
            continue
        tally.work += 2 * n  # beyond what a plain term takes
        stake, low, upper = term.stake, s.scratch[1], trial(s, f, leaving)
        if term.measure != APART:
            _add_match(s, f, upper, stake, gain)
        elif term.rule:
            for i in range(n):
                gain[i] += stake / (1 + low[i])
        else:
            for i in range(n):
                s.miss[i] += low[i]
    tally.work += (n + 16) * (len(s.terms) + 1)
    if len(s.wishes):
        obeyed = tally.swapping and len(s.wishes) == 1 and s.miss[leaving] == 0
        for c in range(len(s.constraints) if obeyed else 0):
            obeyed = obeyed and _excess(s.constraints[c], s.constraints[c].load, 1.0) == 0
        if leaving >= 0:
            _load(s, leaving, -1.0)
        _rules(s, size / max(tally.k, size), gain[leaving] - 2 * TIE if obeyed else -np.inf)
        if leaving >= 0:
            _load(s, leaving, 1.0)


@inner()
def _rules(s: State, pace: float, bar: float) -> None:
    """Add to `miss`, and the wishes to `gain`, for rows whose gain is over `bar`.

    A set that is still being built is held to its pace.
    """
    for r in range(len(s.wishes)):
        s.wishes[r].miss = 0.0
    for c in range(len(s.constraints)):
        constraint = s.constraints[c]
        s.wishes[constraint.rule].miss += _excess(constraint, constraint.load, pace)
    s.tally[0].work += 2 * len(s.gain) + 4 * len(s.constraints)
    wished = 0.0
    for r in range(1, len(s.wishes)):
        wished += s.wishes[r].stake / (1 + s.wishes[r].miss)
    for i in range(len(s.gain)):
        if s.gain[i] <= bar:
            continue
        s.tally[0].work += 5 * (s.entry_starts[i + 1] - s.entry_starts[i])
        gain, miss, change, end = wished, s.wishes[0].miss, 0.0, s.entry_starts[i + 1]
        for entry in range(s.entry_starts[i], end):
            constraint = s.constraints[s.entry_constraints[entry]]
            change += _excess(constraint, constraint.load + s.entry_coefficients[entry], pace)
            change -= _excess(constraint, constraint.load, pace)
            if not constraint.rule:
                miss, change = miss + change, 0.0
            elif (
                entry + 1 == end
                or s.constraints[s.entry_constraints[entry + 1]].rule != constraint.rule
            ):
                wish = s.wishes[constraint.rule]
                gain += wish.stake * (1 / (1 + wish.miss + change) - 1 / (1 + wish.miss))
                change = 0.0
        s.gain[i] += gain
        s.miss[i] += miss if miss > TIE else 0.0


@inner()
def _excess(constraint: Record, load: float, pace: float) -> float:
    high = constraint.high * pace if constraint.summed else constraint.high
    return 0.0 if constraint.priced else float(max(constraint.low * pace - load, load - high, 0.0))


@inner()
def best_row(s: State, penalty: float) -> int:
    """The row of the highest worth, which `scratch[3]` gets; -1 if none is open.

    Worth is gain less a penalty on the miss, which is gentle near a bound.
    """
    worth, top, chosen = s.scratch[3], -np.inf, -1
    for i in range(len(worth)):
        worth[i] = s.gain[i] - penalty * s.miss[i] * (s.miss[i] + 0.1)
    for i in range(len(worth)):
        if worth[i] >= top - TIE:  # rarely true, so this predicts well
            if worth[i] > top + TIE or (chosen >= 0 and s.ties[i] > s.ties[chosen]):
                chosen = i
            top = max(top, worth[i])
    return chosen


@pasted
def load(s: State, members: Ints) -> None:
    clear(s)
    for slot in range(len(members)):
        move(s, members[slot], slot, 1.0)


@kernel()
def probe(s: State, members: Ints, leaving: Ints, out: Floats) -> None:
    """Make `members` the set, then try every row in the place of each of `leaving` (-1: of none).

    `out[j]` gets the gain, the miss and, if it has room, three rows a term: the diversity's low
    and high ends, and its match.
    """
    load(s, members)
    for j in range(len(leaving)):
        gains(s, leaving[j])
        for i in range(len(s.gain)):
            out[j, 0, i], out[j, 1, i] = s.gain[i], s.miss[i]
        for f in range((out.shape[1] - 2) // 3):
            upper = trial(s, f, leaving[j])
            for i in range(len(s.gain)):
                out[j, 2 + 3 * f, i], out[j, 3 + 3 * f, i] = s.scratch[1, i], s.scratch[upper, i]
                out[j, 4 + 3 * f, i] = 0.0
            _add_match(s, f, upper, 1.0, out[j, 4 + 3 * f])
