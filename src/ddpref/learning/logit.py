"""A conditional logit over rounds, whose penalties are set by the evidence."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ddpref.columns.compiled import Array, Floats, Ints

NU = 1.0
NU_FAMILY = 4.0
MIX = 0.2
ITER = 8


class Prior(NamedTuple):
    """Coefficients are normal about 0. Those of a group share a variance, which is learned."""

    group: Ints  # of each coefficient
    positive: Array  # which coefficients may not be negative
    family: Ints  # of each group: the variances of a family are drawn toward each other
    usual: Floats  # of each family: its variance before any example is seen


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

    def depth_only(self) -> "Design":
        return Design(self.items, self.swaps[..., :0], self.open)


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
    loss: float
    evidence: float  # the log marginal likelihood, by Laplace's approximation
    covariance: Floats


def fit(design: Design, prior: Prior, mix: float, steps: int, start=None) -> Fit:
    """Newton steps, each followed by MacKay's update of the variances."""
    parts = [(design, 1.0)]
    if mix and design.swaps.size:
        parts = [(design, 1 - mix), (design.depth_only(), mix)]
    size = len(prior.group)
    theta, variance = start or (np.zeros(size), prior.usual[prior.family])
    typical = prior.usual

    def evaluate(theta: Floats) -> tuple[list[Array], float]:
        found = [part.chances(theta) for part, _ in parts]
        loss = sum(share * own for (_, share), (_, own) in zip(parts, found, strict=True))
        return [chances for chances, _ in found], loss

    chances, loss = evaluate(theta)
    for step in range(steps):
        gradient, hessian = np.zeros(size), np.zeros((size, size))
        for (part, share), own in zip(parts, chances, strict=True):
            g, h = part.slopes(own)
            gradient[: len(g)] += share * g
            hessian[: len(g), : len(g)] += share * h
        for inner in range(3 if step else 1):
            if step and inner:
                variance, typical = _variances(prior, goal, variance, typical, covariance, free)
            precision = 1 / variance[prior.group]
            goal, free, covariance = _minimum(hessian, gradient, precision, theta, prior.positive)
        before = loss + precision @ theta**2 / 2
        for length in 0.5 ** np.arange(8):
            trial = theta + length * (goal - theta)
            chances, loss = evaluate(trial)
            if loss + precision @ trial**2 / 2 <= before + 1e-3:
                break
        theta = trial
    occam = np.linalg.slogdet(covariance[np.ix_(free, free)])[1] + np.log(precision[free]).sum()
    return Fit(theta, variance, loss, occam / 2 - loss - precision @ theta**2 / 2, covariance)


def _minimum(
    hessian: Floats, gradient: Floats, precision: Floats, theta: Floats, positive: Array
) -> tuple[Floats, Array, Floats]:
    """The penalised quadratic's least point, which coefficients are off their bound, and its spread."""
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
    return np.where(positive, goal.clip(0), goal), free, covariance


def _variances(prior, theta, variance, typical, covariance, free):
    settled = (1 - covariance.diagonal() / variance[prior.group]).clip(0)
    squares, count = (np.bincount(prior.group, own, len(variance)) for own in (theta**2, settled))
    variance = (squares + NU * typical[prior.family]) / (count + NU)
    say = count / (count + NU)
    logs, total = (
        np.bincount(prior.family, own, len(typical)) for own in (say * np.log(variance), say)
    )
    return variance, np.exp((logs + NU_FAMILY * np.log(prior.usual)) / (total + NU_FAMILY))
