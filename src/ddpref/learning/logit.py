"""A conditional logit with normal priors, whose variances are set by the evidence.

Each choice is among some rows of a table, and the first of them is the one that was taken. A
row's utility is linear in what it brings by itself and in what it brings to the rest of its set.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.learning.priors import Prior

_MOST_STEPS = 25
_SETTLED = 0.1  # the fall in the log loss, for each hundred choices, at which a fit stops

_WIDEST = 30.0  # of a prior: the evidence of a picker who never errs would widen it without end
_PACE = 0.7
_FAMILY_FIRMNESS = 4.0  # how many groups it takes to change what is expected of their family


@dataclass(frozen=True)
class Design:
    """The coefficients are those of `in_set`, then `dense`, then `labels`."""

    rows: Ints  # [choice, candidate]
    offset: Floats  # [choice, candidate]: a known utility; -inf where there is no candidate
    weight: Floats  # [choice]
    in_set: Floats  # [choice, candidate, coefficient]
    dense: Floats  # [row, coefficient]
    labels: sparse.csr_array  # [row, coefficient], which may be too many for a dense Hessian

    def by_row(self, theta: Floats) -> Floats:
        _, dense, labels = self._split(theta)
        return self.dense @ dense + self.labels @ labels  # type: ignore[no-any-return]

    def loss(self, theta: Floats) -> tuple[float, Floats]:
        """The log loss, and each candidate's probability."""
        utility = self.offset + self.by_row(theta)[self.rows] + self.in_set @ self._split(theta)[0]
        utility -= utility.max(axis=1, keepdims=True)
        odds = np.exp(utility.clip(-50)) * (utility > -50)  # tiny numbers are slow to multiply
        total = odds.sum(axis=1)
        return float(self.weight @ (np.log(total) - utility[:, 0])), odds / total[:, None]

    def gradient(self, chances: Floats) -> Floats:
        excess = chances * self.weight[:, None]
        excess[:, 0] -= self.weight
        return np.append(np.tensordot(excess, self.in_set), self.gathered(self.per_row(excess)))

    def per_row(self, values: Floats) -> Floats:
        """The sum of `values` [choice, candidate] for each row of the table."""
        return np.asarray(np.bincount(self.rows.ravel(), values.ravel(), len(self.dense)), float)

    def gathered(self, by_row: Floats) -> Floats:
        """The transpose of `by_row`, for the coefficients that it uses."""
        return np.concatenate([self.dense.T @ by_row, self.labels.T @ by_row])

    def scatter(self, values: Floats) -> sparse.csr_array:
        """`values` [choice, candidate] as a matrix [choice, row]."""
        starts = np.arange(0, values.size + 1, values.shape[1])
        shape = len(values), len(self.dense)
        return sparse.csr_array((values.ravel(), self.rows.ravel(), starts), shape)

    def _split(self, theta: Floats) -> list[Floats]:
        return np.split(theta, np.cumsum([self.in_set.shape[2], self.dense.shape[1]]))


class Hessian:
    """The loss's second derivatives: as a product, and in full for all but the labels."""

    def __init__(self, design: Design, chances: Floats) -> None:
        self.design, weight = design, design.weight[:, None]
        self.chances = design.scatter(chances)
        self.due = design.per_row(chances * weight)
        away = design.in_set - chances[:, None] @ design.in_set
        away = away.reshape(chances.size, -1)
        weighted = away * (chances * weight).reshape(-1, 1)
        self.in_set = weighted.T @ away
        # [row, coefficient]: how a row's quality and each coefficient of `in_set` trade off.
        cells = np.arange(chances.size + 1)
        owners = (np.ones(chances.size), design.rows.ravel(), cells)
        self.cross = sparse.csc_array(owners, (len(self.due), chances.size)) @ weighted

    def times(self, vector: Floats) -> Floats:
        in_set, by_row = vector[: len(self.in_set)], self.design.by_row(vector)
        means = self.design.weight * (self.chances @ by_row)
        pulled = self.due * by_row - self.chances.T @ means + self.cross @ in_set
        return np.append(self.in_set @ in_set + by_row @ self.cross, self.design.gathered(pulled))

    def dense_block(self) -> Floats:
        design = self.design
        rows = design.dense * np.sqrt(self.due)[:, None]
        means = (self.chances @ design.dense) * np.sqrt(design.weight)[:, None]
        cross = design.dense.T @ self.cross
        return np.block([[self.in_set, cross.T], [cross, rows.T @ rows - means.T @ means]])

    def label_diagonal(self) -> Floats:
        labels, weight = self.design.labels, self.design.weight
        diagonal = labels.power(2).T @ self.due - (self.chances @ labels).power(2).T @ weight
        return np.asarray(diagonal).clip(0)


def fit(design: Design, groups: Sequence[tuple[Prior, int]]) -> tuple[Floats, Floats]:
    """The coefficients, and each candidate's probability.

    Newton's method, with MacKay's update of the variances between its steps. `groups` has the
    prior and the size of each run of coefficients that share a variance.
    """
    priors, sizes = zip(*groups, strict=True)
    positive = np.repeat([prior.positive for prior in priors], sizes)
    evidence = _Evidence(priors, sizes)
    theta, variance = np.zeros(len(positive)), evidence.usual()
    point = _Point(theta, *design.loss(theta))
    for _ in range(_MOST_STEPS):
        hessian, gradient = Hessian(design, point.chances), design.gradient(point.chances)
        goal, posterior = _Quadratic(hessian, gradient, point.theta, positive).minimum(variance)
        point, fall = _descended(design, point, goal, variance)
        variance = evidence.variances(point.theta, posterior, variance)
        if fall < _SETTLED * max(design.weight.sum() / 100, 1):
            break
    return point.theta, point.chances


def promise(design: Design, deviation: Floats) -> float:
    """The log Bayes factor of a design with no labels against its offset alone, from one step."""
    variance, zeros = deviation**2, np.zeros(len(deviation))
    start = _Point(zeros, *design.loss(zeros))
    curvature = Hessian(design, start.chances).dense_block() + np.diag(1 / variance)
    goal = np.asarray(np.linalg.solve(curvature, -design.gradient(start.chances)), float)
    occam = float(np.linalg.slogdet(curvature * variance)[1]) / 2
    return _descended(design, start, goal, variance)[1] - occam


class _Point(NamedTuple):
    theta: Floats
    loss: float
    chances: Floats

    def penalised(self, variance: Floats) -> float:
        return float(self.loss + self.theta @ (self.theta / variance) / 2)


def _descended(
    design: Design, start: _Point, goal: Floats, variance: Floats
) -> tuple[_Point, float]:
    """A point on the way to `goal`, and by how much the penalised loss is lower there."""
    for length in 0.5 ** np.arange(20):
        theta = start.theta + length * (goal - start.theta)
        point = _Point(theta, *design.loss(theta))
        if (fall := start.penalised(variance) - point.penalised(variance)) >= 0:
            return point, fall
    return start, 0.0


class _Quadratic:
    """The loss to second order about `theta`."""

    def __init__(self, hessian: Hessian, gradient: Floats, theta: Floats, positive: Array) -> None:
        self.hessian, self.positive, self.theta = hessian, positive, theta
        self.block, self.diagonal = hessian.dense_block(), hessian.label_diagonal()
        self.gradient, self.pull = gradient, hessian.times(theta) - gradient

    def minimum(self, variance: Floats) -> tuple[Floats, Floats]:
        """The least point under the prior and within the bounds, and each posterior variance."""
        count, goal = len(self.block), self.theta
        free = ~self.positive | (goal > 0) | (self.gradient < 0)
        while True:
            inner = np.ix_(free[:count], free[:count])
            covariance = np.zeros(self.block.shape)
            covariance[inner] = np.linalg.inv((self.block + np.diag(1 / variance[:count]))[inner])
            diagonal = 1 / (self.diagonal + 1 / variance[count:])
            goal = self._solve(variance, free, covariance, diagonal, goal * free)
            if not (below := self.positive & (goal < 0)).any():
                return goal, np.where(free, np.append(covariance.diagonal(), diagonal), variance)
            free &= ~below

    def _solve(
        self, variance: Floats, free: Array, covariance: Floats, diagonal: Floats, start: Floats
    ) -> Floats:
        """Conjugate gradients. The dense block's inverse leaves only the labels to iterate on."""
        shape, count = (len(free), len(free)), len(covariance)
        product = LinearOperator(
            shape, lambda v: free * (self.hessian.times(v) + v / variance), dtype=float
        )
        inverse = LinearOperator(
            shape, lambda v: np.append(covariance @ v[:count], diagonal * v[count:]), dtype=float
        )
        residual = free * self.pull - product @ start
        return start + cg(product, residual, rtol=0.1, maxiter=30, M=inverse)[0]


class _Evidence:
    """The variances under which the choices are likeliest.

    Each group's is drawn toward its family's, which is all the groups with the same prior. So one
    feature may matter far more than the rest, and a picker may be more predictable than most.
    """

    def __init__(self, priors: Sequence[Prior], sizes: Sequence[int]) -> None:
        families = list({id(prior): prior for prior in priors}.values())
        self.family = np.array([[id(f) for f in families].index(id(prior)) for prior in priors])
        self.group = np.repeat(np.arange(len(sizes)), sizes)
        self.firmness = np.array([prior.firmness for prior in priors])
        self.expected = np.array([prior.deviation**2 for prior in families])
        self.typical = self.expected

    def usual(self) -> Floats:
        return np.asarray(self.expected[self.family[self.group]])

    def variances(self, theta: Floats, posterior: Floats, prior: Floats) -> Floats:
        determined = np.bincount(self.group, (1 - posterior / prior).clip(0))
        squares = np.bincount(self.group, theta**2)
        own = (squares + self.firmness * self.typical[self.family]) / (determined + self.firmness)
        say = determined / (determined + self.firmness)
        logs = np.bincount(self.family, say * np.log(own / self.expected[self.family]))
        self.typical = self.expected * np.exp(
            logs / (np.bincount(self.family, say) + _FAMILY_FIRMNESS)
        )
        # Only part of the way: columns that say the same would pass the credit back and forth.
        return np.asarray(own[self.group].clip(max=_WIDEST**2) ** _PACE * prior ** (1 - _PACE))
