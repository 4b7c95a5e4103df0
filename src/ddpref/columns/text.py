"""Free text, by cosine: of its words, with rare ones weighing more, or of a sentence model."""

import numpy as np
import polars as pl

from ddpref.columns.block import Field, Survey
from ddpref.columns.categories import look_up
from ddpref.columns.compiled import Array, Floats
from ddpref.columns.distances import Encoded, Sparse
from ddpref.columns.minilm import embed
from ddpref.columns.rows import Ragged
from ddpref.columns.tags import Tags, per_row
from ddpref.columns.vectors import Vectors
from ddpref.errors import InputError
from ddpref.tables import Table, list_keys

# Scripts that put no space between words count each character as one.
_WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\w&&[^\p{Han}\p{Hiragana}\p{Katakana}]]+"


def words(texts: pl.Series) -> pl.Series:
    """The words of each text, as lists."""
    return texts.str.normalize("NFC").str.to_lowercase().str.extract_all(_WORD)


def _word_keys(texts: pl.Series) -> Ragged:
    return Ragged(*list_keys(words(texts)))


class Words(Tags):
    needs_large_sample = True
    shapes = '{ query = "..." }, { like = ["...", "..."] } or { values = { word = 1.0 } }'

    def __init__(self, field: Field, targets: list[str] | None) -> None:
        super().__init__(field)
        self.targets = None if targets is None else _word_keys(pl.Series(targets, dtype=pl.String))
        if self.targets is not None and not self.targets.sizes().all():
            raise InputError(f"{field.key}.quality holds a text with no word in it.")

    def read(self, table: Table) -> Ragged:
        name = self.needs[0]
        return table.cached(("words", name), lambda: _word_keys(table.labels(name)))

    def _fit(self, sample: Ragged, survey: Survey) -> None:
        super()._fit(sample, survey)
        self.seen, counts = np.unique(sample.values, return_counts=True)
        self.rarest = float(np.log(1 + len(sample))) + 1
        self.rarity = self.rarest - np.log(1 + counts)  # smoothed inverse document frequency

    def telling_keys(self, members: Encoded) -> Floats:
        asked = self.keys if self.targets is None else self.targets.values
        return np.union1d(asked, super().telling_keys(members))

    def _weights(self, keys: Floats) -> Floats:
        return look_up(keys, self.seen, self.rarity, self.rarest)

    def _quality(self, vectors: Sparse, lengths: Floats) -> Floats:
        if self.targets is None:
            return super()._quality(vectors, lengths)
        cells, best = vectors.keys, np.zeros(len(lengths))
        for target in np.split(self.targets.values, self.targets.offsets[1:-1]):
            weights = self._weights(target)
            shared = look_up(cells.values, target, weights / np.linalg.norm(weights), 0.0)
            dots = per_row(Ragged(cells.offsets, shared * vectors.weights.values))
            best = np.fmax(best, dots / lengths)
        return best.clip(max=1)


class Sentences(Vectors):
    def __init__(self, field: Field, targets: list[str] | None) -> None:
        if field.constant is None and targets is None:
            raise field.refuse_quality('{ query = "..." } or { like = ["...", "..."] }')
        super().__init__(field, None if targets is None else embed(pl.Series(targets)))

    def read(self, table: Table) -> Array:
        name = self.needs[0]
        return table.cached(("sentences", name), lambda: embed(table.labels(name)))
