"""Evaluation results as plots. Needs the `plots` extra."""

import os
from collections.abc import Iterator, Mapping
from functools import singledispatch
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ddpref.errors import InputError, needs_extra
from ddpref.evaluation.blocks import POOL, K
from ddpref.evaluation.blocks_report import BlocksReport
from ddpref.evaluation.curves import Curve
from ddpref.evaluation.metrics import Precision, Similarity
from ddpref.evaluation.playlists_report import PlaylistsReport
from ddpref.evaluation.report import Evaluation
from ddpref.evaluation.results import Estimate, Result
from ddpref.files import whole_file
from ddpref.render.evaluation import SWEPT

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Figures = Iterator[tuple[str, "Figure"]]

# Okabe and Ito's colours, with a marker each, so that lines differ in grey too.
_STYLES: dict[str, dict[str, Any]] = {
    "choice": {"color": "#0072b2", "marker": "o"},
    "kde": {"color": "#d55e00", "marker": "s"},
    "literal": {"color": "#009e73", "marker": "^"},
    "true": {"color": "black", "linestyle": "--"},
    "chance": {"color": "grey", "linestyle": ":"},
}
_LEARNERS = {"learned": "choice", "paper": "kde"}


def check() -> None:
    """Fail before a long run rather than after it."""
    with needs_extra("plots", "Drawing figures"):
        import matplotlib  # noqa: F401


def save_figures(result: Result, folder: str | os.PathLike[str]) -> list[Path]:
    """Write the result's plots into `folder` as PNG files, and return their paths."""
    check()
    from matplotlib import rc_context

    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    paths = []
    with rc_context({"font.size": 9, "text.parse_math": False}):  # a name may hold dollar signs
        for name, figure in figures(result):
            paths.append(Path(folder) / f"{name}.png")
            with whole_file(paths[-1]) as draft:
                figure.savefig(draft, dpi=90)
    return paths


@singledispatch
def figures(result: Result) -> Figures:
    raise InputError(f"A {type(result).__name__} has nothing to plot. Print it instead.")


@figures.register(Evaluation)
def _evaluation(result: Evaluation) -> Figures:
    figure, (axes,) = _grid(1, 1, "", "", (5, 2.2))
    bars = {
        SWEPT["learned"]: result.overlap,
        "Learned, depth alone": result.depth_alone,
        SWEPT["paper"]: result.paper,
    }
    colors = [_STYLES[name]["color"] for name in ("choice", "choice", "kde")]
    means, errors = _arrays(bars)
    axes.barh(list(bars), means, xerr=errors, color=colors)
    axes.axvline(result.chance, color="black", linestyle=":", label="chance")
    axes.set(xlim=(0, 1), xlabel="Overlap with held-out sets")
    axes.invert_yaxis()
    yield "overlap", _finished(figure)
    for name, title, sweep in (
        ("alpha", "Alpha", result.by_alpha),
        ("size", "Example sets", result.by_size),
    ):
        if sweep:
            figure, (axes,) = _grid(1, 1, title, "Overlap", (5, 3.4))
            _sweep(axes, sweep, result.chance, SWEPT)
            axes.locator_params(axis="x", integer=name == "size")
            yield f"overlap-by-{name}", _finished(figure)


@figures.register(Precision)
def _precision(result: Precision) -> Figures:
    figure, (axes,) = _grid(1, 1, "Items replaced at random", "V", (5, 3.4))
    _line(axes, dict(enumerate(result.values)), "choice", "")
    yield "precision", figure


@figures.register(Similarity)
def _similarity(result: Similarity) -> Figures:
    side = 2 + 0.4 * len(result.cells)
    figure, (axes,) = _grid(1, 1, "", "", (side, side))
    means = np.array([_arrays(row)[0] for row in result.cells.values()])
    axes.imshow(means, cmap="RdBu", vmin=-1, vmax=1)
    for (y, x), mean in np.ndenumerate(means):
        color = "white" if abs(mean) > 0.6 else "black"
        axes.text(x, y, f"{mean:z.2f}", ha="center", va="center", color=color, size=8)
    axes.set_xticks(range(len(means)), list(result.cells), rotation=45, ha="right")
    axes.set_yticks(range(len(means)), list(result.cells))
    yield "similarity", figure


@figures.register(BlocksReport)
def _blocks(result: BlocksReport) -> Figures:
    yield "blocks-quality", _qualities(result.curves)
    runs = {task: own["dd-select"] for task, own in result.runs.items()}
    figure, grid = _grid(len(runs), 4, "Example sets", "Value by the true preference")
    for axes, (task, one) in zip(grid, runs.items(), strict=True):
        axes.axhline(one.true_value.mean, label="true", **_STYLES["true"])
        for name, outcomes in one.by_size.items():
            _line(axes, {size: outcome.value for size, outcome in outcomes.items()}, name, name)
        axes.axhline(one.random_value.mean, label="random", **_STYLES["chance"])
        axes.set_title(task)
    yield "blocks-value", _finished(figure)
    figure, grid = _grid(len(runs), 4, "Alpha", "Overlap")
    for axes, (task, one) in zip(grid, runs.items(), strict=True):
        axes.axhline(one.agreement.mean, label="true, on shuffled rows", **_STYLES["true"])
        for name, sweep in one.by_alpha.items():
            _line(axes, sweep, name, name)
        axes.axhline(K / POOL, label="chance", **_STYLES["chance"])
        axes.set(title=task, ylim=(0, 1.03))
    yield "blocks-overlap", _finished(figure)


@figures.register(PlaylistsReport)
def _playlists(result: PlaylistsReport) -> Figures:
    if any(own for learners in result.curves.values() for own in learners.values()):
        yield "playlists-quality", _qualities(result.curves)
    figure, grid = _grid(len(result.evaluations), 4, "Alpha", "Overlap", (2.5, 2))
    for axes, (task, one) in zip(grid, result.evaluations.items(), strict=True):
        _sweep(axes, one.by_alpha, one.chance, _LEARNERS)
        axes.set_title(task)
    yield "playlists-overlap", _finished(figure)
    for learner, similarity in result.similarity.items():
        yield from ((f"playlists-{name}-{learner}", figure) for name, figure in figures(similarity))


def _qualities(curves: dict[str, dict[str, dict[str, Curve]]]) -> "Figure":
    """A row for each task and a column for each feature, with the weights under each title."""
    drawn = [own for learners in curves.values() for own in learners.values()]
    features = list(dict.fromkeys(name for own in drawn for name in own))
    figure, grid = _grid(len(curves) * len(features), len(features), "", "Quality", (2.5, 1.8))
    cells = ((task, feature) for task in curves for feature in features)
    for axes, (task, feature) in zip(grid, cells, strict=True):
        weights = []
        for name, own in curves[task].items():
            if name == "literal":  # its curves are those of kde
                continue
            weights.append(f"{name} {own[feature].weight if feature in own else 0:.2f}")
            if curve := own.get(feature):
                style: dict[str, Any] = _STYLES[name] | {"marker": ""}
                axes.plot(curve.values, curve.quality, label=name, **style)
        axes.set_title(f"{task}: {feature}\nweight: {', '.join(weights)}", size=8)
        axes.set_ylim(-0.05, 1.05)
    return _finished(figure)


def _sweep(
    axes: "Axes", sweep: Mapping[Any, dict[str, Estimate]], chance: float, labels: dict[str, str]
) -> None:
    for name, label in labels.items():
        _line(axes, {at: both[name] for at, both in sweep.items()}, _LEARNERS[name], label)
    axes.axhline(chance, label="chance", **_STYLES["chance"])
    axes.set_ylim(0, 1.03)


def _line(axes: "Axes", points: Mapping[Any, Estimate], style: str, label: str) -> None:
    means, errors = _arrays(points)
    axes.plot(list(points), means, label=label, markersize=3, **_STYLES[style])
    color = _STYLES[style]["color"]
    axes.fill_between(list(points), means - errors, means + errors, color=color, alpha=0.2, lw=0)


def _arrays(points: Mapping[Any, Estimate]) -> Any:
    return np.array([(point.mean, point.error or 0) for point in points.values()]).T


def _grid(
    count: int, across: int, x: str, y: str, size: tuple[float, float] = (2.5, 2.7)
) -> tuple["Figure", list["Axes"]]:
    """Not pyplot, which would pick a window system and keep every figure alive."""
    from matplotlib.figure import Figure

    across = min(across, count)
    down = -(-count // across)
    figure = Figure((max(size[0] * across, 5), size[1] * down + 0.5), layout="constrained")
    grid = [figure.add_subplot(down, across, n + 1) for n in range(count)]
    for n, axes in enumerate(grid):
        axes.spines[["top", "right"]].set_visible(False)
        axes.set(xlabel=x if n >= count - across else "", ylabel="" if n % across else y)
    return figure, grid


def _finished(figure: "Figure") -> "Figure":
    """With one legend for all the panels."""
    pairs = (zip(*axes.get_legend_handles_labels(), strict=True) for axes in figure.axes)
    lines = {label: line for pair in pairs for line, label in pair}
    figure.legend(lines.values(), lines, loc="outside upper center", ncols=5, frameon=False)
    return figure
