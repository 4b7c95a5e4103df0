"""Totals, means and other figures of a column, spelled as its cells are."""

from ddpref.columns import Field
from ddpref.objective.totals import total_of
from ddpref.search import Outcome
from ddpref.tables import Table
from ddpref.tables.values import rounded, seconds_in


def spelled(number: float, field: Field, table: Table, step: float | None = None) -> str:
    """With no more detail than tells it from a figure a `step` away. A total takes no step."""
    unit = table.unit(field.name)
    if field.kind in ("date", "duration"):
        return rounded(number, field.kind, step or 1)
    if seconds := seconds_in(unit, abs(number)):
        return rounded(number * seconds, "duration", 1)
    factor = 100 if unit.word == "%" else 1
    if step is None:
        digits = f"{float(f'{number * factor:.10g}'):,.15g}"
    else:
        digits = rounded(number * factor, "number", step * factor)
    return unit.currency + digits + "%" * (unit.word == "%")


def total_text(outcome: Outcome, name: str) -> str:
    """The set's total in a column that is maximized, minimized or added up by a rule."""
    pool = outcome.problem.pool
    fields = [term.field for term in outcome.problem.objective.terms if term.kind == "total"]
    fields += [reader.sum for reader in pool.encoder.rules]
    field = next(one for one in fields if one and one.name == pool.table.find(name))
    return spelled(total_of(field, pool.table.take(outcome.picks.positions)), field, pool.table)
