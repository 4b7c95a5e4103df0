"""The bytes of a file, and its text as UTF-8."""

import codecs
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ddpref.errors import InputError, suggest

log = logging.getLogger("ddpref")
MOST_BYTES = 4 * 2**30
_ENCODINGS = (
    "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32",
    "cp1252", "cp1250", "cp1251", "cp932", "gb18030",
)  # fmt: skip


def check_size(size: int, name: str) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"{name} holds more than {MOST_BYTES / 2**30:g} GiB, the limit for a file that is read "
            "into memory. Save it as Parquet, which is streamed."
        )


@contextmanager
def opening(path: Path | None, name: str) -> Iterator[None]:
    """Turn the system's refusal into a message, with the near miss for a mistyped name."""
    try:
        yield
    except OSError as error:
        near = ""
        if path and isinstance(error, FileNotFoundError) and path.parent.is_dir():
            near = suggest(path.name, (other.name for other in path.parent.iterdir()))
        hint = f" {near}" if near.startswith("Did") else ""
        raise InputError(f"Cannot read {path or name}: {error.strerror or error}.{hint}") from None


def read_bytes(path: Path | None, name: str) -> bytes:
    """A file's bytes, or those of standard input."""
    if path is None:
        return _drain(sys.stdin.buffer, name)
    with opening(path, name), path.open("rb") as file:
        check_size(path.stat().st_size, name)
        return file.read() if path.is_file() else _drain(file, name)


def _drain(stream: IO[bytes], name: str) -> bytes:
    blocks, size = [], 0
    while block := stream.read(2**22):
        blocks.append(block)
        check_size(size := size + len(block), name)
    return b"".join(blocks)


def as_utf8(data: bytes, encoding: str | None, name: str) -> bytes:
    if encoding is None and data.isascii() and b"\0" not in data:
        return data  # nothing to decode, and chardet would take longer than the rest of the read
    import chardet

    encoding = (
        encoding
        or chardet.detect(
            data, max_bytes=len(data), include_encodings=_ENCODINGS, compat_names=False
        )["encoding"]
    )
    if encoding is None:
        raise InputError(f"{name} is not a table of text. Save it as CSV, Excel or Parquet.")
    if not encoding.lower().startswith("utf"):
        log.info("%s: read as %s; --encoding names another.", name, encoding)
    try:
        return data.decode(encoding).encode().removeprefix(codecs.BOM_UTF8)
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"Cannot read {name} as {encoding}: {error}. Save it as UTF-8, or name its encoding "
            "with --encoding."
        ) from None
