"""The paper's rover features: a pixel classifier, learned from a few boxes for each class."""

import logging
import math
import os
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from ddpref.errors import InputError, listing, needs_extra
from ddpref.files import whole_file
from ddpref.formats.text import read_bytes
from ddpref.language import fold
from ddpref.media.boxes import Box, read_boxes
from ddpref.media.medium import IMAGES

if TYPE_CHECKING:
    from PIL.Image import Image

log = logging.getLogger("ddpref")

SIDE = 256  # pixels are classified at this size or less
_SCALES = (2, 5, 12)
_CUES = 8 * len(_SCALES)
_SAMPLES = 3000  # of each class, so that a large box does not outvote a small one


class PixelClassifier(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A linear classifier of pixels. Its file is these fields as JSON."""

    format: Literal[1]
    classes: tuple[str, ...]
    weights: list[list[float]]  # for each class: one for each cue, and then the bias

    def __post_init__(self) -> None:
        if len(self.classes) < 2 or np.shape(self.weights) != (len(self.classes), _CUES + 1):
            raise ValueError("its weights do not fit its classes")
        if taken := [name for name in self.classes if fold(name) in IMAGES.columns]:
            raise InputError(f"The class {taken[0]!r} has the name of another feature. Rename it.")

    def __repr__(self) -> str:
        return f"<PixelClassifier of {listing(self.classes)}>"

    @classmethod
    def train(
        cls, boxes: Any, folder: str | os.PathLike[str] | None = None, seed: int = 0
    ) -> PixelClassifier:
        """Learn from a table of `file`, `class`, `left`, `top`, `right` and `bottom`."""
        marked = read_boxes(boxes, folder)
        classes = tuple(dict.fromkeys(box.label for box in marked))
        if len(classes) < 2:
            raise InputError(
                f"Every box is of the class {classes[0]!r}. Mark at least two classes."
            )
        rng = np.random.default_rng(seed)
        labels = [box.label for box in marked]
        cues, targets = [], []
        for exposure in (1, 0.8, 1.25):  # other images will be lit differently
            for box, inside in _inside(marked, partial(_cues, exposure=exposure)):
                count = math.ceil(_SAMPLES / (3 * labels.count(box.label)))
                cues.append(rng.choice(inside.reshape(-1, _CUES), count))
                targets += [classes.index(box.label)] * count
        log.info(f"Learning {listing(classes)} from {len(marked)} boxes.")
        return cls(1, classes, _fit(np.concatenate(cues), targets))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> PixelClassifier:
        try:
            return msgspec.json.decode(read_bytes(Path(path), str(path)), type=cls)
        except msgspec.DecodeError as error:
            raise InputError(
                f"{path} is not a pixel classifier ({error}). Train one from a table of boxes."
            ) from error

    def save(self, path: str | os.PathLike[str]) -> None:
        if Path(path).suffix.lower() != ".json":
            raise InputError(f"A pixel classifier is saved as JSON, so {path} must end in .json.")
        with whole_file(path) as draft:
            draft.write_bytes(msgspec.json.encode(self))

    def label(self, image: Image) -> NDArray[np.intp]:
        """Each pixel's position in `classes`, for the image reduced to 256 pixels or less."""
        from scipy.ndimage import uniform_filter

        weights = np.array(self.weights, np.float32)
        scores = _cues(image) @ weights[:, :-1].T + weights[:, -1]
        labels: NDArray[np.intp] = uniform_filter(scores, (9, 9, 1)).argmax(-1)
        return labels

    def shares(self, image: Image) -> dict[str, float]:
        labels = self.label(image)
        return {name: round(float((labels == n).mean()), 4) for n, name in enumerate(self.classes)}

    def accuracy(self, boxes: Any, folder: str | os.PathLike[str] | None = None) -> float:
        """The share of the pixels in `boxes` that get their box's class."""
        right = [
            inside.ravel() == self.classes.index(box.label)
            for box, inside in _inside(read_boxes(boxes, folder, self.classes), self.label)
        ]
        return float(np.concatenate(right).mean())


def as_classifier(classes: Any, folder: Path | None) -> PixelClassifier:
    """A classifier from itself, its file, or boxes on images in `folder` or beside them."""
    if isinstance(classes, PixelClassifier):
        return classes
    if isinstance(classes, str | os.PathLike) and Path(classes).suffix.lower() == ".json":
        return PixelClassifier.load(classes)
    return PixelClassifier.train(classes, folder)


def _inside(
    boxes: list[Box], compute: Callable[[Image], NDArray[Any]]
) -> Iterator[tuple[Box, NDArray[Any]]]:
    """Each box, with its part of the array that `compute` makes of its image."""
    from ddpref.media import images, pictures

    for file in dict.fromkeys(box.file for box in boxes):
        picture = pictures.open_picture(file, images.SIDE)
        array = compute(picture.image)
        yield from ((box, box.crop(array, picture.size)) for box in boxes if box.file == file)


def _cues(image: Image, exposure: float = 1) -> NDArray[np.float32]:
    """Colour and roughness around each pixel, at three scales. Position plays no part."""
    from scipy.ndimage import gaussian_filter, uniform_filter

    def around(plane: NDArray[np.float32], scale: int) -> NDArray[np.float32]:
        return uniform_filter(uniform_filter(plane, 2 * scale + 1), 2 * scale + 1)

    small = image.copy()
    small.thumbnail((SIDE, SIDE))
    colours = np.asarray(small.convert("RGB"), np.float32).transpose(2, 0, 1)
    red, green, blue = np.log(np.minimum(colours * exposure, 255) + 10)
    light = (red + green + blue) / 3
    blurs = [light, *(gaussian_filter(light, sigma) for sigma in (1, 2, 4, 8))]
    details = [np.abs(fine - coarse) for fine, coarse in pairwise(blurs)]
    warmth = red - blue
    details.append(np.abs(warmth - gaussian_filter(warmth, 3)))
    # Logarithms before means, or one strong edge would make all that is near it rough.
    planes = [light, red - green, green - blue, *(np.log(detail + 2e-3) for detail in details)]
    return np.stack([around(plane, scale) for scale in _SCALES for plane in planes], axis=-1)


def _fit(cues: NDArray[np.float32], targets: list[int]) -> list[list[float]]:
    """Logistic regression: on images left out, it beat a small network and randomised trees."""
    with needs_extra("images", "Learning pixel classes"):
        from sklearn.linear_model import LogisticRegression

    centre, spread = cues.mean(0), cues.std(0) + 0.01
    model = LogisticRegression(alpha=10, max_iter=1000).fit((cues - centre) / spread, targets)
    slopes = model.coef_ / spread  # so that the classifier takes cues as they are
    weights = np.column_stack([slopes, model.intercept_ - slopes @ centre]).astype(float)
    if len(weights) == 1:  # of two classes, scikit-learn scores only the second
        weights = np.vstack([-weights, weights])
    return list(weights.round(5).tolist())
