"""Decoding an image file: upright, reduced, and on one scale whatever its depth."""

import datetime as dt
import threading
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ddpref.errors import InputError, needs_extra

with needs_extra("images", "Reading images"):
    from PIL import ExifTags, Image, UnidentifiedImageError
    from pillow_heif import register_heif_opener

register_heif_opener()

MOST_PIXELS = 150_000_000
_LARGE = 25_000_000  # larger decodes take turns, so that memory does not grow with the cores
_turn = threading.Lock()
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF")
# By EXIF orientation. Pillow's `exif_transpose` also rewrites every tag, and fails on an odd one.
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Picture:
    image: Image.Image  # RGB; or F, from 0 to 255, to keep the precision of deep grey
    size: tuple[int, int]  # of the upright original
    taken: str | None


def open_picture(file: Path, side: int) -> Picture:
    """The picture in `file`, with at most `side` pixels on its longer side."""
    too_large = f"{file} has more than {MOST_PIXELS // 10**6} megapixels."
    try:
        with Image.open(file, formats=_FORMATS) as image:
            if image.width * image.height <= MOST_PIXELS:
                return _decode(image, side)
    except Image.DecompressionBombError:
        pass
    except UnidentifiedImageError as error:
        raise InputError(f"{file} is not a JPEG, PNG, TIFF, WebP, HEIC or AVIF image.") from error
    except Exception as error:  # a damaged file can make a decoder raise nearly anything
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {file}: {reason}.") from error
    raise InputError(too_large)


def _decode(image: Image.Image, side: int) -> Picture:
    longer, shorter = max(image.size), min(image.size)
    least = 0.9 * side / longer  # a JPEG decodes much faster at a half, a quarter or an eighth
    image.draft("RGB", (max(1, int(image.width * least)), max(1, int(image.height * least))))
    with _turn if image.width * image.height > _LARGE else nullcontext():
        taken = _taken(image)
        plain = _plain(image)
        turn = _upright(image)  # after decoding, since the TIFF decoder turns the image itself
        plain = plain if turn is None else plain.transpose(turn)
        size = (longer, shorter) if plain.width >= plain.height else (shorter, longer)
        plain.thumbnail((side, side), Image.Resampling.HAMMING)
        image.close()
    return Picture(plain, size, taken)


def _plain(image: Image.Image) -> Image.Image:
    if image.mode[0] in "IF":
        grey = np.nan_to_num(np.array(image, np.float32), copy=False, posinf=0, neginf=0)
        white = max(1 if image.mode == "F" else 65535, grey.max())
        grey *= 255 / white
        return Image.fromarray(grey.clip(0, 255, out=grey))
    if not image.has_transparency_data:
        return image.convert("RGB")
    paper, ink = Image.new("RGB", image.size, "white"), image.convert("RGBA")
    paper.paste(ink, mask=ink)
    return paper


def _upright(image: Image.Image) -> Image.Transpose | None:
    with suppress(Exception):  # damaged EXIF data can raise nearly anything, and spoils no pixel
        return _UPRIGHT[image.getexif()[ExifTags.Base.Orientation]]
    return None


def _taken(image: Image.Image) -> str | None:
    for original in (True, False):
        with suppress(Exception):  # the same; and a camera whose clock is unset writes zeros
            exif = image.getexif()
            tags = exif.get_ifd(ExifTags.IFD.Exif) if original else exif
            text = tags[ExifTags.Base.DateTimeOriginal if original else ExifTags.Base.DateTime]
            return str(dt.datetime.fromisoformat(str(text)[:19].replace(":", "-", 2)))
    return None
