import colorsys
import struct
import subprocess
import sys

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw, ImageFilter, ImageOps

from ddpref import InputError
from ddpref.media import pictures
from ddpref.sources import read


def rows(folder):
    return {row["file"]: row for row in read(folder).cells().to_dicts()}


def distance(one, other):
    a, b = (np.array(row["appearance"], float) for row in (one, other))
    return 1 - a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def test_brightness_and_contrast_of_a_half_white_image(tmp_path):
    Image.fromarray(np.repeat([[0, 255]], 128, 1).repeat(64, 0).astype("u1")).save(
        tmp_path / "a.png"
    )
    row = rows(tmp_path)["a.png"]
    assert (row["brightness"], row["contrast"], row["colourfulness"]) == (0.5, 0.5, 0)
    assert (row["width"], row["height"], row["hue"], row["taken"]) == (256, 64, None, None)
    assert row["bytes"] == (tmp_path / "a.png").stat().st_size


@pytest.mark.parametrize("hue", [0, 60, 120, 210, 300])
def test_hue_is_that_of_hsv(tmp_path, hue):
    colour = tuple(round(255 * part) for part in colorsys.hsv_to_rgb(hue / 360, 0.8, 0.8))
    Image.new("RGB", (20, 20), colour).save(tmp_path / "a.png")
    assert rows(tmp_path)["a.png"]["hue"] == pytest.approx(hue, abs=1)


def test_every_depth_and_format_gives_the_same_features(tmp_path, scene):
    grey = scene(0, (1400, 1050)).convert("L")
    deep = np.asarray(grey).astype("u2") * 257
    forms = {
        "grey.png": grey,
        "rgb.tif": grey.convert("RGB"),
        "alpha.png": grey.convert("LA"),
        "palette.png": grey.convert("P"),
        "deep.png": Image.fromarray(deep),
        "deep.tif": Image.fromarray(deep),
        "big-endian.tiff": Image.fromarray(deep.astype(">u2")),
        "float.tif": Image.fromarray(deep.astype("f4") / 65535),
        "cmyk.tif": grey.convert("CMYK"),
    }
    for name, image in forms.items():
        image.save(tmp_path / name)
    found = rows(tmp_path)
    assert found.keys() == forms.keys()
    for name, row in found.items():
        assert distance(row, found["grey.png"]) < 0.001, name
        for feature in ("brightness", "contrast", "sharpness", "texture"):
            assert row[feature] == pytest.approx(found["grey.png"][feature], abs=0.003), name


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_exif_rotation_and_capture_time(tmp_path, scene, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.DateTime] = "2025:01:01 00:00:00"
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: "2024:03:04 05:06:07"}
    scene(0).save(tmp_path / "upright.png")
    scene(0).rotate(90, expand=True).save(tmp_path / f"turned.{suffix}", exif=exif.tobytes())
    turned, upright = rows(tmp_path).values()
    assert (turned["width"], turned["height"], turned["taken"]) == (240, 180, "2024-03-04 05:06:07")
    assert distance(turned, upright) < 0.01


def test_an_unset_clock_is_an_unknown_time(tmp_path, scene):
    exif = Image.Exif()
    exif[ExifTags.Base.DateTime] = "0000:00:00 00:00:00"
    scene(0).save(tmp_path / "a.jpg", exif=exif)
    assert rows(tmp_path)["a.jpg"]["taken"] is None


def test_sharpness_follows_blur_rather_than_detail_or_exposure(tmp_path, scene):
    plain, busy = scene(1, shapes=3), scene(2, shapes=300)
    shaken = np.mean([np.roll(busy, step, 1) for step in range(7)], 0).astype("u1")
    plain.save(tmp_path / "plain.png")
    plain.point(lambda level: level // 2).save(tmp_path / "dark.png")
    Image.fromarray(shaken).save(tmp_path / "shaken.png")
    for radius in (0, 1, 3):
        busy.filter(ImageFilter.GaussianBlur(radius)).save(tmp_path / f"{radius}.png")
    sharp = {name[:-4]: row["sharpness"] for name, row in rows(tmp_path).items()}
    assert min(sharp["0"], sharp["plain"]) > sharp["1"] > sharp["3"]
    assert sharp["plain"] > sharp["shaken"]
    assert sharp["dark"] == pytest.approx(sharp["plain"], abs=0.01)


@pytest.mark.parametrize("corner", [(440, 420), (40, 40)])
def test_a_date_stamp_makes_no_blurred_shot_sharp(tmp_path, scene, corner):
    for radius in (0, 1.5, 4):
        image = scene(0, (640, 480)).filter(ImageFilter.GaussianBlur(radius))
        image.save(tmp_path / f"{radius}.jpg")
        ImageDraw.Draw(image).text(corner, "2024/05/06 12:00", "white", font_size=22)
        image.save(tmp_path / f"{radius} stamped.jpg")
    found = {name[:-4]: row["sharpness"] for name, row in rows(tmp_path).items()}
    for radius in (0, 1.5, 4):
        assert found[f"{radius} stamped"] == pytest.approx(found[f"{radius}"], abs=0.08)


@pytest.mark.parametrize(("level", "noise"), [(0, 10), (12, 6), (30, 15), (245, 8)])
def test_noise_alone_has_no_sharpness_and_a_small_subject_in_it_has(tmp_path, level, noise):
    pixels = np.random.default_rng(0).normal(level, noise, (480, 640, 3)).clip(0, 255)
    image = Image.fromarray(pixels.astype("u1"))
    image.save(tmp_path / "a.jpg", quality=92)
    ImageDraw.Draw(image).text((440, 420), "2024/05/06 12:00", "orange", font_size=22)
    image.save(tmp_path / "b.jpg", quality=92)
    ImageDraw.Draw(image).ellipse((300, 200, 312, 212), "grey")
    image.save(tmp_path / "c.jpg", quality=92)
    blank, stamped, subject = (row["sharpness"] for row in rows(tmp_path).values())
    assert blank == stamped == 0 and subject > 0.4


def test_even_gravel_is_not_taken_for_noise(tmp_path):
    grains = np.random.default_rng(0).normal(150, 20, (120, 120)).clip(0, 255).astype("u1")
    Image.fromarray(grains).resize((240, 240)).save(tmp_path / "a.png")
    assert rows(tmp_path)["a.png"]["sharpness"] > 0.3


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (17, 17)])
def test_blank_and_tiny_images_have_finite_features(tmp_path, size):
    Image.new("L", size).save(tmp_path / "a.jpg")
    row = rows(tmp_path)["a.jpg"]
    assert row["sharpness"] == row["texture"] == 0
    assert any(row["appearance"])


def test_broken_and_oversized_files_are_named_and_counted(photos, scene, monkeypatch, caplog):
    monkeypatch.setattr(pictures, "MOST_PIXELS", 100_000)
    scene(0, (400, 300)).save(photos / "huge.png")
    (photos / "cut.jpg").write_bytes((photos / "1.jpg").read_bytes()[:2000])
    (photos / "empty.tif").touch()
    (photos / "gone.jpg").symlink_to("nowhere.jpg")
    assert len(rows(photos)) == 5
    for text in ("huge.png has more than", "cut.jpg", "empty.tif", "gone.jpg", "Skipped 4 of 9"):
        assert text in caplog.text


def test_a_folder_of_broken_files_is_refused(tmp_path):
    (tmp_path / "a.jpg").write_text("no")
    with pytest.raises(InputError, match="None of the files"):
        read(tmp_path)


@pytest.mark.parametrize(("module", "extra"), [("PIL", "images"), ("av", "music")])
def test_a_missing_extra_gives_the_install_command(photos, music, module, extra):
    code = f"import sys; sys.modules[{module!r}] = None; import ddpref; ddpref.read(sys.argv[1])"
    folder = photos if extra == "images" else music
    run = subprocess.run([sys.executable, "-c", code, folder], capture_output=True, text=True)
    assert f'pip install ".[{extra}]"' in run.stderr.splitlines()[-1]


@pytest.mark.parametrize("suffix", ["heic", "HEIF", "avif", "jfif"])
def test_a_phone_or_a_browser_may_save_another_format(tmp_path, scene, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.DateTime] = "2024:03:04 05:06:07"
    scene(0).save(tmp_path / "upright.png")
    scene(0).rotate(90, expand=True).save(tmp_path / f"a.{suffix}", exif=exif.tobytes(), quality=90)
    saved, upright = rows(tmp_path).values()
    assert (saved["width"], saved["height"], saved["taken"]) == (240, 180, "2024-03-04 05:06:07")
    assert distance(saved, upright) < 0.01


@pytest.mark.parametrize("orientation", range(1, 9))
def test_each_orientation_is_turned_as_pillow_turns_it(tmp_path, scene, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    scene(0).save(tmp_path / "a.png", exif=exif)
    with Image.open(tmp_path / "a.png") as image:
        expected = ImageOps.exif_transpose(image)
    np.testing.assert_array_equal(pictures.open_picture(tmp_path / "a.png", 240).image, expected)


@pytest.mark.parametrize("tag", ["XResolution", "Make", "ExifOffset", "GPSInfo", "DateTime"])
@pytest.mark.parametrize("wrong_type", [2, 9, 11])  # text, a signed number, a float
def test_a_mistyped_exif_tag_spoils_nothing_else(tmp_path, scene, tag, wrong_type):
    entries = [
        (ExifTags.Base.Orientation, 3, 1, b"\6"),
        (ExifTags.Base[tag], wrong_type, 1, b"\xff" * 4),
    ]
    directory = b"".join(struct.pack("<HHI4s", *entry) for entry in sorted(entries))
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + directory + bytes(4)
    scene(0).save(tmp_path / "a.jpg", exif=exif)
    assert (rows(tmp_path)["a.jpg"]["width"], rows(tmp_path)["a.jpg"]["taken"]) == (180, None)
