"""Writing a file whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ddpref.errors import InputError


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft to write to. It takes the place of `path` once it is complete and on disk."""
    target = Path(path).resolve()  # write through a link rather than replace it
    draft = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    try:
        draft.touch(0o600 if target.exists() else 0o666)  # a private file's draft is private too
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
        with suppress(OSError):  # the new name must reach the disk too; not every system can ask
            folder = os.open(target.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if draft.exists():
            draft.unlink()


def make_folder(path: str | os.PathLike[str]) -> None:
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path}: {error.strerror}.") from error
