"""`learn` beside its rivals on real histories: the share of a held-out set that each one picks.

python benchmarks/overlap.py DATA [ROW...] [--alone]

A row is a task and a number of example sets, such as ballots@30, or `new-items`. The protocol, the
rivals for catalogues and the plain model are in DATA/tasks. All rows take several minutes.
"""

import argparse
import logging
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

import ddpref

OWN_POOLS = [f"{name}@{count}" for name in ("playlists", "lineups") for count in (3, 30)]
BASKETS = [f"{name}@{n}" for name in ("registries", "ballots", "groceries") for n in (30, 2000)]
ROWS = [*OWN_POOLS, "like@1", "matches@99", *BASKETS]


def own_pools(file, count, learner):
    """`learner(train)` returns `pick(pool, k)`."""
    shares = []
    for _, task in pd.read_parquet(file).groupby("task"):
        train = task[(task.split == "train") & (task.set < count)]
        pick = learner(train.drop(columns=["task", "split"]))
        for _, one in task[task.split == "test"].groupby("set"):
            picked = pick(one.iloc[:, 4:], int(one.chosen.sum()))
            shares.append(one.chosen.iloc[picked].mean())
    return np.array(shares)


def learned(train):
    taste = ddpref.learn(train)
    return lambda pool, k: ddpref.select(taste, pool, k).indices


def forest(train):
    """A classifier's top k. A category is encoded by how often it was chosen."""
    np.random.seed(0)  # noqa: NPY002  (scikit-learn draws from it)
    cells = train.iloc[:, 2:]
    named = list(cells.select_dtypes(exclude="number"))
    encoder = make_column_transformer((TargetEncoder(), named), remainder="passthrough")
    model = make_pipeline(encoder, RandomForestClassifier(300, min_samples_leaf=3))
    model.fit(cells, train.chosen)
    return lambda pool, k: np.argsort(-model.predict_proba(pool)[:, 1], kind="stable")[:k]


def contenders(folder, row):
    """For ddpref, the plain model and each rival, a call that gives the overlaps."""
    name, count = row.split("@")[0], int(row.split("@")[1])
    if row in OWN_POOLS:
        run = partial(own_pools, file := folder / f"{name}.parquet", count)
        calls = {"ddpref": partial(run, learned), "forest": partial(run, forest)}
        return calls | {"plain": partial(plain.own_pools, file, count)}
    learners = {"ddpref": protocol.product, **protocol.rivals(name), "plain": plain.from_catalogue}
    return {
        who: partial(protocol.overlaps, folder, name, count, own) for who, own in learners.items()
    }


def compare(folder, rows, alone):
    means = []
    for row in rows:
        calls = contenders(folder, row)
        ours = calls.pop("ddpref")()
        line = f"{row:16} ddpref {ours.mean():.3f} ± {ours.std() / len(ours) ** 0.5:.3f}"
        if not alone:
            others = {who: call().mean() for who, call in calls.items()}
            floor, best = others.pop("plain"), max(others, key=others.get)
            means.append((ours.mean(), floor, others[best]))
            line += f"   plain {floor:.3f}   {best} {others[best]:.3f}"
        print(line, flush=True)
    if means:
        print(
            "Mean: ddpref {:.3f}, plain {:.3f}, best rival {:.3f}".format(*np.mean(means, axis=0))
        )


def new_items(folder, name):
    """A fifth of the items is withheld from learning. Each test set's share of them is then sought
    among them, with its other items included."""
    every, sets = (pd.read_parquet(folder / f"{name}-{kind}.parquet") for kind in ("items", "sets"))
    shares, chances = [], []
    for task, own in sets.groupby("task"):
        items = every[every.task == task].drop(columns="task")
        new, pool = items.id.sample(frac=0.2, random_state=0), ddpref.read(items)
        train = own[(own.split == "train") & ~own.id.isin(new)]
        taste = ddpref.learn(train[["set", "id"]], items[~items.id.isin(new)])
        for _, one in own[own.split == "test"].groupby("set"):
            hidden, given = one.id[one.id.isin(new)], one.id[~one.id.isin(new)]
            if len(hidden) and len(given):
                old = np.flatnonzero(~items.id.isin([*new, *given]))
                found = ddpref.select(taste, pool, len(one), include=list(given), exclude_rows=old)
                picked = items.id.iloc[found.indices]
                shares.append(picked.isin(hidden).sum() / len(hidden))
                chances.append(len(hidden) / len(new))
    error = np.std(shares) / len(shares) ** 0.5
    print(f"New items, {name}: {np.mean(shares):.3f} ± {error:.3f}, chance {np.mean(chances):.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("rows", nargs="*", default=[*ROWS, "new-items"])
    parser.add_argument("--alone", action="store_true", help="run ddpref only")
    options = parser.parse_intermixed_args()
    logging.getLogger("ddpref").setLevel(logging.ERROR)
    sys.path.insert(0, str(tasks := options.data / "tasks"))
    import plain
    import protocol

    compare(tasks, [row for row in options.rows if row in ROWS], options.alone)
    for name in ("registries", "ballots") if "new-items" in options.rows else ():
        new_items(tasks, name)
