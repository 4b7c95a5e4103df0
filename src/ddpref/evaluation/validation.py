"""`evaluate`: learn from some example sets, and look for the others."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from ddpref.checks import as_alpha, whole_number
from ddpref.columns.compiled import Floats, Ints
from ddpref.errors import InputError
from ddpref.evaluation.folds import Fold, Trial, split
from ddpref.evaluation.learners import ALPHAS, LEARNERS, Learner, quietly
from ddpref.evaluation.metrics import generator, overlap
from ddpref.evaluation.report import Evaluation, HeldOut, chance_of, wording
from ddpref.evaluation.results import Estimate
from ddpref.language import Measure, Preference
from ddpref.learning import Examples, Method, gather, learn
from ddpref.learning.kde import PULL
from ddpref.learning.verdict import Verdict, judge
from ddpref.progress import track
from ddpref.selection import select

SIZES = (1, 2, 3, 5, 10, 20, 50, 100)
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
    return run.evaluation(protocol, judge(gathered))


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
        self.completions: dict[str, list[float]] = defaultdict(list)

    def add(self, fold: Fold) -> None:
        examples, settings = fold.training, list(self._settings(fold))
        picks = _times_picked(examples)
        for trial in fold.trials:
            rows, size = trial.pool, len(trial.chosen)
            pool = examples.table.take(rows)
            found = {
                key: rows[select(preference, pool, size, alpha=alpha).indices]
                for key, preference, alpha in settings
            }
            found["most often", "nothing", None] = _most_often(rows, picks, size)
            for key, picked in found.items():
                share = overlap(picked, trial.chosen)
                self.tests[key].append(HeldOut(trial.set, size, len(rows), share, picked.tolist()))
            if examples.item and size > 1:
                self._complete(examples, trial, picks)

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

    def _complete(self, examples: Examples, trial: Trial, picks: Floats) -> None:
        given, hidden = np.split(trial.chosen, [len(trial.chosen) // 2])
        rows, count = trial.whole_pool, len(hidden)
        table, included = examples.table.take(rows), np.isin(rows, given)
        preference, held = self.preferences["learned"][-1], np.flatnonzero(included)
        found = select(preference, table, len(trial.chosen), include_rows=held).indices
        often = _most_often(rows[~included], picks, count)
        self.completions["learned"].append(overlap(rows[found], hidden))
        self.completions["most_often"].append(overlap(often, hidden))
        self.completions["chance"].append(count / (len(rows) - len(given)))

    def evaluation(self, protocol: str, verdict: Verdict) -> Evaluation:
        def sweep(varied: str, values: list[Any]) -> dict[Any, dict[str, Estimate]]:
            return {
                at: {name: _estimate(self.tests[name, varied, at]) for name in self.learners}
                for at in values
            }

        tests = sorted(self.tests["learned", "nothing", None], key=lambda test: test.set)
        return Evaluation(
            holds=verdict.holds,
            verdict=wording(verdict, tests),
            p_value=verdict.p_value,
            overlap=_estimate(tests),
            depth_alone=_estimate(self.tests["learned", "depth", None]),
            paper=_estimate(self.tests["paper", "nothing", None]),
            most_often=_estimate(self.tests["most often", "nothing", None]),
            chance=chance_of(tests),
            completion={name: Estimate.of(own) for name, own in self.completions.items()},
            protocol=protocol,
            by_alpha=sweep("alpha", self.alphas),
            by_size=sweep("size", self.sizes),
            held_out=tests,
            preferences=self.preferences["learned"],
            paper_preferences=self.preferences["paper"],
        )


def _times_picked(examples: Examples) -> Floats:
    """For each row, in how many of the sets its item is."""
    items = np.arange(examples.table.height)
    if examples.item:
        keys = examples.table.keys(examples.item)
        items = np.unique(keys, return_inverse=True, equal_nan=False)[1]
    return np.bincount(items[examples.chosen()], minlength=len(items))[items].astype(float)


def _most_often(rows: Ints, picks: Floats, count: int) -> Ints:
    return rows[np.argsort(-picks[rows], kind="stable")[:count]]


def _estimate(tests: list[HeldOut]) -> Estimate:
    """With few tests, the error is at least that of counting their items."""
    estimate = Estimate.of(sorted(test.overlap for test in tests))  # the same sum in any order
    if len(tests) >= _FEW:
        return estimate
    items = sum(test.size for test in tests)
    share = (estimate.mean * items + 1) / (items + 2)  # never quite 0 or 1
    return Estimate(estimate.mean, max(estimate.error or 0, math.sqrt(share * (1 - share) / items)))
