"""Results go to standard output. Notes, warnings and progress go to standard error."""

import json
import logging
import shutil
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from rich.console import Console, RenderableType

from ddpref import progress
from ddpref.render.terminal import UNLIMITED, captured, line, printable

_BAR_DELAY = 0.7  # seconds of work before a bar appears


def width() -> int:
    """The room that a table of results has."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else UNLIMITED


def show(parts: Iterable[RenderableType], stream: TextIO | None = None) -> None:
    """Text and tables for people. Outside a terminal, nothing is wrapped, cut or styled."""
    stream = stream or sys.stdout
    if not stream.isatty():
        print(captured(parts, UNLIMITED), file=stream, flush=True)
        return
    console = Console(file=stream)
    for part in parts:
        console.print(part)


def emit(text: str) -> None:
    """Finished text, as it is, save that a terminal is never sent a control character."""
    if sys.stdout.isatty():
        text = "\n".join(map(printable, text.expandtabs().split("\n")))
    print(text, end="" if text.endswith("\n") else "\n", flush=True)


def emit_json(data: Any) -> None:
    indent = 2 if sys.stdout.isatty() else None
    emit(json.dumps(data, ensure_ascii=False, allow_nan=False, indent=indent))


def tell(message: str, style: str = "dim") -> None:
    show([line(message, style)], sys.stderr)


@contextmanager
def reporting() -> Iterator[None]:
    """Pass on what the library has to say while a command runs."""
    log, handler, bar = logging.getLogger("ddpref"), _Notes(), _Bar()
    level, token = log.level, progress.tracker.set(bar.track if sys.stderr.isatty() else None)
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        bar.stop()
        log.removeHandler(handler)
        log.setLevel(level)
        progress.tracker.reset(token)


class _Notes(logging.Handler):
    """Says each thing once, though a command may read the same pool for several searches."""

    def __init__(self) -> None:
        super().__init__()
        self.said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self.said:
            self.said.add(message)
            tell(message, "yellow" if record.levelno >= logging.WARNING else "dim")


class _Bar:
    """One bar, for the outermost loop, once that has run for a while."""

    def __init__(self) -> None:
        self.busy = threading.Lock()
        self.shown: tuple[threading.Timer, Any] | None = None

    def track(self, steps: Iterable[Any], description: str, total: int) -> Iterator[Any]:
        if total < 2 or not self.busy.acquire(blocking=False):
            yield from steps
            return
        from rich.progress import Progress

        bar = Progress(console=Console(file=sys.stderr), transient=True, redirect_stdout=False)
        task = bar.add_task(printable(description).replace("[", "("), total=total)
        timer = threading.Timer(_BAR_DELAY, bar.start)
        self.shown = timer, bar
        timer.start()
        try:
            for step in steps:
                yield step
                bar.advance(task)
        finally:
            self.stop()
            self.busy.release()

    def stop(self) -> None:
        if self.shown:
            (timer, bar), self.shown = self.shown, None
            timer.cancel()
            timer.join()
            if bar.live.is_started:
                bar.stop()
