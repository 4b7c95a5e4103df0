"""The result of cross-validation, and whether it shows a preference at all."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ddpref.evaluation import plots
from ddpref.evaluation.results import Estimate, Result
from ddpref.language import Preference
from ddpref.learning.verdict import Verdict
from ddpref.render.figures import Figures
from ddpref.render.sections import Section

SWEPT = {"learned": "Learned", "paper": "The paper's learner"}
_COMPLETERS = {"learned": "Learned", "most_often": "Most often picked", "chance": "Chance"}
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

    holds: bool  # whether the examples differ from random picks, as `learn` judges too
    verdict: str
    p_value: float  # how often random picks would differ as much
    overlap: Estimate
    depth_alone: Estimate  # the same preference at alpha 0
    paper: Estimate  # the paper's learner
    most_often: Estimate  # the items that the other sets picked most often
    chance: float
    # Where items recur: the overlap with half a set, given its other half.
    completion: dict[str, Estimate]
    protocol: str
    by_alpha: dict[float, dict[str, Estimate]]
    by_size: dict[int, dict[str, Estimate]]
    held_out: list[HeldOut]
    preferences: list[Preference]  # one for each fold
    paper_preferences: list[Preference]

    def sections(self) -> Iterator[Section]:
        rows = [
            ["", "Overlap", "Standard error"],
            [SWEPT["learned"], *_apart(self.overlap)],
            ["Learned, depth alone", *_apart(self.depth_alone)],
            [SWEPT["paper"], *_apart(self.paper)],
            ["Most often picked", *_apart(self.most_often)],
            ["Chance", f"{self.chance:.2f}", ""],
        ]
        yield Section(self.verdict, rows)
        yield Section(self.protocol)
        if self.completion:
            rows = [[_COMPLETERS[name], *_apart(one)] for name, one in self.completion.items()]
            yield Section(
                "Completing a set: half of it was included, and the rest sought in the whole pool.",
                [["", "Overlap", "Standard error"], *rows],
            )
        for title, sweep in (("Alpha", self.by_alpha), ("Example sets", self.by_size)):
            if sweep:
                rows = [[f"{at:g}", *(f"{one[n]:.2f}" for n in SWEPT)] for at, one in sweep.items()]
                yield Section("", [[title, *SWEPT.values()], *rows], 0)

    def figures(self) -> Figures:
        figure, (axes,) = plots.grid(1, 1, "", "", (5, 2.2))
        bars = {
            SWEPT["learned"]: self.overlap,
            "Learned, depth alone": self.depth_alone,
            SWEPT["paper"]: self.paper,
            "Most often picked": self.most_often,
        }
        colors = [plots.STYLES[name]["color"] for name in ("choice", "choice", "kde", "chance")]
        means, errors = plots.arrays(bars)
        axes.barh(list(bars), means, xerr=errors, color=colors)
        axes.axvline(self.chance, color="black", linestyle=":", label="chance")
        axes.set(xlim=(0, 1), xlabel="Overlap with held-out sets")
        axes.invert_yaxis()
        yield "overlap", plots.finished(figure)
        for name, title, sweep in (
            ("alpha", "Alpha", self.by_alpha),
            ("size", "Example sets", self.by_size),
        ):
            if sweep:
                figure, (axes,) = plots.grid(1, 1, title, "Overlap", (5, 3.4))
                plots.sweep(axes, sweep, self.chance, SWEPT)
                axes.locator_params(axis="x", integer=name == "size")
                yield f"overlap-by-{name}", plots.finished(figure)


def chance_of(tests: Sequence[HeldOut]) -> float:
    return sum(test.chance for test in tests) / len(tests)


def wording(verdict: Verdict, tests: Sequence[HeldOut]) -> str:
    found, chance = sum(test.overlap for test in tests) / len(tests), chance_of(tests)
    # Folds are not independent: two sets that happen to be alike each vouch for the other. Counting
    # every such pair twice doubles the variance.
    error = math.sqrt(2 * sum(test.variance for test in tests)) / len(tests)
    figures = f"{found:.0%} of the held-out items, where chance finds {chance:.0%}"
    if verdict.holds and found > chance + 2 * error:
        return f"Yes, these examples hold a preference. It finds {figures}."
    if verdict.holds:
        return (
            f"Yes, these examples hold a preference, but what is learned finds only {figures}. "
            "Many sets may do as well, if the taste lies in how their items go together."
        )
    if verdict.p_value <= _HINT:
        hint = f"What is learned finds {figures}, but luck could do that. More sets would tell."
        return f"It is too early to say whether these examples hold a preference. {hint}"
    words = [
        "No, these examples show no clear preference: they look much like random picks. What is "
        f"learned finds {figures}."
    ]
    if found + 2 * error - chance > _WEAK:
        words.append("So few items could hide a weak one: more example sets would tell.")
    if len({test.set for test in tests}) > 1:
        words.append("If the sets follow different tastes, evaluate each kind on its own.")
    return " ".join(words)


def _apart(estimate: Estimate) -> list[str]:
    return [f"{estimate.mean:.2f}", "" if estimate.error is None else f"{estimate.error:.2f}"]
