"""Pools and preferences for the benchmarks, each awkward in its own way."""

import numpy as np
import polars as pl

import ddpref

M = 16
SHAPES = ["high", "low", {"between": [0.2, 0.6]}, {"near": 0.5, "within": 0.4}]


def preference(qualities, diversities, alpha=0.5, count=M):
    features = {
        f: {
            "quality": qualities[f % len(qualities)],
            "diversity": diversities[f % len(diversities)],
        }
        for f in range(count)
    }
    return ddpref.Preference.from_dict({"alpha": alpha, "features": features})


USUAL = preference(SHAPES, [0.8, 1.0, 0.5])


def uniform(n, rng):
    return rng.random((n, M), np.float32)


def clustered(n, rng, width=M, centres=40, noise=0.08):
    middle = rng.random((centres, width), np.float32)
    which = rng.choice(centres, n, p=rng.dirichlet(np.ones(centres)))
    return middle[which] + noise * rng.standard_normal((n, width), np.float32)


def embeddings(n, rng, width=384):
    """Search results in topics, where a topic's results score alike."""
    centres = rng.standard_normal((30, width), np.float32)
    topic = rng.integers(0, 30, n)
    vectors = centres[topic] + rng.standard_normal((n, width), np.float32) + 0.5
    return vectors, (rng.standard_normal(30)[topic] + rng.standard_normal(n)).astype(np.float32)


def mixed(n, rng):
    tags = np.array([f"tag{i}" for i in range(60)])
    pair = [pl.Series(tags[rng.zipf(1.6, n) % 60]) for _ in range(2)]
    pool = pl.DataFrame(
        {
            "tempo": np.where(rng.random(n) < 0.1, np.nan, rng.normal(120, 25, n)),
            "plays": rng.pareto(1.2, n),
            "released": (np.datetime64("2025-01-01") - rng.exponential(4000, n).astype(int)),
            "hour": rng.integers(0, 24, n),
            "artist": "artist " + pl.Series(rng.zipf(1.3, n) % (n // 10 + 5)).cast(pl.String),
            "genres": pair[0] + ";" + pair[1],
            "sound": clustered(n, rng, 24) - 0.5,
        }
    )
    features = {
        "tempo": {"quality": {"between": [90, 130]}, "diversity": 0.6},
        "plays": {"quality": "high"},
        "released": {"diversity": 1.0},
        "hour": {"quality": {"near": 23, "within": 5}, "period": 24},
        "artist": {"diversity": 1.0},
        "genres": {"quality": {"values": {"tag7": 1, "tag2": 0.6}}, "diversity": 0.7},
        "sound": {"diversity": 0.9},
    }
    return ddpref.Preference.from_dict({"features": features}), pool


def learned(n, rng):
    """What `learn` makes of someone who picks items that are alike, and high on two features."""
    pool = clustered(n, rng)
    picker = preference(["high", "high", 1, 1, 1, 1], [0.3], count=6)
    batches = [pool[rng.choice(n, 60, replace=False)] for _ in range(20)]
    history = pl.concat(
        pl.DataFrame(batch, schema=[str(f) for f in range(M)]).with_columns(
            set=number, chosen=np.isin(np.arange(60), ddpref.select(picker, batch, 8).indices)
        )
        for number, batch in enumerate(batches)
    )
    return ddpref.learn(history), pool


def _sorted(n, rng):
    pool = uniform(n, rng)
    return pool[np.argsort(pool[:, ::4].sum(axis=1))]


def _random_preference(rng):
    data = preference(SHAPES, rng.random(M).tolist()).to_dict()
    for feature in data["features"].values():
        feature["weight"] = rng.exponential()
    return ddpref.Preference.from_dict(data)


# Each makes a preference and a pool of n rows.
CASES = {
    "uniform": lambda n, rng: (USUAL, uniform(n, rng)),
    "heavy tails": lambda n, rng: (
        preference(["high", "low"], [0.9, 0.6]),
        rng.lognormal(0, 2.5, (n, M)).astype(np.float32),
    ),
    "sorted rows": lambda n, rng: (USUAL, _sorted(n, rng)),
    "duplicates": lambda n, rng: (USUAL, uniform(n // 200 + 50, rng)[np.arange(n) // 200]),
    "whole numbers": lambda n, rng: (
        preference(["high", {"between": [2, 3]}], [1.0, 0.5]),
        rng.poisson(2, (n, M)).astype(np.float32),
    ),
    "flat depth": lambda n, rng: (preference([1], [1.0]), uniform(n, rng)),
    "low diversity": lambda n, rng: (preference(SHAPES, [0.1]), uniform(n, rng)),
    "low diversity, clusters": lambda n, rng: (preference(SHAPES, [0.0]), clustered(n, rng)),
    "random targets and weights": lambda n, rng: (_random_preference(rng), clustered(n, rng)),
    "two features": lambda n, rng: (preference(["high", 1], [0.4, 1], count=2), uniform(n, rng)),
    "mixed kinds": mixed,
    "learned": learned,
}


def skewed(n, rng, width=M):
    """Columns that are correlated, and each skewed in its own way."""
    mixing = rng.standard_normal((4, width), np.float32) / 2
    z = rng.standard_normal((n, 4), np.float32) @ mixing
    z += rng.standard_normal((n, width), np.float32)
    return np.exp(z * rng.uniform(0.1, 0.9, width).astype(np.float32))


def stated(pool, rng):
    """A quality of any shape, a diversity and a weight for each column."""
    features = {}
    for f, column in enumerate(pool[:1000].T):
        low, middle, high = np.quantile(column, np.sort(rng.random(3))).tolist()
        shapes = ["high", "low", {"between": [low, high]}, {"near": middle, "within": high - low}]
        weight = rng.exponential() + 0.1
        features[f] = {
            "quality": shapes[rng.integers(4)],
            "diversity": rng.random(),
            "weight": weight,
        }
    return ddpref.Preference.from_dict({"features": features})


def songs(n, rng):
    """An artist, whose songs sound alike, a year and eleven skewed numbers."""
    artists = n // 4 + 20
    artist = (artists * rng.random(n) ** 3).astype(int)
    sound = skewed(artists, rng, 12)[artist] * rng.lognormal(0, 0.3, (n, 12))
    columns = {f"sound{f}": sound[:, f] for f in range(11)}
    names = "artist " + pl.Series(artist).cast(pl.String)
    return pl.DataFrame({"artist": names, "year": 2024 - (8 * sound[:, 11]).astype(int), **columns})


def playlists(pool, rng, sets=30):
    """A history of someone who likes some values, and sets of songs that are alike in others."""
    pool = pool[:20_000]
    ranks = pool.drop("artist").select(pl.all().rank() / len(pool)).to_numpy()
    liked, alike = rng.laplace(0, 1.5, 12), rng.exponential(2, 12)
    history = []
    for number in range(sets):
        rows = rng.choice(len(pool), min(400, len(pool)), replace=False)
        mood = ranks[rows[(ranks[rows] @ liked + rng.gumbel(size=len(rows))).argmax()]]
        worth = ranks[rows] @ liked - abs(ranks[rows] - mood) @ alike + rng.gumbel(size=len(rows))
        order = rows[np.argsort(-worth)]
        shown = np.append(order[:10], rng.choice(order[10:], 40, replace=False))
        history.append(pool[shown].with_columns(set=number, chosen=np.arange(50) < 10))
    return pl.concat(history)
