"""A plan and its result, laid out for the page. The words are the explanation's."""

from collections.abc import Sequence
from contextlib import suppress

import ddpref
from ddpref.columns.conditions import unmatched
from ddpref.errors import InputError
from ddpref.explanation import Explanation
from ddpref.language import Preference, Rule
from ddpref.selection import Selection
from ddpref.selection.explanation import of_selections, overview
from ddpref.studio import editors, steering
from ddpref.studio.catalogue import Catalogue
from ddpref.studio.examples import MOST_ITEMS
from ddpref.studio.literals import Json, section_for_page
from ddpref.studio.result import Result
from ddpref.studio.state import Pair
from ddpref.tables import Table
from ddpref.words import joined

_FACTS = 4  # columns shown with an item, unless its rules and aims name more
_COLUMNS = 5  # of the pool's table
_MOST_SETS = 12  # that are listed


def panels(preference: Preference, found: Result, pairs: list[Pair], catalogue: Catalogue) -> Json:
    pool, sets, problem = catalogue.pool, found.sets[:_MOST_SETS], found.problem
    stated = _explained(preference, pool)
    told = _with_results(preference, found.sets) or stated
    facts = _facts(preference, stated, catalogue)
    columns = facts if catalogue.images else catalogue.facts([*facts, *catalogue.informative])
    alone = sets[0] if len(sets) == 1 else None
    listed = [one.indices[: MOST_ITEMS // len(sets)] for one in sets]
    is_cut = sum(map(len, listed)) < sum(map(len, sets)) or len(sets) < len(found.sets)
    notes = [*found.notes, *told.remarks]
    return {
        "alpha": preference.alpha,
        "features": [
            editors.card(note, preference.features[note.name], pool, alone)
            for note in stated.features
        ],
        "pairs": editors.pairs(preference, pairs, catalogue, alone),
        "rules": [_rule(rule, at, told, pool) for at, rule in enumerate(preference.rules)],
        "aims": _aims(preference, told),
        "facts": facts,
        "columns": columns[:_COLUMNS],
        "sets": [catalogue.items(rows, facts) for rows in listed],
        "sizes": list(map(len, sets)),
        "problem": problem and problem._asdict() | {"remedies": list(problem.remedies)},
        "notes": notes + ["Only the first items are listed here. Export has them all."] * is_cut,
    }


def _explained(preference: Preference, pool: Table) -> Explanation:
    """Without the set, so that an axis holds still while the set changes."""
    with suppress(InputError):  # it gives no set either, and the problem says why
        return ddpref.explain(preference, pool)
    return ddpref.explain(preference)


def _with_results(preference: Preference, sets: Sequence[Selection]) -> Explanation | None:
    """Only rules and aims have results."""
    if not sets or not (preference.rules or any(steering.aims(preference).values())):
        return None
    return overview(sets[0]) if len(sets) == 1 else of_selections(sets)


def _facts(preference: Preference, stated: Explanation, catalogue: Catalogue) -> list[str]:
    """The columns of rules and aims; then, unless there is a picture, tags and features."""
    musts = [rule for rule in preference.rules if not rule.is_wish]
    ruled = [(one.sum, one.mean, one.distance, *one.groups, *(one.where or ())) for one in musts]
    named = [*ruled, *steering.aims(preference).values()]
    needed = catalogue.facts(name for names in named for name in names if name)
    if catalogue.images:
        return needed
    tags = [name for name in catalogue.informative if catalogue.pool.kind(name) == "tags"]
    wanted = catalogue.facts([*needed, *tags[:1], *stated.columns]) or catalogue.informative
    return wanted[: max(_FACTS, len(needed) + 2)]


def _rule(rule: Rule, at: int, told: Explanation, pool: Table) -> Json:
    notes = [one.rules[at] for one in ([told] if rule.across else told.sets or [told])]
    remark = next((note.blank for note in notes if note.blank), None)
    with suppress(InputError):  # a column that the pool has lost is the problem that is shown
        remark = remark or pool.cached(("unmatched", repr(rule)), lambda: unmatched(rule, pool))
    return {
        "rule": section_for_page(rule),
        "words": notes[0].rule,
        "wish": notes[0].verdict if rule.is_wish else None,
        "result": _together([note.result for note in notes]),
        "met": all(note.met is not False for note in notes),
        "remark": remark,
    }


def _aims(preference: Preference, told: Explanation) -> list[Json]:
    """A line for each column, so that each can be taken away."""
    lines = []
    for kind, columns in steering.aims(preference).items():
        for column, setting in columns.items():
            (alone,) = ddpref.explain(steering.aiming(kind, column, setting)).aims
            results = [
                aim.result
                for one in told.sets or [told]
                for aim in one.aims
                if aim.kind == kind and column in (*aim.columns, "all")
            ]
            words = {"words": alone.sentence.removesuffix("."), "result": _together(results)}
            lines.append({"kind": kind, "column": column, "setting": setting} | words)
    return lines


def _together(results: list[str]) -> str:
    """One result for each set, or one for all if they are the same."""
    return results[0] if len(set(results)) == 1 else joined(results)
