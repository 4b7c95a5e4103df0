"""Keeping each candidate's summed distance to the set, as members come and go."""

import numpy as np

from ddpref.columns.compiled import Floats, inner, pasted
from ddpref.columns.distances import DENSE, add_distances
from ddpref.objective.state import State


@pasted
def shift(s: State, t: int, row: int, sign: float, sums: Floats) -> None:
    """Add `sign` times each candidate's distance to `row`, under term t, to `sums`."""
    if s.terms[t].cached:
        distances = s.cache.distances[cached(s, t, row)]
        for i in range(len(sums)):
            sums[i] += sign * distances[i]
    else:
        add_distances(s.places, s.distances[s.terms[t].first], row, sign, sums)


@inner()
def cached(s: State, t: int, row: int) -> int:
    """The slot of the cache that has the distances to `row`, at least until the next call."""
    n, cache, tally = len(s.worth), s.cache, s.tally[0]
    key = t * n + row
    if cache.slots[key] < 0:
        slot = tally.next_slot
        for _ in range(len(cache.holders)):  # pass over the members', which will be needed again
            if cache.holders[slot] < 0 or not s.closed[cache.holders[slot] % n]:
                break
            slot = (slot + 1) % len(cache.holders)
        if cache.holders[slot] >= 0:
            cache.slots[cache.holders[slot]] = -1
        cache.holders[slot], cache.slots[key] = key, slot
        tally.next_slot = (slot + 1) % len(cache.holders)
        out = cache.distances[slot]
        for i in range(n):
            out[i] = 0.0
        for at in range(s.terms[t].first, s.terms[t].last):
            d = s.distances[at]
            add_distances(s.places, d, row, 1.0, out)
            dear = 16 + (d.stop - d.start) // 16 if d.geometry >= DENSE else 1
            tally.work += n * dear
    return int(cache.slots[key])


# Under `nearest`, a candidate's sum is over the members, of the distance that each would have to
# its nearest other one if the candidate joined.


@inner()
def join_nearest(s: State, t: int, row: int) -> None:
    first, second, new = s.nearest.first[t], s.nearest.second[t], s.without
    copy_distances(s, t, row)
    place = s.places.place[s.terms[t].place]
    for member in s.members[: s.tally[0].size]:
        if member != row and new[member] < first[member] and not np.isnan(place[member]):
            recap(s.sums[t], s.cache.distances[cached(s, t, member)], first[member], new[member])
    recap(s.sums[t], new, 0.0, first[row])
    new[row] = 1.0  # a row is not its own neighbour
    for i in range(len(new)):
        second[i] = min(second[i], max(first[i], new[i]))
        first[i] = min(first[i], new[i])


@inner()
def leave_nearest(s: State, t: int, row: int) -> None:
    first, second, gone = s.nearest.first[t], s.nearest.second[t], s.without
    copy_distances(s, t, row)
    place, before, count = s.places.place[s.terms[t].place], s.low, 0
    recap(s.sums[t], gone, first[row], 0.0)
    for i in range(len(gone)):
        if gone[i] <= second[i] and gone[i] < 1.0 and i != row and place[i] == place[i]:
            s.nearest.stale[count], before[i], first[i], second[i] = i, first[i], 1.0, 1.0
            count += 1
    stale = s.nearest.stale[:count]
    for member in s.members[: s.tally[0].size]:
        if member != row and not np.isnan(place[member]):
            own = s.cache.distances[cached(s, t, member)]
            for i in stale:
                if i != member:
                    second[i] = min(second[i], max(first[i], own[i]))
                    first[i] = min(first[i], own[i])
    for i in stale:
        if s.closed[i] and first[i] != before[i]:
            recap(s.sums[t], s.cache.distances[cached(s, t, i)], before[i], first[i])


@inner()
def copy_distances(s: State, t: int, row: int) -> None:
    """Put the distances to `row` in `without`, where they outlast other uses of the cache."""
    distances = s.cache.distances[cached(s, t, row)]
    for i in range(len(distances)):
        s.without[i] = distances[i]


@inner()
def recap(sums: Floats, distances: Floats, old: float, new: float) -> None:
    """A member's distances were in `sums` capped at `old`. Cap them at `new`."""
    for i in range(len(sums)):
        d = distances[i]
        sums[i] += (d if d < new else new) - (d if d < old else old)
