"""How good a preference is: metrics, cross-validated reports, and the paper's experiments."""

from ddpref.evaluation.blocks_report import BlocksReport, blocks_experiment
from ddpref.evaluation.metrics import (
    Precision,
    Retrieval,
    Similarity,
    functional_similarity,
    overlap,
    preference_precision,
    retrieval_similarity,
    similarity_matrix,
)
from ddpref.evaluation.playlists_report import PlaylistsReport, playlists_experiment
from ddpref.evaluation.report import Evaluation, HeldOut
from ddpref.evaluation.results import Estimate
from ddpref.evaluation.validation import evaluate

__all__ = [
    "BlocksReport",
    "Estimate",
    "Evaluation",
    "HeldOut",
    "PlaylistsReport",
    "Precision",
    "Retrieval",
    "Similarity",
    "blocks_experiment",
    "evaluate",
    "functional_similarity",
    "overlap",
    "playlists_experiment",
    "preference_precision",
    "retrieval_similarity",
    "similarity_matrix",
]
