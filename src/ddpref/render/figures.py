"""Saving a result's plots as files."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ddpref.errors import needs_extra
from ddpref.files import make_folder, whole_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Figures = Iterator[tuple[str, "Figure"]]


class Plotted(Protocol):
    def figures(self) -> Figures: ...


def check() -> None:
    """Fail before a long run rather than after it."""
    with needs_extra("plots", "Drawing figures"):
        import matplotlib  # noqa: F401


def save_figures(result: Plotted, folder: str | os.PathLike[str]) -> list[Path]:
    """Write the result's plots into `folder` as PNG files, and return their paths."""
    check()
    from matplotlib import rc_context

    make_folder(folder)
    paths = []
    with rc_context({"font.size": 9, "text.parse_math": False}):  # a name may hold dollar signs
        for name, figure in result.figures():
            paths.append(Path(folder) / f"{name}.png")
            with whole_file(paths[-1]) as draft:
                figure.savefig(draft, dpi=90)
    return paths
