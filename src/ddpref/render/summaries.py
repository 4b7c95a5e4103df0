"""A table's columns and a set's score, for a terminal."""

from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType

from ddpref.language import Preference
from ddpref.objective import Score
from ddpref.render.terminal import grid, line
from ddpref.tables import Table
from ddpref.tables.naming import texts
from ddpref.words import counted

_HEAD, _EXAMPLES = 100, 3
_TERMS = {"total": "total of {}", "representation": "being like the pool"}


def columns(table: Table) -> list[dict[str, Any]]:
    """Each column's kind, its use in learning, and its first few values."""
    head = table.take(range(min(table.height, _HEAD)))
    uses = dict.fromkeys(table.feature_columns(), "feature") | {table.id_column() or "": "id"}

    def described(name: str) -> dict[str, Any]:
        kind = table.kind(name)
        values = [] if kind == "vector" else list(dict.fromkeys(filter(None, texts(head, name))))
        return {"name": name, "kind": kind, "use": uses.get(name), "examples": values[:_EXAMPLES]}

    return list(map(described, table.columns))


def of_table(table: Table, width: int) -> Iterator[RenderableType]:
    size = f"{counted(table.height, 'row')}, {counted(len(table.columns), 'column')}"
    yield from (line(f"{table.name}: {size}", "bold"), "")
    rows = [
        [one["name"], one["kind"], one["use"] or "neither", " · ".join(one["examples"])]
        for one in columns(table)
    ]
    yield grid(["column", "kind", "use", "examples"], rows, width, keep=4)


def of_score(score: Score, preference: Preference, width: int) -> Iterator[RenderableType]:
    yield line(f"V = {score.value:.4f}", "bold")
    if score.features:
        yield from _of_features(score, preference, width)
    rows = [
        [
            _TERMS[term.kind].format(term.name),
            f"{term.score:.3f}",
            f"{term.weight * term.score:.4f}",
        ]
        for term in score.terms
        if term.kind in _TERMS
    ]
    if rows:
        yield from ("", grid(["term", "score", "part of V"], rows, width))
    if score.rules:
        yield ""
    for rule in score.rules:
        if rule.from_wish is None:
            yield line(f"{rule.rule} — {'broken' if rule.miss else 'holds'}")
        else:
            outcome = "missed" if rule.miss else "met"
            yield line(f"{rule.rule} — a wish, {outcome}; part of V {rule.from_wish:.4f}")


def _of_features(score: Score, preference: Preference, width: int) -> Iterator[RenderableType]:
    yield line(
        f"depth {score.depth:.4f} · diversity match {score.diversity_match:.4f} · "
        f"overall diversity {score.overall_diversity:.4f}"
    )
    rows = []
    for name, one in score.features.items():
        figures = (one.quality, one.diversity, preference.features[name].diversity)
        cells = ["" if figure is None else f"{figure:.3f}" for figure in figures]
        rows.append([name, *cells, f"{one.from_depth + one.from_diversity:.4f}"])
    yield from ("", grid(["feature", "quality", "diversity", "wanted", "part of V"], rows, width))
