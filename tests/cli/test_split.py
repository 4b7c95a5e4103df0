import csv
from collections import Counter
from pathlib import Path

import pytest

import ddpref

FORMS = "split questions.csv --sets 3 -k 6 --maximize information --cover topic=2"


def rows_of(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_a_class_is_dealt_into_a_table_with_a_set_column(cli):
    assert cli("split class.csv --sets 6 -o teams.csv").status == 0
    teams = rows_of("teams.csv")
    assert Counter(row.pop("set") for row in teams) == dict.fromkeys("123456", 4)
    assert sorted(teams, key=lambda row: row["name"]) == rows_of("class.csv")


def test_every_output_gives_the_librarys_sets_each_in_its_own_order(cli):
    rules, order = [{"per": "topic", "min": 2}], {"by": "difficulty"}
    forms = ddpref.split(
        {"maximize": "information"}, "questions.csv", 3, 6, rules=rules, order=order
    )
    line = f"{FORMS} --order-by difficulty"
    printed = cli(f"{line} --json -o forms.csv").json["sets"]
    assert [one["indices"] for one in printed] == [form.indices for form in forms]
    assert [one["totals"] for one in printed] == [form.totals for form in forms]
    for one in printed:
        difficulties = [row["difficulty"] for row in one["rows"]]
        assert difficulties == sorted(difficulties)
    assert cli(f"{line} -o -").out == Path("forms.csv").read_text("utf-8")
    shown = [row.split()[:2] for row in cli(line).out.splitlines()[1:19]]
    assert shown == [[str(n), str(row)] for n, form in enumerate(forms, 1) for row in form.indices]


def test_the_sets_are_summed_up_explained_and_reported(cli):
    out = cli(f"{FORMS} --explain --report forms.html -o forms.csv").out
    assert out.splitlines()[0].split() == ["set", "items", "information", "V"]
    assert "set 3" in out and "set 3" in Path("forms.html").read_text("utf-8").lower()


def test_a_cap_holds_in_each_set_or_across_them(cli):
    def most(flag):
        sets = cli(f"split songs.csv --sets 3 -k 5 --high energy {flag} artist=1 --json").json[
            "sets"
        ]
        return max(Counter(row["artist"] for one in sets for row in one["rows"]).values())

    assert most("--cap-across") == 1 < most("--cap")


def test_each_set_of_images_is_copied_into_a_folder_of_its_own(cli, photos):
    sets = cli("split photos --sets 2 --copy-to folds --json").json["sets"]
    for number, one in enumerate(sets, 1):
        copied = {path.name for path in Path("folds", str(number)).iterdir()}
        assert copied == {row["file"] for row in one["rows"]}


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("split class.csv", 2, "--sets"),
        ("split class.csv --sets 0", 1, "--sets"),
        ("split class.csv --sets 40", 1, "more sets than rows"),
        ("split class.csv --sets 2 -o teams.txt", 1, ".csv"),
        ("split class.csv --sets 2 -o class.csv", 1, "overwrite the input"),
        ("split class.csv --sets 4 --cover year", 3, "year"),
        ("""select class.csv -k 2 --rule 'per = "year", max = 1, across = true'""", 1, "split"),
    ],
)
def test_a_split_that_cannot_be_made_gets_a_message(cli, line, status, words):
    ran = cli(line)
    assert (ran.status, ran.out) == (status, "") and words in ran.err
