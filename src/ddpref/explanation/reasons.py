"""Why each item of a set is in it, and why another is not."""

import math
from collections.abc import Iterator

import numpy as np

from ddpref.columns import Rows
from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.explanation.binding import sizing_budget
from ddpref.explanation.effects import PartOfV, effects
from ddpref.explanation.notes import Reason, Swap, WhyNot
from ddpref.explanation.phrases import Phrases, largest
from ddpref.explanation.swaps import TIE, Swaps
from ddpref.objective import Term
from ddpref.objective.rules import RuleTerm
from ddpref.search import Outcome, Problem
from ddpref.tables.naming import labels
from ddpref.words import amount, capital, joined

_TYPICAL = 128  # rows of the pool that a pick is compared with
_GROUP = 256  # in a larger set, a pick's diversity is judged among so many of the picks


def why(outcome: Outcome, asked: Ints, swaps: Swaps) -> list[Reason]:
    """A reason for the picks at these positions. Those that leave in `swaps` get a stand-in."""
    problem, positions = outcome.problem, swaps.rows.positions
    strengths, pinned = dict(_strengths(outcome)), set(problem.include.tolist())
    value = np.where(swaps.copy_of < 0, swaps.value, -np.inf)
    broken, sizing = swaps.count_against(swaps.musts), sizing_budget(problem)
    allowed = np.where(broken == 0, value, -np.inf)
    # Quotas, and a budget that decides the size, bar rows for every pick, so they explain none.
    given = [t for t in swaps.musts if _is_quota(t) or t is sizing]
    rivals = np.where(swaps.count_against(given) == 0, value, -np.inf)
    stand_ins = allowed.round(12).argmax(axis=1)
    place_of = {row: place for place, row in enumerate(positions[swaps.leaving].tolist())}
    rows = [*asked.tolist(), *positions[stand_ins].tolist()]
    names = dict(zip(rows, labels(problem.pool.table, rows), strict=True))
    quotas, outside = list(filter(_is_quota, swaps.against)), np.isfinite(swaps.value[0])
    found = []
    for row in asked.tolist():
        clauses, stand_in = ["pinned"] * (row in pinned) + strengths[row], None
        if (place := place_of.get(row)) is not None:
            if (best := float(allowed[place, stand_ins[place]])) > -np.inf:
                other = int(positions[stand_ins[place]])
                stand_in = Swap(other, names[other], best)
            needed = [t for t in quotas if _mostly(swaps.against[t][place, outside])]
            better = np.flatnonzero(rivals[place] > max(outcome.score.value, best) + TIE)
            if len(better) and row not in pinned:
                rules = _cited(swaps.broken(place, better[broken[place, better].argmin()]), problem)
                clauses.append(f"a better item in its place would break {rules}")
            elif needed and not strengths[row]:
                clauses.append(f"needed for {_cited(needed, problem)}")
        sentence = capital("; ".join(clauses) or _unremarkable(outcome)) + "."
        found.append(Reason(names[row], sentence, stand_in))
    return found


def _is_quota(term: Term) -> bool:
    """Whether the rule reserves places for some rows, as a squad's positions do."""
    if not isinstance(term, RuleTerm):
        return False
    rule = term.reader.rule
    return bool(rule.min and (rule.where or rule.per)) and not (rule.sum or rule.mean)


def _cited(terms: list[Term], problem: Problem) -> str:
    quoted = []
    for term in terms:
        if isinstance(term, RuleTerm):
            raised = term.reader.rule.min != problem.preference.rules[term.number].min
            quoted.append(f"“{term.name}”" + " (to be nearly filled)" * raised)
    if not quoted:  # alternatives and splits add bounds that nobody stated
        return "a bound on the set"
    return f"the rule{'s' * (len(quoted) > 1)} {joined(quoted)}"


def _mostly(flags: Array) -> bool:
    return 2 * int(flags.sum()) > len(flags)


def _unremarkable(outcome: Outcome) -> str:
    objective = outcome.problem.objective
    if objective.is_indifferent:
        return "drawn at random"
    if any(term.kind == "representation" for term in objective.terms):
        return "helps the set to be like the pool"
    return "no better than a typical item here"


def _strengths(outcome: Outcome) -> Iterator[tuple[int, list[str]]]:
    """Each pick's position, and the parts in which it most beats typical rows in its place."""
    problem, sample, k = outcome.problem, outcome.problem.pool.sample, len(outcome.picks.positions)
    others = np.flatnonzero(~np.isin(sample.positions, outcome.picks.positions))
    typical, groups = sample.take(others[:: len(others) // _TYPICAL + 1]), math.ceil(k / _GROUP)
    for group in range(groups):
        picks = outcome.picks.take(np.arange(group, k, groups))
        members, phrases = np.arange(len(picks.positions)), Phrases(problem, picks)
        found = effects(problem, Rows.concat([picks, typical]), members, members, k)
        wider, leads = {}, {}
        for part, gains in found.gains.items():
            if part in found.diversity:  # or a pick would lead just by not being blank
                gains = np.where(np.isnan(found.diversity[part]), np.nan, gains)
                wider[part] = _lead(found.diversity[part]) > 0
            if part.kind != "representation":  # which is the whole set's doing
                leads[part] = _lead(gains)
        for part in wider:
            # A pick that is good in a feature is like the other good ones for that reason alone.
            depth = leads.get(PartOfV("depth", part.name), 0.0)
            leads[part][~wider[part] & (depth > leads[part] / 4)] = 0
        for at, row in enumerate(picks.positions.tolist()):
            parts = largest({part: lead[at] for part, lead in leads.items()})
            said = (phrases.strength(part, at, part in wider and wider[part][at]) for part in parts)
            yield row, list(filter(None, said))


def _lead(figures: Floats) -> Floats:
    """Each member's own figure, less the mean of the rows that follow the members, if any do."""
    size, n = figures.shape
    own = figures.diagonal()
    others = figures[:, size:] if n > size else own[None]
    known = np.count_nonzero(~np.isnan(others), axis=1)
    return np.nan_to_num(np.where(known, own - np.nansum(others, axis=1) / known.clip(1), 0.0))


def why_not(outcome: Outcome, asked: Ints) -> list[WhyNot]:
    problem = outcome.problem
    rows = list(dict.fromkeys(asked.tolist()))
    if not rows:
        return []
    worst_first = outcome.best_first()[::-1]
    free = worst_first[~np.isin(worst_first, problem.include)]
    swaps = Swaps.of(outcome, problem.pool.rows(asked), free) if len(free) else None
    found = []
    for row, label in zip(rows, labels(problem.pool.table, rows), strict=True):
        sentence, instead_of = "The set has no place that is free to change.", None
        if row in worst_first:
            sentence = "It is in the set."
        elif row in problem.exclude and row not in outcome.copies:
            sentence = "It was excluded."
        elif swaps:
            at = int(swaps.rows.positions.searchsorted(row))
            sentence, instead_of = _tried(outcome, swaps, at)
        found.append(WhyNot(row, label, sentence, instead_of))
    return found


def _tried(outcome: Outcome, swaps: Swaps, row: int) -> tuple[str, Swap | None]:
    """What comes of the row in each pick's place. Places that a quota reserves come last."""
    table, positions = outcome.problem.pool.table, swaps.rows.positions
    if swaps.copy_of[row] >= 0:
        (label,) = labels(table, [positions[swaps.copy_of[row]]])
        return f"It is a copy of {label}, and a set holds each item once.", None
    value, broken = swaps.value[:, row], swaps.count_against(swaps.musts, row)

    def swap(place: int) -> Swap:
        leaving = int(positions[swaps.leaving[place]])
        return Swap(leaving, labels(table, [leaving])[0], float(value[place]))

    quotas = swaps.count_against(list(filter(_is_quota, swaps.musts)), row)
    best = int(np.lexsort((-value.round(12), quotas))[0])
    barred = ""
    if broken[best] and value[best] > outcome.score.value + TIE:
        rules = _cited(swaps.broken(best, row), outcome.problem)
        barred = f"In the place of {swap(best).label} it would raise the score, but break {rules}."
    if broken.all():
        if not barred:
            best = int(np.lexsort((-value.round(12), broken, quotas))[0])
            barred = f"In the place of {swap(best).label} it would break "
            barred += _cited(swaps.broken(best, row), outcome.problem)
            causes = "; ".join(_losses(outcome, swaps, best, row))
            is_worse = causes and value[best] < outcome.score.value - TIE
            barred += f", and lower the score too: {causes}." if is_worse else "."
        return f"No single swap lets it in. {barred}", None
    best = int(np.where(broken, -np.inf, value).round(12).argmax())
    return f"{barred} {_allowed(outcome, swaps, best, row, swap(best))}".strip(), swap(best)


def _allowed(outcome: Outcome, swaps: Swaps, place: int, row: int, swap: Swap) -> str:
    """What comes of a swap that the rules allow."""
    change = swap.value - outcome.score.value
    if outcome.problem.objective.is_indifferent:
        return f"It could take the place of {swap.label}, but was not drawn."
    if abs(change) <= TIE:
        return f"It is just as good as {swap.label}, which won the tie."
    if change > 0:
        cause = "A fresh set gives up" if outcome.problem.fresh else "The search missed"
        gain = f"it would raise the score by {amount(change)}"
        return f"In the place of {swap.label} {gain}. {cause} that gain."
    causes = "; ".join(_losses(outcome, swaps, place, row)) or "it does a little worse"
    return (
        f"At best, in the place of {swap.label}, it lowers the score by {amount(change)}: {causes}."
    )


def _losses(outcome: Outcome, swaps: Swaps, place: int, row: int) -> Iterator[str]:
    problem, leaving, k = outcome.problem, swaps.leaving[place], len(swaps.members)
    for term, against in swaps.against.items():
        if against[place, row] and not term.must_hold:
            yield f"it goes against the wish “{term.name}”"
    found = effects(problem, swaps.rows, swaps.members, np.array([leaving]), k)
    phrases = Phrases(problem, swaps.rows.take(np.array([row, leaving])))
    for part in largest({part: one[0, leaving] - one[0, row] for part, one in found.gains.items()}):
        diversity = found.diversity.get(part, found.gains[part])[0]
        if np.isnan(diversity[row]):
            yield f"its {part.name} is blank"
        else:
            yield phrases.weakness(part, 0, 1, diversity[row] > diversity[leaving])
