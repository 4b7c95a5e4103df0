"""What the page can ask. None of it changes the state."""

from ddpref.errors import InputError
from ddpref.selection import Selection
from ddpref.selection.explanation import why
from ddpref.studio import exports
from ddpref.studio.examples import MOST_ITEMS
from ddpref.studio.literals import Json
from ddpref.studio.views import Views
from ddpref.studio.workspace import Workspace
from ddpref.tables.naming import labels


class Questions:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._views = workspace, Views(workspace)
        self._catalogue, self._pool = workspace.catalogue, workspace.pool

    def pool(self) -> Json:
        return self._catalogue.about() | {"most": min(self._pool.height, MOST_ITEMS)}

    def view(self) -> Json:
        return self._views.page()

    def rows(
        self, words: str, sort: str | None, descending: bool, page: int, facts: list[str]
    ) -> Json:
        return self._catalogue.page(words, sort, descending, page, self._catalogue.facts(facts))

    def items(self, rows: list[int], facts: list[str]) -> list[Json]:
        return self._catalogue.items(rows, self._catalogue.facts(facts))

    def item(self, row: int) -> Json:
        """With all its cells, and why it is in the set or not."""
        (item,) = self._catalogue.items([row], self._catalogue.columns)
        sets = self._workspace.outcome(self._workspace.plan()).sets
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
        sets = self._workspace.outcome(self._workspace.plan()).sets
        if len(sets) != 1:
            raise InputError("That needs a single set, and the page has changed. Try again.")
        return sets[0]
