"""Improving a set by swapping one member at a time."""

from ddpref.columns.compiled import Floats, Ints, inner, pasted
from ddpref.objective.evaluator import TIE, best_row, gains, move
from ddpref.objective.state import State

_MOST_SWEEPS, _MOST_RISES = 40, 10


@pasted
def swap_until_settled(s: State, first: int, penalty: float, span: int) -> tuple[float, float]:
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
            rise = s.penalised[row] - s.penalised[leaving]
            if rise > max(best_rise, 2 * TIE + tally.least_rise * (s.miss[leaving] == 0)):
                best_rise, best_slot, entering = rise, slot, row
                value, miss = s.gain[row], s.miss[row]
            elif best_slot < 0:
                value, miss = s.gain[leaving], s.miss[leaving]
            quiet += 1
            if best_slot >= 0 and (turn + 1) % min(span, free) == 0:
                move(s, s.members[best_slot], best_slot, -1.0)
                move(s, entering, best_slot, 1.0)
                quiet, best_rise, best_slot = int(best_slot == slot), 0.0, -1
            if (quiet >= free and best_slot < 0) or tally.stop:
                break
        if (
            miss == 0 or penalty * tally.size * min(miss, 1.0) > 50
        ):  # no gain could pay for the miss
            break
        penalty *= 4 if miss > 0.3 else 12
    return value, miss


@inner()
def keep_if_best(s: State, value: float, miss: float, best: Ints, record: Floats) -> None:
    """`record` holds the best set's V and miss."""
    if miss < record[1] - TIE or (miss <= record[1] and value > record[0] + TIE):
        record[0], record[1] = value, miss
        for slot in range(len(best)):
            best[slot] = s.members[slot]
