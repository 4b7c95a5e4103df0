"""The search: chunks of a pool in, row positions out."""

from ddpref.search.find import find
from ddpref.search.goal import Goal
from ddpref.search.solve import METHODS, Found, Method, Request
from ddpref.search.working import survey

__all__ = ["METHODS", "Found", "Goal", "Method", "Request", "find", "survey"]
