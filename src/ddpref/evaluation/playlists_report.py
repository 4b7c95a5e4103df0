"""The paper's music experiment (section 6.2): Figures 7 and 8 and Table 4."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ddpref.checks import whole_number
from ddpref.columns.compiled import Floats
from ddpref.errors import InputError
from ddpref.evaluation import plots
from ddpref.evaluation.curves import Curve, curves_of
from ddpref.evaluation.learners import ALPHAS, quietly, tasks_among
from ddpref.evaluation.metrics import Similarity, similarity_matrix
from ddpref.evaluation.report import SWEPT, Evaluation
from ddpref.evaluation.results import Estimate, Result, at_best
from ddpref.evaluation.validation import evaluate
from ddpref.language import Preference
from ddpref.progress import track
from ddpref.render.figures import Figures
from ddpref.render.sections import Section
from ddpref.sources import read
from ddpref.tables import Table

_ALPHAS = ALPHAS[::2]
_DRAWN_TASKS, _DRAWN_FEATURES = 3, 4


@dataclass(frozen=True, repr=False)
class PlaylistsReport(Result):
    """`overlap` and `by_alpha` are means over tasks, for "learned" and "paper"."""

    trials: int
    evaluations: dict[str, Evaluation]
    overlap: dict[str, Estimate]
    by_alpha: dict[float, dict[str, Estimate]]
    curves: dict[str, dict[str, dict[str, Curve]]]  # [task][learner][feature]
    similarity: dict[str, Similarity]  # [learner]; empty for a single task

    def sections(self) -> Iterator[Section]:
        header = ["Task", "Chance", "choice", "Depth alone", "kde", "kde at its best alpha"]
        rows = [
            [
                task,
                f"{one.chance:.2f}",
                *(f"{estimate:.2f}" for estimate in (one.overlap, one.depth_alone, one.paper)),
                at_best({alpha: both["paper"] for alpha, both in one.by_alpha.items()}),
            ]
            for task, one in self.evaluations.items()
        ]
        yield Section(
            f"Figure 8: overlap with held-out playlists, over {self.trials} folds, with its "
            'standard error. "kde" is the paper\'s learner.',
            [header, *rows],
        )
        rows = [
            [f"{alpha:g}", *(f"{both[name].mean:.3f}" for name in SWEPT)]
            for alpha, both in self.by_alpha.items()
        ]
        rows.append(["as learned", *(f"{self.overlap[name].mean:.3f}" for name in SWEPT)])
        yield Section("The mean over tasks.", [["Alpha", "choice", "kde"], *rows])
        for learner, similarity in self.similarity.items():
            for text, rows, _ in similarity.sections():
                yield Section(f"Table 4, by {learner}. {text}", rows)

    def figures(self) -> Figures:
        if any(own for learners in self.curves.values() for own in learners.values()):
            yield "playlists-quality", plots.qualities(self.curves)
        figure, panels = plots.grid(len(self.evaluations), 4, "Alpha", "Overlap", (2.5, 2))
        for axes, (task, one) in zip(panels, self.evaluations.items(), strict=True):
            plots.sweep(axes, one.by_alpha, one.chance, plots.LEARNERS)
            axes.set_title(task)
        yield "playlists-overlap", plots.finished(figure)
        for learner, similarity in self.similarity.items():
            yield from (
                (f"playlists-{name}-{learner}", figure) for name, figure in similarity.figures()
            )


def playlists_experiment(
    table: Any, *, trials: int = 5, tasks: Sequence[str] | None = None, seed: int = 0
) -> PlaylistsReport:
    """Cross-validate each task of a long table over a range of alphas, in `trials` folds.

    The table has the columns `task`, `set` and `chosen`, and features. If it has `split` too,
    only the rows marked "train" are used.
    """
    trials, songs = whole_number(trials, "trials", 2), _training(read(table))
    labels = songs.labels("task").to_numpy()
    names = tasks_among(tasks, sorted(filter(None, set(labels))))
    songs = songs.select(name for name in songs.columns if name != songs.find("task"))
    own, done = {task: songs.take(np.flatnonzero(labels == task)) for task in names}, {}
    for task in track(names, "Cross-validating each task", len(names)):
        try:
            with quietly():
                done[task] = evaluate(own[task], folds=trials, alphas=_ALPHAS, seed=seed)
        except InputError as error:
            raise InputError(f"Task {task!r}: {error}") from None
    folds = min(len(one.preferences) for one in done.values())
    learned = {
        "choice": {task: one.preferences[:folds] for task, one in done.items()},
        "kde": {task: one.paper_preferences[:folds] for task, one in done.items()},
    }
    k = int(np.median([test.size for one in done.values() for test in one.held_out]))
    compared = learned if len(done) > 1 else {}
    return PlaylistsReport(
        folds,
        done,
        _means([{"learned": one.overlap, "paper": one.paper} for one in done.values()]),
        {alpha: _means([one.by_alpha[alpha] for one in done.values()]) for alpha in _ALPHAS},
        _curves(learned, done, songs),
        {name: similarity_matrix(each, songs, k, seed=seed) for name, each in compared.items()},
    )


def _training(table: Table) -> Table:
    if missing := [name for name in ("task", "set", "chosen") if not table.has(name)]:
        raise InputError(
            f"{table.name} has no column {missing[0]!r}. This experiment takes a long table with "
            "`task` (a kind of playlist), `set`, `chosen` and the songs' features."
        )
    if table.has("split"):
        marked = (table.labels("split").str.to_lowercase() == "train").fill_null(False)
        rest = [name for name in table.columns if name != table.find("split")]
        table = table.select(rest).take(np.flatnonzero(marked.to_numpy()))
    if table.labels("task").null_count() == table.height:
        raise InputError(
            f'{table.name} has no row to use. Each needs a `task`, and "train" in `split` if there '
            "is such a column."
        )
    return table


def _means(tasks: list[dict[str, Estimate]]) -> dict[str, Estimate]:
    return {name: Estimate.of(task[name].mean for task in tasks) for name in tasks[0]}


def _curves(
    learned: dict[str, dict[str, list[Preference]]], done: dict[str, Evaluation], songs: Table
) -> dict[str, dict[str, dict[str, Curve]]]:
    """For the best, a middling and the worst task, and the numbers that weigh most in them."""
    ranked = sorted(done, key=lambda task: -done[task].overlap.mean)
    tasks = [ranked[round(at)] for at in np.linspace(0, len(ranked) - 1, _DRAWN_TASKS)]
    weights: dict[str, float] = defaultdict(float)
    for task in tasks:
        for name, feature in learned["choice"][task][0].features.items():
            if songs.has(name) and songs.kind(name) == "number":
                weights[name] += feature.weight
    grids = {
        name: _grid(songs.numbers(name))
        for name in sorted(weights, key=lambda name: -weights[name])[:_DRAWN_FEATURES]
    }
    return {
        task: {name: curves_of(each[task][0], grids) for name, each in learned.items()}
        for task in tasks
    }


def _grid(values: Floats) -> Floats:
    low, high = np.percentile(values[np.isfinite(values)], [0.5, 99.5]).tolist()
    return np.linspace(float(low), float(high), 101)
