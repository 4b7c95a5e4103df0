"""Picking again and again from one catalogue: an item's own worth, and what goes with it."""

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import ddpref
from ddpref.learning import choices
from ddpref.learning.affinities import MOST_AFFINITIES, _ratios

STAPLES = ["milk", "bread", "eggs"]
RECIPES = [
    ["flour", "baking powder", "sugar"],
    ["pasta", "tomatoes", "basil"],
    ["gin", "tonic", "lime"],
]
OTHERS = [f"thing {n}" for n in range(60)]
SHOP = {"id": [*STAPLES, *np.ravel(RECIPES), *OTHERS]}


def baskets(count, seed=0):
    rng = np.random.default_rng(seed)
    return [
        [
            *(item for item in STAPLES if rng.random() < 0.55),
            *(item for recipe in RECIPES if rng.random() < 0.15 for item in recipe),
            *rng.choice(OTHERS, 2, replace=False),
        ]
        for _ in range(count)
    ]


@pytest.fixture(scope="module")
def shopper():
    return ddpref.learn(baskets(400), SHOP)


def picked(taste, k, include=(), pool=SHOP):
    return set(ddpref.select(taste, pool, k, include=list(include)).rows["id"]) - set(include)


def test_with_nothing_given_the_usual_items_come_first_and_not_a_recipe(shopper):
    assert picked(shopper, 3) == set(STAPLES)


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_basket_is_completed_by_what_goes_with_it(shopper, recipe):
    assert picked(shopper, 3, recipe[:2]) == {recipe[2]}
    assert picked(shopper, 3, recipe[:1]) == set(recipe[1:])


def test_the_file_stays_readable_and_gives_the_same_preference(shopper, tmp_path):
    affinity = shopper.features["id"].affinity
    assert sum(map(len, affinity.values())) <= MOST_AFFINITIES * len(SHOP["id"])
    shopper.save(tmp_path / "taste.toml")
    assert ddpref.load(tmp_path / "taste.toml") == shopper


def test_of_two_rival_brands_one_is_picked():
    rng = np.random.default_rng(0)
    sets = [
        [rng.choice(["cola", "pop"]), *rng.choice(OTHERS[:8], 2, replace=False)] for _ in range(300)
    ]
    pool = {"id": ["cola", "pop", *OTHERS[:8]]}
    assert "pop" not in picked(ddpref.learn(sets, pool), 3, ["cola"], pool)


def test_meetings_by_chance_give_next_to_no_affinity():
    rng = np.random.default_rng(0)
    odds = 1 / np.arange(1, 61)
    sets = [rng.choice(OTHERS, 5, replace=False, p=odds / odds.sum()) for _ in range(200)]
    taste = ddpref.learn(sets, SHOP)
    assert all(OTHERS[0] in picked(taste, 3, [item]) for item in OTHERS[30:40])
    assert taste.features["id"].alpha < 0.1


def test_every_set_counts_though_few_are_studied(monkeypatch):
    monkeypatch.setattr(choices, "_CHOICES", 100)
    rng = np.random.default_rng(0)
    odds = 0.7 ** np.arange(10)
    sets = [[item] for item in rng.choice(OTHERS[:10], 5000, p=odds / odds.sum())]
    worth = ddpref.learn(sets, {"id": OTHERS[:10]}).features["id"].quality
    found = [worth.values.get(item, worth.otherwise) for item in OTHERS[:10]]
    assert found == pytest.approx(np.linspace(1, 0, 10), abs=0.08)


def test_an_item_that_joins_later_is_found_by_its_features():
    rng = np.random.default_rng(0)
    pool = pl.DataFrame({"id": range(120), "aisle": list("abcdef") * 20, "price": rng.random(120)})
    old, new = pool[:90], pool[90:]
    sets = [rng.choice(15, 4, replace=False) * 6 + rng.integers(6) for _ in range(150)]
    taste = ddpref.learn(sets, old)
    for given in ([0, 6], [1, 7], [2, 8]):
        rows = ddpref.select(taste, pl.concat([pool[given], new]), 5, include=given).rows
        assert rows["aisle"].n_unique() == 1


def test_a_squad_that_is_listed_with_each_match():
    rng, names = np.random.default_rng(0), [f"p{n}" for n in range(20)]
    parts = [
        pl.DataFrame({"id": names, "form": rng.random(20), "set": number})
        .with_columns(chosen=(np.arange(20) + rng.normal(0, 1, 20)).argsort().argsort() < 8)
        .sample(fraction=1, shuffle=True, seed=number)
        for number in range(6)
    ]
    pool = {"id": names[::-1], "form": rng.random(20)}
    assert picked(ddpref.learn(pl.concat(parts)), 6, pool=pool) <= set(names[:8])


def test_a_catalogue_with_names_and_no_ids():
    pool = {"name": SHOP["id"], "price": np.arange(len(SHOP["id"])) * 7 % 11}
    picks = ddpref.select(ddpref.learn(baskets(60), pool), pool, 3)
    assert set(picks.rows["name"]) == set(STAPLES)


def test_like_leaves_the_examples_out_only_if_they_do_not_repeat_items():
    pool = {"id": range(100), "x": np.arange(100) % 50}
    once, again = [[0, 1, 2], [3, 4, 5]], [[0, 1, 2], [0, 1, 2], [0, 1, 3]]
    assert min(ddpref.select(None, pool, 2, like=once).indices) > 5
    assert set(ddpref.select(None, pool, 2, like=again).indices) == {0, 1}
    assert min(ddpref.select(None, pool, 2, like=again, keep_examples=False).indices) > 3


def test_so_is_one_that_only_its_name_ties_to_the_others():
    rng = np.random.default_rng(0)
    names = [f"brand{n % 6} soft cotton thing no{n}" for n in range(72)]
    pool = pl.DataFrame({"id": range(72), "name": names})
    sets = [rng.choice(10, 3, replace=False) * 6 + rng.integers(6) for _ in range(400)]
    taste = ddpref.learn(sets, pool[:60])
    for brand in range(6):
        given = [brand, brand + 6]
        old = np.setdiff1d(range(60), given)
        rows = ddpref.select(taste, pool, 3, include=given, exclude_rows=old).rows
        assert set(rows["id"] % 6) == {brand}


def test_the_words_of_a_popular_name_do_not_make_a_new_item_popular():
    names = [f"brand{n % 6} soft thing word{n}a word{n}b" for n in range(30)]
    pool, rng = pl.DataFrame({"id": range(30), "name": names}), np.random.default_rng(0)
    sets = [[0, *rng.choice(range(1, 30), 3, replace=False)] for _ in range(200)]
    features = ddpref.learn(sets, pool).features
    depth = {name: one.weight * (1 - one.alpha) for name, one in features.items()}
    assert depth.get("name", 0) < depth["id"] / 2


def test_a_tie_that_only_runs_through_a_third_item_is_not_direct():
    rng = np.random.default_rng(0)
    held = rng.random((3000, 20)) < 0.15
    held[:, 1:3] = rng.random((3000, 2)) < np.where(held[:, :1], 0.8, 0.03)
    first, second, estimates = _ratios(sparse.csr_array(held[held.any(axis=1)] * 1.0))
    ties = dict(zip(zip(first, second, strict=True), estimates, strict=True))
    assert ties[1, 2][0] > 0.8 * ties[0, 1][0]
    assert ties[1, 2][-1] < 0.5 * ties[0, 1][-1]
