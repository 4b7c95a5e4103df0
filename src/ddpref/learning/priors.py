"""What the choice learner expects before it has seen an example: all its priors, in one record."""

from typing import NamedTuple


class Prior(NamedTuple):
    """Coefficients are normal about 0, in log odds. The evidence then moves each deviation."""

    deviation: float
    firmness: float  # how many well-determined coefficients it takes to outweigh `deviation`
    positive: bool = False  # whether the coefficients are held at 0 or above


class Priors(NamedTuple):
    # Qualities
    trend: Prior = Prior(0.25, 6)
    waves: Prior = Prior(0.1, 20)
    band: Prior = Prior(1.0, 2, positive=True)
    step: Prior = Prior(0.12, 1)
    label: Prior = Prior(0.5, 6)  # for each root of a label's surprisal: rare ones say more
    word: Prior = Prior(0.1, 12)  # the same for the words of a text
    item: Prior = Prior(0.4, 6)  # and for an item's own worth
    direction: Prior = Prior(1.0, 6)
    pair: Prior = Prior(2.0, 1, positive=True)
    # How the items of a set go together
    diversity: Prior = Prior(1.2, 4, positive=True)
    affinity: Prior = Prior(2.0, 2, positive=True)


PRIORS = Priors()
