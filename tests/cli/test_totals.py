"""Totals, and rules with no preference."""

from collections import Counter
from pathlib import Path

import pytest

CASES = Path(__file__).with_name("cases")


def test_a_lone_high_buys_the_most_points(cli):
    case = CASES / "high-under-budget"
    ran = cli(f"select {case}/p.csv --pref {case}/t.toml -k 2 --budget Salary=10000 --json")
    assert sum(ran.column("Points")) == 70


def test_the_largest_total_is_printed_and_proved(cli):
    line = f"select {CASES}/largest-total/p.csv --maximize votes --budget cost=100"
    ran = cli(f"{line} --json")
    assert (len(ran.column("votes")), sum(ran.column("votes"))) == (10, 755)
    assert ran.json["totals"] == {"votes": 755, "cost": 100} and ran.json["proved"]
    assert "votes 755 in total" in ran.err and "proved" in ran.err
    assert "votes" in cli(line).out.splitlines()[0]


def test_a_search_that_proves_nothing_does_not_say_so(cli):
    ran = cli("select songs.csv --minimize length --vary tempo,genres -k 12 --json")
    assert not ran.json["proved"] and "proved" not in ran.err


@pytest.mark.parametrize("flags", ["--maximize total_points", "--high total_points"])
def test_the_best_fantasy_squad(cli, data, flags):
    places = {1: 2, 2: 5, 3: 5, 4: 3}
    quotas = " ".join(f"--quota element_type={kind}:{n}..{n}" for kind, n in places.items())
    rules = f"{quotas} --cap team=3 --budget now_cost=1000"
    ran = cli(f"select {data}/jobs/players.csv {flags} {rules} -k 15 --json")
    assert sum(ran.column("total_points")) == 2680


def test_one_huge_cost_loosens_no_budget(cli):
    rows = [f"r{n},{cost},{cost}" for n, cost in enumerate([*range(1, 21), 10**14])]
    Path("pool.csv").write_text("\n".join(["id,cost,worth", *rows]))
    line = "select pool.csv --high worth -k 3 --json --budget"
    assert sum(cli(f"{line} cost=10").column("cost")) == 10
    assert cli(f"{line} cost=5").status == 3


def test_rules_alone_draw_a_set_and_give_its_seed(cli):
    line = f"select {CASES}/rules-only/p.csv -k 6 --cover gender=3 --cover ward=2 --json"
    drawn = cli(f"{line} --fresh")
    assert set(Counter(drawn.column("gender")).values()) == {3}
    assert set(Counter(drawn.column("ward")).values()) == {2}
    seed = f"--seed {drawn.json['seed']}"
    assert seed in drawn.err and cli(f"{line} {seed}").column("id") == drawn.column("id")
    assert len({frozenset(cli(f"{line} --seed {n}").column("id")) for n in range(4)}) > 1


def test_a_pick_that_passes_a_rule_by_a_blank_is_named(cli):
    Path("pool.csv").write_text("name,holds,taste\nBrownie,,9\nPraline,nuts,8\nJelly,fruit,7\n")
    ran = cli("select pool.csv --high taste --quota holds=nuts:..0 -k 2 --json")
    assert ran.column("name") == ["Brownie", "Jelly"]
    (told,) = (line for line in ran.err.splitlines() if "Brownie" in line)
    assert "nuts" in told and "blank" in told and "Jelly" not in told


def test_means_whole_groups_and_words_have_flags(cli):
    ran = cli("select questions.csv --maximize information --mean difficulty=0.3..0.35 -k 8 --json")
    assert 0.3 - 1e-9 <= sum(ran.column("difficulty")) / 8 <= 0.35 + 1e-9
    topics = cli("select questions.csv --maximize information --whole topic -k 20 --json")
    assert len(set(topics.column("topic"))) == 1
    line = "select foods.csv --high protein -k 12 --json"
    for flags, expected in (("", True), ("--without name=chicken,SALMON", False)):
        names = " ".join(cli(f"{line} {flags}").column("name")).lower()
        assert ("chicken" in names or "salmon" in names) == expected
