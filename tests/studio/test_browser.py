"""The page itself, in the Chromium that is on PATH."""

import csv
import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path
from random import Random

import pytest

import ddpref

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
WAIT = 120_000  # milliseconds; a first run compiles the search
expect.set_options(timeout=WAIT)

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
STATE_ON_PAGE = """[
  ...[...document.querySelectorAll("#undo, #redo, aside, .rows, .set, .lines, .sentence, .chips")]
    .map((node) => node.textContent),
  ...[...document.querySelectorAll(".overall input, .feature > .slider input, :checked:is(input)")]
    .map((node) => `${node.ariaLabel} ${node.value}`),
].sort()"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=["--disable-gpu", *OFFLINE])
        yield browser
        browser.close()


@pytest.fixture
def visit(browser, launch):
    """Opens a studio. Any fault, breach of policy or request elsewhere fails the test."""
    context, faults = browser.new_context(viewport={"width": 1300, "height": 900}), []
    context.set_default_timeout(WAIT)
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    context.on("console", lambda line: "422" in line.text or faults.append(line.text))

    own = ["blob:", "file:"]
    context.on("request", lambda one: one.url.startswith(tuple(own)) or faults.append(one.url))

    def visit(*arguments):
        _, address = launch(*arguments)
        own.append(address)
        page = context.new_page()
        page.goto(address)
        page.locator(".rows input").first.wait_for(state="attached")
        return page

    yield visit
    context.close()
    assert faults == []


def settled(page):
    page.wait_for_function("() => !document.body.ariaBusy")
    return page


def press(page, name, within="body"):
    page.locator(within).get_by_role("button", name=name).first.click()
    settled(page)


def go(page, view):
    page.get_by_role("link", name=view, exact=True).click()
    expect(page.locator("[aria-current]")).to_have_text(view)
    settled(page)


def teach(page, *places):
    for place in places:
        settled(page).locator(".rows input").nth(place).check()
    press(page, f"Save {len(places)} items")


def shown(page):
    return (
        settled(page)
        .locator(".set [data-row]")
        .evaluate_all("all => all.map(li => +li.dataset.row)")
    )


def download(page, name):
    with page.expect_download() as event:
        page.get_by_role("dialog").get_by_role("button", name=name).click()
    event.value.save_as(path := Path(event.value.suggested_filename))
    return path


def run(command):
    return subprocess.check_output([sys.executable, "-m", *shlex.split(command)])


def rows_of(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_teach_steer_export_and_the_command_agrees(songs, visit):
    page = visit(songs.name)
    for words in ("jazz", "soul"):
        page.get_by_label("Search").fill(words)
        teach(page, 0, 1, 2, 3, 4)
    press(page, "20 at random")
    expect(page.locator(".rows input")).to_have_count(20)
    teach(page, 0, 4, 8, 12, 16)
    expect(page.get_by_text("3 saved sets")).to_be_visible()
    expect(page.locator(".suggested li")).to_have_count(10)

    press(page, "Export")
    run(page.locator("pre.learn").inner_text() + " -o learned.toml")
    assert ddpref.load(download(page, "songs.toml")) == ddpref.load("learned.toml")
    press(page, "Close")

    go(page, "Steer")
    page.get_by_label("Set size").fill("7")
    page.get_by_label("Balance", exact=True).fill("0.3")
    page.get_by_label("Importance of").first.fill("2")
    page.get_by_label("Variety of").first.fill("0")
    press(page, "Add rule")
    before = shown(page)
    press(page, "Pin", ".set li:nth-child(2)")
    assert shown(page) == before
    banned = next(row for row in shown(page) if row != before[1])
    press(page, "Ban", f'.set [data-row="{banned}"]')
    before_swap = shown(page)
    press(page, "Swap", '.set li:not(:has([aria-pressed="true"]))')
    press(page, "Use this")
    rows = shown(page)
    assert len(rows) == 7 and before[1] in rows and banned not in rows
    assert len(set(rows) - set(before_swap)) == 1

    press(page, "Export")
    preference = ddpref.load(download(page, "songs.toml"))
    assert preference.alpha == 0.3 and "at most 1 per artist" in map(str, preference.rules)
    assert any((one.weight, one.diversity) == (2, 0) for one in preference.features.values())
    command = page.locator("pre.select").inner_text()
    assert command.startswith("ddpref select songs.csv --pref songs.toml -k 7 ")
    assert json.loads(run(f"{command} --json"))["indices"] == rows
    taught = {row["id"] for row in rows_of("songs.examples.csv") if row["chosen"] == "1"}
    assert not taught & {rows_of(songs)[row]["id"] for row in rows}
    assert rows_of(download(page, "CSV")) == [rows_of(songs)[row] for row in rows]
    press(page, "Close")

    go(page, "Compare")
    expect(page.get_by_text("Pair 1 of")).to_be_visible()
    while settled(page).locator(".answers").count():
        press(page, "No preference")
    expect(page.locator(".results li").first).to_contain_text("as much as your own in 3 of 3 pairs")
    press(page, "Start again")
    expect(page.get_by_text("Pair 1 of")).to_be_visible()


def test_random_clicks_leave_what_a_fresh_page_shows(songs, visit):
    page, random = visit(songs.name, "--pref", "taste.toml", "-k", "4"), Random(0)
    targets = {
        "Teach": [".rows input", ".rows input", ".tray .primary", ".segments *", "aside .check"],
        "Steer": [".set .actions :not([data-key^=Swap])", ".chips button", ".ruling form button",
                  ".rules [data-key^=Remove]", ".feature .actions button", ".feature .segments *",
                  "[type=range]", ".goals button", ".order button", ".problem button"],
    }  # fmt: skip
    for step in range(24):
        go(page, view := random.choice(list(targets)))
        selector = random.choice([*targets[view], "#undo", "#undo", "#redo"])
        found = page.locator(f":is({selector}):not(:disabled)").filter(visible=True)
        if count := min(found.count(), 8):
            found.nth(random.randrange(count)).click()
        if step % 6 == 5:
            left = settled(page).evaluate(STATE_ON_PAGE)
            with page.context.new_page() as fresh:  # a tab behind another one is slowed down
                fresh.goto(page.url)
                fresh.locator(".rows input").first.wait_for(state="attached")
                assert settled(fresh).evaluate(STATE_ON_PAGE) == left


def test_a_double_click_does_one_thing(songs, visit):
    page = visit(songs.name, "--pref", "taste.toml")

    def twice(name, within="body"):
        target = page.locator(within).get_by_role("button", name=name).first
        target.hover()
        for clicks in (1, 2):  # the page has changed by the second
            page.mouse.down(click_count=clicks)
            page.mouse.up(click_count=clicks)
            settled(page)

    twice("Ban", ".set ol")
    expect(page.get_by_role("button", name="1 ban")).to_be_visible()
    page.get_by_label("Amount", exact=True).fill("3")
    twice("Add rule")
    expect(page.locator(".rules li")).to_have_count(2)
    twice("Remove", ".rules")
    expect(page.locator(".rules li")).to_have_count(1)
    go(page, "Teach")
    teach(page, 0, 1)
    teach(page, 2, 3)
    go(page, "Compare")
    twice("No preference")
    expect(page.get_by_text("Pair 2 of")).to_be_visible()


def test_rules_goals_pairs_and_an_order_by_their_forms(songs, visit):
    page, pool = visit(songs.name, "--pref", "taste.toml"), rows_of(songs)

    def fill_in(form, button, **fields):
        for label, value in fields.items():
            field = page.locator(form).get_by_label(label.replace("_", " "), exact=True)
            is_list = field.evaluate("node => node.tagName") == "SELECT"
            field.select_option(label=value) if is_list else field.fill(value)
        press(page, button, form)

    fill_in(".ruling", "Add rule", Amount="many")
    expect(page.locator(".ruling form .problem")).to_contain_text("The amount cannot be 'many'")
    fill_in(".ruling", "Add rule", Amount="0", Scope="where", Column="genres", Value="jaz")
    expect(page.locator(".ruling form .problem")).to_contain_text("Did you mean 'jazz'?")
    fill_in(".ruling", "Add rule", Amount="1000", Of_what="tempo in total", Scope="in the set")
    press(page, "Edit", ".rules li:nth-child(2)")
    expect(page.get_by_label("Of what")).to_have_value("sum tempo")
    fill_in(".ruling", "Save rule", Amount="1100")
    total = sum(int(pool[row]["tempo"]) for row in shown(page))
    expect(page.locator(".rules .result").last).to_have_text(f"{total:,} of 1,100")

    fill_in(".order", "Add order", Order="Rising", Column_of_order="energy")
    energies = [float(pool[row]["energy"]) for row in shown(page)]
    assert energies == sorted(energies)
    fill_in(".goals", "Add goal", Column_of_goals="acousticness")
    expect(page.locator(".goals .result")).to_contain_text("in total")
    fill_in(".pairing", "Add pair", One_item=pool[0]["title"], Another_item=pool[1]["title"])
    expect(page.locator(".pairs")).to_contain_text(pool[1]["title"])

    page.get_by_label("Set size").fill("20")
    expect(page.locator(".ruling div.problem")).to_contain_text("No set of 20 can obey")
    expect(page.get_by_role("button", name="Export")).to_be_disabled()
    page.locator(".ruling div.problem button").first.click()
    expect(page.locator(".ruling div.problem")).to_have_count(0)
    page.get_by_role("button", name="Start over").click()
    settled(page).get_by_label("Number of sets").fill("2")
    assert len(shown(page)) == 20


def test_a_conflict_comes_into_sight(songs, visit):
    page, pool = visit(songs.name, "--pref", "taste.toml"), rows_of(songs)
    press(page, "Pin", ".set li")
    artist = pool[shown(page)[0]]["artist"]
    page.get_by_role("button", name="Start over").scroll_into_view_if_needed()
    expect(page.locator(".rules")).not_to_be_in_viewport()
    press(page, "Pin an item")
    page.get_by_role("dialog").get_by_label("Search").fill(artist)
    settled(page).get_by_role("dialog").locator(".rows input:not(:checked)").first.click()
    press(page, "Close")
    expect(page.locator(".ruling div.problem")).to_be_in_viewport()
    expect(page.locator(".rules .failing")).to_contain_text("at most 1 per artist")


def test_a_wide_table_keeps_its_titles_in_sight(data, tmp_path, visit):
    page = visit(shutil.copy(data / "exportify" / "liked_songs.csv", tmp_path))
    assert page.locator(".rows table").bounding_box()["width"] < 1100
    page.get_by_label("All columns").check()
    settled(page).locator(".rows td").last.scroll_into_view_if_needed()
    expect(page.locator(".rows b").last).to_be_in_viewport()
    teach(page, 0, 1)
    teach(page, 2, 3)
    go(page, "Compare")
    expect(page.locator(".pair")).to_contain_text("Genres")
    press(page, "Look at", ".pair")
    expect(page.locator("dl > div", has_text="Duration")).to_contain_text(re.compile(r"\d:\d\d$"))
    press(page, "Close")
    page.set_viewport_size({"width": 360, "height": 700})
    go(page, "Steer")
    expect(page.locator(".set li").nth(4)).to_be_in_viewport()
    for fact in page.locator(".set li").first.locator(".facts span").all():
        expect(fact).to_be_in_viewport(ratio=1)


def test_an_example_that_left_the_pool_is_shown_as_saved(songs, visit):
    page = visit(songs.name)
    teach(page, 0, 1, 2)
    page.get_by_role("checkbox", name="Leave out the 3 items").click()
    press(page, "Export")
    assert "--exclude-rows" not in page.locator("pre.select").inner_text()
    first = rows_of(songs)[0]["title"]
    header, _, *rest = songs.read_text("utf-8").splitlines(keepends=True)
    songs.write_text("".join([header, *rest]), "utf-8")
    page.close()
    page = visit(songs.name)
    go(page, "Teach")
    expect(page.locator(".examples")).to_contain_text("3 items")
    expect(page.locator(".examples")).to_contain_text("1 of the 3 no longer in the pool")
    press(page, "Set 1")
    expect(page.get_by_role("dialog").locator("li")).to_have_count(3)
    expect(page.get_by_role("dialog")).to_contain_text(first)


def test_from_nothing_by_pointer_and_keyboard(songs, visit):
    page, pool = visit(songs.name), rows_of(songs)
    tempos = sorted(float(row["tempo"]) for row in pool)

    def picked():
        return sorted(float(pool[row]["tempo"]) for row in shown(page))

    page.locator(".rows input").first.focus()
    for key in ("Space", "ArrowDown", "ArrowDown", "Space"):
        page.keyboard.press(key)
    settled(page).reload()
    expect(page.locator(".tray b")).to_have_text([pool[0]["title"], pool[2]["title"]])
    expect(page.locator(".rows :checked")).to_have_count(2)
    expect(page.locator("#undo")).to_have_text(f"Undo: tick “{pool[2]['title']}”")

    go(page, "Steer")
    press(page, "Add tempo")
    assert picked() == tempos[-10:]
    handles = page.get_by_role("slider", name="Liking for tempo")
    handles.first.focus()
    page.keyboard.press("End")
    expect(handles.first).to_have_attribute("aria-valuenow", "1.00")
    assert picked()[0] == tempos[0]
    page.keyboard.press("Control+z")
    assert picked() == tempos[-10:]

    press(page, "Any")
    middle = handles.nth(handles.count() // 2)
    middle.hover()
    page.mouse.down()
    page.mouse.move(middle.bounding_box()["x"], 0, steps=4)
    page.mouse.up()
    peak = float(middle.get_attribute("aria-label").split()[-1])
    assert max(abs(t - peak) for t in picked()) == sorted(abs(t - peak) for t in tempos)[9]

    press(page, "Add genres")
    page.get_by_label("Variety of genres").fill("0")
    page.get_by_label("Favour a value of genres").fill("JAZZ")
    page.keyboard.press("Enter")
    press(page, "Remove tempo")
    rows = shown(page)
    assert all("jazz" in pool[row]["genres"] for row in rows)
    page.reload()
    expect(page.locator(".set li")).to_have_count(10)
    assert shown(page) == rows

    press(page, "Swap", ".set li:nth-child(3)")
    page.keyboard.press("Escape")
    expect(page.locator(".set li:nth-child(3) :focus")).to_have_text("Swap")
    press(page, "Pin an item")
    page.get_by_role("dialog").locator(".rows input").first.click()
    settled(page).keyboard.press("Escape")  # its button has been drawn again
    expect(page.locator(":focus")).to_have_text("Pin an item…")

    page.set_viewport_size({"width": 360, "height": 700})
    for view in ("Teach", "Steer", "Compare"):
        go(page, view)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    paper = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(paper)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(paper) != light


def test_text_stays_text_everywhere(tmp_path, monkeypatch, visit):
    monkeypatch.chdir(tmp_path)
    titles = ["<script>alert(1)</script>", "=1+1", '"><img src=x onerror=alert(2)>', "@SUM(1)"]
    column, group = "<u>kind", "<u>rock"
    with Path("<u>.csv").open("w", newline="") as file:
        rows = [[title, [group, "=2+2"][n % 2], n] for n, title in enumerate([*titles, "a", "b"])]
        csv.writer(file).writerows([["title", column, "__proto__"], *rows])
    page = visit("<u>.csv")

    def is_text(where, texts=titles):
        for text in texts:
            expect(page.locator(where).first).to_contain_text(text)
        expect(page.locator("body :is(script, u), img[onerror]")).to_have_count(0)

    is_text("h1", ["<u>.csv"])
    is_text(".rows", [*titles, column, group])
    for _ in range(2):
        teach(page, 0, 1, 2, 3)
    press(page, "Look at", ".rows")
    is_text("dialog", [titles[0], column, group])
    press(page, "Close")
    is_text(".suggested")
    is_text(".examples")
    go(page, "Compare")
    is_text(".pair")
    go(page, "Steer")
    while page.locator(".chips button").count():
        press(page, "Add", ".chips")
    is_text(".set")
    is_text(".features", [column, group, "__proto__"])
    press(page, "Export")
    for path in (download(page, "CSV"), "<u>.examples.csv"):
        assert {"'=1+1", "'@SUM(1)", titles[0]} <= {row["title"] for row in rows_of(path)}
        assert set(titles) <= set(ddpref.read(path).labels("title"))
    with zipfile.ZipFile(download(page, "Excel")) as book:
        assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")
        assert b"=1+1" in book.read("xl/sharedStrings.xml")
    assert {column, "__proto__"} <= set(
        tomllib.loads(download(page, ".toml").read_text())["features"]
    )
    report = download(page, "Report").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in report and "<script>alert" not in report and "<u>" not in report


def test_two_tabs_teach_from_thumbnails(photos, visit):
    first = visit(photos, "-k", "3")
    expect(first.locator("[aria-current]")).to_have_text("Teach")
    expect(first.locator(".grid img").first).to_have_css("object-fit", "contain")
    press(first, "Look at 2.png")
    expect(first.locator("dialog img")).to_have_js_property("naturalWidth", 64)
    press(first, "Close")
    second = first.context.new_page()
    (opener := photos.with_name("open.html")).write_text(
        f'<meta http-equiv="refresh" content="0; url={first.url}">'
    )
    second.goto(opener.as_uri())  # as the studio starts a browser
    for page, places in ((first, (0, 1)), (second, (4, 5, 6))):
        page.bring_to_front()
        teach(page, *places)
    expect(first.get_by_text("2 saved sets")).to_be_visible()
    expect(second.locator(".grid img").first).to_have_js_property("naturalWidth", 64)
    assert [row["file"] for row in rows_of(f"{photos}.examples.csv")] == [
        f"{n}.png" for n in (0, 1, 4, 5, 6)
    ]
