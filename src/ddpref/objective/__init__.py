"""V, the value of a set: a weighted mean of terms.

| In the paper                         | Here                                    |
|--------------------------------------|-----------------------------------------|
| 1, 7, 8: quality and depth-match     | `depth.Depth`                           |
| 2 to 5: skew, a feature's diversity  | `measures.skew`, and the other measures |
| 6: overall diversity                 | `score.Score.overall_diversity`         |
| 9: diversity-match                   | `diversity.Diversity`                   |
| 10: V                                | `value.Objective`                       |

`evaluator` computes V for a set with each candidate put in, and serves every search.
"""

from ddpref.objective.evaluator import trials
from ddpref.objective.score import Score, score_of
from ddpref.objective.term import Term
from ddpref.objective.value import Objective, terms_of

__all__ = ["Objective", "Score", "Term", "score_of", "terms_of", "trials"]
