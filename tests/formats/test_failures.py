"""A full disk and a fork end in a message."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs fork and resource limits")


def python(code, folder):
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, cwd=folder, timeout=200
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_a_write_that_fails_says_so_and_leaves_nothing(tmp_path):
    code = """
import resource, numpy, xlsxwriter
from ddpref import InputError, tables
table = tables.read(numpy.random.default_rng(0).random((500, 2)))
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
for suffix in tables.FORMATS:
    try:
        tables.write(table, f"a.{suffix}")
    except InputError as error:
        print(error)
"""
    suffixes = ("csv", "tsv", "xlsx", "parquet", "jsonl")
    assert python(code, tmp_path) == [f"Cannot write a.{one}: File too large." for one in suffixes]
    assert not list(tmp_path.iterdir())


def test_a_forked_child_works_or_names_the_remedy(tmp_path):
    (tmp_path / "a.csv").write_text("x,name\n1.5,a\n2.5,b\n")
    code = """
import multiprocessing, numpy, ddpref, polars
taste, array = {"features": {0: {"quality": "high"}}}, numpy.array([[1.0], [2.0]])
high = {"features": {"x": {"quality": "high"}}}
jobs = [
    lambda: ddpref.select(taste, array, 1),
    lambda: ddpref.select(taste, array, 1).explain(),
    lambda: ddpref.select(high, "a.csv", 1),
    lambda: ddpref.select(taste, {"0": [1, 2], "name": ["a", "b"]}, 1),
    lambda: ddpref.select(high, table, 1).rows,
    lambda: ddpref.learn([array]),
]
def attempt(count):
    for job in jobs[:count]:
        try:
            print(job() is not None, flush=True)
        except ddpref.Error as error:
            print("spawn" in str(error) and "remedy", flush=True)
def fork(count):
    child = multiprocessing.get_context("fork").Process(target=attempt, args=[count])
    child.start(), child.join(150), child.kill()
jobs[0]()
fork(3)
table = ddpref.read("a.csv")
jobs[4]()
fork(6)
"""
    lines = python(code, tmp_path)
    assert lines[:4] == ["True"] * 4  # before Polars starts, and for an array after it has
    assert len(lines) == 9
    assert set(lines) <= {"True", "remedy"}
