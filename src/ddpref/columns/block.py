"""What every kind of column gives the search."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.columns.rows import Cells, Ragged, concat, take
from ddpref.errors import InputError
from ddpref.language import Feature, Kind, Shape
from ddpref.tables import CellError, Table

MOST_LEVELS = 1024  # past this many values, a category is as good as boundless


class Geometry(IntEnum):
    """How the gap between two items is found from their places."""

    LINE = 0
    CIRCLE = 1  # places are turns
    EQUAL = 2
    DENSE = 3  # one minus the cosine; the place is one over the vector's length
    SPARSE = 4


@dataclass(slots=True)
class Term:
    """One feature's distance: 1 - (1 - t)^power, where t is the gap over `reach`, at most 1."""

    geometry: Geometry
    power: int = 1
    reach: float = 1.0
    levels: int = 0  # how many values a category has; 0 if that sets no limit
    has_unknown: bool = False


class Sparse(NamedTuple):
    """A sparse vector a row: sorted keys, and a weight for each."""

    keys: Ragged
    weights: Ragged


class Encoded(NamedTuple):
    """A block's features (first axis) for some rows (second axis). An unknown place is NaN."""

    quality: Floats
    place: Floats
    vectors: Array | Sparse | None = None

    def take(self, rows: Ints) -> "Encoded":
        quality, place = self.quality.take(rows, axis=1), self.place.take(rows, axis=1)
        return Encoded(quality, place, take(self.vectors, rows))

    def followed_by(self, other: "Encoded") -> "Encoded":
        quality, place = (np.hstack(pair) for pair in zip(self[:2], other[:2], strict=True))
        return Encoded(quality, place, concat([self.vectors, other.vectors]))


class Survey(NamedTuple):
    """What a sample could miss about a block's features, and so is gathered from every row."""

    unknown: Ints
    low: Floats | None = None
    high: Floats | None = None
    values: Floats | None = None  # the distinct ones, sorted
    parts: tuple["Survey", ...] = ()  # for a block that is made of others

    @classmethod
    def of(cls, parts: list["Survey"]) -> "Survey":
        return cls(np.array([sum(part.unknown.sum() for part in parts)]), parts=tuple(parts))

    def doubted(self) -> "Survey":
        """What a survey of only some rows can say: any column may hold blanks, and other values."""
        parts = tuple(part.doubted() for part in self.parts)
        return self._replace(unknown=self.unknown + 1, values=None, parts=parts)

    def merged(self, other: "Survey") -> "Survey":
        def both(merge: Callable[..., Floats], a: Floats | None, b: Floats | None) -> Floats | None:
            return None if a is None else merge(a, b)

        return Survey(
            self.unknown + other.unknown,
            both(np.minimum, self.low, other.low),
            both(np.maximum, self.high, other.high),
            both(np.union1d, self.values, other.values),
            tuple(map(Survey.merged, self.parts, other.parts)),
        )


@dataclass(slots=True)
class Column:
    """A feature of the preference, matched to its column."""

    name: str
    kind: Kind
    feature: Feature
    exact: bool = False  # places keep the column's own units, as a least distance needs
    key: str = ""  # where the preference states it, for messages

    def __post_init__(self) -> None:
        self.key = self.key or f"features.{self.name}"

    @property
    def shape(self) -> Shape:
        """The quality's settings; none are set for "high", "low" or a constant."""
        quality = self.feature.quality
        return quality if isinstance(quality, Shape) else _NO_SHAPE

    @property
    def constant(self) -> float | None:
        """The quality, if it is the same for every value."""
        quality = self.feature.quality
        return 1.0 if quality is None else quality if isinstance(quality, float) else None

    def numbers(self, table: Table, kind: Kind | None = None) -> Array:
        """Where the preference asks for the kind, no option of reading can change it."""
        try:
            return table.numbers(self.name, kind or self.kind)
        except CellError as error:
            feature = self.feature
            if not self.key.startswith("features."):
                instead = "drop the rule"
            elif feature.scale or feature.divisor:
                instead = f'learn the preference again with --kind "{self.name}=category"'
            elif feature.stated_kind or feature.range or self.constant is None:
                instead = (
                    f"state {self.key} for names, with no `kind` or `range`: order them with "
                    '`levels = ["Easy", "Medium", "Hard"]`, or rate them with '
                    "`quality = { values = { Hard = 1.0 } }`"
                )
            else:
                raise
            raise CellError(error.fault, instead) from None

    def refuse_quality(self, valid: str) -> InputError:
        return InputError(
            f"{self.key}.quality does not suit {self.name!r}, whose kind is {self.kind}. "
            f"Use {valid}, or set the feature's `kind`."
        )


_NO_SHAPE = Shape()


class Block(ABC):
    """Encodes one feature or, where that is quicker, several of one kind.

    A block reads cells from each part of the table, is fitted once to a sample and a survey of
    them, and can then encode any rows.
    """

    needs_large_sample = False

    def __init__(self, columns: list[Column], terms: list[Term]) -> None:
        self.columns = columns
        self.terms = terms
        self.needs = [column.name for column in columns]  # the table's columns that it reads
        self.mean_quality: Floats | None = None

    @abstractmethod
    def read(self, table: Table) -> Cells: ...

    @abstractmethod
    def survey(self, cells: Cells) -> Survey: ...

    @abstractmethod
    def _fit(self, sample: Cells, survey: Survey) -> None: ...

    @abstractmethod
    def _encode(self, cells: Cells) -> Encoded:
        """The quality of an unknown cell may be anything."""

    def fit(self, sample: Cells, survey: Survey) -> None:
        self._fit(sample, survey)
        counts, self.mean_quality = survey.unknown.tolist(), None
        for term, count in zip(self.terms, counts, strict=True):
            term.has_unknown = count > 0
        if not any(counts):
            return
        quality, place, _ = self._encode(sample)
        known = ~np.isnan(place)
        means = np.where(known, quality, 0).sum(axis=1) / np.maximum(known.sum(axis=1), 1)
        for f, column in enumerate(self.columns):
            means[f] = means[f] if column.constant is None else column.constant
        self.mean_quality = means

    def encode(self, cells: Cells) -> Encoded:
        encoded = self._encode(cells)
        if self.mean_quality is not None:
            np.copyto(encoded.quality, self.mean_quality[:, None], where=np.isnan(encoded.place))
        return encoded
