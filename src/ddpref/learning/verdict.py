"""Whether examples hold a preference at all: the one answer, for `learn` and for `evaluate`."""

from typing import NamedTuple

from ddpref.learning.chance import departure
from ddpref.learning.examples import Examples
from ddpref.learning.wishes import Wish, propose

LEVEL = 0.025  # how often random picks may pass for a preference


class Verdict(NamedTuple):
    p_value: float  # how often random picks are as far from chance as the examples
    by_feature: dict[str, float]  # how far the examples are in each
    wishes: list[Wish]  # the rules that they obey

    @property
    def holds(self) -> bool:
        return self.p_value <= LEVEL or bool(self.wishes)


def judge(examples: Examples) -> Verdict:
    """Without pools there is no telling what chance would pick, and the examples are trusted."""
    p_value, by_feature = departure(examples) if examples.has_pools else (0.0, {})
    return Verdict(p_value, by_feature, propose(examples))
