"""The fit, against finite differences and a general optimiser."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize

from ddpref.learning import logit
from ddpref.learning.priors import Prior

IN_SET, DENSE, LABELS = 3, 4, 6
SIZE = IN_SET + DENSE + LABELS
FIXED = 1e12  # a firmness that the evidence cannot move


def design_of(rng, truth=None, choices=40):
    """With `truth`, each choice is drawn from the model with those coefficients."""
    rows, in_set = rng.integers(25, size=(choices, 7)), rng.normal(size=(choices, 7, IN_SET))
    offset = rng.normal(size=rows.shape)
    offset[::3, -1] = -np.inf
    labels = sparse.csr_array(1.0 * (rng.random((25, LABELS)) < 0.3))
    weight = rng.uniform(0.5, 2, choices) if truth is None else np.ones(choices)
    design = logit.Design(rows, offset, weight, in_set, rng.normal(size=(25, DENSE)), labels)
    for c, chances in enumerate(() if truth is None else design.loss(truth)[1]):
        taken = rng.choice(7, p=chances)
        for array in (rows, offset, in_set):
            array[c, [0, taken]] = array[c, [taken, 0]]
    return design


def differences(function, at):
    return np.array([(function(at + h) - function(at - h)) / 2e-6 for h in 1e-6 * np.eye(len(at))])


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_and_hessian_are_those_of_the_loss(seed):
    rng = np.random.default_rng(seed)
    design, theta = design_of(rng), rng.normal(size=SIZE)

    def gradient(at):
        return design.gradient(design.loss(at)[1])

    def close(expected):
        return pytest.approx(expected, abs=1e-5)

    assert gradient(theta) == close(differences(lambda at: design.loss(at)[0], theta))
    expected, hessian = differences(gradient, theta), logit.Hessian(design, design.loss(theta)[1])
    assert np.array([hessian.times(unit) for unit in np.eye(SIZE)]) == close(expected)
    assert hessian.dense_block() == close(expected[:-LABELS, :-LABELS])
    assert hessian.label_diagonal() == close(expected.diagonal()[-LABELS:])


@pytest.mark.parametrize("seed", range(5))
def test_the_fit_is_the_least_point_within_the_bounds(seed):
    design = design_of(np.random.default_rng(seed))
    groups = [(Prior(1.0, FIXED, positive=True), IN_SET), (Prior(1.0, FIXED), DENSE + LABELS)]
    bounds = [(0, None)] * IN_SET + [(None, None)] * (DENSE + LABELS)
    best = minimize(lambda at: design.loss(at)[0] + at @ at / 2, np.zeros(SIZE), bounds=bounds)
    assert logit.fit(design, groups)[0] == pytest.approx(best.x, abs=0.02)


def test_the_evidence_frees_what_matters_and_shrinks_what_does_not():
    truth = np.repeat([3.0, 0, 0], [IN_SET, DENSE, LABELS])
    design = design_of(np.random.default_rng(0), truth, 300)
    errors = []
    for firmness in (1, FIXED):
        groups = [(Prior(0.3, firmness), size) for size in (IN_SET, DENSE, LABELS)]
        errors.append(np.linalg.norm(logit.fit(design, groups)[0] - truth))
    assert errors[0] < errors[1] / 2
