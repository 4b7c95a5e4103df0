"""Measuring time and memory."""

import re
import statistics
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path


def median_ms(job, seconds=1.0):
    """The median time of a warm `job`, over as many runs as fit into about `seconds`."""
    job()
    times = []
    while len(times) < 3 or (sum(times) < seconds and len(times) < 500):
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return statistics.median(times) * 1e3


def peak_mb(job):
    """The most that `job` holds at once in Python and NumPy, beyond its input."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def timed(job, *arguments):
    """Warm seconds (the better of two runs), the first run's peak GB on Linux, and the result."""
    result, times = job(*arguments), []
    peak = re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]
    for _ in range(2):
        began = time.perf_counter()
        job(*arguments)
        times.append(time.perf_counter() - began)
    return min(times), int(peak) * 1024e-9, result


def alone(job, *arguments):
    """`timed`, in a fresh process."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(timed, job, *arguments).result()
