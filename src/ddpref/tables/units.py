"""The unit that a column is written in: 12 kg, 45%, $12.1M, 168 min, or Duration (ms)."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

import polars as pl

from ddpref.tables.vocabulary import CURRENCY, SIGNS, SPACES, TIMED, UNITS

_WORD = (
    r"(?:°|\p{Ll}|\p{Lu}\pL)[\pL/]{0,6}[²³]?|(?:sq|cu|fl)\.? \pL{1,3}\.?|/\pL+|/ ?(?:5|[12]0|100)"
)
_MEASURED = rf"^[-+−]?(?:{CURRENCY} ?)?\d(?:[\d.,]*\d)?\s?(?:\p{{Sc}} ?)?({_WORD})$"
_POWERS = {"k": 3, "K": 3, "M": 6, "m": 6, "mn": 6, "B": 9, "b": 9, "bn": 9, "T": 12}
_SHORT = rf"^(\W*(?:{CURRENCY} ?)?[\d.,]*\d) ?({'|'.join(_POWERS)})(\)| ?\p{{Sc}})?$"
_NOTHING = rf"^(?:{CURRENCY}\s*-|-\s*{CURRENCY}|(?i:free))$"
_HEADED = re.compile(r"(.*?)([ _]*[(\[](?:in )?([^()\[\]]+)[)\]]|(?:^|[ _](?:in[ _])?)([^\W_]+))")
_CLOCKS = {"h:mm": "h", "hh:mm": "h", "m:ss": "s", "mm:ss": "s"}


class KnownUnit(NamedTuple):
    quantity: str
    size: float
    symbol: str


_KNOWN = {
    word: KnownUnit(quantity, size, spellings.split()[0])
    for quantity, sizes in UNITS.items()
    for spellings, size in sizes.items()
    for word in spellings.split()
}


class Unit(NamedTuple):
    word: str = ""  # what follows each number, or stands in the header
    currency: str = ""
    size: float = 1.0  # one of the written unit, in the column's numbers: 0.01 for %, 1000 for k
    seconds: float = 1.0  # the same, if the column is read as durations
    short: bool = False  # whether k, M and B stand for thousands, millions and billions
    # Durations with no one word: all such as 1:45, or in forms that leave a bare number open.
    clock: Literal["", "two parts", "mixed"] = ""

    @property
    def is_time(self) -> bool:
        return bool(self.clock) or _quantity(self.word) == "time"

    @property
    def is_hourly(self) -> bool:
        """Whether 1:45 is hours and minutes."""
        return self.clock == "two parts" and self.seconds == 3600

    @property
    def symbol(self) -> str | None:
        """The unit as a preference stores it. A cell of 45% is read as 0.45, a fraction."""
        word = "fraction" if self.word == "%" else self.word or ("s" if self.clock else "")
        return self.currency + word or None


NO_UNIT = Unit()


def known_unit(word: str) -> KnownUnit | None:
    """What a word measures, if it is a unit that converts."""
    word = word.lower().rstrip(".")
    return _KNOWN.get(word) or _KNOWN.get(word.removesuffix("s") if len(word) > 2 else "")


def _quantity(word: str) -> str | None:
    return found.quantity if (found := known_unit(word)) else None


def converted(number: float, old: str, new: str) -> float | None:
    """A number in another unit; None if the two do not measure one thing."""
    if SIGNS.get(old, old).lower() == SIGNS.get(new, new).lower():
        return number
    source, target = known_unit(old), known_unit(new)
    if not (source and target and source.quantity == target.quantity):
        return None
    return number * source.size / target.size


def named(symbol: str) -> Unit:
    """The unit that a preference states, for a column that shows none."""
    if (sign := SIGNS.get(symbol, symbol)) in SIGNS.values():
        return Unit(currency=sign)
    return _of_word("percent" if symbol == "%" else symbol)


def _of_word(word: str, currency: str = "") -> Unit:
    found = known_unit("min" if word == "m" else word)  # as durations, 45 m is no length
    return Unit(word, currency, seconds=found.size if found and found.quantity == "time" else 1.0)


@lru_cache(4096)
def split_header(name: str) -> tuple[str, Unit]:
    """A header without its unit, and that unit: Runtime (mins), weight_kg, Price in EUR."""
    if not (found := _HEADED.fullmatch(name)):
        return name, NO_UNIT
    stem, word = found[1] or name, (found[3] or found[4]).strip()
    is_open = len(word) < 2 or word.lower() in ("min", "in")  # price_min, x_s, Goal(s)
    if is_open and (found[4] or found[2] == "(s)") and not re.search(TIMED, found[1]):
        return name, NO_UNIT
    if (unit := named(word.upper())).currency:
        return stem, unit
    known = known_unit(_CLOCKS.get(word.lower(), word))
    return (stem, _of_word(known.symbol)) if known else (name, NO_UNIT)


def of_header(name: str) -> Unit:
    return split_header(name)[1]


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
    if SIGNS.get(word, word) == currency or (words == word).sum() < max(0.8 * len(known), 2):
        return Unit(currency=currency)
    return _of_word(word, currency)


def of_durations(known: pl.Series, headed: Unit) -> Unit:
    """Among clocks such as 1:02.3, a bare 59.8 is in the header's unit, or else seconds."""
    spelled = known.filter(known.str.contains(r"\d.*[:\pL]")).str.to_lowercase()
    words = spelled.str.extract(r"^[\d.]+ ?(\pL+)$")
    sizes = {_of_word(word).seconds for word in words.drop_nulls().unique()}
    if len(sizes) == 1 and not words.has_nulls():
        word = _commonest(words)
        return _of_word("min" if word == "m" else word)
    own = headed if headed.is_time else NO_UNIT
    return own._replace(clock="mixed" if spelled.str.contains(r"\pL|:.*:").any() else "two parts")


def _commonest(words: pl.Series) -> str:
    return str(min(words.drop_nulls().mode().to_list(), default=""))


def currencies(text: pl.Series) -> pl.Series:
    """Each cell's currency in one spelling; null where it has none."""
    return text.str.extract(f"({CURRENCY})").replace(SIGNS)


def known_units_in(text: pl.Series) -> list[str]:
    """The symbols of the units that convert, as far as they follow the cells' numbers."""
    words = text.str.extract(_MEASURED).drop_nulls().unique()
    return sorted({found.symbol for found in map(known_unit, words) if found})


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
    return text.str.replace(f"(?i){pl.escape_regex(unit.word)}{plural}$", "").str.strip_chars(
        SPACES
    )
