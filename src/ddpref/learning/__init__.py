"""Examples in, Preference out."""

from ddpref.learning.examples import Example, Examples, example_rows, gather
from ddpref.learning.histories import read_sets
from ddpref.learning.like import like_examples
from ddpref.learning.verb import METHODS, Method, learn

__all__ = [
    "METHODS",
    "Example",
    "Examples",
    "Method",
    "example_rows",
    "gather",
    "learn",
    "like_examples",
    "read_sets",
]
