import json

import numpy as np
import pytest

import ddpref
from ddpref import evaluation
from ddpref.evaluation.blocks import TASKS, random_pool
from ddpref.evaluation.metrics import values_of

LINE = {"x": np.arange(11.0), "y": np.array([3.0, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5])}


def depth(name, low, high):
    return {"alpha": 0, "features": {name: {"quality": {"points": [[0, low], [10, high]]}}}}


UP, DOWN, OTHER = depth("x", 0, 1), depth("x", 1, 0), depth("y", 0, 1)


def test_overlap_is_a_share_of_the_chosen():
    assert evaluation.overlap([1, 2, 3], np.array([3, 4, 1, 9])) == 0.5
    assert evaluation.overlap([], ["a"]) == 0
    with pytest.raises(ddpref.InputError, match="none"):
        evaluation.overlap([1], [])


def test_many_sets_are_valued_as_each_would_be_alone():
    rng = np.random.default_rng(0)
    pool = random_pool(rng, 3000)
    pool["size"][::7] = np.nan
    wish = {"per": "color", "max": 2, "weight": 1}
    taste = {"features": {"size": {"quality": "high", "diversity": 0.7}}, "rules": [wish]}
    sets = [rng.choice(3000, k, replace=False) for k in (1, 2, 10, 10, 40)]
    expected = [ddpref.score(taste, pool, rows).value for rows in sets]
    assert values_of(taste, ddpref.read(pool), sets) == pytest.approx(expected)


def test_retrieval_similarity_by_hand():
    found = evaluation.retrieval_similarity(UP, OTHER, LINE, 2)  # rows 9 and 10; 5 and 7
    assert (found.by_true["true"], found.by_true["learned"]) == pytest.approx((0.95, 0.6))
    assert found.by_true["random"] == pytest.approx(0.5, abs=0.08)
    assert (found.by_learned["true"], found.by_learned["learned"]) == pytest.approx((0.4, 0.75))
    assert (found.lost, found.overlap) == pytest.approx((0.35, 0))


def test_similarity_of_linear_qualities_is_the_correlation_of_their_columns():
    expected = np.corrcoef(LINE["x"], LINE["y"])[0, 1]
    assert evaluation.functional_similarity(UP, OTHER, LINE, 3) == pytest.approx(expected, abs=0.07)
    assert evaluation.functional_similarity(UP, DOWN, LINE, 3, sets=20) == pytest.approx(-1)


def test_a_preference_that_values_all_sets_alike_is_like_no_other():
    assert evaluation.functional_similarity(UP, depth("x", 0.3, 0.3), LINE, 3, sets=20) == 0


def test_the_matrix_pairs_preferences_trial_by_trial():
    named = {"a": [UP, DOWN], "b": [UP, DOWN], "fixed": UP}
    cells = evaluation.similarity_matrix(named, LINE, 3, sets=20).cells
    assert (cells["a"]["b"].mean, cells["a"]["b"].error) == pytest.approx((1, 0))
    assert (cells["a"]["fixed"].mean, cells["a"]["fixed"].error) == pytest.approx((0, 1))
    assert cells["fixed"]["a"] == cells["a"]["fixed"]


def test_precision_falls_in_a_line_to_the_mean_of_the_rest():
    middle = {"alpha": 0, "features": {"x": {"quality": {"between": [3, 6]}}}}
    values = evaluation.preference_precision(middle, LINE, 4, trials=20).values
    assert [value.mean for value in values] == pytest.approx([1, 0.75, 0.5, 0.25, 0])


def test_precision_stops_where_the_pool_runs_out():
    assert len(evaluation.preference_precision(UP, LINE, 9, trials=2).values) == 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: evaluation.similarity_matrix({"a": UP}, LINE, 2), "two or more"),
        (lambda: evaluation.similarity_matrix({"a": [UP] * 2, "b": [UP] * 3}, LINE, 2), "trial"),
        (lambda: evaluation.functional_similarity(UP, UP, LINE, 11), "only 11 rows"),
        (lambda: evaluation.functional_similarity(UP, UP, LINE, 2, sets=1), "sets must be"),
        (lambda: evaluation.preference_precision(UP, LINE, 0), "k must be"),
        (lambda: evaluation.retrieval_similarity(UP, TASKS["child"], LINE, 2), "no column 'size'"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ddpref.InputError, match=message):
        call()


def test_results_are_plain_data_and_readable():
    results = [
        (evaluation.retrieval_similarity(UP, OTHER, LINE, 2), "0.3500"),
        (evaluation.preference_precision(UP, LINE, 2, trials=1), "0.950"),
        (evaluation.similarity_matrix({"a": UP, "b": DOWN}, LINE, 2, sets=9), "-1.00"),
    ]
    for result, figure in results:
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()
        assert figure in str(result)
        assert figure in result._repr_html_()


def test_names_stay_text():
    named = {"<b>bold</b>": UP, "\x1b[31m": DOWN}
    result = evaluation.similarity_matrix(named, LINE, 2, sets=9)
    assert "&lt;b&gt;bold" in result._repr_html_()
    assert "<b>" not in result._repr_html_()
    assert "\x1b" not in str(result)
