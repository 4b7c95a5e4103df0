"""The same rows from memory, from a stream and from a cluster, however the pool is split."""

import os
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

import ddpref
from ddpref.columns import Pool

N = 60_000
FEATURES = {
    "a": {"quality": "high", "diversity": 0.8},
    "b": {"quality": {"between": [2, 5]}, "diversity": 1.0},
    "c": {"quality": "low", "diversity": 0.5},
    "genre": {"quality": {"values": {"g1": 1}, "otherwise": 0.5}, "diversity": 0.9},
    "tags": {"diversity": 1.0},
    "sound": {"diversity": 0.7},
}
RULES = [
    {"per": "artist", "max": 1},
    {"where": {"artist": [3, 4, 5]}, "min": 2},
    {"sum": "cost", "max": 40},
    {"together": ["s7", "s50000"]},
]
NO_ELEVENS = {"where": {"tags": {"contains": "T11"}}, "max": 0}
REQUESTS = {
    "plain": {"k": 12},
    "rules": {"k": 12, "rules": RULES, "include": ["s7"], "exclude_rows": range(100, 9000)},
    "depth": {"k": 12, "alpha": 0, "seed": 3},
    "linear": {"k": 12, "alpha": 0, "rules": [*RULES[:3], {"mean": "b", "min": 6.5}]},
    "whole": {"k": 20, "rules": [{"per": "artist", "whole": True}, {"mean": "cost", "max": 4}]},
    "spaced": {"k": 8, "rules": [{"distance": "a", "min": 2}, NO_ELEVENS]},
    "budget": {"rules": [{"sum": "cost", "max": 30}]},
}


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    words = pl.Series(rng.integers(0, 20, 3 * N)).cast(pl.String)
    columns = {
        "id": "s" + pl.int_range(N, eager=True).cast(pl.String),
        "a": np.sort(rng.lognormal(size=N)).astype(np.float32),
        "b": rng.integers(0, 12, N),
        "c": np.where(rng.random(N) < 0.1, np.nan, rng.random(N)),
        "genre": "g" + words[:N],
        "tags": "t" + words[N : 2 * N] + ";t" + words[2 * N :],
        "sound": rng.normal(size=(N, 8)).astype(np.float32),
        "artist": rng.integers(0, 9000, N),
        "cost": rng.uniform(1, 8, N),
    }
    return pl.DataFrame(columns)


@pytest.fixture(scope="module")
def folders(frame, tmp_path_factory):
    made = []
    for cuts, group in (([0, N], 7000), ([0, 1, 900, 900, 41_234, N], 16_000)):
        made.append(tmp_path_factory.mktemp("pool"))
        for number, (start, stop) in enumerate(pairwise(cuts)):
            frame[start:stop].write_parquet(made[-1] / f"{number}.parquet", row_group_size=group)
    return made


@pytest.fixture
def streamed(folders, monkeypatch):
    """The folders as tables that stay on disk, as far larger ones do."""
    monkeypatch.setattr("ddpref.formats.parquet.SMALL_CELLS", 0)
    monkeypatch.setattr("ddpref.formats.parquet.PART_CELLS", 2**17)
    tables = [ddpref.read(folder) for folder in folders]
    assert all(table.lazy and len(table.parts(["a"])) > 2 for table in tables)
    return tables


@pytest.fixture(scope="module")
def client():
    from distributed import Client, LocalCluster

    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        Client(cluster) as c,
    ):
        yield c


def picks(pool, **arguments):
    return ddpref.select({"features": FEATURES}, pool, **arguments).indices


@pytest.mark.parametrize("huge", [False, True])
@pytest.mark.parametrize("name", REQUESTS)
def test_a_stream_gives_the_rows_of_memory(name, huge, frame, streamed, monkeypatch):
    if huge:
        monkeypatch.setattr("ddpref.search.large.working_set.HUGE", 10_000)
    expected = picks(frame, **REQUESTS[name])
    assert [picks(table, **REQUESTS[name]) for table in streamed] == [expected] * 2


@pytest.mark.parametrize(
    "taste",
    [
        {"represent": ["a", "c", "genre", "tags", "sound"]},
        {"represent": ["b", "genre"], "maximize": "a"},
        {"features": {"id": {"affinity": {"s7": {"s50000": 1, "s900": 0.5}}}, "a": FEATURES["a"]}},
    ],
)
def test_every_term_gives_the_same_rows_from_every_source(taste, frame, streamed, client):
    def rows(pool, **arguments):
        return ddpref.select(taste, pool, 12, include=["s7"], **arguments).indices

    assert rows(frame) == rows(streamed[1]) == rows(streamed[0], client=client)


def test_a_stream_proves_rules_impossible(streamed):
    rules = [{"where": {"artist": 3}, "min": 2}, {"per": "artist", "max": 1}]
    with pytest.raises(ddpref.InfeasibleError, match="these rules together"):
        picks(streamed[1], k=5, rules=rules)


@pytest.mark.parametrize("name", ["plain", "rules"])
def test_a_cluster_gives_the_rows_of_memory(name, frame, streamed, client):
    expected = picks(frame, **REQUESTS[name])
    for pool in (frame, *streamed):
        assert picks(pool, client=client, **REQUESTS[name]) == expected


def test_a_worker_may_die_midway(frame, streamed, client, monkeypatch, tmp_path):
    marker, real_map = tmp_path / "killed", Pool.map

    def deadly_map(self, work, description):
        def deadly(chunk):
            if "Scoring" in description and chunk.positions[0] > N // 2 and not marker.exists():
                marker.touch()
                os._exit(1)
            return work(chunk)

        return real_map(self, deadly, description)

    expected = picks(frame, **REQUESTS["rules"])
    monkeypatch.setattr(Pool, "map", deadly_map)
    assert picks(streamed[0], client=client, **REQUESTS["rules"]) == expected
    assert marker.exists()
