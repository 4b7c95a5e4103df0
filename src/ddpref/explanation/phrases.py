"""A row's part in V, in words and with its own values: "energy 0.91, in the top 5%"."""

import math
from collections.abc import Iterable
from functools import cache, cached_property, partial

import numpy as np

from ddpref.columns import Field, Rows
from ddpref.columns.kinds import ON_A_LINE
from ddpref.explanation.effects import PartOfV
from ddpref.explanation.profiles import is_of_items
from ddpref.explanation.sentences import liked, quoted
from ddpref.explanation.swaps import TIE
from ddpref.language import fold
from ddpref.search import Problem
from ddpref.tables.naming import labels, texts
from ddpref.words import joined, shortened

_ENDS = {"duration": ("shortest", "longest"), "date": ("earliest", "latest")}
_LONGEST_CELL = 40
_LEVEL = 0.05  # a quality that falls by less than this still counts as rising


class Phrases:
    """For some rows, by their index among them."""

    def __init__(self, problem: Problem, rows: Rows) -> None:
        self._pool, self._rows = problem.pool, rows
        self._table = problem.pool.table.take(rows.positions)
        self._fields = {PartOfV.of(t): t.field for t in problem.objective.terms if t.field}
        self._encoded = cache(partial(problem.pool.encoder.field, rows=rows))
        self._texts = cache(partial(texts, self._table))
        self._standings = cache(lambda field: list(self._among_the_pool(field)))

    @cached_property
    def labels(self) -> list[str]:
        return labels(self._pool.table, self._rows.positions.tolist())

    def strength(self, part: PartOfV, at: int, wider: bool) -> str:
        """Why the row is good in this part. `wider` says whether it adds to a diversity."""
        field, cell = self._fields[part], self._cell(part, at)
        if not self._encoded(field).known[at]:  # a blank counts as average, which is no merit
            return ""
        if part.kind == "affinity":
            partners = self._partners(part, at)
            return f"often picked with {joined(partners)}" if partners else ""
        if part.kind == "diversity":
            verb = "adds variety in" if wider else "is like the others in"
            return f"{verb} {part.name}" + f" ({cell})" * bool(cell and field.kind != "text")
        if is_of_items(field, self._pool.table):
            return "a favourite in its own right"
        if field.shape.joint or field.kind == "rarity":
            return f"among the best for {liked(part.name, field.feature, field.kind)}"
        if field.shape.query or field.shape.like:
            return liked(part.name, field.feature, field.kind)
        if field.kind in ON_A_LINE:
            return f"{part.name} {cell}, {self._standings(field)[at]}"
        if field.kind == "tags":
            cell = quoted(self._liked_tags(field, at)) or cell
        return f"{part.name} {cell}, as preferred"

    def weakness(self, part: PartOfV, at: int, beside: int, wider: bool) -> str:
        """Why the row would be worse in this part than the one `beside` it."""
        field = self._fields[part]
        if part.kind == "affinity":
            return "it goes less well with the others"
        if part.kind == "representation":
            return "the set would be less like the pool"
        if part.kind == "diversity":
            return f"the set would vary {'more' if wider else 'less'} in {part.name} than is wanted"
        if is_of_items(field, self._pool.table):
            return "it is less of a favourite"
        own, other = (self._cell(part, row) for row in (at, beside))
        if not (own or other) or field.shape.query or field.shape.like:
            return (
                f"it has less of what is preferred ({liked(part.name, field.feature, field.kind)})"
            )
        return f"{part.name} {own or 'blank'} against {other or 'blank'}"

    def _cell(self, part: PartOfV, at: int) -> str:
        """Empty for a blank, and for a feature that has no cell to show."""
        field = self._fields[part]
        if field.kind in ("vector", "rarity") or field.shape.joint:
            return ""
        return shortened(self._texts(field.name)[at], _LONGEST_CELL)

    def _liked_tags(self, field: Field, at: int) -> list[str]:
        """The row's best two."""
        own = set(map(fold, self._table.tags(field.name, split=True)[at].to_list()))
        values, rest = field.shape.values or {}, field.shape.otherwise or 0.0
        better = [tag for tag, quality in values.items() if quality > rest and fold(tag) in own]
        return sorted(better, key=lambda tag: -values[tag])[:2]

    def _partners(self, part: PartOfV, at: int) -> list[str]:
        """The two other rows with which this one goes best."""
        field, others = self._fields[part], np.delete(np.arange(len(self._rows.positions)), at)
        (affinities,) = self._encoded(field).distances(np.array([at]), others)
        best = [others[i] for i in np.argsort(-affinities, kind="stable")[:2] if affinities[i] > 0]
        own = is_of_items(field, self._pool.table)
        return list(dict.fromkeys(self.labels[i] if own else self._cell(part, i) for i in best))

    def _among_the_pool(self, field: Field) -> Iterable[str]:
        """A row's rank is a reason only if the rows beyond it are as good."""
        pool = self._pool
        b, f = pool.encoder.owners[pool.encoder.place[field]]
        sample, values = (rows.blocks[b].joined()[:, f] for rows in (pool.sample, self._rows))
        order = np.argsort(sample)[: np.count_nonzero(~np.isnan(sample))]
        sample, of_sample = sample[order], pool.encode(pool.sample)[b].quality[f][order]
        floors = self._encoded(field).quality - _LEVEL
        # The worst quality among the lowest i rows, and among the highest i.
        worst = [np.minimum.accumulate([1.0, *one]) for one in (of_sample, of_sample[::-1])]
        beyond = sample.searchsorted(values, "right"), len(sample) - sample.searchsorted(values)
        words = _ENDS.get(field.kind, ("lowest", "top"))
        for at, floor in enumerate(floors):
            end = int(beyond[1][at] <= beyond[0][at])
            count = beyond[end][at]
            percent = max(math.ceil(100 * count / max(len(sample), 1)), 1)
            if isinstance(field.feature.quality, str):
                wanted = end == (field.feature.quality == "high")
                yield f"in the {words[end]} {percent}%" if wanted else "better than average"
            elif percent <= 50 and worst[end][count] >= floor:
                yield f"in the {words[end]} {percent}%"
            else:
                yield "in the preferred range"


def largest(sizes: dict[PartOfV, float]) -> list[PartOfV]:
    """The few parts that stand out."""
    parts = sorted(sizes, key=lambda part: -sizes[part])[:3]
    return [part for part in parts if sizes[part] > max(TIE, sizes[parts[0]] / 4)]
