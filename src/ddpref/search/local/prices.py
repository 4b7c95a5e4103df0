"""Prices for budgets. At a tight bound no single swap helps, since a dearer row needs a cheaper one
to go with it. So the search first drops the bound and charges for cost instead, at the price where
the best set about meets it (the Lagrangian's optimum), and only then makes the bound hold.
"""

from ddpref.columns.compiled import inner
from ddpref.objective.state import State

_CLOSE = 0.1  # typical costs from its bound, at which a budget of a small set counts as met


@inner()
def reprice(s: State) -> bool:
    """Move each price towards meeting its bound, by steps that double until one overshoots."""
    moved, close = False, max(_CLOSE, s.tally[0].k / 200)
    for c in range(len(s.rules.constraints)):
        budget = s.rules.constraints[c]
        over, under = budget.load - budget.high, budget.low - budget.load
        up = over > close or (budget.price < 0 and under < -close)
        down = under > close or (budget.price > 0 and over < -close)
        if budget.priced and up != down:
            budget.turns += up != (budget.step > 0)
            size = abs(budget.step) * (
                2.0 if not budget.turns else 0.5 if up != (budget.step > 0) else 1.1
            )
            budget.step = size if up else -size
            price = budget.price + budget.step
            budget.price = 0.0 if price * budget.price < 0 else price
            moved = True
    return moved


@inner()
def charge(s: State, level: float) -> None:
    """Take `level` times the prices off each row's worth. At 0, the bounds are back in force."""
    for c in range(len(s.rules.constraints)):
        budget = s.rules.constraints[c]
        budget.priced = level > 0 and budget.summed and not budget.wish
    constraints, _, starts, entries, coefficients = s.rules
    for i in range(len(s.worth)):
        cost = 0.0
        for entry in range(starts[i], starts[i + 1]):
            cost += constraints[entries[entry]].price * coefficients[entry]
        s.worth[i] = s.unpriced[i] - level * cost
    s.tally[0].worth = 0.0
    for member in s.members[: s.tally[0].size]:
        s.tally[0].worth += s.worth[member]
