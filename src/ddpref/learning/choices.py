"""What the learner studies: take one item out of a set, and see which row of the pool goes back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ddpref.columns.compiled import Floats, Ints
from ddpref.learning.examples import Examples

_CHOICES = 4000  # past this many picks, one choice stands for several picks of the same item
_MOST_CHOICES = 40_000
_CANDIDATES = 50_000  # over all choices
_RIVALS = (24, 3000)  # the fewest and the most in one choice
LARGEST = 200  # a larger set is stood for by this many of its items


class Round(NamedTuple):
    """The choices within one set: each of the first `leaving` members against the same rivals."""

    example: int
    members: Ints
    leaving: int
    rivals: Ints


@dataclass(frozen=True)
class Choices:
    rounds: list[Round]
    rows: Ints  # [choice, candidate]: the member that left, then its rivals
    offset: Floats  # [choice, candidate]: less the log chance of being drawn; -inf for no rival
    weight: Floats  # [choice]: how many picks it stands for

    @cached_property
    def used(self) -> tuple[Ints, Ints]:
        """The rows that are candidates anywhere, and `rows` as positions among those."""
        is_used = np.bincount(self.rows.ravel()) > 0
        return np.flatnonzero(is_used), (is_used.cumsum() - 1)[self.rows]

    def spans(self) -> Iterator[tuple[Round, slice]]:
        """Each round, and which choices are its own."""
        end = 0
        for one in self.rounds:
            yield one, slice(end, end := end + one.leaving)


def draw_choices(
    examples: Examples, labels: Sequence[sparse.csr_array], rng: np.random.Generator
) -> Choices:
    """`labels` [row, label] tell which rows of a large pool are worth drawing more often."""
    pooled = [(n, own, pool) for n, (own, pool) in enumerate(examples.sets) if pool is not None]
    picked = np.concatenate([chosen for _, chosen, _ in pooled])
    sizes = [len(chosen) for _, chosen, _ in pooled]
    weights = _weights(picked, np.repeat(rng.random(len(sizes)), sizes))
    most = int(np.clip(_CANDIDATES // np.count_nonzero(weights), *_RIVALS))
    width = 1 + min(most, max(map(len, examples.pools())))
    appeal = _appeal(picked, labels, examples.table.height)
    rounds, rows, offset, weight, last = [], [], [], [], None
    for (number, chosen, pool), own in zip(
        pooled, np.split(weights, np.cumsum(sizes)), strict=False
    ):
        if not own.any():
            continue
        if pool is not last:
            shares, last = appeal[pool].cumsum(), pool
        rivals, sampled = pool, len(pool) > most
        if sampled:
            rivals = pool[shares.searchsorted((np.arange(most) + rng.random()) / most * shares[-1])]
        rivals = rivals[chosen.take(chosen.searchsorted(rivals), mode="clip") != rivals]
        order = np.lexsort((rng.random(len(own)), own == 0))
        for start in range(0, count := int(np.count_nonzero(own)), LARGEST):
            members, leaving = np.roll(order, -start)[:LARGEST], min(count - start, LARGEST)
            rounds.append(Round(number, chosen[members], leaving, rivals))
            block = np.full((leaving, width), chosen[0])
            block[:, 0], block[:, 1 : 1 + len(rivals)] = chosen[members[:leaving]], rivals
            known = -np.log(appeal[block]) * sampled
            known[:, 1 + len(rivals) :] = -np.inf
            rows.append(block)
            offset.append(known)
            weight.append(own[members[:leaving]])
    return Choices(rounds, np.vstack(rows), np.vstack(offset), np.concatenate(weight))


def _weights(picked: Ints, turns: Floats) -> Floats:
    """For each pick, how many it stands for; 0 if it is not studied.

    The weights of an item's picks add up to its count, so that every set of a long history counts.
    Picks are studied in the order of their `turns`.
    """
    counts = np.bincount(picked)
    rate = min((_CHOICES + 2 * np.count_nonzero(counts)) / len(picked), 1)
    studied = np.ceil(counts * rate)
    order = np.lexsort((turns, picked))
    nth = np.empty(len(picked))
    nth[order] = np.arange(len(picked)) - (counts.cumsum() - counts)[picked[order]]
    weights = np.where(nth < studied[picked], counts[picked] / studied[picked], 0)
    weights[np.argsort(np.where(weights > 0, turns, np.inf))[_MOST_CHOICES:]] = 0
    return weights


def _appeal(picked: Ints, labels: Sequence[sparse.csr_array], height: int) -> Floats:
    """Half the draws are even, and half go to rows that share a label with a picked one.

    A rare label's other rows would otherwise be missed, and they are what shows its worth.
    """
    picks, appeal = np.bincount(picked, minlength=height), np.zeros(height)
    for own in labels:
        shared = own @ (own.T @ picks / own.sum(axis=0).clip(1))
        appeal += shared / max(shared.mean(), 1e-12) / len(labels)
    return 1 + appeal
