"""Measuring time and memory."""

import statistics
import time
import tracemalloc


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
