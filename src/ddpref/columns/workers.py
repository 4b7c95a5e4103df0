"""Running one job on each chunk: on this machine's cores, or on a Dask cluster."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any


def on_threads[T](job: Callable[[Any], T], chunks: Sequence[Any]) -> Iterator[T]:
    """The threads last for one call, so a forked process inherits none."""
    cores = os.process_cpu_count()
    if len(chunks) == 1 or cores == 1:
        yield from map(job, chunks)
        return
    context = copy_context()
    threads = ThreadPoolExecutor(min(len(chunks), cores or 1))
    try:
        yield from threads.map(lambda chunk: context.copy().run(job, chunk), chunks)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def on_cluster[T](client: Any, job: Callable[[Any], T], parts: Sequence[Any]) -> Iterator[T]:
    """Workers load their own parts. Dask runs a part again if its worker dies."""
    from distributed import as_completed

    # Dask would take a tuple or dataclass among the arguments apart, so each travels in a closure.
    futures = as_completed(
        client.map(lambda load: job(load()), [_holder(part) for part in parts], pure=False),
        loop=client.loop,
    )
    for future in futures:
        yield future.result()
        future.release()


def _holder(part: Any) -> Callable[[], Any]:
    return lambda: part
