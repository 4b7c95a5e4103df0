"""Why each item of a set is in it, and why another is not."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ddpref.columns import Rows
from ddpref.columns.compiled import Ints
from ddpref.columns.constraints import constraints_of
from ddpref.columns.distances import stacked
from ddpref.objective import trials
from ddpref.objective.score import Score, score_of
from ddpref.objective.state import new_state
from ddpref.search import Outcome
from ddpref.tables.naming import labels
from ddpref.words import amount, capital, joined

TIE = 1e-9  # values closer than this are the same
TYPICAL = 128  # rows of the pool that a pick is compared with
_CELLS = 1 << 22  # of trials held at once


@dataclass(frozen=True)
class Swap:
    """The other item of an exchange."""

    row: int
    label: str
    value: float  # V after the exchange


@dataclass(frozen=True)
class Reason:
    label: str
    sentence: str
    stand_in: Swap | None  # the best within the rules, among the rows that the search looked at


@dataclass(frozen=True)
class WhyNot:
    row: int
    label: str
    sentence: str
    instead_of: Swap | None = None  # the pick whose place it would take at the least loss


def why(outcome: Outcome) -> list[Reason]:
    """A reason for each pick, in the selection's order."""
    picks = outcome.picks.positions.tolist()
    if not picks:
        return []
    swaps = list(_stand_ins(outcome))
    rows = [*picks, *(swap[0] for swap, _ in swaps if swap)]
    names = dict(zip(rows, labels(outcome.problem.pool.table, rows), strict=True))
    found = []
    for row, strengths, (swap, needs) in zip(picks, _strengths(outcome), swaps, strict=True):
        clauses = ["was asked for"] if row in outcome.problem.include else []
        clauses += strengths
        if quotas := _counted_toward(outcome, row):
            clauses.append(f"is needed for {joined([f'“{rule}”' for rule in quotas])}")
        if needs := [rule for rule in needs if rule not in quotas]:
            clauses.append(f"a better row in its place would break {_rules(needs)}")
        text = "; ".join(clauses) or "is no better than a typical row here"
        stand_in = swap and Swap(swap[0], names[swap[0]], swap[1])
        found.append(Reason(names[row], capital(text) + ".", stand_in))
    return found


def _stand_ins(outcome: Outcome) -> Iterator[tuple[tuple[int, float] | None, list[str]]]:
    """For each pick: the best row within the rules, and the rules that only this pick upholds."""
    rows = Rows.union(
        [
            outcome.found.rows,
            outcome.problem.open(outcome.problem.pool.sample),
        ]
    )
    members = rows.positions.searchsorted(outcome.picks.positions.tolist())
    state = outcome.problem.objective.state(rows, len(members))
    for leaving in _batches(members, 2 * len(rows.positions)):
        tried = trials(state, members, leaving)
        for own, value, miss in zip(leaving, tried.value, tried.miss, strict=True):
            value[own] = -np.inf
            allowed = np.where(miss > 0, -np.inf, value)
            best = int(allowed.round(12).argmax())
            swap = (int(rows.positions[best]), float(allowed[best]))
            needs = []
            if value.max() > max(outcome.score.value, allowed[best]) + TIE:
                needs = _upheld(outcome, rows, members[members != own], int(value.argmax()))
            yield swap if swap[1] > -np.inf else None, needs


def _upheld(outcome: Outcome, rows: Rows, others: Ints, better: int) -> list[str]:
    """The rules that would break if the `better` row completed the set."""
    return broken(_score(outcome, rows, np.append(others, better)))


def _counted_toward(outcome: Outcome, row: int) -> list[str]:
    """The quotas and coverage, wished for or not, that would fall short without this pick."""
    rules, found = outcome.problem.preference.rules, outcome.found
    quotas = [r for r, rule in enumerate(rules) if rule.min and (rule.where or rule.per)]
    if not quotas:
        return []
    rest, now = found.rows.take(found.members[found.positions != row]), outcome.score.rules
    readers, k = outcome.problem.objective.rules, len(rest.positions)
    return [
        now[r].rule for r in quotas if constraints_of({r: readers[r]}, rest).miss(k) > now[r].miss
    ]


def _strengths(outcome: Outcome) -> Iterator[list[str]]:
    """The parts of V in which each pick does most better than typical rows would in its place."""
    goal, pool, found = (
        outcome.problem.objective,
        outcome.problem.pool,
        outcome.found,
    )
    picks = found.rows.take(found.members)
    picks = picks.take(np.argsort(picks.positions))
    picks = picks.take(picks.positions.searchsorted(outcome.picks.positions.tolist()))
    others = np.flatnonzero(~np.isin(pool.sample.positions, picks.positions))
    rows = Rows.concat([picks, pool.sample.take(others[:: len(others) // TYPICAL + 1])])
    k, n = len(picks.positions), len(rows.positions)
    typical = slice(k if n > k else 0, n)
    encoded = goal.encoder.encode(rows)
    depth = {}
    for term in (term for term in goal.terms if term.by_quality or term in goal.item_terms):
        own = goal.item_scores(term, rows, encoded, k)
        depth[term.name] = goal.weights[term] * (own - own[typical].mean()) / k
    varied = np.array([term.kind == "diversity" for term in goal.paired], bool)
    pairs, names = goal.pairs.only(varied), [t.name for t in goal.paired if t.kind == "diversity"]
    # Diversity is compared with known cells only: merely being known is no reason to be picked.
    places = stacked([one.place for one in encoded], n)[pairs.terms["place"]]
    known = ~np.isnan(places) & (np.arange(n) >= k)
    peers = known / known.sum(axis=1, keepdims=True).clip(1)
    state = new_state(pairs, encoded, np.zeros(n), k)
    for leaving in _batches(np.arange(k), (2 + 3 * len(names)) * n):
        tried = trials(state, np.arange(k), leaving, terms=True)
        for at, match, diversity in zip(leaving, tried.score, tried.low, strict=True):
            gain = pairs.terms["weight"] * (match[:, at] - (match * peers).sum(axis=1))
            gain *= peers.any(axis=1)
            wider = diversity[:, at] > (diversity * peers).sum(axis=1)
            verbs = np.where(wider, "adds variety in", "is like the others in")
            deep = [(own[at], "does well on", name) for name, own in depth.items()]
            # Alike only by being as good as the rest
            gain[~wider & (np.array([depth[name][at] for name in names]) > gain / 4)] = 0
            yield _phrases([*deep, *zip(gain, verbs, names, strict=True)])


def why_not(outcome: Outcome, asked: Ints) -> list[WhyNot]:
    pool = outcome.problem.pool
    if not len(asked):
        return []
    every = list(dict.fromkeys([*asked.tolist(), *outcome.picks.positions.tolist()]))
    rows = pool.rows(np.array(every))
    names = dict(zip(every, labels(pool.table, every), strict=True))
    return [_why_not(outcome, rows, row, names) for row in dict.fromkeys(asked.tolist())]


def _why_not(outcome: Outcome, rows: Rows, row: int, names: dict[int, str]) -> WhyNot:
    request = outcome.problem
    free = np.setdiff1d(outcome.picks.positions.tolist(), request.include)
    if row in outcome.picks.positions.tolist():
        return WhyNot(row, names[row], "It is in the set.")
    if row in request.exclude:
        return WhyNot(row, names[row], "It was excluded.")
    if not len(free):
        return WhyNot(row, names[row], "The set has no place that is free to change.")
    rows = rows.only(np.sort([*outcome.picks.positions.tolist(), row]))
    members, leaving = (
        rows.positions.searchsorted(at) for at in (outcome.picks.positions.tolist(), free)
    )
    (new,) = rows.positions.searchsorted([row])
    tried = trials(outcome.problem.objective.state(rows, len(members)), members, leaving)
    value, allowed = tried.value[:, new], tried.miss[:, new] == 0

    def exchanged(at: np.intp) -> tuple[Swap, Score]:
        score = _score(outcome, rows, np.where(members == leaving[at], new, members))
        return Swap(int(free[at]), names[free[at]], score.value), score

    swap, score = exchanged(value.argmax())
    if not allowed.any():
        text = f"No single swap lets it in. In the place of {swap.label}, it would break "
        text += f"{_rules(broken(score))}."
        return WhyNot(row, names[row], text)
    text = ""
    if broken(score) and score.value > outcome.score.value + TIE:
        text = f"In the place of {swap.label} it would raise V, but break {_rules(broken(score))}. "
    swap, score = exchanged(np.where(allowed, value, -np.inf).argmax())
    return WhyNot(row, names[row], text + _outcome(outcome, swap, score), swap)


def _outcome(outcome: Outcome, swap: Swap, after: Score) -> str:
    change = after.value - outcome.score.value
    if abs(change) <= TIE:
        return f"It is just as good as {swap.label}, which won the tie."
    if change > 0:
        cause = "A fresh set gives up" if outcome.problem.fresh else "The search missed"
        return (
            f"In the place of {swap.label} it would raise V by {amount(change)}. {cause} that gain."
        )
    causes = "; ".join(_phrases(_losses(outcome.score, after))) or "it does a little worse"
    return f"At best, in the place of {swap.label}, it lowers V by {amount(change)}: {causes}."


def _losses(before: Score, after: Score) -> Iterator[tuple[float, str, str]]:
    for name, now in before.features.items():
        then = after.features[name]
        yield now.from_depth - then.from_depth, "it does worse on", name
        way = "the set would stray further from the wanted diversity in"
        yield now.from_diversity - then.from_diversity, way, name
    for was, wish in zip(before.rules, after.rules, strict=True):
        yield (
            (was.from_wish or 0) - (wish.from_wish or 0),
            "it goes against the wish",
            f"“{wish.rule}”",
        )


def _phrases(parts: Iterable[tuple[float, str, str]]) -> list[str]:
    """The largest few of (size, verb, object), with each verb said once."""
    largest = sorted(parts, key=lambda part: -part[0])[:3]
    groups: dict[str, list[str]] = {}
    for size, verb, name in largest:
        if size > max(TIE, largest[0][0] / 4):
            groups.setdefault(verb, []).append(name)
    return [f"{verb} {joined(names)}" for verb, names in groups.items()]


def _score(outcome: Outcome, rows: Rows, members: Ints) -> Score:
    return score_of(
        outcome.problem.objective,
        outcome.problem.pool,
        rows.take(np.sort(members)),
    )


def broken(score: Score) -> list[str]:
    return [rule.rule for rule in score.rules if rule.miss and rule.from_wish is None]


def _rules(rules: list[str]) -> str:
    """Alternatives and budgets that decide the size add bounds that no stated rule shows."""
    quoted = joined([f"“{rule}”" for rule in rules])
    return f"the rule{'s' * (len(rules) > 1)} {quoted}" if rules else "a bound on the set"


def _batches(members: Ints, cells_each: int) -> list[Ints]:
    return np.array_split(members, min(len(members), len(members) * cells_each // _CELLS + 1))
