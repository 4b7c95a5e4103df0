"""The search methods: DD-Select beside a NumPy transcription, and `auto` beside both.

python benchmarks/methods.py
"""

import time

import numpy as np
from timing import median_ms

import ddpref
from ddpref.evaluation import blocks


def numpy_dd_select(pool, k, wanted):
    """Algorithm 1 for "high" quality on [0, 1], vectorised over candidates, sorting each trial."""
    n = len(pool)

    def values(members):
        held = np.broadcast_to(pool[members], (n, *pool[members].shape))
        trial = np.sort(np.concatenate([held, pool[:, None]], axis=1), axis=1)
        low, high = trial[:, :1], trial[:, -1:]
        even = low + (high - low) * np.linspace(0, 1, len(members) + 1)[:, None]
        loss, most = ((trial - even) ** 2).sum(axis=1), ((even - low)[:, :-1] ** 2).sum(axis=1)
        skew = np.divide(loss, most, out=np.zeros_like(loss), where=most > 0)
        value = (trial.mean(axis=(1, 2)) + (1 - (wanted - 1 + skew) ** 2).mean(axis=1)) / 2
        value[members] = -np.inf
        return value

    best, best_value = list(range(k)), values(list(range(k - 1)))[k - 1]
    for seed in range(n):
        members = [seed]
        while len(members) < k:
            tried = values(members)
            members.append(int(tried.argmax()))
        if tried.max() > best_value:
            best, best_value = members, tried.max()
    return best


def against_numpy(rng):
    pool = rng.random((1000, 4))
    feature = {"quality": "high", "range": [0, 1], "diversity": 0.8, "measure": "skew"}
    taste = ddpref.Preference.from_dict({"features": dict.fromkeys(range(4), feature)})
    began = time.perf_counter()
    expected = numpy_dd_select(pool, 10, 0.8)
    theirs = (time.perf_counter() - began) * 1e3
    print(f"n = 1,000, m = 4, k = 10. NumPy transcription of DD-Select: {theirs:,.0f} ms")
    for method in ("dd-select", "lookahead", "greedy", "auto"):
        pick = ddpref.select(taste, pool, 10, method=method)
        ms = median_ms(lambda method=method: ddpref.select(taste, pool, 10, method=method))
        same = ", the same rows" * (set(pick.indices) == set(expected))
        print(
            f"{method:10} {ms:7.2f} ms, {theirs / ms:6,.0f} times as fast, V {pick.value:.4f}{same}"
        )


def on_blocks(rng):
    print("\nMean V over 500 pools of 100 blocks\n        greedy lookahead dd-select   auto")
    pools = [blocks.random_pool(rng) for _ in range(500)]
    for name, taste in blocks.TASKS.items():
        means = [
            np.mean([ddpref.select(taste, pool, 10, method=method).value for pool in pools])
            for method in ("greedy", "lookahead", "dd-select", "auto")
        ]
        print("{:7} {:.4f} {:9.4f} {:9.4f} {:.4f}".format(name, *means))


def against_exhaustive(rng):
    print("\nShare of 500 problems (n 18 to 22, k 3 to 6) where auto finds the optimum")
    for measure in ("spread", "skew"):
        found = []
        for _ in range(500):
            features = {
                f: {"quality": rng.choice(["high", "low"]), "measure": measure}
                | {"diversity": rng.random(), "weight": rng.random() + 0.1}
                for f in range(rng.integers(1, 6))
            }
            taste = {"alpha": rng.uniform(0.1, 1), "features": features}
            problem = taste, rng.random((rng.integers(18, 23), len(features))), rng.integers(3, 7)
            optimum = ddpref.select(*problem, method="exhaustive").value
            found.append(ddpref.select(*problem).value >= optimum - 1e-9)
        print(f"{measure:7} {np.mean(found):.1%}")


if __name__ == "__main__":
    for part in (against_numpy, on_blocks, against_exhaustive):
        part(np.random.default_rng(2027))
