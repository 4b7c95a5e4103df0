"""Threads, forks, a read-only install and Ctrl-C."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ddpref

SET_UP = """
import numpy as np, ddpref
taste = {"features": {f: {"quality": "high", "diversity": 0.8} for f in range(4)}}
pool = np.random.default_rng(0).random((300_000, 4), np.float32)
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def python(code, **options):
    return subprocess.Popen(
        [sys.executable, "-c", code], stdout=-1, stderr=-1, text=True, **options
    )


def test_many_threads_share_a_table():
    table = ddpref.read(np.random.default_rng(0).random((200_000, 4)))
    taste = {"features": {f: {"quality": "high", "diversity": 0.8} for f in range(4)}}

    def pick(k):
        return ddpref.select(taste, table, k).indices

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(pick, range(1, 25))) == list(map(pick, range(1, 25)))


@posix
def test_a_forked_child_picks_the_same_rows():
    code = """
import multiprocessing
def pick(_): return ddpref.select(taste, pool, 10).indices
first = pick(0)
with multiprocessing.get_context("fork").Pool(2) as children:
    print(children.map(pick, range(2)) == [first] * 2)
"""
    assert python(SET_UP + code).communicate(timeout=200)[0] == "True\n"


def test_kernels_run_where_no_cache_can_be_written():
    # Root writes anywhere, so the refusal comes from the one call that Numba uses to find out.
    code = """
import tempfile
def refuse(*_, **__): raise PermissionError
tempfile.TemporaryFile = refuse
import ddpref
from ddpref.search.local.climb import climb
pick = ddpref.select({"features": {"a": {"quality": "low"}}}, {"a": [2, 1]}, 1)
print(climb.stats.cache_path, pick.indices)
"""
    assert python(code).communicate(timeout=200)[0] == "None [1]\n"


@pytest.mark.parametrize("fault", ["full disk", "*.nbi", "*.nbc"])
def test_a_full_disk_or_a_damaged_cache_costs_only_time(fault, tmp_path):
    def drawn(code=""):
        code += "\nimport numpy; from ddpref.columns.compiled import draws"
        code += "\nprint(draws(numpy.arange(2), 0))"
        return python(code, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}).communicate()

    expected = drawn()
    for file in (files := list(tmp_path.rglob("*.nb?" if fault == "full disk" else fault))):
        file.unlink() if fault == "full disk" else file.write_bytes(file.read_bytes()[:40])
    full = "import os\ndef full(*_): raise OSError(28, 'No space left')\nos.replace = full"
    assert files and drawn(full if fault == "full disk" else "") == expected


@posix
@pytest.mark.parametrize("call", ['pool[:20_000], 10, method="dd-select"', "pool, 20_000"])
def test_ctrl_c_stops_a_long_search(call):
    code = f"""
import threading
from ddpref.progress import tracker
ddpref.select(taste, pool[:300], 3, method="greedy"), ddpref.select(taste, pool, 3)
tracker.set(lambda steps, *_: print("searching", flush=True) or steps)
try:
    ddpref.select(taste, {call})
except KeyboardInterrupt:
    for thread in set(threading.enumerate()) - {{threading.current_thread()}}:
        thread.join()
    print("stopped")
"""
    with python(SET_UP + code) as child:
        assert child.stdout.readline() == "searching\n"
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=30)[0] == "stopped\n"
