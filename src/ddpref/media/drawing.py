"""Pictures to look at: thumbnails, contact sheets, and a classifier's labelling."""

import io
import math
import os
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ddpref.errors import InputError, needs_extra
from ddpref.files import whole_file
from ddpref.media import images
from ddpref.media.classes import PixelClassifier
from ddpref.media.paths import shared_start
from ddpref.media.pictures import open_picture

with needs_extra("images", "Drawing images"):
    from PIL import Image, ImageColor, ImageDraw, ImageFont, PngImagePlugin

    from ddpref.media.cache import on_all_cores


MOST_ON_A_SHEET = 2500
_MARK = "Drawn by ddpref"  # only a picture that says so is ever replaced
_LINE = 24
# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#56b4e9", "#f0e442", "#009e73", "#cc79a7", "#0072b2", "#d55e00", "#e69f00", "#000000")


def thumbnail(file: Path, size: int) -> bytes:
    jpeg = io.BytesIO()
    open_picture(file, size).image.convert("RGB").save(jpeg, "JPEG", quality=85)
    return jpeg.getvalue()


def write_sheet(files: list[Path], path: Path) -> None:
    if not 1 <= len(files) <= MOST_ON_A_SHEET:
        raise InputError(
            f"A contact sheet holds 1 to {MOST_ON_A_SHEET:,} images, not {len(files):,}."
        )
    across = math.ceil(len(files) ** 0.5)
    side, gap = 320 if across <= 12 else 160, 12
    width, height = side + gap, side + gap + _LINE
    down = math.ceil(len(files) / across)
    sheet = Image.new("RGB", (gap + across * width, gap + down * height), "white")
    texts = captions(files, side)
    opened = on_all_cores(lambda file: open_picture(file, side).image, files, "Drawing the sheet")
    for number, (_, image) in enumerate(opened):
        if isinstance(image, InputError):
            raise image
        cell = Image.new("RGB", (side, side + _LINE), "white")
        cell.paste("#f2f2f2", (0, 0, side, side))
        cell.paste(image.convert("RGB"), ((side - image.width) // 2, (side - image.height) // 2))
        _write(cell, (0, side + 4), texts[number])
        sheet.paste(cell, (gap + number % across * width, gap + number // across * height))
    _save(sheet, path)


def captions(files: list[Path], width: int) -> list[str]:
    """Each file's number and name. A name that is too wide keeps the part that tells it apart."""
    root, counts = os.path.commonpath([f.parent for f in files]), Counter(f.name for f in files)
    names = [f.name if counts[f.name] == 1 else f.relative_to(root).as_posix() for f in files]
    ordered = sorted(set(names))  # the names that begin most like a name are its neighbours here
    near = {name: ordered[max(at - 1, 0) : at + 2] for at, name in enumerate(ordered)}
    return [_fitted(f"{n}.  ", name, near[name], width) for n, name in enumerate(names, 1)]


def _fitted(number: str, name: str, names: list[str], width: int) -> str:
    """`name`, cut to `width` pixels around the place where it differs from the other `names`."""
    shared = max((shared_start(name, other) for other in names if other != name), default=0)
    start, end = 0, len(name)
    while True:
        text = f"{number}{'…' * (start > 0)}{name[start:end]}{'…' * (end < len(name))}"
        if _font().getlength(text) <= width:
            return text
        # Cut the side that lies farther from the first letter that no other name shares.
        start, end = (start + 1, end) if shared - start > end - shared else (start, end - 1)


def write_overlays(targets: dict[Path, Path], classifier: PixelClassifier) -> None:
    def draw(file: Path) -> None:
        _save(_overlay(open_picture(file, images.SIDE).image, classifier), targets[file])

    for _, problem in on_all_cores(draw, list(targets), "Drawing overlays"):
        if problem:
            raise problem


def _overlay(image: Image.Image, classifier: PixelClassifier) -> Image.Image:
    """The image beside its labelling, above a key with each class's share."""
    labels, names = classifier.label(image), classifier.classes
    colours = [*_COLOURS, *(f"hsl({n * 137 % 360},70%,40%)" for n in range(len(names)))]
    palette = np.array([ImageColor.getrgb(colour) for colour in colours], np.uint8)
    width, height = (max(1, round(n * 384 / max(image.size))) for n in image.size)
    shown = image.convert("RGB").resize((width, height))
    paint = Image.fromarray(palette[labels]).resize(shown.size, Image.Resampling.NEAREST)
    page = Image.new("RGB", (768 + 8, height + 8 + _LINE * math.ceil(len(names) / 4)), "white")
    page.paste(shown)
    page.paste(Image.blend(shown.convert("L").convert("RGB"), paint, 0.55), (width + 8, 0))
    for number, name in enumerate(names):
        x, y = 4 + number % 4 * 192, height + 8 + number // 4 * _LINE
        page.paste(colours[number], (x, y, x + 16, y + 16))
        _write(page, (x + 22, y), f"{name} {(labels == number).mean():.0%}")
    return page


def _write(image: Image.Image, place: tuple[int, int], text: str) -> None:
    ImageDraw.Draw(image).text(place, text, "black", _font())


@cache
def _font() -> Any:
    """Pillow's own font has no accented letters, so it comes last."""
    for name in ("DejaVuSans.ttf", "Arial.ttf", "arial.ttf"):
        with suppress(OSError):
            return ImageFont.truetype(name, 13)
    return ImageFont.load_default(14)


def _save(image: Image.Image, path: Path) -> None:
    if os.path.lexists(path) and not _is_ours(path):
        raise InputError(f"{path} exists and may be an original, so it stays. Choose another name.")
    text = PngImagePlugin.PngInfo()
    text.add_text("comment", _MARK)
    with whole_file(path) as draft:
        image.save(draft, comment=_MARK, pnginfo=text, quality=90)


def _is_ours(path: Path) -> bool:
    with suppress(OSError, Image.DecompressionBombError), Image.open(path) as image:
        return image.info.get("comment") in (_MARK, _MARK.encode())
    return False
