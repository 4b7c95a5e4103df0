"""Histories as they come. Every form holds the same baskets."""

import polars as pl
import pytest

import ddpref
from ddpref.learning import gather, like_examples

BASKETS = [
    ["milk", "rye bread", "eggs"],
    ["milk", "eggs"],
    ["tea", "milk", "jam", "rye bread"],
    ["eggs", "tea"],
    ["rye bread", "milk", "jam"],
]
NAMES = ["milk", "rye bread", "eggs", "tea", "jam", "salt", "rice", "oil"]
SHOP = pl.DataFrame({"id": NAMES, "price": [1, 3, 2, 5, 4, 1, 2, 7]})
NUMBERED = SHOP.rename({"id": "name"}).with_row_index("id", 1)
LINES = pl.DataFrame(
    [(n + 1, item) for n, own in enumerate(BASKETS) for item in own],
    ["order_id", "item_id"],
    orient="row",
)


def sets_of(examples, pool=None, by=None, **options):
    found = gather(examples, pool, **options)
    names = found.table.labels(by or found.item or "id")
    return [set(names.gather(one.chosen)) for one in found.sets]


EXPECTED = [set(one) for one in BASKETS]


@pytest.mark.parametrize("pool", [SHOP, None])
@pytest.mark.parametrize(
    "headers", [("order_id", "item_id"), ("InvoiceNo", "Product"), ("set", "id"), ("basket", "sku")]
)
def test_order_lines(headers, pool):
    lines = LINES.rename(dict(zip(LINES.columns, headers, strict=True)))
    assert sets_of(lines, pool) == EXPECTED
    busy = lines.with_columns(quantity=pl.int_range(pl.len()) % 3 + 1, customer=pl.lit("me"))
    assert sets_of(busy, pool) == EXPECTED
    assert "quantity" not in gather(busy, pool).features


def test_order_lines_in_numbers_or_by_name_against_a_numbered_pool():
    numbers = LINES.with_columns(pl.col("item_id").replace_strict(NAMES, range(1, 9)))
    assert sets_of(numbers, NUMBERED, "name") == sets_of(LINES, NUMBERED, "name") == EXPECTED


def test_orders_that_repeat_no_item_are_still_several_sets():
    assert sets_of({"order_id": [7, 7, 8, 8], "id": NAMES[:4]}, SHOP) == [
        set(NAMES[:2]),
        set(NAMES[2:4]),
    ]


def test_orders_under_any_header_are_found_by_their_cells_or_asked_about():
    lines = LINES.rename({"order_id": "trip", "item_id": "what"})
    assert sets_of(lines, SHOP) == EXPECTED
    unclear = lines.with_columns(shelf=pl.int_range(pl.len()).over("what"))
    assert sets_of(unclear, SHOP) == EXPECTED  # the lines of a trip are together
    unclear = unclear.sort("what")
    with pytest.raises(ddpref.InputError, match=r"'trip'.*'shelf'.*--set-column"):
        gather(unclear, SHOP)
    assert sets_of(unclear, SHOP, set_column="trip").count(EXPECTED[2]) == 1


def test_one_list_with_a_column_of_its_own_is_one_set():
    assert sets_of({"id": NAMES[:4], "added by": ["ann", "bo", "ann", "bo"]}, SHOP) == [
        set(NAMES[:4])
    ]


@pytest.mark.parametrize("pool", [SHOP, None])
@pytest.mark.parametrize("joint", [";", ", ", "|", None])
def test_a_basket_in_a_cell(joint, pool):
    cells = [joint.join(one) if joint else one for one in BASKETS]
    assert sets_of(pl.DataFrame({"day": range(5), "items": cells}), pool) == EXPECTED


@pytest.mark.parametrize("pool", [SHOP, None])
@pytest.mark.parametrize("joint", [",", ";", "\t"])
@pytest.mark.parametrize(
    ("header", "padded"), [("", False), ("", True), ("items\n", False), ("Shop\nMay\n\n", True)]
)
def test_a_basket_on_each_line(joint, header, padded, pool, tmp_path):
    lines = [joint.join([*one, *[""] * (4 - len(one)) * padded]) for one in BASKETS]
    (path := tmp_path / "baskets.csv").write_text(header + "\n".join(lines) + "\n")
    assert sets_of(path, pool) == EXPECTED


@pytest.mark.parametrize("pool", [SHOP, None])
def test_a_table_with_a_broken_line_is_not_taken_for_baskets(pool, tmp_path):
    (path := tmp_path / "set.csv").write_text("id,price\nmilk,1\neggs,2,3\ntea,5\njam,4\n")
    with pytest.raises(ddpref.InputError, match="ine 3"):
        gather(path, pool)


def test_lists_of_names_need_no_catalogue():
    assert sets_of(BASKETS) == EXPECTED
    assert list(ddpref.select(ddpref.learn(BASKETS), {"item": NAMES}, 1).rows["item"]) == ["milk"]


def test_playlists_that_share_a_few_songs_are_not_their_own_catalogue():
    assert not gather([SHOP[:5], SHOP[3:]]).has_pools


@pytest.mark.parametrize("suffix", [".csv", ".txt"])
def test_a_folder_of_sets_which_may_hold_the_pool_too(suffix, tmp_path):
    SHOP.write_csv(tmp_path / "shop.csv")
    for number, one in enumerate(BASKETS):
        (tmp_path / f"week {number}{suffix}").write_text(
            "\n".join(["id"] * (suffix == ".csv") + one)
        )
    assert sets_of(tmp_path, tmp_path / "shop.csv") == EXPECTED


def test_a_folder_of_playlists(tmp_path):
    pool = SHOP.with_columns(file=pl.col("id") + ".mp3").drop("id")
    for number, one in enumerate(BASKETS):
        (tmp_path / f"{number}.m3u").write_text("\n".join(f"{name}.mp3" for name in one))
    assert sets_of(tmp_path, pool) == [{f"{name}.mp3" for name in one} for one in BASKETS]


@pytest.mark.parametrize("pool", [NUMBERED, None])
def test_a_shop_s_export_whose_name_column_is_the_order_s(pool):
    lines = LINES.select(Name=pl.format("#{}", "order_id"), **{"Lineitem name": "item_id"})
    assert sets_of(lines, pool, pool is not None and "name") == EXPECTED


def test_two_columns_may_tell_the_sets_apart_together():
    lines = LINES.select(member=pl.col("order_id") % 3, day=pl.col("order_id") // 3, item="item_id")
    assert sorted(map(sorted, sets_of(lines.sort("item"), SHOP))) == sorted(map(sorted, BASKETS))


def test_a_log_that_nothing_parts_is_one_set_with_a_warning(caplog):
    assert len(sets_of(LINES.select(id="item_id"), SHOP)) == 1
    assert "read as one set" in caplog.text


@pytest.mark.parametrize("pool", [SHOP, None])
def test_a_basket_in_numbered_columns(pool, tmp_path):
    lines = ["Item 1,Item 2,Item 3,Item 4", *(",".join([*one, "", ""][:4]) for one in BASKETS)]
    (path := tmp_path / "baskets.csv").write_text("\n".join(lines))
    assert sets_of(path, pool) == EXPECTED


TICKED = pl.DataFrame({name: [int(name in one) for one in BASKETS] for name in NAMES})


@pytest.mark.parametrize("pool", [SHOP, None])
def test_a_column_of_yes_or_no_for_each_item(pool, tmp_path):
    TICKED.write_csv(path := tmp_path / "baskets.csv")
    assert sets_of(path, pool) == sets_of(TICKED.with_row_index("basket_id"), pool) == EXPECTED


@pytest.mark.parametrize(("pool", "told"), [(SHOP, "Left out"), (None, "as one set")])
def test_a_column_that_is_not_yes_or_no_among_such_is_named(pool, told, caplog):
    gather(TICKED.with_columns(oil=pl.Series([0, 1, 7, 0, 1])), pool)
    assert any(told in message and "'oil'" in message for message in caplog.messages)


def test_a_lone_table_of_numbers_is_one_set():
    assert len(gather({"x": [1, 2, 3], "y": [0, 1, 0.5], "z": [4, 1, 1]})) == 1


def test_rows_of_yes_or_no_are_items_if_their_sets_are_given():
    assert len(gather([TICKED, TICKED])) == len(gather(TICKED.with_columns(set=pl.col("jam")))) == 2


@pytest.mark.parametrize("form", [LINES.with_columns(till=pl.col("order_id") % 2), TICKED])
def test_a_history_that_is_its_own_pool_offers_the_items_seen(form, tmp_path):
    form.write_csv(path := tmp_path / "orders.csv")
    for history in (form, path):
        found = like_examples(history, history)
        assert sorted(found.pool.labels(found.preference.id_column)) == sorted(NAMES[:5])
        assert not len(found.left_out)
    picks = ddpref.select(None, path, 2, like=path, include=["jam"]).rows
    assert set(picks.to_series()) == {"jam", "milk"}


def test_a_preference_from_bare_names_finds_them_in_a_catalogue():
    assert list(ddpref.select(ddpref.learn(BASKETS), NUMBERED, 1).rows["name"]) == ["milk"]


def test_a_row_for_each_day_with_a_column_for_each_meal():
    week = {"day": ["Mon", "Tue"], "lunch": ["eggs", "rice"], "dinner": ["rye bread", "eggs"]}
    assert sets_of(week, SHOP) == [{"eggs", "rye bread"}, {"rice", "eggs"}]


def test_a_code_beside_a_description_is_one_item():
    codes = SHOP.select(name="id", id=pl.format("SKU-{}", pl.int_range(8)))
    lines = LINES.join(codes, left_on="item_id", right_on="name", maintain_order="left")
    lines = lines.rename({"item_id": "Description", "id": "Code"})
    assert sets_of(lines, codes, "name") == EXPECTED
