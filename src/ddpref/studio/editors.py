"""A feature's explanation, laid out for the page's editors."""

import math
from typing import Any

import numpy as np

from ddpref import tables
from ddpref.columns.compiled import Floats
from ddpref.columns.kinds import kind_of
from ddpref.language import Feature, Kind
from ddpref.selection.explanation import FeatureNote
from ddpref.selection.profiles import Bars, Curve
from ddpref.tables import Table
from ddpref.tables.naming import date_of, rounded
from ddpref.words import capital

_MOST_STEPS = 12  # between a curve's handles
_TOLERANCE = 0.015  # of quality, within which a curve counts as straight
_DAY, _YEAR = 86_400, 31_556_952
_UNMARKED = ("text", "vector", "rarity")
_CLOCK = (_DAY, 3600, 60)


def editor(note: FeatureNote, pool: Table) -> dict[str, Any]:
    view: dict[str, Any] = {"name": note.name, "kind": note.kind}
    view["sentence"] = capital(note.sentence)
    if isinstance(note.profile, Bars):
        view["values"] = [{"value": b.label, "quality": b.quality} for b in note.profile.bars]
        view["complete"] = not note.profile.more
    elif note.profile and not note.profile.of_quality:
        view["curve"] = _curve(note.profile)
        if pool.has(note.name) and pool.unit(note.name).word == "%":  # a bare 1.5 would be 1.5%
            for point in view["curve"]["points"]:
                point["value"] = f"{point['value'] * 100:.12g}%"
    return view


def picks(name: str, feature: Feature, rows: Table) -> list[Any]:
    """Where a set's rows lie on a feature's editor: numbers on a curve, or values by name."""
    if not rows.has(name) or (kind := kind_of(name, feature, rows)) in _UNMARKED:
        return []
    if kind == "tags":
        return [tag for tags in rows.tags(name, split=True).drop_nulls().to_list() for tag in tags]
    if kind == "category" or feature.levels:
        return rows.labels(name).drop_nulls().to_list()
    numbers = rows.numbers(name, rows.kind(name) if feature.period else kind)
    known = numbers[np.isfinite(numbers)]
    if kind == "boolean":
        return ["true" if one else "false" for one in known]
    return list((known % feature.period if feature.period else known).tolist())


def _curve(curve: Curve) -> dict[str, Any]:
    """Few points, so that an edited curve stays readable in its file. `at` runs from 0 to 1."""
    low, high = curve.x[0], curve.x[-1]
    xs = np.array(curve.x)
    ys = np.array(curve.quality or [0.5] * len(xs))  # any constant picks the same rows
    whole = bool(curve.edges) and curve.edges[0] % 1 == 0.5 and low % 1 == high % 1 == 0
    step, ticks = _ticks(low, high, curve.unit, whole)
    handles = [low, *ticks[(low + step / 2 < ticks) & (ticks < high - step / 2)], high]
    knots = _simplified(xs, ys, handles)
    points = [
        {
            "at": (x - low) / (high - low),
            "value": _spelled(x, curve.unit, step, knots),
            "quality": round(float(np.interp(x, xs, ys)), 2),
            "label": rounded(x, curve.unit, step / 2 if x in (low, high) else step)
            if x in handles
            else None,
        }
        for x in knots
    ]
    edges = ((np.array(curve.edges) - low) / (high - low)).clip(0, 1).tolist()
    bars = [share / (max(curve.pool) or 1) for share in curve.pool]
    return {"low": low, "high": high, "points": points, "edges": edges, "bars": bars}


def _ticks(low: float, high: float, unit: Kind, whole: bool) -> tuple[float, Floats]:
    """A round step, and its multiples from low to high."""
    least = (high - low) / _MOST_STEPS
    if unit == "date" and least > _YEAR / 3:
        step, years = _ticks(date_of(low).year, date_of(high).year, "number", whole=True)
        return step * _YEAR, tables.numbers_of([f"{year:04.0f}-01-01" for year in years], unit, "")
    base = 1 if unit == "number" else next((size for size in _CLOCK if least > size / 3), 1)
    power = base * 10 ** math.floor(math.log10(least / base))
    step = max(next(m * power for m in (1, 2, 5, 10, 20) if m * power >= least), whole)
    return step, step * np.arange(math.ceil(low / step), math.floor(high / step) + 1, dtype=float)


def _simplified(xs: Floats, ys: Floats, kept: list[float]) -> list[float]:
    """`kept`, and as few other points as follow the curve."""
    while True:
        errors = abs(np.interp(xs, kept, np.interp(kept, xs, ys)) - ys)
        if errors.max() <= _TOLERANCE or xs[errors.argmax()] in kept:
            return list(map(float, kept))
        kept = sorted([*kept, xs[errors.argmax()]])


def _spelled(x: float, unit: Kind, step: float, knots: list[float]) -> object:
    """Rounded, but for the two sides of a jump."""
    if sum(abs(x - knot) < step / 50 for knot in knots) > 1:
        return tables.spell(x, unit)
    if unit == "date" and step > 100 * _DAY:
        return tables.spell(x // _DAY * _DAY, unit)
    return tables.spell(round(x, 2 - math.floor(math.log10(step))), unit)
