"""Running one search method on rows that are all at hand."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from ddpref.columns import Encoded, Rows
from ddpref.columns.compiled import Floats, Ints, draws
from ddpref.errors import InputError
from ddpref.search.candidates import state_for
from ddpref.search.goal import Goal
from ddpref.search.methods import STRICT, climb, from_bases
from ddpref.search.state import Measure, State
from ddpref.search.waiting import patiently

Method = Literal["auto", "greedy", "dd-select", "lookahead", "exhaustive"]
METHODS: tuple[Method, ...] = get_args(Method)

# Work is counted in cells, one for each row and feature that a step looks at.
CELLS_A_SECOND = 1e9  # for estimates in messages only
MOST_WORK = 3e11
_NO_PRICES: Mapping[int, float] = {}
_BRIEF = 1e8  # work too short to need a thread that listens for Ctrl-C
_MOST_CELLS = 2e8  # the paper's methods hold the whole pool, encoded


@dataclass(slots=True)
class Request:
    method: Method = "auto"
    include: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # sorted positions
    exclude: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    seed: int = 0
    fresh: bool = False
    scouted: Any = None  # the shortlist of a first pass that has been made already
    diagnose: bool = True  # whether to work out why rules cannot hold, which takes a while

    def open(self, rows: Rows) -> Rows:
        """The rows that are not excluded."""
        if not len(self.exclude):
            return rows
        return rows.take(np.flatnonzero(~np.isin(rows.positions, self.exclude)))


class Effort(NamedTuple):
    """How hard `auto` tries. With no work to spend, it tries once."""

    least: float = 0.0  # work
    most: float = 0.0
    least_rise: float = 0.0  # a swap must add more than this to V


class Found(NamedTuple):
    """The best set among `rows`. It obeys the rules if `miss` is 0."""

    rows: Rows
    encoded: list[Encoded]
    members: Ints  # indices into `rows`
    value: float
    miss: float
    lead: float = 0.0  # roughly how far `value` is above a random set's
    prices: Mapping[int, float] = _NO_PRICES  # by rule: what a typical cost took off a row's depth

    @property
    def positions(self) -> Ints:
        return self.rows.positions[self.members]

    def without(self, position: int) -> "Found":
        return self._replace(members=self.members[self.positions != position])


def check_work(goal: Goal, method: Method, n: int, k: int, free: int) -> None:
    """Refuse at once what would take many minutes, or more memory than a machine has."""
    if not k:
        return
    features = len(goal.active) + 1 + k * int((goal.terms()["measure"] == Measure.NEAREST).sum())
    work = _work(method, n, k, free) * features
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
    if method != "auto" and n * len(goal.weight) > _MOST_CELLS:
        raise InputError(
            f"Method {method!r} would hold all {n:,} rows in memory, about "
            f'{n * len(goal.weight) * 32e-9:,.0f} GB. The default method, "auto", does not.'
        )


def _work(method: Method, n: int, k: int, free: int) -> int:
    if method == "exhaustive":
        size = max(min(free - 1, n - k), 0)  # the count of bases, short of numbers past all use
        return 3 * (n + 16) * math.comb(max(n - k + free - 1, 0), min(size, 400))
    steps = {"auto": 0, "greedy": 2 * k, "lookahead": 3 * n + 2 * k, "dd-select": 2 * k * n}[method]
    return (n + 16) * steps or 8 * k * min(n, 4 * k)


def _few_sets(goal: Goal, n: int, k: int, free: int, work: float) -> bool:
    """Whether trying every set takes no more than this much work."""
    cells = 4 * len(goal.wish) + len(goal.every_term) + 1
    return n < 200 and _work("exhaustive", n, k, free) * cells <= work


def solve(
    goal: Goal,
    rows: Rows,
    request: Request,
    k: int,
    effort: Effort,
    start: Ints | None = None,
    prices: Mapping[int, float] = _NO_PRICES,
) -> Found:
    """Pick k of `rows`, which are in the pool's order and hold the included and `start`."""
    n, fixed = len(rows.positions), len(request.include)
    method = request.method if start is None else "auto"
    if method == "auto" and _few_sets(goal, n, k, k - fixed, 2 * effort.least):
        method = "exhaustive"
    included = rows.positions.searchsorted(request.include)
    in_order = request.method != "auto" and request.seed == 0  # the paper's argmax takes the first
    ties = -rows.positions if in_order else draws(rows.positions, request.seed)
    if method != "auto" and (fixed or not in_order):  # these methods go through the rows in order
        order = np.argsort(-ties)
        order = np.concatenate([included, order[~np.isin(order, included)]]) if fixed else order
        rows, ties, included = rows.take(order), ties[order], np.arange(fixed)
    encoded = goal.encoder.encode(rows)
    state = state_for(goal, rows, k, encoded)
    state.tally["fixed"], state.tally["least_rise"] = fixed, effort.least_rise
    state.ties[:] = ties
    if request.fresh:
        # A random half of the rows sit out, unless nothing comes near to taking their place.
        state.depth[:] -= 0.2 * (draws(rows.positions, request.seed + 1) < 0.5)
        state.scratch[4] = state.depth
    budgets = state.constraints
    if goal.wish:
        state.tally["budgeted"] = (budgets["summed"] & (budgets["rule"] == 0)).any()
        for rule, price in prices.items():
            own = budgets["budget"] == rule
            budgets["price"][own], budgets["step"][own] = price, abs(price) / 8 + 0.002
    best, record = np.zeros(k, np.int64), np.array([-np.inf, np.inf, 0.0])
    if not (len(state.terms) or goal.wish):
        best[:] = np.concatenate([included, _deepest(state, included)[: k - fixed]])
        record[:2] = goal.constant + state.depth[best].mean(), 0
    elif fixed == k or k == n:
        rest = np.delete(np.arange(n), included)[: k - fixed]
        state.tally["fixed"] = 0
        from_bases(state, np.concatenate([included, rest]), -1, STRICT, best, record)
    elif method == "auto":
        first = included if start is None else rows.positions.searchsorted(start)
        first = np.concatenate([included, first[~np.isin(first, included)]]) if fixed else first
        seed, work = request.seed * 1_000_003 % 2**62, np.array(effort[:2])
        size = max(effort.most, 8 * k * n * (len(state.terms) + 1 + k * bool(len(state.cached))))
        _run(state, size, size, lambda: climb(state, first, seed, work, best, record))
    else:
        _as_published(method, state, best, record)
    value, miss, lead = record.tolist()
    if goal.wish:
        prices = dict(budgets[["budget", "price"]][budgets["budget"] >= 0].tolist())
    return Found(rows, encoded, best, value, miss, lead, prices)


def _as_published(method: Method, state: State, best: Ints, record: Floats) -> None:
    n, k, fixed = len(state.depth), len(best), int(state.tally["fixed"][0])
    work = _work(method, n, k, k - fixed) * (len(state.terms) + 1)

    def sweep(base: Ints, last: int = -1, penalty: float = 1.0, into: Ints = best) -> None:
        bases = max(math.comb(max(last + 1 - fixed, 0), len(base)), 1)
        own = record if into is best else record.copy()
        _run(state, work, bases, lambda: from_bases(state, base, last, penalty, into, own))

    if method == "greedy":
        sweep(_deepest(state, np.arange(fixed))[: fixed == 0])
    elif method == "dd-select":
        sweep(np.arange(fixed, k), penalty=STRICT)  # line 3 of Algorithm 1
        sweep(np.array([fixed]), n - 1)
    elif method == "lookahead" and k - fixed > 2:
        pair = np.zeros(fixed + 2, np.int64)
        sweep(np.array([fixed]), n - 2, STRICT, pair)
        sweep(pair[fixed:])
    else:
        sweep(np.arange(fixed, k - 1), n - 2, STRICT)


def _deepest(state: State, included: Ints) -> Ints:
    """The rows that are not included, best first."""
    order = np.lexsort((-state.ties, -state.depth))
    return order[~np.isin(order, included)] if len(included) else order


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
