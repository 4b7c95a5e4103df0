"""A feature's explanation, laid out for the page's editors."""

import heapq
import math
from typing import Any

import numpy as np

from ddpref import tables
from ddpref.columns.compiled import Floats
from ddpref.columns.kinds import kind_of
from ddpref.explanation import Bars, Curve, FeatureNote
from ddpref.language import Feature, Kind, Preference, Shape, fold
from ddpref.render import plots
from ddpref.selection import Selection
from ddpref.studio.catalogue import Catalogue
from ddpref.studio.literals import Json, section_for_page
from ddpref.studio.state import Pair
from ddpref.tables import NO_UNIT, Table, Unit
from ddpref.tables.times import DAY
from ddpref.words import capital

_MOST_STEPS = 12  # between a curve's handles
_TAIL = 0.1  # of a curve's width
_PAIRS = 8  # that are listed
_TOLERANCE = 0.015  # of quality, within which a curve counts as straight
_UNMARKED = ("text", "vector", "rarity")


def card(note: FeatureNote, feature: Feature, pool: Table, shown: Selection | None) -> Json:
    """One feature's settings and editor, with the marks of the set that is shown."""
    is_joint = isinstance(feature.quality, Shape) and feature.quality.joint
    view: Json = {
        "name": note.name,
        "kind": note.kind,
        "influence": note.influence,
        "sentence": capital(note.sentence),
        "settings": section_for_page(feature.replace(affinity=None)),
        "varies": not (is_joint or feature.affinity),
        "achieved": shown.score.diversity[note.name] if shown else None,
        "picks": _picks(note.name, feature, shown.table) if shown else [],
    }
    if isinstance(note.profile, Bars):
        view["values"] = [
            {"value": bar.label, "name": bar.item or bar.label, "quality": bar.quality}
            for bar in note.profile.bars
        ]
        view["complete"] = not note.profile.more
    elif note.profile and note.profile.edges and not note.profile.of_quality:
        unit = pool.unit(note.name) if pool.has(note.name) and not feature.of else NO_UNIT
        view["curve"] = _curve(note.profile, unit)
    return view


def pairs(
    preference: Preference, by_hand: list[Pair], catalogue: Catalogue, shown: Selection | None
) -> list[Json]:
    """The affinities that were set by hand, then those within the set, then the strongest."""
    found = []
    for column, feature in preference.features.items():
        if not feature.affinity:
            continue
        own = {pair.values for pair in by_hand if fold(pair.column) == fold(column)}
        held = set(_picks(column, feature, shown.table) if shown else ())
        ranked = (
            ((one, other) in own, one in held and other in held, abs(x), (one, other), x)
            for one, partners in feature.affinity.items()
            for other, x in partners.items()
        )
        found += [
            {
                "column": column,
                "values": both,
                "names": catalogue.names(column, both),
                "affinity": x,
            }
            for *_, both, x in heapq.nlargest(max(_PAIRS, len(own)), ranked)
        ]
    return found


def _picks(name: str, feature: Feature, rows: Table) -> list[Any]:
    """Where a set's rows lie on a feature's editor: numbers on a curve, or values by name."""
    if not rows.has(name) or (kind := kind_of(name, feature, rows)) in _UNMARKED:
        return []
    if kind in ("tags", "category") or feature.levels:
        return rows.values(name, kind).drop_nulls().to_list()
    numbers = rows.numbers(name, rows.kind(name) if feature.period else kind)
    known = numbers[np.isfinite(numbers)]
    if kind == "boolean":
        return ["true" if one else "false" for one in known]
    return list((known % feature.period if feature.period else known).tolist())


def _curve(curve: Curve, unit: Unit) -> Json:
    """Few points, so that an edited curve stays readable in its file. `at` runs from 0 to 1.

    The end handles stand for the pool's least and greatest values. A far tail is squeezed into a
    margin, so that it does not squeeze the rest.
    """
    xs = np.array(curve.x)
    ys = np.array(curve.quality or [0.5] * len(xs))  # any constant picks the same rows
    least, most = xs[0], xs[-1]
    low, high = curve.window
    step, ticks = plots.ticks(curve, low, high, _MOST_STEPS)
    low, high = (least if low - least < step else low), (most if most - high < step else high)
    axis = [least, low, high, most], [0, _TAIL * (least < low), 1 - _TAIL * (high < most), 1]
    handles = [least, *(x for x in ticks if least + step / 2 < x < most - step / 2), most]
    knots = _simplified(xs, ys, sorted({*handles, low, high}))
    points = [
        {
            "at": float(np.interp(x, *axis)),
            "value": tables.spell(_rounded(x, curve.unit, step, knots), curve.unit, unit),
            "quality": round(float(np.interp(x, xs, ys)), 3),
            "label": curve.label(x, step / 2 if x in (least, most) else step)
            if x in handles
            else None,
        }
        for x in knots
    ]
    edges = np.interp(curve.edges, *axis).tolist()
    bars = [share / (max(curve.pool) or 1) for share in curve.pool]
    return {"axis": np.array(axis).T.tolist(), "points": points, "edges": edges, "bars": bars}


def _simplified(xs: Floats, ys: Floats, kept: list[float]) -> list[float]:
    """`kept`, and as few other points as follow the curve."""
    while True:
        errors = abs(np.interp(xs, kept, np.interp(kept, xs, ys)) - ys)
        if errors.max() <= _TOLERANCE or xs[errors.argmax()] in kept:
            return list(map(float, kept))
        kept = sorted([*kept, xs[errors.argmax()]])


def _rounded(x: float, kind: Kind, step: float, knots: list[float]) -> float:
    """A value that is short in a file. The two sides of a jump are left as they are."""
    if sum(abs(x - knot) < step / 50 for knot in knots) > 1:
        return x
    if kind == "date" and step > 100 * DAY:
        return x // DAY * DAY
    return round(x, 2 - math.floor(math.log10(step)))
