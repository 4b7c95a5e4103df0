"""How fast `learn` is, and how well it does where the right answer is known.

python benchmarks/learning.py [DATA] [--only speed|catalogue|moons|blocks|tasks|rivals|playlists]
"""

import argparse
import logging
import resource
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

import ddpref
from ddpref.evaluation import blocks
from ddpref.learning import example_rows, gather
from ddpref.learning.measuring import Gauge, frames


def timed(*given):
    start = time.perf_counter()
    taste = ddpref.learn(*given)
    return taste, time.perf_counter() - start


def picks(taste, sets):
    """For each set of a long table: its pool, the chosen positions and the picked ones."""
    for one in sets.partition_by("set"):
        pool, chosen = one.drop("set", "chosen"), np.flatnonzero(one["chosen"])
        yield pool, chosen, ddpref.select(taste, pool, len(chosen)).indices


def overlap(taste, sets):
    return [np.isin(picked, chosen).mean() for _, chosen, picked in picks(taste, sets)]


def speed(_):
    rng = np.random.default_rng(0)
    values = rng.random((30, 50, 12))
    utility = 4 * values[..., 0] - 8 * abs(values[..., 1] - rng.random((30, 1)))
    chosen = (utility + rng.gumbel(size=(30, 50))).argsort().argsort() >= 40
    sets = pl.DataFrame(values.reshape(-1, 12)).with_columns(
        artist=rng.integers(0, 900, 1500).astype(str).astype(object) + " band",
        set=np.arange(1500) // 50,
        chosen=chosen.ravel(),
    )
    print(
        f"30 sets of 10 in pools of 50, 13 features: {min(timed(sets)[1] for _ in range(3)):.2f} s"
    )


def catalogue(_):
    rng = np.random.default_rng(0)
    size = 1_000_000
    table = pl.DataFrame({f"f{f}": rng.random(size) for f in range(16)}).with_row_index("id")
    liked = np.flatnonzero((table["f0"] > 0.8) & (table["f1"] < 0.3))
    sets = [table[rng.choice(liked, 10, replace=False)] for _ in range(100)]
    ddpref.learn(sets[:3], table[:500])  # compiles, if it must
    with tempfile.TemporaryDirectory() as folder:
        table.write_parquet(path := Path(folder) / "catalogue.parquet")
        for name, pool in (("frame", table), ("Parquet", path)):
            taste, seconds = timed(sets, pool)
            hits = np.isin(ddpref.select(taste, pool, 10).indices, liked).sum()
            print(
                f"100 sets in 1,000,000 x 16, {name}: {seconds:.1f} s; {hits} of 10 picks are liked"
            )
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


def moons(_):
    from sklearn.datasets import make_moons

    def sets(count, rng):
        parts = []
        for number in range(count):
            few = int(rng.integers(2))
            sizes = (90, 10) if few else (10, 90)
            points, moon = make_moons(sizes, noise=0.1, random_state=int(rng.integers(2**31)))
            part = pl.DataFrame(points, ["x", "y"])
            parts.append(part.with_columns(set=number, chosen=moon == few))
        return pl.concat(parts)

    rng = np.random.default_rng(0)
    shares = np.array(overlap(ddpref.learn(sets(100, rng)), sets(200, rng)))
    print(f"Two Moons: mean Jaccard {np.mean(shares / (2 - shares)):.3f}")


def blocks_world(_, repeats=10):
    for task, true in blocks.TASKS.items():
        lost, shares = [], []
        for seed in range(repeats):
            sets = pl.DataFrame(blocks.history(task, 70, np.random.default_rng(seed)))
            number = pl.col("set").rank("dense")
            few, many = (ddpref.learn(sets.filter(number <= n)) for n in (20, 40))
            shares += overlap(many, test := sets.filter(number > 40))
            for pool, chosen, picked in picks(few, test):
                best, found = (ddpref.score(true, pool, rows).value for rows in (chosen, picked))
                lost.append(best - found)
        print(
            f"{task}: value lost {np.mean(lost):.4f} (20 sets), overlap {np.mean(shares):.2f} (40)"
        )


def _tasks(data, name):
    for task in pl.read_parquet(data / "tasks" / f"{name}.parquet").partition_by("task"):
        yield [task.filter(split=split).drop("task", "split") for split in ("train", "test")]


def _excess_gap(taste, train, test):
    """For each feature: how much further than a held-out set the picks from all songs lie from the
    examples' mean diversity."""
    both = gather(pl.concat([train, test.with_columns(pl.col("set") + 1000)]))
    gauge = Gauge(both.table, frames(both, "distance"))
    seen = np.array([gauge.diversity(one.chosen) for one in both.sets])
    seen, held = np.split(seen, [train["set"].n_unique()])
    songs = np.flatnonzero(both.table.cells().select(pl.struct(pl.all()).is_first_distinct()))
    picked = gauge.diversity(songs[ddpref.select(taste, both.table.take(songs), 10).indices])
    return abs(picked - seen.mean(axis=0)) - abs(held - seen.mean(axis=0)).mean(axis=0)


def top_k(classifier, train, test):
    """The overlap of a classifier's top k. A category is encoded by how often it was chosen."""
    names = train.drop("set", "chosen").columns
    named = [i for i, name in enumerate(names) if train[name].dtype == pl.String]
    encoder = make_column_transformer((TargetEncoder(), named), remainder="passthrough")
    model = make_pipeline(encoder, classifier).fit(train[names].to_numpy(), train["chosen"])
    scored = test.with_columns(score=model.predict_proba(test[names].to_numpy())[:, 1])
    sets = scored.sort("score", descending=True, maintain_order=True).partition_by("set")
    return [one["chosen"][: one["chosen"].sum()].mean() for one in sets]


def rivals(data):
    np.random.seed(0)  # noqa: NPY002  (scikit-learn draws from it)
    classifiers = {
        "random forest": lambda: RandomForestClassifier(300, min_samples_leaf=3),
        "boosted trees": GradientBoostingClassifier,
    }
    for name, count, label in product(("playlists", "lineups"), (3, 30), classifiers):
        shares = [
            share
            for train, test in _tasks(data, name)
            for share in top_k(classifiers[label](), train.filter(pl.col("set") < count), test)
        ]
        error = np.std(shares) / len(shares) ** 0.5
        print(f"{name}, {count} sets, {label}: overlap {np.mean(shares):.3f} ± {error:.3f}")


def tasks(data):
    for name in ("playlists", "lineups"):
        for count in (3, 30):
            shares, plain, gaps, keepers, seconds = [], [], [], [], []
            for train, test in _tasks(data, name):
                train = train.filter(pl.col("set") < count)
                taste, took = timed(train)
                seconds.append(took)
                shares += overlap(taste, test)
                plain += overlap(ddpref.learn(train, rules=False) if taste.rules else taste, test)
                if count == 30 and name == "playlists":
                    gaps.append(_excess_gap(taste, train, test))
                elif count == 30:
                    found = (pool["position"][rows] for pool, _, rows in picks(taste, test))
                    keepers += [(positions == "GK").sum() == 1 for positions in found]
            print(
                f"{name}, {count} sets: overlap {np.mean(shares):.3f} "
                f"± {np.std(shares) / len(shares) ** 0.5:.3f}, {np.mean(plain):.3f} with no "
                f"proposed rules; learning takes {np.mean(seconds):.2f} s"
            )
            if gaps:
                worst = np.mean(gaps, axis=0).max()
                print(
                    f"  excess diversity gap: mean {np.mean(gaps):.3f}, worst feature {worst:.3f}"
                )
            if keepers:
                print(f"  elevens with exactly one goalkeeper: {np.mean(keepers):.1%}")


def playlists(data):
    pool = data / "exportify" / "liked_songs.csv"
    for name, wanted in (
        ("no_words_allowed", pl.col("Instrumentalness") > 0.5),
        ("country", pl.col("Genres").str.contains("country")),
    ):
        own = [data / "exportify" / f"{name}.csv"]
        pick = ddpref.select(
            ddpref.learn(own, pool), pool, 10, exclude_rows=example_rows(own, pool)
        )
        print(f"Like {name}: {pick.rows.filter(wanted).height} of 10 are of that kind")


if __name__ == "__main__":
    parts = {"catalogue": catalogue, "speed": speed, "moons": moons, "blocks": blocks_world}
    real = {"tasks": tasks, "rivals": rivals, "playlists": playlists}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--only", choices=[*parts, *real], nargs="+")
    options = parser.parse_args()
    logging.getLogger("ddpref").setLevel(logging.ERROR)
    for name, part in (parts | real if options.data else parts).items():
        if name in (options.only or [name]):
            part(options.data)
