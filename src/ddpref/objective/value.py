"""V (equation 10): the weighted mean of a preference's terms."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ddpref.columns import Block, Encoded, Encoder, Field, Rows
from ddpref.columns.compiled import Floats
from ddpref.columns.constraints import Constraints
from ddpref.columns.distances import stacked
from ddpref.columns.ids import Ids
from ddpref.columns.kinds import blocks_of, feature_fields
from ddpref.columns.rules import RuleReader
from ddpref.language import Preference
from ddpref.objective.affinity import Affinity
from ddpref.objective.depth import Depth
from ddpref.objective.diversity import Diversity
from ddpref.objective.representation import Representation
from ddpref.objective.rules import RuleTerm
from ddpref.objective.state import PairTerms, State, new_rules, new_state
from ddpref.objective.term import Context, ItemTerm, Term
from ddpref.objective.totals import Total
from ddpref.tables import Table

KINDS: tuple[type[Term], ...] = (Depth, Diversity, Affinity, Total, Representation, RuleTerm)


def terms_of(
    preference: Preference, table: Table, ids: Ids, k: int, dealt: bool = False
) -> tuple[list[Term], Encoder]:
    """A preference's terms, and an encoder for the columns that they read, yet to be fitted."""
    context = Context(preference, table, ids, feature_fields(preference.features, table), k, dealt)
    terms = [term for kind in KINDS for term in kind.of(context)]
    # A scale is there to weigh features against each other, so a lone quality needs none.
    weighed = {term.field for term in terms if term.weight}
    if len(weighed) == 1 and (lone := weighed.pop()) and lone.feature.diversity is None:
        lone.linear = isinstance(lone.feature.quality, str)
    rules = [term.reader for term in terms if isinstance(term, RuleTerm)]
    own = {term.field: term.block(context) for term in terms if not isinstance(term, RuleTerm)}
    usual = [field for field, block in own.items() if field and block is None]
    blocks: list[Block] = blocks_of(usual, preference, table, ids)
    return terms, Encoder([*blocks, *filter(None, own.values())], rules)


class Objective:
    """V = Σ weight × score / Σ weight, over the terms.

    A feature of weight w has a depth of weight (1 - α)w and a diversity of weight αw, so with no
    other terms V is equation 10: (1 - α) × depth-match + α × diversity-match.
    """

    def __init__(self, terms: Sequence[Term], encoder: Encoder, alphas: Mapping[str, float]):
        self.terms, self.encoder, self.alphas = terms, encoder, alphas
        weights = [term.weight_at(alphas) for term in terms]
        total = sum(weights)
        self.weights = {term: w / (total or 1) for term, w in zip(terms, weights, strict=True)}
        self.rules = {term.number: term.reader for term in terms if isinstance(term, RuleTerm)}
        # The terms again, by what they ask of a set.
        self.quality_weights = np.zeros(len(encoder.fields))
        self.item_terms: list[ItemTerm] = []
        self.bounded: list[Term] = []
        self.paired: list[Term] = []
        self.constant = 0.0 if total else 1.0
        records = []
        for term, weight in self.weights.items():
            if term.field is None:
                self.bounded.append(term)
                continue
            place = encoder.place[term.field]
            if term.by_quality:
                self.quality_weights[place] += weight
            elif isinstance(term, ItemTerm):
                self.item_terms.append(term)
            elif (pairs := term.each_pair(encoder.distances[place])) is None:
                self.constant += weight
            elif weight or term.must_hold:
                self.paired.append(term)
                records.append((pairs, place, weight, term.must_hold))
        self.pairs = PairTerms.of(records)  # one for each of `paired`

    def with_terms(self, terms: Iterable[Term]) -> Objective:
        return Objective(list(terms), self.encoder, self.alphas)

    def with_rule(self, number: int, reader: RuleReader) -> Objective:
        """With other bounds on one rule."""
        return self.with_terms(
            replace(term, reader=reader)
            if isinstance(term, RuleTerm) and term.number == number
            else term
            for term in self.terms
        )

    @property
    def features(self) -> dict[str, Field]:
        """The field of each of the preference's features."""
        return {term.name: term.field for term in self.terms if term.kind == "depth" and term.field}

    @property
    def is_indifferent(self) -> bool:
        """Whether there are only rules that must hold, so that any set that obeys them will do."""
        return not any(self.weights.values())

    @property
    def has_rules(self) -> bool:
        return bool(self.rules or self.bounded)

    def worth(self, rows: Rows, encoded: Sequence[Encoded], k: int) -> Floats:
        """What each row by itself brings to a set of k. V holds the mean of this over the set."""
        n = len(rows.positions)
        worth = weighted_sum(self.quality_weights, stacked([one.quality for one in encoded], n))
        for term in self.item_terms:
            worth += self.weights[term] * self.item_scores(term, rows, encoded, k)
        return worth

    def item_scores(
        self, term: Term, rows: Rows, encoded: Sequence[Encoded] | Mapping[int, Encoded], k: int
    ) -> Floats:
        """For a term that scores each item."""
        assert term.field is not None
        b, f = self.encoder.owners[self.encoder.place[term.field]]
        quality, place = encoded[b].quality[f], encoded[b].place[f]
        return term.each_item(rows, quality, place, k) if isinstance(term, ItemTerm) else quality

    def state(self, rows: Rows, k: int, encoded: Sequence[Encoded] | None = None) -> State:
        """The evaluator's state for picking k of the rows."""
        encoded = self.encoder.encode(rows) if encoded is None else encoded
        state = new_state(self._merged, encoded, self.worth(rows, encoded, k), k, self.constant)
        if not self.bounded:
            return state
        bounds = [
            (term.constraints(rows) or Constraints.joined([]), self.weights[term], term.must_hold)
            for term in self.bounded
        ]
        return state._replace(rules=new_rules(bounds, len(rows.positions), k))

    @cached_property
    def _merged(self) -> PairTerms:
        return self.pairs.merged()


def weighted_sum(weights: Floats, values: Floats) -> Floats:
    """Not BLAS, which would round a row differently in a different chunk, and wake its threads."""
    return np.einsum("f,fn->n", weights, values)  # type: ignore[no-any-return]
