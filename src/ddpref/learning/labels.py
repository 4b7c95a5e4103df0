"""The quality of a category, tags or words as a linear model: a score for each label."""

from collections.abc import Callable, Iterator

import numpy as np

from ddpref.columns.compiled import Floats, Ints
from ddpref.columns.rows import Ragged
from ddpref.columns.tags import per_row
from ddpref.language import Feature, Kind, Shape
from ddpref.learning import cells, writing
from ddpref.learning.basis import Basis, centred, log_ratio
from ddpref.learning.rounds import Rounds

FEW_LABELS = 16  # up to this many get a coefficient each
_MOST_VALUES = 200
_MOST_ALONE = 3
_STANDING = 0.3  # in log odds: the least that a label stands out by

# From some labels' picks, the picks due to them by chance, and the count of all picks.
Scoring = Callable[[Floats, Floats, float], Floats]


def of_labels(name: str, rounds: Rounds, *, several: bool) -> Basis | None:
    """Few labels get a coefficient each, and many share one. Tags that stand out share another."""
    labels, rows = cells.labels(rounds.examples.table, name), rounds.rows.ravel()
    present = np.flatnonzero(labels.counts(rows))
    if len(present) < 2:
        return None
    tally = _Tally(labels, rounds)
    count = tally.count  # a row's quality is the mean over its labels, so each counts for less
    parts: list[tuple[str, Floats, Floats]] = []  # family, [label, coefficient], and the columns
    if len(present) <= FEW_LABELS:
        each = count * np.equal.outer(np.arange(len(labels.names)), present)
        parts.append(("labels", each, np.column_stack([labels.means(rows, own) for own in each.T])))
    else:
        parts.append(tally.part(lambda picks, due, _: count**0.5 * log_ratio(picks, due)))
    if several:
        parts.append(tally.part(lambda *counts: count * tally.standing_out(*counts)))
    if not (parts := [part for part in parts if abs(part[1]).max() > 0.01]):
        return None
    effects = np.hstack([own for _, own, _ in parts])

    def write(theta: Floats, tolerance: float) -> tuple[float, Shape]:
        scores = effects @ theta
        telling = np.abs(scores) * np.sqrt(tally.picks + tally.due)
        top = np.argsort(-telling, kind="stable")[:_MOST_VALUES]
        low, merit = min(scores[top].min(), 0), float(np.ptp(np.append(scores[top], 0)))
        tolerance *= count * (1 if len(present) <= FEW_LABELS else 3) / merit
        names, ys = [labels.names[code] for code in top], (scores[top] - low) / merit
        return merit, writing.values(names, ys, -low / merit, tolerance, several=several)

    columns = np.hstack([own for *_, own in parts]).reshape(*rounds.rows.shape, -1)
    groups = [(family, own.shape[1]) for family, own, _ in parts]
    return Basis(name, centred(columns), groups, write)


def presences(name: str, rounds: Rounds) -> Iterator[Basis]:
    """Having a tag or word that stands out, among however many others, as a feature of its own:
    any of them, and then each of the first few, which add up for one who wants them together."""
    labels = cells.labels(rounds.examples.table, name)
    tally = _Tally(labels, rounds)
    scores = tally.standing_out(tally.picks, tally.due, tally.chosen.sum())
    order = np.argsort(-scores, kind="stable")[:_MOST_VALUES]
    top = order[scores[order] > _STANDING]

    def basis(codes: Ints, title: str) -> Basis:
        column = tally.part(tally.standing_out, best_of=codes)[2].clip(0)
        names, most = [labels.names[code] for code in codes], scores[codes[0]]
        shape = writing.values(names, scores[codes] / most, 0.0, 0.01, several=False)

        def write(theta: Floats, tolerance: float) -> tuple[float, Shape]:
            return float(theta[0] * most), Shape(all={name: shape})

        column = centred(column.reshape(*rounds.rows.shape, 1))
        return Basis(f"{name} with {title}", column, [("ratio", 1)], write, Feature())

    if len(top) > 1:
        yield basis(top, f"{labels.names[top[0]]} or others")
    for code in top[:_MOST_ALONE]:
        yield basis(code[None], labels.names[code])


def folded(features: dict[str, Feature], kinds: dict[str, Kind]) -> dict[str, Feature]:
    """One of the `presences` becomes its column's own quality, if the column has no other."""
    kept = dict(features)
    for key, feature in features.items():
        if isinstance(feature.quality, Shape) and len(feature.quality.all or ()) == 1:
            ((name, quality),) = (feature.quality.all or {}).items()
            own = kept.get(name, Feature(kind=kinds[name], weight=0.0))
            if own.quality is None:
                weight = own.weight + kept.pop(key).weight
                kept[name] = own.replace(quality=quality, weight=weight, alpha=own.weight / weight)
    return kept


class _Tally:
    """How often each label was picked, and how often chance would have picked it."""

    def __init__(self, labels: cells.Labels, rounds: Rounds) -> None:
        self.labels, self.rounds = labels, rounds
        self.chosen, self.expected = rounds.tallies()
        seen = np.flatnonzero(self.expected)
        self.picks = labels.counts(seen, self.chosen[seen])
        self.due = labels.counts(seen, self.expected[seen])
        sizes = labels.codes.sizes()[seen]
        self.count = max(sizes.sum() / max(np.count_nonzero(sizes), 1), 1)  # of labels in a cell

    def standing_out(self, picks: Floats, due: Floats, total: float) -> Floats:
        """The log odds ratio of each label, times the chance that it is why items were picked.

        A tag that all the examples share would otherwise drown among those that they have by
        chance. Before any pick is seen, a label is as likely to be the reason as it is common.
        """
        rest, rest_due = (total - picks).clip(0), (total - due).clip(0)
        sides = ((picks, due), (rest, rest_due))
        evidence = sum(seen * np.log((seen + 1e-9) / (usual + 0.05)) for seen, usual in sides)
        odds = np.exp(np.minimum(evidence - 1, 50)) * due / max(total * self.count, 1)
        return odds / (1 + odds) * (log_ratio(picks, due) - log_ratio(rest, rest_due))

    def part(self, scoring: Scoring, best_of: Ints | None = None) -> tuple[str, Floats, Floats]:
        """One coefficient on the mean score of a row's labels, or on its best among some.

        A round's scores come from other sets and other items, so the coefficient is what such
        scores are worth for new ones.
        """
        labels, rounds, total = self.labels, self.rounds, self.chosen.sum()
        column = np.empty(rounds.rows.shape)
        for r, (number, held) in enumerate(rounds.held_out()):
            rows, pool = rounds.rows[r], rounds.examples.sets[number].pool
            assert pool is not None
            owners, codes, shares = labels.of(rows)
            share = len(held) / len(pool)
            own_picks = (self.chosen[rows] - np.isin(rows, held))[owners]
            picks = self.picks[codes] - labels.counts(held)[codes] - own_picks
            in_pool = labels.counts(pool)[codes] if len(pool) < 2000 else 0
            due = self.due[codes] - in_pool * share - (self.expected[rows] - share)[owners]
            scores = scoring(picks, due.clip(0), total - len(held))
            sizes = np.bincount(owners, minlength=len(rows))
            scores *= shares if best_of is None else np.isin(codes, best_of)
            column[r] = per_row(Ragged.of(sizes, scores), greatest=best_of is not None)
        return "ratio", scoring(self.picks, self.due, total)[:, None], column.reshape(-1, 1)
