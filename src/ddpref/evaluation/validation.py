"""`evaluate`: learn from some example sets, and look for the others."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from ddpref.checks import as_alpha, whole_number
from ddpref.columns.compiled import Array
from ddpref.errors import InputError
from ddpref.evaluation.folds import Fold, split
from ddpref.evaluation.learners import ALPHAS, LEARNERS, Learner, quietly
from ddpref.evaluation.metrics import generator, overlap
from ddpref.evaluation.report import Evaluation, HeldOut, chance_of, judge
from ddpref.evaluation.results import Estimate
from ddpref.language import Measure, Preference
from ddpref.learning import Method, gather, learn
from ddpref.learning.kde import PULL
from ddpref.progress import track
from ddpref.selection import score, select
from ddpref.tables import Table

SIZES = (1, 2, 3, 5, 10, 20, 50, 100)
_RANDOM_SETS = 15
_FEW = 10  # tests, whose own scatter can be small by luck

Key = tuple[str, str, float | None]  # a learner, what is varied, and its value


def evaluate(
    examples: Any,
    pool: Any = None,
    *,
    method: Method = "auto",
    features: Sequence[str] | None = None,
    id_column: str | None = None,
    set_column: str | None = None,
    chosen_column: str | None = None,
    measure: Measure | None = None,
    pull: float = PULL,
    rules: bool = True,
    seed: int = 0,
    folds: int = 5,
    alphas: Iterable[float] | bool = (),
    sizes: Iterable[int] | bool = (),
) -> Evaluation:
    """How well what is learned from some examples finds the rest, beside baselines.

    Takes what `ddpref.learn` takes, and needs pools. In addition:

    Args:
        folds: Into how many parts the sets are split. Each part is held out once.
        alphas: Also select at these alphas. True stands for 0, 0.1 and so on up to 1.
        sizes: Also learn from only this many sets. True stands for 1, 2, 3, 5, 10 and so on.
    """
    folds, rng = whole_number(folds, "folds", 2), generator(seed)
    moved = [as_alpha(alpha) for alpha in (ALPHAS if alphas is True else _listed(alphas))]
    gathered = gather(
        examples,
        pool,
        features=features,
        id_column=id_column,
        set_column=set_column,
        chosen_column=chosen_column,
    )
    parts, protocol = split(gathered, folds, rng)
    counts = _sizes(sizes, min(len(fold.training) for fold in parts))
    own = partial(learn, method=method, measure=measure, pull=pull, rules=rules, seed=seed)
    run = _Run({"learned": own, "paper": LEARNERS["kde"]}, sorted({*moved} - {None}), counts)
    for fold in track(parts, "Cross-validating", len(parts)):
        with quietly():
            run.add(fold)
    return run.evaluation(protocol, rng)


def _listed(given: Any) -> list[Any]:
    if given is None or given is False:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _sizes(given: Iterable[int] | bool, most: int) -> list[int]:
    if given is True:
        return [*(size for size in SIZES if size < most), most]
    sizes = sorted({whole_number(size, "Each of sizes", 1) for size in _listed(given)})
    if sizes and sizes[-1] > most:
        raise InputError(
            f"sizes holds {sizes[-1]:,}, and only {most:,} of the sets are left to learn from once "
            "a fold is held out. Ask for fewer, or give more `folds`."
        )
    return sizes


class _Run:
    """Gathers the tests of each fold. Every learner and setting meets the same pools."""

    def __init__(self, learners: dict[str, Learner], alphas: list[Any], sizes: list[int]) -> None:
        self.learners, self.alphas, self.sizes = learners, alphas, sizes
        self.tests: dict[Key, list[HeldOut]] = defaultdict(list)
        self.preferences: dict[str, list[Preference]] = defaultdict(list)
        self.sought: list[tuple[Preference, Table, Array]] = []  # the last marks the held-out rows

    def add(self, fold: Fold) -> None:
        settings = list(self._settings(fold))
        for number, chosen, rows in fold.trials:
            pool = fold.training.table.take(rows)
            self.sought.append((self.preferences["learned"][-1], pool, np.isin(rows, chosen)))
            for key, preference, alpha in settings:
                picked = rows[select(preference, pool, len(chosen), alpha=alpha).indices].tolist()
                found = overlap(picked, chosen.tolist())
                self.tests[key].append(HeldOut(number, len(chosen), len(rows), found, picked))

    def _settings(self, fold: Fold) -> Iterator[tuple[Key, Preference, float | None]]:
        training = fold.training
        for name, learner in self.learners.items():
            whole = learner(training)
            self.preferences[name].append(whole)
            yield (name, "nothing", None), whole, None
            for alpha in self.alphas:
                yield (name, "alpha", alpha), whole, alpha
            for size in self.sizes:
                few = whole if size == len(training) else learner(training.subset(range(size)))
                yield (name, "size", size), few, None
        yield ("learned", "depth", None), self.preferences["learned"][-1].replace(rules=()), 0.0

    def _ranks(self, rng: np.random.Generator) -> Iterator[float]:
        """For each held-out set, the share of random sets that the learned V puts below it."""
        for preference, pool, held in self.sought:
            sets = [held, *(rng.permutation(held) for _ in range(_RANDOM_SETS))]
            with quietly():
                own, *others = (score(preference, pool, np.flatnonzero(one)).value for one in sets)
            yield float(np.sign(np.round(own - np.array(others), 12)).mean() + 1) / 2

    def evaluation(self, protocol: str, rng: np.random.Generator) -> Evaluation:
        def sweep(varied: str, values: list[Any]) -> dict[Any, dict[str, Estimate]]:
            return {
                at: {name: _estimate(self.tests[name, varied, at]) for name in self.learners}
                for at in values
            }

        tests = sorted(self.tests["learned", "nothing", None], key=lambda test: test.set)
        return Evaluation(
            *judge(tests, self._ranks(rng)),
            overlap=_estimate(tests),
            depth_alone=_estimate(self.tests["learned", "depth", None]),
            paper=_estimate(self.tests["paper", "nothing", None]),
            chance=chance_of(tests),
            protocol=protocol,
            by_alpha=sweep("alpha", self.alphas),
            by_size=sweep("size", self.sizes),
            held_out=tests,
            preferences=self.preferences["learned"],
            paper_preferences=self.preferences["paper"],
        )


def _estimate(tests: list[HeldOut]) -> Estimate:
    """With few tests, the error is at least that of counting their items."""
    estimate = Estimate.of(sorted(test.overlap for test in tests))  # the same sum in any order
    if len(tests) >= _FEW:
        return estimate
    items = sum(test.size for test in tests)
    share = (estimate.mean * items + 1) / (items + 2)  # never quite 0 or 1
    return Estimate(estimate.mean, max(estimate.error or 0, math.sqrt(share * (1 - share) / items)))
