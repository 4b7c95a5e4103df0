"""Pick sets as a person would: state or learn a preference, then select."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ddpref.errors import Error, InfeasibleError, InputError, Remedy, UndecidedError
from ddpref.language import Preference, load

if TYPE_CHECKING:
    from ddpref.evaluation import evaluate
    from ddpref.learning import learn
    from ddpref.selection import Score, Selection, Split, explain, rerank, score, select, split
    from ddpref.sources import read

__version__ = "0.1.0"
__all__ = [
    "Error",
    "InfeasibleError",
    "InputError",
    "Preference",
    "Remedy",
    "Score",
    "Selection",
    "Split",
    "UndecidedError",
    "evaluate",
    "explain",
    "learn",
    "load",
    "read",
    "rerank",
    "score",
    "select",
    "split",
]

# Numba, Polars and SciPy take most of a second to import, so each waits until it is needed.
_HOMES = {"evaluate": "evaluation", "learn": "learning", "read": "sources"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'ddpref' has no attribute {name!r}")
    found = getattr(import_module(f"ddpref.{_HOMES.get(name, 'selection')}"), name)
    globals()[name] = found
    return found


def __dir__() -> list[str]:
    return __all__
