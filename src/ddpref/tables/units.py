"""The unit that a column is written in: 12 kg, 45%, $12.1M, 168 min."""

import re
from typing import NamedTuple

import polars as pl

from ddpref.tables import numerals, times
from ddpref.tables.cells import SPACES

_WORD = (
    r"(?:°|\p{Ll}|\p{Lu}\pL)[\pL/]{0,6}[²³]?|(?:sq|cu|fl)\.? \pL{1,3}\.?|/\pL+|/ ?(?:5|[12]0|100)"
)
_MEASURED = rf"^[-+−]?(?:{numerals.CURRENCY} ?)?\d[\d.,]*\s?(?:\p{{Sc}} ?)?({_WORD})$"
_POWERS = {"k": 3, "K": 3, "M": 6, "m": 6, "mn": 6, "B": 9, "b": 9, "bn": 9, "T": 12}
_SHORT = rf"^(\W*(?:{numerals.CURRENCY} ?)?[\d.,]*\d) ?({'|'.join(_POWERS)})(\)| ?\p{{Sc}})?$"
_NOTHING = rf"^(?:{numerals.CURRENCY}\s*-|-\s*{numerals.CURRENCY}|(?i:free))$"
_BYTES = {
    f"{prefix}{binary}b": (1024 if binary else 1000) ** power
    for power, prefix in enumerate("kmgt", 1)
    for binary in ("", "i")
}
_SIGNS = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "￥": "¥", "kr.": "kr"}


class Unit(NamedTuple):
    word: str = ""  # what follows each number
    currency: str = ""
    size: float = 1.0  # one of the written unit, in the column's numbers: 0.01 for %, 1000 for k
    seconds: float = 1.0  # the same, if the column is read as durations
    short: bool = False  # whether k, M and B stand for thousands, millions and billions
    mixed: bool = False  # whether durations leave open what a bare number among them counts


NO_UNIT = Unit()


def of_numbers(known: pl.Series) -> Unit:
    """What the cells show. A word is the unit only if four in five have it."""
    # Compiling the patterns below takes longer than running them, so each needs a reason.
    signs = set("".join(known.str.replace_all("[0-9.,() +-]+", "").unique().head(100)))
    if not signs:
        return NO_UNIT
    currency = "" if signs == {"%"} else _commonest(currencies(known))
    if signs == {currency}:
        return Unit(currency=currency)
    if "%" in signs and not currency:
        marked = known.str.contains("%", literal=True)
        bare = known.filter(~marked).str.replace(",", ".").cast(pl.Float64, strict=False)
        percent = marked.sum() >= len(known) / 2 or (bare.abs() > 1).any()
        return Unit("%", size=0.01) if percent else NO_UNIT  # or else 45% among fractions
    letters = known.str.extract(_SHORT, 2).drop_nulls()
    # With no currency, m may be metres and B bytes or a seat.
    sure = letters.is_in(["k", "K", "M", "mn", "bn"]).sum() >= max(len(known) / 10, 2)
    if sure or (currency and len(letters)):
        size = 10.0 ** _POWERS[_commonest(letters)] if len(letters) > len(known) / 2 else 1.0
        return Unit(currency=currency, size=size, short=True)
    words = known.str.extract(_MEASURED).drop_nulls().str.replace(r"^(\p{Ll}{2,})s$", "$1")
    word = _commonest(words)
    if _SIGNS.get(word, word) == currency or (words == word).sum() < max(0.8 * len(known), 2):
        return Unit(currency=currency)
    return Unit(word, currency, seconds=times.seconds_in(word))


def of_durations(known: pl.Series) -> Unit:
    """Among clocks such as 1:02.3, a bare 59.8 is seconds."""
    spelled = known.filter(known.str.contains(r"\d.*[:\pL]")).str.to_lowercase()
    words = spelled.str.extract(r"^[\d.]+ ?(\pL+)$")
    sizes = {times.seconds_in(word) for word in words.drop_nulls().unique()}
    if len(sizes) == 1 and not words.has_nulls():
        return Unit(_commonest(words), seconds=sizes.pop())
    return Unit(mixed=bool(spelled.str.contains(r"\pL|:.*:").any()))


def _commonest(words: pl.Series) -> str:
    return str(min(words.drop_nulls().mode().to_list(), default=""))


def currencies(text: pl.Series) -> pl.Series:
    """Each cell's currency in one spelling; null where it has none."""
    return text.str.extract(f"({numerals.CURRENCY})").replace(_SIGNS)


def without(text: pl.Series, unit: Unit) -> pl.Series:
    """The cells as numerals: the unit's word is taken off, 1.2k is 1.2e3, and $ - is 0."""
    if unit.currency and not text.str.contains("[0-9]").all():
        text = text.str.replace(_NOTHING, "0")
    if unit.short:
        number, letter, rest = text.str.extract_groups(_SHORT).struct.unnest()
        power = letter.replace_strict(_POWERS, default=None, return_dtype=pl.String)
        return (number + "e" + power + rest.fill_null("")).zip_with(letter.is_not_null(), text)
    if unit.word in ("", "%"):
        return text
    plural = "s?" if len(unit.word) > 1 else ""  # ms is not m
    return text.str.replace(f"{pl.escape_regex(unit.word)}{plural}$", "").str.strip_chars(SPACES)


def number_of(text: str, unit: Unit) -> float | None:
    """A value that a preference spells, such as "2 kg" or "50k"; None if it is in another unit."""
    size = re.fullmatch(r"(\d*\.?\d+) ?(\w+)", text.lower())
    if size and size[2] in _BYTES and unit.word == "byte":
        return float(size[1]) * float(_BYTES[size[2]])
    cell = pl.Series("cell", [text.replace("percent", "%")])  # in a rule, "5%" is a share
    if unit.currency and currencies(cell)[0] not in (None, unit.currency):
        return None
    cell = without(cell, unit)
    cell = without(cell, of_numbers(pl.concat([cell, cell]))._replace(word=""))
    number: float | None = cell.to_frame("cell").select(numerals.parse(pl.col("cell"), ".")).item()
    return number
