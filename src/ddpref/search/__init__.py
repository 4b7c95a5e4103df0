"""The search: a problem in, row positions out.

`posing` builds the problem, and `driver` answers it or says why no set can. A small pool goes whole
to `at_hand`, which runs one of the `paper`'s methods or the `local_search`. A large one goes there
a `working_set` at a time.
"""

from ddpref.search.driver import find
from ddpref.search.outcome import Outcome
from ddpref.search.posing import pose, prepared
from ddpref.search.problem import METHODS, Found, Method, Problem

__all__ = ["METHODS", "Found", "Method", "Outcome", "Problem", "find", "pose", "prepared"]
