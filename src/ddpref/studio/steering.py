"""From the state to the sets. The page and its exports come from the same `Plan`."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import ddpref
from ddpref import media
from ddpref.errors import InfeasibleError
from ddpref.language import Preference, fold, weighted
from ddpref.language.amending import at_alpha, for_pool
from ddpref.selection import Selection
from ddpref.studio.catalogue import Catalogue
from ddpref.studio.examples import Lesson
from ddpref.studio.literals import Json, for_page, from_page
from ddpref.studio.state import AimKind, Pair, RuleEdit, Settings
from ddpref.tables import Table


class Plan(NamedTuple):
    preference: Preference
    k: int | None
    sets: int
    pins: list[int]
    bans: list[int]  # with their copies
    taught: list[int]  # those that are left out
    kept: list[int]

    @property
    def is_empty(self) -> bool:
        """Whether nothing says which items to pick. An order alone does not."""
        wants = self.preference
        goals = wants.maximize or wants.minimize or wants.represent
        return not (wants.features or wants.rules or goals or self.sets > 1)

    def select(self, pool: Table) -> Sequence[Selection]:
        barred = self.bans + self.taught
        if self.sets > 1:
            return ddpref.split(
                self.preference,
                pool,
                self.sets,
                self.k,
                include_rows=self.pins,
                exclude_rows=barred,
            )

        def including(rows: list[int], k: int | None) -> Selection:
            return ddpref.select(self.preference, pool, k, include_rows=rows, exclude_rows=barred)

        found = including(self.pins, self.k)
        if self.kept:
            held = sorted({*self.kept, *self.pins})
            with suppress(InfeasibleError):  # the rest of the set has to change too
                return [found.with_rows(including(held, self.k or len(held)).indices)]
        return [found]


def plan(settings: Settings, lesson: Lesson, catalogue: Catalogue) -> Plan:
    pool = catalogue.pool
    preference = edited(unedited(settings, lesson, pool), settings, pool)
    pins = catalogue.rows(settings.pins)
    bans = sorted(catalogue.with_copies(catalogue.rows(settings.bans)) - set(pins))
    taught = set(unwanted(settings, lesson)) - {*pins, *bans}
    if (settings.k or 1) * settings.sets > pool.height - len(bans) - len(taught):
        taught = set()  # the set needs them
    kept = [row for row in catalogue.rows(settings.kept) if row not in taught and row not in bans]
    kept = kept if len({*kept, *pins}) <= (settings.k or pool.height) else []
    return Plan(preference, settings.k, settings.sets, pins, bans, sorted(taught), kept)


def unwanted(settings: Settings, lesson: Lesson) -> list[int]:
    """The taught rows, unless they may be picked again."""
    return lesson.taught if settings.taught and not settings.repeats else []


def unedited(settings: Settings, lesson: Lesson, pool: Table) -> Preference:
    """What the studio was opened with, or the pool's default, and then what the examples teach."""
    if settings.given is None:
        start = media.default_preference(pool) or Preference()
    else:
        start = for_pool(Preference.from_dict(from_page(settings.given)), pool.height)
    if (learned := lesson.preference) is None or not settings.taught:
        return start
    learned = for_pool(learned, pool.height)
    return start.replace(
        features=learned.features,
        pool_size=learned.pool_size,
        alpha=learned.alpha,
        id_column=learned.id_column or start.id_column,
        rules=start.rules + learned.rules,
    )


def edited(preference: Preference, settings: Settings, pool: Table) -> Preference:
    data = for_page(preference.to_dict())
    data["features"] = _features(data.get("features", {}), settings, pool)
    data["rules"] = _rules(data.get("rules", []), settings.rules)
    data |= _aims_as_written(aims(preference) | settings.aims)
    return at_alpha(Preference.from_dict(from_page(data)), settings.alpha)


def with_rule(edits: list[RuleEdit], old: Json | None, new: Json | None) -> Json:
    """The settings that put one rule in the place of another. Either may be None."""
    for at, edit in enumerate(edits):
        if old is not None and edit.new is not None and _same(edit.new, old):
            changed = [RuleEdit(edit.old, new)] if edit.old or new else []
            return {"rules": [*edits[:at], *changed, *edits[at + 1 :]]}
    return {"rules": [*edits, RuleEdit(old, new)]}


def _rules(rules: list[Json], edits: list[RuleEdit]) -> list[Json]:
    """An edited rule keeps its place, and outlasts the learned rule that it began as."""
    places: list[Json | None] = list(rules)
    for edit in edits:
        own = (at for at, rule in enumerate(rules) if edit.old and _same(rule, edit.old))
        at = next(own, len(places))
        places[at : at + 1] = [edit.new]
    return [rule for rule in places if rule]


def _same(rule: Json, other: Json) -> bool:
    """A wish is the same whatever its weight, which changes as more is learned."""
    return rule | {"weight": "weight" in rule} == other | {"weight": "weight" in other}


def _features(features: Json, settings: Settings, pool: Table) -> Json:
    """An edit to a column that the pool has lost waits for its return."""
    names = {fold(name): name for name in features}
    for name, edit in settings.features.items():
        name = names.get(fold(name), name)
        if edit is None:
            features.pop(name, None)
        elif name in features or pool.has(name):
            features[name] = features.get(name, {}) | edit
    for pair in settings.pairs:
        if pool.has(pair.column):
            name = names.get(fold(pair.column), pair.column)
            features[name] = _with_pair(features.get(name, {}), pair)
    return features


def _with_pair(feature: Json, pair: Pair) -> Json:
    """An affinity takes the place of a diversity, and each pair is listed once."""
    both, affinity = set(map(fold, pair.values)), feature.get("affinity") or {}
    for one in [one for one in affinity if fold(one) in both]:
        affinity[one] = {other: x for other, x in affinity[one].items() if fold(other) not in both}
    one, other = pair.values
    affinity[one] = affinity.get(one, {}) | {other: pair.affinity}
    return feature | {"affinity": affinity, "diversity": None}


def aims(preference: Preference) -> dict[AimKind, Json]:
    """What is wanted of the set as a whole, and of its order: each kind's columns and settings."""
    order = preference.order
    return {
        "maximize": weighted(preference.maximize),
        "minimize": weighted(preference.minimize),
        "represent": weighted(preference.represent),
        "arc": {name: list(heights) for name, heights in order.arc.items()},
        "smooth": dict.fromkeys(order.smooth, 1),
        "space": dict.fromkeys(order.space, 1),
    }


def aiming(kind: AimKind, column: str, setting: object) -> Preference:
    """A preference with this one aim."""
    return Preference.from_dict(_aims_as_written(aims(Preference()) | {kind: {column: setting}}))


def _aims_as_written(wanted: dict[AimKind, Json]) -> Json:
    """The inverse of `aims`, in the shape of a preference's file."""

    def briefly(columns: Json) -> object:
        if set(columns.values()) - {1}:
            return columns
        return next(iter(columns)) if len(columns) == 1 else list(columns) or None

    order = {"arc": wanted["arc"], "smooth": list(wanted["smooth"]), "space": list(wanted["space"])}
    totals: Json = {kind: briefly(columns) for kind, columns in wanted.items() if kind not in order}
    return {**totals, "order": order}
