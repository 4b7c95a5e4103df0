"""Which kind a feature's column has, and so which block encodes it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ddpref.columns.block import Block, Field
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
        # To name a value such as "R&B/Soul" whole is to say that it is not two tags.
        whole = {*map(fold, table.schema(name).splitter.joined)} & {*map(fold, shape.values)}
        return kind if kind in ("tags", "boolean") and not whole else "category"
    if shape and (shape.query or shape.like):
        return "text" if kind in _NAMED else kind
    if shape or feature.range or (isinstance(feature.quality, str) and kind != "boolean"):
        if kind in _NAMED and table.levels(name):
            return "ordered"
        return "number" if kind in (*_NAMED, "boolean") else kind
    if feature.measure == "entropy" and kind != "boolean":
        return "category"
    return kind


def _matched(name: str, feature: Feature, table: Table, key: str, own: Feature | None) -> Field:
    kind = kind_of(name, feature, table)
    if kind == "ordered" and not feature.levels:
        feature = feature.replace(levels=table.levels(name))
    stated = feature.range or feature.scale or feature.period or feature.unit
    if stated or isinstance(feature.quality, Shape):
        feature = Stated(name, kind, table, own).feature(feature, key)
    return Field(table.find(name), feature.kind or kind, feature, key)


def feature_of(name: str, preference: Preference) -> Feature:
    """The preference's feature for a column, or one that asks nothing."""
    own = next((f for n, f in preference.features.items() if fold(n) == fold(name)), Feature())
    return Feature() if own.stated_kind == "rarity" else own  # which only shares the name


def field_of(
    name: str, preference: Preference, table: Table, key: str, quality: Quality | None = None
) -> Field:
    """A column that a rule or another feature refers to, read as its own feature reads it."""
    name = table.find(name)
    own = feature_of(name, preference)
    plain = Feature(
        quality=quality, kind=own.stated_kind, levels=own.levels, period=own.period, model=own.model
    )
    return _matched(name, plain, table, key, own)


def amount_of(name: str, preference: Preference, table: Table, key: str) -> Field:
    """A column whose cells are added up."""
    field = field_of(name, preference, table, key)
    return field if field.kind in ("duration", "boolean") else replace(field, kind="number")


def feature_fields(features: Mapping[str, Feature], table: Table) -> dict[str, Field]:
    """Each feature, matched to its column."""
    fields = {}
    for name, feature in features.items():
        key = f"features.{name}"
        if isinstance(feature.quality, Shape) and feature.quality.joint:
            fields[name] = Field(name, "category", feature)
        elif feature.stated_kind == "rarity":
            fields[name] = Field(name, "rarity", feature)
        else:
            try:
                table.find(name)
            except InputError as error:
                raise InputError(
                    f"{error} To do without it, take [{key}] out of the preference."
                ) from None
            fields[name] = _matched(name, feature, table, key, feature)
        _check_measure(fields[name])
    return fields


def blocks_of(
    fields: Sequence[Field], preference: Preference, table: Table, ids: Ids
) -> list[Block]:
    """One block for all the numbers, which comes first, and one for each other field."""
    numbers = [field for field in fields if field.kind in ON_A_LINE or _is_count(field)]
    blocks: list[Block] = [Numbers(numbers)] if numbers else []
    for field in fields:
        if field.shape.joint:
            blocks.append(_joint(field, preference, table, ids))
        elif field.kind == "rarity":
            blocks.append(_rarity(field, preference, table))
        elif field not in numbers:
            blocks.append(block_of(field, table, ids))
    return blocks


def _is_count(field: Field) -> bool:
    """Whether yes and no are added up, as 1 and 0."""
    return field.kind == "boolean" and field.if_unknown is not None


def block_of(field: Field, table: Table, ids: Ids) -> Block:
    match field.kind:
        case "ordered":
            return Ordered(field)
        case "cyclic":
            timed = table.kind(field.name) == "duration"
            return Cyclic(field, "duration" if timed else "number")
        case "category" | "boolean":
            return Categories(field)
        case "tags":
            return Tags(field)
        case "vector":
            return Vectors(field, _vector_targets(field, table, ids))
        case "text":
            texts = _targets(field)
            if texts and not all(isinstance(text, str) for text in texts):
                raise field.refuse_quality("text in `query` and `like`")
            block = Words if field.feature.model in (None, "words") else Sentences
            return block(field, [str(text) for text in texts] if texts else None)
    return Numbers([field])


def _targets(field: Field) -> tuple[str | tuple[float, ...], ...]:
    return (field.shape.query,) if field.shape.query else field.shape.like or ()


def _vector_targets(field: Field, table: Table, ids: Ids) -> Array | None:
    if not (targets := _targets(field)):
        return None
    vectors: list[Array] = [np.array(one) for one in targets if not isinstance(one, str)]
    if named := [one for one in targets if isinstance(one, str)]:
        rows = [found[0] for found in ids.rows(named, f"{field.key}.quality", required=True)]
        vectors.extend(table.take(np.array(rows)).vectors(field.name))
    if len({len(vector) for vector in vectors}) > 1:
        raise InputError(f"{field.key}.quality holds vectors of different lengths.")
    return np.array(vectors)


def _joint(field: Field, preference: Preference, table: Table, ids: Ids) -> Joint:
    def part(name: str, quality: Quality) -> Block:
        key = f"{field.key}.quality.{name}"
        return block_of(field_of(name, preference, table, key, quality), table, ids)

    products = field.shape.joint
    return Joint(field, [[part(*pair) for pair in product.items()] for product in products])


def _rarity(field: Field, preference: Preference, table: Table) -> Rarity:
    names = field.feature.of or [n for n in table.feature_columns() if table.kind(n) in ON_A_LINE]
    among = [field_of(name, preference, table, f"{field.key}.of") for name in names]
    if not among or any(one.kind not in (*ON_A_LINE, "vector") for one in among):
        raise InputError(f"{field.key}.of must name columns of numbers, dates or vectors.")
    numbers = [one for one in among if one.kind != "vector"]
    vectors: list[Block] = [Vectors(one, None) for one in among if one.kind == "vector"]
    return Rarity(field, [Numbers(numbers), *vectors] if numbers else vectors)


def _check_measure(field: Field) -> None:
    suits = {"skew": (*ON_A_LINE, "ordered", "rarity"), "entropy": ("category", "boolean")}
    suits["nearest"] = ("vector", "text", "tags")
    measure = field.feature.measure
    if field.kind not in suits.get(measure, (field.kind,)):
        raise InputError(
            f"{field.key}.measure is {measure!r}, which needs the kind {suits[measure][0]}, and "
            f'{field.name!r} has the kind {field.kind}. Use "spread", or set `kind`.'
        )
