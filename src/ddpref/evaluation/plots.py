"""What the results' figures share: styles, a grid of panels, and lines with their errors."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ddpref.evaluation.curves import Curve
from ddpref.evaluation.results import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, with a marker each, so that lines differ in grey too.
STYLES: dict[str, dict[str, Any]] = {
    "choice": {"color": "#0072b2", "marker": "o"},
    "kde": {"color": "#d55e00", "marker": "s"},
    "literal": {"color": "#009e73", "marker": "^"},
    "true": {"color": "black", "linestyle": "--"},
    "chance": {"color": "grey", "linestyle": ":"},
}
LEARNERS = {"learned": "choice", "paper": "kde"}


def qualities(curves: dict[str, dict[str, dict[str, Curve]]]) -> Figure:
    """A row for each task and a column for each feature, with the weights under each title."""
    drawn = [own for learners in curves.values() for own in learners.values()]
    features = list(dict.fromkeys(name for own in drawn for name in own))
    figure, panels = grid(len(curves) * len(features), len(features), "", "Quality", (2.5, 1.8))
    cells = ((task, feature) for task in curves for feature in features)
    for axes, (task, feature) in zip(panels, cells, strict=True):
        weights = []
        for name, own in curves[task].items():
            if name == "literal":  # its curves are those of kde
                continue
            weights.append(f"{name} {own[feature].weight if feature in own else 0:.2f}")
            if curve := own.get(feature):
                style: dict[str, Any] = STYLES[name] | {"marker": ""}
                axes.plot(curve.values, curve.quality, label=name, **style)
        axes.set_title(f"{task}: {feature}\nweight: {', '.join(weights)}", size=8)
        axes.set_ylim(-0.05, 1.05)
    return finished(figure)


def sweep(
    axes: Axes, swept: Mapping[Any, dict[str, Estimate]], chance: float, labels: dict[str, str]
) -> None:
    for name, label in labels.items():
        line(axes, {at: both[name] for at, both in swept.items()}, LEARNERS[name], label)
    axes.axhline(chance, label="chance", **STYLES["chance"])
    axes.set_ylim(0, 1.03)


def line(axes: Axes, points: Mapping[Any, Estimate], style: str, label: str) -> None:
    means, errors = arrays(points)
    axes.plot(list(points), means, label=label, markersize=3, **STYLES[style])
    color = STYLES[style]["color"]
    axes.fill_between(list(points), means - errors, means + errors, color=color, alpha=0.2, lw=0)


def arrays(points: Mapping[Any, Estimate]) -> Any:
    return np.array([(point.mean, point.error or 0) for point in points.values()]).T


def grid(
    count: int, across: int, x: str, y: str, size: tuple[float, float] = (2.5, 2.7)
) -> tuple[Figure, list[Axes]]:
    """Not pyplot, which would pick a window system and keep every figure alive."""
    from matplotlib.figure import Figure

    across = min(across, count)
    down = -(-count // across)
    figure = Figure((max(size[0] * across, 5), size[1] * down + 0.5), layout="constrained")
    panels = [figure.add_subplot(down, across, n + 1) for n in range(count)]
    for n, axes in enumerate(panels):
        axes.spines[["top", "right"]].set_visible(False)
        axes.set(xlabel=x if n >= count - across else "", ylabel="" if n % across else y)
    return figure, panels


def finished(figure: Figure) -> Figure:
    """With one legend for all the panels."""
    pairs = (zip(*axes.get_legend_handles_labels(), strict=True) for axes in figure.axes)
    lines = {label: handle for pair in pairs for handle, label in pair}
    figure.legend(lines.values(), lines, loc="outside upper center", ncols=5, frameon=False)
    return figure
