"""Qualities and diversities fitted together, and what the fit says in the preference language."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ddpref.columns.compiled import Array, Floats
from ddpref.language import Feature, Kind
from ddpref.learning import logit, writing
from ddpref.learning.basis import Basis
from ddpref.learning.rounds import Rounds
from ddpref.learning.targets import Targets

# The variance of each family's coefficients before any example is seen, in squared log odds.
USUAL = {
    "trend": 0.1,
    "waves": 0.03,
    "step": 0.03,
    "labels": 0.2,
    "ratio": 0.3,
    "band": 0.1,
    "pair": 1.0,
    "diversity": 0.6,
}
_POSITIVE = ("ratio", "band", "pair", "diversity")
FAINT = 8.0  # log evidence below which a part may be chance
TOGETHER = 1.5  # such parts stay if their mean log evidence, times the strong parts, is more
STRONG = 20.0  # log evidence from which a part clearly matters; 1 an item does too
IDLE = 0.15  # a part with less signal than this changes nothing
TOLERANCE = 0.03  # in log odds: how far a written curve may lie from the fitted one

Key = tuple[str, str, int]  # a group: its feature, its family, and its number in the feature


class Caution(NamedTuple):
    mix: float  # the share of the loss that is depth's alone
    waves: float  # the trust in bends: a set's items come in clumps, which will not come again
    pooling: float


@dataclass(frozen=True)
class Model:
    rounds: Rounds
    bases: Sequence[Basis]
    targets: Sequence[Targets]
    caution: Caution
    fit: logit.Fit
    groups: dict[Key, tuple[Floats, float]]  # coefficients and variance

    @classmethod
    def blank(cls, rounds: Rounds, caution: Caution) -> "Model":
        start = logit.Fit(np.empty(0), np.empty(0), np.array(list(USUAL.values())))
        return cls(rounds, [], [], caution, start, {})

    def refitted(
        self,
        steps: int,
        bases: Sequence[Basis] | None = None,
        targets: Sequence[Targets] | None = None,
    ) -> "Model":
        """With other parts, if given. The fit starts from this one wherever the two overlap."""
        bases = self.bases if bases is None else bases
        targets = self.targets if targets is None else targets
        sizes = {
            (part.name, family, number): size
            for part in _parts(bases, targets)
            for number, (family, size) in enumerate(part.groups)
        }
        family = np.array([list(USUAL).index(key[1]) for key in sizes])
        group = np.repeat(np.arange(len(sizes)), list(sizes.values()))
        positive = np.array([key[1] in _POSITIVE for key in sizes])[group]
        trust = np.where(np.isin(list(USUAL), ("waves", "band")), self.caution.waves, 1.0)
        usual = np.array(list(USUAL.values()))
        prior = logit.Prior(group, positive, family, usual, trust, self.caution.pooling)
        start = logit.Fit(np.zeros(len(group)), self.fit.typical[family], self.fit.typical)
        for g, key in enumerate(sizes):
            if key in self.groups:
                theta, start.variance[g] = self.groups[key]
                own = np.flatnonzero(group == g)[: len(theta)]
                start.theta[own] = theta[: len(own)]
        fit = logit.fit(_design(self.rounds, bases, targets), prior, start, self.caution.mix, steps)
        groups = {key: (fit.theta[group == g], fit.variance[g]) for g, key in enumerate(sizes)}
        return replace(self, bases=bases, targets=targets, fit=fit, groups=groups)

    @property
    def chance(self) -> float:
        """The log loss of picking at random."""
        return float(np.log(self.rounds.open.sum(axis=2)).sum())

    def doubt(self) -> float:
        """The log evidence as a share of chance's: 0 if every item goes back for certain."""
        return -self.fit.evidence / max(self.chance, 1e-9)

    def may_be_noise(self) -> bool:
        """Each part finds a little evidence even in random picks, and more between sets."""
        by_luck = (len(self.bases) + len(self.targets)) * (0.5 if self.rounds.several else 0.22)
        little = self.fit.evidence + self.chance < 1 + by_luck
        return little and max(support for support, _ in self._supports()) < FAINT

    def _spans(self) -> Iterator[tuple[Basis | Targets, slice]]:
        start = 0
        for part in _parts(self.bases, self.targets):
            yield part, slice(start, start := start + part.columns.shape[-1])

    def _supports(self) -> Iterator[tuple[float, float]]:
        """For each part: its log Bayes factor, and the fall in the loss that it brings.

        The other parts stay as they are, or two that say the same would each seem needless.
        """
        designs = _design(self.rounds, self.bases, self.targets).mixed(self.caution.mix)
        prior = np.concatenate([np.full(len(t), variance) for t, variance in self.groups.values()])

        def loss(theta: Floats) -> float:
            fitted = sum(share * design.chances(theta)[1] for design, share in designs)
            return float(fitted + theta @ (theta / prior) / 2)

        least = loss(self.fit.theta)
        for part, own in self._spans():
            theta = self.fit.theta.copy()
            theta[own] = 0
            # A diversity meets each pair of a set twice, once as either item leaves.
            signal = (loss(theta) - least) / (2 if isinstance(part, Targets) else 1)
            occam = np.linalg.slogdet(self.fit.covariance[own, own] / prior[own])[1] / 2
            yield signal + float(occam), signal

    def pruned(self, *, sharp: bool, hard: bool) -> "Model":
        """Without the parts that could be chance.

        Many faint parts can add up to a real preference, so the faint ones go only if they are no
        better than chance together. The more parts clearly matter, the likelier that they do.
        In a `sharp` fit, any evidence is real. Where rules say all there is, it goes `hard`.
        """
        support, signal = np.array(list(self._supports())).T
        faint = support < min(FAINT, support.max() / 6)
        if hard:
            faint = signal < signal.max()
        elif sharp:
            faint = support < 0
        elif (
            support.max() < min(STRONG, self.rounds.chosen().sum())
            or not faint.any()
            or support[faint].mean() * (~faint).sum() > TOGETHER
        ):
            faint = signal < min(IDLE, signal.max() / 50)
        parts = _parts(self.bases, self.targets)
        kept = [part for part, drop in zip(parts, faint, strict=True) if not drop]
        if len(kept) in (0, len(parts)):
            return self
        bases = [part for part in kept if isinstance(part, Basis)]
        return self.refitted(2, bases, [part for part in kept if isinstance(part, Targets)])

    def features(self, kinds: dict[str, Kind]) -> dict[str, Feature]:
        """Each weight is in log odds: the quality's range plus the diversity's stake."""
        found: dict[str, Feature] = {}
        for part, span in self._spans():
            if not (part.columns @ (theta := self.fit.theta[span])).std() > 1e-4:
                continue
            if isinstance(part, Basis):
                merit, quality = part.write(theta, TOLERANCE)
                plain = part.feature or Feature(kind=kinds[part.name])
                found[part.name] = plain.replace(quality=quality, weight=merit, alpha=0.0)
            else:
                stake, wanted = part.write(theta)
                own = found.get(part.name, Feature(weight=0.0))
                weight = own.weight + stake
                found[part.name] = part.feature.replace(
                    quality=own.quality, diversity=wanted, weight=weight, alpha=stake / weight
                )
        return found


def tidied(features: dict[str, Feature]) -> dict[str, Feature]:
    """The heaviest first, at weight 1, and every number rounded."""
    top = max(feature.weight for feature in features.values())
    return {
        name: feature.replace(
            diversity=None if feature.diversity is None else round(feature.diversity, 3),
            weight=writing.rounded(feature.weight / top),
            alpha=round(1 - writing.rounded(1 - (feature.alpha or 0)), 6),
        )
        for name, feature in sorted(features.items(), key=lambda pair: -pair[1].weight)
    }


def _parts(bases: Sequence[Basis], targets: Sequence[Targets]) -> list[Basis | Targets]:
    return [*bases, *targets]


def _design(rounds: Rounds, bases: Sequence[Basis], targets: Sequence[Targets]) -> logit.Design:
    return logit.Design(
        _joined([basis.columns for basis in bases], rounds.rows.shape),
        _joined([one.columns for one in targets], rounds.open.shape),
        rounds.open,
    )


def _joined(columns: list[Array], shape: tuple[int, ...]) -> Array:
    return np.concatenate([np.empty((*shape, 0)), *columns], axis=-1, dtype=np.float32)
