"""Reading speed, the cache, bursts, variety, and an hour's playlist.

    python benchmarks/media.py [DATA] [--only speed cache bursts variety playlist]

DATA is the folder that holds mars/. Variety needs it; without it, bursts are of drawn scenes alone.
"""

import argparse
import io
import logging
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from sklearn.datasets import load_sample_images

import ddpref
from ddpref import media


def timed_read(folder):
    """Seconds for a new process to read the folder, start-up included."""
    start = time.perf_counter()
    code = "import sys, ddpref; ddpref.read(sys.argv[1])"
    subprocess.run([sys.executable, "-c", code, folder], check=True)
    return time.perf_counter() - start


def speed(work, data, count=200):
    rng = np.random.default_rng(0)
    for number, photo in enumerate(load_sample_images().images):
        large = np.asarray(Image.fromarray(photo).resize((4000, 3000)), np.float32)
        large += rng.normal(0, 6, (3000, 4000, 1))  # grain, for a camera's file size
        jpeg = io.BytesIO()
        Image.fromarray(large.clip(0, 255).astype("u1")).save(jpeg, "JPEG", quality=92)
        for copy in range(count // 2):
            (work / f"{number}-{copy}.jpg").write_bytes(jpeg.getvalue())
    size = np.mean([file.stat().st_size for file in work.iterdir()]) / 1e6
    print(f"12-megapixel JPEGs of {size:.1f} MB: {count / timed_read(work):.1f} a second")


def cache(work, data, count=10_000):
    rng = np.random.default_rng(0)
    for number in range(count):
        (work / str(number % 50)).mkdir(exist_ok=True)
        pixels = rng.integers(0, 255, (48, 64, 3), "u1")
        Image.fromarray(pixels).save(work / str(number % 50) / f"{number}.jpg")
    first, second = timed_read(work), timed_read(work)
    print(f"{count:,} small images: first run {first:.1f} s, second run {second:.2f} s")


def drawn(rng):
    """A scene of a few plain shapes or of hundreds, with or without grain."""
    image = Image.new("RGB", (480, 360), tuple(rng.integers(40, 220, 3).tolist()))
    pen, count = ImageDraw.Draw(image), rng.choice([4, 15, 60, 400])
    for _ in range(count):
        corner = rng.uniform(-20, (440, 320))
        box = [*corner, *(corner + rng.uniform(0.3, 1, 2) * 400 / count**0.45)]
        rng.choice([pen.ellipse, pen.rectangle])(box, tuple(rng.integers(0, 255, 3).tolist()))
    grain = rng.normal(0, rng.choice([0, 12]), (360, 480, 1))
    return Image.fromarray((image + grain).clip(0, 255).astype("u1"))


def shot(scene, rng, blurred):
    """The scene moved by up to 5%, with other exposure and noise, and out of focus or shaken."""
    size = np.array(scene.size)
    corner = 4 + rng.uniform(0, 0.05, 2) * size
    turned = scene.rotate(rng.normal(0, 0.5), Image.Resampling.BICUBIC)
    pixels = np.asarray(turned.crop((*corner, *(corner + 0.95 * size - 8))), float)
    if blurred and rng.random() < 0.5:
        pixels = ndimage.gaussian_filter(pixels, rng.uniform(1, 4), axes=(0, 1))
    elif blurred:
        path = np.pad(np.ones((1, 7)), ((4, 4), (1, 1)))
        path = ndimage.rotate(path, rng.uniform(0, 180), reshape=False, order=1)
        pixels = ndimage.convolve(pixels, path[..., None] / path.sum())
    pixels = pixels * rng.uniform(0.8, 1.2) + rng.normal(0, rng.uniform(0, 4), pixels.shape)
    return Image.fromarray(pixels.clip(0, 255).astype("u1"))


def bursts(work, data, folders=20):
    makers = {"drawn": lambda rng, count: [drawn(rng) for _ in range(count)]}
    if data:
        files = sorted((data / "mars" / "images").iterdir())
        makers["Mars"] = lambda rng, count: [
            Image.open(file).convert("RGB") for file in rng.choice(files, count, replace=False)
        ]
    for name, make in makers.items():
        for count in (10, 25):
            results = []
            for seed in range(folders):
                rng = np.random.default_rng([seed, count])
                (folder := work / f"{name}-{count}-{seed}").mkdir()
                for burst, scene in enumerate(make(rng, count)):
                    for take in range(rng.integers(2, 8)):
                        blurred = take > 0 and rng.random() < 0.6
                        file = f"{burst}-{rng.integers(10**6)}-{'blurred' if blurred else 'sharp'}"
                        shot(scene, rng, blurred).save(folder / f"{file}.jpg", quality=88)
                pool = ddpref.read(folder)
                picks = ddpref.select(media.default_preference(pool), pool, k=10).rows["file"]
                scenes = {file.split("-")[0] for file in picks}
                results.append((len(scenes), sum("sharp" in file for file in picks)))
            scenes, sharp = np.mean(results, 0)
            print(
                f"{count} bursts of {name} scenes, k = 10: one sharp shot from each of ten in "
                f"{results.count((10, 10))} of {folders} folders; {scenes:.2f} bursts and "
                f"{sharp:.2f} sharp shots on average"
            )


def variety(work, data, parts=40):
    """Labels covered by the default picks from random parts of the Mars folder, and by chance."""
    if not data:
        return
    pool = ddpref.read(data / "mars" / "images", join=data / "mars" / "labels.csv")
    rng = np.random.default_rng(2027)
    for k in (10, 15, 20, 25):
        ours, chance = [], []
        for _ in range(parts):
            part = pool.take(np.sort(rng.choice(pool.height, rng.integers(100, 251), False)))
            labels = part.labels("label").to_numpy()
            picks = ddpref.select(media.default_preference(part), part, k=k).indices
            ours.append(len(set(labels[picks])))
            chance += [len(set(rng.choice(labels, k, replace=False))) for _ in range(200)]
        ours, chance = np.mean(ours), np.mean(chance)
        print(f"k = {k}: {ours:.1f} labels, and {chance:.1f} at random: {ours / chance:.2f} times")


def playlist(work, data, count=48):
    rng, names = np.random.default_rng(0), []
    for number in range(count):
        slow, suffix = number % 3 > 0, ("mp3", "flac", "ogg", "m4a")[number % 4]
        beat = 60 / (rng.uniform(70, 90) if slow else rng.uniform(130, 160))
        tags = {"title": f"Étude {number}", "artist": f"Band {number % 11}"}
        tags["genre"] = "Ambient" if slow else "Dance"
        names.append(f"{tags['artist']}/{tags['title']}.{suffix}")
        (work / "songs" / tags["artist"]).mkdir(parents=True, exist_ok=True)
        wave = f"sin({rng.uniform(1000, 9000)}*t)*exp(-20*mod(t\\,{beat}))/2"
        source = f"aevalsrc={wave}:s=8000:d={rng.uniform(150, 330)}"
        options = [word for tag in tags.items() for word in ("-metadata", "=".join(tag))]
        command = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", source, *options]
        subprocess.run([*command, work / "songs" / names[-1]], check=True)
    calm = [name for number, name in enumerate(names) if number % 3]
    (work / "a.m3u8").write_text("".join(f"songs/{name}\n" for name in calm[:6]), "utf-8")
    windows = "".join(f"C:/Music/{name}\r\n" for name in calm[6:12]).replace("/", "\\")
    (work / "b.m3u").write_text(windows, "cp1252")

    start = time.perf_counter()
    pool = ddpref.read(work / "songs")
    rate = count / (time.perf_counter() - start)
    taste = ddpref.learn([work / "a.m3u8", work / "b.m3u"], pool=pool)
    hour = {"sum": "duration", "max": "1:00:00"}
    picks = pool.take(ddpref.select(taste, pool, rules=[hour], exclude=calm[:12]).indices)
    media.export(picks, work / "hour.m3u")
    probe = ["ffprobe", "-v", "error", "-show_entries", "format=duration", "-of", "csv=p=0"]
    seconds = [
        float(subprocess.check_output([*probe, line], cwd=work))
        for line in (work / "hour.m3u").read_text("utf-8").splitlines()
        if not line.startswith("#")
    ]
    print(
        f"Songs: {rate:.0f} read a second. ffprobe accepts all {len(seconds)} entries, "
        f"{sum(seconds):.0f} s in all; {(picks.labels('genre') == 'Ambient').sum()} are of the "
        "examples' genre"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, cache, bursts, variety, playlist)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    logging.getLogger("ddpref").setLevel(logging.ERROR)
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as work:
            os.environ["DDPREF_CACHE"] = str(Path(work, ".cache"))
            parts[name](Path(work), arguments.data)
