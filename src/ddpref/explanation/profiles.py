"""A feature's quality over the pool's distribution, with the picks on it (Figures 4, 7 and 9)."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ddpref import tables
from ddpref.columns import Block, Pool, Rows
from ddpref.columns.block import Field
from ddpref.columns.categories import keys_of
from ddpref.columns.compiled import Floats
from ddpref.columns.numbers import Numbers
from ddpref.columns.rarity import Rarity
from ddpref.columns.rows import Cells, Ragged, Slabs
from ddpref.errors import InputError
from ddpref.explanation.notes import Bar, Bars, Curve, Profile, Seen
from ddpref.explanation.sentences import mentioned, named_values, spelling
from ddpref.language import Feature, Kind, Preference, Shape
from ddpref.search import Problem, prepared
from ddpref.tables.naming import labels, naming_columns
from ddpref.tables.units import Unit
from ddpref.tables.values import seconds_in

_STEPS, _TAIL_STEPS = 96, 8  # of a curve: across its window, and in each tail beyond
_BINS, _BARS = 24, 12


def profiles(problem: Problem, picks: Rows) -> dict[str, Profile]:
    """Each feature's profile, from the pool's sample."""
    found: dict[Field, Profile] = {}
    pool, features = problem.pool, problem.objective.features
    for block, *cells in zip(pool.encoder.blocks, pool.sample.blocks, picks.blocks, strict=True):
        if not set(block.fields).isdisjoint(features.values()):  # the rest are for other terms
            found |= zip(block.fields, _of_block(block, pool, picks, *cells), strict=True)
    return {name: found[field] for name, field in features.items()}


def _of_block(block: Block, pool: Pool, picks: Rows, sample: Cells, picked: Cells) -> list[Profile]:
    field = block.fields[0]
    if isinstance(block, Rarity):
        values = (block.values(cells)[:, None] for cells in (sample, picked))
        return [*_curves(block.as_number, *values)]
    if isinstance(block, Numbers) and field.feature.levels:
        return [_levels(block, sample.joined(), picked.joined())]
    if isinstance(block, Numbers):
        return [
            _with_seconds(curve, pool.table.unit(own.name))
            for own, curve in zip(
                block.fields, _curves(block, sample.joined(), picked.joined()), strict=True
            )
        ]
    if field.kind not in ("category", "boolean", "tags") or field.shape.joint:
        return [_of_quality(block, sample, picked)]
    bars = _values(block, sample, picked, _names(pool, field, picks))
    items = item_names(pool.table, field, [bar.label for bar in bars.bars]) or {}
    return [replace(bars, bars=[replace(bar, item=items.get(bar.label)) for bar in bars.bars])]


def is_of_items(field: Field, table: tables.Table) -> bool:
    """Whether a field's values stand for the items themselves, as ids and titles do."""
    own = table.id_column(), *naming_columns(table)[:1]
    return field.kind == "category" and not field.shape.joint and field.name in own


def item_names(
    table: tables.Table, field: Field, ids: list[str] | None = None
) -> dict[str, str] | None:
    """The names of items with these ids, or with those that the feature's sentence mentions.

    None unless the feature is about the items themselves.
    """
    if not is_of_items(field, table):
        return None
    ids = mentioned(field.feature) if ids is None else ids
    found = zip(ids, table.locate(field.name, ids), strict=True)
    rows = {one: int(own[0]) for one, own in found if len(own)}
    return dict(zip(rows, labels(table, list(rows.values())), strict=True))


def profile_alone(name: str, feature: Feature) -> Profile:
    """With no pool, what the feature's own values show of its quality."""
    shape = feature.quality if isinstance(feature.quality, Shape) else Shape()
    if shape.values is not None and not feature.levels:
        best = sorted(shape.values.items(), key=lambda pair: -pair[1])
        shown = best if len(best) <= _BARS else best[: _BARS - 3] + best[-3:]
        bars = [*shown, ("any other", shape.otherwise or 0.0)]
        return Bars([Bar(*bar, None, 0) for bar in bars], len(best) - len(shown))
    values = list(feature.levels or named_values(feature))
    ends_unknown = shape.near is not None and shape.within is None and not feature.period
    if feature.quality is None or not values or ends_unknown:
        return None
    if feature.stated_kind in (None, "rarity"):
        feature = feature.replace(kind=spelling(values), of=None)
    with suppress(InputError):  # only a pool can tell whether the values suit their column
        table = tables.read({name: list(map(str, values))})
        problem = prepared(Preference(features={name: feature}), table)
        profile = profiles(problem, problem.pool.sample.take(np.empty(0, np.int64)))[name]
        if isinstance(profile, Bars):
            return Bars([replace(bar, pool=None) for bar in profile.bars])
        return profile and replace(profile, edges=[], pool=[], seen=None)
    return None


def _curves(block: Numbers, sample: Floats, picked: Floats) -> list[Curve]:
    """One call encodes the grids of all the block's features."""
    stated = [_stated(block, field) for field in block.fields]
    size = _STEPS + max(map(len, stated))
    grids, windows = np.empty((size + 2 * _TAIL_STEPS, len(stated))), []
    for f, (field, marks) in enumerate(zip(block.fields, stated, strict=True)):
        low, high = _window(field, sample[:, f], picked[:, f], marks)
        least, most = min(low, block.low[f]), max(high, block.high[f])
        least, most = (low, high) if field.feature.period else (least, most)
        tails = np.linspace([least, high], [low, most], _TAIL_STEPS).ravel()
        inside = np.linspace(low, high, size - len(marks))
        grids[:, f] = np.sort(np.concatenate([inside, tails, marks.clip(least, most)]))
        windows.append((float(low), float(high)))
    on_grids, of_picks = (block.encode(Slabs([x])).quality for x in (grids, picked))
    curves = []
    for f, field in enumerate(block.fields):
        values, marks = sample[:, f], picked[:, f]
        if period := field.feature.period:
            values, marks = (np.where(np.isfinite(x), x, np.nan) % period for x in (values, marks))
        unit = getattr(block, "spelled_as", field.kind)
        x, distinct = np.unique(grids[:, f], return_index=True)
        quality = on_grids[f][distinct].tolist() if field.constant is None else []
        seen = _seen(values[np.isfinite(values)], unit)
        shares = _histogram(values, *windows[f], bool(seen and seen.whole))
        curves.append(
            Curve(unit, x.tolist(), quality, windows[f], *shares, _dots(marks, of_picks[f]), seen)
        )
    return curves


def _with_seconds(curve: Curve, unit: Unit) -> Curve:
    if curve.seen is None or curve.unit != "number":
        return curve
    return replace(curve, seen=replace(curve.seen, seconds=seconds_in(unit, curve.seen.low)))


def _stated(block: Numbers, field: Field) -> Floats:
    """Where the quality bends or jumps."""
    shape, units = field.shape, block.units(field)
    marks = units(named_values(Feature(quality=shape)), field.key)
    if shape.within is not None and marks:
        (within,) = units([shape.within], field.key, gap=True)
        marks += [min(marks) - within, max(marks) + within]
    elif shape.between and marks:
        marks += [x + side * 1e-6 * (abs(x) or 1) for x in marks for side in (-1, 1)]
    return np.array(marks) % field.feature.period if field.feature.period else np.array(marks)


def _window(field: Field, sample: Floats, picked: Floats, marks: Floats) -> tuple[float, float]:
    """The stretch to draw: the pool without its far tails, the picks, and a few stated values."""
    if field.feature.period:
        return 0.0, field.feature.period
    known = np.sort(sample[np.isfinite(sample)])
    if len(known):
        low, high = known[len(known) // 100], known[-1 - len(known) // 100]
        slack = (high - low) / 4 or np.inf
        known = known[(low - slack <= known) & (known <= high + slack)]
    shown = np.concatenate([known, picked[np.isfinite(picked)], marks if len(marks) <= 6 else []])
    low, high = (shown.min(), shown.max()) if len(shown) else (0.0, 1.0)
    margin = 0.0 if high > low else abs(low) / 100 or 0.5
    if field.shape.between and high > low:  # room to see the quality fall away
        room = (high - low) / 8
        return low - room * (low in marks), high + room * (high in marks)
    return low - margin, high + margin


def _seen(known: Floats, unit: Kind) -> Seen | None:
    if not len(known):
        return None
    return Seen(unit, float(known.min()), float(known.max()), bool((known == known.round()).all()))


def _histogram(
    values: Floats, low: float, high: float, whole: bool
) -> tuple[list[float], list[float]]:
    edges = np.linspace(low, high, _BINS + 1)
    inside = values[(low <= values) & (values <= high)]
    if whole and high - low < 4 * _BINS and abs(low) < 2**50:  # as many whole numbers in each bin
        width = np.ceil((high - low + 1) / _BINS / 1.5)
        edges = np.arange(np.ceil(low) - 0.5, high + width, width)
    return edges.tolist(), (np.histogram(inside, edges)[0] / max(len(values), 1)).tolist()


def _dots(values: Floats, quality: Floats) -> list[tuple[float, float]]:
    known = np.isfinite(values)
    return list(zip(values[known].tolist(), quality[known].tolist(), strict=True))


def _of_quality(block: Block, sample: Cells, picked: Cells) -> Profile:
    if block.fields[0].constant is not None:
        return None
    pool, picks = (block.encode(cells).quality[0] for cells in (sample, picked))
    edges = np.linspace(0, 1, _BINS + 1)
    shares = np.histogram(pool.clip(0, 1), edges)[0] / max(len(pool), 1)
    dots = _dots(picks, picks)
    return Curve(
        "number", [0, 1], [], (0, 1), edges.tolist(), shares.tolist(), dots, of_quality=True
    )


def _levels(block: Numbers, sample: Floats, picked: Floats) -> Bars:
    (field,) = block.fields
    levels = field.feature.levels or ()
    quality = block.encode(Slabs([np.arange(len(levels), dtype=float)[:, None]])).quality[0]
    bars = []
    for step, level in enumerate(levels):
        share = int((sample == step).sum()) / max(len(sample), 1)
        own = float(quality[step]) if field.constant is None else None
        bars.append(Bar(str(level), own, share, int((picked == step).sum())))
    return Bars(bars)


def _values(block: Block, sample: Cells, picked: Cells, names: dict[float, str]) -> Bars:
    """The values of the picks, the best and the worst, and the pool's commonest."""
    tagged = isinstance(sample, Ragged)
    in_pool, in_set = (
        Counter(key for key in (cells.values if tagged else cells).tolist() if key in names)
        for cells in (sample, picked)
    )
    keys = np.array(list(names), dtype=float)
    cells = Ragged.of(np.ones(len(keys)), keys) if tagged else keys
    quality = dict(zip(names, block.encode(cells).quality[0].tolist(), strict=True))
    best = sorted(names, key=lambda key: (-quality[key], -in_set[key], -in_pool[key]))
    asked = block.fields[0].constant is None
    avoided = [key for key in best[-1:] if quality[key] < (block.fields[0].shape.otherwise or 0)]
    wanted = [
        *best[:3],
        *avoided,
        *dict(in_set.most_common(_BARS)),
        *dict(in_pool.most_common(3)),
        *best,
    ]
    shown = set(list(dict.fromkeys(wanted))[:_BARS])
    order = [key for key in best if key in shown]
    size = max(len(sample), 1)
    return Bars(
        [Bar(names[k], quality[k] if asked else None, in_pool[k] / size, in_set[k]) for k in order],
        len(names) - len(order),
    )


def _names(pool: Pool, field: Field, picks: Rows) -> dict[float, str]:
    """The spelling of each value that the quality names, or that the sample or the picks hold."""
    if field.kind == "boolean":
        return {1.0: "true", 0.0: "false"}
    table, positions = pool.table, pool.sample.positions

    def named(rows: tables.Table) -> dict[float, str]:
        known = rows.values(field.name, field.kind).drop_nulls()
        return _by_key(field, known.unique(maintain_order=True).to_list())

    sample = table.cached("sample rows", lambda: table.take(positions))
    in_sample = table.cached(("sample names", field.name, field.kind), lambda: named(sample))
    in_set = named(table.take(picks.positions)) if pool.size > len(positions) else {}
    return _by_key(field, list(field.shape.values or ())) | in_set | in_sample


def _by_key(field: Field, values: list[str]) -> dict[float, str]:
    pairs = zip(keys_of(field, list(values)).tolist(), values, strict=True)
    return {key: label for key, label in pairs if key == key}
