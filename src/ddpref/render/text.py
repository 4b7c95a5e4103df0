"""An explanation for a terminal."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ddpref.explanation.building import Explanation, FeatureNote
from ddpref.explanation.profiles import Bars, Curve
from ddpref.explanation.reasons import WhyNot
from ddpref.render import words
from ddpref.render.terminal import captured, grid, line
from ddpref.tables.naming import rounded

_BLOCKS = " ▁▂▃▄▅▆▇█"
_CELLS = 48  # across a curve
_DRAWN = 6  # features that get a plot
_HEADER = ("", "depth", "diversity", "sum", "at most", "wanted", "achieved")


def as_text(explanation: Explanation, width: int = 80) -> str:
    return captured(sections(explanation, width), width)


def sections(explanation: Explanation, width: int) -> Iterator[RenderableType]:
    yield line(words.title(explanation), "bold")
    for at, feature in enumerate(words.notable(explanation)):
        yield ""
        yield line(feature.sentence)
        yield _indented(line(words.facts(feature), "dim"))
        if at < _DRAWN:
            yield from map(_indented, _plot(feature, width - 2))
        if feature.wanted is not None:
            yield _indented(line(f"diversity {words.wanted(feature)}", "dim"))
    if slight := words.slight(explanation):
        yield from ("", line(slight, "dim"))
    if explanation.rules:
        yield from heading("Rules")
        for rule in explanation.rules:
            yield _indented(line(f"{rule.rule} — {words.verdict(rule)}"))
    if explanation.value is not None:
        yield from heading(f"V = {explanation.value:.4f}, by part")
        yield _indented(_parts(explanation, width - 2))
        yield from _comparison(explanation, explanation.value)
        yield from _reasons(explanation, explanation.value)
    yield from why_not(explanation.why_not)


def sentences(explanation: Explanation) -> Iterator[RenderableType]:
    """The preference in brief: each weight, and what it is for."""
    table = Table.grid(padding=(0, 2))
    table.add_column(justify="right", style="dim", no_wrap=True)
    for feature in words.notable(explanation):
        table.add_row(words.share(feature.share), line(feature.sentence))
    for rule in explanation.rules:
        table.add_row(words.share(rule.share or 0), line(f"Wishes for {rule.rule}."))
    yield table
    if slight := words.slight(explanation):
        yield line(slight, "dim")


def _parts(explanation: Explanation, width: int) -> RenderableType:
    """V's parts, and wanted against achieved diversity."""
    rows = []
    for one in explanation.features:
        if one.share and (score := one.score):
            split = (score.from_depth, score.from_diversity)
            wanted = "" if one.wanted is None else f"{one.wanted:.2f}"
            figures = [f"{figure:.4f}" for figure in (*split, sum(split), one.share)]
            rows.append([one.name, *figures, wanted, wanted and f"{score.diversity:.2f}"])
    for rule in explanation.rules:
        if rule.share is not None:
            rows.append([rule.rule, "", "", f"{rule.from_wish:.4f}", f"{rule.share:.4f}", "", ""])
    return grid(_HEADER, rows, width)


def why_not(answers: list[WhyNot]) -> Iterator[RenderableType]:
    for asked in answers:
        yield from heading(f"Why not {asked.label}?")
        yield _indented(line(asked.sentence))


def _comparison(explanation: Explanation, value: float) -> Iterator[RenderableType]:
    if explanation.baselines:
        yield from heading("Beside other sets")
        yield _indented(line(f"{value:.4f}  This set"))
    for one in explanation.baselines:
        name, remark = words.baseline(one)
        yield _indented(line(f"{one.value:.4f}  {name}" + (f" ({remark})" if remark else "")))


def _reasons(explanation: Explanation, value: float) -> Iterator[RenderableType]:
    reasoned = [(item, item.why) for item in explanation.items if item.why]
    if reasoned:
        yield from heading("Why each item is in")
    for item, why in reasoned:
        yield _indented(line(why.label))
        yield _indented(line(why.sentence, "dim"), 4)
        yield _indented(line(f"Stand-in: {words.stand_in(item, value)}", "dim"), 4)


def _plot(feature: FeatureNote, width: int) -> Iterator[RenderableType]:
    profile = feature.profile
    if isinstance(profile, Curve) and width >= _CELLS + 9:
        for name, marks, colour in _sparklines(profile):
            yield Text.assemble((f"{name:9}", "dim"), (marks, colour))
    elif isinstance(profile, Bars) and profile.bars:
        columns = {
            "": [bar.label for bar in profile.bars],
            "quality": ["" if b.quality is None else f"{b.quality:.2f}" for b in profile.bars],
            "pool": ["" if b.pool is None else words.share(b.pool) for b in profile.bars],
            "picks": [str(bar.picks or "") for bar in profile.bars],
        }
        columns = {name: cells for name, cells in columns.items() if any(cells)}
        yield grid(list(columns), zip(*columns.values(), strict=True), width)


def _sparklines(curve: Curve) -> Iterator[tuple[str, str, str]]:
    low, high = curve.x[0], curve.x[-1]
    middles = low + (np.arange(_CELLS) + 0.5) / _CELLS * (high - low)
    if curve.quality:
        heights = np.interp(middles, curve.x, curve.quality)
        yield "quality", "".join(_BLOCKS[1 + round(7 * height)] for height in heights), "blue"
    if any(curve.pool):
        bins = np.searchsorted(curve.edges[1:-1], middles)
        heights = np.ceil(8 * np.array(curve.pool)[bins] / max(curve.pool))
        yield "pool", "".join(_BLOCKS[int(height)] for height in heights), "dim"
    if curve.picks:
        counts = Counter(int(abs(middles - x).argmin()) for x, _ in curve.picks)
        yield "picks", "".join(" •23456789+"[min(counts[c], 10)] for c in range(_CELLS)), "yellow"
    first, last = (rounded(end, curve.unit, (high - low) / 30) for end in (low, high))
    middle = "quality" if curve.of_quality else ""
    yield "", first + middle.center(_CELLS - len(first) - len(last)) + last, "dim"


def heading(text: str) -> Iterator[RenderableType]:
    yield ""
    yield line(text, "bold")


def _indented(part: RenderableType, by: int = 2) -> Padding:
    return Padding(part, (0, 0, 0, by), expand=False)
