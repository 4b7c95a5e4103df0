"""The choice learner, on pickers whose preference is known."""

import numpy as np
import polars as pl
import pytest
from pickers import LETTERS, history, numbers

import ddpref
from ddpref.learning import gather
from ddpref.learning.cells import labels
from ddpref.learning.choices import draw_choices


def top(utility, k=8, noise=0.0):
    def pick(pool, rng):
        own = np.asarray(utility(pool), float) + noise * rng.gumbel(size=pool.height)
        return np.argsort(-own)[:k]

    return pick


def overlap(taste, sets):
    shares = []
    for one in sets.partition_by("set"):
        picks = ddpref.select(taste, one.drop("set", "chosen"), one["chosen"].sum()).indices
        shares.append(one["chosen"].gather(picks).mean())
    return np.mean(shares)


def learned(make, pick, sets=20):
    taste = ddpref.learn(history(make, pick, sets))
    return taste, overlap(taste, history(make, pick, 10, seed=1))


def test_it_learns_what_is_liked_where_kde_learns_what_is_common():
    def make(rng):
        return {"kind": rng.choice(["plain", "rare"], 60, p=[0.95, 0.05]), "x": rng.random(60)}

    sets = history(make, top(lambda pool: pool["kind"] == "rare", 10, 0.3), 10)
    for method, best in (("choice", "rare"), ("kde", "plain")):
        assert ddpref.learn(sets, method=method).features["kind"].quality.values[best] == 1


@pytest.mark.parametrize("measure", ["spread", "skew"])
def test_it_recovers_a_stated_preference_and_its_measure(measure):
    features = {
        "x": {"quality": {"between": [0.3, 0.8]}, "diversity": 1, "measure": measure},
        "y": {"quality": "high", "weight": 0.5},
    }
    true = ddpref.Preference.from_dict({"features": features})
    taste, share = learned(numbers, lambda pool, _: ddpref.select(true, pool, 8).indices)
    assert share > 0.75
    assert taste.features["x"].measure == measure


def test_features_that_do_not_matter_hardly_move_the_picks():
    def make(rng):
        return numbers(rng) | {"letter": rng.choice(LETTERS, 50)}

    best = history(make, top(lambda pool: pool["x"]), 10, seed=9)
    for seed in range(3):
        taste = ddpref.learn(history(make, top(lambda pool: 6 * pool["x"], noise=1), 30, seed))
        assert not taste.rules
        assert overlap(taste, best) > 0.75


def test_coherent_sets_of_differing_size():
    def pick(pool, rng):
        return np.argsort(abs(pool["x"].to_numpy() - rng.random()))[: rng.integers(4, 15)]

    taste = ddpref.learn(history(numbers, pick, 20))
    pool = numbers(np.random.default_rng(5))
    assert np.ptp(ddpref.select(taste, pool, 6).rows["x"]) < 0.2


def test_a_pair_of_features():
    def make(rng):
        return numbers(rng, 60) | {"colour": rng.choice(["red", "blue"], 60)}

    def utility(pool):
        x = pool["x"].to_numpy()
        return 4 * np.where(pool["colour"] == "red", x < 0.3, x > 0.7)

    taste = ddpref.learn(history(make, top(utility, noise=0.5), 20))
    assert {"x and colour", "colour and x"} & taste.features.keys()
    pool = pl.DataFrame(make(np.random.default_rng(9)))
    assert (utility(ddpref.select(taste, pool, 8).rows) > 0).all()


def test_rarity_within_each_pool():
    def make(rng):
        centre, angle = rng.normal(0, 0.3, 2), rng.uniform(0, 2 * np.pi)
        dense = rng.normal(0, 0.2, (54, 2)) + np.array([np.cos(angle), np.sin(angle)])
        points = centre + np.vstack([rng.normal(0, 2, (6, 2)), dense])
        return {"x": points[:, 0], "y": points[:, 1]}

    taste, share = learned(make, lambda pool, rng: range(6))
    assert taste.features["rarity"].of == ("x", "y")
    assert share > 0.85


def test_dates_that_move_forward():
    weeks = iter(range(1000))

    def make(rng):
        hours = next(weeks) * 168 + rng.permutation(168)[:50]
        return numbers(rng) | {
            "posted": (np.datetime64("2024-01-01T00", "h") + hours).astype("M8[ms]")
        }

    _, share = learned(make, top(lambda pool: pool["posted"].dt.epoch("s")))
    assert share > 0.9


@pytest.mark.parametrize("kind", ["category", "tags", "text"])
def test_thousands_of_labels(kind):
    def make(rng):
        liked = rng.random(80) < 0.12
        first = np.where(liked, rng.integers(0, 15, 80), rng.integers(15, 5000, 80))
        rest = {"category": 0, "tags": 2, "text": 9}[kind]
        cells = [[f"w{n}x" for n in (one, *rng.integers(15, 5000, rest))] for one in first]
        return {"label": [(";" if kind == "tags" else " ").join(cell) for cell in cells]}

    def utility(pool):
        return pool["label"].str.extract(r"(\d+)").cast(int) < 15

    taste = ddpref.learn(history(make, top(utility, 6, 0.01), 20), features=["label"])
    pool = pl.DataFrame(make(np.random.default_rng(3)))
    assert taste.features["label"].kind == kind
    assert utility(ddpref.select(taste, pool, 5).rows).sum() >= 4


@pytest.mark.parametrize("axes", [6, 64])
def test_vectors(axes):
    def utility(pool):
        vectors = pool["v"].to_numpy()
        return vectors[:, 0] / np.linalg.norm(vectors, axis=1)

    _, share = learned(lambda rng: {"v": rng.normal(size=(50, axes))}, top(utility), 30)
    assert share > 0.7


def test_blanks_do_not_hide_the_preference():
    def make(rng):
        pool = numbers(rng)
        return {name: np.where(rng.random(50) < 0.3, np.nan, own) for name, own in pool.items()}

    _, share = learned(make, top(lambda pool: np.nan_to_num(pool["x"].to_numpy(), nan=0.5)))
    assert share > 0.85


@pytest.mark.parametrize("size", [1, 2, 10, 300])
def test_one_set_in_a_catalogue(size):
    pool = pl.DataFrame(numbers(np.random.default_rng(0), 2000))
    taste = ddpref.learn([pool.filter(pl.col("x") > 0.8)[:size]], pool)
    assert ddpref.select(taste, pool, 10).rows["x"].mean() > (0.8 if size > 2 else 0.6)


@pytest.mark.parametrize("method", ["choice", "kde"])
def test_the_same_input_gives_the_same_file_which_picks_the_same_rows(tmp_path, method):
    def make(rng):
        return numbers(rng) | {
            "letter": rng.choice(LETTERS, 50),
            "live": rng.random(50) < 0.3,
            "length": [f"{n // 60}:{n % 60:02}" for n in rng.integers(90, 400, 50)],
            "day": [f"2024-03-{n:02}" for n in rng.integers(1, 30, 50)],
        }

    def utility(pool):
        return 3 * pool["x"] + pool["live"] + pool["length"].rank() / 20 + pool["day"].rank() / 20

    sets = history(make, top(utility, noise=0.5), 8)
    taste = ddpref.learn(sets, method=method)
    assert taste == ddpref.learn(sets, method=method)
    assert {"x", "live", "length", "day"} <= taste.features.keys()
    taste.save(tmp_path / "taste.toml")
    loaded = ddpref.load(tmp_path / "taste.toml")
    assert ddpref.select(loaded, sets, 9).indices == ddpref.select(taste, sets, 9).indices


def test_a_wide_table_is_narrowed_to_the_features_that_tell():
    def make(rng):
        return {f"f{n}": rng.random(50) for n in range(120)}

    taste, share = learned(make, top(lambda pool: pool["f100"] - pool["f7"]))
    assert set(list(taste.features)[:2]) == {"f100", "f7"}
    assert share > 0.8


@pytest.mark.parametrize("sets", [1, 2, 5])
@pytest.mark.parametrize("low", [5, 20, 45, 75])
def test_picks_lie_in_the_examples_band(sets, low):
    pool = pl.DataFrame(numbers(np.random.default_rng(low), 300)).with_columns(pl.col("x") * 100)
    band = pool.filter(pl.col("x").is_between(low, low + 10))
    taste = ddpref.learn([band.sample(6, seed=seed) for seed in range(sets)], pool)
    assert ddpref.select(taste, pool, 6).rows["x"].is_between(low - 3, low + 13).all()


def test_one_narrow_band_and_two():
    pool = {"x": list(range(60, 181))}
    taste = ddpref.learn([{"x": [88, 89, 90, 91, 92]}], pool)
    assert all(86 <= x <= 94 for x in ddpref.select(taste, pool, 5).rows["x"])
    pool = {"x": list(range(60))}
    taste = ddpref.learn([{"x": [10, 11, 12, 50, 51, 52]}, {"x": [9, 11, 13, 49, 51, 53]}], pool)
    picks = sorted(ddpref.select(taste, pool, 6).rows["x"])
    assert picks == pytest.approx([11] * 3 + [51] * 3, abs=3)


def test_with_no_pool_to_tell_a_text_never_pulls_near_copies_in():
    rng = np.random.default_rng(0)

    def phrase(size):
        return " ".join(f"w{n}x" for n in rng.integers(0, 900, size))

    themes = [[f"{theme} {phrase(1)}" for _ in range(5)] for theme in map(phrase, [4] * 3)]
    copies = [f"infant formula powder with added iron, tin {n}" for n in range(12)]
    pool = {"name": [*np.ravel(themes), *copies, *map(phrase, [5] * 200)], "x": rng.random(227)}
    pool = pl.DataFrame(pool)
    taste = ddpref.learn([pool[n : n + 5] for n in (0, 5, 10)], pool, method="kde")
    picks = ddpref.select(taste, pool[15:], 10).rows["name"]
    assert picks.str.contains("infant").sum() <= 1


def catalogue_of(rng, cells, **more):
    noise = {name: rng.random(len(cells)) for name in ("a", "b", "c")}
    return pl.DataFrame({"cell": cells, **noise, **more}).with_row_index("id")


@pytest.mark.parametrize("sets", [1, 3, 10])
@pytest.mark.parametrize(
    ("joint", "others", "sizes"),
    [(";", 300, (8, 9)), (";", 300, (1, 13)), (";", 12, (1, 4)), (" ", 300, (8, 15))],
)
def test_a_tag_or_word_that_every_example_has_is_liked(joint, others, sizes, sets):
    rng = np.random.default_rng(sets)
    words = [f"w{chr(97 + i % 26)}{chr(97 + i // 26)}" for i in range(others)]
    has = rng.random(800) < 0.15
    cells = [
        joint.join([*rng.choice(words, rng.integers(*sizes), replace=False), *["leek"] * int(own)])
        for own in has
    ]
    pool = catalogue_of(rng, cells)
    rows = [rng.choice(np.flatnonzero(has), 10, replace=False) for _ in range(sets)]
    taste = ddpref.learn([pool[own] for own in rows], pool)
    assert has[ddpref.select(taste, pool, 10, exclude_rows=np.unique(rows)).indices].sum() >= 9
    assert "leek" in taste.to_toml()


def test_two_columns_that_say_the_same_are_not_both_dropped():
    def make(rng):
        return (own := numbers(rng)) | {"twin": own["y"] * 100}

    taste, _ = learned(make, top(lambda pool: 12 * pool["x"] + 4 * pool["y"], noise=1), 30)
    assert any(one.quality for name, one in taste.features.items() if name in ("y", "twin"))


def test_one_set_with_one_clear_reason_is_not_led_astray_by_the_rest():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        pool = catalogue_of(rng, rng.random(600) < 0.15)
        picks = ddpref.select(None, pool, 10, like=[pool.filter("cell").head(10)])
        assert picks.rows["cell"].all()


def test_two_tags_that_every_example_has_are_liked_together():
    rng = np.random.default_rng(0)
    cells = [";".join(rng.choice(LETTERS, rng.integers(1, 4), replace=False)) for _ in range(1500)]
    pool = catalogue_of(rng, cells)
    both = np.array([{"a", "b"} <= set(cell) for cell in cells])
    rows = [rng.choice(np.flatnonzero(both), 8, replace=False) for _ in range(6)]
    for catalogue in (pool, None):
        taste = ddpref.learn([pool[own] for own in rows], catalogue)
        assert both[ddpref.select(taste, pool, 10, exclude_rows=np.unique(rows)).indices].all()


def test_with_no_pool_a_shared_word_is_liked_among_common_ones():
    rng = np.random.default_rng(0)
    has = rng.random(600) < 0.15
    words = (" ".join(f"w{i}" for i in rng.integers(300, size=8)) for _ in has)
    cells = [f"the a {some}" + " vegan" * int(own) for some, own in zip(words, has, strict=True)]
    pool = catalogue_of(rng, cells)
    taste = ddpref.learn([pool.filter(has).head(30)])
    assert has[ddpref.select(taste, pool[300:], 10).rows["id"]].all()


@pytest.mark.parametrize("seed", range(4))
def test_bursts_are_learned_as_close_knit_and_not_as_evenly_spaced(seed):
    rng = np.random.default_rng(seed)
    pool = catalogue_of(rng, np.sort(rng.random(3000)))
    taste = ddpref.learn([pool[int(at) : int(at) + 6] for at in rng.integers(2994, size=10)], pool)
    assert np.ptp(ddpref.select(taste, pool, 6).rows["cell"].to_numpy()) < 0.01


@pytest.mark.parametrize("sets", [3, 12])
@pytest.mark.parametrize(("sign", "shift"), [(1, 0.5), (1, 1), (-1, 1), (-1, -1)])
def test_a_steady_trend_holds_past_the_values_that_were_seen(sign, shift, sets):
    def make(rng):
        return {"x": 5 + rng.random(100), "noise": rng.random(100)}

    taste = ddpref.learn(history(make, top(lambda pool: sign * pool["x"], 5), sets))
    pool = pl.DataFrame(make(np.random.default_rng(9))).with_columns(pl.col("x") + shift)
    ranks = (sign * pool["x"]).rank(descending=True)
    assert ranks.gather(ddpref.select(taste, pool, 5).indices).mean() < 15


def test_a_pool_that_lacks_a_feature_is_told_how_to_do_without():
    taste = {"features": {"x": {"quality": "high"}, "y": {"quality": "high"}}}
    with pytest.raises(ddpref.InputError, match=r"no column 'y'.*take \[features\.y\] out"):
        ddpref.select(taste, {"x": [1, 2]}, 1)


def test_a_category_of_which_each_set_keeps_to_two_values():
    def make(rng):
        return numbers(rng, 60) | {"letter": rng.choice(list("abcdefghij"), 60)}

    def pick(pool, rng):
        return np.flatnonzero(pool["letter"].is_in(rng.choice(list("abcdefghij"), 2, False)))[:8]

    taste = ddpref.learn(history(make, pick, 10))
    assert len(set(ddpref.select(taste, make(np.random.default_rng(5)), 8).rows["letter"])) <= 2


def test_sets_that_keep_to_one_brand_in_their_names():
    def make(rng):
        words = rng.integers(900, size=(60, 4))
        return {
            "about": [f"brand{n % 10} w{a} w{b} w{c} w{d}" for n, (a, b, c, d) in enumerate(words)]
        }

    taste = ddpref.learn(history(make, lambda _, rng: np.arange(5) * 10 + rng.integers(10), 15))
    picks = ddpref.select(taste, make(np.random.default_rng(5)), 5).rows["about"]
    assert len({cell.split()[0] for cell in picks}) <= 2


def test_two_sets_with_one_theme_teach_that_theme_and_not_only_likeness():
    def make(rng):
        return {name: rng.random(60) for name in "uvwxyz"}

    near = top(lambda pool: -sum(abs(pool[name] - 0.7) for name in "uvwxyz"), 10, 0.1)
    shares = [
        overlap(ddpref.learn(history(make, near, 2, s)), history(make, near, 8, 9))
        for s in range(4)
    ]
    assert np.mean(shares) > 0.55


def test_picks_like_one_set_vary_as_it_does():
    pool = pl.DataFrame({"x": np.random.default_rng(0).random(3000)})
    own = pool.filter(pl.col("x").is_between(0.5, 0.9)).head(15)
    assert np.std(ddpref.select(None, pool, 10, like=[own]).rows["x"].to_numpy()) > 0.06


def test_hours_near_midnight(data):
    taste = ddpref.learn(data / "cases" / "singular" / "history.csv")
    assert set(ddpref.select(taste, {"hour": list(range(24))}, 3).rows["hour"]) <= {22, 23, 0, 1, 2}


def test_years_inside_two_bands(data):
    case = data / "cases" / "two-peaks"
    years = ddpref.select(None, case / "p.csv", 8, like=[case / "ex.csv"]).rows["year"]
    assert (years.is_between(1960, 1970) | years.is_between(2011, 2018)).all()
    assert (years < 2000).any() and (years > 2000).any()


def test_a_learned_preference_keeps_its_units(data):
    case = data / "cases" / "units"
    picks = ddpref.select(ddpref.learn(case / "history.csv"), case / "p.csv", 5).rows["runtime"]
    assert picks.is_between(90, 110).all()
    sets = history(
        lambda rng: {"mass": rng.permutation(50)}, top(lambda p: -abs(p["mass"] - 20)), 9
    )
    taste = ddpref.learn(sets.with_columns(pl.format("{} kg", "mass").alias("mass")))
    grams = {"mass": [f"{n} g" for n in (20, 2000, 20000, 45000)]}
    assert ddpref.select(taste, grams, 1).indices == [2]


def test_a_liking_for_pairs_by_one_artist_does_not_fill_the_set_with_one():
    def make(rng, artists=300):
        return {"artist": [f"band {n}" for n in rng.choice(artists, 25, False).repeat(2)]}

    def pick(pool, rng):
        pairs = rng.integers(2, 5)
        return [*range(2 * pairs), *range(10, 26 - 4 * pairs, 2)]

    taste = ddpref.learn(history(make, pick, 20))
    picks = ddpref.select(taste, {"artist": [f"band {n % 40}" for n in range(800)]}, 8).rows
    assert 2 <= len(set(picks["artist"])) <= 7


def test_picks_from_a_far_larger_pool_are_only_as_alike_as_the_examples():
    def pick(pool, rng):
        return np.argsort(abs(pool["x"].to_numpy() - rng.random()))[:8]

    taste = ddpref.learn(sets := history(numbers, pick, 20))
    usual = sets.filter("chosen").group_by("set").agg(pl.col("x").std())["x"].median()
    large = numbers(np.random.default_rng(3), 2000)
    assert np.std(ddpref.select(taste, large, 8).rows["x"]) > usual / 2
    small = numbers(np.random.default_rng(3))
    assert np.std(ddpref.select(taste, small, 8).rows["x"]) < usual


@pytest.mark.parametrize("joint", [";", " "])
def test_common_labels_that_no_example_has_are_avoided(joint):
    rng = np.random.default_rng(0)
    meats = rng.random((400, 2)) < 0.3
    cells = [
        joint.join([*(f"w{i}" for i in rng.choice(60, 8, False)), *np.array(["pork", "beef"])[own]])
        for own in meats
    ]
    pool, meatless = catalogue_of(rng, cells), ~meats.any(axis=1)
    picks = ddpref.select(None, pool, 20, like=[pool.filter(meatless).head(12)])
    assert meatless[picks.indices].all()


@pytest.mark.parametrize("trait", [pl.col("a").is_between(0.3, 0.6), pl.col("cell")])
def test_what_all_of_a_few_examples_share_outweighs_their_chance_leanings(trait):
    shares = []
    for rng in map(np.random.default_rng, range(4)):
        makers = [f"maker {n}" for n in rng.integers(40, size=200)]
        pool = catalogue_of(rng, rng.random(200) < 0.4, maker=makers)
        picks = ddpref.select(None, pool, 8, like=[pool.filter(trait).head(8)]).rows
        shares.append(picks.filter(trait).height / 8)
    assert np.mean(shares) > 0.85


def test_a_rare_label_s_other_rows_are_among_the_rivals_in_a_large_pool():
    pool = pl.DataFrame({"id": range(15_000), "artist": [f"band {n // 5}" for n in range(15_000)]})
    examples = gather([list(range(0, 200, 5))], pool)
    artists = labels(examples.table, "artist").matrix
    drawn = draw_choices(examples, [artists], np.random.default_rng(0)).rows
    assert np.isin(np.arange(200), drawn).all()
