"""The paper's blocks world: random blocks, and the four preferences of its Table 1."""

from typing import Any

import numpy as np

from ddpref.columns.compiled import Array
from ddpref.language import Preference
from ddpref.search import Method
from ddpref.selection import select

K = 10
POOL = 100
RANGES = {"size": (0, 100), "color": (0, 6), "sides": (3, 20), "bin": (0, 100)}


def _task(*features: tuple[Any, float, float]) -> Preference:
    """A quality, a diversity and a weight for each feature, in the order of RANGES."""
    stated = {
        name: {"quality": quality, "diversity": diversity, "weight": weight, "measure": "skew"}
        for name, (quality, diversity, weight) in zip(RANGES, features, strict=True)
    }
    return Preference.from_dict({"alpha": 0.5, "features": stated})


# A knot at each whole size keeps the straight lines within 0.000025 of the two parabolas.
_LARGE_OR_SMALL = {"points": [[v, (max(100 - v, v) / 100) ** 2] for v in range(101)]}

TASKS: dict[str, Preference] = {
    "castle": _task(
        (_LARGE_OR_SMALL, 1.0, 1.0),
        (1.0, 0.2, 0.5),
        ({"between": [3, 8]}, 1.0, 0.75),
        (1.0, 1.0, 0.0),
    ),
    "child": _task(
        ({"between": [10, 50]}, 1.0, 1.0),
        (1.0, 1.0, 0.8),
        ({"between": [3, 6]}, 1.0, 0.8),
        (1.0, 0.2, 0.4),
    ),
    "mosaic": _task(
        ({"points": [[0, 1], [100, 0]]}, 0.8, 1.0),
        (1.0, 0.75, 0.8),
        ({"points": [[3, 1], [20, 0]]}, 1.0, 0.6),
        (1.0, 1.0, 0.0),
    ),
    "tower": _task(
        ({"between": [50, 100]}, 0.1, 1.0),
        (1.0, 0.0, 1.0),
        ({"between": [4, 8]}, 0.0, 1.0),
        (1.0, 1.0, 0.0),
    ),
}


def random_pool(rng: np.random.Generator, size: int = POOL) -> dict[str, Array]:
    """Blocks drawn evenly from each range. Only the size is a real number."""
    return {
        name: rng.uniform(*ends, size)
        if name == "size"
        else rng.integers(*ends, size, endpoint=True)
        for name, ends in RANGES.items()
    }


def history(
    task: str, sets: int, rng: np.random.Generator, method: Method = "auto"
) -> dict[str, Array]:
    """A long table of `sets` fresh pools, with the blocks that the task's preference picks."""
    pools = [random_pool(rng) for _ in range(sets)]
    picks = [select(TASKS[task], pool, K, method=method).indices for pool in pools]
    return {
        "set": np.repeat(np.arange(sets), POOL),
        "chosen": np.concatenate([np.bincount(pick, minlength=POOL) for pick in picks]),
        **{name: np.concatenate([pool[name] for pool in pools]) for name in RANGES},
    }
