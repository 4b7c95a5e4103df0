"""What the terminal and the report both say."""

from ddpref.explanation.baselines import Baseline
from ddpref.explanation.building import Explanation, FeatureNote, Item, RuleNote
from ddpref.words import amount, counted, joined

_SLIGHT = 0.005  # a feature with a smaller share of the weight is only named


def title(explanation: Explanation) -> str:
    pool = f"{explanation.pool} ({counted(explanation.pool_size or 0, 'row')})"
    if explanation.value is None:
        return f"The preference over {pool}" if explanation.pool else "The preference"
    return f"{counted(len(explanation.items), 'pick')} from {pool}"


def share(fraction: float) -> str:
    return "<1%" if 0 < fraction < 0.005 else f"{fraction:.0%}"


def facts(feature: FeatureNote) -> str:
    known = [feature.kind or "", f"weight {share(feature.share)}", f"alpha {feature.alpha:.2g}"]
    if feature.unknown:
        known.append(f"{feature.unknown:,}\N{NO-BREAK SPACE}unknown")
    return " · ".join(filter(None, known))


def notable(explanation: Explanation) -> list[FeatureNote]:
    """Diversity takes far more weight than depth for the same effect, so both shares count."""
    depths = [one.share * (1 - one.alpha) for one in explanation.features]
    return [
        one
        for one, depth in zip(explanation.features, depths, strict=True)
        if one.share >= _SLIGHT or depth > _SLIGHT * sum(depths)
    ]


def slight(explanation: Explanation) -> str:
    told = {one.name for one in notable(explanation)}
    names = [one.name for one in explanation.features if one.name not in told]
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
    return f"binds: V would be {amount(rule.cost)} higher without it"


def stand_in(item: Item, value: float) -> str:
    if item.why is None or item.why.stand_in is None:
        return "none"
    return f"{item.why.stand_in.label} ({change(item.why.stand_in.value - value)})"


def change(in_value: float) -> str:
    if abs(in_value) < 1e-4:
        return "as good" if abs(in_value) < 1e-9 else "about as good"
    return f"V {'+' if in_value > 0 else '−'}{amount(in_value)}"


def wanted(feature: FeatureNote) -> str:
    """The diversity that is wanted and, in a selection, achieved."""
    if feature.wanted is None:
        return ""
    achieved = f", {feature.score.diversity:.2f} achieved" if feature.score else ""
    measure = "" if feature.measure == "spread" else f" ({feature.measure})"
    return f"{feature.wanted:.2f} wanted{achieved}{measure}"


def baseline(one: Baseline) -> tuple[str, str]:
    """A baseline's name, and a remark on it."""
    breaking = one.sets - one.obeying
    if one.sets == 1:
        return "Top k by depth", "breaks a rule" if breaking else ""
    remark = f"mean of {one.sets}, from {one.low:.3f} to {one.high:.3f}"
    return "Random sets", f"{remark}; {breaking} with a rule broken" if breaking else remark
