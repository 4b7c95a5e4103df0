"""Bytes or a frame to a grid of cells, and back. What the cells mean is left to `tables`."""

import signal

import polars  # noqa: F401

# Importing Polars makes system calls restart after Ctrl-C (pola-rs/polars#21739), so that no wait
# for a pipe, a terminal or a thread would hear it. This puts Python's own setting back.
if hasattr(signal, "siginterrupt"):
    signal.siginterrupt(signal.SIGINT, True)
