"""How long the studio takes from an action on the page to the frame that shows its result.

Runs `ddpref studio` on invented songs and drives it in the Chromium on PATH:

    python benchmarks/studio.py
"""

import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
from playwright.sync_api import sync_playwright

SIZES = (1_000, 100_000)
MOVES = 9
MEASURES = ("tempo", "energy", "valence", "loudness", "acousticness", "popularity")
STATED = """
features.tempo = { quality = { between = [100, 130], within = 20 }, diversity = 0.5 }
features.energy = { quality = "high", diversity = 0.4 }
features.valence = { quality = "high" }
features.loudness = { quality = "low", diversity = 0.7 }
features.released = { diversity = 1.0 }
features.genres = { quality = { values = { style3 = 1.0 }, otherwise = 0.4 }, diversity = 0.8 }
"""
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
# The timer runs after the frame that the animation callback precedes.
TIMED = """(control, value) => new Promise((resolve) => {
  const start = performance.now();
  const observer = new MutationObserver(() => {
    if (document.body.ariaBusy) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
  });
  observer.observe(document.body, { attributeFilter: ["aria-busy"] });
  if (value === null) return control.click();
  control.value = value;
  control.dispatchEvent(new Event("input", { bubbles: true }));
})"""


def songs(size):
    rng = np.random.default_rng(0)
    measures = dict(zip(MEASURES, rng.beta(2, 3, (len(MEASURES), size)).round(3), strict=True))
    return pl.DataFrame(
        {
            "id": [f"s{row:06}" for row in range(size)],
            "title": [f"Word{a} word{b} word{c}" for a, b, c in rng.integers(0, 3000, (size, 3))],
            "artist": [f"Artist {n}" for n in rng.integers(0, size // 10, size)],
            "genres": [f"style{a};style{b}" for a, b in rng.integers(0, 40, (size, 2))],
            "released": np.datetime64("1960-01-01") + rng.integers(0, 23_000, size),
        }
        | measures
        | {"tempo": (60 + 140 * measures["tempo"]).round(1)}
    )


@contextmanager
def studio(size):
    with tempfile.TemporaryDirectory() as folder:
        songs(size).write_csv(Path(folder, "songs.csv"))
        Path(folder, "taste.toml").write_text(STATED)
        command = [sys.executable, "-m", "ddpref", "studio", "songs.csv", "--pref", "taste.toml"]
        options = {"cwd": folder, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([*command, "--no-browser"], **options) as process:
            try:
                yield next(m[0] for line in process.stderr if (m := re.search(r"http://\S+", line)))
            finally:
                process.kill()


def settled(page):
    page.wait_for_selector("body:not([aria-busy])")
    return page


def timed(control, value=None):
    """Milliseconds for a click or, with a value, for an input."""
    settled(control.page)
    return control.filter(visible=True).first.evaluate(TIMED, value)


def press(page, name, within="body"):
    return timed(page.locator(within).get_by_role("button", name=name))


def slider_moves(page):
    """The balance, an importance and a variety in turn."""
    labels = ("Balance", "Importance of", "Variety of")
    values = np.random.default_rng(0).uniform(0.1, 0.9, MOVES).round(2).tolist()
    times = [timed(page.get_by_label(labels[n % 3]), value) for n, value in enumerate(values)]
    assert (
        page.locator(".set .items li").count() >= 10
        and not page.locator(".ruling div.problem").count()
    )
    return times


def with_aim(page, card, words, column):
    page.get_by_label(card, exact=True).select_option(words)
    page.get_by_label(f"Column of {card.lower()}").select_option(column)
    press(page, "Add", f".{card.lower()}")
    times = slider_moves(page)
    press(page, "Remove", f".{card.lower()}")
    return times


def go(page, view):
    settled(page).get_by_role("link", name=view, exact=True).click()
    page.locator(f".{view.lower()}").wait_for()


def cases(page):
    page.wait_for_selector(".set li")
    yield "slider, stated preference", slider_moves(page)
    yield "  with a total", with_aim(page, "Goals", "The highest total of", "popularity")
    yield "  like the whole pool", with_aim(page, "Goals", "Like the whole pool in", "all")
    yield "  in order", with_aim(page, "Order", "Small steps in", "tempo")
    timed(page.get_by_label("Number of sets"), 3)
    yield "  three sets", slider_moves(page)
    timed(page.get_by_label("Number of sets"), 1)
    page.get_by_label("One item").fill("s000001")
    page.get_by_label("Another item").fill("s000002")
    press(page, "Add pair")
    yield "  with a pair", slider_moves(page)
    press(page, "Start over")
    go(page, "Teach")
    yield "search", [timed(page.get_by_label("Search"), f"word{n}") for n in range(MOVES)]
    ticks, saves = [], []
    for words in ("style3;", "style4;", "style5;"):
        timed(page.get_by_label("Search"), words)
        ticks += [timed(page.locator(".rows input").nth(place)) for place in range(8)]
        saves.append(press(page, "Save 8"))
    yield "tick", ticks
    yield "save and learn", saves
    go(page, "Steer")
    yield f"slider, learned (features: {page.locator('.feature').count()})", slider_moves(page)
    press(page, "Add rule")
    places = (("Pin", 1), ("Pin", 4), ("Ban", 10))
    yield "pin or ban", [press(page, name, f".set li:nth-child({at})") for name, at in places]
    yield "slider, with a cap, 2 pins and a ban", slider_moves(page)


def main():
    print(f"{'rows':>8}  {'milliseconds':<40}{'median':>7}{'90%':>6}{'worst':>6}")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu", *OFFLINE]
        )
        for size in SIZES:
            with studio(size) as address, browser.new_page() as page:
                page.set_default_timeout(120_000)
                page.goto(address)
                for name, times in cases(page):
                    median, most, worst = np.percentile(times, [50, 90, 100])
                    print(f"{size:>8,}  {name:<40}{median:>7.0f}{most:>6.0f}{worst:>6.0f}")
        browser.close()


if __name__ == "__main__":
    main()
