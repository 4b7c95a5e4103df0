import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ddpref import InputError, media
from ddpref.media import drawing
from ddpref.sources import read


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_copies_keep_every_file_and_replace_none(tmp_path, photos):
    before, picks = contents(photos), read(photos).take([3, 0])
    copies = media.copy_files(picks, tmp_path / "best")
    assert [copy.name for copy in copies] == ["1.jpg", "1-2.jpg"]
    originals = [before[photos / "day two/1.jpg"], before[photos / "1.jpg"]]
    assert [copy.read_bytes() for copy in copies] == originals
    for taken in (tmp_path / "best", photos, photos / "1.jpg"):
        with pytest.raises(InputError, match="Name a new one"):
            media.copy_files(picks, taken)
    assert contents(photos) == before


def test_a_list_has_one_whole_path_a_line(tmp_path, photos):
    media.export(read(photos).take([4, 1]), tmp_path / "list.txt")
    expected = f"{photos / 'day two/Été.JPG'}\n{photos / '2.jpg'}\n"
    assert (tmp_path / "list.txt").read_text(encoding="utf-8") == expected


@pytest.mark.parametrize("name", ["sheet.png", "sheet.JPG"])
def test_a_sheet_replaces_a_sheet_but_never_a_photo(tmp_path, photos, scene, name):
    before, pool = contents(photos), read(photos)
    media.export(pool, tmp_path / name)
    media.export(pool.take([2]), tmp_path / name)
    with Image.open(tmp_path / name) as sheet:
        shown = np.asarray(sheet.crop((52, 82, 292, 262)), float)
    assert np.abs(shown - scene(2)).mean() < 4
    with pytest.raises(InputError, match="may be an original"):
        media.export(pool.take([2]), photos / "1.jpg")
    assert contents(photos) == before


def test_thumbnails_come_only_from_inside_the_folder(tmp_path, photos, scene):
    scene(0).save(tmp_path / "private.jpg")
    (photos / "link.jpg").symlink_to(tmp_path / "private.jpg")
    (photos / "notes.txt").write_text("private")
    names = [
        "3.png",
        "../private.jpg",
        str(tmp_path / "private.jpg"),
        "link.jpg",
        "notes.txt",
        None,
    ]
    table = read({"file": names}, folder=photos)
    with Image.open(io.BytesIO(media.thumbnail(table, 0, 100))) as image:
        assert (image.format, image.size) == ("JPEG", (100, 75))
    for row in (-1, *range(1, 7)):
        with pytest.raises(InputError):
            media.thumbnail(table, row)


def test_rows_are_images_if_their_files_are(tmp_path, photos, music):
    (tmp_path / "labels.csv").write_text("file,label\nphotos/1.jpg,a\n")
    (tmp_path / "elsewhere.csv").write_text("file,label\n1.jpg,a\n")
    sources = [photos, tmp_path / "labels.csv", tmp_path / "elsewhere.csv", music, {"x": [1]}]
    assert [media.has_images(read(s)) for s in sources] == [True, True, False, False, False]


def test_a_folders_own_links_have_thumbnails(tmp_path, photos):
    (album := tmp_path / "album").mkdir()
    (album / "trip").symlink_to(photos / "day two")
    (album / "best.png").symlink_to(photos / "3.png")
    table = read(album)
    assert [media.thumbnail(table.take([row]), 0)[:2] for row in range(3)] == [b"\xff\xd8"] * 3


@pytest.mark.parametrize("width", [160, 320])
def test_captions_tell_files_apart(width):
    long = "Holiday in the mountains with the whole family, summer of 2024"
    names = ["a/1.jpg", "b/1.jpg", "b/2.jpg", f"{long} 07.jpg", f"{long} 08.jpg", f"09 {long}.jpg"]
    found = drawing.captions([Path("/photos", name) for name in names], width)
    assert found[:3] == ["1.  a/1.jpg", "2.  b/1.jpg", "3.  2.jpg"]
    assert all(part in one for part, one in zip(["07", "08", "09"], found[3:], strict=True))
    assert all("…" in one for one in found[3:])
