"""The interface of a kind of column: read its cells, survey the pool, and encode any rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.columns.distances import Distance, Encoded
from ddpref.columns.rows import Cells
from ddpref.errors import InputError
from ddpref.language import Feature, Kind, Shape
from ddpref.tables import CellError, Table

MOST_LEVELS = 1024  # past this many values, a category is as good as boundless


class Survey(NamedTuple):
    """What a sample could miss about a block's features, and so is gathered from every row."""

    unknown: Ints
    low: Floats | None = None
    high: Floats | None = None
    values: Floats | None = None  # the distinct ones, sorted
    parts: tuple[Survey, ...] = ()  # for a block that is made of others

    @classmethod
    def of(cls, parts: list[Survey]) -> Survey:
        return cls(np.array([sum(part.unknown.sum() for part in parts)]), parts=tuple(parts))

    def doubted(self) -> Survey:
        """What a survey of only some rows can say: any column may hold blanks, and other values."""
        parts = tuple(part.doubted() for part in self.parts)
        return self._replace(unknown=self.unknown + 1, values=None, parts=parts)

    def merged(self, other: Survey) -> Survey:
        def both(merge: Callable[..., Floats], a: Floats | None, b: Floats | None) -> Floats | None:
            return None if a is None else merge(a, b)

        return Survey(
            self.unknown + other.unknown,
            both(np.minimum, self.low, other.low),
            both(np.maximum, self.high, other.high),
            both(np.union1d, self.values, other.values),
            tuple(map(Survey.merged, self.parts, other.parts, strict=True)),
        )


@dataclass(slots=True, eq=False)
class Field:
    """A column, and how a term or a rule wants it read."""

    name: str
    kind: Kind
    feature: Feature
    key: str = ""  # where the preference states it, for messages
    exact: bool = False  # places keep the column's own units, as a least distance needs
    linear: bool = False  # the scale is a straight line between the pool's ends
    if_unknown: float | None = None  # the quality of an unknown cell; by default, the pool's mean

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


class LookUp(Protocol):
    """Scores many cells by the scores of the few that stand for them."""

    encoded: Encoded

    def add(self, cells: Cells, scores: Floats, out: Floats) -> None:
        """Add each row's score to `out`. `scores` is [field, cell of `encoded`]."""


class Block(ABC):
    """Encodes one feature or, where that is quicker, several of one kind.

    A block reads cells from each part of the table, is fitted once to a sample and a survey of
    them, and can then encode any rows.
    """

    needs_large_sample = False
    keeps_codes = False  # whether chunks hold on to what makes later passes over them quicker

    def __init__(self, fields: list[Field], distances: list[Distance]) -> None:
        self.fields = fields
        self.distances = distances  # one for each field
        self.needs = [field.name for field in fields]  # the table's columns that it reads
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

    def look_up_table(self, members: Encoded, bins: int) -> LookUp | None:
        """A few cells that can stand for all others beside these members, if there are such."""
        return None

    def fit(self, sample: Cells, survey: Survey) -> None:
        self._fit(sample, survey)
        counts, self.mean_quality = survey.unknown.tolist(), None
        for distance, count in zip(self.distances, counts, strict=True):
            distance.has_unknown = count > 0
        if not any(counts):
            return
        quality, place, _ = self._encode(sample)
        known = ~np.isnan(place)
        means = np.where(known, quality, 0).sum(axis=1) / np.maximum(known.sum(axis=1), 1)
        for f, field in enumerate(self.fields):
            stated = field.if_unknown if field.constant is None else field.constant
            means[f] = means[f] if stated is None else stated
        self.mean_quality = means

    def encode(self, cells: Cells) -> Encoded:
        encoded = self._encode(cells)
        if self.mean_quality is not None:
            np.copyto(encoded.quality, self.mean_quality[:, None], where=np.isnan(encoded.place))
        return encoded
