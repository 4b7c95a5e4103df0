"""A pool's state, and what follows from it."""

from pathlib import Path

import ddpref
from ddpref.errors import InputError
from ddpref.language import Preference
from ddpref.studio import steering
from ddpref.studio.catalogue import Catalogue
from ddpref.studio.compare import Comparison
from ddpref.studio.examples import MOST_ITEMS
from ddpref.studio.literals import Json, for_page
from ddpref.studio.result import Result, result
from ddpref.studio.state import Settings, State, Step
from ddpref.studio.steering import Plan
from ddpref.tables import Table

_OF_A_PREFERENCE = ("features", "pairs", "aims", "rules", "alpha", "kept")


class Workspace:
    def __init__(
        self, pool: Table, preference: Preference | None, examples: Path | None, k: int | None
    ) -> None:
        self.pool, self.catalogue = pool, Catalogue(pool)
        if k is not None and not 1 <= k <= MOST_ITEMS:
            raise InputError(f"The studio shows sets of 1 to {MOST_ITEMS:,} items, not {k:,}.")
        if preference is not None:
            ddpref.explain(preference, pool)  # a column that the pool lacks is named at the start
        self.state = State(pool, examples)
        self.examples = self.state.examples
        self.comparison = Comparison(self.catalogue, self.state)
        self.options: Json = {"k": min(k, pool.height)} if k else {}
        if preference is not None:
            self.options["given"] = for_page(preference.to_dict())
        self._last: tuple[Plan, Result] | None = None
        with self.state.locked():
            self.examples.all()  # a file that cannot be added to is refused at the start
            self._take_up_options()

    def _take_up_options(self) -> None:
        """A new --pref or -k is a step like any other. One that was given before is not."""
        if not (changes := self.state.new_options(self.options)):
            return
        name = f"start with -k {changes.get('k')}"
        if "given" in changes:
            name = "open a preference"
            changes |= {key: getattr(Settings(), key) for key in _OF_A_PREFERENCE}
            changes["taught"] = False
        self.state.do(Step(name, changes), undoable=any(self.state.next_steps().values()))

    def plan(self) -> Plan:
        return steering.plan(self.state.settings, self.examples.lesson(), self.catalogue)

    def unedited(self) -> Preference:
        return steering.unedited(self.state.settings, self.examples.lesson(), self.pool)

    def result(self, plan: Plan) -> Result:
        if self._last is None or self._last[0] != plan:
            self._last = plan, result(plan, self.catalogue)
        return self._last[1]
