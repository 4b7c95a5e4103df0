import os
import shutil
import unicodedata

import numpy as np
import polars as pl
import pytest
from PIL import Image

from ddpref import InputError, media, tables
from ddpref.media import images
from ddpref.sources import read

FILES = ["1.jpg", "2.jpg", "3.png", "day two/1.jpg", "day two/Été.JPG"]


def files(table):
    return table.cells()["file"].to_list()


@pytest.fixture
def measured(monkeypatch):
    names, measure = [], images.measure

    def counted(file, **options):
        names.append(file.name)
        return measure(file, **options)

    monkeypatch.setattr(images, "measure", counted)
    return names


def test_a_folder_is_read_at_any_depth_without_hidden_files_or_loops(photos):
    (photos / "._1.jpg").write_text("a resource fork")
    (photos / "notes.txt").touch()
    (photos / "day two" / "up").symlink_to(photos)
    (photos / "alias").symlink_to("day two")
    os.mkfifo(photos / "pipe.jpg")
    table = read(photos)
    assert (files(table), table.folder, table.id_column()) == (FILES, photos, "file")
    assert not {"file", "bytes", "taken", "width"} & set(table.feature_columns())


def test_what_a_folder_holds_decides_how_it_is_read(tmp_path, music, scene):
    for number in range(6):
        scene(number).save(music / f"booklet {number}.jpg")
    assert read(music).has("bark")
    (tmp_path / "parts").mkdir()
    pl.DataFrame({"x": [1, 2]}).write_parquet(tmp_path / "parts" / "a.parquet")
    scene(0).save(tmp_path / "parts" / "plot.png")
    assert read(tmp_path / "parts").columns == ("x",)
    (tmp_path / "phone").mkdir()
    (tmp_path / "phone" / "a.CR2").touch()
    with pytest.raises(InputError, match=r"only 1 \.cr2.*\.jpg"):
        read(tmp_path / "phone")


def test_a_second_run_reads_only_what_changed(photos, scene, measured):
    before = set(photos.rglob("*"))
    first = read(photos).cells()
    assert len(measured) == 5
    assert read(photos).cells().equals(first)
    assert set(photos.rglob("*")) == before
    scene(9).save(photos / "2.jpg")
    assert read(photos).cells()["appearance"][1].to_list() != first["appearance"][1].to_list()
    assert measured[5:] == ["2.jpg"]


def test_an_edit_that_keeps_size_and_modification_time_is_seen(tmp_path):
    file = tmp_path / "a.tif"
    Image.new("L", (20, 20), 0).save(file)
    status = file.stat()
    assert read(tmp_path).numbers("brightness") == [0]
    Image.new("L", (20, 20), 255).save(file)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert file.stat().st_size == status.st_size
    assert read(tmp_path).numbers("brightness") == [1]


@pytest.mark.parametrize("fault", ["corrupt", "unwritable"])
def test_a_useless_cache_costs_only_time(photos, cache, monkeypatch, caplog, fault):
    (cache / "media.sqlite").write_text("not a database" * 100)
    if fault == "unwritable":
        monkeypatch.setenv("DDPREF_CACHE", str(cache / "media.sqlite" / "below"))
    assert files(read(photos)) == FILES
    assert caplog.text.count("Cannot use the cache") == 1


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl", "xlsx"])
@pytest.mark.parametrize("medium", ["photos", "music"])
def test_a_written_table_reads_back_the_same(request, medium, suffix):
    folder = request.getfixturevalue(medium)
    table = read(folder)
    tables.write(table, folder.with_suffix(f".{suffix}"))
    back = read(folder.with_suffix(f".{suffix}"))
    assert (files(back), back.folder) == (files(table), folder)
    assert back.feature_columns() == table.feature_columns()
    assert media.default_preference(back) == media.default_preference(table)
    for name in table.feature_columns():
        assert back.kind(name) == table.kind(name)
        view = tables.Table.vectors if table.kind(name) == "vector" else tables.Table.numbers
        np.testing.assert_array_equal(view(back, name), view(table, name))


def test_keepers_are_the_pools_own_rows(tmp_path, photos, scene):
    keepers = tmp_path / "keepers"
    keepers.mkdir()
    shutil.copy(photos / "day two" / "1.jpg", keepers / "1.jpg")  # named like another picture
    scene(77).save(keepers / "2.jpg")  # so is this, and the pool lacks it
    shutil.copy(photos / "2.jpg", keepers / "best.jpg")
    scene(2).resize((160, 120)).save(keepers / "small.jpg", quality=70)
    pool = read(photos)
    examples = read(keepers, pool=pool)
    assert files(examples) == ["day two/1.jpg", str(keepers / "2.jpg"), "2.jpg", "3.png"]
    assert examples.cells().row(3) == pool.cells().row(2)
    assert examples.feature_columns() == pool.feature_columns()
    assert read(examples, pool=pool).cells().equals(examples.cells())
    assert files(read(photos / "day two", pool=pool)) == FILES[3:]


def test_a_table_of_examples_keeps_its_own_columns(photos):
    pool = read(photos)
    history = pool.cells()[[4, 0]].with_columns(set=pl.Series([1, 2]))
    assert read(history, pool=pool).cells().equals(history)


def test_join_on_a_path_from_somewhere_else(photos, caplog):
    names = ["photos/2.jpg", unicodedata.normalize("NFD", r"C:\photos\day two\été.jpg"), "x.jpg"]
    table = read(photos, join={"File": names, "stars": [2, 5, 1]})
    assert table.cells()["stars"].to_list() == [None, 2, None, None, 5]
    assert "3 of 5" in caplog.text


def test_join_on_a_shared_column():
    songs = {"composer": ["Dvořák", None, "BACH ", "Dvořák"], "tempo": [1, 2, 3, 4]}
    born = {"Composer": ["bach", "Dvořák", None, "bach"], "born": [1685, 1841, 0, 1685]}
    assert read(songs, join=born).cells()["born"].to_list() == [1841, None, 1685, 1841]
    with pytest.raises(InputError, match="same composer, but differ"):
        read(songs, join={"composer": ["Bach", "Bach"], "born": [1685, 1714]})
    with pytest.raises(InputError, match="needs a column that"):
        read(songs, join={"name": ["Bach"], "born": [1685]})


SONGS = {"id": ["a", "b", "c"], "composer": ["Bach", "Byrd", "Bach"], "year": [1990, 2001, 2020]}


@pytest.mark.parametrize("on", ["composer=Name", ["composer=name"], {"Composer": "Name"}])
def test_join_on_named_keys_ignores_other_shared_columns(on):
    people = {"Name": ["Byrd", "Bach"], "year": [1540, 1685], "born in": ["London", "Eisenach"]}
    cells = read(SONGS, join=people, join_on=on).cells()
    assert cells.to_dict(as_series=False) == SONGS | {"born in": ["Eisenach", "London", "Eisenach"]}


def test_join_on_two_keys():
    stars = {"composer": ["Bach", "Bach"], "year": [2020, 1990], "stars": [5, 3]}
    assert read(SONGS, join=stars).cells()["stars"].to_list() == [3, None, 5]


def test_a_join_that_matches_nothing_stops():
    people = {"composer": ["Bach"], "year": [1685], "born in": ["Eisenach"]}
    with pytest.raises(InputError, match=r"No row .* composer and year .*--join-on"):
        read(SONGS, join=people)
    with pytest.raises(InputError, match="no column 'composr'"):
        read(SONGS, join=people, join_on="composr")


@pytest.mark.parametrize("on", [None, "composer"])
def test_examples_need_not_have_the_key_of_a_join(on):
    options = {"join": {"composer": ["Bach", "Byrd"], "born": [1685, 1540]}, "join_on": on}
    pool = read(SONGS, **options)
    assert read({"id": ["a"]}, pool=pool, **options).columns == ("id",)
    assert read({"composer": ["Byrd"]}, pool=pool, **options).numbers("born").tolist() == [1540]


def test_skipped_files_stay_with_the_table(photos, music):
    (photos / "day two" / "empty.jpg").touch()
    reason = "day two/empty.jpg is not a JPEG, PNG, TIFF, WebP, HEIC or AVIF image."
    assert read(photos).take([0]).skipped == (("day two/empty.jpg", reason),)
    (music / "empty.mp3").touch()
    songs = read(music, join={"title": ["Jóga"], "stars": [5]})
    assert [name for name, _ in songs.skipped] == ["empty.mp3"]
