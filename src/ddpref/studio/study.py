"""The paper's follow-up study (section 6.3.2): your own sets, rated blind against three rivals."""

import secrets
import statistics
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import ddpref
from ddpref import tables
from ddpref.errors import InputError
from ddpref.language import Preference
from ddpref.studio.examples import Example, Examples
from ddpref.studio.ledger import Ledger, appended

RIVALS = ("selected", "top k", "random")
SCALE = (0, 0.5, 1, 1.5, 2)  # from "strongly prefer A" to "strongly prefer B"
_FOLDS = 5


class _Pair(NamedTuple):
    example: Example
    rival: str
    own_is_a: bool


class Study:
    """Only a ticket leaves the server, so the page cannot tell which set is which."""

    def __init__(self, examples: Examples) -> None:
        self._examples = examples
        self.path = examples.path.with_suffix(".ratings.csv")
        self._ledger = Ledger(self.path, ("set", "key", "rival", "rating"))
        self._shown: dict[str, _Pair] = {}
        self._learned: dict[tuple[str, ...], Preference] = {}

    def next(self) -> dict[str, Any]:
        """A pair that is not yet rated. The summary would unmask them, so it comes last."""
        examples = self._examples.all()
        whole = [one for one in examples if len(one.chosen) >= 2 and not one.missing.height]
        folds = whole[-_FOLDS:]
        if len(examples) < 2 or not folds:
            return {}
        ratings = self._ledger.read()
        rated = set(ratings.select("key", "rival").iter_rows())
        left = [(one, rival) for one in folds for rival in RIVALS if (one.key, rival) not in rated]
        if not left:
            return {"summary": _summary(ratings), "file": str(self.path)}
        pair = _Pair(*secrets.choice(left), own_is_a=secrets.choice([True, False]))
        sets = [pair.example.chosen, sorted(self._rival(pair, examples))]  # so order tells nothing
        self._shown[ticket := secrets.token_hex(8)] = pair
        total = len(folds) * len(RIVALS)
        sets = sets if pair.own_is_a else sets[::-1]
        return {"ticket": ticket, "sets": sets, "done": total - len(left), "total": total}

    def rate(self, ticket: str, answer: float) -> None:
        """A rating above 1 says that the rival was preferred. A pair's first rating stands."""
        if ticket not in self._shown or answer not in SCALE:
            raise InputError("That is not an answer to a pair that was shown. Reload the page.")
        example, rival, own_is_a = self._shown[ticket]
        rating = answer if own_is_a else 2 - answer
        row = {"set": example.label, "key": example.key, "rival": rival, "rating": float(rating)}

        def add(cells: pl.DataFrame) -> pl.DataFrame:
            rated = cells.filter(key=example.key, rival=rival).height
            return cells if rated else appended(cells, tables.read([row]))

        self._ledger.change(add)

    def _rival(self, pair: _Pair, examples: list[Example]) -> list[int]:
        """As many rows from the same pool, by a preference that never saw the set."""
        own, pool = pair.example, self._examples.pool
        among = np.arange(pool.height) if own.batch is None else np.array(own.batch)
        if pair.rival == "random":
            draws = np.random.default_rng(int(own.key, 16))
            return list(draws.choice(among, len(own.chosen), replace=False).tolist())
        others = tuple(one.key for one in examples if one.key != own.key)
        if others not in self._learned:
            self._learned[others] = self._examples.learn(but=own)
        offered = pool if own.batch is None else pool.take(among)
        alpha = 0 if pair.rival == "top k" else None
        picked = ddpref.select(self._learned[others], offered, len(own.chosen), alpha=alpha)
        return list(among[picked.indices].tolist())


def _summary(ratings: pl.DataFrame) -> list[dict[str, Any]]:
    summary = []
    for rival in RIVALS:
        given = ratings.filter(rival=rival)["rating"].cast(pl.Float64, strict=False)
        if values := given.drop_nulls().to_list():
            mean, deviation = statistics.fmean(values), statistics.pstdev(values)
            summary.append({"rival": rival, "pairs": len(values), "mean": mean, "std": deviation})
    return summary
