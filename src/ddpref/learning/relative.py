"""Features that mean something only within a pool: an item's rarity, and values that drift."""

from collections.abc import Iterator

import numpy as np

from ddpref.columns.compiled import Floats
from ddpref.columns.kinds import ON_A_LINE
from ddpref.columns.numbers import fit_scale
from ddpref.columns.rarity import Rarity
from ddpref.columns.rows import take
from ddpref.language import Feature, Preference
from ddpref.learning import cells
from ddpref.learning.basis import Basis
from ddpref.learning.examples import Examples
from ddpref.learning.qualities import curve
from ddpref.learning.rounds import Rounds
from ddpref.search import prepared

_WITHIN = 0.2  # a column drifts if less than this share of its ranks' variance is within pools
_NOTABLE = 3.0  # standard errors


def drifting(examples: Examples) -> dict[str, Floats]:
    """The columns in which each pool has a range of its own, as weekly pools have of dates.

    A curve over such values would say nothing about the next pool. So each comes back as positions
    within the pools, which is what "high" and "low" mean where no scale is stored.
    """
    pools = [one.pool for one in examples.sets if one.pool is not None]
    if examples.catalogue is not None or len(pools) < 2:
        return {}
    found = {}
    for name in examples.features:
        if cells.kind_of(examples.table, name) in ON_A_LINE:
            values = cells.numbers(examples.table, name)
            known = [own for pool in pools if len(own := pool[~np.isnan(values[pool])])]
            if not known:
                continue
            ranks = np.sort(values[np.concatenate(known)]).searchsorted(values)
            within = sum(len(own) * ranks[own].var() for own in known) / sum(map(len, known))
            if within < _WITHIN * ranks[np.concatenate(known)].var():
                found[name] = np.full(len(values), np.nan)
                for own in known:
                    found[name][own] = np.interp(values[own], *fit_scale(values[own]))
    return found


def rarities(rounds: Rounds) -> Iterator[Basis]:
    """Rarity among the numbers, and in each vector, wherever the chosen rows stand out in it."""
    table, names = rounds.examples.table, rounds.examples.features
    numbers = tuple(name for name in names if table.kind(name) in ON_A_LINE)
    vectors = [(name,) for name in names if table.kind(name) == "vector"]
    for among in filter(None, [numbers, *vectors]):
        name = "rarity" if among == numbers else f"rarity of {among[0]}"
        name = f"{name} in the pool" if table.has(name) else name
        feature = Feature(kind="rarity", of=among)
        values = _rarity(rounds, name, feature)
        real = rounds.open[:, :, rounds.members :].any(axis=2)
        chosen = values[:, : rounds.members][real] - 0.5
        notable = abs(np.nansum(chosen)) > _NOTABLE * np.sqrt(len(chosen) / 12)
        if notable and (basis := curve(name, values, "number", rounds, 0)):
            yield basis._replace(feature=feature)


def _rarity(rounds: Rounds, name: str, feature: Feature) -> Floats:
    """[round, row]"""
    examples = rounds.examples
    (block,) = prepared(
        Preference(features={name: feature}), examples.table.take([0])
    ).pool.encoder.blocks
    assert isinstance(block, Rarity)
    every = block.read(examples.table)
    values, last = np.empty(rounds.rows.shape), None
    for r, one in enumerate(rounds.each):
        pool, shared = examples.sets[one.example].pool, examples.catalogue
        assert pool is not None
        if shared is not None and len(pool) > 0.9 * len(shared):
            pool = shared
        if pool is not last:
            block.refer_to(take(every, last := pool))
        values[r] = block.values(take(every, rounds.rows[r]))
    return values
