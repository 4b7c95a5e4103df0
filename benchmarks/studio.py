"""How long the studio takes from a slider's move to the frame that shows the new set.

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

SIZES = (10_000, 100_000)
MOVES = 24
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
TIMED = """(input, [value, watched]) => new Promise((resolve) => {
  const start = performance.now();
  const observer = new MutationObserver(() => {
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
  });
  observer.observe(document.querySelector(watched), { childList: true });
  input.value = value;
  input.dispatchEvent(new Event("input"));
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


def press(page, name, place=0):
    settled(page).get_by_role("button", name=name).nth(place).click()


def timed(page, label, value, watched):
    control = settled(page).get_by_label(label).filter(visible=True).first
    return control.evaluate(TIMED, [value, watched])


def slider_moves(page):
    """Alpha, a weight and a diversity in turn."""
    labels = ("Alpha", "Weight of", "Diversity of")
    values = np.random.default_rng(0).uniform(0.1, 0.9, MOVES).round(2).tolist()
    times = [timed(page, labels[n % 3], value, ".set") for n, value in enumerate(values)]
    assert (
        page.locator(".set .items li").count() == 10 and not page.locator(".set .problem").count()
    )
    return times


def cases(page):
    page.wait_for_selector(".set li")
    yield "slider, stated preference", slider_moves(page)
    page.get_by_role("link", name="Teach", exact=True).click()
    page.get_by_label("Search").wait_for()
    yield "search", [timed(page, "Search", f"word{n}", ".rows") for n in range(MOVES)]
    for words in ("style3;", "style4;", "style5;"):
        page.get_by_label("Search").fill(words)
        for place in range(8):
            settled(page).locator(".rows input").nth(place).check()
        press(page, "Save 8")
    settled(page).get_by_role("link", name="Steer", exact=True).click()
    yield f"slider, learned (features: {page.locator('.feature').count()})", slider_moves(page)
    for name, place in (("Add rule", 0), ("Pin Word", 0), ("Pin Word", 3), ("Ban Word", 9)):
        press(page, name, place)
    yield "the same, with a cap, 2 pins and a ban", slider_moves(page)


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
