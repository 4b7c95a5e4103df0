"""Rules on the page: their results, their form's refusals, and the remedies of a conflict."""

import io
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import ddpref

PROTEIN = {"features": {"protein": {"quality": "high"}}}
BUDGET = {"sum": "kcal", "max": 2000}


@pytest.fixture
def foods(studio):
    """Protein has a far tail, and the first food's kcal is blank."""
    rng = np.random.default_rng(0)
    table = pl.DataFrame(
        {
            "name": [f"Food {n:03}" for n in range(400)],
            "group": ["Dairy and Egg Products", "Fruits", "Legumes", "Nuts"] * 100,
            "water": rng.uniform(0, 90, 400).round(1),
            "kcal": [None, *rng.integers(50, 900, 399).tolist()],
            "protein": [*rng.uniform(0, 30, 397).round(1), 70.0, 80.0, 88.0],
        }
    )
    table.write_csv("foods.csv")
    return table


@pytest.fixture
def opened(studio, foods):
    return studio("foods.csv", PROTEIN, k=6)


def add(opened, rule):
    return opened.ask("rule", old=None, new=rule)


def test_the_last_handle_is_the_pools_greatest_value(studio, foods):
    opened = studio("foods.csv", PROTEIN, k=2)
    points = opened.view["features"][0]["curve"]["points"]
    assert (points[-1]["value"], points[-1]["at"], points[-1]["label"]) == (88, 1, "88")
    assert points[-2]["at"] > 0.8 and points[-2]["value"] < 45  # the tail takes little room
    drawn = [[point["value"], point["quality"]] for point in points[:-1]] + [[88, 1]]
    opened.ask("edit_feature", name="protein", keys={"quality": {"points": drawn}})
    assert opened.picked() == [399, 398]


def test_a_budget_shows_its_total_and_its_column(opened, foods):
    view = add(opened, BUDGET)
    kcal = foods["kcal"][opened.picked()]
    assert view["rules"][0]["result"] == f"{kcal.sum():,} of 2,000"
    assert [dict(item["facts"])["kcal"] for item in view["sets"][0]] == kcal.cast(str).to_list()


def test_a_budget_can_decide_the_size(opened, foods):
    view = opened.ask("size", k=None, sets=1)
    assert view["problem"]["remedies"] == ["Pick 10 items"]
    add(opened, BUDGET)
    assert opened.picked() == ddpref.select(PROTEIN, "foods.csv", rules=[BUDGET]).indices


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({"where": {"group": "Dairy"}, "max": 0}, "Did you mean 'Dairy and Egg Products'?"),
        ({"per": "group", "max": "many"}, "The amount cannot be 'many'"),
        ({"per": "group", "max": 1.5}, "The amount counts items"),
        ({"sum": "kcal", "max": "lots"}, "'lots'"),
        ({"where": {"kcal": {"between": [9, 1]}}, "max": 0}, "The value must run from low to high"),
    ],
)
def test_the_form_refuses_a_rule_in_its_own_words(opened, rule, words):
    message = opened.refusal("rule", old=None, new=rule)
    assert words in message and "rules[" not in message
    assert opened.view["rules"] == []


def test_a_given_rule_that_matches_nothing_says_so(studio, foods):
    given = PROTEIN | {"rules": [{"where": {"group": "Dairy"}, "max": 0}]}
    assert "Dairy and Egg" in studio("foods.csv", given).view["rules"][0]["remark"]


def test_an_edited_rule_keeps_its_place(studio, foods):
    cap = {"per": "group", "max": 3}
    opened = studio("foods.csv", PROTEIN | {"rules": [cap, {"sum": "water", "min": 1}]})
    add(opened, BUDGET)
    add(opened, last := {"mean": "water", "max": 80})
    opened.ask("rule", old=cap, new=cap | {"max": 4})
    opened.ask("rule", old=BUDGET, new=BUDGET | {"max": 3000})
    assert [rule.get("max") for rule in opened.preference()["rules"]] == [
        4,
        None,
        3000,
        last["max"],
    ]


def test_each_remedy_ends_the_conflict_in_one_step(opened):
    for row in (1, 5):
        opened.ask("pin", row=row, on=True)
    add(opened, {"sum": "water", "min": 1})
    opened.ask("size", k=4, sets=1)
    problem = add(opened, {"per": "group", "max": 1})["problem"]
    assert problem["message"].startswith(
        "No set of 4 with “Food 001” and “Food 005” pinned can obey “at most 1 per group”."
    )
    assert problem["rules"] == [1] and len(problem["remedies"]) >= 2
    for words in problem["remedies"]:
        assert opened.ask("remedy", words=words)["sets"]
        assert opened.ask("undo")["problem"] == problem


def test_a_conflict_names_a_pin_and_its_blank_cell(opened):
    add(opened, BUDGET)
    problem = opened.ask("pin", row=0, on=True)["problem"]
    assert "Food 000" in problem["message"] and "kcal is blank" in problem["message"]
    (unpin,) = [words for words in problem["remedies"] if "Food 000" in words]
    assert opened.ask("remedy", words=unpin)["pins"] == []


def test_bans_that_starve_a_rule_can_be_lifted(opened):
    add(opened, {"where": {"protein": {"between": [60, 90]}}, "min": 3})
    assert "Lift all bans" in opened.ask("ban", rows=[399], on=True)["problem"]["remedies"]
    assert opened.ask("remedy", words="Lift all bans")["sets"]


def test_several_sets_are_those_of_split_and_export_as_one_table(opened, foods):
    add(opened, BUDGET)
    opened.ask("ban", rows=[399], on=True)
    view = opened.ask("size", k=4, sets=3)
    rows = [[item["row"] for item in one] for one in view["sets"]]
    library = ddpref.split(PROTEIN, "foods.csv", 3, 4, rules=[BUDGET], exclude_rows=[399])
    assert rows == [one.indices for one in library]
    assert all(f"{foods['kcal'][one].sum():,} of" in view["rules"][0]["result"] for one in rows)
    table = pl.read_csv(io.BytesIO(opened.ask("export", format="csv", marks=True)))
    assert table["set"].to_list() == np.repeat([1, 2, 3], 4).tolist()
    assert b"Food" in opened.ask("export", format="html", marks=True)
    Path("foods.toml").write_bytes(opened.ask("export", format="toml", marks=True))
    command = shlex.split(opened.ask("exports", marks=True)["select"])
    subprocess.run([sys.executable, "-m", *command, "-o", "sets.csv"], check=True)
    assert pl.read_csv("sets.csv").equals(table)


def test_with_nothing_else_asked_every_item_is_dealt(studio, foods):
    view = studio("foods.csv").ask("size", k=None, sets=16)
    assert view["sizes"] == [25] * 12
    assert "Export has them all" in view["notes"][-1]


def test_pins_and_bans_are_called_so_on_the_page_and_in_the_report(opened):
    first = opened.picked()
    opened.ask("pin", row=first[1], on=True)
    opened.ask("ban", rows=[first[0]], on=True)
    whys = {row: opened.ask("item", row=row)["why"].lower() for row in opened.picked()}
    assert [row for row, why in whys.items() if "pinned" in why] == [first[1]]
    report = opened.ask("export", format="html", marks=True).decode().lower()
    assert "pinned" in report and "where name is" not in report


def test_skipped_files_are_named(studio, photos):
    (photos / "broken.png").write_text("not a picture")
    opened = studio(photos, k=3)
    assert [name for name, _ in opened.ask("pool")["skipped"]] == ["broken.png"]
    assert b"broken.png" in opened.ask("export", format="html", marks=True)
    assert [one["words"] for one in opened.view["rules"]] == ["no near copies", "no blank frames"]
