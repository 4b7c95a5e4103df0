"""An explanation for a terminal."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ddpref.explanation import Aim, Bars, Course, Curve, Explanation, FeatureNote, WhyNot
from ddpref.render import captions
from ddpref.render.terminal import captured, grid, line
from ddpref.words import capital

_BLOCKS = " ▁▂▃▄▅▆▇█"
_CELLS = 48  # across a curve
_DRAWN = 6  # features that get a plot
_BLANK = " "  # an empty line that survives indenting
_LABEL = 18  # characters left for the labels, where sets stand side by side


def as_text(explanation: Explanation, width: int = 80) -> str:
    return captured(sections(explanation, width), width)


def sections(explanation: Explanation, width: int) -> Iterator[RenderableType]:
    yield line(captions.title(explanation), "bold")
    yield from (line(remark) for remark in explanation.remarks)
    yield from _section("The preference", _preference(explanation, width - 2))
    yield from _section("Rules", _rules(explanation))
    title = "Side by side" if explanation.sets else "Beside the pool"
    yield from _section(title, _side_by_side(explanation, width - 2))
    yield from _section("From first to last", map(_course, explanation.courses))
    yield from _section("Score (V), from 0 to 1", _score(explanation))
    yield from _section("Why each item is in", _reasons(explanation))
    yield from why_not(explanation.why_not)


def sentences(explanation: Explanation) -> Iterator[RenderableType]:
    """The preference in brief: each weight, and what it is for."""
    table = Table.grid(padding=(0, 2))
    table.add_column(justify="right", style="dim", no_wrap=True)
    notes: list[Aim | FeatureNote] = [*explanation.aims, *captions.notable(explanation)]
    for note in notes:
        table.add_row(captions.weight(note), line(note.sentence))
    for rule in explanation.rules:
        table.add_row("", line(f"{'Needs' if rule.share is None else 'Wishes for'} {rule.rule}."))
    yield table
    if slight := captions.slight(explanation):
        yield line(slight, "dim")


def why_not(answers: list[WhyNot]) -> Iterator[RenderableType]:
    for asked in answers:
        yield from _section(f"Why not {asked.label}?", [line(asked.sentence)])


def heading(text: str) -> Iterator[RenderableType]:
    yield ""
    yield line(text, "bold")


def _section(title: str, parts: Iterable[RenderableType]) -> Iterator[RenderableType]:
    """Nothing, if it has no parts."""
    if shown := list(parts):
        yield from heading(title)
        yield from map(_indented, shown)


def _notes(*texts: str) -> Iterator[RenderableType]:
    return (_indented(line(text, "dim")) for text in texts if text)


def _preference(explanation: Explanation, width: int) -> Iterator[RenderableType]:
    def weighed(sentence: str, weight: str) -> Text:
        return Text.assemble(line(sentence), (f" ({weight})" if weight else "", "dim"))

    for aim in explanation.aims:
        yield weighed(aim.sentence, captions.weight(aim))
        yield from _notes(capital(aim.result))
    for at, feature in enumerate(captions.notable(explanation)):
        if at or explanation.aims:
            yield _BLANK
        yield weighed(feature.sentence, captions.weight(feature))
        if at < _DRAWN:
            yield from map(_indented, _plot(feature, width - 2))
        variety = f"Variety: {captions.wanted(feature)}." if feature.wanted is not None else ""
        yield from _notes(variety, captions.blanks(feature))
    if legend := f"{captions.weights(explanation)} {captions.slight(explanation)}".strip():
        yield from (_BLANK, line(legend, "dim"))


def _rules(explanation: Explanation) -> Iterator[RenderableType]:
    for rule in explanation.rules:
        yield line(f"{rule.rule} — {captions.outcome(rule)}")
        yield from _notes(rule.blank)


def _side_by_side(explanation: Explanation, width: int) -> Iterator[RenderableType]:
    """As many sets at a time as fit."""
    rows, names = [], captions.set_names(explanation)
    for name, part in captions.side_by_side(explanation):
        if name and len(part) > 1:
            rows.append([name, "", *("" for _ in names)])
            rows += [[f"  {label}", *cells] for label, *cells in part]
        else:
            rows += [[f"{name} {label}".strip(), *cells] for label, *cells in part]
    if not rows:
        return
    widest = max(len(cell) for row in (["", *names], *rows) for cell in row[2:]) + 2
    count = max((width - _LABEL - max(len(row[1]) for row in rows) - 2) // widest, 1)
    for first in range(0, len(names), count):
        own = ([*row[:2], *row[2:][first : first + count]] for row in rows)
        yield from [_BLANK] * (first > 0)
        yield grid(["", "pool", *names[first : first + count]], own, width)
    yield from _notes(
        captions.more(len(explanation.distributions), captions.MOST_DISTRIBUTIONS, "column")
    )


def _course(course: Course) -> RenderableType:
    step = math.ceil(len(course.heights) / _CELLS)
    marks = (" " if h is None else _BLOCKS[1 + round(7 * h)] for h in course.heights[::step])
    ends = f", {course.lowest} to {course.highest}" if course.highest else ""
    return Text.assemble(("".join(marks), "yellow"), line(f"  {course.name}{ends}"))


def _score(explanation: Explanation) -> Iterator[RenderableType]:
    if explanation.baselines:
        yield line(f"{explanation.value:.4f}  This set")
    for one in explanation.baselines:
        name, remark = captions.baseline(one)
        yield line(f"{one.value:.4f}  {name}" + (f" ({remark})" if remark else ""))
    if leads := captions.leads(explanation):
        yield line("Its lead over random sets comes from:")
        yield from _notes(*(f"{lead.gain:+.4f}  {lead.part}" for lead in leads))


def _reasons(explanation: Explanation) -> Iterator[RenderableType]:
    if not captions.has_reasons(explanation):
        return
    for item in (items := captions.listed(explanation)):
        assert item.why is not None
        yield line(item.why.label)
        yield from _notes(item.why.sentence, captions.stand_in(item, explanation.value or 0))
    yield from _notes(captions.more(len(explanation.items), len(items), "item"))


def _plot(feature: FeatureNote, width: int) -> Iterator[RenderableType]:
    profile = feature.profile
    if isinstance(profile, Curve) and width >= _CELLS + 9:
        for name, marks, colour in _sparklines(profile):
            yield Text.assemble((f"{name:9}", "dim"), (marks, colour))
    elif isinstance(profile, Bars) and profile.bars:
        columns = {
            "": [bar.item or bar.label for bar in profile.bars],
            "liking": ["" if b.quality is None else f"{b.quality:.2f}" for b in profile.bars],
            "pool": ["" if b.pool is None else captions.share(b.pool) for b in profile.bars],
            "picks": [str(bar.picks or "") for bar in profile.bars],
        }
        columns = {name: cells for name, cells in columns.items() if any(cells)}
        yield grid(list(columns), zip(*columns.values(), strict=True), width)


def _sparklines(curve: Curve) -> Iterator[tuple[str, str, str]]:
    low, high = curve.window
    middles = low + (np.arange(_CELLS) + 0.5) / _CELLS * (high - low)
    if curve.quality:
        heights = np.interp(middles, curve.x, curve.quality)
        yield "liking", "".join(_BLOCKS[1 + round(7 * height)] for height in heights), "blue"
    if any(curve.pool):
        bins = np.searchsorted(curve.edges[1:-1], middles)
        heights = np.ceil(8 * np.array(curve.pool)[bins] / max(curve.pool))
        yield "pool", "".join(_BLOCKS[int(height)] for height in heights), "dim"
    if curve.picks:
        counts = Counter(int(abs(middles - x).argmin()) for x, _ in curve.picks)
        yield "picks", "".join(" •23456789+"[min(counts[c], 10)] for c in range(_CELLS)), "yellow"
    first, last = (curve.label(end, (high - low) / 30) for end in (low, high))
    middle = "liking" if curve.of_quality else ""
    yield "", first + middle.center(_CELLS - len(first) - len(last)) + last, "dim"


def _indented(part: RenderableType) -> Padding:
    return Padding(part, (0, 0, 0, 2), expand=False)
