"""The features of one song: its tags, and the tempo and loudness of its sound."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ddpref.errors import InputError, needs_extra

with needs_extra("music", "Reading songs"):
    import av
    from tinytag import TinyTag

Signal = NDArray[np.floating[Any]]

MOST_BYTES = 4 * 2**30
EXCERPT = 60  # seconds, from the middle
RATE, FRAME, HOP = 32_000, 1024, 256
# The edges of Zwicker's 24 critical bands, in hertz.
BARK = (
    20, 100, 200, 300, 400, 510, 630, 770, 920, 1080, 1270, 1480, 1720,
    2000, 2320, 2700, 3150, 3700, 4400, 5300, 6400, 7700, 9500, 12000, 15500,
)  # fmt: skip
# FFmpeg also knows formats that point to other files and addresses. Those are not songs.
_CONTAINERS = {"format_whitelist": "mp3,flac,ogg,mov,wav,aac"}


def measure(file: Path) -> dict[str, Any]:
    try:
        size = file.stat().st_size
        if size > MOST_BYTES:
            raise ValueError(f"it is larger than {MOST_BYTES // 2**30} GB")
        duration = _duration(file)
        sound = _excerpt(file, (duration - EXCERPT) / 2)
        tags = TinyTag.get(file, duration=False).as_dict()
    except Exception as error:  # a damaged file can make a decoder raise nearly anything
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {file} as a song: {reason}.") from error
    text = {
        name: _text(tags.get(name)) for name in ("title", "artist", "album", "composer", "genre")
    }
    year = re.search(r"[12]\d{3}", _text(tags.get("year")) or "")
    bpm = re.match(r"\d+([.,]\d+)?", _text(tags.get("bpm")) or "")
    power = _band_power(sound)
    return {
        **text,
        "title": text["title"] or file.stem,
        "year": int(year[0]) if year else None,
        "duration": round(duration, 3),
        "tempo": (bpm and float(bpm[0].replace(",", "."))) or _tempo(power),
        "loudness": round(float(10 * np.log10(power.sum(1).mean() + 1e-10)), 1),
        "bytes": size,
        # Loudness grows with about the 0.23rd power of a band's energy.
        "bark": [round(float(band), 2) for band in 100 * (power**0.23).mean(0)],
    }


def _text(values: Any) -> str | None:
    """A tag's values as one cell."""
    return ";".join(dict.fromkeys(filter(None, (str(v).strip() for v in values or ())))) or None


@contextmanager
def _opened(file: Path) -> Iterator[av.container.InputContainer]:
    with (
        file.open("rb") as stream,
        av.open(stream, "r", container_options=_CONTAINERS) as song,
    ):
        if not song.streams.audio:
            raise ValueError("it holds no sound")
        yield song


def _duration(file: Path) -> float:
    """The seconds that it plays. A header may be missing, or describe a file that was cut short."""
    with _opened(file) as song:
        audio = song.streams.audio[0]
        ends = ((packet.pts or 0) + (packet.duration or 0) for packet in song.demux(audio))
        ticks = max(ends, default=0) - (audio.start_time or 0)
        counted, stated = float(ticks * (audio.time_base or 0)), (song.duration or 0) / av.time_base
    return stated if abs(counted - stated) < 0.2 else counted  # the count includes padding


def _excerpt(file: Path, start: float) -> Signal:
    # Into whole numbers FFmpeg averages the channels; into floats it would add them up.
    mono, seconds = av.AudioResampler("s32", "mono", RATE, frame_size=RATE), []
    with _opened(file) as song:
        if start > 1:
            song.seek(int(start * av.time_base))
        for packet in song.demux(song.streams.audio[0]):
            with suppress(ValueError):  # a player passes over a damaged frame too
                for frame in packet.decode():
                    seconds += mono.resample(frame)
            if len(seconds) >= EXCERPT:
                break
    if not (seconds := seconds + mono.resample(None)):
        raise ValueError("its sound is damaged")
    sound: Signal = np.concatenate([second.to_ndarray()[0] for second in seconds]).astype("f4")
    return sound / 2**31


def _band_power(sound: Signal) -> Signal:
    """The mean square of the sound in each frame and Bark band."""
    window = np.hanning(FRAME).astype(np.float32)
    padded = np.pad(sound, (0, max(0, FRAME - len(sound))))
    frames = np.lib.stride_tricks.sliding_window_view(padded, FRAME)[::HOP]
    power = np.abs(np.fft.rfft(frames * window)) ** 2 * (2 / FRAME / (window @ window))
    edges = np.searchsorted(np.fft.rfftfreq(FRAME, 1 / RATE), BARK)
    return np.add.reduceat(power, edges, axis=1)[:, :-1]


def _tempo(power: Signal) -> float | None:
    """The beat at which onsets repeat best, leaning to 120 a minute; None without a pulse."""
    if len(power) < 4 * RATE / HOP or not power.any():
        return None
    level = np.log(power + 1e-4 * power.mean())
    onsets = np.convolve(np.maximum(level[2:] - level[:-2], 0).sum(1), np.hanning(7), "valid")
    onsets -= onsets.mean()
    echo = np.fft.irfft(np.abs(np.fft.rfft(onsets, 2 * len(onsets))) ** 2)[: len(onsets)]
    tempos = np.arange(400, 2401) / 10
    lags = np.outer(60 * RATE / HOP / tempos, [1, 2, 3, 4])  # a bar's beats sharpen the peak
    repeats = np.interp(lags, np.arange(len(echo)), echo / (echo[0] + 1e-9)).mean(1)
    best = np.argmax(repeats * np.exp(-(np.log2(tempos / 120) ** 2) / 2))
    return float(tempos[best]) if repeats[best] > 0.08 and onsets.std() > 0.5 else None
