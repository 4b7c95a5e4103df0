"""`split`: several sets at once, and its result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any, overload

import numpy as np

from ddpref.checks import as_alpha, as_seed, check_client, whole_number
from ddpref.columns.compiled import Ints
from ddpref.errors import InputError
from ddpref.explanation import Explanation
from ddpref.language import Preference
from ddpref.search import prepared
from ddpref.search.blanks import log_blank_passes
from ddpref.search.order import check_order
from ddpref.search.posing import log_unknown
from ddpref.search.several.splitting import Partition, deal_out, pick_sets
from ddpref.selection import explanation
from ddpref.selection.arguments import PreferenceLike
from ddpref.selection.request import resolve
from ddpref.selection.result import Selection
from ddpref.tables import Table, read
from ddpref.words import counted

MOST_SETS = 10_000
_MOST_KEPT = 256  # each selection lists the other sets' rows, so thousands would fill the memory


class Split(Sequence[Selection]):
    """Selections with no row in common. In a table, the first is set 1."""

    def __init__(self, partition: Partition) -> None:
        self.partition = partition
        self._kept: dict[int, Selection] = {}

    def __repr__(self) -> str:
        sizes = sorted({len(members) for members in self.partition.sets})
        size = f"{sizes[0]:,}" + (f" to {sizes[-1]:,}" if len(sizes) > 1 else "")
        return f"<Split: {counted(len(self), 'set')} of {size}>"

    def __len__(self) -> int:
        return len(self.partition.sets)

    @overload
    def __getitem__(self, index: int) -> Selection: ...
    @overload
    def __getitem__(self, index: slice) -> list[Selection]: ...
    def __getitem__(self, index: int | slice) -> Selection | list[Selection]:
        if isinstance(index, slice):
            return [self[number] for number in range(len(self))[index]]
        number = range(len(self))[index]
        selection = self._kept.get(number) or Selection(self.partition.outcome(number))
        if number < _MOST_KEPT:
            self._kept[number] = selection
        return selection

    @property
    def preference(self) -> Preference:
        """The whole preference that was used, with anything that was learned or added."""
        return self.partition.problem.preference

    @property
    def seed(self) -> int:
        return self.partition.problem.seed

    @cached_property
    def labels(self) -> Ints:
        """For each row of the pool, the number of its set from 1, or 0 if it is in none."""
        labels = np.zeros(self.partition.problem.pool.size, np.int64)
        for number, members in enumerate(self.partition.sets, 1):
            labels[self.partition.found.rows.positions[members]] = number
        return labels

    @cached_property
    def rows(self) -> Any:
        """The rows of `table` in the type that came in. For a path or an array, a Polars frame."""
        picks, numbers = self._picks
        if (name := _spare_name(picks)) != "set":
            picks = read(picks.native_with(name, self.table.typed()[name].to_numpy()))
        return picks.native_with(picks.find("set") if picks.has("set") else "set", numbers)

    @cached_property
    def table(self) -> Table:
        """Set after set, each in its own order, with a `set` column."""
        picks, numbers = self._picks
        added: dict[str, Any] = {"set": numbers}
        if (name := _spare_name(picks)) != "set":
            added[name] = picks.select(["set"]).cells().to_series()
        return picks.with_columns(added)

    @cached_property
    def _picks(self) -> tuple[Table, Ints]:
        pool = self.partition.problem.pool
        positions = np.concatenate([np.array(one.indices, np.int64) for one in self])
        picks = pool.table.take(positions)
        picks.id = pool.ids.stated or picks.id  # so that its cells go out as they came
        return picks, self.labels[positions]

    def explain(self) -> Explanation:
        """The preference, and the sets side by side."""
        return explanation.of_selections(list(self))


def _spare_name(table: Table) -> str:
    """Where a `set` column that the pool has already is kept."""
    name = "set"
    while table.has(name):
        name = f"earlier {name}"
    return name


def split(
    preference: PreferenceLike,
    pool: Any,
    sets: int,
    k: int | None = None,
    *,
    alpha: float | None = None,
    include: Any = None,
    exclude: Any = None,
    include_rows: Any = None,
    exclude_rows: Any = None,
    id_column: str | None = None,
    rules: Any = None,
    order: Any = None,
    like: Any = None,
    keep_examples: bool | None = None,
    learning: Mapping[str, Any] | None = None,
    copies: bool = False,
    seed: int | None = None,
    client: Any = None,
) -> Split:
    """Pick several sets with no row in common: the worst as good as it can be, and then the rest.

    Arguments that are not listed here are those of `select`.

    Args:
        preference: As for `select`. With None, or with rules alone, each set represents the pool.
        sets: How many sets to pick.
        k: The size of each. Left out, a budget among the rules decides. With no budget either,
            every row is dealt out, in sets whose sizes are within one.
        include: Items that must be in one of the sets.
        rules: Each holds in every set or, with `across`, for all the sets together.
        copies: Allow several copies of one item. They are always allowed if every row is dealt.
    """
    sets, k = whole_number(sets, "sets", 1), None if k is None else whole_number(k, "k", 1)
    alpha, seed = as_alpha(alpha), as_seed(0 if seed is None else seed)
    check_client(client)
    if sets > MOST_SETS:
        raise InputError(f"Ask for at most {MOST_SETS:,} sets, not {sets:,}.")
    preference, table, ids, held, barred = resolve(
        Preference() if preference is None and like is None else preference,
        pool,
        id_column=id_column,
        rules=rules,
        order=order,
        like=like,
        keep_examples=keep_examples,
        learning=learning,
        include=include,
        exclude=exclude,
        include_rows=include_rows,
        exclude_rows=exclude_rows,
        copies=copies,
        seed=seed,
    )
    _check_sizes(table, sets, k, len(held), len(barred))
    preference = _with_an_aim(preference, table, ids.stated)
    dealt = k is None and not _has_budget(preference)
    size = -(-(table.height - len(barred)) // sets) if dealt else k
    if preference.order:
        check_order(table, preference, size)
    problem = prepared(
        preference, table, ids, k=size, alpha=alpha, client=client, keep=table is pool, dealt=dealt
    )
    problem = replace(problem, include=held, exclude=barred, seed=seed, copies=copies or dealt)
    log_unknown(problem.pool)
    partition = deal_out(problem, sets) if dealt else pick_sets(problem, sets)
    if preference.rules:
        for outcome in chain(map(partition.outcome, range(sets)), [partition.together()]):
            log_blank_passes(outcome)
    return Split(partition)


def _check_sizes(table: Table, sets: int, k: int | None, held: int, barred: int) -> None:
    available = table.height - barred
    left = f" once {barred:,} are left out" if barred else ""
    has = f"{table.name} has only {counted(available, 'row')}{left}"
    if sets > available:
        raise InputError(f"There are more sets than rows: you asked for {sets:,}, and {has}.")
    if k is not None and sets * k > available:
        raise InputError(
            f"It takes {sets * k:,} rows to make {counted(sets, 'set')} of {k:,}, and {has}. Ask "
            f"for fewer sets or for k = {available // sets:,}, or leave k out to deal every row."
        )
    if k is not None and held > sets * k:
        raise InputError(f"{held:,} rows are included, and the sets have room for {sets * k:,}.")


def _with_an_aim(preference: Preference, table: Table, id_column: str | None) -> Preference:
    """With nothing else to aim at, each set represents the pool. Bare names are dealt by lot."""
    aims = preference.features, preference.maximize, preference.minimize, preference.represent
    if any(aims) or not set(table.feature_columns()) - {id_column}:
        return preference
    return preference.replace(represent="all")


def _has_budget(preference: Preference) -> bool:
    """Whether a budget in each set can decide its size. A lone minimum stops only `minimize`."""
    lessened = preference.minimize and not preference.maximize
    budgets = [rule for rule in preference.rules if rule.is_budget and not rule.across]
    return any(lessened or rule.max is not None for rule in budgets)
