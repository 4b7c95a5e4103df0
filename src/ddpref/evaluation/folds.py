"""Splitting examples into what is learned from and what is tested on."""

import logging
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ddpref.columns.compiled import Ints
from ddpref.errors import InputError
from ddpref.learning import Example, Examples
from ddpref.words import counted

log = logging.getLogger("ddpref")

DECOYS = 4  # rows of a catalogue for each held-out item, as in the paper's music experiment
MOST_TESTS = 100
MOST_ITEMS = 100  # of one set, in one test
MOST_ROWS = 2000  # of one pool, in one test


class Trial(NamedTuple):
    """Held-out items to find. The pool is shuffled, so that its order gives nothing away."""

    set: int
    chosen: Ints
    pool: Ints  # with some decoys, as in the paper
    whole_pool: Ints  # or with all of them


class Fold(NamedTuple):
    training: Examples  # in random order, so that the first few sets are a fair sample
    trials: list[Trial]


def split(examples: Examples, count: int, rng: np.random.Generator) -> tuple[list[Fold], str]:
    """At most `count` folds, and a description of them."""
    numbers = _distinct(examples)
    testable = [number for number in numbers if examples.sets[number].pool is not None]
    if not testable:
        raise InputError(
            "Evaluating needs the rows that were passed over, to see whether the chosen ones can "
            "be found among them, and these examples have none. Give the catalogue that they came "
            "from as `pool` (--pool), or a table with a `chosen` column."
        )
    if untested := len(numbers) - len(testable):
        log.warning(
            "Learned from, but not tested for want of a pool: %s.", counted(untested, "set")
        )
    if len(testable) == 1:
        folds = _by_item(examples, numbers, testable[0], count, rng)
        how = (
            f"With one example set, its items were split {len(folds)} ways, and each part was "
            "sought with what the others taught. That tests depth far more than diversity."
        )
    else:
        folds = _by_set(examples, numbers, testable, count, rng)
        tested = sum(len(fold.trials) for fold in folds)
        how = (
            f"{'Each' if tested == len(numbers) else tested} of {len(numbers):,} example sets "
            f"{'was' if tested == len(numbers) else 'were'} sought with what the others taught, "
            f"in {counted(len(folds), 'fold')}."
        )
    if any(_from_catalogue(examples, examples.sets[number].pool) for number in testable):
        how += f" Held-out items were hidden among up to {DECOYS} times as many rows of the pool."
    return folds, f"{how} Overlap is the share of them that was picked."


def _distinct(examples: Examples) -> list[int]:
    """A set that is given twice would be tested on what was learned from it."""
    first: dict[tuple[bytes, int], int] = {}
    long = len(examples) > MOST_TESTS
    for number, (chosen, pool) in enumerate(examples.sets):
        # In a long history a set may well be picked twice, and is then no copy.
        first.setdefault((chosen.tobytes(), number if long else id(pool)), number)
    if repeats := len(examples) - len(first):
        log.warning("Left out as the same as an earlier one: %s.", counted(repeats, "set"))
    return list(first.values())


def _by_set(
    examples: Examples,
    numbers: list[int],
    testable: list[int],
    count: int,
    rng: np.random.Generator,
) -> list[Fold]:
    """With many sets, a few folds give all the tests that are needed."""
    tested = rng.permutation(testable)[:MOST_TESTS]
    needed = -(-count * len(tested) // len(testable))
    folds = []
    for held in np.array_split(tested, min(needed, len(tested))):
        training = examples.subset(rng.permutation(np.setdiff1d(numbers, held)))
        trials = [_trial(examples, n, examples.sets[n], rng) for n in held.tolist()]
        folds.append(Fold(training, trials))
    return folds


def _by_item(
    examples: Examples, numbers: list[int], number: int, count: int, rng: np.random.Generator
) -> list[Fold]:
    """Rows that were passed over are split too: none is both learned from and tested on."""
    chosen, pool = examples.sets[number]
    assert pool is not None
    others = np.setdiff1d(pool, chosen)
    if (count := min(count, len(chosen) // 2, len(others))) < 2:
        raise InputError(
            f"There is too little to evaluate: one set, with {counted(len(chosen), 'row')} chosen "
            f"and {len(others):,} passed over. It takes two sets, or one with 4 and 2."
        )
    rest = [examples.sets[other] for other in numbers if other != number]
    parts = (np.array_split(rng.permutation(rows), count) for rows in (chosen, others))
    folds = []
    for held, passed in zip(*parts, strict=True):
        hidden = np.concatenate([held, passed])
        kept = Example(np.setdiff1d(chosen, hidden), np.setdiff1d(pool, hidden))
        shared = None if examples.catalogue is None else np.setdiff1d(examples.catalogue, hidden)
        trial = _trial(examples, number, Example(held, hidden), rng)
        folds.append(Fold(replace(examples, sets=(kept, *rest), catalogue=shared), [trial]))
    return folds


def _trial(examples: Examples, number: int, one: Example, rng: np.random.Generator) -> Trial:
    """Other sets' items stay among the decoys: without them, merely remembering would score."""
    assert one.pool is not None
    chosen, others = rng.permutation(one.chosen)[:MOST_ITEMS], np.setdiff1d(one.pool, one.chosen)
    count = min(-(-len(others) * len(chosen) // len(one.chosen)), MOST_ROWS - len(chosen))
    whole = some = np.append(chosen, rng.choice(others, count, replace=False))
    if _from_catalogue(examples, examples.sets[number].pool):
        some = whole[: (1 + DECOYS) * len(chosen)]
    return Trial(number, chosen, rng.permutation(some), rng.permutation(whole))


def _from_catalogue(examples: Examples, pool: Ints | None) -> bool:
    """As against a pool of the set's own, whose rows a catalogue only describes."""
    shared = examples.catalogue
    return shared is not None and pool is not None and 2 * len(pool) > len(shared)
