import csv
import io
import wave
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import ddpref


def rows_of(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def seconds(length):
    minutes, rest = length.split(":")
    return 60 * int(minutes) + int(rest)


@pytest.mark.parametrize(
    ("flags", "arguments"),
    [
        ("", {}),
        ("--alpha 0", {"alpha": 0}),
        ("--alpha 1 --method greedy", {"alpha": 1, "method": "greedy"}),
        ("--fresh --seed 0", {"fresh": True, "seed": 0}),
        ("--include s001,s002 --exclude s058", {"include": ["s001", "s002"], "exclude": ["s058"]}),
        ("--include-rows 0 --exclude-rows 57,31", {"include_rows": [0], "exclude_rows": [57, 31]}),
        ("--quota genres=soul:0", {"rules": [{"where": {"genres": "soul"}, "max": 0}]}),
        ("--quota genres=soul:..0", {"rules": [{"where": {"genres": "soul"}, "max": 0}]}),
    ],
)
def test_json_csv_and_library_give_the_same_rows_in_the_same_order(songs, flags, arguments):
    expected = ddpref.select("taste.toml", "songs.csv", 6, **arguments)
    printed = songs(f"-k 6 --json -o next.csv {flags}").json
    assert (printed["indices"], printed["value"]) == (expected.indices, expected.value)
    pool = rows_of("songs.csv")
    assert rows_of("next.csv") == [pool[row] for row in expected.indices]
    assert [row["id"] for row in printed["rows"]] == [pool[row]["id"] for row in expected.indices]


def test_results_and_notes_go_to_their_own_streams(songs):
    ran = songs("-k 4")
    assert len(ran.out.splitlines()) == 5
    assert "genres (tags)" in ran.err and "Picked 4 of 150 rows" in ran.err
    ran = songs("-k 4 -o - --explain --alternatives 1")
    assert len(list(csv.DictReader(io.StringIO(ran.out)))) == 4
    assert "Alternative 1" in ran.err and "Why each item is in" in ran.err


def test_like_says_what_it_chose_and_leaves_out_the_examples(cli):
    own = {row["id"] for row in rows_of("evening.csv")}
    ran = cli("select songs.csv --like evening.csv -k 8 --json")
    assert not own & set(ran.column("id"))
    assert sum(ran.column("acousticness")) / 8 > 0.6
    assert "released (date)" in ran.err and "The id is id" in ran.err
    assert own & set(
        cli("select songs.csv --like evening.csv -k 30 --keep-examples --json").column("id")
    )
    one = min(own)
    assert one in cli(f"select songs.csv --like evening.csv -k 3 --include {one} --json").column(
        "id"
    )


def test_a_fresh_set_repeats_with_the_seed_that_was_printed(cli):
    first = cli("select songs.csv --like evening.csv -k 5 --fresh --json")
    again = first.err.rpartition("again: ")[2]
    assert cli(f"select songs.csv --like evening.csv -k 5 --json {again}").json == first.json


def test_earlier_picks_extend_a_set_or_stay_out_of_the_next(songs):
    first = set(songs("-k 4 -o first.xlsx --json").column("id"))
    Path("ids.txt").write_text("\n".join(first))
    for name in ("first.xlsx", "ids.txt"):
        assert first < set(songs(f"-k 6 --include {name} --json").column("id"))
        assert not first & set(songs(f"-k 6 --exclude {name} --json").column("id"))


def test_ids_and_columns_may_hold_commas(cli):
    Path("pool.csv").write_text('id,"size, cm"\n"a,b",1\na,2\nb,2\nc.csv,3\n')
    Path("p.toml").write_text('[features."size, cm"]\nquality = "high"\n')
    base = "select pool.csv --pref p.toml --json"
    assert cli(f"{base} -k 1 --include a,b").column("id") == ["a,b"]
    assert cli(f"{base} -k 3 --cap 'size, cm=1'").column("size, cm") == [3, 2, 1]
    assert "c.csv" not in cli(f"{base} -k 3 --exclude c.csv").column("id")


def test_each_rule_flag_holds(cli, songs):
    assert max(Counter(songs("-k 8 --cap tempo=1 --json").column("tempo")).values()) == 1
    genres = songs("-k 8 --quota genres=jazz:3 --quota genres=soul:1..1 --json").column("genres")
    assert sum("jazz" in one for one in genres) >= 3 and sum("soul" in one for one in genres) == 1
    assert (
        sum(tempo <= 80 for tempo in songs("-k 8 --quota tempo=..80:25% --json").column("tempo"))
        >= 2
    )
    assert 1710 <= sum(map(seconds, songs("--budget length=30:00 --json").column("length"))) <= 1800
    tempos = songs("-k 5 --distance tempo=12 --json").column("tempo")
    assert min(abs(a - b) for a, b in combinations(tempos, 2)) >= 12
    a, b = songs("-k 5 --json").column("id")[:2]
    assert not {a, b} <= set(songs(f"-k 5 --apart {a},{b} --json").column("id"))
    assert "s001" in songs(f"-k 5 --together {a},s001 --include {a} --json").column("id")
    inline = """--rule 'where = { artist = "Anke Volt" }, min = 1'"""
    assert "Anke Volt" in songs(f"-k 5 {inline} --json").column("artist")
    Path("p.toml").write_text('[features.protein]\nquality = "high"\n')
    day = cli("select foods.csv --pref p.toml --cover meal --budget calories=1500..1600 --json")
    assert len(set(day.column("meal"))) == 4 and 1500 <= sum(day.column("calories")) <= 1600


def test_order_by_goes_by_the_kind_of_column_with_blanks_last(cli):
    Path("pool.csv").write_text("name,length,size\nzed,10:00,L\nÉva,9:00,S\nbo,,M\n", "utf-8")
    Path("p.toml").write_text('[features.size]\nlevels = ["S", "M", "L"]\nquality = "high"\n')

    def order(flags):
        return cli(f"select pool.csv --pref p.toml -k 3 --json --order-by {flags}").json["indices"]

    assert order("length") == [1, 0, 2]
    assert order("length --descending") == [0, 1, 2]
    assert order("name") == [2, 1, 0]
    assert order("size") == [1, 2, 0]


def test_replace_puts_in_the_first_stand_in(songs):
    picks = songs("-k 5 --json").json["indices"]
    (listed,) = songs(f"-k 5 --json --stand-ins-rows {picks[2]}").json["stand_ins"]
    replaced = songs(f"-k 5 --json --replace s{picks[2] + 1:03}").json
    assert set(replaced["indices"]) == set(picks) - {picks[2]} | {listed["indices"][0]}
    assert replaced["value"] == pytest.approx(listed["values"][0])


def test_alternatives_explanations_and_why_not_join_the_json(songs):
    printed = songs("-k 4 --json --alternatives 2 --explain --why-not s001").json
    assert len({frozenset(one["indices"]) for one in [printed, *printed["alternatives"]]}) == 3
    assert printed["explanation"]["value"] == printed["value"]
    assert [one["row"] for one in printed["why_not"]] == [0]


def test_the_readers_options_settle_an_ambiguous_file(cli):
    Path("pool.csv").write_bytes(
        "name|on|n\né|01/02/2024|1.500\nb|02/01/2024|2.000\n".encode("cp850")
    )
    Path("p.toml").write_text('[features.on]\nquality = "high"\n')
    base = "select pool.csv --pref p.toml -k 1 --json --separator '|' --encoding cp850"
    assert "--dates" in cli(base).err
    assert cli(f"{base} --dates day-first").column("name") == ["é"]
    assert cli(f"{base} --dates month-first").column("name") == ["b"]


def test_piped_cells_are_whole_and_never_markup_or_escapes(cli):
    long = "word " * 60 + "end"
    Path("pool.csv").write_text(f'name,x\n[bold]:smile:[/],3\n"\x1b]0;t\x07a\nb",2\n{long},1\n')
    Path("p.toml").write_text('[features.x]\nquality = "high"\n')
    out = cli("select pool.csv --pref p.toml -k 3 --explain").out
    first, second, third = out.splitlines()[1:4]
    assert "[bold]:smile:[/]" in first and r"\x1b]0;t\x07a b" in second and long in third
    assert "\x1b" not in out and "\x07" not in out


def test_images_need_no_preference_and_go_out_as_list_copies_sheet_and_report(cli, photos):
    picked = cli("select photos -k 2 --json -o picks.txt --copy-to kept --report r.html").column(
        "file"
    )
    assert sorted(path.name for path in Path("kept").iterdir()) == sorted(picked)
    assert Path("r.html").read_text("utf-8").count('<img src="data:image/jpeg') >= 2
    for earlier in ("picks.txt", "kept"):
        rest = cli(f"select photos -k 4 --json --exclude {earlier} -o sheet.jpg").column("file")
        assert len({*picked, *rest}) == 6
    assert Path("sheet.jpg").read_bytes().startswith(b"\xff\xd8")


def test_a_playlist_goes_in_as_an_example_and_comes_out(cli):
    pytest.importorskip("av")
    Path("music").mkdir()
    for n in range(8):
        with wave.open(f"music/{n}.wav", "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            tone = np.sin(np.arange(8000 * (2 + n)) * (n + 1) / 20)
            file.writeframes((tone * 30_000).astype("<i2").tobytes())
    Path("liked.m3u").write_text("music/0.wav\nmusic/1.wav\nmusic/2.wav\n")
    ran = cli("select music --like liked.m3u --budget duration=0:11..0:13 -o next.m3u --json")
    entries = [one for one in Path("next.m3u").read_text().splitlines() if one[0] != "#"]
    assert entries == [str(Path("music", name)) for name in ran.column("file")]
    assert min(ran.json["indices"]) > 2 and 11 <= sum(ran.column("duration")) <= 13


def test_a_cluster_gives_the_same_rows(songs):
    distributed = pytest.importorskip("distributed")
    settings = {"n_workers": 1, "processes": False, "dashboard_address": None}
    with distributed.LocalCluster(protocol="inproc", **settings) as cluster:
        there = songs(f"-k 5 --json --scheduler {cluster.scheduler_address}").json
    assert there == songs("-k 5 --json").json


def test_the_exportify_songs_need_no_other_flag(cli, data):
    folder = data / "exportify"
    ran = cli(f"select {folder}/liked_songs.csv --like {folder}/no_words_allowed.csv -k 10 --json")
    assert sum(value > 0.5 for value in ran.column("Instrumentalness")) >= 6
