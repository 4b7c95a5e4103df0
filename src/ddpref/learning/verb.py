"""`learn`: checks its arguments, then delegates."""

import logging
from collections.abc import Sequence
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np

from ddpref.checks import whole_number
from ddpref.columns.kinds import ON_A_LINE
from ddpref.errors import InputError, suggest
from ddpref.language import Measure, Preference
from ddpref.learning.choice import learn_choice
from ddpref.learning.diversities import pool_size
from ddpref.learning.examples import Examples, gather
from ddpref.learning.kde import PULL, learn_kde
from ddpref.learning.verdict import judge

log = logging.getLogger("ddpref")

Method = Literal["auto", "choice", "kde"]
METHODS: tuple[Method, ...] = get_args(Method)
MEASURES: tuple[Measure, ...] = ("breadth", "distance", "spread", "skew")
_TRIED: tuple[Measure, ...] = ("breadth", "spread", "skew")


def learn(
    examples: Any,
    pool: Any = None,
    *,
    method: Method = "auto",
    features: Sequence[str] | None = None,
    id_column: str | None = None,
    set_column: str | None = None,
    chosen_column: str | None = None,
    measure: Measure | None = None,
    pull: float = PULL,
    rules: bool = True,
    seed: int = 0,
) -> Preference:
    """Learn the preference that example sets show.

    Args:
        examples: A list of sets, each a table or a list of the pool's ids. Or one long table in
            which `set` names each row's set and `chosen` marks the rows that were picked.
        pool: The catalogue that the sets were picked from.
        method: "choice" learns from what was passed over, and so needs pools. "kde" is the paper's
            learner. "auto" is "choice" wherever a pool is known.
        features: The columns to learn from. By default, all that describe the items.
        id_column: The column of ids, in place of the inferred one.
        set_column: The column that names the sets, if not `set`.
        chosen_column: The column that marks the picked rows, if not `chosen`.
        measure: The diversity measure for numbers: "breadth", "distance", "spread" or the paper's
            "skew". By default "choice" takes the one that fits best, and "kde" takes "distance".
        pull: How hard "kde" holds the weights to equal ones. 0 is the paper's equation 16.
        rules: Add, as wishes, the rules that every example obeys and chance would not explain.
        seed: Decides which rows of a large pool are sampled.
    """
    _check(method, measure, pull)
    if not isinstance(rules, bool):
        raise InputError("rules is True or False here. Give rules of your own to `select`.")
    rng = np.random.default_rng(whole_number(0 if seed is None else seed, "seed", -np.inf) % 2**61)
    gathered = gather(
        examples,
        pool,
        features=features,
        id_column=id_column,
        set_column=set_column,
        chosen_column=chosen_column,
    )
    by_choice = _by_choice(method, gathered)
    verdict, learned = judge(gathered), {}
    if not verdict.holds:
        log.warning("The examples look much like random picks, so what was learned may be noise.")
    proposed = verdict.wishes if rules else []
    if by_choice:
        measures = [measure] if measure else _TRIED
        learned = learn_choice(gathered, measures, proposed, verdict.by_feature, rng)
    by_choice = bool(learned)  # no feature may tell the chosen rows from the rest
    learned = learned or learn_kde(gathered, measure or "distance", float(pull))
    # Missing a wish by one item costs half its weight, which is more than one item can gain.
    weight = round(sum(feature.weight for feature in learned.values()), 1)
    wishes = tuple(one.rule.replace(weight=weight) for one in proposed)
    log.info(
        "Learned from %s of %s items in all, %s.",
        f"{len(gathered):,} sets" if len(gathered) > 1 else "1 set",
        f"{len(gathered.chosen()):,}",
        "against the rows passed over" if by_choice else "by what is common in them",
    )
    for wish in wishes:
        log.info("Every set has %s. Added as a wish.", wish)
    table = gathered.table
    for name in filter(table.has, learned):
        if learned[name].kind in ON_A_LINE:
            learned[name] = learned[name].replace(unit=table.unit(name).symbol)
    # By way of the file's shape, so that what is returned is what a saved file gives back.
    preference = Preference(features=learned, rules=wishes, id_column=gathered.id_column)
    if any(feature.usual_diversity for feature in learned.values()):
        preference = preference.replace(pool_size=pool_size(gathered))
    return Preference.from_dict(preference.to_dict())


def _check(method: str, measure: str | None, pull: float) -> None:
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. {suggest(method, METHODS)}")
    if measure is not None and measure not in MEASURES:
        raise InputError(f"measure cannot be {measure!r}. {suggest(measure, MEASURES)}")
    if not (isinstance(pull, Real) and pull >= 0):
        raise InputError(f"pull must be a number, 0 or more, not {pull!r}.")


def _by_choice(method: str, examples: Examples) -> bool:
    if method == "choice" and not examples.has_pools:
        raise InputError(
            'The method "choice" learns from the rows that were passed over, and these examples '
            'have none. Give `pool` (--pool) or a `chosen` column, or use the method "kde".'
        )
    return method != "kde" and examples.has_pools
