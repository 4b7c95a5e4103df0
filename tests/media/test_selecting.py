import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageFilter

import ddpref
from ddpref import media, tables
from ddpref.learning import example_rows


@pytest.fixture
def bursts(tmp_path, scene):
    """Scenes that are plain or busy. Shots 0 and 1 of each are sharp, and 2 and 3 blurred."""

    def shoot(count):
        rng = np.random.default_rng(count)
        (tmp_path / "bursts").mkdir()
        for burst in range(count):
            view = scene(burst, shapes=[5, 30, 300][burst % 3])
            for shot, radius in enumerate([0, 0, 1.2, 3]):
                x, y = rng.integers(0, 9, 2).tolist()
                moved = view.crop((x, y, x + 230, y + 170)).filter(ImageFilter.GaussianBlur(radius))
                pixels = np.asarray(moved) * rng.uniform(0.8, 1.2) + rng.normal(0, 3, (170, 230, 3))
                image = Image.fromarray(pixels.clip(0, 255).astype("u1"))
                image.save(tmp_path / "bursts" / f"{burst}-{shot}.jpg", quality=90)
        return tmp_path / "bursts"

    return shoot


def by_default(source, **options):
    pool = ddpref.read(source)
    return ddpref.select(media.default_preference(pool), pool, **options)


@pytest.mark.parametrize("count", [10, 16])
def test_one_sharp_shot_from_each_burst(bursts, count):
    folder = bursts(count)
    Image.new("RGB", (230, 170)).save(folder / "cap-9.jpg")
    picks = [file.removesuffix(".jpg").split("-") for file in by_default(folder, k=10).rows["file"]]
    assert len({burst for burst, _ in picks}) == 10
    assert {shot for _, shot in picks} <= {"0", "1"}


def test_fewer_bursts_than_k_are_all_covered_before_any_blank_frame(bursts):
    noise = np.random.default_rng(0).normal(12, 6, (170, 230, 3)).clip(0, 255)
    Image.fromarray(noise.astype("u1")).save((folder := bursts(4)) / "cap.jpg", quality=92)
    picks = by_default(folder, k=6).rows["file"]
    assert (len(picks), {file[0] for file in picks}) == (6, set("0123"))


def test_a_written_table_gives_the_same_picks(tmp_path, bursts):
    folder = bursts(8)
    tables.write(ddpref.read(folder), tmp_path / "features.csv")
    from_table = by_default(tmp_path / "features.csv", k=5)
    assert list(from_table.indices) == list(by_default(folder, k=5).indices)


def test_a_budget_of_bytes_is_filled_and_kept(bursts):
    folder = bursts(10)
    picks = by_default(folder, rules=[{"sum": "bytes", "max": 40_000}]).rows["file"]
    assert 30_000 < sum((folder / file).stat().st_size for file in picks) <= 40_000


def test_keepers_teach_their_look_and_are_left_out_with_their_copies(tmp_path, scene):
    (tmp_path / "keepers").mkdir()
    for number in range(30):
        gain = 0.4 if number % 3 == 0 else 1
        scene(number).point(lambda level, gain=gain: level * gain).save(tmp_path / f"{number}.jpg")
    for number in (0, 3, 6, 9, 12):
        shutil.copy(tmp_path / f"{number}.jpg", tmp_path / "keepers" / f"best {number}.jpg")
    pool = ddpref.read(tmp_path)
    taste = ddpref.learn([tmp_path / "keepers"], pool=pool)
    assert not taste.features.keys() & {"file", "bytes", "taken"}
    seen = example_rows([tmp_path / "keepers"], pool)
    assert len(seen) == 10
    picks = ddpref.select(taste, pool, k=4, exclude_rows=seen).rows["file"]
    assert set(picks) <= {f"{number}.jpg" for number in range(15, 30, 3)}


def test_playlists_give_a_playlist_that_ffprobe_accepts(tmp_path, record, ffmpeg):
    names = [f"Band {n % 4}/Étude {n}.{('mp3', 'flac', 'ogg', 'm4a')[n % 4]}" for n in range(12)]
    for number, name in enumerate(names):
        sound = record(tmp_path / "sound.wav", 200 + 50 * number, 2 + number / 10)
        ffmpeg(sound, tmp_path / "songs" / name, title=f"Étude {number}", artist=name[:6])
    for playlist, entries in {"a.m3u": names[:3], "b.m3u8": names[3:6]}.items():
        (tmp_path / playlist).write_text("".join(f"songs/{e}\n" for e in entries), "utf-8")
    pool = ddpref.read(tmp_path / "songs")
    taste = ddpref.learn([tmp_path / "a.m3u", tmp_path / "b.m3u8"], pool=pool)
    pick = ddpref.select(taste, pool, rules=[{"sum": "duration", "max": "0:15"}])
    media.export(pool.take(pick.indices), tmp_path / "next.m3u")
    probe = ["ffprobe", "-v", "error", "-show_entries", "format=duration", "-of", "csv=p=0"]
    entries = (tmp_path / "next.m3u").read_text("utf-8").splitlines()[2::2]
    seconds = [float(subprocess.check_output([*probe, entry], cwd=tmp_path)) for entry in entries]
    assert 12 < sum(seconds) < 15.3


def test_untaught_photos_vary_more_than_random_ones(data):
    pool = ddpref.read(data / "mars" / "images", join=data / "mars" / "labels.csv")
    rng, ours, chance = np.random.default_rng(0), 0, 0
    for k in range(10, 26):
        part = pool.take(rng.choice(pool.height, 150, replace=False))
        labels = part.labels("label").to_numpy()
        ours += len(set(labels[by_default(part, k=k).indices]))
        chance += np.mean([len(set(rng.choice(labels, k, replace=False))) for _ in range(200)])
    assert ours >= 1.2 * chance
