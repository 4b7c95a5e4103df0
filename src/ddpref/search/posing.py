"""From a preference and a table to a problem that is ready to search."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import msgspec

from ddpref.columns import Pool
from ddpref.columns.ids import Ids
from ddpref.columns.pool import Chunks
from ddpref.language import Preference
from ddpref.objective import Objective, Term, terms_of
from ddpref.objective.affinity import Affinity
from ddpref.search.budget import by_spending
from ddpref.search.large import working_set
from ddpref.search.problem import Problem
from ddpref.tables import Table

_USUAL_SIZE = 30  # for terms that depend on the size of the set, where a budget is yet to decide it
_KEPT = 4  # preferences for which a table keeps its scales


def prepared(
    preference: Preference,
    table: Table,
    ids: Ids | None = None,
    *,
    k: int | None = None,
    alpha: float | None = None,
    client: Any = None,
    keep: bool = False,
    dealt: bool = False,
    survey: Callable[[Chunks, list[Term]], Pool] = lambda chunks, _: chunks.surveyed(),
) -> Problem:
    """The problem with no rows included or excluded.

    With `keep`, the table holds on to the surveyed pool, for the next call with this preference.
    `dealt` is for one of several sets that share out all the rows.
    """
    ids, size = ids or Ids(table, preference.id_column), k or _USUAL_SIZE
    kept: dict[Any, tuple[Pool, Objective]] = {}
    key = None
    if keep and client is None:
        kept = table.cached("pools", dict)
        stated = msgspec.msgpack.encode(preference, enc_hook=repr)
        key = stated, ids.stated, (size, dealt) if preference.represent else None
    if found := kept.pop(key, None):
        pool, objective = found
    else:
        terms, encoder = terms_of(preference, table, ids, size, dealt)
        pool = survey(Chunks.of(table, ids, encoder, client), terms)
        for block in encoder.blocks:
            block.keeps_codes = keep
        objective = Objective(terms, encoder, preference.alphas_by_name(alpha))
    if objective.alphas != (alphas := preference.alphas_by_name(alpha)):
        objective = Objective(objective.terms, pool.encoder, alphas)
    kept[key] = pool, objective
    for oldest in list(kept)[:-_KEPT]:
        kept.pop(oldest, None)
    return Problem(preference, pool, objective, k)


def pose(
    preference: Preference,
    table: Table,
    ids: Ids,
    *,
    k: int | None,
    alpha: float | None = None,
    client: Any = None,
    keep: bool = False,
    **asked: Any,
) -> Problem:
    """`asked` holds the other fields of a `Problem`."""

    def survey(chunks: Chunks, terms: list[Term]) -> Pool:
        """A huge pool is read only once, by scoring it on rough scales as it is surveyed."""
        if k and chunks.size >= working_set.HUGE:
            rough = chunks.glanced()
            objective = Objective(terms, rough.encoder, preference.alphas_by_name(alpha))
            if job := working_set.first_pass(Problem(preference, rough, objective, k, **asked), k):
                pool, shortlist = chunks.surveyed_with(job, job.merged)
                asked["shortlist"] = shortlist.rows
                return pool
        return chunks.surveyed()

    options = {"k": k, "alpha": alpha, "client": client, "keep": keep, "survey": survey}
    problem = replace(prepared(preference, table, ids, **options), **asked)
    log_unknown(problem.pool)
    if 0 < len(problem.include) < (k or _USUAL_SIZE):
        problem = _completing(problem)
    return by_spending(problem) if k is None else problem


def log_unknown(pool: Pool) -> None:
    if pool.unknown:
        counts = ", ".join(f"{count:,} in {name}" for name, count in pool.unknown.items())
        logging.getLogger("ddpref").warning("Unknown cells in %s: %s.", pool.table.name, counts)


def _completing(problem: Problem) -> Problem:
    """Affinity to the included items counts for more than that among the new picks."""
    if not any(isinstance(term, Affinity) for term in problem.objective.terms):
        return problem
    given = problem.pool, problem.include, problem.k or _USUAL_SIZE
    terms = [
        part
        for term in problem.objective.terms
        for part in (term.completing(*given) if isinstance(term, Affinity) else [term])
    ]
    return replace(problem, objective=problem.objective.with_terms(terms))
