"""How fast `learn` is, and how well it does where the right answer is known.

python benchmarks/learning.py [DATA] [--only PART...]

overlap.py has the comparison with rivals on real histories.
"""

import argparse
import logging
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import ddpref
from ddpref.columns import encode
from ddpref.evaluation import blocks
from ddpref.learning import gather
from ddpref.learning.diversities import diversity_of
from ddpref.learning.scales import scaled


def timed(*given):
    """The preference, and the processor's seconds."""
    start = time.process_time()
    taste = ddpref.learn(*given)
    return taste, time.process_time() - start


def peak():
    return f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB"


def picks(taste, sets):
    """For each set of a long table: its pool, the chosen positions and the picked ones."""
    for one in sets.partition_by("set"):
        pool, chosen = one.drop("set", "chosen"), np.flatnonzero(one["chosen"])
        yield pool, chosen, ddpref.select(taste, pool, len(chosen)).indices


def overlap(taste, sets):
    return [np.isin(picked, chosen).mean() for _, chosen, picked in picks(taste, sets)]


def sets(_):
    rng = np.random.default_rng(0)
    values = rng.random((30, 50, 12))
    utility = 4 * values[..., 0] - 8 * abs(values[..., 1] - rng.random((30, 1)))
    chosen = (utility + rng.gumbel(size=(30, 50))).argsort().argsort() >= 40
    table = pl.DataFrame(values.reshape(-1, 12)).with_columns(
        artist=rng.integers(0, 900, 1500).astype(str).astype(object) + " band",
        set=np.arange(1500) // 50,
        chosen=chosen.ravel(),
    )
    seconds = np.median([timed(table)[1] for _ in range(3)])
    print(f"30 sets of 10 in pools of 50, 13 features: {seconds:.2f} s")


def order_lines(count, size, rng):
    """Baskets of about eight items, half of them from one aisle of 20, and their catalogue."""
    odds = rng.permutation(1 / np.arange(10, size + 10))
    orders = np.repeat(np.arange(count), 8)
    items = rng.choice(size, len(orders), p=odds / odds.sum())
    near = items[orders * 8] // 20 * 20 + rng.integers(20, size=len(orders))
    items = np.where(rng.random(len(orders)) < 0.5, near, items)
    shop = pl.DataFrame({"id": np.arange(size), "price": rng.random(size)})
    shop = shop.with_columns(department=pl.format("department {}", pl.col("id") // 100))
    return pl.DataFrame({"order_id": orders, "item_id": items}), shop


def baskets(_):
    rng = np.random.default_rng(0)
    ddpref.learn(*order_lines(20, 200, rng))  # compiles, if it must
    for count, size in ((2000, 200), (100_000, 10_000)):
        lines, shop = order_lines(count, size, rng)
        taste, seconds = timed(lines, shop)
        given = rng.choice(size // 20, 5) * 20
        found = [ddpref.select(taste, shop, 5, include=[at, at + 1]).indices for at in given]
        share = np.mean(
            [
                (np.sum(np.array(own) // 20 == at // 20) - 2) / 3
                for own, at in zip(found, given, strict=True)
            ]
        )
        print(
            f"{count:,} baskets over {size:,} items, 2 features: {seconds:.1f} s, {peak()}; "
            f"{share:.0%} of completions are from the aisle"
        )


def catalogue(_):
    rng = np.random.default_rng(0)
    size = 1_000_000
    table = pl.DataFrame({f"f{f}": rng.random(size) for f in range(16)}).with_row_index("id")
    liked = np.flatnonzero((table["f0"] > 0.8) & (table["f1"] < 0.3))
    examples = [table[rng.choice(liked, 10, replace=False)] for _ in range(100)]
    with tempfile.TemporaryDirectory() as folder:
        table.write_parquet(path := Path(folder) / "catalogue.parquet")
        taste, seconds = timed(examples, path)
        hits = np.isin(ddpref.select(taste, path, 10).indices, liked).sum()
    print(f"100 sets in 1,000,000 x 16, Parquet: {seconds:.1f} s, {peak()}; {hits} of 10 are liked")


def moons(_):
    from sklearn.datasets import make_moons

    def history(count, rng):
        parts = []
        for number in range(count):
            few = int(rng.integers(2))
            sizes = (90, 10) if few else (10, 90)
            points, moon = make_moons(sizes, noise=0.1, random_state=int(rng.integers(2**31)))
            part = pl.DataFrame(points, ["x", "y"])
            parts.append(part.with_columns(set=number, chosen=moon == few))
        return pl.concat(parts)

    rng = np.random.default_rng(0)
    shares = np.array(overlap(ddpref.learn(history(100, rng)), history(200, rng)))
    print(f"Two Moons: mean Jaccard {np.mean(shares / (2 - shares)):.3f}")


def blocks_world(_, repeats=4):
    for task in blocks.TASKS:
        shares = []
        for seed in range(repeats):
            table = pl.DataFrame(blocks.history(task, 60, np.random.default_rng(seed)))
            taste = ddpref.learn(table.filter(pl.col("set") < 40))
            shares += overlap(taste, table.filter(pl.col("set") >= 40))
        print(f"{task}: overlap {np.mean(shares):.2f} from 40 sets")


def _tasks(data, name):
    for task in pl.read_parquet(data / "tasks" / f"{name}.parquet").partition_by("task"):
        yield [task.filter(split=split).drop("task", "split") for split in ("train", "test")]


def variety(data):
    """How much further than a held-out set's the diversity of picks from a large pool lies from
    the examples' mean."""
    gaps, artists = [], []
    for train, test in _tasks(data, "playlists"):
        both = gather(pl.concat([train, test.with_columns(pl.col("set") + 1000)]))
        songs = np.flatnonzero(both.table.cells().select(pl.struct(pl.all()).is_first_distinct()))
        picked = songs[ddpref.select(ddpref.learn(train), both.table.take(songs), 10).indices]
        features = {name: scaled(both, name, "distance", 1.0) for name in both.features}
        fields = encode(both.table, features).values()
        every = [*(one.chosen for one in both.sets), picked]
        found = np.array([[diversity_of(field, rows) for field in fields] for rows in every])
        seen, held, own = np.split(found, [train["set"].n_unique(), -1])
        gaps.append(abs(own[0] - seen.mean(axis=0)) - abs(held - seen.mean(axis=0)).mean(axis=0))
        artists.append(both.table.labels("artist").gather(picked).n_unique())
    print(
        f"Excess diversity gap: mean {np.mean(gaps):.3f}, worst feature "
        f"{np.mean(gaps, axis=0).max():.3f}. Artists among ten picks: {sorted(artists)}"
    )


def keepers(data):
    found = [
        (pool["position"][rows] == "GK").sum() == 1
        for train, test in _tasks(data, "lineups")
        for pool, _, rows in picks(ddpref.learn(train), test)
    ]
    print(f"Elevens with exactly one goalkeeper: {np.mean(found):.1%}")


def playlists(data):
    pool = data / "exportify" / "liked_songs.csv"
    for name, wanted in (
        ("no_words_allowed", pl.col("Instrumentalness") > 0.5),
        ("country", pl.col("Genres").str.contains("country")),
    ):
        rows = ddpref.select(None, pool, 10, like=[data / "exportify" / f"{name}.csv"]).rows
        print(f"Like {name}: {rows.filter(wanted).height} of 10 are of that kind")


if __name__ == "__main__":
    parts = {one.__name__: one for one in (sets, baskets, catalogue, moons, blocks_world)}
    real = {one.__name__: one for one in (variety, keepers, playlists)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--only", choices=[*parts, *real], nargs="+")
    options = parser.parse_args()
    logging.getLogger("ddpref").setLevel(logging.ERROR)
    for name, part in (parts | real if options.data else parts).items():
        if name in (options.only or [name]):
            part(options.data)
