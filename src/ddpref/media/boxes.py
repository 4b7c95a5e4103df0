"""The table of boxes in which a user marks classes of pixel."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ddpref import tables
from ddpref.errors import InputError, listing, suggest
from ddpref.language import fold
from ddpref.media.medium import absolute, names_of
from ddpref.media.paths import find_on_disk

_EDGES = ("left", "top", "right", "bottom")


class Box(NamedTuple):
    file: Path
    label: str
    edges: tuple[float, ...]  # in pixels of the upright original
    where: str

    def crop(self, array: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
        """The box's part of an array that covers an image of this size, at any scale."""
        left, top, right, bottom = self.edges
        if right > size[0] or bottom > size[1]:
            raise InputError(
                f"The box on {self.where} reaches to ({right:g}, {bottom:g}), outside "
                f"{self.file.name}, which is {size[0]} pixels wide and {size[1]} high."
            )
        down, across = array.shape[0] / size[1], array.shape[1] / size[0]
        rows = slice(int(top * down), math.ceil(bottom * down))
        return array[rows, int(left * across) : math.ceil(right * across)]


def read_boxes(
    source: Any, folder: str | os.PathLike[str] | None, classes: Sequence[str] = ()
) -> list[Box]:
    """Images are sought in `folder`, then beside the table. `classes` limits the labels."""
    table = tables.read(source)
    needed = ("file", "class", *_EDGES)
    if not (table.height and all(map(table.has, needed))):
        raise InputError(
            f"{table.name} needs a row for each box, and the columns {listing(needed)}. "
            f"It has {table.height} rows, and the columns {listing(table.columns)}."
        )
    home = absolute(table.path.parent if table.path else "")
    folders = [absolute(folder), home] if folder else [home]
    spelling = {fold(name): name for name in classes}
    corners = np.column_stack([table.numbers(edge) for edge in _EDGES])
    boxes = []
    for row, (name, label) in enumerate(zip(names_of(table), table.labels("class"), strict=True)):
        where, (left, top, right, bottom) = f"{table.place(row)} of {table.name}", corners[row]
        if not (label and 0 <= left < right and 0 <= top < bottom):
            raise InputError(
                f"The box on {where} needs a class, 0 ≤ left < right and 0 ≤ top < bottom, in "
                "pixels from the image's top left corner."
            )
        if classes and fold(label) not in spelling:
            raise InputError(f"The class {label!r} on {where} is new. {suggest(label, classes)}")
        if not (file := find_on_disk(name, folders)):
            raise InputError(
                f"The image {name!r} on {where} is not in {' or '.join(map(str, folders))}. "
                "Name the images' folder with --folder."
            )
        boxes.append(Box(file, spelling.setdefault(fold(label), label), tuple(corners[row]), where))
    return boxes
