"""The paper's learner, against its equations written out plainly."""

import numpy as np
import pytest
from scipy.stats import gaussian_kde, iqr

import ddpref
from ddpref.learning.kde import fit_weights


def quality(taste, name, values):
    return np.interp(values, *zip(*taste.features[name].quality.points, strict=True))


@pytest.mark.parametrize(("origin", "unit"), [(0, 1), (1e9, 1), (0, 1e-6)])
def test_quality_follows_equations_11_to_14(origin, unit):
    values = np.random.default_rng(0).gamma(2, 5, 60)
    taste = ddpref.learn([{"x": origin + own * unit} for own in np.split(values, 6)])
    deviation = values.std(ddof=1)
    width = 0.9 * 60**-0.2 * min(deviation, iqr(values) / 1.34)
    grid = np.linspace(-10, 60, 700)
    density = gaussian_kde(values, width / deviation)(grid)
    assert quality(taste, "x", origin + grid * unit) == pytest.approx(
        density / density.max(), abs=0.03
    )


@pytest.mark.parametrize("measure", ["distance", "spread", "skew"])
def test_diversity_is_the_mean_over_the_sets(measure):
    rng = np.random.default_rng(1)
    sets = [{"x": rng.random(8), "kind": rng.choice(list("abcd"), 8)} for _ in range(5)]
    taste = ddpref.learn(sets, measure=measure)
    for name, feature in taste.features.items():
        seen = [ddpref.score(taste, one).diversity[name] for one in sets]
        assert feature.diversity == pytest.approx(np.mean(seen), abs=1e-3)


def test_with_no_pull_the_weights_minimise_equation_16():
    values = np.random.default_rng(2).uniform(0.5, 1, (6, 3))
    shares = np.random.default_rng(3).dirichlet(np.full(3, 0.5), 50_000)
    weights = fit_weights(values, 0)
    least = ((1 - shares @ values.T) ** 2).sum(axis=1).min()
    assert ((1 - values @ weights / weights.sum()) ** 2).sum() <= least + 1e-6
    assert weights.min() < fit_weights(values, 1).min() < fit_weights(values, 100).min() <= 1


@pytest.mark.parametrize("values", [[7] * 10 + [1, 2, 30], [7] * 5, [7]])
def test_repeated_values_give_a_finite_peak(values):
    taste = ddpref.learn([{"x": values}], features=["x"])
    assert quality(taste, "x", 7) == pytest.approx(1, abs=0.015)  # the curve is rounded
    assert ddpref.select(taste, {"x": [-50, 7, 12, 90]}, 1).indices == [1]


@pytest.mark.parametrize("method", ["kde", "choice"])
def test_two_peaks_are_learned_and_the_gap_avoided(method):
    rng = np.random.default_rng(4)
    sets = [{"tempo": rng.normal([80, 160] * 5, 3)} for _ in range(4)]
    pool = {"tempo": np.concatenate([rng.normal(120, 10, 400), rng.uniform(60, 180, 200)])}
    picks = ddpref.select(ddpref.learn(sets, pool, method=method), pool, 10).rows["tempo"]
    assert (abs(picks - 120) > 28).all()
    assert 3 <= (picks > 120).sum() <= 7
