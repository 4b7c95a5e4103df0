"""A preference: the paper's quality, diversity and weight for each feature, alpha, and rules."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec

from ddpref.errors import InputError
from ddpref.files import whole_file
from ddpref.language.order import Order, parse_order
from ddpref.language.quality import Quality, Shape, parse_quality
from ddpref.language.rules import Rule, parse_rules
from ddpref.language.schema import (
    Section,
    Share,
    Value,
    Weight,
    check_values,
    convert,
    fold,
    plain,
    table,
)

FORMAT = 1

Kind = Literal[
    "number", "duration", "date", "ordered", "cyclic", "boolean",
    "category", "tags", "vector", "text", "rarity",
]  # fmt: skip
Measure = Literal["spread", "distance", "breadth", "distinct", "nearest", "skew", "entropy"]
KINDS: tuple[Kind, ...] = get_args(Kind)
Positive = Annotated[float, msgspec.Meta(gt=0)]
Affinities = dict[str, dict[str, Annotated[float, msgspec.Meta(ge=-1, le=1)]]]
Columns = str | tuple[str, ...] | dict[str, Weight]  # one, several, or several with weights

# Keys that belong to certain kinds of column, and imply the first of them.
_IMPLIES: dict[str, tuple[Kind, ...]] = {
    "period": ("cyclic",),
    "levels": ("ordered", "cyclic"),
    "of": ("rarity",),
    "model": ("text",),
    "affinity": ("category",),
}


class Feature(Section, frozen=True):
    """What is wanted of one column. A part that is left out counts as 1."""

    quality: Quality | None = None
    diversity: Share | None = None
    usual_diversity: Share | None = None  # what is wanted in a pool far larger than `pool_size`
    affinity: Affinities | None = None  # how well two values go together; in place of a diversity
    weight: Weight = 1.0
    alpha: Share | None = None
    measure: Measure = "spread"
    kind: Kind | None = None
    unit: str | None = None  # of the bare numbers in this feature; by default, the column's
    range: tuple[Value, Value] | None = None
    scale: tuple[tuple[Value, Share], ...] | None = None  # [value, position]; extends past its ends
    divisor: Positive | None = None  # takes the place of the most that k items can reach
    reach: Positive | None = None  # the cosine distance at which two items count as unrelated
    levels: tuple[Value, ...] | None = None  # ordered: lowest first; cyclic: one turn
    period: Positive | None = None  # cyclic: the length of one turn
    of: tuple[str, ...] | None = None  # rarity: the columns among which an item is rare
    model: Literal["words", "all-MiniLM-L6-v2"] | None = None  # text

    @property
    def stated_kind(self) -> Kind | None:
        """The kind that the feature names or implies; None leaves it to the table."""
        implied = (kinds[0] for key, kinds in _IMPLIES.items() if getattr(self, key))
        return self.kind or next(implied, None)


class Preference(Section, frozen=True):
    """A preference over sets. Make one with `from_dict`, `ddpref.load` or `ddpref.learn`."""

    id_column: str | None = None
    alpha: Share = 0.5
    pool_size: Annotated[int, msgspec.Meta(gt=0)] | None = None  # of those it was learned in
    maximize: Columns = ()
    minimize: Columns = ()
    represent: Columns = ()  # or "all"
    features: dict[str, Feature] = msgspec.field(default_factory=dict)
    rules: tuple[Rule, ...] = ()
    order: Order = Order()

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Preference:
        """Check and build a preference from data in the shape of its file."""
        given = dict(table(plain(data, ""), ""))
        if (version := given.pop("format", FORMAT)) != FORMAT:
            raise InputError(
                f"format is {version!r}, and this version of ddpref reads format {FORMAT}. "
                "A later format needs a later ddpref."
            )
        features = {
            name: _feature(feature, f"features.{name}")
            for name, feature in table(given.get("features", {}), "features").items()
        }
        rules = parse_rules(given.get("rules", []))
        order = parse_order(given.get("order", {}))
        preference = convert(given, cls, "", features=features, rules=rules, order=order)
        _check_distinct("The features", features)
        totals = [*weighted(preference.maximize), *weighted(preference.minimize)]
        _check_distinct("In maximize and minimize,", totals)
        return preference

    def to_dict(self) -> dict[str, Any]:
        """The preference in the shape of its file."""
        data = {"format": FORMAT, "alpha": self.alpha} | dict(plain(self, ""))
        return {key: value for key, value in data.items() if key != "order" or value}

    def to_toml(self) -> str:
        from ddpref.language.toml import dumps  # only writing needs tomlkit

        return dumps(self.to_dict())

    def save(self, path: str | os.PathLike[str]) -> None:
        with whole_file(path) as draft:
            draft.write_text(self.to_toml(), encoding="utf-8")

    def alphas_by_name(self, alpha: float | None = None) -> dict[str, float]:
        return dict(zip(self.features, self.alphas(alpha), strict=True))

    def alphas(self, alpha: float | None = None) -> list[float]:
        """Each feature's trade-off, once the overall one is moved to `alpha`.

        A feature's own alpha moves the same share of its way to 0 or 1 as the overall one does.
        """
        own = [self.alpha if f.alpha is None else f.alpha for f in self.features.values()]
        if alpha is None:
            return own
        if alpha in (0, 1):
            return [float(alpha)] * len(own)
        if alpha < self.alpha:
            return [a * alpha / self.alpha for a in own]
        return [a + (1 - a) * (alpha - self.alpha) / (1 - self.alpha) for a in own]


def weighted(columns: Columns) -> dict[str, float]:
    """Each column that `maximize`, `minimize` or `represent` names, and its weight."""
    if isinstance(columns, dict):
        return columns
    return dict.fromkeys([columns] if isinstance(columns, str) else columns, 1.0)


def load(path: str | os.PathLike[str]) -> Preference:
    """Read a preference file."""
    try:
        return Preference.from_dict(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from error
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be a preference.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _check_distinct(what: str, names: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if fold(name) in seen:
            raise InputError(f"{what} {seen[fold(name)]!r} and {name!r} name the same column.")
        seen[fold(name)] = name


def _check_affinity(feature: Feature, key: str) -> None:
    if feature.diversity is not None:
        raise InputError(f"{key} takes a diversity or an affinity, not both.")
    pairs: dict[tuple[str, str], float] = {}
    for one, partners in (feature.affinity or {}).items():
        first = fold(one)
        for other, value in partners.items():
            second = fold(other)
            pair = (first, second) if first < second else (second, first)
            if pairs.setdefault(pair, value) != value:
                raise InputError(
                    f"{key}.affinity gives {one!r} with {other!r} both {pairs[pair]} and {value}. "
                    "List each pair once."
                )


def _feature(data: Any, key: str) -> Feature:
    ready = {}
    if "quality" in table(data, key):
        ready["quality"] = parse_quality(data["quality"], f"{key}.quality")
    feature = convert(data, Feature, key, **ready)
    kind = feature.stated_kind
    for setting, kinds in _IMPLIES.items():
        if setting in data and (kind not in kinds or not data[setting]):
            raise InputError(f"{key}.{setting} needs a value, and goes with kind {kinds[0]!r}.")
    if feature.affinity:
        _check_affinity(feature, key)
    if kind == "ordered" and not feature.levels:
        raise InputError(f"{key} is ordered, so it needs its `levels`, lowest first.")
    if kind == "cyclic" and bool(feature.levels) == bool(feature.period):
        raise InputError(f"{key} is cyclic, so it needs either a `period` or its `levels`.")
    if feature.range and feature.scale:
        raise InputError(f"{key} takes a range or a scale, not both.")
    if feature.range:
        check_values(feature.range, f"{key}.range")
        if feature.range[0] == feature.range[1]:
            raise InputError(f"{key}.range needs two different ends.")
    if feature.scale is not None:
        if not feature.scale:
            raise InputError(f"{key}.scale is empty.")
        for column in zip(*feature.scale, strict=True):
            check_values(column, f"{key}.scale")
    if feature.levels and len({fold(str(one)) for one in feature.levels}) < len(feature.levels):
        raise InputError(f"{key}.levels names a level twice.")
    joint = isinstance(feature.quality, Shape) and feature.quality.joint
    if joint and (extra := sorted(data.keys() - {"quality", "weight", "alpha"})):
        raise InputError(f"{key}.{extra[0]} does not go with a quality over several columns.")
    return feature
