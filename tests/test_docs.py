"""The examples in the README and the docs run, page by page and in order."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import ddpref
from ddpref.cli import run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run -->\n+)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@every_page
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for skipped, language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if skipped:
            continue
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "toml":  # a block whose first line names a file becomes that file
            file = tmp_path / (re.match(r"# (\S+\.toml)\n", code) or [0, "block.toml"])[1]
            file.write_text(code, encoding="utf-8")
            ddpref.load(file)
        elif language == "sh":
            for line in re.findall(r"^ddpref .*", code.replace("\\\n", " "), re.MULTILINE):
                assert run(shlex.split(line, comments=True)[1:]) == 0, line


def test_the_readme_shows_what_its_first_command_prints(capsys, monkeypatch):
    (*_, command), (*_, shown) = BLOCK.findall(PAGES[0].read_text(encoding="utf-8"))[:2]
    monkeypatch.chdir(ROOT)
    assert run(shlex.split(command.split("bin/ddpref")[1])) == 0
    printed = capsys.readouterr()
    assert shown.splitlines() == [*printed.out.splitlines(), printed.err.splitlines()[-1]]


@every_page
def test_the_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
