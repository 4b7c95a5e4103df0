"""Which items go together, where the same items are picked again and again."""

import numpy as np
from scipy import sparse

from ddpref.columns.compiled import Floats, Ints
from ddpref.language import Feature
from ddpref.learning import cells
from ddpref.learning.choices import Choices
from ddpref.learning.examples import Examples
from ddpref.learning.parts import TOLERANCE, Part
from ddpref.learning.priors import PRIORS

MOST_AFFINITIES = 20  # of one item, on average
_FOLDS = 5
_COMMON = 300  # among this many items, never being picked together can say something
# Meetings that each pair is taken to have had by chance. The fit mixes the estimates that these
# give, and so settles how much a few meetings say.
_SMOOTHING = np.array([0.25, 2.0, 16.0])
_RIDGE = 50  # picks, below which an item's direct ties are shrunk by half or more
_ESTIMATES = len(_SMOOTHING) + 1


def affinities(examples: Examples, choices: Choices) -> list[Part]:
    """The log ratio of how often two items met to how often chance would have them meet.

    A choice sees only what other sets say, so the coefficients tell what that is worth for a new
    set.
    """
    if (name := examples.item) is None:
        return []
    labels = cells.labels(examples.table, name, "category")
    sets = examples.membership() @ labels.matrix
    rests = _rests(choices, examples.table.height) @ labels.matrix
    item = labels.codes()[choices.rows]
    folds = np.arange(len(examples)) % _FOLDS
    fold_of = np.concatenate([[folds[one.example]] * one.leaving for one in choices.rounds])
    columns = np.zeros((*item.shape, _ESTIMATES))
    for fold in np.unique(fold_of):
        own = np.flatnonzero(fold_of == fold)
        first, second, ratios = _ratios(sets[folds != fold])
        for c, ratio in enumerate(ratios.T):
            pairs = sparse.csr_array((ratio, (first, second)), (sets.shape[1],) * 2)
            means = rests[own] @ (pairs + pairs.T)
            means.sort_indices()  # or each look-up would scan its row
            at = np.arange(len(own)).repeat(item.shape[1]), item[own].ravel()
            columns[own, :, c] = means[at].reshape(len(own), -1)
    columns[item < 0] = 0

    def write(theta: Floats) -> Feature:
        first, second, ratios = _ratios(sets)
        values = ratios @ theta
        weight = float(abs(values).max(initial=TOLERANCE))
        listed: dict[str, dict[str, float]] = {}
        for at in np.lexsort((-values, first)):
            if abs(values[at]) > TOLERANCE:
                own = listed.setdefault(labels.names[first[at]], {})
                own[labels.names[second[at]]] = round(float(values[at] / weight), 3)
        return Feature(affinity=listed or None, weight=weight, alpha=1.0, kind="category")

    return [Part(name, columns, [(PRIORS.affinity, 1)] * _ESTIMATES, write)]


def _rests(choices: Choices, height: int) -> sparse.csr_array:
    """[choice, row]: the members that stay, with weights that take their mean."""
    stay = [np.delete(one.members, own) for one in choices.rounds for own in range(one.leaving)]
    sizes = np.array([len(rows) for rows in stay])
    entries = (
        np.repeat(1 / sizes.clip(1), sizes),
        np.concatenate(stay),
        np.append(0, sizes.cumsum()),
    )
    return sparse.csr_array(entries, (len(stay), height))


def _ratios(sets: sparse.csr_array) -> tuple[Ints, Ints, Floats]:
    """Each item's most telling pairs, once each, and their log ratios [pair, estimate]."""
    others = sets.sum(axis=1) - 1
    # A large set has many pairs, and says less about each.
    weights = others.mean() / others.clip(1)
    met = sets.T @ (sets * weights[:, None])
    totals = met.sum(axis=1) - met.diagonal()
    common = np.argsort(-totals, kind="stable")[:_COMMON]
    block, among = np.meshgrid(common, common), met[common][:, common].toarray()
    met = met + sparse.csr_array(
        (np.full(block[0].size, 1e-9), (block[0].ravel(), block[1].ravel())), met.shape
    )
    met = sparse.triu(met, 1, "coo")
    # Chance keeps each item's count of meetings, and no item meets itself.
    sociability = totals / max(totals.sum(), 1) ** 0.5
    for _ in range(10):
        sociability = np.sqrt(sociability * totals / (sociability.sum() - sociability + 1e-9))
    due = sociability[met.row] * sociability[met.col]
    telling = (met.data - due) ** 2 / (due + _SMOOTHING[1])
    kept = np.flatnonzero(telling > 1)  # off by more than a standard error
    kept = kept[_best_of_each(met.row[kept], met.col[kept], telling[kept])]
    ratios = np.log((met.data[kept, None] + _SMOOTHING) / (due[kept, None] + _SMOOTHING))
    place = np.full(len(totals), -1)
    place[common] = np.arange(len(common))
    direct = _direct(among, sociability[common]) * totals.sum() / max(others.mean(), 1) ** 2
    first, second = met.row[kept], met.col[kept]
    return first, second, np.column_stack([ratios, direct[place[first], place[second]]])


def _direct(met: Floats, sociability: Floats) -> Floats:
    """What is left of each pair's tie once the other items are held fixed, as in Steck's EASE.

    Ratios count the same news once for each item of a close-knit group. The last row and column
    are 0, and stand for all the rarer items.
    """
    covariance = met - np.outer(sociability, sociability) + np.diag(sociability**2 + _RIDGE)
    return np.pad(-np.linalg.inv(covariance), (0, 1))


def _best_of_each(first: Ints, second: Ints, scores: Floats) -> Ints:
    """The pairs that are among the best of either of their items."""
    order = np.argsort(-scores, kind="stable")
    ends = np.column_stack([first[order], second[order]]).ravel()
    by_item = np.argsort(ends, kind="stable")
    rank = np.arange(len(ends)) - ends[by_item].searchsorted(ends[by_item])
    return np.unique(order[by_item[rank < MOST_AFFINITIES] // 2])
