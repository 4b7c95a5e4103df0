"""The incremental evaluator that every search shares: V with each candidate row put in."""

from typing import NamedTuple

import numpy as np

from ddpref.columns.compiled import FUSED, Floats, Ints, Record, inner, kernel, pasted
from ddpref.objective.measures import NEAREST, add_plain_match, diversity, is_plain
from ddpref.objective.state import State
from ddpref.objective.sums import cached, join_nearest, leave_nearest, shift
from ddpref.objective.term import Form

TIE = 1e-12  # values closer than this differ by rounding alone
NOBODY = np.array([-1])
MATCH, MEAN, PENALTY, DISCREPANCY = map(int, Form)


class Trials(NamedTuple):
    """[leaving, row] for the first two, and [leaving, term, row] for the rest."""

    value: Floats  # -inf for a row that is in the set already
    miss: Floats
    low: Floats  # what the term measures; `low` and `high` differ only where cells are unknown
    high: Floats
    score: Floats


def trials(
    state: State, members: Ints | None, leaving: Ints = NOBODY, *, terms: bool = False
) -> Trials:
    """Try each row in the place of each of `leaving`, or added to `members` if nobody leaves.

    To value a set as it is, try one of its members in its own place. With None for `members`, the
    set is that of the last call.
    """
    out = np.empty((len(leaving), 2 + 3 * len(state.terms) * terms, len(state.worth)))
    _try_each(state, NOBODY if members is None else members, leaving, out)
    return Trials(out[:, 0], out[:, 1], out[:, 2::3], out[:, 3::3], out[:, 4::3])


@kernel()
def _try_each(s: State, members: Ints, leaving: Ints, out: Floats) -> None:
    if not len(members) or members[0] >= 0:
        load(s, members)
    for j in range(len(leaving)):
        gains(s, leaving[j])
        for i in range(len(s.gain)):
            out[j, 0, i], out[j, 1, i] = s.gain[i], s.miss[i]
        for t in range((out.shape[1] - 2) // 3):
            _measure(s, t, leaving[j])
            high = s.high if s.terms[t].has_unknown and s.terms[t].form == MATCH else s.low
            for i in range(len(s.gain)):
                out[j, 2 + 3 * t, i], out[j, 3 + 3 * t, i] = s.low[i], high[i]
                out[j, 4 + 3 * t, i] = 0.0
            _add_score(s, t, 1.0, out[j, 4 + 3 * t])


@pasted
def load(s: State, members: Ints) -> None:
    """Make `members` the set."""
    _clear(s)
    for slot in range(len(members)):
        move(s, members[slot], slot, 1.0)


@inner()
def _clear(s: State) -> None:
    tally = s.tally[0]
    for slot in range(tally.size):
        s.closed[s.members[slot]] = 0.0
    tally.size, tally.worth = 0, 0.0
    for t in range(len(s.terms)):
        s.terms[t].total = 0.0
        for i in range(len(s.worth)):
            s.sums[t, i] = 0.0
        for i in range(s.nearest.first.shape[1]):
            s.nearest.first[t, i] = s.nearest.second[t, i] = 1.0
    for c in range(len(s.rules.constraints)):
        s.rules.constraints[c].load = 0.0


@inner()
def move(s: State, row: int, slot: int, sign: float) -> None:
    """Put `row` into a slot of the set (sign 1), or take it out (sign -1)."""
    tally = s.tally[0]
    s.members[slot] = row
    s.closed[row] = -np.inf if sign > 0 else 0.0
    tally.size += sign > 0
    for t in range(len(s.terms)):
        term = s.terms[t]
        term.total += sign * s.sums[t, row]
        if term.measure != NEAREST:
            shift(s, t, row, sign, s.sums[t])
        elif np.isnan(s.places.place[term.place, row]):
            continue
        elif sign > 0:
            join_nearest(s, t, row)
        else:
            leave_nearest(s, t, row)
    _load_rules(s, row, sign)
    tally.size -= sign < 0
    tally.worth += sign * s.worth[row]
    tally.work += (len(s.worth) + 16) * len(s.terms) // 2


@inner()
def _load_rules(s: State, row: int, sign: float) -> None:
    constraints, wishes, starts, entries, coefficients = s.rules
    if len(wishes):
        for entry in range(starts[row], starts[row + 1]):
            constraints[entries[entry]].load += sign * coefficients[entry]


@inner(**FUSED)
def gains(s: State, leaving: int) -> None:
    """Fill `gain` and `miss` for the set with each row put in, and `leaving` (if any) taken out.

    With `tally.swapping`, only rows that could beat `leaving` are held to the rules.
    """
    tally, gain, n = s.tally[0], s.gain, len(s.gain)
    size = tally.size + (leaving < 0)
    share = 1 / size
    base = tally.constant + (tally.worth - (s.worth[leaving] if leaving >= 0 else 0.0)) * share
    for i in range(n):
        gain[i], s.miss[i] = base + s.worth[i] * share + s.closed[i], 0.0
    if leaving >= 0:
        gain[leaving] = base + s.worth[leaving] * share
    for t in range(len(s.terms)):
        if is_plain(s.terms[t]):
            add_plain_match(s, t, leaving, size)
            continue
        if s.terms[t].form == MEAN:
            _add_mean(s, t, leaving, size)
            continue
        tally.work += 2 * n  # beyond what a plain term takes
        _measure(s, t, leaving)
        if s.terms[t].must_hold:
            for i in range(n):
                s.miss[i] += s.low[i]
        else:
            _add_score(s, t, s.terms[t].weight, gain)
    tally.work += (n + 16) * (len(s.terms) + 1)
    constraints, wishes = s.rules.constraints, s.rules.wishes
    if len(wishes):
        obeyed = tally.swapping and len(wishes) == 1 and s.miss[leaving] == 0
        for c in range(len(constraints) if obeyed else 0):
            obeyed = obeyed and _excess(constraints[c], constraints[c].load, 1.0) == 0
        if leaving >= 0:
            _load_rules(s, leaving, -1.0)
        _rules(s, size / max(tally.k, size), gain[leaving] - 2 * TIE if obeyed else -np.inf)
        if leaving >= 0:
            _load_rules(s, leaving, 1.0)


@inner(**FUSED)
def _add_mean(s: State, t: int, leaving: int, size: int) -> None:
    """`_measure` and `_add_score` in one loop, for the form that most learned terms merge into."""
    term, gain, sums = s.terms[t], s.gain, s.sums[t]
    slope = term.weight * term.slope / max(size * (size - 1) / 2, 1.0)
    base, gone, leaves = term.weight * term.offset + slope * term.total, sums, 0.0
    if leaving >= 0:
        base, leaves = base - slope * sums[leaving], 1.0
        gone = s.cache.distances[cached(s, t, leaving)]
    for i in range(len(gain)):
        gain[i] += base + slope * (sums[i] - leaves * gone[i])


@inner(**FUSED)
def _measure(s: State, t: int, leaving: int) -> None:
    """Fill `low` with what term t measures, with each row put in and `leaving` taken out."""
    term, size, low = s.terms[t], s.tally[0].size + (leaving < 0), s.low
    sums, total = s.sums[t], term.total
    if leaving >= 0 and term.measure != NEAREST:
        for i in range(len(low)):
            s.without[i] = sums[i]
        shift(s, t, leaving, -1.0, s.without)
        sums, total = s.without, total - sums[leaving]
    if term.form == MATCH:
        diversity(s, t, leaving, sums, total)
    elif term.form == DISCREPANCY:
        place, others = s.places.place[term.place], -term.offset * size
        for member in s.members[: s.tally[0].size]:
            others += place[member] if member != leaving else 0.0
        share, slope = 1 / size, term.slope
        for i in range(len(low)):
            x = slope * (others + place[i] - (total + sums[i]) * share)
            low[i] = x if x > 0.0 else 0.0
    else:
        share = 1 / max(size * (size - 1) / 2, 1.0) if term.form == MEAN else 1.0
        for i in range(len(low)):
            low[i] = (total + sums[i]) * share


@inner(**FUSED)
def _add_score(s: State, t: int, weight: float, out: Floats) -> None:
    """Add term t's score, from what `_measure` left."""
    term, low, high, known = s.terms[t], s.low, s.high, s.known
    target, offset, slope = term.target, term.offset, term.slope
    if term.form == MEAN:
        for i in range(len(out)):
            out[i] += weight * (offset + slope * low[i])
    elif term.form != MATCH:
        for i in range(len(out)):
            out[i] += weight / (1.0 + low[i])
    elif not term.has_unknown:
        for i in range(len(out)):
            out[i] += weight * (1.0 - (target - low[i]) * (target - low[i]))  # equation 9
    else:
        # Only the known share of the set counts, and at the worse end of what the blanks could
        # make its diversity. So a blank is never better than a value.
        for i in range(len(out)):
            error = target - low[i] if target - low[i] > high[i] - target else high[i] - target
            out[i] += weight * known[i] * (1.0 - error * error)


@inner()
def _rules(s: State, pace: float, bar: float) -> None:
    """Add to `miss`, and the wishes to `gain`, for rows whose gain is over `bar`.

    A set that has `pace` of its items so far is held to that share of each bound.
    """
    constraints, wishes, starts, entries, coefficients = s.rules
    for r in range(len(wishes)):
        wishes[r].miss = 0.0
    for c in range(len(constraints)):
        constraint = constraints[c]
        wishes[constraint.wish].miss += _excess(constraint, constraint.load, pace)
    s.tally[0].work += 2 * len(s.gain) + 4 * len(constraints)
    wished = 0.0
    for r in range(1, len(wishes)):
        wished += wishes[r].weight / (1 + wishes[r].miss)
    for i in range(len(s.gain)):
        if s.gain[i] <= bar:
            continue
        s.tally[0].work += 5 * (starts[i + 1] - starts[i])
        gain, miss, change, end = wished, wishes[0].miss, 0.0, starts[i + 1]
        for entry in range(starts[i], end):
            constraint = constraints[entries[entry]]
            change += _excess(constraint, constraint.load + coefficients[entry], pace)
            change -= _excess(constraint, constraint.load, pace)
            if not constraint.wish:
                miss, change = miss + change, 0.0
            elif entry + 1 == end or constraints[entries[entry + 1]].wish != constraint.wish:
                wish = wishes[constraint.wish]
                gain += wish.weight * (1 / (1 + wish.miss + change) - 1 / (1 + wish.miss))
                change = 0.0
        s.gain[i] += gain
        s.miss[i] += miss if miss > TIE else 0.0


@inner()
def _excess(constraint: Record, load: float, pace: float) -> float:
    high = constraint.high * pace if constraint.summed else constraint.high
    return 0.0 if constraint.priced else float(max(constraint.low * pace - load, load - high, 0.0))


@inner()
def best_row(s: State, penalty: float) -> int:
    """The row whose gain is highest after a penalty on its miss; -1 if none is open.

    The penalty is gentle near a bound.
    """
    penalised, top, chosen = s.penalised, -np.inf, -1
    for i in range(len(penalised)):
        penalised[i] = s.gain[i] - penalty * s.miss[i] * (s.miss[i] + 0.1)
    for i in range(len(penalised)):
        if penalised[i] >= top - TIE:  # rarely true, so this predicts well
            if penalised[i] > top + TIE or (chosen >= 0 and s.ties[i] > s.ties[chosen]):
                chosen = i
            top = max(top, penalised[i])
    return chosen
