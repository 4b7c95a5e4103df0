"""Plots as inline SVG. Their colours come from the variables in `plots.css`."""

import datetime as dt
import math
from collections import Counter
from collections.abc import Iterable
from importlib.resources import files

import numpy as np
from markupsafe import Markup

from ddpref.explanation import Bar, Bars, Course, Curve, Distribution, FeatureNote
from ddpref.render import captions
from ddpref.tables.times import DAY
from ddpref.tables.values import date_of
from ddpref.words import shortened

WIDTH, HEIGHT = 320, 128
# A curve's area: quality 1 is at TOP, and 0 at BOTTOM.
LEFT, RIGHT, TOP, BOTTOM = 20, 308, 8, 106
_BAR_START, _BAR_LENGTH, _BAR_LABEL = 118, 140, 19  # the last in characters
_ROW = 17
_YEAR = 365.25 * DAY
_CLOCK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200)


def style() -> Markup:
    """The CSS that the plots need, for light and dark screens and for print."""
    return Markup(files("ddpref.render").joinpath("plots.css").read_text(encoding="utf-8"))


def quality(feature: FeatureNote) -> Markup:
    """The quality over the pool's distribution, with the picks; empty if there is none to draw."""
    profile = feature.profile
    if isinstance(profile, Bars) and profile.bars:
        rows = [_bar(bar, at, profile) for at, bar in enumerate(profile.bars)]
        if profile.more:
            below = _ROW * len(rows) + 12
            rows.append(_text(f"and {profile.more:,} more", _BAR_START - 6, below, "end"))
        return _svg(feature.sentence, _ROW * len(rows) + 2, rows)
    if isinstance(profile, Curve):
        return _svg(feature.sentence, HEIGHT, _curve(profile))
    return Markup()


def diversity(feature: FeatureNote) -> Markup:
    """Wanted against achieved diversity, on a line from 0 to 1; empty if none is wanted."""
    if feature.wanted is None:
        return Markup()
    wanted = _along(feature.wanted)
    marks = [
        _tag("line", "axis", x1=LEFT, x2=RIGHT, y1=9, y2=9),
        _text("alike" if feature.measure != "skew" else "bunched", LEFT, 28, "start"),
        _text("varied" if feature.measure != "skew" else "even", RIGHT, 28, "end"),
        _tag("line", "wanted", x1=wanted, x2=wanted, y1=1, y2=17),
    ]
    if feature.score:
        marks.append(_tag("circle", "pick", cx=_along(feature.score.diversity), cy=9, r=4))
    marks.append(_text(captions.wanted(feature), (LEFT + RIGHT) / 2, 28, "middle", "label"))
    return _svg(f"Variety: {captions.wanted(feature)}", 32, marks)


def distribution(shown: Distribution) -> Markup:
    """The pool's share of each value as a wide bar, and the set's as a narrow one within it."""
    (own,) = shown.sets
    scale, marks = _BAR_LENGTH / (max(*shown.pool, *own, 0) or 1), []
    for at, (label, pool, picked) in enumerate(zip(shown.labels, shown.pool, own, strict=True)):
        top = _ROW * at + 2
        marks += [
            _text(shortened(label, _BAR_LABEL), _BAR_START - 6, top + 10, "end", "label"),
            _tag("rect", "pool", x=_BAR_START, y=top, width=pool * scale, height=13),
            _tag("rect", "share", x=_BAR_START, y=top + 4, width=picked * scale, height=5),
            _text(captions.share(pool), WIDTH - 30, top + 10, "end"),
            _text(captions.share(picked), WIDTH, top + 10, "end", "share"),
        ]
    return _svg(f"{shown.name} in the set and in the pool", _ROW * len(own) + 2, marks)


def course(shown: Course) -> Markup:
    """A column's values from the first pick to the last, on the arc that was asked for."""
    count, left = len(shown.heights), 8 + 6 * max(len(shown.lowest), len(shown.highest))
    xs = np.linspace(left + 4, RIGHT, count)
    known = [(x, h) for x, h in zip(xs, shown.heights, strict=True) if h is not None]
    marks = [
        _text(shown.highest, left - 6, TOP + 4, "end"),
        _text(shown.lowest, left - 6, BOTTOM + 4, "end"),
        _text("first", left, BOTTOM + 18, "start"),
        _text("last", RIGHT, BOTTOM + 18, "end"),
        _line("curve", zip(xs, shown.wanted, strict=False)),
        _line("steps", known),
        *(_tag("circle", "pick", cx=x, cy=_up(h), r=3.6) for x, h in known if count <= 60),
    ]
    return _svg(f"{shown.name}, from the first pick to the last", HEIGHT, marks)


def _curve(curve: Curve) -> list[Markup]:
    low, high = min([curve.window[0], *curve.edges]), max([curve.window[1], *curve.edges])

    def x(value: float) -> float:
        return _along((value - low) / (high - low or 1))

    marks, tallest = [], max(curve.pool, default=0)
    for start, end, share in zip(curve.edges, curve.edges[1:], curve.pool, strict=False):
        if share:
            height = max(0.8 * share / tallest * (BOTTOM - TOP), 1)
            size = {"width": max(x(end) - x(start) - 1, 1), "height": height}
            marks.append(_tag("rect", "pool", x=x(start) + 0.5, y=BOTTOM - height, **size))
    marks.append(_tag("line", "axis", x1=LEFT, x2=RIGHT, y1=BOTTOM, y2=BOTTOM))
    step, values = ticks(curve, low, high, 5)
    for value in values:
        at, label = x(value), curve.label(value, step)
        reach = 3 * len(label)  # to each side, if it is centred
        anchor = "end" if at + reach > WIDTH else "start" if at < reach else "middle"
        marks.append(_tag("line", "axis", x1=at, x2=at, y1=BOTTOM, y2=BOTTOM + 4))
        marks.append(_text(label, at, BOTTOM + 16, anchor))
    if curve.quality:
        points = zip(curve.x, curve.quality, strict=True)
        marks += [_text(str(end), LEFT - 8, _up(end) + 4, "end") for end in (0, 1)]
        marks.append(_line("curve", [(x(a), b) for a, b in points if low <= a <= high]))
    elif curve.of_quality:
        marks.append(_text("how much it is liked", RIGHT, TOP + 6, "end"))
    spots = Counter(
        (x(value), _up(share) if curve.quality else BOTTOM) for value, share in curve.picks
    )
    for (across, down), count in spots.most_common():  # a dot's area counts equal picks
        marks.append(_tag("circle", "pick", cx=across, cy=down, r=min(3.6 * count**0.5, 9)))
    return marks


def ticks(curve: Curve, low: float, high: float, most: int) -> tuple[float, list[float]]:
    """A round step, and its multiples from low to high. The range holds `most` steps or fewer."""
    kind, factor = curve.shown_as
    low, high = low * factor, high * factor
    rough = (high - low) / most or 1
    if kind == "date" and rough > 8 * DAY:
        months = next((n for n in (1, 2, 3, 6) if n * _YEAR >= 10 * rough), 0)
        months = months or 12 * math.ceil(_round_step(rough / _YEAR))
        first, last = (12 * date.year + date.month for date in map(date_of, (low, high)))
        starts = [divmod(month, 12) for month in range(first - 1, last) if not month % months]
        values = [dt.datetime(y, m + 1, 1, tzinfo=dt.UTC).timestamp() for y, m in starts]
        step = months * _YEAR / 12
    else:
        step = _round_step(rough * (1.6 if abs(high) >= 1e6 else 1))  # long labels need room
        step = max(step, 1) if curve.seen and curve.seen.whole else step
        if kind != "number" and rough >= 1:
            rough *= 2.5 if kind == "date" else 1
            step = next((s for s in _CLOCK_STEPS if s >= rough), math.ceil(rough / DAY) * DAY)
        values = [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
    return step / factor, [value / factor for value in values if low <= value <= high]


def _round_step(rough: float) -> float:
    power: float = 10.0 ** math.floor(math.log10(rough))
    return next(n * power for n in (1, 2, 5, 10) if n * power >= rough * 0.99)


def _bar(bar: Bar, at: int, every: Bars) -> Markup:
    """The pool's share as a bar, the quality as a line across it, and a dot a pick."""
    top, start, length = _ROW * at + 2, _BAR_START, _BAR_LENGTH
    label = bar.item or bar.label
    marks = [_text(shortened(label, _BAR_LABEL), start - 6, top + 10, "end", "label")]
    if bar.pool:
        share = bar.pool / max(one.pool or 0 for one in every.bars)
        marks.append(_tag("rect", "pool", x=start, y=top, width=max(share * length, 1), height=13))
    if bar.quality is not None:
        end = start + bar.quality * length
        marks.append(_tag("path", "curve", d=f"M{start} {top + 6.5}H{end:.1f}m0 -4v8"))
    first = start + length + 10
    for pick in range(bar.picks if bar.picks <= 6 else 1):
        marks.append(_tag("circle", "pick", cx=first + 8.5 * pick, cy=top + 6.5, r=3.6))
    if bar.picks > 6:
        marks.append(_text(f"× {bar.picks:,}", first + 7, top + 10, "start", "label"))
    facts = [] if bar.quality is None else [f"liked {bar.quality:.2f}"]
    facts += [] if bar.pool is None else [f"{bar.pool:.1%} of the pool"]
    title = f"{label}: {', '.join(facts)}"
    return Markup("<g><title>{}</title>{}</g>").format(title, Markup().join(marks))


def _along(share: float) -> float:
    return LEFT + share * (RIGHT - LEFT)


def _up(share: float) -> float:
    return BOTTOM - share * (BOTTOM - TOP)


def _line(role: str, points: Iterable[tuple[float, float]]) -> Markup:
    """Through points whose heights run from 0 to 1."""
    return _tag("polyline", role, points=" ".join(f"{x:.1f},{_up(y):.1f}" for x, y in points))


def _svg(description: str, height: float, marks: Iterable[Markup]) -> Markup:
    return Markup(
        '<svg class="dd-plot" viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>'
    ).format(WIDTH, height, description, Markup().join(marks))


def _tag(name: str, role: str, **attributes: float | str) -> Markup:
    """For shapes, whose attributes never hold a user's text."""
    pairs = (f'{k}="{v if isinstance(v, str) else round(v, 1)}"' for k, v in attributes.items())
    return Markup(f'<{name} class="dd-{role}" {" ".join(pairs)}/>')


def _text(text: str, x: float, y: float, anchor: str, role: str = "tick") -> Markup:
    return Markup('<text class="dd-{}" x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>').format(
        role, x, y, anchor, text
    )
