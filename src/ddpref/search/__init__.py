"""The search: a problem in, row positions out.

`posing` builds the problem, and `driver` answers it or says why no set can. `at_hand` runs one of
the `paper`'s methods, or the `local` search, on rows in memory. A `large` pool goes there a working
set at a time, and the `solver` steps in where rules are hard or everything is linear.
"""

from ddpref.search.driver import find
from ddpref.search.outcome import Outcome
from ddpref.search.posing import pose, prepared
from ddpref.search.problem import METHODS, Found, Method, Problem

__all__ = ["METHODS", "Found", "Method", "Outcome", "Problem", "find", "pose", "prepared"]
