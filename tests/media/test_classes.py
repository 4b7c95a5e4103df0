import json

import numpy as np
import polars as pl
import pytest
from PIL import Image

from ddpref import InputError, media
from ddpref.media import PixelClassifier
from ddpref.sources import read

COLUMNS = ["file", "class", "left", "top", "right", "bottom"]
BOXES = [
    ("50.png", "sky", 20, 10, 500, 150),
    ("50.png", "sand", 20, 250, 220, 390),
    ("50.png", "rock", 300, 250, 500, 390),
]


def boxes(rows=BOXES):
    return pl.DataFrame(rows, COLUMNS, orient="row")


@pytest.fixture
def views(tmp_path):
    """Sky, whose share is the file's name, over sand and rock that differ only in texture."""
    rng = np.random.default_rng(0)
    (tmp_path / "views").mkdir()
    for share in (20, 50, 70):
        pixels = np.full((400, 512, 3), (170.0, 120, 80))
        pixels[:, 256:] += rng.normal(0, 25, (100, 64, 1)).repeat(4, 0).repeat(4, 1)
        pixels[: 4 * share] = (150, 180, 230)
        Image.fromarray(pixels.clip(0, 255).astype("u1")).save(tmp_path / "views" / f"{share}.png")
    return tmp_path / "views"


def test_shares_match_the_drawing_and_survive_saving(tmp_path, views):
    classifier = PixelClassifier.train(boxes(), views)
    table = read(views, classes=classifier)
    np.testing.assert_allclose(table.numbers("sky"), [0.2, 0.5, 0.7], atol=0.03)
    for name in ("sand", "rock"):
        np.testing.assert_allclose(table.numbers(name), [0.4, 0.25, 0.15], atol=0.07)
    classifier.save(tmp_path / "classes.json")
    assert json.loads((tmp_path / "classes.json").read_text())["classes"] == ["sky", "sand", "rock"]
    assert PixelClassifier.load(tmp_path / "classes.json") == classifier
    half_wrong = [("20.png", "Sky", 0, 0, 100, 50), ("20.png", "sky", 0, 300, 100, 350)]
    assert classifier.accuracy(boxes(half_wrong), views) == 0.5


def test_new_boxes_are_not_answered_from_the_cache(tmp_path, views):
    assert read(views, classes=boxes(BOXES[:2])).numbers("sky")[0] < 0.3
    swapped = boxes(BOXES[:2]).with_columns(pl.col("class").reverse())
    swapped.write_csv(tmp_path / "boxes.csv")
    assert read(views, classes=tmp_path / "boxes.csv").numbers("sky")[0] > 0.7


def test_overlays_show_the_image_beside_its_classes(tmp_path, views):
    table = read(views)
    drawn = media.write_overlays(table, boxes(), tmp_path / "overlays")
    assert [path.name for path in drawn] == ["20.png", "50.png", "70.png"]
    with Image.open(drawn[1]) as page:
        assert page.getpixel((50, 50)) == (150, 180, 230)
        assert len({page.getpixel(at) for at in [(450, 50), (450, 250), (700, 50)]}) == 2
    with pytest.raises(InputError, match="outside"):
        media.write_overlays(table, boxes(), views)


@pytest.mark.parametrize(
    ("box", "message"),
    [
        (("50.png", "sand", 0, 0, 600, 10), "row 1.*512 pixels wide"),
        (("50.png", "sand", 30, 0, 10, 10), "row 1.*left < right"),
        (("50.png", None, 0, 0, 10, 10), "needs a class"),
        (("51.png", "sand", 0, 0, 10, 10), r"'51\.png' on row 1"),
        (("50.png", "SKY", 0, 0, 10, 10), "at least two classes"),
        (("50.png", "Hue", 0, 0, 10, 10), "name of another feature"),
    ],
)
def test_a_bad_box_is_named(views, box, message):
    with pytest.raises(InputError, match=message):
        PixelClassifier.train(boxes([BOXES[0], box]), views)


@pytest.mark.parametrize("text", ["", "{}", '{"format":1,"classes":["a","b"],"weights":[[1],[]]}'])
def test_a_damaged_classifier_is_refused(tmp_path, text):
    (tmp_path / "classes.json").write_text(text)
    with pytest.raises(InputError, match="not a pixel classifier"):
        PixelClassifier.load(tmp_path / "classes.json")
