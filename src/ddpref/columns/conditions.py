"""The conditions of a rule's `where`. A blank cell matches no value, so it passes a `not`."""

from typing import Any

import numpy as np
import polars as pl

from ddpref.columns.block import MOST_LEVELS, Field
from ddpref.columns.categories import keys_of, read_keys
from ddpref.columns.compiled import Array
from ddpref.columns.cyclic import Cyclic
from ddpref.columns.ids import Ids
from ddpref.columns.kinds import ON_A_LINE, block_of, field_of
from ddpref.columns.numbers import Numbers
from ddpref.columns.ordered import Ordered
from ddpref.columns.stated import Stated
from ddpref.errors import InputError, suggest
from ddpref.language import Preference, Rule
from ddpref.language.rules import without_not
from ddpref.tables import NO_UNIT, Table


class Condition:
    """One column's condition: parts of its text, spans of its numbers, or its values."""

    def __init__(self, field: Field, test: Any, table: Table, ids: Ids) -> None:
        if field.kind == "vector":
            raise InputError(f"{field.key} cannot filter on the vectors of {field.name!r}.")
        self.field, (test, self.negated) = field, without_not(test)
        ((form, test),) = test.items() if isinstance(test, dict) else [("is", test)]
        self.values = test if isinstance(test, list) else [test]
        self.parts: list[str] = []
        self.numbers: Numbers | None = None
        measured = field.kind == "number" and table.unit(field.name) != NO_UNIT
        if form == "contains":
            self.parts = _folded(pl.Series(self.values)).to_list()
        elif form == "between" or measured or field.kind in ("date", "duration"):
            self._read_spans(table, ids, between=form == "between")
        else:
            if field.kind == "ordered":
                Ordered(field).units(field)(self.values, field.key)  # names a misspelt level
            self.keys = keys_of(field, self.values)

    def _read_spans(self, table: Table, ids: Ids, between: bool) -> None:
        field, values = self.field, self.values
        if field.kind not in (*ON_A_LINE, "ordered", "cyclic"):
            field.kind = "number"
        block = block_of(field, table, ids)
        assert isinstance(block, Numbers)
        self.numbers, units = block, block.units(field)
        if not field.feature.levels:
            values = Stated(field.name, field.kind, table, None).values(values, field.key)
        starts, ends = (values[:1], values[1:]) if between else (values, values)
        lows, highs = units(starts, field.key), units(ends, field.key, end=True)
        self.spans = list(zip(lows, highs, strict=True))

    def passes(self, table: Table) -> Array:
        found = self._matches(table)
        return ~found if self.negated else found

    def _matches(self, table: Table) -> Array:
        name = self.field.name
        if self.parts:
            holds = _folded(table.labels(name)).str.contains_any(self.parts)
            return holds.fill_null(False).to_numpy(writable=True)
        if self.numbers is not None:
            values = self.numbers.read(table).matrices[0][:, 0]
            found = np.zeros(len(values), bool)
            for low, high in self.spans:
                wraps = low > high and isinstance(self.numbers, Cyclic)
                found |= (np.logical_or if wraps else np.logical_and)(low <= values, values <= high)
            return np.asarray(found & np.isfinite(values))
        found = np.isin(read_keys(self.field, table), self.keys)
        if self.field.kind == "tags":  # any one tag will do, as well as the whole cell
            offsets, keys = table.tag_keys(name, split=True)
            hits = np.flatnonzero(np.isin(keys, self.keys))
            found[np.searchsorted(offsets, hits, side="right") - 1] = True
        return found


def unmatched(rule: Rule, table: Table) -> str | None:
    """A sentence on the first value in the rule's `where` that no row has, with its near miss."""
    for name, test in (rule.where or {}).items():
        field = field_of(name, Preference(), table, f'The rule "{rule}"')
        test = without_not(test)[0]
        if isinstance(test, dict) or field.kind not in ("category", "tags", "text"):
            continue
        for value in test if isinstance(test, list) else [test]:
            condition = Condition(field, value, table, Ids(table, None))
            if not any(condition.passes(part.load()).any() for part in table.parts([field.name])):
                some = table.sample() if table.lazy else table
                cells = some.tags(name).explode() if field.kind == "tags" else some.labels(name)
                known = cells.drop_nulls().unique(maintain_order=True).head(MOST_LEVELS)
                return f"No row's {field.name} is {value!r}. {suggest(value, known)}"
    return None


def _folded(texts: pl.Series) -> pl.Series:
    return texts.str.normalize("NFKC").str.to_lowercase()
