"""What the user can do. Each action is one step of the history, and states its result.

No action toggles, counts or goes by position, so a request that arrives twice acts once.
"""

import re
from typing import Any, Literal

import msgspec
import numpy as np

import ddpref
from ddpref.columns.conditions import unmatched
from ddpref.errors import InputError
from ddpref.language import Feature, Order, Preference, fold, parse_rules
from ddpref.language.amending import amended
from ddpref.language.schema import Share
from ddpref.studio import steering
from ddpref.studio.examples import StoredSet
from ddpref.studio.literals import Json, from_page, section_for_page
from ddpref.studio.state import AimKind, Pair, Size, Step
from ddpref.studio.workspace import Workspace
from ddpref.words import counted

_BATCH = 20  # as in the paper's rover study
_WEIGHING = ("weight", "alpha", "measure", "divisor")
_FIELDS = {"min": "The amount", "max": "The amount", "where": "The value"}  # of the rule form


class Actions:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._state = workspace, workspace.state
        self._catalogue, self._pool = workspace.catalogue, workspace.pool

    def undo(self) -> None:
        self._state.undo()

    def redo(self) -> None:
        self._state.redo()

    def start_over(self) -> None:
        """Forget all that was set by hand. Examples and ratings stay."""
        options = self._workspace.options
        fresh = self._state.untouched.replace(options | {"taught": "given" not in options})
        self._state.do(Step("start over", msgspec.structs.asdict(fresh)))

    # Teach

    def tick(self, rows: list[int], on: bool) -> None:
        settings, keys = self._state.settings, self._catalogue.keys(rows)
        if settings.batch is not None and not set(keys) <= set(settings.batch):
            raise InputError("That item is not in the batch.")
        field = "ticks" if settings.batch is None else "batch_ticks"
        ticks = _marked(getattr(settings, field), keys, on)
        self._state.do(Step(f"{'tick' if on else 'untick'} {self._named(rows)}", {field: ticks}))

    def adopt(self) -> None:
        """Tick the suggested set. Ticks in a batch come along."""
        settings, rows = self._state.settings, self._shown()
        ticks = _marked(settings.ticks, settings.batch_ticks + self._catalogue.keys(rows), True)
        changes = {"ticks": ticks, "batch": None, "batch_ticks": []}
        self._state.do(Step("add the suggested set to yours", changes))

    def pick_from(self, source: Literal["pool", "batch"]) -> None:
        """A set is picked from one batch, so a new batch starts a new set."""
        if source == "batch":
            self._state.do(Step("draw a batch", self._next_batch()))
        else:
            self._state.do(Step("leave the batch", {"batch": None, "batch_ticks": []}))

    def save(self) -> None:
        settings, rows = self._state.settings, self._catalogue.rows
        changes: Json = {"ticks": []}
        chosen, batch = rows(settings.ticks), None
        if settings.batch is not None:
            chosen, batch = rows(settings.batch_ticks), rows(settings.batch)
            changes = self._next_batch()
        new = self._state.examples.new_set(chosen, batch)
        self._state.do(Step(f"save set {new.label}", changes | {"taught": True, "kept": []}, new))

    def delete(self, key: str) -> None:
        label = next((one.label for one in self._state.examples.all() if one.key == key), None)
        if label is None:
            raise InputError("That example is no longer in the file.")
        self._state.do(Step(f"delete set {label}", {"kept": []}, StoredSet(label)))

    def learn(self) -> None:
        self._steer("learn from the examples", {"taught": True})

    def allow_taught(self, on: bool) -> None:
        self._steer(f"{'allow' if on else 'leave out'} the taught items", {"repeats": on})

    # Steer

    def size(self, k: Size | None, sets: Size, gesture: str | None = None) -> None:
        self._steer("change the size", {"k": k, "sets": sets}, gesture)

    def alpha(self, alpha: Share, gesture: str | None = None) -> None:
        self._steer("change the balance", {"alpha": alpha}, gesture)

    def add_feature(self, name: str) -> None:
        """One that was learned or given comes back as it was."""
        edits = self._other_edits(name)
        if fold(name) not in map(fold, self._workspace.unedited().features):
            scaled = self._pool.kind(name) in ("number", "duration", "date")
            edits[name] = self._weighted(name, {"quality": "high"} if scaled else {"diversity": 1})
        self._steer(f"add {name}", {"features": edits})

    def edit_feature(self, name: str, keys: Json, gesture: str | None = None) -> None:
        """`keys` are those of a feature in the file. One that is null is taken out."""
        edits = self._state.settings.features
        edit = (edits.get(name) or {}) | self._weighted(name, keys)
        self._steer(f"edit {name}", {"features": edits | {name: edit}}, gesture)

    def remove_feature(self, name: str) -> None:
        edits = self._other_edits(name) | {name: None}
        self._steer(f"remove {name}", {"features": edits, "pairs": self._other_pairs(name)})

    def reset_feature(self, name: str) -> None:
        changes = {"features": self._other_edits(name), "pairs": self._other_pairs(name)}
        self._steer(f"reset {name}", changes)

    def add_pair(self, names: tuple[str, str], affinity: float) -> None:
        """Say how well two items go together."""
        features = self._workspace.plan().preference.features
        paired = (name for name, feature in features.items() if feature.affinity)
        columns = [*paired, self._pool.id_column(), *self._catalogue.naming]
        if (column := next(filter(None, columns), None)) is None:
            raise InputError("Pairs need a column that names the items.")
        rows = self._pool.take([self._catalogue.row_named(name) for name in names])
        one, other = rows.labels(column).fill_null("")
        changes = self._with_pair(Pair(column, (one, other), affinity))
        if not features.get(column, Feature()).affinity:
            # A set has k - 1 times as many pairs as items, and one pair should outweigh one item.
            weights = [old.weight for old in features.values() if old.weight] or [1]
            weight = sum(weights) / max(weights) * max(len(self._shown()) - 1, 1)
            wish = {"affinity": {one: {other: affinity}}, "weight": weight}
            edit = (self._state.settings.features.get(column) or {}) | self._weights(column, wish)
            changes["features"] = self._other_edits(column) | {column: edit}
        self._steer(f"pair {names[0]} with {names[1]}", changes)

    def pair(self, pair: Pair, gesture: str | None = None) -> None:
        name = "pair {} with {}".format(*self._catalogue.names(pair.column, pair.values))
        self._steer(name, self._with_pair(pair), gesture)

    def add_aim(self, kind: AimKind, column: str, setting: Any) -> None:
        """`setting` is a weight, of which 1 equals the heaviest feature, or an arc's heights."""
        added = steering.aiming(kind, column, setting)
        preference = self._workspace.plan().preference
        old, new = steering.aims(preference), steering.aims(amended(preference, added))
        changed = {one: columns for one, columns in new.items() if columns != old[one]}
        self._steer(f"add {_aim_name(kind, column)}", {"aims": self._state.settings.aims | changed})

    def aim(self, kind: AimKind, column: str, setting: Any, gesture: str | None = None) -> None:
        """Change an aim's setting. Null takes the aim away."""
        columns = steering.aims(self._workspace.plan().preference)[kind] | {column: setting}
        columns = {name: kept for name, kept in columns.items() if kept is not None}
        name = f"{'remove' if setting is None else 'edit'} {_aim_name(kind, column)}"
        self._steer(name, {"aims": self._state.settings.aims | {kind: columns}}, gesture)

    def rule(self, old: Json | None, new: Json | None) -> None:
        """Add a rule, remove one, or put one in the place of another."""
        rules = list(map(section_for_page, self._workspace.plan().preference.rules))
        new = None if new is None else self._checked(new)
        is_done = new in rules if old is None else old not in rules
        if is_done:
            return
        name = "add a rule" if old is None else "remove a rule" if new is None else "edit a rule"
        self._steer(name, steering.with_rule(self._state.settings.rules, old, new))

    def remedy(self, words: str) -> None:
        problem = self._workspace.result(self._workspace.plan()).problem
        if problem and (change := problem.remedies.get(words)):
            self._steer(words[:1].lower() + words[1:], change(self._state.settings))

    def pin(self, row: int, on: bool) -> None:
        """To pin an item that is in the set changes nothing else."""
        settings, keys, shown = self._state.settings, self._catalogue.keys([row]), self._shown()
        changes = {
            "pins": _marked(settings.pins, keys, on),
            "bans": _marked(settings.bans, keys if on else [], False),
            "kept": self._catalogue.keys(shown if on and row in shown else []),
        }
        self._steer(f"{'pin' if on else 'unpin'} {self._named([row])}", changes)

    def ban(self, rows: list[int], on: bool) -> None:
        """The rest of the set stays, unless a budget decides its size."""
        settings, keys = self._state.settings, self._catalogue.keys(rows)
        staying = [row for row in self._shown() if row not in rows] if on and settings.k else []
        changes = {
            "bans": _marked(settings.bans, keys, on),
            "pins": _marked(settings.pins, keys if on else [], False),
            "kept": self._catalogue.keys(staying),
        }
        self._steer(f"{'ban' if on else 'allow'} {self._named(rows)}", changes)

    def swap(self, row: int, by: int) -> None:
        settings, (old, new) = self._state.settings, self._catalogue.keys([row, by])
        changes = {
            "pins": _marked(_marked(settings.pins, [old], False), [new], True),
            "bans": _marked(_marked(settings.bans, [new], False), [old], True),
            "kept": _marked(self._catalogue.keys(self._shown()), [old], False),
        }
        self._steer(f"swap {self._named([row])}", changes)

    # Compare

    def rate(self, ticket: str, answer: float) -> None:
        if ratings := self._workspace.comparison.rated(ticket, answer):
            self._state.do(Step("answer a pair", ratings=ratings))

    def compare_again(self) -> None:
        if (ratings := self._state.ratings.read()).height:
            changes = {"comparisons": self._state.settings.comparisons + 1}
            self._state.do(Step("start Compare again", changes, None, ratings.clear().write_csv()))

    def _steer(self, name: str, changes: Json, gesture: str | None = None) -> None:
        settings = self._state.settings
        if any(getattr(settings, key) != new for key, new in changes.items() if key != "kept"):
            # What the language cannot say is refused, and never stored.
            steering.edited(self._workspace.unedited(), settings.replace(changes), self._pool)
            self._state.do(Step(name, {"kept": []} | changes, gesture=gesture))

    def _weighted(self, name: str, keys: Json) -> Json:
        """`keys` and, for a first wish on a new or learned feature, weights that make it count."""
        settings, preference = self._state.settings, self._workspace.plan().preference
        old, edited = preference.features.get(name), settings.features.get(name) or {}
        is_learned = settings.taught and self._state.examples.lesson().preference is not None
        wishes = [key for key in ("quality", "diversity") if keys.get(key) is not None]
        is_first = wishes and edited.keys().isdisjoint(wishes)
        if not is_first or (old and old.alpha is None and not is_learned):
            return keys
        own = {"weight": edited["weight"]} if "weight" in edited else {}
        return keys | self._weights(name, keys) | own

    def _weights(self, name: str, wish: Json) -> Json:
        """The keys that weigh a feature with this wish added, as the command's flags weigh it."""
        preference = self._workspace.plan().preference
        added = Preference.from_dict({"features": {name: from_page(wish)}})
        old = preference.features.get(name, Feature())
        new = amended(preference, added).features[name]
        return {
            key: getattr(new, key) for key in _WEIGHING if getattr(new, key) != getattr(old, key)
        }

    def _with_pair(self, pair: Pair) -> Json:
        both = set(map(fold, pair.values))
        if len(both) < 2:
            raise InputError("A pair takes two different items.")
        others = [
            old
            for old in self._state.settings.pairs
            if old.column != pair.column or set(map(fold, old.values)) != both
        ]
        return {"pairs": [*others, pair]}

    def _checked(self, rule: Json) -> Json:
        """As the file would hold it. A message names the form's field, and not the file's key."""
        try:
            (parsed,) = parse_rules([from_page(rule)])
            ddpref.explain({"rules": [parsed]}, self._pool)
        except InputError as error:
            key = r"rules\[1\](?:\.(\w+)[\w.]*)?"
            message = re.sub(key, lambda found: _FIELDS.get(found[1], "The rule"), str(error))
            raise InputError(message) from None
        if warning := unmatched(parsed, self._pool):
            raise InputError(warning)
        return section_for_page(parsed)

    def _shown(self) -> list[int]:
        """The set on the page. Of several sets, none is kept as it is."""
        sets = self._workspace.result(self._workspace.plan()).sets
        return sets[0].indices if len(sets) == 1 else []

    def _next_batch(self) -> Json:
        number, size = self._state.settings.batches + 1, self._pool.height
        seed = [number, len(self._state.examples.all())]
        drawn = np.random.default_rng(seed).choice(size, min(_BATCH, size), replace=False)
        return {"batch": self._catalogue.keys(drawn.tolist()), "batch_ticks": [], "batches": number}

    def _other_edits(self, name: str) -> Json:
        edits = self._state.settings.features
        return {other: edit for other, edit in edits.items() if fold(other) != fold(name)}

    def _other_pairs(self, name: str) -> list[Pair]:
        return [pair for pair in self._state.settings.pairs if fold(pair.column) != fold(name)]

    def _named(self, rows: list[int]) -> str:
        if len(rows) != 1:
            return counted(len(rows), "item")
        return f"“{self._catalogue.items(rows)[0]['title']}”"


def _aim_name(kind: AimKind, column: str) -> str:
    return f"the order by {column}" if kind in Order.__struct_fields__ else f"the goal for {column}"


def _marked(marks: list[str], keys: list[str], on: bool) -> list[str]:
    return list(dict.fromkeys(marks + keys)) if on else [key for key in marks if key not in keys]
