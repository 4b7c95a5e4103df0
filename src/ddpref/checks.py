"""Checking the plain arguments that several verbs take."""

import operator
from math import inf
from numbers import Real
from typing import Any

from ddpref.errors import InputError


def whole_number(value: Any, name: str, least: float = 0) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < least:
        floor = f", {least} or more" if least > -inf else ""
        raise InputError(f"{name} must be a whole number{floor}, not {value!r}.")
    return operator.index(value)


def as_seed(seed: Any) -> int:
    return whole_number(seed, "seed", -inf) % 2**61


def as_alpha(alpha: Any) -> float | None:
    if alpha is not None and not (isinstance(alpha, Real) and 0 <= float(alpha) <= 1):
        raise InputError(
            f"alpha must be from 0 (depth alone) to 1 (diversity alone), not {alpha!r}."
        )
    return None if alpha is None else float(alpha)


def check_client(client: Any) -> None:
    if client is not None and not hasattr(client, "scheduler_info"):
        raise InputError(f"client must be a dask.distributed.Client, not {client!r}.")
