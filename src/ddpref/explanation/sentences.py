"""A feature of a preference, in one sentence."""

import heapq
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from operator import itemgetter
from typing import Any

import numpy as np

from ddpref import tables
from ddpref.columns.compiled import Floats
from ddpref.errors import InputError
from ddpref.explanation.notes import Seen
from ddpref.language import Feature, Kind, Quality, Shape
from ddpref.objective.measures import most_on_a_line
from ddpref.tables.values import rounded
from ddpref.words import capital, joined, shortened

Ranges = list[tuple[float, float]]

_SLIGHT = 0.02  # an alpha, or a rise in quality, that is too small to speak of
_NAMED = 3  # values or pairs in a sentence
_GOOD = 0.75  # a value is preferred from this share of the way between the worst and the best
_ON_A_SCALE = ("number", "duration", "date", "ordered", "cyclic", "rarity")
_ENDS = {
    "duration": ("shorter {}", "longer {}"),
    "date": ("earlier dates in {}", "later dates in {}"),
    "boolean": ("{} to be false", "{} to be true"),
}
# By the least spread that each describes: the words for a scale, and for other kinds.
_VARIETY = (
    (0.97, "varies {} as widely as possible", "varies {} as widely as possible"),
    (0.70, "varies {} widely", "varies {} widely"),
    (0.45, "varies {} moderately", "varies {} moderately"),
    (0.30, "keeps {} within a fairly narrow range", "varies {} a little"),
    (0.03, "keeps {} within a narrow range", "keeps {} much the same"),
    (0.00, "keeps {} as nearly constant as possible", "keeps {} the same as far as possible"),
)
_PAIRINGS = (("puts together pairs such as", "with", 1), ("keeps apart", "from", -1))
_EVENNESS = ((0.8, "spaces {} evenly"), (0.5, "spaces {} fairly evenly"), (0.0, "bunches {} up"))


def sentence(
    name: str,
    feature: Feature,
    kind: Kind | None,
    alpha: float,
    seen: Seen | None = None,
    items: Mapping[str, str] | None = None,
) -> str:
    """What the feature asks for at its trade-off `alpha`. `kind` is None if no pool has told it.

    `items` is given if the column's values stand for the items, and holds any names for them.
    """
    clauses = []
    if feature.weight and alpha < 1 and feature.quality is not None:
        if items is not None and isinstance(feature.quality, Shape) and feature.quality.values:
            clauses = _favourites(feature.quality, items)
        else:
            clauses = _liking(name, feature.quality, feature, kind, seen)
    if feature.weight and alpha > _SLIGHT and feature.diversity is not None:
        subject = "it" if clauses and kind != "rarity" else name
        clauses.append(_variety(feature, kind).format(subject))
    if feature.weight and alpha > 0 and feature.affinity:
        clauses += _pairing(feature, items or {})
    if not clauses:
        idle = not feature.weight or (feature.quality is None and feature.diversity is None)
        clauses = [f"ignores {name}" if idle else f"asks little or nothing of {name}"]
    return capital("; ".join(clauses)) + "."


def liked(name: str, feature: Feature, kind: Kind) -> str:
    """What a feature prefers, such as "note close to “rain”"."""
    return _wish(name, feature.quality or 1.0, feature, None if kind == "category" else kind, None)


def mentioned(feature: Feature) -> list[str]:
    """The values of a category that the feature's sentence may name."""
    best, worst = _ranked(feature.quality) if isinstance(feature.quality, Shape) else ([], [])
    paired = [value for _, *pair in _strongest_pairs(feature) for value in pair]
    return [*best[: _NAMED + 1], *worst[: _NAMED + 1], *paired]


def _favourites(shape: Shape, items: Mapping[str, str]) -> list[str]:
    best, worst = ([items.get(one, one) for one in values] for values in _ranked(shape))
    if best:
        return [f"has favourite items, above all {quoted(best[:_NAMED])}"]
    return [f"avoids {quoted(worst)}"] if worst else []


def _pairing(feature: Feature, items: Mapping[str, str]) -> list[str]:
    clauses = []
    for verb, link, sign in _PAIRINGS:
        pairs = [
            f" {link} ".join(quoted([items.get(value, value)]) for value in pair)
            for affinity, *pair in _strongest_pairs(feature)
            if affinity * sign > 0
        ]
        clauses += [f"{verb} {joined(pairs)}"] if pairs else []
    return clauses


def _strongest_pairs(feature: Feature) -> list[tuple[float, str, str]]:
    """Those that go together best, and then worst."""
    listed = (feature.affinity or {}).items()
    pairs = [(x, one, other) for one, partners in listed for other, x in partners.items()]
    best, worst = (
        end(_NAMED, pairs, key=itemgetter(0)) for end in (heapq.nlargest, heapq.nsmallest)
    )
    return [pair for pair in best if pair[0] > 0] + [pair for pair in worst if pair[0] < 0]


def named_values(feature: Feature) -> list[Any]:
    """The values of its column that a feature mentions."""
    shape = feature.quality if isinstance(feature.quality, Shape) else Shape()
    on_curves = [value for value, _ in (*(shape.points or ()), *(feature.scale or ()))]
    values = [*on_curves, shape.near, *(shape.between or ()), *(feature.range or ())]
    return [value for value in values if value is not None and not _is_open(value)]


def spelling(values: Sequence[Any]) -> Kind:
    """Whether values are written as numbers, durations or dates."""
    for kind in ("number", "duration", "date"):
        with suppress(InputError):
            tables.numbers_of(values, kind, "")
            return kind
    return "category"


def _variety(feature: Feature, kind: Kind | None) -> str:
    wanted = feature.diversity or 0.0
    if feature.measure == "skew":
        return next(words for least, words in _EVENNESS if wanted >= least)
    # The measures grow at different rates, so each is first put in terms of spread.
    distance = {"spread": 1 - (1 - wanted) ** 2, "breadth": wanted**2}.get(feature.measure, wanted)
    if feature.divisor:
        if wanted in (0, 1):  # a direction that was learned, and no target
            return "favours variety in {}" if wanted else "favours sets in which {} varies little"
        distance = min(distance * feature.divisor / _most_of_ten(feature, kind), 1)
    spread = 1 - math.sqrt(1 - distance)
    spread = wanted if feature.measure in ("distinct", "nearest", "entropy") else spread
    words = next(words for least, *words in _VARIETY if spread >= least - 1e-9)
    return words[kind not in _ON_A_SCALE]


def _most_of_ten(feature: Feature, kind: Kind | None) -> float:
    """The largest mean distance among ten items."""
    if kind in _ON_A_SCALE:
        return most_on_a_line(feature.measure, 10)
    return 25 / 45 if kind == "boolean" else 1.0  # five and five make 25 unlike pairs


def _liking(
    name: str, quality: Quality, feature: Feature, kind: Kind | None, seen: Seen | None
) -> list[str]:
    if isinstance(quality, Shape) and quality.values is not None:
        best, avoided = _ranked(quality)
        if kind == "boolean" or set(map(str.lower, quality.values)) <= {"true", "false"}:
            said = [f"prefers {name} to be {value}" for value in best[:1]]
            return said or [f"prefers {name} not to be {value}" for value in avoided[:1]]
        verbs, noun = (("prefers", best), ("avoids", avoided)), "words like " * (kind == "text")
        parts = [f"{verb} {noun}{quoted(values)}" for verb, values in verbs if values]
        return [", and ".join([f"{parts[0]} in {name}", *parts[1:]])] if parts else []
    wish = _wish(name, quality, feature, kind, seen)
    return [f"prefers {wish}"] if wish else []


def _wish(
    name: str, quality: Quality, feature: Feature, kind: Kind | None, seen: Seen | None
) -> str:
    """What is preferred, as the object of a sentence; "" if all values are as good."""
    if kind == "rarity":
        among = f" in {joined(feature.of)}" if feature.of else ""
        if isinstance(quality, str):
            return f"items that are {'rare' if quality == 'high' else 'common'}{among}"
        name = f"rarity{among}"
    if isinstance(quality, str):
        return _ENDS.get(kind or "", ("lower {}", "higher {}"))[quality == "high"].format(name)
    if not isinstance(quality, Shape):
        return ""
    if quality.joint:
        return ", or else ".join(filter(None, map(_together, quality.joint)))
    if quality.values is not None:
        best, avoided = _ranked(quality)
        negated = f"{name} not {quoted(avoided, 'or')}" if avoided else ""
        return f"{name} {quoted(best, 'or')}" if best else negated
    if quality.query or quality.like:
        return f"{name} {_resembling(quality)}"
    if quality.near is not None:
        return f"{name} near {_spelled(quality.near)}"
    if quality.between:
        ends = (None if _is_open(end) else _spelled(end) for end in quality.between)
        span = _span(*ends, dated=kind == "date")
    else:
        span = _peaks(quality, feature, kind, seen)
    return span and f"{name} {span}"


def _together(product: dict[str, Quality]) -> str:
    wishes = [_wish(name, quality, Feature(), None, None) for name, quality in product.items()]
    return " together with ".join(filter(None, wishes))


def _ranked(shape: Shape) -> tuple[list[str], list[str]]:
    """The values that are clearly better than the rest, best first; and the clearly worse."""
    values, rest = shape.values or {}, shape.otherwise or 0.0
    order = sorted(values, key=lambda value: -values[value])
    every = [*values.values(), rest]
    margin = max((max(every) - min(every)) / 4, _SLIGHT)
    best = [value for value in order if values[value] >= rest + margin]
    return best, [value for value in reversed(order) if values[value] <= rest - margin]


def _resembling(shape: Shape) -> str:
    targets = [shape.query] if shape.query else shape.like or ()
    if len(targets) <= _NAMED and all(isinstance(one, str) for one in targets):
        return f"close to {quoted(list(map(str, targets)), 'or')}"
    return "like your examples"


def _peaks(shape: Shape, feature: Feature, kind: Kind | None, seen: Seen | None) -> str:
    """Where a curve is near its best."""
    values, heights = zip(*shape.points or (), strict=True)
    ys, levels = np.array(heights), feature.levels
    if np.ptp(ys) < _SLIGHT:
        return ""
    bar = ys.min() + _GOOD * np.ptp(ys)
    if levels:
        keys = tables.keys_of(levels).tolist()
        steps = [keys.index(key) if key in keys else 0 for key in tables.keys_of(values).tolist()]
        period = len(levels) if feature.stated_kind == "cyclic" else None
        good = np.interp(range(len(levels)), steps, ys, period=period) >= bar
        return "to be " + quoted([str(levels[at]) for at in np.flatnonzero(good)], "or")
    kind = kind if kind in ("duration", "date") else spelling(values)
    if spelling(values) == "category":
        return f"near {_spelled(values[ys.argmax()])}"
    xs = tables.numbers_of(values, kind, "")
    ranges, step = _above(xs, ys, bar, feature.period)
    step *= 2 if kind == "date" else 1  # from months to years is a long step
    if seen and kind == seen.unit and not feature.period:
        inside = np.unique(np.clip([seen.low, *xs, seen.high], seen.low, seen.high))
        if not _held(ranges, seen) and np.ptp(there := np.interp(inside, xs, ys)) > 0:
            # The curve is best beyond the pool, as a learned trend is.
            ranges, step = _above(inside, there, there.min() + _GOOD * np.ptp(there), None)
        ranges, step = _held(ranges, seen) or ranges, max(step, seen.whole)
        if seen.seconds:
            ranges = [(low * seen.seconds, high * seen.seconds) for low, high in ranges]
            xs, step, kind = xs * seen.seconds, step * seen.seconds, "duration"
    if len(ranges) > 3:
        return f"in {len(ranges)} ranges, above all near {rounded(xs[ys.argmax()], kind, step)}"
    spans = []
    for ends in ranges:
        low, high = (None if math.isinf(end) else rounded(end, kind, step) for end in ends)
        blurred = low == high and ends[0] != ends[1]
        spans.append(f"around {low}" if blurred else _span(low, high, dated=kind == "date"))
    if all(span.startswith("at ") for span in spans):
        return "to be " + joined([span.removeprefix("at ") for span in spans], "or")
    return joined(spans, "or")


def _above(xs: Floats, ys: Floats, bar: float, period: float | None) -> tuple[Ranges, float]:
    """The ranges in which a curve reaches `bar`, and how finely their ends are worth stating."""
    if period:  # start and end at the worst point, so that no peak is cut in two
        worst = ys.argmin()
        xs = np.concatenate([xs[worst:], xs[: worst + 1] + period])
        ys = np.concatenate([ys[worst:], ys[: worst + 1]])
    at = np.flatnonzero(np.diff(ys >= bar))
    crossings = xs[at] + (bar - ys[at]) / (ys[at + 1] - ys[at]) * (xs[at + 1] - xs[at])
    outer = int(len(xs) > 6)  # a learned trend's last knots lie far past any value
    gaps = abs(np.diff([xs[outer], *crossings, xs[-1 - outer]]))
    ends = (crossings % period if period else crossings).tolist()
    ends = [-math.inf] * bool(ys[0] >= bar) + ends + [math.inf] * bool(ys[-1] >= bar)
    return list(zip(ends[::2], ends[1::2], strict=True)), min(gaps[gaps > 0], default=1.0) / 8


def _held(ranges: Ranges, seen: Seen) -> Ranges:
    """The ranges, narrowed to what the column holds: a count is not "from -0.2 to 3.2"."""
    held = []
    for low, high in ranges:
        if low <= seen.low and seen.high <= high:  # the pool's ends are not the preference's
            return ranges
        first, last = max(low, seen.low), min(high, seen.high)
        first, last = (math.ceil(first), math.floor(last)) if seen.whole else (first, last)
        if first == last:
            held.append((first, last))
        elif first < last:
            held.append((low if math.isinf(low) else first, high if math.isinf(high) else last))
    return held


def _span(low: str | None, high: str | None, *, dated: bool) -> str:
    if low is None:
        return "" if high is None else f"up to {high}"
    if high is None:
        return f"from {low} {'on' if dated else 'up'}"
    return f"at {low}" if low == high else f"from {low} to {high}"


def quoted(values: Sequence[str], last: str = "and") -> str:
    return joined([f"“{shortened(value, 60)}”" for value in values], last, _NAMED)


def _spelled(value: Any) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _is_open(end: Any) -> bool:
    return isinstance(end, float) and math.isinf(end)
