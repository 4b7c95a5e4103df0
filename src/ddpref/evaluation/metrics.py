"""The metrics of the paper's section 5.2, and the slides' preference precision."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ddpref.checks import whole_number
from ddpref.columns.compiled import Floats, Ints
from ddpref.errors import InputError
from ddpref.evaluation import plots
from ddpref.evaluation.results import Estimate, Result
from ddpref.objective import score_of
from ddpref.progress import track
from ddpref.render.figures import Figures
from ddpref.render.sections import Section
from ddpref.search import Method, prepared
from ddpref.selection import select
from ddpref.selection.arguments import PreferenceLike, as_preference
from ddpref.sources import read
from ddpref.tables import Table


@dataclass(frozen=True, repr=False)
class Retrieval(Result):
    """What each of two preferences makes of three sets: "true", "learned" and "random"."""

    by_true: dict[str, float]
    by_learned: dict[str, float]
    lost: float  # the true value that is given up by selecting with the learned preference
    overlap: float

    def sections(self) -> Iterator[Section]:
        rows = [
            [name, f"{value:.4f}", f"{self.by_learned[name]:.4f}"]
            for name, value in self.by_true.items()
        ]
        yield Section(
            f"The learned preference loses {self.lost:z.4f} of true value, and the two sets "
            f"overlap by {self.overlap:.0%}.",
            [["Set", "True value", "Learned value"], *rows],
        )


@dataclass(frozen=True, repr=False)
class Similarity(Result):
    """Equation 17 for each pair of preferences."""

    cells: dict[str, dict[str, Estimate]]
    sets: int
    k: int

    def sections(self) -> Iterator[Section]:
        """Columns are numbered, and errors summed up, so that a dozen names fit a terminal."""
        rows = [
            [f"{n:>2} {name}", *(f"{cell.mean:z.2f}" for cell in row.values())]
            for n, (name, row) in enumerate(self.cells.items(), 1)
        ]
        errors = [cell.error for row in self.cells.values() for cell in row.values() if cell.error]
        yield Section(
            f"Functional similarity: the correlation of values over {self.sets:,} random sets of "
            f"{self.k}." + (f" Standard errors are at most {max(errors):.2f}." if errors else ""),
            [["", *(str(n + 1) for n in range(len(rows)))], *rows],
        )

    def figures(self) -> Figures:
        side = 2 + 0.4 * len(self.cells)
        figure, (axes,) = plots.grid(1, 1, "", "", (side, side))
        means = np.array([plots.arrays(row)[0] for row in self.cells.values()])
        axes.imshow(means, cmap="RdBu", vmin=-1, vmax=1)
        for (y, x), mean in np.ndenumerate(means):
            color = "white" if abs(mean) > 0.6 else "black"
            axes.text(x, y, f"{mean:z.2f}", ha="center", va="center", color=color, size=8)
        axes.set_xticks(range(len(means)), list(self.cells), rotation=45, ha="right")
        axes.set_yticks(range(len(means)), list(self.cells))
        yield "similarity", figure


@dataclass(frozen=True, repr=False)
class Precision(Result):
    """`values[n]` is V once n items of the best set have been replaced at random."""

    values: list[Estimate]

    def sections(self) -> Iterator[Section]:
        rows = [[str(n), f"{value}"] for n, value in enumerate(self.values)]
        yield Section(
            "Preference precision: V as items of the best set are replaced at random.",
            [["Replaced", "V"], *rows],
            0,
        )

    def figures(self) -> Figures:
        figure, (axes,) = plots.grid(1, 1, "Items replaced at random", "V", (5, 3.4))
        plots.line(axes, dict(enumerate(self.values)), "choice", "")
        yield "precision", figure


def overlap(picked: Iterable[Any], chosen: Iterable[Any]) -> float:
    """The share of the `chosen` items that were `picked`. Items are positions, or ids."""
    if not (wanted := set(chosen)):
        raise InputError("Overlap is a share of the chosen items, and there are none.")
    return len(wanted.intersection(picked)) / len(wanted)


def retrieval_similarity(
    true: PreferenceLike,
    learned: PreferenceLike,
    pool: Any,
    k: int = 10,
    *,
    method: Method = "auto",
    seed: int = 0,
) -> Retrieval:
    """Select from `pool` with each preference, and value both sets and random ones with each."""
    table = read(pool)
    at_random = random_sets(table, k, 100, generator(seed))
    best, picked = (
        select(preference, table, k, method=method, seed=seed).indices
        for preference in (true, learned)
    )

    def view(preference: PreferenceLike) -> dict[str, float]:
        values = values_of(preference, table, [np.array(best), np.array(picked), *at_random])
        means = float(values[0]), float(values[1]), float(values[2:].mean())
        return dict(zip(("true", "learned", "random"), means, strict=True))

    by_true = view(true)
    lost = by_true["true"] - by_true["learned"]
    return Retrieval(by_true, view(learned), lost, overlap(picked, best))


def functional_similarity(
    a: PreferenceLike, b: PreferenceLike, pool: Any, k: int = 10, *, sets: int = 1000, seed: int = 0
) -> float:
    """Equation 17: the correlation of two preferences' values over random sets from `pool`."""
    return similarity_matrix({"a": a, "b": b}, pool, k, sets=sets, seed=seed).cells["a"]["b"].mean


def similarity_matrix(
    preferences: Mapping[str, PreferenceLike | Sequence[PreferenceLike]],
    pool: Any,
    k: int = 10,
    *,
    sets: int = 1000,
    seed: int = 0,
) -> Similarity:
    """Functional similarity between named preferences, all over the same random sets.

    A name may have a list of preferences, one from each trial. Cells are then means over trials.
    """
    if not isinstance(preferences, Mapping) or len(preferences) < 2:
        raise InputError('Name two or more preferences to compare: {"mine": a, "yours": b}.')
    trials: dict[str, list[Any]] = {
        str(name): list(given) if isinstance(given, list | tuple) else [given]
        for name, given in preferences.items()
    }
    counts = {len(own) for own in trials.values()}
    if 0 in counts or len(counts - {1}) > 1:
        raise InputError(
            f"Each name needs one preference, or one for each trial, not {sorted(counts)} of them."
        )
    table = read(pool)
    drawn = random_sets(table, k, whole_number(sets, "sets", 3), generator(seed))
    values = {
        name: np.array([_standard(values_of(one, table, drawn)) for one in own])
        for name, own in track(trials.items(), "Scoring random sets", len(trials))
    }
    cells = {
        a: {b: Estimate.of((values[a] * values[b]).sum(axis=1).clip(-1, 1)) for b in values}
        for a in values
    }
    return Similarity(cells, len(drawn), int(k))


def preference_precision(
    preference: PreferenceLike, pool: Any, k: int = 10, *, trials: int = 100, seed: int = 0
) -> Precision:
    """How fast V falls as items of the best set give way to random rows from outside it."""
    table, rng = read(pool), generator(seed)
    trials = whole_number(trials, "trials", 1)
    best = np.sort(select(preference, table, whole_number(k, "k", 1), seed=seed).indices)
    most = min(k, table.height - k)
    sets = []
    for _ in range(trials):
        others = rng.choice(table.height - k, most, replace=False)
        others += np.searchsorted(best - np.arange(k), others, "right")  # step over the best set
        kept = rng.permutation(best)
        sets += [np.concatenate([others[:n], kept[n:]]) for n in range(most + 1)]
    values = values_of(preference, table, sets).reshape(trials, -1)
    return Precision([Estimate.of(column) for column in values.T])


def values_of(preference: PreferenceLike, table: Table, sets: Sequence[Ints]) -> Floats:
    """V for each set. The pool is fitted once, and its rows are fetched once."""
    problem = prepared(as_preference(preference, table), table, k=len(sets[0]))
    pool, objective = problem.pool, problem.objective
    rows = pool.rows(np.concatenate(sets))
    return np.array([score_of(objective, pool, rows.only(np.sort(one))).value for one in sets])


def random_sets(table: Table, k: int, count: int, rng: np.random.Generator) -> list[Ints]:
    if whole_number(k, "k", 1) >= table.height:
        raise InputError(
            f"k is {k:,}, and {table.name} has only {table.height:,} rows, so random sets cannot "
            "differ. Ask for fewer."
        )
    return [rng.choice(table.height, k, replace=False) for _ in range(count)]


def generator(seed: int | None, *stream: int) -> np.random.Generator:
    """Seeds are any whole number, as for `select`. Each stream of a seed is independent."""
    start = 0 if seed is None else whole_number(seed, "seed", -np.inf)
    return np.random.default_rng([start % 2**61, *stream])


def _standard(values: Floats) -> Floats:
    """Centred, and of length 1. Values that never vary correlate with nothing."""
    centred = values - values.mean()
    return centred / np.linalg.norm(centred) if np.ptp(values) > 1e-12 else np.zeros(len(values))
