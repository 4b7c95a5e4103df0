"""Run by an install with every extra: it reads a song, an image, a workbook and a sentence."""

import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image

import ddpref
from ddpref.columns import minilm

for folder in ("songs", "photos"):
    Path(folder).mkdir()

with wave.open("songs/tone.wav", "wb") as song:
    song.setparams((1, 2, 32_000, 0, "NONE", ""))
    song.writeframes((9000 * np.sin(np.arange(64_000) / 10)).astype("<i2").tobytes())
assert ddpref.read("songs").numbers("duration").tolist() == [2]

Image.radial_gradient("L").save("photos/ring.jpg")
command = [Path(sys.executable).with_name("ddpref"), "features", "photos", "-o", "photos.xlsx"]
subprocess.run(command, check=True)
assert ddpref.read("photos.xlsx").numbers("width").tolist() == [256]

try:
    dog, puppy, tax = minilm.embed(pl.Series(["a small dog", "a puppy", "tax returns"]))
except ddpref.InputError as error:
    if "Cannot get" not in str(error) and sys.version_info < (3, 15):  # `all` lacks it there
        raise
    print(f"Skipped the sentence model: {error}")
else:
    assert dog @ puppy > dog @ tax
