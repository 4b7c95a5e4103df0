import shutil
import subprocess
import wave

import numpy as np
import pytest
from PIL import Image, ImageDraw


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("DDPREF_CACHE", str(folder))
    return folder


@pytest.fixture
def scene():
    def draw(seed, size=(240, 180), shapes=30):
        rng = np.random.default_rng(seed)
        image = Image.new("RGB", size, tuple(rng.integers(60, 200, 3).tolist()))
        for _ in range(shapes):
            corner = rng.uniform(-0.1, 0.9, 2) * size
            box = [*corner, *(corner + rng.uniform(0.1, 0.3, 2) * size)]
            shape = (
                ImageDraw.Draw(image).ellipse
                if rng.random() < 0.5
                else ImageDraw.Draw(image).rectangle
            )
            shape(box, tuple(rng.integers(20, 210, 3).tolist()))
        return image

    return draw


@pytest.fixture
def photos(tmp_path, scene):
    folder = tmp_path / "photos"
    (folder / "day two").mkdir(parents=True)
    for seed, name in enumerate(["1.jpg", "2.jpg", "3.png", "day two/1.jpg", "day two/Été.JPG"]):
        scene(seed).save(folder / name)
    return folder


@pytest.fixture
def record():
    """Write a WAV file of a tone, which is struck on each beat if a tempo is given."""

    def write(path, hertz=440, seconds=1, tempo=None, level=0.5):
        time = np.arange(int(32000 * seconds)) / 32000
        sound = level * np.sin(2 * np.pi * hertz * time)
        if tempo:
            sound *= np.exp(-30 * (time % (60 / tempo)))
        path.parent.mkdir(parents=True, exist_ok=True)
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, 32000, 0, "NONE", ""))
            file.writeframes((sound * 32767).astype("<i2").tobytes())
        return path

    return write


@pytest.fixture
def music(tmp_path, record):
    names = ["Ann/One/01 Intro", "Ann/Two/01 Intro", "Ann/Two/50% off", "Björk/Jóga", "#1 hit"]
    for number, name in enumerate(names, 1):
        record(tmp_path / "music" / f"{name}.wav", 300 * number, number / 2)
    return tmp_path / "music"


@pytest.fixture
def ffmpeg():
    if not (shutil.which("ffmpeg") and shutil.which("ffprobe")):
        pytest.skip("needs the programs ffmpeg and ffprobe")

    def encode(source, target, *flags, **tags):
        options = [word for tag in tags.items() for word in ("-metadata", "=".join(tag))]
        target.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(
            ["ffmpeg", "-v", "error", "-i", source, *flags, *options, target], check=True
        )
        return target

    return encode
