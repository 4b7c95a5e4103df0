from pathlib import Path

import pytest

import ddpref


def test_learn_prints_or_saves_what_the_library_learns(cli):
    expected = ddpref.learn(
        ["morning.csv", "evening.csv"], "songs.csv", features=["tempo", "energy"]
    )
    line = "learn morning.csv evening.csv --pool songs.csv --features tempo,energy"
    assert cli(line).out == expected.to_toml()
    assert "Prefers" in cli(f"{line} -o mine.pref --report mine.html").out
    assert ddpref.load("mine.pref") == expected
    assert "Prefers" in cli("show mine.pref").out
    assert "<svg" in Path("mine.html").read_text("utf-8")


def test_a_pull_of_zero_stays_zero(cli):
    literal = ddpref.learn("history.csv", method="kde", pull=0, rules=False).to_toml()
    line = "learn history.csv --method kde --no-rules"
    assert cli(f"{line} --pull 0").out == literal != cli(line).out


def test_learn_cuts_a_log_into_sets(cli):
    assert "Learned from 3 sets" in cli("learn morning.csv --cut 4").err


def test_score_takes_ids_positions_or_a_file(cli, songs):
    picked = songs("-k 3 --json -o picks.csv")
    rows = ",".join(map(str, picked.json["indices"]))
    for items in (" ".join(picked.column("id")), f"--rows {rows}", "picks.csv"):
        scored = cli(f"score songs.csv {items} --pref taste.toml --json").json
        assert scored["value"] == pytest.approx(picked.json["value"])
    at_zero = cli("score songs.csv picks.csv --pref taste.toml --alpha 0 --json").json
    assert at_zero["value"] == pytest.approx(at_zero["depth"])
    assert (
        f"V = {picked.json['value']:.4f}" in cli("score songs.csv picks.csv --pref taste.toml").out
    )


def test_show_lists_kinds_which_a_flag_overrides(cli):
    def kinds(flags):
        columns = cli(f"show songs.csv --json {flags}").json["columns"]
        return {one["name"]: (one["kind"], one["use"]) for one in columns}

    assert (
        kinds("").items() >= {"length": ("duration", "feature"), "id": ("category", "id")}.items()
    )
    assert kinds("--kind tempo=category")["tempo"][0] == "category"
    assert "150 rows, 9 columns" in cli("show songs.csv").out


def test_show_explains_a_preference_with_or_without_a_pool(cli):
    assert "Prefers tempo from 100 to 130." in cli("show taste.toml").out
    assert cli("show taste.toml --pool songs.csv --json --report r.html").json["pool_size"] == 150
    assert "songs.csv (150 rows)" in Path("r.html").read_text("utf-8")


def test_evaluate_and_compare_print_the_librarys_results(cli):
    expected = ddpref.evaluate("history.csv", features=["tempo"], folds=2).to_dict()
    printed = cli("evaluate history.csv --features tempo --folds 2 --json").json
    assert printed["overlap"] == expected["overlap"]
    Path("copy.toml").write_bytes(Path("taste.toml").read_bytes())
    assert cli("compare taste.toml copy.toml --pool songs.csv").out.count("1.00") == 4


def test_features_writes_a_table_that_selects_as_the_folder_does(cli, photos):
    assert cli("features photos -o photos.csv").status == 0
    assert cli("features photos").out == Path("photos.csv").read_text("utf-8")
    from_table, from_folder = (
        cli(f"select {pool} -k 3 --json") for pool in ("photos.csv", "photos")
    )
    assert from_table.column("file") == from_folder.column("file")


def test_classes_become_columns_and_overlays(cli, photos):
    boxes = "file,class,left,top,right,bottom\n0.png,sky,0,0,12,12\n0.png,rock,48,48,60,60\n"
    Path("boxes.csv").write_text(boxes)
    assert "accuracy" in cli("classes boxes.csv --folder photos -o c.json --check boxes.csv").out
    header = cli("features photos --classes c.json --overlays drawn").out.splitlines()[0]
    assert {"sky", "rock"} <= set(header.split(",")) and len(list(Path("drawn").iterdir())) == 6


def test_studio_is_given_its_flags(cli, monkeypatch):
    calls = []
    monkeypatch.setattr("ddpref.studio.serve", lambda pool, **given: calls.append((pool, given)))
    assert cli("studio songs.csv --pref taste.toml -k 4 --no-browser --examples e.csv").status == 0
    [(pool, given)] = calls
    assert pool.height == 150
    assert given == {
        "preference": ddpref.load("taste.toml"),
        "examples": Path("e.csv"),
        "k": 4,
        "port": 0,
        "browser": False,
    }
