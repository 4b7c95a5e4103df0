"""The titles, captions and tables that the terminal and the report both show."""

from ddpref.explanation import (
    Aim,
    Baseline,
    Distribution,
    Explanation,
    FeatureNote,
    Item,
    Lead,
    RuleNote,
)
from ddpref.words import amount, counted, joined

_SLIGHT = 0.005  # a feature with less influence is only named
MOST_ITEMS = 1000  # that are listed, of one set or of all the sets of a split
MOST_DISTRIBUTIONS = 24


def title(explanation: Explanation) -> str:
    pool = f"{explanation.pool} ({counted(explanation.pool_size or 0, 'row')})"
    if explanation.sets:
        return f"{counted(len(explanation.sets), 'set')} from {pool}"
    if explanation.value is None:
        return f"The preference over {pool}" if explanation.pool else "The preference"
    return f"{counted(len(explanation.items), 'pick')} from {pool}"


def share(fraction: float) -> str:
    return "<1%" if 0 < fraction < 0.005 else f"{fraction:.0%}"


def weight(note: FeatureNote | Aim) -> str:
    """Only a pool can tell how much a weight moves the picks."""
    if note.influence is not None:
        return share(note.influence) if note.influence < 1 - 1e-9 else ""
    return f"weight {note.weight:.3g}" if isinstance(note, FeatureNote) else ""


def weights(explanation: Explanation) -> str:
    notes: list[Aim | FeatureNote] = [*explanation.aims, *explanation.features]
    shown = explanation.pool and any(note.influence and weight(note) for note in notes)
    return "A percentage says how much that part moves the picks." if shown else ""


def blanks(feature: FeatureNote) -> str:
    return f"Blank in {counted(feature.unknown, 'row')} of the pool." if feature.unknown else ""


def notable(explanation: Explanation) -> list[FeatureNote]:
    return [f for f in explanation.features if f.influence is None or f.influence >= _SLIGHT]


def slight(explanation: Explanation) -> str:
    names = [one.name for one in explanation.features[len(notable(explanation)) :]]
    return f"Little or no effect on the picks: {joined(names, most=40)}." if names else ""


def outcome(rule: RuleNote) -> str:
    return "; ".join(filter(None, [rule.result, rule.verdict]))


def stand_in(item: Item, value: float) -> str:
    """Empty if no stand-in was found."""
    if item.why is None or item.why.stand_in is None:
        return ""
    return f"Stand-in: {item.why.stand_in.label} ({change(item.why.stand_in.value - value)})"


def change(in_value: float) -> str:
    if abs(in_value) < 1e-4:
        return "as good" if abs(in_value) < 1e-9 else "about as good"
    return f"score {'+' if in_value > 0 else '−'}{amount(in_value)}"


def wanted(feature: FeatureNote) -> str:
    """The diversity that is wanted and, in a selection, achieved."""
    if feature.wanted is None:
        return ""
    wish = {0.0: "less is better", 1.0: "more is better"}.get(
        feature.wanted, f"{feature.wanted:.2f} wanted"
    )
    return f"{feature.score.diversity:.2f} here, {wish}" if feature.score else wish


def baseline(one: Baseline) -> tuple[str, str]:
    """A baseline's name, and a remark on it."""
    name = "The best single items" if one.name == "top k" else "Random sets"
    breaking = one.sets - one.obeying
    if one.sets == 1:
        return name, "breaks a rule" if breaking else ""
    remark = f"mean of {one.sets}, from {one.low:.3f} to {one.high:.3f}"
    return name, f"{remark}; {breaking} with a rule broken" if breaking else remark


def leads(explanation: Explanation) -> list[Lead]:
    """Those that are worth a line, if the lead has several parts."""
    whole = sum(abs(lead.gain) for lead in explanation.leads)
    found = [lead for lead in explanation.leads if abs(lead.gain) >= 0.02 * whole]
    return found if len(explanation.leads) > 1 else []


def has_reasons(explanation: Explanation) -> bool:
    """One sentence for every item, as in a sample or a draw, is not worth repeating."""
    sentences = {item.why.sentence for item in explanation.items if item.why}
    return len(sentences) >= min(max(len(explanation.items), 1), 2)


def listed(explanation: Explanation, sets: int = 1) -> list[Item]:
    return explanation.items[: max(MOST_ITEMS // sets, 1)]


def more(count: int, shown: int, noun: str) -> str:
    return f"And {counted(count - shown, f'more {noun}')}." if count > shown else ""


def means(one: Distribution) -> str:
    return f"Mean {one.means[1]}, and {one.means[0]} in the pool." if len(one.means) == 2 else ""


def set_names(explanation: Explanation) -> list[str]:
    return [f"set {number}" for number in range(1, len(explanation.sets) + 1)] or ["set"]


def side_by_side(explanation: Explanation) -> list[tuple[str, list[list[str]]]]:
    """A table of the sets in titled parts. A row holds a label, the pool's cell, and each set's."""
    sets = explanation.sets
    sizes = [len(one.items) for one in sets or [explanation]]
    parts = []
    if sets:
        rows = [["items", f"{explanation.pool_size:,}", *(f"{size:,}" for size in sizes)]]
        if explanation.features:
            rows.append(["score", "", *(f"{s.value:.3f}" if s.value else "" for s in sets)])
        for at, aim in enumerate(explanation.aims):
            if aim.kind in ("maximize", "minimize"):
                totals = (one.aims[at].result.removesuffix(" in total") for one in sets)
                rows.append([f"{aim.columns[0]} in total", "", *totals])
        for at, rule in enumerate(explanation.rules):
            rows.append([rule.rule, "", *(one.rules[at].result for one in sets)])
        parts.append(("", [row for row in rows if any(row[2:])]))
    for one in explanation.distributions[:MOST_DISTRIBUTIONS]:
        rows = [["mean", *one.means]] if one.means else []
        for label, pool, *own in zip(one.labels, one.pool, *one.sets, strict=True):
            counts = (f"{part * size:,.0f}" for part, size in zip(own, sizes, strict=True))
            rows.append([label, share(pool), *(counts if sets else map(share, own))])
        parts.append((one.name, rows[:1] if sets and one.means else rows))
    return parts
