"""Rules: what a set must obey or, given a weight, should."""

import json
import math
import re
from typing import Any

from ddpref.errors import InputError, suggest
from ddpref.language.schema import Section, Value, Weight, check_values, convert, is_number, plain
from ddpref.words import joined

Bound = int | float | str  # a count, a total or a gap; or a share of the set, such as "30%"
_GOES_WITH = {
    "together": (),
    "apart": (),
    "distance": ("min",),
    "whole": ("per", "where"),
    "mean": ("per", "where", "min", "max"),
}


class Rule(Section, frozen=True):
    """`where` filters, `per` groups, and `min` and `max` bound a count, a `sum` or a `mean`.

    Further forms: `whole` takes each group whole or not at all, `together` and `apart` list ids,
    and `distance` names a column on which any two items differ by at least `min`. With `across`,
    a rule holds for all the sets of a split together.
    """

    where: dict[str, Any] | None = None
    per: str | tuple[str, ...] | None = None
    sum: str | None = None
    distance: str | None = None
    together: tuple[Value, ...] | None = None
    apart: tuple[Value, ...] | None = None
    min: Bound | None = None
    max: Bound | None = None
    weight: Weight | None = None
    mean: str | None = None
    whole: bool = False
    across: bool = False
    name: str | None = None  # stands for the rule in messages and explanations

    @property
    def groups(self) -> tuple[str, ...]:
        return (self.per,) if isinstance(self.per, str) else self.per or ()

    @property
    def shares(self) -> tuple[float | None, float | None]:
        """`min` and `max` as fractions of the set or of a total, where they are stated so."""
        return (None, None) if self.bounds_values else (share(self.min), share(self.max))

    @property
    def bounds_values(self) -> bool:
        """Whether there is no whole to take a share of, so that "20%" is a value of the column."""
        return bool(self.mean or self.distance or (self.sum and not self.where))

    @property
    def is_wish(self) -> bool:
        return self.weight is not None

    @property
    def is_budget(self) -> bool:
        """Whether the rule holds one plain total within bounds."""
        return bool(self.sum) and self.shares == (None, None) and not (self.per or self.is_wish)

    def __str__(self) -> str:
        return self.name or self._words() + (" across all sets" if self.across else "")

    def _words(self) -> str:
        tests = (f"{name} {_condition(test)}" for name, test in (self.where or {}).items())
        where = [f"where {' and '.join(tests)}"] if self.where else []
        if self.whole:
            return " ".join([f"all or none of each {' and '.join(self.groups)}", *where])
        if self.together:
            return f"all or none of {_ids(self.together)}"
        if self.apart:
            return f"at most one of {_ids(self.apart)}"
        if self.distance:
            return f"any two items at least {_bound(self.min)} apart in {self.distance}"
        is_quota = where and not (self.sum or self.mean or self.per)
        if is_quota and (self.max == 0 or self.shares == (1, None)):
            return f"{'none' if self.max == 0 else 'only items'} {where[0]}"
        low, high = _bound(self.min), _bound(self.max)
        if self.min is None or self.max is None:
            words = [f"at most {high}" if self.min is None else f"at least {low}"]
        else:
            words = [f"exactly {low}" if low == high else f"{low} to {high}"]
        if self.sum:
            words.append(f"{self.sum} in total")
        if self.mean:
            words.append(f"{self.mean} on average")
        words += where
        if self.groups:
            words.append(f"per {' and '.join(self.groups)}")
        return " ".join(words if len(words) > 1 else [*words, "items"])


def share(bound: Bound | None) -> float | None:
    """The fraction that a bound such as "30%" states; None for any other bound."""
    found = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*%\s*", bound) if isinstance(bound, str) else None
    return float(found[1]) / 100 if found else None


def parse_rules(data: Any) -> tuple[Rule, ...]:
    """Rules from a list of tables in the file's shape. A rule given twice counts once."""
    tables = plain(data, "rules")
    tables = tables if isinstance(tables, list) else [tables]
    rules = (_rule(one, f"rules[{number}]") for number, one in enumerate(tables, 1))
    return tuple({repr(rule): rule for rule in rules}.values())


def _rule(data: Any, key: str) -> Rule:
    rule = convert(data, Rule, key)
    given = [name for name, value in data.items() if value is not False]
    for form in filter(_GOES_WITH.__contains__, given):
        if extra := sorted(set(given) - {form, "weight", "across", "name", *_GOES_WITH[form]}):
            raise InputError(f"{key}.{extra[0]} does not go with {form}.")
    for name, test in (rule.where or {}).items():
        _check_condition(test, f"{key}.where.{name}")
    if rule.whole:
        if not rule.groups:
            raise InputError(f'{key}.whole needs the groups\' column, such as per = "album".')
        return rule
    for form in ("together", "apart"):
        if form in data:
            if len(set(map(str, data[form]))) < 2:
                raise InputError(f"{key}.{form} needs at least two different ids.")
            return rule
    if rule.min is None and rule.max is None:
        raise InputError(f"{key} bounds nothing. Give it a min, a max or both.")
    _check_bound(rule, rule.min, f"{key}.min")
    _check_bound(rule, rule.max, f"{key}.max")
    if rule.min is not None and rule.max is not None:
        for low, high in ((rule.min, rule.max), (share(rule.min), share(rule.max))):
            if isinstance(low, int | float) and isinstance(high, int | float) and low > high:
                raise InputError(f"{key}.min ({rule.min}) is above its max ({rule.max}).")
    return rule


def _check_bound(rule: Rule, bound: Bound | None, key: str) -> None:
    if rule.mean:  # its bounds may be negative
        return
    fraction = None if rule.bounds_values else share(bound)
    if fraction is not None:
        if fraction > 1:
            raise InputError(f"{key} cannot be {bound}: a share is at most 100%.")
        if rule.sum and rule.per:
            raise InputError(f"{key} can be a share of the items, or of a sum with `where` alone.")
    elif isinstance(bound, str):
        if not (rule.sum or rule.distance):  # those take their column's spelling, such as "1:00:00"
            raise InputError(f'{key} cannot be {bound!r}. Give a count, or a share such as "30%".')
    elif bound is not None and not rule.sum:
        if bound < 0:
            raise InputError(f"{key} cannot be negative ({bound}).")
        if not rule.distance and bound != int(bound):
            raise InputError(f'{key} counts items, so it cannot be {bound}. A share reads "30%".')


def _check_condition(test: Any, key: str) -> None:
    if not isinstance(test, dict):
        for value in test if isinstance(test, list) else [test]:
            check_values([value], key)
    elif list(test) == ["not"]:
        _check_condition(test["not"], f"{key}.not")
    elif list(test) == ["contains"]:
        parts = test["contains"] if isinstance(test["contains"], list) else [test["contains"]]
        if not parts or not all(isinstance(part, str) and part.strip() for part in parts):
            raise InputError(f'{key}.contains takes text, such as "pork" or ["pork", "ham"].')
    elif list(test) == ["between"]:
        if not isinstance(test["between"], list) or len(test["between"]) != 2:
            raise InputError(f"{key}.between takes two ends, such as [90, 130].")
        check_values(test["between"], f"{key}.between", finite=False)
    else:
        word = ", ".join(test)
        hint = suggest(word, ["between", "contains", "not"])
        raise InputError(f"{key} cannot hold {word!r}. {hint}")


def without_not(test: Any) -> tuple[Any, bool]:
    """A condition's innermost test, and whether it is negated."""
    negated = False
    while isinstance(test, dict) and "not" in test:
        test, negated = test["not"], not negated
    return test, negated


def _condition(test: Any) -> str:
    test, negated = without_not(test)
    verb = "is not" if negated else "is"
    if isinstance(test, dict) and "between" in test:
        low, high = test["between"]
        if low == -math.inf or high == math.inf:
            end = f"most {_spell(high)}" if low == -math.inf else f"least {_spell(low)}"
            return f"{verb} at {end}"
        return f"{verb} between {_spell(low)} and {_spell(high)}"
    if isinstance(test, dict):
        verb, test = "does not contain" if negated else "contains", test["contains"]
    return f"{verb} {' or '.join(map(_spell, test if isinstance(test, list) else [test]))}"


def _ids(ids: tuple[Value, ...]) -> str:
    return joined([_spell(one) for one in ids], most=3)


def _spell(value: Value) -> str:
    if is_number(value):
        return f"{value:.15g}"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str | bool) else str(value)


def _bound(bound: Bound | None) -> str:
    return bound if isinstance(bound, str) else _spell(bound)
