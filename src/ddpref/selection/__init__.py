"""`select`, `split`, `score` and `rerank`, with their results and explanations as plain data."""

from ddpref.explanation import Explanation
from ddpref.objective import Score
from ddpref.selection.explanation import explain
from ddpref.selection.reranking import rerank
from ddpref.selection.result import Selection, StandIn
from ddpref.selection.splitting import Split, split
from ddpref.selection.verbs import score, select

__all__ = [
    "Explanation",
    "Score",
    "Selection",
    "Split",
    "StandIn",
    "explain",
    "rerank",
    "score",
    "select",
    "split",
]
