"""The paper's blocks experiments (section 6.1): Figures 4 to 6 and Table 3."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from ddpref import tables
from ddpref.checks import whole_number
from ddpref.evaluation import plots
from ddpref.evaluation.blocks import POOL, RANGES, TASKS, K, history, random_pool
from ddpref.evaluation.curves import Curve, curves_of
from ddpref.evaluation.learners import ALPHAS, LEARNERS, quietly, tasks_among
from ddpref.evaluation.metrics import (
    Similarity,
    generator,
    overlap,
    random_sets,
    similarity_matrix,
    values_of,
)
from ddpref.evaluation.results import Estimate, Result, at_best
from ddpref.language import Preference
from ddpref.learning import gather
from ddpref.progress import track
from ddpref.render.figures import Figures
from ddpref.render.sections import Section
from ddpref.search import Method
from ddpref.selection import score, select

# The counts of example sets to learn from. The paper's curves are for its own search alone.
SIZES: dict[Method, tuple[int, ...]] = {"auto": (20, 40), "dd-select": (1, 2, 5, 10, 20, 40)}
MOST_SETS = 40
UNIVERSE = 4100


@dataclass(frozen=True)
class Outcome:
    """One learner's picks from fresh pools, against the true preference's."""

    value: Estimate  # by the true preference
    lost: Estimate
    overlap: Estimate


@dataclass(frozen=True)
class Runs:
    """One task, with one search picking both the examples and the tested sets."""

    true_value: Estimate
    random_value: Estimate
    agreement: Estimate  # the search's overlap with itself, once the rows are shuffled
    by_size: dict[str, dict[int, Outcome]]  # [learner][example sets]
    by_alpha: dict[str, dict[float, Estimate]]  # overlap after 40 sets; for DD-Select alone


@dataclass(frozen=True, repr=False)
class BlocksReport(Result):
    """Standard errors are over trials, each with its own examples and its own test pools."""

    trials: int
    pools: int
    runs: dict[str, dict[str, Runs]]  # [task][search]
    curves: dict[str, dict[str, dict[str, Curve]]]  # [task][learner or "true"][feature]
    similarity: Similarity  # between "castle true", "castle choice" and so on

    def sections(self) -> Iterator[Section]:
        runs = [(s, task, own[s]) for s in ("auto", "dd-select") for task, own in self.runs.items()]
        learners = list(runs[0][2].by_size)
        yield Section(
            f"Blocks world. Trials: {self.trials}, each tested on {self.pools} fresh pools; ± is "
            'the standard error over trials. "kde" is the paper\'s learner with its weights pulled '
            'toward equal, and "literal" is the same with equation 16 as published.'
        )
        rows = [
            [search, task, f"{one.true_value.mean:.3f}", f"{one.random_value.mean:.3f}"]
            + [f"{one.by_size[name][20].lost:.4f}" for name in learners]
            for search, task, one in runs
        ]
        yield Section(
            "Figure 5: the value of the true set and of a random one, and the value that each "
            "learner loses after 20 example sets.",
            [["Search", "Task", "True", "Random", *learners], *rows],
            2,
        )
        rows = [
            [search, task, f"{one.agreement}"]
            + [f"{one.by_size[name][MOST_SETS].overlap}" for name in learners]
            for search, task, one in runs
        ]
        yield Section(
            f"Overlap after {MOST_SETS} example sets, beside the search's overlap with itself on "
            "shuffled rows. Chance is 0.1.",
            [["Search", "Task", "Itself", *learners], *rows],
            2,
        )
        rows = [
            [task, *(at_best(one.by_alpha[name]) for name in learners)]
            for search, task, one in runs
            if search == "dd-select"
        ]
        yield Section(
            "Figure 6: DD-Select's overlap at the best alpha.", [["Task", *learners], *rows]
        )
        yield from self._similarities(learners)

    def _similarities(self, learners: list[str]) -> Iterator[Section]:
        cells, names = self.similarity.cells, ["true", *learners]
        rows = [
            [f"{a}, {b}", *(f"{cells[f'{a} {name}'][f'{b} {name}']:.2f}" for name in names)]
            for a, b in combinations(self.runs, 2)
        ]
        if rows:
            yield Section(
                "Table 3: functional similarity between tasks.", [["Tasks", *names], *rows]
            )
        rows = [
            [task, *(f"{cells[f'{task} true'][f'{task} {name}']:.2f}" for name in learners)]
            for task in self.runs
        ]
        yield Section("Functional similarity to the true preference.", [["Task", *learners], *rows])

    def figures(self) -> Figures:
        yield "blocks-quality", plots.qualities(self.curves)
        runs = {task: own["dd-select"] for task, own in self.runs.items()}
        figure, panels = plots.grid(len(runs), 4, "Example sets", "Value by the true preference")
        for axes, (task, one) in zip(panels, runs.items(), strict=True):
            axes.axhline(one.true_value.mean, label="true", **plots.STYLES["true"])
            for name, outcomes in one.by_size.items():
                plots.line(
                    axes, {size: outcome.value for size, outcome in outcomes.items()}, name, name
                )
            axes.axhline(one.random_value.mean, label="random", **plots.STYLES["chance"])
            axes.set_title(task)
        yield "blocks-value", plots.finished(figure)
        figure, panels = plots.grid(len(runs), 4, "Alpha", "Overlap")
        for axes, (task, one) in zip(panels, runs.items(), strict=True):
            axes.axhline(one.agreement.mean, label="true, on shuffled rows", **plots.STYLES["true"])
            for name, sweep in one.by_alpha.items():
                plots.line(axes, sweep, name, name)
            axes.axhline(K / POOL, label="chance", **plots.STYLES["chance"])
            axes.set(title=task, ylim=(0, 1.03))
        yield "blocks-overlap", plots.finished(figure)


def blocks_experiment(
    *, trials: int = 5, tasks: Sequence[str] | None = None, pools: int = 20, seed: int = 0
) -> BlocksReport:
    """Learn each task `trials` times from fresh examples, and test each time on fresh `pools`."""
    trials, pools = whole_number(trials, "trials", 1), whole_number(pools, "pools", 1)
    names = tasks_among(tasks, list(TASKS))
    done: dict[tuple[str, Method], list[_Trial]] = defaultdict(list)
    jobs = list(product(names, SIZES, range(trials)))
    for task, search, number in track(jobs, "Learning the blocks tasks", len(jobs)):
        rng = generator(seed, list(TASKS).index(task), number)  # both searches get the same pools
        with quietly():
            done[task, search].append(_Trial(task, search, pools, rng))
    found = {
        task: {"true": [TASKS[task]]}
        | {
            name: [one.learned[name, MOST_SETS] for one in done[task, "dd-select"]]
            for name in LEARNERS
        }
        for task in names
    }
    grids = {name: np.linspace(*ends, 101) for name, ends in RANGES.items()}
    grids |= {name: np.unique(grids[name].round()) for name in ("color", "sides")}
    compared = {f"{task} {name}": own for task in names for name, own in found[task].items()}
    return BlocksReport(
        trials,
        pools,
        {task: {search: _runs(done[task, search], search) for search in SIZES} for task in names},
        {t: {name: curves_of(own[0], grids) for name, own in found[t].items()} for t in names},
        similarity_matrix(compared, random_pool(generator(seed), UNIVERSE), K, seed=seed),
    )


class _Trial:
    """Learns from one run of examples. `means` holds each figure's mean over the test pools."""

    def __init__(self, task: str, search: Method, pools: int, rng: np.random.Generator) -> None:
        self.true, self.search, self.rng = TASKS[task], search, rng
        examples = gather(history(task, MOST_SETS, rng, search))
        self.learned = {
            (name, size): learner(examples.subset(range(size)))
            for (name, learner), size in product(LEARNERS.items(), SIZES[search])
        }
        self.means: dict[object, float] = defaultdict(float)
        for _ in range(pools):
            for key, figure in self._figures(tables.read(random_pool(rng))):
                self.means[key] += figure / pools

    def _figures(self, pool: tables.Table) -> Iterator[tuple[object, float]]:
        def picks(preference: Preference, alpha: float | None = None) -> list[int]:
            return select(preference, pool, K, alpha=alpha, method=self.search).indices

        best, order = picks(self.true), self.rng.permutation(POOL)
        again = select(self.true, pool.take(order), K, method=self.search).indices
        top = score(self.true, pool, best).value
        yield "true", top
        yield "random", values_of(self.true, pool, random_sets(pool, K, 10, self.rng)).mean()
        yield "agreement", overlap(order[again], best)
        for (name, size), preference in self.learned.items():
            picked = picks(preference)
            value = score(self.true, pool, picked).value
            yield (name, size, "value"), value
            yield (name, size, "lost"), top - value
            yield (name, size, "overlap"), overlap(picked, best)
        for name, alpha in product(LEARNERS, _swept(self.search)):
            yield (name, alpha), overlap(picks(self.learned[name, MOST_SETS], alpha), best)


def _swept(search: Method) -> Sequence[float]:
    return ALPHAS if search == "dd-select" else ()


def _runs(trials: list[_Trial], search: Method) -> Runs:
    def of(key: object) -> Estimate:
        return Estimate.of(trial.means[key] for trial in trials)

    def outcome(name: str, size: int) -> Outcome:
        return Outcome(*(of((name, size, figure)) for figure in ("value", "lost", "overlap")))

    by_size = {name: {size: outcome(name, size) for size in SIZES[search]} for name in LEARNERS}
    by_alpha = {name: {alpha: of((name, alpha)) for alpha in _swept(search)} for name in LEARNERS}
    return Runs(of("true"), of("random"), of("agreement"), by_size, by_alpha)
