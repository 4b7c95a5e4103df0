"""A conditional logit over rounds, whose penalties are set by the evidence."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ddpref.columns.compiled import Array, Floats, Ints

# How many groups it takes to outweigh what is expected of their family's variance.
FAMILY_DOUBT = 4.0


class Prior(NamedTuple):
    """Coefficients are normal about 0. Those of a group share a variance, which is learned."""

    group: Ints  # of each coefficient
    positive: Array  # which coefficients may not be negative
    family: Ints  # of each group: the variances of a family are drawn toward each other
    usual: Floats  # of each family: its variance before any example is seen
    trust: Floats  # of each family: the share of its apparent variance that is taken as real
    pooling: float  # how many settled coefficients it takes for a group to differ from its family


@dataclass(frozen=True)
class Design:
    items: Array  # [round, row, coefficient]: what a row brings by itself
    swaps: Array  # [round, member, row, coefficient]: what it brings in that member's place
    open: Array  # [round, member, row]

    def chances(self, theta: Floats) -> tuple[Array, float]:
        """Each row's probability in each member's place, and the log loss."""
        split, theta = self.items.shape[2], theta.astype(self.items.dtype)
        utility = (self.items @ theta[:split])[:, None]
        if self.swaps.size:
            brought = self.swaps.reshape(self.open.size, -1) @ theta[split:]
            utility = utility + brought.reshape(self.open.shape)
        utility = np.where(self.open, utility, -np.inf)
        utility -= utility.max(axis=2, keepdims=True)
        odds = np.exp(np.maximum(utility, -30))  # smaller ones would be slow to multiply
        total = odds.sum(axis=2)
        loss = np.log(total) - np.diagonal(utility, axis1=1, axis2=2)
        return odds / total[..., None], float(loss.sum(dtype=float))

    def slopes(self, chances: Array) -> tuple[Floats, Floats]:
        """The loss's gradient and Hessian."""
        own, split = np.arange(chances.shape[1]), self.items.shape[2]
        means = np.dstack([chances @ self.items, (chances[:, :, None] @ self.swaps)[:, :, 0]])
        actual = np.dstack([self.items[:, own], self.swaps[:, own, own]])
        hessian = -_gram(means, np.ones(means.shape[:2], means.dtype))
        hessian[:split, :split] += _gram(self.items, chances.sum(axis=1))
        if self.swaps.size:
            hessian[split:, split:] += _gram(self.swaps, chances)
            by_row = chances.transpose(0, 2, 1)[:, :, None] @ self.swaps.transpose(0, 2, 1, 3)
            cross = np.tensordot(self.items, by_row[:, :, 0], ((0, 1), (0, 1)))
            hessian[:split, split:] += cross
            hessian[split:, :split] += cross.T
        return (means - actual).sum(axis=(0, 1), dtype=float), hessian

    def mixed(self, mix: float) -> list[tuple["Design", float]]:
        """Given the rest of a set, its diversity explains much. A search has no such head start, so
        a share `mix` of the loss is that of depth alone."""
        if not (mix and self.swaps.size):
            return [(self, 1.0)]
        return [(self, 1 - mix), (Design(self.items, self.swaps[..., :0], self.open), mix)]


def _gram(values: Array, weights: Array) -> Floats:
    """Σ weight·x·xᵀ. Rows with next to no weight are skipped: for a sharp fit, most are."""
    flat, weights = values.reshape(weights.size, values.shape[-1]), weights.ravel()
    if (live := weights > 1e-8).mean() < 0.5:
        flat, weights = flat[live], weights[live]
    scaled = flat * np.sqrt(weights)[:, None]
    return (scaled.T @ scaled).astype(float)  # type: ignore[no-any-return]


class Fit(NamedTuple):
    theta: Floats
    variance: Floats  # of each group
    typical: Floats  # the variance of each family
    evidence: float = -np.inf  # the log marginal likelihood, by Laplace's approximation
    chances: Array = np.empty(0)
    covariance: Floats = np.empty(0)


def fit(design: Design, prior: Prior, start: Fit, mix: float, steps: int) -> Fit:
    """Newton steps, between which the variances take MacKay's update."""
    parts = design.mixed(mix)
    shares = np.array([share for _, share in parts])
    theta, variance, typical = start[:3]

    def evaluate(theta: Floats) -> tuple[list[Array], Floats]:
        found = [part.chances(theta) for part, _ in parts]
        return [chances for chances, _ in found], np.array([loss for _, loss in found])

    chances, losses = evaluate(theta)
    for _ in range(steps):
        gradient, hessian = np.zeros(len(theta)), np.zeros((len(theta), len(theta)))
        for (part, share), own in zip(parts, chances, strict=True):
            slope, bend = part.slopes(own)
            gradient[: len(slope)] += share * slope
            hessian[: len(slope), : len(slope)] += share * bend
        precision = 1 / variance[prior.group]
        goal, covariance = _minimum(hessian, gradient, precision, theta, prior.positive)
        variance, typical = _variances(prior, goal, covariance.diagonal() * precision, typical)
        precision = 1 / variance[prior.group]
        goal, covariance = _minimum(hessian, gradient, precision, theta, prior.positive)
        before, origin = shares @ losses + precision @ theta**2 / 2, theta
        for length in 0.5 ** np.arange(10):
            theta = origin + length * (goal - origin)
            chances, losses = evaluate(theta)
            if (after := shares @ losses + precision @ theta**2 / 2) <= before + 1e-3:
                break
    occam = np.linalg.slogdet(covariance * precision)[1] / 2
    mixed = sum(share * own for share, own in zip(shares, chances, strict=True))
    return Fit(theta, variance, typical, occam - after, np.asarray(mixed), covariance)


def _minimum(
    hessian: Floats, gradient: Floats, precision: Floats, theta: Floats, positive: Array
) -> tuple[Floats, Floats]:
    """The penalised quadratic's least point within the bounds, and its covariance."""
    curvature, pull = hessian + np.diag(precision), hessian @ theta - gradient
    free = ~positive | (theta > 0) | (gradient < 0)
    goal = np.zeros(len(theta))
    for turn in range(20):
        goal[:] = 0
        goal[free] = np.linalg.solve(curvature[np.ix_(free, free)], pull[free])
        below = positive & (goal < 0)
        wanted = ~free & (pull - curvature @ goal > 1e-9) & (turn < 6)
        if not (below.any() or wanted.any()):
            break
        free = (free & ~below) | wanted
    covariance = np.diag(1 / precision)
    covariance[np.ix_(free, free)] = np.linalg.inv(curvature[np.ix_(free, free)])
    return np.where(positive, goal.clip(0), goal), covariance


def _variances(
    prior: Prior, theta: Floats, unsettled: Floats, typical: Floats
) -> tuple[Floats, Floats]:
    """`unsettled` is the share of each coefficient's prior variance that the data leave."""
    settled, groups = (1 - unsettled).clip(0), len(prior.family)
    squares, count = (np.bincount(prior.group, own, groups) for own in (theta**2, settled))
    trusted = squares * prior.trust[prior.family]
    variance = (trusted + prior.pooling * typical[prior.family]) / (count + prior.pooling)
    say = count / (count + prior.pooling)
    logs = np.bincount(prior.family, say * np.log(variance), len(typical))
    total = np.bincount(prior.family, say, len(typical))
    return variance, np.exp((logs + FAMILY_DOUBT * np.log(prior.usual)) / (total + FAMILY_DOUBT))
