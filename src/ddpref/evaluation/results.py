"""What all results share: estimates, plain data, and a way to be shown."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np

from ddpref.errors import InputError
from ddpref.language import Preference
from ddpref.render.figures import Figures
from ddpref.render.sections import Section, as_html, as_text


@dataclass(frozen=True)
class Estimate:
    """A mean and its standard error, which a single value does not have."""

    mean: float
    error: float | None

    @classmethod
    def of(cls, values: Iterable[float]) -> Estimate:
        sample = np.fromiter(values, float)
        error = float(sample.std(ddof=1)) / math.sqrt(len(sample)) if len(sample) > 1 else None
        return cls(float(sample.mean()), error)

    def __format__(self, spec: str) -> str:
        error = "" if self.error is None else f" ± {self.error:{spec or '.3f'}}"
        return f"{self.mean:z{spec or '.3f'}}{error}"

    def __repr__(self) -> str:
        return format(self)


class Result(ABC):
    """A dataclass that prints as tables in a terminal, and renders in a notebook."""

    def to_dict(self) -> dict[str, Any]:
        """Data that JSON can hold."""
        return dict(_plain(self))

    @abstractmethod
    def sections(self) -> Iterator[Section]: ...

    def figures(self) -> Figures:
        raise InputError(f"A {type(self).__name__} has nothing to plot. Print it instead.")

    def __repr__(self) -> str:
        return as_text(self.sections())

    def _repr_html_(self) -> str:
        return as_html(self.sections())


def at_best(sweep: dict[float, Estimate]) -> str:
    alpha = max(sweep, key=lambda at: sweep[at].mean)
    return f"{sweep[alpha]:.2f} at {alpha:.1f}"


def _plain(data: Any) -> Any:
    if isinstance(data, Preference):
        return data.to_dict()
    if is_dataclass(data):
        return {field.name: _plain(getattr(data, field.name)) for field in fields(data)}
    if isinstance(data, dict):
        return {str(key): _plain(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_plain(item) for item in data]
    return data
