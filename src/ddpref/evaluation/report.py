"""The result of cross-validation, and whether it shows a preference at all."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

from ddpref.evaluation.results import Estimate, Result
from ddpref.language import Preference

LEVEL = 0.025  # how often random picks may pass for a preference
_HINT = 0.15
_WEAK = 0.1  # a gain in overlap that a "no" should be able to rule out


@dataclass(frozen=True)
class HeldOut:
    """One test: `size` chosen items that the learner never saw, hidden among `pool` rows."""

    set: int  # counting from 0
    size: int
    pool: int
    overlap: float
    picked: list[int]  # positions in the table that `learning.gather` makes: a long table as it is

    @property
    def chance(self) -> float:
        return self.size / self.pool

    @property
    def variance(self) -> float:
        """Of the overlap of random picks, which is hypergeometric."""
        return (1 - self.chance) ** 2 / (self.pool - 1)


@dataclass(frozen=True, repr=False)
class Evaluation(Result):
    """Overlaps with held-out sets. A sweep gives "learned" and "paper" at each of its values."""

    holds: bool  # whether the examples show a preference that carries over to unseen items
    verdict: str
    p_value: float  # roughly how often random picks would do as well
    overlap: Estimate
    depth_alone: Estimate  # the same preference at alpha 0
    paper: Estimate  # the paper's learner
    chance: float
    protocol: str
    by_alpha: dict[float, dict[str, Estimate]]
    by_size: dict[int, dict[str, Estimate]]
    held_out: list[HeldOut]
    preferences: list[Preference]  # one for each fold
    paper_preferences: list[Preference]


def chance_of(tests: Sequence[HeldOut]) -> float:
    return sum(test.chance for test in tests) / len(tests)


def judge(tests: Sequence[HeldOut], ranks: Iterable[float] = ()) -> tuple[bool, str, float]:
    """Test the mean overlap against sets picked at random: the answer, its wording, and p.

    Failing that, `ranks` are tested: the share of random sets that each held-out one's V beats.
    """
    found, chance = sum(test.overlap for test in tests) / len(tests), chance_of(tests)
    # Folds are not independent: two sets that happen to be alike each vouch for the other. Counting
    # every such pair twice doubles the variance.
    error = math.sqrt(2 * sum(test.variance for test in tests)) / len(tests)
    half_an_item = 0.5 / sum(test.size for test in tests)
    p = NormalDist().cdf((chance + half_an_item - found) / error)
    figures = f"{found:.0%} of the held-out items, where chance finds {chance:.0%}"
    if p <= LEVEL:
        return True, f"Yes, these examples hold a preference. It finds {figures}.", p
    if ranks := list(ranks):
        rank = fmean(ranks)
        if (whole := NormalDist().cdf((0.5 - rank) * math.sqrt(6 * len(ranks)))) <= LEVEL / 4:
            words = [
                "Yes, these examples hold a preference, in how their items go together. What is "
                f"learned rates a held-out set above {rank:.0%} of random ones.",
                f"Many sets would do as well, so it finds only {figures}.",
            ]
            return True, " ".join(words), whole
    if p <= _HINT:
        hint = f"What is learned finds {figures}, but luck could do that. More sets would tell."
        return False, f"It is too early to say whether these examples hold a preference. {hint}", p
    words = [
        f"No, these examples show no clear preference. What is learned finds {figures}, and that "
        "is no better than luck can do."
    ]
    if found + 2 * error - chance > _WEAK:
        words.append("So few items could hide a weak one: more example sets would tell.")
    if len({test.set for test in tests}) > 1:
        words.append("If the sets follow different tastes, evaluate each kind on its own.")
    return False, " ".join(words), p
