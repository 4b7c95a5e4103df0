"""A set that stands for its pool, beside facility location, k-means and twinning.

python benchmarks/represent.py [DATA]
"""

import sys
import time
import warnings
from pathlib import Path

import apricot
import numpy as np
import polars as pl
import twinning
from inputs import skewed
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from timing import median_ms

import ddpref
from ddpref.columns.minilm import embed

ALL = {"represent": "all"}
SPLITS = 8


def ours(x, k):
    return ddpref.select(ALL, {"vector": x} if x.shape[1] > 100 else x, k).indices


def facility_location(x, k):
    metric = "cosine" if x.shape[1] > 100 else "euclidean"
    return apricot.FacilityLocationSelection(k, metric=metric).fit(x).ranking


def k_means(x, k):
    return cdist(KMeans(k, n_init=1, random_state=0).fit(x).cluster_centers_, x).argmin(axis=1)


def twins(x, k):
    return twinning.twin(np.asarray(x, float), len(x) // k, u1=0)[:k].astype(int)


def random(x, k):
    return np.random.default_rng(0).choice(len(x), k, replace=False)


def accuracies(title, x, y, pooled, k, model):
    """On the published split, and the mean over other splits of the same sizes."""
    rng = np.random.default_rng(0)
    splits = [pooled, *(rng.permutation(pooled) for _ in range(SPLITS))]
    print(f"\n{title}\n{'':20} accuracy  other splits       ms")
    for pick in (ours, facility_location, k_means, twins, random):
        scores, times = [], []
        for pool in splits:
            began = time.perf_counter()
            rows = np.flatnonzero(pool)[pick(x[pool], k)]
            times.append(time.perf_counter() - began)
            scores.append(model.fit(x[rows], y[rows]).score(x[~pool], y[~pool]))
        others = f"{np.mean(scores[1:]):.3f} ± {np.std(scores[1:]) / SPLITS**0.5:.3f}"
        print(f"{pick.__name__:20} {scores[0]:8.3f} {others} {np.median(times) * 1e3:8.0f}")


def real(folder):
    pool = pl.read_csv(folder / "insurance.csv")
    picks = ddpref.select(ALL, pool, 100).rows
    numbers = pool.select(pl.selectors.numeric()).columns
    gap = max(abs(picks[name].mean() - pool[name].mean()) / pool[name].std() for name in numbers)
    off = max(
        abs((picks[name] == value).sum() - 100 * (pool[name] == value).mean())
        for name in pool.drop(numbers).columns
        for value in pool[name].unique()
    )
    print(f"100 of insurance.csv: means within {gap:.3f} sd, and shares within {off:.2f} items")

    texts = pl.read_parquet(folder / "banking.parquet")
    x, pooled = embed(texts["text"]), (texts["split"] == "pool").to_numpy()
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    model = LogisticRegression(alpha=0.01, max_iter=300)
    accuracies("200 banking texts", x, texts["category"].to_numpy(), pooled, 200, model)

    letters = pl.read_parquet(folder / "letters.parquet")
    x, pooled = letters.drop("letter", "split").to_numpy(), (letters["split"] == "pool").to_numpy()
    x = (x - x[pooled].mean(axis=0)) / x[pooled].std(axis=0)
    accuracies("100 letters", x, letters["letter"].to_numpy(), pooled, 100, KNeighborsClassifier(1))


def main(data=None):
    warnings.simplefilter("ignore")  # the peers' own
    if data:
        real(Path(data) / "jobs")
    print("\n200 of n x 8          ms: ours  twinning")
    for n in (100_000, 1_000_000):
        x = skewed(n, np.random.default_rng(n), 8).astype(float)
        times = (median_ms(lambda x=x, pick=pick: pick(x, 200)) for pick in (ours, twins))
        print(f"{n:20,}", *(f"{ms:9.0f}" for ms in times))


if __name__ == "__main__":
    main(*sys.argv[1:])
