"""The paper's follow-up study (section 6.3.2): your own sets, rated blind against three rivals."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import polars as pl

import ddpref
from ddpref.errors import InputError
from ddpref.studio.catalogue import Catalogue
from ddpref.studio.examples import Example, digest
from ddpref.studio.ledger import inserted
from ddpref.studio.literals import Json
from ddpref.studio.state import RATING_COLUMNS, State
from ddpref.studio.steering import unedited
from ddpref.words import counted

SCALE = (0, 0.5, 1, 1.5, 2)  # from "strongly prefer A" to "strongly prefer B"
_RIVALS = {
    "selected": "the studio's pick",
    "top k": "the top items, picked with no regard for the mix,",
    "random": "a random set",
}
_MOST_COMPARED = 5  # examples, the newest


class Matchup(NamedTuple):
    ticket: str  # all that the page is told, so it cannot know which set is which
    example: Example
    rows: list[int]  # the other set
    rivals: list[str]  # all that picked these rows

    @property
    def own_is_a(self) -> bool:
        return int(self.ticket, 16) % 2 == 0


class Comparison:
    def __init__(self, catalogue: Catalogue, state: State) -> None:
        self._catalogue, self._state = catalogue, state
        self._examples, self._ratings = state.examples, state.ratings
        self._picked: dict[tuple[str, ...], dict[str, list[int]]] = {}

    def view(self, facts: list[str]) -> Json:
        """The next pair that is not rated. The results would unmask them, so they come last."""
        if not (pairs := self._pairs()):
            return {}
        asked = [pair for pair in pairs if pair.rows != pair.example.chosen]
        if not (left := [pair for pair in asked if not self._is_rated(pair)]):
            return {"results": self._results(pairs), "file": self._ratings.path.name}
        pair = left[0]
        sets = [pair.example.chosen, pair.rows][:: 1 if pair.own_is_a else -1]
        progress = {"ticket": pair.ticket, "done": len(asked) - len(left), "total": len(asked)}
        return progress | {"sets": [self._catalogue.items(rows, facts) for rows in sets]}

    def rated(self, ticket: str, answer: float) -> str | None:
        """The ratings file with this answer in it, or None if the pair has one already.

        A rating above 1 says that the rival was preferred.
        """
        pair = next((pair for pair in self._pairs() if pair.ticket == ticket), None)
        if pair is None or answer not in SCALE:
            raise InputError("That is not an answer to a pair that is being compared.")
        if self._is_rated(pair):
            return None
        example, rating = pair.example, float(answer if pair.own_is_a else 2 - answer)
        rows = [(example.label, self._key(example), rival, str(rating)) for rival in pair.rivals]
        cells = self._ratings.read()
        new = pl.DataFrame(rows, RATING_COLUMNS, orient="row")
        return inserted(cells, new, cells.height).write_csv()

    def _pairs(self) -> list[Matchup]:
        """In an order that looks random, and is the same after a reload."""
        examples = self._examples.all()
        whole = [one for one in examples if len(one.chosen) >= 2 and not one.missing.height]
        pairs = []
        for one in whole[-_MOST_COMPARED:]:
            if (key := (one.key, *(other.key for other in examples))) not in self._picked:
                self._picked[key] = self._rivals(one)
            alike = defaultdict(list)
            for rival, rows in self._picked[key].items():
                alike[tuple(rows)].append(rival)
            for picked, rivals in alike.items():
                ticket = digest(self._state.settings.comparisons, self._key(one), picked)
                pairs.append(Matchup(ticket, one, list(picked), rivals))
        return sorted(pairs, key=lambda pair: pair.ticket)

    def _rivals(self, own: Example) -> dict[str, list[int]]:
        """Sets of the same size, by a preference that never saw this one. Each is sorted."""
        pool, size, lesson = self._examples.pool, len(own.chosen), self._examples.lesson(but=own)
        if lesson.preference is None:
            return {}
        # Without the set's own items, a batch would offer only what was turned down.
        among = np.arange(pool.height) if own.batch is None else np.array(own.batch)
        taught = self._examples.lesson().taught if own.batch is None else lesson.taught
        free = np.flatnonzero(~np.isin(among, taught))
        free = free if len(free) >= size else np.arange(len(among))
        offered = pool if own.batch is None else pool.take(among)
        barred = np.setdiff1d(np.arange(len(among)), free)
        preference = unedited(self._state.untouched, lesson, pool)
        picks = {
            rival: ddpref.select(
                preference, offered, size, alpha=alpha, exclude_rows=barred
            ).indices
            for rival, alpha in (("selected", None), ("top k", 0))
        }
        draws = np.random.default_rng(int(self._key(own), 16))
        picks["random"] = draws.choice(free, size, replace=False).tolist()
        return {rival: sorted(among[rows].tolist()) for rival, rows in picks.items()}

    def _key(self, example: Example) -> str:
        """What a rating knows its set by. It holds when a spreadsheet respells the set's cells."""
        return digest(example.label, *sorted(self._catalogue.keys(example.chosen)))

    def _ratings_of(self, example: Example) -> dict[str, float]:
        """By rival. Version 0.1 knew a set by `example.key`."""
        rating = pl.col("rating").cast(pl.Float64, strict=False)
        own = self._ratings.read().filter(pl.col("key").is_in([self._key(example), example.key]))
        return dict(own.select("rival", rating).drop_nulls().iter_rows())

    def _is_rated(self, pair: Matchup) -> bool:
        return not self._ratings_of(pair.example).keys().isdisjoint(pair.rivals)

    def _results(self, pairs: list[Matchup]) -> list[Json]:
        """Of the sets that still exist. A rival that picked your very set is as good as it."""
        given = {one.key: self._ratings_of(one) for one in self._examples.all()}
        for pair in pairs:
            if pair.rows == pair.example.chosen:
                given[pair.example.key] = dict.fromkeys(pair.rivals, 1.0) | given[pair.example.key]
        results = []
        for rival, words in _RIVALS.items():
            if ratings := [own[rival] for own in given.values() if rival in own]:
                liked = (
                    f"{sum(rating >= 1 for rating in ratings)} of {counted(len(ratings), 'pair')}"
                )
                sentence = f"You liked {words} at least as much as your own in {liked}."
                results.append({"rival": rival, "sentence": sentence, "ratings": sorted(ratings)})
        return results
