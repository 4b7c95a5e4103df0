"""`select`, `score` and `rerank`, with their results and explanations as plain data."""

from ddpref.selection.result import Selection, StandIn
from ddpref.selection.scores import Score
from ddpref.selection.verbs import rerank, score, select

__all__ = ["Score", "Selection", "StandIn", "rerank", "score", "select"]
