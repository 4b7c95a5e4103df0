"""The cheapest sequence of k items, on plain arrays.

A sequence pays for each step between neighbours, for each item's gap to its place on an arc, and
for equal items that lie close. That is a quadratic assignment problem, so it is solved by
simulated annealing, from starts that are each the best for one of the three costs alone.
"""

from typing import NamedTuple

import numpy as np

from ddpref.columns.compiled import Array, Floats, Ints, draw, inner, kernel

# Two equal items with one between them cost as much as a step of a random order, and a third of
# that for each further place. So steep a fall evens out the smallest gaps first.
_CROWDING = np.append([0.0, 0.0], 3.0 ** -np.arange(23))
_TWICE_RUNNING = 1e6  # more than any arc or smoothness can gain
_TEMPERATURES = (0.0, 1.0, 0.3, 0.03)  # where the rounds start, in turn; the first only descends
# Work is counted in look-ups and not in seconds, so that a run repeats.
_WORK = 18_000  # for each item in a round
_MOST_WORK = 25_000_000  # in a round
_LEAST_WORK = 5_000_000  # in all: a short sequence gets more rounds
_NEIGHBOURS = 8
_ROUNDING = 1e-13


class Costs(NamedTuple):
    steps: Array  # [k, k] float32: the cost of two items as neighbours
    heights: Floats  # [k, arcs]: each item's value
    arcs: Floats  # [k, arcs]: the value that is wanted at each place
    equal: Array  # [k, k] uint8: in how many of the spaced columns two items are equal

    def of(self, sequence: Ints) -> tuple[int, float]:
        """How often equal items are neighbours, which counts first, and then all other costs."""
        total = self.steps[sequence[:-1], sequence[1:]].sum(dtype=np.float64)
        total += ((self.heights[sequence] - self.arcs) ** 2).sum()
        for gap in range(2, min(len(sequence), len(_CROWDING))):
            total += _CROWDING[gap] * self.equal[sequence[:-gap], sequence[gap:]].sum()
        return int(self.equal[sequence[:-1], sequence[1:]].sum()), float(total)


def cheapest(costs: Costs) -> Ints:
    """A permutation of the items. Where nothing is gained, they stay as they came."""
    k = len(costs.steps)
    if k < 2:
        return np.arange(k)
    starts = [np.arange(k), _along_arc(costs), _chained(costs.steps), _dealt(costs.equal)]
    best, near = min(starts, key=costs.of), _neighbours(costs)
    reach = len(_CROWDING) if costs.equal.any() else 0
    for seed in range(max(len(_TEMPERATURES), _LEAST_WORK // (_WORK * max(k, 8)))):
        trial, temperature = best.copy(), _TEMPERATURES[seed % len(_TEMPERATURES)]
        _anneal(costs, _CROWDING[:reach], near, trial, np.argsort(trial), temperature, seed)
        best = min(best, trial, key=costs.of)
    if not costs.arcs.size and best[0] > best[-1]:  # both directions cost the same
        return best[::-1].copy()
    return best


def _along_arc(costs: Costs) -> Ints:
    """The lowest item at the first arc's lowest place, and so on up."""
    sequence = np.arange(len(costs.steps))
    if costs.arcs.size:
        places = np.argsort(costs.arcs[:, 0], kind="stable")
        sequence[places] = np.argsort(costs.heights[:, 0], kind="stable")
    return sequence


def _chained(steps: Array) -> Ints:
    """A chain that grows by the nearest item to either end. It sorts a line, or a circle."""
    chains = ([0], [0])
    taken = np.zeros(len(steps), np.float32)
    taken[0] = np.inf
    for _ in range(len(steps) - 1):
        offers = steps[[chains[0][-1], chains[1][-1]]] + taken
        end, item = divmod(int(offers.argmin()), len(steps))
        chains[end].append(item)
        taken[item] = np.inf
    return np.array(chains[1][:0:-1] + chains[0])


def _dealt(equal: Array) -> Ints:
    """Equal items dealt into as many piles as the largest group has items.

    No order has a wider smallest gap. A group that is too large to be kept apart is instead cut
    into even runs by the others.
    """
    k = len(equal)
    group = (equal.astype(bool) | np.eye(k, dtype=bool)).argmax(axis=1)
    sizes = np.bincount(group)[group]
    items, most = np.lexsort((group, -sizes)), sizes.max()
    largest = (sizes == most).sum()  # these reach the last pile, and the others stop short of it
    others = np.arange(k - largest)
    if most > k - most + 1:
        piles = (others + 1) * most // (len(others) + 1) - 1
    else:
        piles = others % max(most - 1, 1)
    return items[np.argsort(np.append(np.arange(largest) % most, piles), kind="stable")]


def _neighbours(costs: Costs) -> Ints:
    """For each item, a few that it could follow, or change places with, at little cost."""
    apart = costs.steps.copy()
    for heights in costs.heights.T.astype(np.float32):
        apart += np.subtract.outer(heights, heights) ** 2
    np.fill_diagonal(apart, np.inf)
    count = min(_NEIGHBOURS, len(apart) - 1)
    return np.array([np.argpartition(row, count - 1)[:count] for row in apart])


@kernel()
def _anneal(
    costs: Costs,
    crowding: Floats,
    near: Ints,
    sequence: Ints,
    places: Ints,
    temperature: float,
    seed: int,
) -> None:
    """Improve `sequence` in place. `places` is its inverse.

    The one move mirrors the outer `depth` items of a stretch: a depth of 1 swaps two items, and
    half the stretch reverses it.
    """
    k = len(sequence)
    work, budget, move = 0, min(_WORK * k, _MOST_WORK), 0
    crowded = _crowding(costs, crowding, sequence, 0, k - 1, (k + 1) // 2)
    while work < budget:
        move += 4
        work += 20
        first, last, depth = _move(near, sequence, places, move, seed)
        if depth == 0:
            continue
        cooled = temperature * (1 - work / budget) ** 4
        allowed = -cooled * np.log(1 - draw(move + 3, seed)) - _ROUNDING
        change = _step_change(costs, sequence, first, last, depth)
        if change > _TWICE_RUNNING / 2:
            continue
        change += _arc_change(costs, sequence, first, last, depth)
        work += 2 * depth * costs.arcs.shape[1]
        if change - min(crowded, 1.0) > allowed:  # spacing, which is slow to sum, cannot save it
            continue
        before = _crowding(costs, crowding, sequence, first, last, depth)
        _mirror(sequence, places, first, last, depth)
        spaced = _crowding(costs, crowding, sequence, first, last, depth) - before
        work += depth * (2 + 4 * min(len(crowding), k))
        if change + spaced < allowed:
            crowded += spaced
        else:
            _mirror(sequence, places, first, last, depth)


@inner()
def _move(near: Ints, sequence: Ints, places: Ints, move: int, seed: int) -> tuple[int, int, int]:
    """A stretch and a depth. Half of the moves bring an item to the side of a neighbour."""
    k = len(sequence)
    here, other, style = int(draw(move, seed) * k), draw(move + 1, seed), draw(move + 2, seed)
    if other < 0.5:
        there = places[near[sequence[here], int(2 * other * near.shape[1])]]
        here = min(max(here + (1 if move & 4 else -1), 0), k - 1)
    else:
        there = int((2 * other - 1) * k)
    first, last = min(here, there), max(here, there)
    half = (last - first + 1) // 2
    return first, last, half if style < 0.4 else min(half, max(int(10 * style) - 6, 1))


@inner()
def _mirror(sequence: Ints, places: Ints, first: int, last: int, depth: int) -> None:
    for inward in range(depth):
        left, right = first + inward, last - inward
        sequence[left], sequence[right] = sequence[right], sequence[left]
        places[sequence[left]], places[sequence[right]] = left, right


@inner()
def _step_change(costs: Costs, sequence: Ints, first: int, last: int, depth: int) -> float:
    change = 0.0
    if first > 0:
        change += _new_neighbour(costs, sequence[first - 1], sequence[first], sequence[last])
    if last < len(sequence) - 1:
        change += _new_neighbour(costs, sequence[last + 1], sequence[last], sequence[first])
    left, right = first + depth - 1, last - depth + 1
    if left + 1 < right:
        change += _new_neighbour(costs, sequence[left + 1], sequence[left], sequence[right])
        change += _new_neighbour(costs, sequence[right - 1], sequence[right], sequence[left])
    return change


@inner()
def _new_neighbour(costs: Costs, item: int, old: int, new: int) -> float:
    running = float(costs.equal[item, new]) - float(costs.equal[item, old])
    step = np.float64(costs.steps[item, new]) - np.float64(costs.steps[item, old])
    return float(_TWICE_RUNNING * running + step)


@inner()
def _arc_change(costs: Costs, sequence: Ints, first: int, last: int, depth: int) -> float:
    change = 0.0
    for arc in range(costs.arcs.shape[1]):
        for inward in range(depth):
            left, right = first + inward, last - inward
            rise = costs.heights[sequence[right], arc] - costs.heights[sequence[left], arc]
            change += 2 * rise * (costs.arcs[right, arc] - costs.arcs[left, arc])
    return change


@inner()
def _crowding(
    costs: Costs, crowding: Floats, sequence: Ints, first: int, last: int, depth: int
) -> float:
    """The cost of the equal pairs of which the move shifts one or both."""
    total = 0.0
    for inward in range(depth if len(crowding) else 0):
        for place in (first + inward, last - inward):
            equal = costs.equal[sequence[place]]
            start, stop = place - len(crowding) + 1, place + len(crowding)
            for other in range(max(start, 0), min(stop, len(sequence))):
                if equal[sequence[other]]:
                    # A pair of which both move is met twice.
                    moves = 0 <= min(other - first, last - other) < depth
                    share = 0.5 if moves else 1.0
                    total += share * equal[sequence[other]] * crowding[abs(other - place)]
    return total
