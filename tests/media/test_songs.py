import shutil
import unicodedata

import numpy as np
import pytest

from ddpref import InputError, media
from ddpref.sources import read


def files(table):
    return table.cells()["file"].to_list()


@pytest.mark.parametrize(
    ("suffix", "bpm"), [("mp3", "TBPM"), ("flac", "BPM"), ("ogg", "BPM"), ("m4a", "tmpo")]
)
def test_tags_and_sound_of_each_format(tmp_path, record, ffmpeg, suffix, bpm):
    source = record(tmp_path / "source.wav", hertz=1000, seconds=6, tempo=100)
    tags = {"title": "Jóga", "artist": "Ann", "composer": "Dvořák", "genre": "Folk"}
    ffmpeg(source, tmp_path / "songs" / f"a.{suffix}", **tags, date="1997-09-15", **{bpm: "77"})
    ffmpeg(source, tmp_path / "songs" / f"b.{suffix}")
    tagged, bare = read(tmp_path / "songs").cells().to_dicts()
    assert tagged.items() >= {**tags, "year": 1997, "tempo": 77}.items()
    assert tagged["duration"] == pytest.approx(6, abs=0.1)
    assert (bare["title"], bare["artist"], bare["year"]) == ("b", None, None)
    assert bare["tempo"] == pytest.approx(100, abs=1)
    assert (len(bare["bark"]), np.argmax(bare["bark"])) == (24, 8)  # 920 to 1,080 Hz


def test_a_song_is_as_long_as_it_plays(tmp_path, record, ffmpeg):
    source, songs = record(tmp_path / "source.wav", seconds=8, tempo=20), tmp_path / "songs"
    whole = ffmpeg(source, songs / "a.mp3").read_bytes()
    ffmpeg(source, songs / "b no header.mp3", "-q:a", "4", "-write_xing", "0")
    (songs / "c half.mp3").write_bytes(whole[: len(whole) // 2])
    (songs / "d joined.mp3").write_bytes(whole + whole)
    flac = ffmpeg(record(source, seconds=8), songs / "e cut.flac", "-metadata_header_padding", "0")
    flac.write_bytes(flac.read_bytes()[: flac.stat().st_size // 2])
    ffmpeg(record(source, seconds=30, tempo=300), songs / "f short and long blocks.ogg")
    durations = read(songs).numbers("duration")
    np.testing.assert_allclose(durations, [8, 8, 4, 16, 4, 30], atol=0.2)


def test_tempo_is_heard_only_where_there_is_a_pulse(tmp_path, record):
    for number, tempo in enumerate([66, 93, 128, 160, None]):
        record(tmp_path / f"{number}.wav", seconds=12, tempo=tempo)
    record(tmp_path / "silence.wav", seconds=5, level=0)
    table = read(tmp_path)
    np.testing.assert_allclose(table.numbers("tempo"), [66, 93, 128, 160, np.nan, np.nan], atol=1)
    assert table.numbers("loudness")[4] == pytest.approx(10 * np.log10(0.5**2 / 2), abs=0.1)


def test_broken_songs_are_skipped_in_folders_and_playlists(music, caplog):
    (music / "empty.mp3").touch()
    (music / "list.m4a").write_text("ffconcat version 1.0\nfile '#1 hit.wav'\n")
    pool = read(music)
    assert pool.height == 5
    assert all(text in caplog.text for text in ("empty.mp3", "list.m4a", "Skipped 2 of 7"))
    (music / "a.m3u").write_text("empty.mp3\nAnn/One/01 Intro.wav\n")
    assert files(read(music / "a.m3u", pool=pool)) == ["Ann/One/01 Intro.wav"]


@pytest.mark.parametrize("with_pool", [True, False])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_entries_as_players_write_them(tmp_path, music, caplog, encoding, with_pool):
    accented = "Björk/Jóga.wav"
    entries = {
        "music/Ann/Two/01 Intro.wav": "Ann/Two/01 Intro.wav",
        str(music / "#1 hit.wav"): "#1 hit.wav",
        r"C:\Users\Me\Music\Ann\One\01 Intro.wav": "Ann/One/01 Intro.wav",
        r"..\old\Ann\Two\50% off.wav": "Ann/Two/50% off.wav",
        (music / "Ann/Two/50% off.wav").as_uri(): "Ann/Two/50% off.wav",
        "file:///D:/Music/Bj%C3%B6rk/J%C3%B3ga.wav": accented,
        unicodedata.normalize("NFC" if "cp" in encoding else "NFD", f"/mac/{accented}"): accented,
    }
    lost = ["Bob/Three/01 Intro.wav", "01 Intro.wav", "http://radio.invalid/Björk/Jóga.wav"]
    text = "\r\n".join(["#EXTM3U", "#EXTINF:1,Ann - Intro", *entries, "", *lost])
    (tmp_path / "a.m3u").write_bytes(text.encode(encoding))
    options = {"pool": read(music)} if with_pool else {"folder": music}
    assert files(read(tmp_path / "a.m3u", **options)) == list(entries.values())
    assert "3 of the 10 entries" in caplog.text
    assert all(f"line {line}: {entry}" in caplog.text for line, entry in enumerate(lost, 11))


def test_songs_outside_the_library_stay_examples(tmp_path, music, record):
    shutil.copy(music / "Björk/Jóga.wav", tmp_path / "copy.wav")
    other = record(tmp_path / "Two" / "01 Intro.wav", 5000)
    (tmp_path / "a.m3u8").write_text("Two/01 Intro.wav\ncopy.wav\nmusic/#1 hit.wav\n")
    examples = read(tmp_path / "a.m3u8", pool=read(music))
    assert files(examples) == [str(other), "Björk/Jóga.wav", "#1 hit.wav"]


def test_a_playlist_that_matches_nothing_is_refused(tmp_path):
    (tmp_path / "a.m3u").write_text("#EXTM3U\ngone.mp3\n")
    with pytest.raises(InputError, match=r"line 2: gone\.mp3"):
        read(tmp_path / "a.m3u")


@pytest.mark.parametrize("place", ["music/out.m3u8", "out.m3u", "music/Ann/out.m3u"])
def test_a_written_playlist_reads_back(tmp_path, music, record, place):
    record(music / "two\nlines.wav", 4000)
    pool = read(music)
    picks = pool.take([5, 3, 0, 4])
    media.export(picks, tmp_path / place)
    lines = (tmp_path / place).read_text(encoding="utf-8").splitlines()
    assert (len(lines), lines[:2]) == (9, ["#EXTM3U", "#EXTINF:1,two lines"])
    assert files(read(tmp_path / place, pool=pool)) == files(picks)


def test_a_log_is_cut_into_consecutive_sets():
    log = read({"play": list(range(25))})
    sets = [part.numbers("play").tolist() for part in media.cut(log)]
    assert sets == [list(range(10)), list(range(10, 20))]
    with pytest.raises(InputError, match="25 rows"):
        media.cut(log, 26)


@pytest.mark.parametrize("place", ["music/a.m3u", "a.m3u"])
def test_a_name_may_begin_like_a_comment(tmp_path, music, record, caplog, place):
    record(music / "#1 Dads/So.wav", 4000)
    entries = ["#1 Dads/So.wav", "Björk/Jóga.wav", "#1 hit.wav"]
    remarks = ["#EXTM3U", "#EXTINF:1,So.wav", "# for Monday", "#Ann/One/01 Intro.wav"]
    (tmp_path / place).write_text("\n".join(remarks + entries), "utf-8")
    assert files(read(tmp_path / place, pool=read(music))) == entries
    assert "1 of the 4 entries" in caplog.text and "line 4: #Ann" in caplog.text


def test_no_written_entry_looks_like_a_comment(music):
    media.export(read(music).take([0]), music / "a.m3u")
    assert (music / "a.m3u").read_text().splitlines()[-1].replace("\\", "/") == "./#1 hit.wav"


@pytest.mark.parametrize("with_pool", [True, False])
def test_entries_as_vlc_writes_them(tmp_path, music, record, with_pool):
    record(music / "a%20b.wav", 4000)
    record(music / "a b.wav", 5000)
    entries = {
        "music/Ann/One/01%20Intro.wav": "Ann/One/01 Intro.wav",
        "music/Ann/Two/50%25%20off.wav": "Ann/Two/50% off.wav",
        "music/Bj%C3%B6rk/J%C3%B3ga.wav": "Björk/Jóga.wav",
        "music/%231%20hit.wav": "#1 hit.wav",
        "music/a%20b.wav": "a%20b.wav",
    }
    (tmp_path / "a.m3u").write_text("\n".join(entries))
    pool = read(music) if with_pool else None
    assert files(read(tmp_path / "a.m3u", pool=pool)) == list(entries.values())


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg"])
def test_a_tone_is_as_loud_in_any_number_of_channels(tmp_path, record, ffmpeg, suffix):
    source = record(tmp_path / "source.wav", level=0.25)
    for layout, count in {"mono": 1, "stereo": 2, "5.1": 6}.items():
        pan = "|".join([f"pan={layout}", *(f"c{channel}=c0" for channel in range(count))])
        ffmpeg(source, tmp_path / "songs" / f"{count}.{suffix}", "-af", pan)
    loudness = read(tmp_path / "songs").numbers("loudness")
    np.testing.assert_allclose(loudness, [10 * np.log10(0.25**2 / 2)] * 3, atol=0.5)


def test_tags_need_not_be_unicode(tmp_path, record, ffmpeg):
    song = ffmpeg(record(tmp_path / "source.wav"), tmp_path / "songs" / "a.wav", comment="Joga")
    song.write_bytes(song.read_bytes().replace(b"Joga", "Jóga".encode("latin-1")))
    assert files(read(tmp_path / "songs")) == ["a.wav"]


def test_a_song_in_another_format_is_the_pools_own(tmp_path, record, ffmpeg):
    short, long = record(tmp_path / "short.wav"), record(tmp_path / "long.wav", seconds=5)
    ffmpeg(short, tmp_path / "pool" / "a.flac", title="Jóga", artist="Ann")
    ffmpeg(short, tmp_path / "mine" / "1.mp3", title="JÓGA (Remastered)", artist="Ann")
    other = ffmpeg(short, tmp_path / "mine" / "2.mp3", title="Jóga", artist="Bob")
    longer = ffmpeg(long, tmp_path / "mine" / "3.mp3", title="Jóga", artist="Ann")
    examples = read(tmp_path / "mine", pool=read(tmp_path / "pool"))
    assert files(examples) == ["a.flac", str(other), str(longer)]
