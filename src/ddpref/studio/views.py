"""All that the page shows of the state. It follows from the files alone."""

from contextlib import suppress
from itertools import chain

import ddpref
from ddpref.errors import InputError
from ddpref.explanation import Explanation
from ddpref.language import Preference, fold
from ddpref.language.schema import plain
from ddpref.selection.explanation import overview
from ddpref.studio import editors, steering
from ddpref.studio.examples import Example, digest
from ddpref.studio.literals import Json, for_page
from ddpref.studio.notes import collected
from ddpref.studio.steering import Plan
from ddpref.studio.workspace import Workspace
from ddpref.words import counted

_FACTS = 4  # columns shown with an item, unless its rules and aims name more
_COLUMNS = 5  # of the pool's table
_PREVIEW = 4  # items of an example that the list of examples names


class Views:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._catalogue = workspace, workspace.catalogue
        self._steered: tuple[Plan, Json] | None = None
        self._previews: dict[str, Json] = {}

    def page(self) -> Json:
        state, rows = self._workspace.state, self._catalogue.rows
        settings, plan = state.settings, self._workspace.plan()
        if self._steered is None or self._steered[0] != plan:
            self._steered = plan, self._steering(plan)
        steered, lesson = self._steered[1], state.examples.lesson()
        ticks = settings.ticks if settings.batch is None else settings.batch_ticks
        edited = {fold(name) for name in (*settings.features, *(p.column for p in settings.pairs))}
        return steered | {
            **state.next_steps(),
            "k": settings.k,
            "count": settings.sets,
            "pins": rows(settings.pins),
            "bans": rows(settings.bans),
            "edited": [
                name for name in self._workspace.unedited().features if fold(name) in edited
            ],
            "given": settings.given is not None,
            "taught": len(lesson.taught) if settings.taught else None,
            "repeats": settings.repeats,
            "ticks": self._catalogue.items(rows(ticks)),
            "batch": None if settings.batch is None else rows(settings.batch),
            "examples": [self._preview(one) for one in state.examples.all()],
            "ratings": digest(settings.comparisons, state.ratings.read().write_csv()),
            "file": str(state.examples.path),
            "lessons": lesson.notes,
            "notes": [*self._notes(plan), *steered["notes"]],
        }

    def _notes(self, plan: Plan) -> list[str]:
        settings, notes = self._workspace.state.settings, []
        marked = [*settings.pins, *settings.bans]
        if gone := len(marked) - len(self._catalogue.rows(marked)):
            notes.append(f"The pool no longer holds {counted(gone, 'pinned or banned item')}.")
        if settings.pins and settings.sets > 1:
            notes.append("Pins apply only to a single set.")
        taught = set(self._workspace.examples.lesson().taught) - {*plan.pins, *plan.bans}
        if settings.taught and not settings.repeats and taught and not plan.taught:
            notes.append("Taught items may be picked: too few others are left.")
        return notes

    def _preview(self, example: Example) -> Json:
        if example.key not in self._previews:
            items = self._catalogue.items(example.chosen[:_PREVIEW])
            missing = self._catalogue.strangers(example.missing, self._catalogue.telling[:_FACTS])
            self._previews[example.key] = example._asdict() | {"items": items, "missing": missing}
        return self._previews[example.key]

    def _steering(self, plan: Plan) -> Json:
        """The part that changes only with the plan."""
        preference, found = plan.preference, self._workspace.outcome(plan)
        with collected():
            stated = self._explained(preference)
            overviews = [overview(one) for one in found.sets]
        facts = self._facts(preference, stated)
        shown = found.sets[0] if len(found.sets) == 1 else None
        problem = found.problem and found.problem._asdict() | {
            "remedies": list(found.problem.remedies)
        }
        return {
            "alpha": preference.alpha,
            "features": [
                editors.card(note, preference.features[note.name], self._catalogue, shown)
                for note in stated.features
            ],
            "pairs": editors.pairs(
                preference, self._workspace.state.settings.pairs, self._catalogue, shown
            ),
            "rules": _rules(preference, stated, overviews),
            "aims": _aims(preference),
            "facts": facts,
            "columns": self._catalogue.facts([*facts, *self._catalogue.telling])[:_COLUMNS],
            "sets": [self._catalogue.items(one.indices, facts) for one in found.sets],
            "problem": problem,
            "notes": found.notes,
        }

    def _explained(self, preference: Preference) -> Explanation:
        """Without the set, so that an axis holds still while the set changes."""
        with suppress(InputError):  # it gives no set either, and the problem says why
            return ddpref.explain(preference, self._workspace.pool)
        return ddpref.explain(preference)

    def _facts(self, preference: Preference, stated: Explanation) -> list[str]:
        """The columns of rules and aims, then tags such as genres, then the weightiest features."""
        ruled = (
            name
            for rule in preference.rules
            for name in (rule.sum, *rule.groups, *(rule.where or ()), rule.distance)
            if name and not rule.is_wish
        )
        needed = self._catalogue.facts(chain(ruled, *steering.aims(preference).values()))
        tags = [
            name for name in self._catalogue.telling if self._workspace.pool.kind(name) == "tags"
        ]
        wanted = self._catalogue.facts(
            [*needed, *tags[:1], *(note.name for note in stated.features)]
        )
        return wanted[: max(_FACTS, len(needed) + 2)]


def _aims(preference: Preference) -> list[Json]:
    return [
        {
            "kind": kind,
            "column": column,
            "setting": setting,
            "words": f"{kind} {column}",
            "results": [],
        }
        for kind, columns in steering.aims(preference).items()
        for column, setting in columns.items()
    ]


def _rules(preference: Preference, stated: Explanation, overviews: list[Explanation]) -> list[Json]:
    return [
        {
            "rule": for_page(plain(rule, "")),
            "words": stated.rules[at].rule,
            "results": [],
            "met": all(one.rules[at].met for one in overviews),
        }
        for at, rule in enumerate(preference.rules)
    ]
