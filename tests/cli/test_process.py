"""What only a real process shows: pipes, signals, a terminal and start-up."""

import io
import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from rich.cells import cell_len

from ddpref import progress
from ddpref.cli import console

DDPREF = [sys.executable, "-m", "ddpref"]
FROM_INPUT = [*DDPREF, "select", "-", "--pref", "taste.toml", "-k", "3"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and a pseudo-terminal")


def test_standard_input_is_a_pool_and_is_never_overwritten(songs):
    def piped(*flags):
        with Path("songs.csv").open("rb") as pool:
            return subprocess.run([*FROM_INPUT, *flags], stdin=pool, capture_output=True)

    assert json.loads(piped("--json").stdout) == songs("-k 3 --json").json
    assert b"standard input" in piped("-o", "songs.csv").stderr


@posix
def test_a_closed_pipe_ends_quietly_with_the_file_written():
    reader, writer = os.pipe()
    os.close(reader)
    ran = subprocess.run(
        [*FROM_INPUT, "-o", "next.csv"],
        input=Path("songs.csv").read_bytes(),
        stdout=writer,
        stderr=subprocess.PIPE,
    )
    os.close(writer)
    assert ran.returncode == 141 and b"Error" not in ran.stderr
    assert len(Path("next.csv").read_bytes().splitlines()) == 4


@posix
@pytest.mark.parametrize(("pool", "taste"), [("slow", "taste.toml"), ("songs.csv", "slow")])
def test_ctrl_c_ends_a_wait_for_input_with_one_word(pool, taste):
    os.mkfifo("slow")
    line = [*DDPREF, "select", pool, "--pref", taste, "-k", "3"]
    # Opening the pipe waits until the command reads from it.
    with (
        subprocess.Popen(line, stderr=subprocess.PIPE) as process,
        Path("slow").open("wb"),
    ):
        time.sleep(0.5)  # so that the signal comes during the read, and not just before it
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=30)[1], process.returncode) == (b"Interrupted.\n", 130)


@posix
def test_a_wide_table_fits_a_terminal_of_80_columns():
    names = [f"a feature named {f}" for f in range(22)]
    rows = [[f"{'夜の歌' * 9} {r}", "An artist " * 5, *[str(r * 1.5)] * 22] for r in range(6)]
    Path("wide.csv").write_text(
        "\n".join(map(",".join, [["title", "artist", *names], *rows])), "utf-8"
    )
    Path("p.toml").write_text("".join(f'[features."{name}"]\nquality = "high"\n' for name in names))
    ours, theirs = os.openpty()
    line = [*DDPREF, "select", "wide.csv", "--pref", "p.toml", "-k", "3"]
    environment = os.environ | {"COLUMNS": "80", "PYTHONUTF8": "1"}
    subprocess.run(line, stdout=theirs, stderr=subprocess.DEVNULL, env=environment, check=True)
    os.close(theirs)
    shown = b""
    with suppress(OSError):  # Linux signals the end this way
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    header, *lines = re.sub(r"\x1b\[[\d;]*m", "", shown.decode()).splitlines()
    assert len(lines) == 3 and max(map(cell_len, lines)) <= 80
    assert "title" in header and "artist" in header and "7.5" in lines[0]


def test_help_loads_no_numerical_library():
    code = "import sys; from ddpref.cli import run; run(['select', '--help']); print(*sys.modules)"
    out = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert b"--like" in out and not {b"numpy", b"polars", b"numba"} & set(out.split())


@pytest.mark.parametrize(
    ("terminal", "patience", "drawn"), [(True, 0, True), (True, 60, False), (False, 0, False)]
)
def test_a_bar_needs_a_terminal_and_long_work(monkeypatch, terminal, patience, drawn):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(console, "_BAR_DELAY", patience)
    monkeypatch.setenv("TERM", "xterm")
    with console.reporting():
        for _ in progress.track(range(2), "Outer", 2):
            assert list(progress.track(range(3), "Inner", 3)) == [0, 1, 2]
            time.sleep(0.05)
    assert ("Outer" in screen.getvalue()) == drawn and "Inner" not in screen.getvalue()
