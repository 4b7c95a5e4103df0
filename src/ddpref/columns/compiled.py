"""How every kernel is compiled, and the one hash that all seeded choices use."""

import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Array = NDArray[Any]
Record = Any  # one element of a structured array, whose fields kernels read as attributes
FUSED = {"fastmath": {"contract"}}  # lets a product and a sum be one instruction


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, but a damaged file or a full disk costs only the time to compile.

    Numba has no public way to say so, which is why pyproject.toml bounds its version.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # The public method first imports Numba's whole compiler, and SciPy: a third of a short
            # command's time. Kernels without reference counts need neither.
            return self._load_overload(signature, context)
        except Exception:  # unpickling can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def kernel[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]:
    """Compile a function that allocates nothing, so that it needs no reference counts.

    Kernels are serial and release the GIL. Numba's own `parallel=True` is safe neither under
    threads nor across a fork.
    """
    options = {"nogil": True, "error_model": "numpy", "_nrt": False, **options}
    options["no_cfunc_wrapper"] = True

    def compile_(function: F) -> F:
        # Numba's cache notices a change to the kernel's own file, but not to the files it calls.
        sources = b"".join(Path(file).read_bytes() for file in sorted(_called_files(function)))
        function.__qualname__ += f"_{zlib.crc32(sources):x}"
        compiled = numba.njit(**options)(function)
        with suppress(RuntimeError):  # nowhere to write a cache
            compiled._cache = _Cache(function)
        return cast(F, compiled)

    return compile_


def _called_files(function: Any) -> set[str]:
    """The files of the compiled functions that `function`'s module imports, and that theirs do."""
    imported = (v.py_func for v in function.__globals__.values() if numba.extending.is_jitted(v))
    others = {f.__code__.co_filename: f for f in imported if f.__module__ != function.__module__}
    return set(others).union(*map(_called_files, others.values()))


def inner[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]:
    """Compile a function that only kernels call. It is cached with them."""
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Callable[[F], F], numba.njit(error_model="numpy", _nrt=False, **options))


# Numba optimises a function again with each caller, so each level of calls above the evaluator
# would add a second to the first run. Those levels are pasted into their kernels instead.
pasted = inner(inline="always")


def record_type(floats: str, ints: str) -> np.dtype[np.void]:
    fields = [(name, "f8") for name in floats.split()] + [(name, "i8") for name in ints.split()]
    return np.dtype(fields)


def frozen(array: Array, dtype: Any = np.float64) -> Array:
    """Contiguous and read-only, so that a kernel is compiled once whoever owns the memory."""
    view = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


class _FirstCompile(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, compiling: Any) -> None:
        if not self.said and compiling.data["dispatcher"].__module__.startswith("ddpref."):
            self.said = True
            logging.getLogger("ddpref").info("Compiling for this machine. Later runs skip this.")

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _FirstCompile())


@inner()
def draw(number: int, seed: int) -> float:
    """A value in [0, 1) that depends on its arguments alone (the SplitMix64 finaliser)."""
    bits = np.uint64(number) * np.uint64(0x9E3779B97F4A7C15)
    bits += np.uint64(seed) * np.uint64(0xD1342543DE82EF95)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@inner()
def bucket(bits: Any) -> int:
    """28 bits of hash for the bits of a key."""
    mixed = (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return int(np.int64(mixed >> np.uint64(36)))


@kernel()
def _draw_each(numbers: Ints, seed: int, out: Floats) -> None:
    for i in range(len(numbers)):
        out[i] = draw(numbers[i], seed)


def draws(numbers: Ints, seed: int) -> Floats:
    """`draw` for each number. Row positions get the same values however the pool is split."""
    out = np.empty(len(numbers))
    _draw_each(numbers, seed, out)
    return out


@lru_cache(maxsize=32)
def scattered(size: int, count: int) -> Ints:
    """A row from each of `count` even stretches of a pool, so that its order cannot mislead."""
    if size <= count:
        return np.arange(size)
    edges = np.arange(count + 1) * size // count
    return edges[:-1] + (draws(edges[:-1], 0) * np.diff(edges)).astype(np.int64)
