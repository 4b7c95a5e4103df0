"""The cost of an order as docs/order.md states it, and random problems, in plain NumPy."""

from itertools import permutations

import numpy as np

MIXES = ["smooth", "arc", "space", "smooth arc", "smooth space", "arc space", "smooth arc space"]


def problem(rng, k, mix):
    """The columns of k songs, and an order for them."""
    songs = {
        "tempo": rng.normal(120, 20, k),
        "year": rng.uniform(1960, 2020, k),
        "energy": rng.random(k),
        "artist": [f"artist {n}" for n in rng.integers(0, rng.choice([2, 3, k // 3 + 2, k]), k)],
    }
    order = {
        "smooth": ["tempo", "year"][: rng.integers(1, 3)],
        "arc": {"energy": rng.random(rng.integers(2, 5)).tolist()},
        "space": ["artist"],
    }
    return songs, {key: order[key] for key in mix.split()}


def costs(songs, order, sequences):
    """One cost for each row of `sequences`. Equal neighbours outweigh all else."""
    sequences = np.atleast_2d(sequences)
    k, total = sequences.shape[1], np.zeros(len(sequences))
    for name in order.get("smooth", ()):
        values = songs[name]
        total += (np.diff(values[sequences]) ** 2).sum(1) / (2 * values.var(ddof=1))
    for name, heights in order.get("arc", {}).items():
        arc = np.interp(np.arange(k), np.linspace(0, k - 1, len(heights)), heights)
        if arc.std():
            values = songs[name][sequences] - songs[name].mean()
            total += k - values @ (arc - arc.mean()) / (songs[name].std() * arc.std())
    for name in order.get("space", ()):
        values = np.unique(songs[name], return_inverse=True)[1][sequences]
        for gap in range(1, min(k, 25)):
            pairs = (values[:, gap:] == values[:, :-gap]).sum(1)
            total += pairs * (1e4 if gap == 1 else 3.0 ** (2 - gap))
    return total


def is_best(songs, order, sequence):
    every = np.array(list(permutations(range(len(sequence)))))
    return costs(songs, order, sequence)[0] <= costs(songs, order, every).min() + 1e-5
