"""What the terminal and the report both say."""

from ddpref.selection.baselines import Baseline
from ddpref.selection.explanation import Explanation, FeatureNote, Item, RuleNote
from ddpref.selection.naming import counted, joined

SLIGHT = 0.005  # a feature with a smaller share of the weight is only named


def title(explanation: Explanation) -> str:
    pool = (
        explanation.pool and f"{counted(explanation.pool_size or 0, 'row')} of {explanation.pool}"
    )
    if explanation.value is None:
        return f"The preference, over the {pool}" if pool else "The preference"
    return f"{counted(len(explanation.items), 'pick')} from the {pool}"


def share(fraction: float) -> str:
    return "<1%" if 0 < fraction < 0.005 else f"{fraction:.0%}"


def facts(feature: FeatureNote) -> str:
    known = [feature.kind or "", f"weight {share(feature.share)}", f"alpha {feature.alpha:.2g}"]
    if feature.wanted is not None and feature.measure != "spread":
        known.append(f"measure {feature.measure}")
    if feature.unknown:
        known.append(f"{feature.unknown:,} unknown")
    return " · ".join(filter(None, known))


def slight(explanation: Explanation) -> str:
    names = [feature.name for feature in explanation.features if feature.share < SLIGHT]
    return f"Little or no weight: {joined(names, most=40)}." if names else ""


def verdict(rule: RuleNote) -> str:
    """What a rule is and, in a selection, what came of it."""
    if rule.share is not None:
        outcome = "" if rule.met is None else ", met" if rule.met else ", missed"
        return f"a wish of weight {share(rule.share)}{outcome}"
    if rule.binds is None:
        return "must hold" if rule.met is None else "holds" if rule.met else "broken"
    if not rule.binds:
        return "holds at no cost"
    if rule.cost is None:
        return "binds: it decides how many items fit"
    return f"binds: V would be {rule.cost:.2g} higher without it"


def stand_in(item: Item, value: float) -> str:
    if item.why is None or item.why.stand_in is None:
        return "none within the rules"
    change = round(item.why.stand_in.value - value, 9)
    return f"{item.why.stand_in.label} ({f'V {change:+.2g}' if change else 'as good'})"


def baseline(one: Baseline) -> tuple[str, str]:
    """A baseline's name, and a remark on it."""
    breaking = one.sets - one.obeying
    if one.sets == 1:
        return "Top k by depth", "breaks a rule" if breaking else ""
    remark = f"mean of {one.sets}, from {one.low:.3f} to {one.high:.3f}"
    return "Random sets", f"{remark}; {breaking} against the rules" if breaking else remark
