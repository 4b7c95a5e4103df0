"""What the page can ask. None of it changes the state."""

from ddpref.errors import InputError
from ddpref.language import fold
from ddpref.selection import Selection
from ddpref.selection.explanation import why
from ddpref.studio import exports
from ddpref.studio.examples import MOST_ITEMS, Example, digest
from ddpref.studio.literals import Json
from ddpref.studio.panels import panels
from ddpref.studio.steering import Plan, unwanted
from ddpref.studio.workspace import Workspace
from ddpref.tables.naming import labels
from ddpref.words import counted

_PREVIEW = 4  # items of an example that the list of examples names


class Questions:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._catalogue, self._pool = workspace.catalogue, workspace.pool
        self._steered: tuple[Plan, Json] | None = None
        self._previews: dict[str, Json] = {}

    def pool(self) -> Json:
        return self._catalogue.about() | {"most": min(self._pool.height, MOST_ITEMS)}

    def view(self) -> Json:
        """All that the page shows of the state. It follows from the files alone."""
        state, rows = self._workspace.state, self._catalogue.rows
        settings, plan = state.settings, self._workspace.plan()
        if self._steered is None or self._steered[0] != plan:
            found = self._workspace.result(plan)
            self._steered = plan, panels(plan.preference, found, settings.pairs, self._catalogue)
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

    def rows(
        self, words: str, sort: str | None, descending: bool, page: int, facts: list[str]
    ) -> Json:
        return self._catalogue.page(words, sort, descending, page, self._catalogue.facts(facts))

    def items(self, rows: list[int], facts: list[str]) -> list[Json]:
        return self._catalogue.items(rows, self._catalogue.facts(facts))

    def item(self, row: int) -> Json:
        """With all its cells, and why it is in the set or not."""
        (item,) = self._catalogue.items([row], self._catalogue.columns)
        sets = self._workspace.result(self._workspace.plan()).sets
        return item | {"why": why(sets[0], row) if len(sets) == 1 else None}

    def values(self, column: str) -> list[str]:
        return self._catalogue.values(column)

    def names(self, words: str) -> list[str]:
        """Of the first items that a search finds."""
        found = self._catalogue.page(words, None, False, 0, [])["items"]
        return labels(self._pool, [item["row"] for item in found])

    def stand_ins(self, row: int) -> list[Json]:
        """With the change in the set's value that each would make."""
        shown = self._shown()
        found = shown.stand_ins(row)
        items = self.items([one.row for one in found], self.view()["facts"])
        gains = (one.value - shown.value for one in found)
        return [item | {"gain": gain} for item, gain in zip(items, gains, strict=True)]

    def comparison(self) -> Json:
        return self._workspace.comparison.view(self.view()["columns"])

    def exports(self, marks: bool) -> Json:
        return exports.offer(self._workspace, marks)

    def export(self, format: str, marks: bool) -> bytes:
        return exports.contents(self._workspace, format, marks)

    def _shown(self) -> Selection:
        sets = self._workspace.result(self._workspace.plan()).sets
        if len(sets) != 1:
            raise InputError("That needs a single set, and the page has changed. Try again.")
        return sets[0]

    def _notes(self, plan: Plan) -> list[str]:
        settings, notes = self._workspace.state.settings, []
        marked = [*settings.pins, *settings.bans]
        if gone := len(marked) - len(self._catalogue.rows(marked)):
            notes.append(f"The pool no longer holds {counted(gone, 'pinned or banned item')}.")
        taught = set(unwanted(settings, self._workspace.examples.lesson()))
        if taught.difference(plan.pins, plan.bans) and not plan.taught:
            notes.append("Taught items may be picked: too few others are left.")
        return notes

    def _preview(self, example: Example) -> Json:
        if example.key not in self._previews:
            items = self._catalogue.items(example.chosen[:_PREVIEW])
            missing = self._catalogue.saved_items(example.missing, self._catalogue.informative)
            self._previews[example.key] = example._asdict() | {"items": items, "missing": missing}
        return self._previews[example.key]
