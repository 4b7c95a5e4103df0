"""The features of one image."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ddpref.errors import needs_extra
from ddpref.media.pictures import open_picture

with needs_extra("images", "Reading images"):
    from PIL import Image

Plane = NDArray[np.floating[Any]]

SIDE = 1024  # every image is measured at this size or less
_GRID = 64  # the side of the miniature that gives the appearance
_TILES = 12  # along each side; a date stamp covers fewer tiles than this in all


def measure(
    file: Path, shares: Callable[[Image.Image], dict[str, float]] | None = None
) -> dict[str, Any]:
    """`shares` gives further columns, such as those of a pixel classifier."""
    picture = open_picture(file, SIDE)
    grey = picture.image.convert("F")
    small = np.asarray(grey.resize((256, 256), Image.Resampling.BOX)) / 255
    miniature = picture.image.resize((_GRID, _GRID), Image.Resampling.BOX).convert("RGB")
    red, green, blue = np.asarray(miniature, np.float32).transpose(2, 0, 1) / 255
    chroma = np.stack([red - green, (red + green) / 2 - blue])
    numbers = {
        "brightness": small.mean(),
        "contrast": small.std(),
        "sharpness": _sharpness(np.asarray(grey)),
        "colourfulness": _colourfulness(chroma),
        "texture": np.abs(small[1:-1, 1:-1] - _smooth(small)).mean() * 10,
    }
    return {
        **{name: round(float(value), 4) for name, value in numbers.items()},
        "hue": _hue(red.mean(), green.mean(), blue.mean()),
        **(shares(picture.image) if shares else {}),
        "taken": picture.taken,
        "width": picture.size[0],
        "height": picture.size[1],
        "bytes": file.stat().st_size,
        "appearance": _appearance(grey, chroma),
    }


def _smooth(plane: Plane) -> Plane:
    """A 1-2-1 blur, without the border."""
    for _ in range(2):
        plane = plane[1:] + plane[:-1]
        plane = plane[:, 1:] + plane[:, :-1]
    plane /= 16
    return plane


def _sharpness(grey: Plane) -> float:
    """The share of their slope that the strongest edges lose when the image is blurred.

    An image that is blurred already loses little. As a ratio, this depends on neither exposure nor
    the amount of detail. Shake blurs one direction only, so the worst direction counts.
    """
    if min(grey.shape) < 16:
        return 0.0
    down, across = (side // 20 + 1 for side in grey.shape)
    grey = grey[down:-down, across:-across]  # a frame or a sensor's border is always sharp
    fine = _smooth(grey)
    coarse = _smooth(_smooth(fine)[::2, ::2])
    if _is_blank(grey, coarse):
        return 0.0
    # Slopes no steeper than those of the noise count for less.
    floor = 0.55 * float(np.median(np.abs(grey[1:-1:5, 1:-1:5] - fine[::5, ::5]))) + 0.01
    tiles = np.stack([_slopes(fine), _slopes(coarse)])
    # A date stamp or a watermark is sharp in any shot, so a few outer tiles must not rule.
    edges = tiles[0].sum(0) + floor**6
    most = max(_middle(edges).max(), np.sort(edges, None)[-_TILES])
    sharp, blurred = (tiles * np.minimum(1, most / edges)).mean((2, 3)) ** (1 / 6)
    return max(0.0, float(np.min(1 - (blurred / 2 + floor) / (sharp + floor))))


def _middle(plane: Plane) -> Plane:
    down, across = (side // 6 for side in plane.shape)
    return plane[down : len(plane) - down, across : plane.shape[1] - across]


def _is_blank(grey: Plane, coarse: Plane) -> bool:
    """Whether there is only noise: all regions are alike, and nothing stands out in the middle."""
    low, level, high = np.percentile(grey[::5, ::5], [2, 50, 98]).tolist()  # 2% ignores a stamp
    # Sand is much like noise, so a frame that is neither black nor white must be far more even.
    allowed = min(0.06 * (high - low), 0.4 if 40 < level < 215 else 3)
    regions = Image.fromarray(coarse.clip(low, high)).resize((8, 8), Image.Resampling.BOX)
    alike = np.asarray(regions).std() <= allowed + 1e-3
    return bool(alike and np.ptp(_middle(coarse)) < 1.5 * (high - low) + 2)


def _slopes(plane: Plane) -> Plane:
    """The slope's mean sixth power, which the strongest edges rule, by direction and by tile."""
    here = plane[:-1, 1:-1]
    step, cube = np.empty_like(here), np.empty_like(here)
    down, across = (np.arange(_TILES + 1) * side // _TILES for side in here.shape)
    sums = []
    for neighbour in (plane[:-1, 2:], plane[1:, 2:], plane[1:, 1:-1], plane[1:, :-2]):
        np.square(np.subtract(here, neighbour, out=step), out=cube)
        cube *= step
        bands = [np.einsum("ij,ij->j", band, band) for band in np.split(cube, down[1:-1])]
        sums.append(np.add.reduceat(bands, across[:-1], 1))
    return np.asarray(np.array(sums, float) * _TILES**2 / here.size)


def _colourfulness(chroma: Plane) -> float:
    """Hasler and Süsstrunk's measure: the spread of opponent colours, and some of their mean."""
    return float(np.hypot(*chroma.std((1, 2))) + 0.3 * np.hypot(*chroma.mean((1, 2))))


def _hue(red: float, green: float, blue: float) -> float | None:
    """The angle of the mean colour in degrees; grey has none."""
    x, y = red - (green + blue) / 2, (green - blue) * 3**0.5 / 2
    return round(float(np.degrees(np.arctan2(y, x))), 1) % 360 if np.hypot(x, y) > 0.004 else None


def _appearance(grey: Image.Image, chroma: Plane) -> list[int]:
    """128 small whole numbers, close by cosine for shots of one scene and unrelated otherwise."""
    plane = np.asarray(grey.resize((_GRID, _GRID), Image.Resampling.BILINEAR), np.float64) / 255
    level = plane.mean() + 1e-3  # dividing by it takes out the exposure
    parts = [0.8 * _pattern(plane / level), 0.6 * _layout(plane / level, chroma / level)]
    vector = np.concatenate(parts)
    return [int(value) for value in np.rint(99 * vector / np.abs(vector).max())]


def _pattern(plane: Plane) -> Plane:
    """Which of the 96 longest waves are stronger than their neighbours in the spectrum.

    Moving the camera shifts the waves and leaves their strength, and blur spares long ones. Most
    scenes share the spectrum's overall shape, so only its speckle tells them apart.
    """
    taper = np.hanning(_GRID) ** 0.5
    window = np.outer(taper, taper)
    centred = (plane - np.average(plane, weights=window)) * window
    strength = np.abs(np.fft.fft2(centred)) ** 0.5
    waves = np.fft.fftfreq(_GRID, 1 / _GRID)
    blur = np.exp(-(((waves[:, None] - waves) / 1.5) ** 2) / 2)
    blur /= blur.sum(1, keepdims=True)
    around = blur @ strength @ blur.T
    down, across = np.meshgrid(waves, waves, indexing="ij")
    length = np.hypot(down, across)
    kept = (length > 1) & (length <= 8) & ((across > 0) | ((across == 0) & (down > 0)))
    speckle: Plane = ((strength - around) / (around + 1))[kept]  # the 1 mutes mere noise
    speckle -= speckle.mean()
    return speckle / max(float(np.linalg.norm(speckle)), 0.7)


def _layout(plane: Plane, chroma: Plane) -> Plane:
    """Where the light and the colours lie: the first terms of their cosine transforms."""
    order = np.arange(5)
    basis = np.cos(np.outer(order, np.arange(_GRID) + 0.5) * np.pi / _GRID) / _GRID
    light = basis @ plane @ basis.T * np.hypot(order[:, None], order)
    colour = basis[:2] @ chroma @ basis[:2].T * [[0.1, 1], [1, 1]]
    light[0, 0] = 0.005  # even a blank image has a direction
    terms: Plane = np.concatenate([light.ravel()[:-1], colour.ravel()])
    return terms / float(np.linalg.norm(terms))
