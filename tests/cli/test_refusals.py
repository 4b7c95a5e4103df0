import os
from pathlib import Path

import polars as pl
import pytest

SONGS = "select songs.csv --pref taste.toml"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("selct", 2, 'Did you mean "select"'),
        ("select", 2, "POOL"),
        (f"{SONGS} -k 2.5", 2, "whole number"),
        (f"{SONGS} -k 2 --alpah 1", 2, "--alpha"),
        (f"{SONGS} -k -1", 1, "0 or more"),
        (f"{SONGS} -k 2 --alpha 2", 1, "not 2.0"),
        (f"{SONGS} -k 151", 1, "--up-to"),
        (SONGS, 1, "-k"),
        ("select songs.csv -k 2", 1, "--like"),
        (f"{SONGS} -k 2 --like morning.csv", 1, "not both"),
        (f"{SONGS} -k 2 --features tempo", 1, "need --like"),
        (f"{SONGS} -k 2 --json --format csv", 1, "--json"),
        ("select song.csv --pref taste.toml -k 2", 1, "Did you mean 'songs.csv'"),
        ("select songs.csv --pref songs.csv -k 2", 1, "not valid TOML"),
        ("select - --like - -k 2", 1, "only once"),
        (f"{SONGS} -k 2 --exclude lsat.csv", 1, "Cannot read lsat.csv"),
        (f"{SONGS} -k 2 --exclude lsat.txt", 1, "lsat.txt"),
        (f"{SONGS} -k 2 --include-rows 1,x", 1, "'x'"),
        (f"{SONGS} -k 2 --cap artist", 1, "--cap artist=2"),
        (f"{SONGS} -k 2 --cap artst=1", 1, "Did you mean 'artist'"),
        (f"{SONGS} -k 2 --cap artist=1.5", 1, "--cap artist=1.5: max counts items"),
        (f"{SONGS} -k 2 --quota genres=jazz", 1, "genre=jazz:3"),
        (f"{SONGS} -k 2 --rule per=artist", 1, "--rule cannot be"),
        (f"{SONGS} -k 2 --quota genres=jazz:3", 3, "k = 3"),
        (f"{SONGS} -k 2 --replace s001", 1, "Blue Umbrella"),
        (f"{SONGS} -k 2 --stand-ins-rows 999", 1, "999"),
        (f"{SONGS} -k 2 --order-by temp", 1, "Did you mean 'tempo'"),
        (f"{SONGS} -k 2 -o next.m3u", 1, "`file` column"),
        (f"{SONGS} -k 2 -o a.csv --why-not nothing", 1, "'nothing'"),
        ("select foods.csv -k 2 --high protien", 1, "Did you mean 'protein'"),
        ("select foods.csv -k 2 --high fat --low fat", 1, "different things of 'fat'"),
        ("select foods.csv -k 2 --high group", 1, "group"),
        ("select foods.csv -k 2 --near fat", 1, "--near tempo=120"),
        ("select foods.csv -k 2 --near fat=lots", 1, "'lots'"),
        ("select foods.csv -k 2 --between fat=3", 1, "90..130"),
        ("select foods.csv -k 2 --maximize fat --minimize fat", 1, "same column"),
        (f"{SONGS} -k 2 --arc energy", 1, "energy=0.2,1,0.4"),
        (f"{SONGS} -k 2 --arc tempo=90,130", 1, "the set's lowest"),
        (f"{SONGS} -k 2 --smooth tempo --order-by energy", 1, "--arc"),
        (f"{SONGS} -k 2 --apart s001,s0022", 1, "no 's0022'. Did you mean"),
        (f"{SONGS} -k 2 --save -", 1, "--save needs"),
        (f"{SONGS} -k 2 --high tempo --save taste.toml", 1, "overwrite the input"),
        ("evaluate history.csv --plots songs.csv", 1, "Name a folder"),
        ("paper blocks --task castel", 1, "Did you mean 'castle'"),
        ("studio songs.csv --port 70000", 1, "65535"),
    ],
)
def test_bad_input_gets_one_paragraph_and_writes_nothing(cli, here, line, status, words):
    before, ran = contents(here), cli(line)
    assert (ran.status, ran.out) == (status, "")
    assert ran.err.splitlines()[-1].startswith("Error: ") and words in ran.err.splitlines()[-1]
    assert contents(here) == before


@pytest.mark.parametrize(
    "flags", ["-o no/a.csv", "-o a.doc", "-o .", "-o ''", "--report a.csv", "--copy-to ."]
)
def test_outputs_are_checked_before_the_pool_is_read(cli, flags):
    ran = cli(f"select missing.csv --pref taste.toml -k 2 {flags}")
    assert ran.status == 1 and "missing.csv" not in ran.err


@pytest.mark.parametrize(
    "line",
    [
        f"{SONGS} -k 2 -o songs.csv",
        f"{SONGS} -k 2 -o ./photos/../songs.csv",
        f"{SONGS} -k 2 -o soft.csv",
        f"{SONGS} -k 2 -o hard.csv",
        "select soft.csv --pref taste.toml -k 2 -o songs.csv",
        f"{SONGS} -k 2 --exclude morning.csv -o morning.csv",
        f"{SONGS} -k 2 --join foods.csv -o foods.csv",
        "select songs.csv --like morning.csv -k 2 -o morning.csv",
        "select parts --pref taste.toml -k 2 -o parts/a.parquet",
        "select parts --pref taste.toml -k 2 -o parts/new.parquet",
        "select photos -k 2 -o photos/0.png",
        "select photos -k 2 --copy-to photos/kept",
        "select listed.csv --pref bytes.toml -k 1 -o photos/0.png",
        "learn history.csv -o history.csv",
        "learn morning.csv --pool songs.csv -o hard.csv",
        "features songs.csv -o songs.csv",
        "studio songs.csv --examples hard.csv",
    ],
)
def test_no_output_goes_over_an_input(cli, here, photos, line):
    Path("soft.csv").symlink_to("songs.csv")
    os.link("songs.csv", "hard.csv")
    Path("parts").mkdir()
    pl.read_csv("songs.csv").write_parquet("parts/a.parquet")
    Path("listed.csv").write_text("file,bytes\nphotos/0.png,1\nphotos/1.png,2\n")
    Path("bytes.toml").write_text('[features.bytes]\nquality = "high"\n')
    before, ran = contents(here), cli(line)
    assert ran.status == 1 and ("Cannot write" in ran.err or "would join" in ran.err)
    assert contents(here) == before


def test_a_fault_of_ours_is_one_paragraph_too(cli, monkeypatch):
    monkeypatch.delenv("DDPREF_DEBUG")
    monkeypatch.setattr("ddpref.select", lambda *given, **named: 1 / 0)
    ran = cli(f"{SONGS} -k 2")
    assert ran.status == 70 and "DDPREF_DEBUG" in ran.err and "Traceback" not in ran.err
