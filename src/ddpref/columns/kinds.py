"""Which kind a feature's column has, and so which block encodes it."""

import numpy as np

from ddpref.columns.block import Block, Column
from ddpref.columns.categories import Categories
from ddpref.columns.compiled import Array
from ddpref.columns.cyclic import Cyclic
from ddpref.columns.ids import Ids
from ddpref.columns.joint import Joint
from ddpref.columns.numbers import Numbers
from ddpref.columns.ordered import Ordered
from ddpref.columns.rarity import Rarity
from ddpref.columns.stated import Stated
from ddpref.columns.tags import Tags
from ddpref.columns.text import Sentences, Words
from ddpref.columns.vectors import Vectors
from ddpref.errors import InputError
from ddpref.language import Feature, Kind, Preference, Shape, fold
from ddpref.language.quality import Quality
from ddpref.tables import Table

ON_A_LINE = ("number", "duration", "date")
_NAMED = ("category", "tags", "text")


def kind_of(name: str, feature: Feature, table: Table) -> Kind:
    """The stated kind or else the table's, unless what the feature asks for needs another."""
    if stated := feature.stated_kind:
        return stated
    kind = table.kind(name)
    shape = feature.quality if isinstance(feature.quality, Shape) else None
    if shape and shape.values is not None:
        return kind if kind in ("tags", "boolean") else "category"
    if shape and (shape.query or shape.like):
        return "text" if kind in _NAMED else kind
    if shape or feature.range or (isinstance(feature.quality, str) and kind != "boolean"):
        if kind in _NAMED and table.levels(name):
            return "ordered"
        return "number" if kind in (*_NAMED, "boolean") else kind
    if feature.measure == "entropy" and kind != "boolean":
        return "category"
    return kind


def _matched(name: str, feature: Feature, table: Table, key: str, own: Feature | None) -> Column:
    kind = kind_of(name, feature, table)
    if kind == "ordered" and not feature.levels:
        feature = feature.replace(levels=table.levels(name))
    if feature.range or feature.scale or feature.period or isinstance(feature.quality, Shape):
        feature = Stated(name, kind, table, own).feature(feature, key)
    return Column(table.find(name), kind, feature, key=key)


def feature_of(name: str, preference: Preference) -> Feature:
    """The preference's feature for a column, or one that asks nothing."""
    own = next((f for n, f in preference.features.items() if fold(n) == fold(name)), Feature())
    return Feature() if own.stated_kind == "rarity" else own  # which only shares the name


def column_of(
    name: str, preference: Preference, table: Table, key: str, quality: Quality | None = None
) -> Column:
    """A column that a rule or another feature refers to, read as its own feature reads it."""
    name = table.find(name)
    own = feature_of(name, preference)
    plain = Feature(
        quality=quality, kind=own.stated_kind, levels=own.levels, period=own.period, model=own.model
    )
    return _matched(name, plain, table, key, own)


def blocks_of(preference: Preference, table: Table, ids: Ids) -> tuple[list[Block], list[str]]:
    """The blocks for a preference, numbers first, and the features' names in the blocks' order."""
    numbers: dict[str, Column] = {}
    others: dict[str, Block] = {}
    for name, feature in preference.features.items():
        key = f"features.{name}"
        if isinstance(feature.quality, Shape) and feature.quality.joint:
            others[name] = _joint(Column(name, "category", feature), preference, table, ids)
        elif feature.stated_kind == "rarity":
            others[name] = _rarity(Column(name, "rarity", feature), preference, table)
        else:
            try:
                table.find(name)
            except InputError as error:
                raise InputError(
                    f"{error} To do without it, take [{key}] out of the preference."
                ) from None
            column = _matched(name, feature, table, key, feature)
            _check_measure(column)
            if column.kind in ON_A_LINE:
                numbers[name] = column
            else:
                others[name] = block_of(column, table, ids)
    first: list[Block] = [Numbers(list(numbers.values()))] if numbers else []
    return [*first, *others.values()], [*numbers, *others]


def block_of(column: Column, table: Table, ids: Ids) -> Block:
    match column.kind:
        case "ordered":
            return Ordered(column)
        case "cyclic":
            timed = table.kind(column.name) == "duration"
            return Cyclic(column, "duration" if timed else "number")
        case "category" | "boolean":
            return Categories(column)
        case "tags":
            return Tags(column)
        case "vector":
            return Vectors(column, _vector_targets(column, table, ids))
        case "text":
            texts = _targets(column)
            if texts and not all(isinstance(text, str) for text in texts):
                raise column.refuse_quality("text in `query` and `like`")
            block = Words if column.feature.model in (None, "words") else Sentences
            return block(column, [str(text) for text in texts] if texts else None)
    return Numbers([column])


def _targets(column: Column) -> tuple[str | tuple[float, ...], ...]:
    return (column.shape.query,) if column.shape.query else column.shape.like or ()


def _vector_targets(column: Column, table: Table, ids: Ids) -> Array | None:
    if not (targets := _targets(column)):
        return None
    vectors: list[Array] = [np.array(one) for one in targets if not isinstance(one, str)]
    if named := [one for one in targets if isinstance(one, str)]:
        rows = [found[0] for found in ids.rows(named, f"{column.key}.quality", required=True)]
        vectors.extend(table.take(np.array(rows)).vectors(column.name))
    if len({len(vector) for vector in vectors}) > 1:
        raise InputError(f"{column.key}.quality holds vectors of different lengths.")
    return np.array(vectors)


def _joint(column: Column, preference: Preference, table: Table, ids: Ids) -> Joint:
    def part(name: str, quality: Quality) -> Block:
        key = f"{column.key}.quality.{name}"
        return block_of(column_of(name, preference, table, key, quality), table, ids)

    products = column.shape.joint
    return Joint(column, [[part(*pair) for pair in product.items()] for product in products])


def _rarity(column: Column, preference: Preference, table: Table) -> Rarity:
    _check_measure(column)
    names = column.feature.of or [n for n in table.feature_columns() if table.kind(n) in ON_A_LINE]
    among = [column_of(name, preference, table, f"{column.key}.of") for name in names]
    if not among or any(one.kind not in (*ON_A_LINE, "vector") for one in among):
        raise InputError(f"{column.key}.of must name columns of numbers, dates or vectors.")
    numbers = [one for one in among if one.kind != "vector"]
    vectors: list[Block] = [Vectors(one, None) for one in among if one.kind == "vector"]
    return Rarity(column, [Numbers(numbers), *vectors] if numbers else vectors)


def _check_measure(column: Column) -> None:
    suits = {"skew": (*ON_A_LINE, "ordered", "rarity"), "entropy": ("category", "boolean")}
    suits["nearest"] = ("vector", "text", "tags")
    measure = column.feature.measure
    if column.kind not in suits.get(measure, (column.kind,)):
        raise InputError(
            f"{column.key}.measure is {measure!r}, which needs the kind {suits[measure][0]}, and "
            f'{column.name!r} has the kind {column.kind}. Use "spread", or set `kind`.'
        )
