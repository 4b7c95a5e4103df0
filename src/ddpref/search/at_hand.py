"""Running one search method on rows that are all at hand."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from ddpref.columns import Encoded, Geometry, Rows
from ddpref.columns.compiled import Floats, Ints, draws
from ddpref.columns.constraints import miss_of_sums
from ddpref.columns.rows import Ragged
from ddpref.columns.tags import per_row
from ddpref.errors import InputError
from ddpref.objective import Objective, trials
from ddpref.objective.state import State
from ddpref.objective.term import Form
from ddpref.search.local.climb import climb
from ddpref.search.paper import dd_select, exhaustive
from ddpref.search.problem import NO_PRICES, Found, Method, Problem
from ddpref.search.waiting import patiently

# Work is counted in cells, one for each row and feature that a step looks at.
CELLS_A_SECOND = 1e9  # for estimates in messages only
MOST_WORK = 3e11
_BRIEF = 1e8  # work too short to need a thread that listens for Ctrl-C
_MOST_CELLS = 2e8  # the paper's methods hold the whole pool, encoded


class Effort(NamedTuple):
    """How hard `auto` tries. With no work to spend, it tries once."""

    least: float = 0.0  # work
    most: float = 0.0
    least_rise: float = 0.0  # a swap must add more than this to V


def check_work(problem: Problem, k: int) -> None:
    """Refuse at once what would take many minutes, or more memory than a machine has."""
    objective, method, n = problem.objective, problem.method, problem.available
    if method == "auto" and not (objective.paired or objective.has_rules):
        return
    work = _work(method, n, k, k - len(problem.include)) * (len(objective.paired) + 1)
    if work > MOST_WORK:
        seconds = math.log10(work) - math.log10(CELLS_A_SECOND)
        units = (("years", 3.156e7), ("days", 86400), ("hours", 3600), ("minutes", 60))
        unit, size = next((u, size) for u, size in units if seconds > math.log10(2 * size))
        amount = seconds - math.log10(size)
        time = f"{10**amount:,.0f}" if amount < 9 else f"10^{amount:.0f}"
        remedy = "Ask for fewer." if method == "auto" else 'The default method, "auto", is quick.'
        raise InputError(
            f"Picking {k:,} of {n:,} rows by method {method!r} would take about {time} {unit}. "
            + remedy
        )
    cells = n * len(objective.encoder.fields)
    if method != "auto" and cells > _MOST_CELLS:
        raise InputError(
            f"Method {method!r} would hold all {n:,} rows in memory, about "
            f'{cells * 32e-9:,.0f} GB. The default method, "auto", does not.'
        )


def _work(method: Method, n: int, k: int, free: int) -> int:
    if method == "exhaustive":
        size = max(min(free - 1, n - k), 0)
        return 3 * (n + 16) * math.comb(max(n - k + free - 1, 0), min(size, 400))
    steps = {"auto": 0, "greedy": 2 * k, "lookahead": 3 * n + 2 * k, "dd-select": 2 * k * n}[method]
    return (n + 16) * steps or 8 * k * min(n, 4 * k)


def _few_sets(objective: Objective, n: int, k: int, free: int, work: float) -> bool:
    """Whether trying every set takes no more than this much work."""
    cells = 4 * len(objective.bounded) + len(objective.encoder.fields) + 1
    return n < 200 and _work("exhaustive", n, k, free) * cells <= work


def solve(
    problem: Problem,
    rows: Rows,
    k: int,
    effort: Effort,
    start: Ints | None = None,
    prices: Mapping[int, float] = NO_PRICES,
) -> Found:
    """Pick k of `rows`, which are in the pool's order and hold the included and `start`."""
    objective, n, fixed = problem.objective, len(rows.positions), len(problem.include)
    method = problem.method if start is None else "auto"
    if method == "auto" and _few_sets(objective, n, k, k - fixed, 2 * effort.least):
        method = "exhaustive"
    included = rows.positions.searchsorted(problem.include)
    in_order = problem.method != "auto" and problem.seed == 0  # the paper's argmax takes the first
    ties = -rows.positions if in_order else draws(rows.positions, problem.seed)
    if method != "auto" and (fixed or not in_order):  # these methods go through the rows in order
        order = _first(included, np.argsort(-ties))
        rows, ties, included = rows.take(order), ties[order], np.arange(fixed)
    encoded = problem.pool.encode(rows)
    state = objective.state(rows, k, encoded)
    state.tally["fixed"] = fixed
    # In a set of thousands, the last small gains would take most of the time.
    state.tally["least_rise"] = max(effort.least_rise, 1e-7 if k > 1000 else 0.0)
    state.ties[:] = ties
    add_chance(problem, rows.positions, state)
    _set_prices(state, prices)
    best, record = np.zeros(k, np.int64), np.array([-np.inf, np.inf, 0.0])
    if not (len(state.terms) or objective.bounded):
        best[:] = _first(included, _by_worth(state))[:k]
        record[:2] = objective.constant + state.worth[best].mean(), 0
    elif k in (fixed, n):
        best[:] = _first(included, np.arange(n))[:k]
        record[:2] = _as_it_is(state, best)
    elif method == "auto":
        if effort.least:
            state = state._replace(promise=_promise(objective, encoded, state.worth, k))
        first = included if start is None else _first(included, _kept(state, rows, start))[:k]
        seed, work = problem.seed * 1_000_003 % 2**62, np.array(effort[:2])
        size = max(
            effort.most, 8 * k * n * (len(state.terms) + 1 + 16 * len(state.cache.slots) / n)
        )
        _run(state, size, size, lambda: climb(state, first, seed, work, best, record))
    else:
        _as_published(method, state, best, record)
    value, miss, lead = record.tolist()
    miss = miss or miss_of_sums(objective.rules, rows, best)
    return Found(rows, encoded, best, value, miss, lead, _prices_of(objective, state))


def valued(problem: Problem, rows: Rows, members: Ints, like: Found) -> Found:
    """A set of `rows` that was found some other way, with the lead and prices of an earlier one."""
    picks = rows.take(members)
    value, miss = _as_it_is(problem.objective.state(picks, len(members)), np.arange(len(members)))
    miss = miss or miss_of_sums(problem.objective.rules, rows, members)
    encoded = like.encoded if rows is like.rows and like.encoded else problem.pool.encode(rows)
    return Found(rows, encoded, members, float(value), float(miss), like.lead, like.prices)


def _first(some: Ints, order: Ints) -> Ints:
    return np.concatenate([some, order[~np.isin(order, some)]]) if len(some) else order


def _by_worth(state: State) -> Ints:
    return np.lexsort((-state.ties, -state.worth))


def _kept(state: State, rows: Rows, start: Ints) -> Ints:
    """The rows of an earlier set, with the worst last if there are too many."""
    kept = rows.positions.searchsorted(start)
    return kept[np.argsort(-state.worth[kept])] if len(kept) > state.tally["k"][0] else kept


def _promise(objective: Objective, encoded: list[Encoded], worth: Floats, k: int) -> Floats:
    """A row's worth and, where labels are wanted alike, what the rows that share one could add.

    Greedy steps would only find such a group by starting in it.
    """
    terms = objective.pairs.terms
    labelled = (terms["geometry"] == int(Geometry.EQUAL)) | (
        terms["geometry"] == int(Geometry.SPARSE)
    )
    for term in terms[labelled & (terms["target"] < 0.4) & (terms["form"] == int(Form.MATCH))]:
        labels = encoded[objective.encoder.owners[term["place"]][0]].labels().keys
        _, label, counts = np.unique(labels.values, return_inverse=True, return_counts=True)
        sharing = per_row(Ragged(labels.offsets, np.minimum(counts[label], k)), greatest=True)
        worth = worth + term["weight"] * np.nan_to_num(sharing / k) ** 2
    return worth


def _as_it_is(state: State, members: Ints) -> tuple[float, float]:
    tried = trials(state, members, members[:1])
    return tried.value[0, members[0]], tried.miss[0, members[0]]


def add_chance(problem: Problem, positions: Ints, state: State) -> None:
    if problem.objective.is_indifferent:  # a lottery: the highest draws that the rules allow
        state.worth[:] += draws(positions, problem.seed)
    elif problem.fresh:  # a random half of the rows sit out, unless nothing comes near them
        state.worth[:] -= 0.2 * (draws(positions, problem.seed + 1) < 0.5)
    state.unpriced[:] = state.worth


def _set_prices(state: State, prices: Mapping[int, float]) -> None:
    constraints = state.rules.constraints
    if len(constraints):
        state.tally["budgeted"] = (constraints["summed"] & (constraints["wish"] == 0)).any()
        constraints["step"] = 0.04
        for rule, price in prices.items():
            own = (constraints["rule"] == rule) & (constraints["summed"] > 0)
            constraints["price"][own], constraints["step"][own] = price, abs(price) / 8 + 0.002


def _prices_of(objective: Objective, state: State) -> Mapping[int, float]:
    if not state.tally["budgeted"][0]:
        return NO_PRICES
    summed = state.rules.constraints[state.rules.constraints["summed"] > 0]
    return {
        r: price for r, price in summed[["rule", "price"]].tolist() if objective.rules[r].is_budget
    }


def _as_published(method: Method, state: State, best: Ints, record: Floats) -> None:
    n, k, fixed = len(state.worth), len(best), int(state.tally["fixed"][0])
    work = _work(method, n, k, k - fixed) * (len(state.terms) + 1)

    def greedy_from_each(seeds: Ints, given: Ints) -> None:
        start = np.append(given, 0)
        _run(state, work, len(seeds), lambda: dd_select(state, start, seeds, best, record))

    def every_set(into: Ints, its_record: Floats) -> None:
        base, bases = np.arange(len(into) - 1), math.comb(n - 1 - fixed, len(into) - 1 - fixed)
        _run(state, work, bases, lambda: exhaustive(state, base, into, its_record))

    included = np.arange(fixed)
    if method == "greedy":
        start = included if fixed else _by_worth(state)[:1]
        greedy_from_each(start[-1:], start[:-1])
    elif method == "dd-select":
        best[:] = np.arange(k)  # line 3 of Algorithm 1
        record[:2] = _as_it_is(state, best)
        greedy_from_each(np.arange(fixed, n), included)
    elif method == "lookahead" and k - fixed > 2:
        pair = np.zeros(fixed + 2, np.int64)
        every_set(pair, record.copy())
        greedy_from_each(pair[-1:], pair[:-1])
    else:
        every_set(best, record)


def _run(state: State, work: float, steps: float, search: Callable[[], None]) -> None:
    if work < _BRIEF:
        return search()
    tally = state.tally
    tally["steps"] = 0
    try:
        patiently(search, "Searching", lambda: tally["steps"][0] / steps)
    except BaseException:
        tally["stop"] = 1
        raise
    return None
