"""All that the user has done, with one history. Every view is derived from it.

It lies in three files: the examples, the ratings, and one that holds the settings and the history.
Tabs and processes share them, and take turns by a lock.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from filelock import FileLock

from ddpref.errors import InputError
from ddpref.language.schema import Share
from ddpref.studio import paths
from ddpref.studio.examples import MOST_ITEMS, Examples, StoredSet
from ddpref.studio.ledger import Ledger, contents, from_csv, write_private
from ddpref.studio.literals import Json
from ddpref.tables import Table

Size = Annotated[int, msgspec.Meta(ge=1, le=MOST_ITEMS)]
AimKind = Literal["maximize", "minimize", "represent", "smooth", "arc", "space"]
RATING_COLUMNS = ("set", "key", "rival", "rating")
_SIZE = 10
_MOST_STEPS = 200  # that can be undone
_LOCK_TIMEOUT = 120  # seconds to wait for another process, which may be learning


class Pair(msgspec.Struct, frozen=True):
    """How well two values of a column go together."""

    column: str
    values: tuple[str, str]
    affinity: Annotated[float, msgspec.Meta(ge=-1, le=1)]


class RuleEdit(msgspec.Struct, frozen=True):
    old: Json | None  # a rule that was given or learned; None for one that is added
    new: Json | None  # None takes it away


class Settings(msgspec.Struct, frozen=True):
    """What was set by hand. Items are held by their keys, which outlast a change of the pool."""

    given: Json | None = None  # the preference that the studio was opened with
    taught: bool = True  # whether the examples' features take the place of its own
    features: dict[str, Json | None] = {}  # the keys that were edited; None if it was removed
    pairs: list[Pair] = []
    aims: dict[AimKind, Json] = {}  # the columns of each kind that was edited
    rules: list[RuleEdit] = []
    alpha: Share | None = None
    k: Size | None = _SIZE  # None leaves the size to a budget
    sets: Size = 1
    pins: list[str] = []
    bans: list[str] = []
    kept: list[str] = []  # what stays of the set after a pin, a ban or a swap
    repeats: bool = False  # whether taught items may be picked
    ticks: list[str] = []  # the set that is being put together from the whole pool
    batch: list[str] | None = None
    batch_ticks: list[str] = []
    batches: int = 0  # drawn so far; seeds the next
    comparisons: int = 0  # finished so far; seeds the order of the pairs

    def replace(self, changes: Json) -> Settings:
        """A checked copy."""
        return msgspec.convert(msgspec.structs.asdict(self) | changes, Settings)


class Step(msgspec.Struct, frozen=True, omit_defaults=True):
    """Values to put in place. The values that they replace make the step that undoes it."""

    name: str
    settings: Json = {}
    example: StoredSet | None = None
    ratings: str | None = None  # the whole file
    gesture: str | None = None  # steps of one gesture, such as a drag, are undone together


class _File(msgspec.Struct):
    pool: str
    settings: Settings
    format: Literal[1] = 1
    options: Json = {}  # the settings that the command line last gave
    undo: list[Step] = []
    redo: list[Step] = []


class State:
    def __init__(self, pool: Table, examples: Path | None) -> None:
        self.pool = pool
        self.examples = Examples(pool, examples or paths.default_examples(pool))
        self.ratings = Ledger(paths.ratings(self.examples.path), RATING_COLUMNS)
        self._path = paths.settings(self.examples.path)
        self._threads = threading.Lock()
        self._processes = FileLock(paths.lock(self.examples.path), _LOCK_TIMEOUT, mode=0o600)
        self.untouched = Settings(k=min(_SIZE, pool.height))
        self._file = _File(pool.name, self.untouched)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Everything else is done inside this block, which starts from what the files hold."""
        with self._threads:
            try:
                self._processes.acquire()
            except OSError as error:
                cause = error.strerror or "another studio is using it"
                raise InputError(f"Cannot write {self._path}: {cause}.") from error
            try:
                self._file = self._read()
                yield
            finally:
                self._processes.release()

    @property
    def settings(self) -> Settings:
        return self._file.settings

    def next_steps(self) -> dict[str, str | None]:
        """What Undo and Redo would do."""
        stacks = {"undo": self._file.undo, "redo": self._file.redo}
        return {key: steps[-1].name if steps else None for key, steps in stacks.items()}

    def new_options(self, options: Json) -> Json:
        """Those that differ from the last start's. The others must not undo what was set since."""
        new = {key: value for key, value in options.items() if self._file.options.get(key) != value}
        self._file.options |= new
        return new

    def do(self, step: Step, *, undoable: bool = True) -> None:
        back, undo = self._apply(step), self._file.undo
        if back.settings or back.example or back.ratings is not None:
            if step.gesture and undo and undo[-1].gesture == step.gesture:
                back = msgspec.structs.replace(back, settings=back.settings | undo.pop().settings)
            self._file.undo, self._file.redo = [*undo, back][-_MOST_STEPS:] * undoable, []
        self._write()

    def undo(self) -> None:
        self._take_step(self._file.undo, self._file.redo)

    def redo(self) -> None:
        self._take_step(self._file.redo, self._file.undo)

    def _take_step(self, source: list[Step], target: list[Step]) -> None:
        if source:
            target.append(self._apply(source.pop()))
            self._write()

    def _apply(self, step: Step) -> Step:
        """Returns the step back."""
        before = msgspec.structs.asdict(self.settings)
        self._file.settings = self.settings.replace(step.settings)
        changed = {key: before[key] for key, new in step.settings.items() if new != before[key]}
        example = step.example and self.examples.put(step.example)
        ratings = None
        if step.ratings is not None:
            ratings = self.ratings.read().write_csv()
            self.ratings.write(from_csv(step.ratings.encode()))
        return Step(step.name, changed, example, ratings, step.gesture)

    def _read(self) -> _File:
        if not (data := contents(self._path)):
            return _File(self.pool.name, self.untouched)
        try:
            return msgspec.json.decode(data, type=_File)
        except msgspec.DecodeError as error:
            raise InputError(
                f"{self._path} is damaged, or from a later ddpref ({error}). Move it away to start "
                "with no pins, rules or sliders. Your examples are in another file."
            ) from None

    def _write(self) -> None:
        self._file.pool = self.pool.name
        write_private(self._path, msgspec.json.encode(self._file))
