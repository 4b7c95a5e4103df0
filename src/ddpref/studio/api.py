"""What the page can ask. Each public method answers POST api/NAME, with its arguments as JSON."""

from pathlib import Path
from typing import Any

import ddpref
from ddpref import media
from ddpref.errors import InfeasibleError, InputError
from ddpref.language import Preference
from ddpref.selection.arguments import as_positions
from ddpref.studio import editors, exports
from ddpref.studio.catalogue import Catalogue
from ddpref.studio.examples import MOST_ITEMS, Examples
from ddpref.studio.steering import Steering, for_page, from_page, left_out, plan, stated
from ddpref.studio.study import Study
from ddpref.tables import Table

Json = dict[str, Any]
_FACTS = 6  # features whose cells come with the set; each column costs a slider move some time
_PREVIEW = 4  # items of an example that the list of examples names


class Api:
    def __init__(
        self, pool: Table, preference: Preference | None, examples: Path | None, k: int
    ) -> None:
        if not pool.height:
            raise InputError(f"{pool.name} has no rows to pick from.")
        if not 1 <= k <= MOST_ITEMS:
            raise InputError(f"The studio shows sets of 1 to {MOST_ITEMS:,} items, not {k:,}.")
        if preference is not None:
            ddpref.explain(preference, pool)  # a column that the pool lacks is named at the start
        self.catalogue, self._pool, self._given = Catalogue(pool), pool, preference
        self._examples, self._k = Examples(pool, examples), min(k, pool.height)
        self._study = Study(self._examples)

    def start(self) -> Json:
        """With no preference given, saved examples come before the pool's default."""
        taught = self._given is None and bool(self._examples.all())
        default = None if taught else media.default_preference(self._pool)
        preference = for_page((self._given or default or Preference()).to_dict())
        pool = self.catalogue.about() | {"most": min(self._pool.height, MOST_ITEMS)}
        return {"pool": pool, "steering": Steering(preference, self._k), "taught": taught}

    def rows(self, words: str, sort: str | None, descending: bool, page: int) -> Json:
        return self.catalogue.page(words, sort, descending, page)

    def batch(self) -> list[Json]:
        return self.catalogue.batch()

    def items(self, rows: list[int]) -> list[Json]:
        return self.catalogue.items(as_positions(rows, "rows", self._pool).tolist())

    def values(self, column: str) -> list[str]:
        return self.catalogue.values(column)

    def examples(self) -> Json:
        sets = [
            one._asdict()
            | {
                "items": self.catalogue.items(one.chosen[:_PREVIEW], []),
                "missing": self.catalogue.strangers(one.missing),
            }
            for one in self._examples.all()
        ]
        return {"sets": sets, "file": str(self._examples.path)}

    def add_example(self, chosen: list[int], batch: list[int] | None) -> None:
        self._examples.add(chosen, batch)

    def remove_example(self, key: str) -> None:
        self._examples.remove(key)

    def learn(self) -> Any:
        return for_page(self._examples.learn().to_dict())

    def taught(self) -> list[int]:
        return self._examples.taught()

    def select(self, steering: Steering) -> Json:
        planned = plan(steering, self._pool)
        try:
            selection = planned.select(self._pool)
        except InfeasibleError as error:
            raise planned.reworded(error) from None
        score, wished = selection.score, planned.preference.features
        marks = [
            {
                "name": name,
                "diversity": score.diversity[name],
                "picks": editors.picks(name, feature, selection.table),
            }
            for name, feature in wished.items()
        ]
        weightiest = sorted(wished, key=lambda name: -wished[name].weight)
        return {
            "items": self.catalogue.items(selection.indices, weightiest[:_FACTS]),
            "features": marks,
            "value": score.value,
            "depth": score.depth,
            "diversity": score.diversity_match,
        }

    def stand_ins(self, steering: Steering, rows: list[int], row: int) -> list[Json]:
        """For `row`, in the set of `rows`."""
        barred = steering.bans + sorted(set(left_out(steering, self._pool)) - set(rows))
        shown = ddpref.select(
            stated(steering), self._pool, len(rows), include_rows=rows, exclude_rows=barred
        )
        found = shown.stand_ins(row)
        items = self.catalogue.items([one.row for one in found])
        return [item | {"value": one.value} for item, one in zip(items, found, strict=True)]

    def features(self, steering: Steering) -> list[Json]:
        """Drawn without the set, so that an axis holds still while the set changes."""
        notes = ddpref.explain(stated(steering).replace(rules=()), self._pool).features
        return [editors.editor(note, self._pool) for note in notes]

    def rules(self, rules: list[Json]) -> list[str]:
        """The rules in words, once they are known to suit the pool."""
        explained = ddpref.explain({"rules": from_page(rules)}, self._pool)
        return [note.rule for note in explained.rules]

    def pair(self) -> Json:
        found = self._study.next()
        return found | {"sets": list(map(self.catalogue.items, found.get("sets", ())))}

    def rate(self, ticket: str, answer: float) -> None:
        self._study.rate(ticket, answer)

    def exports(self, steering: Steering) -> Json:
        return exports.offer(plan(steering, self._pool), self._examples)

    def export(self, steering: Steering, format: str) -> bytes:
        if format not in ("toml", *exports.formats(self._pool)):
            raise InputError(f"The studio cannot export this pool as {format!r}.")
        return exports.contents(plan(steering, self._pool), self._pool, format)
