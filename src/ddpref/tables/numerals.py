"""Numbers as people spell them: decimal commas, thousands marks, currency and percent signs."""

import polars as pl

from ddpref.formats.grid import Array
from ddpref.tables.cells import CELL, mapped
from ddpref.tables.origin import Mark
from ddpref.tables.vocabulary import CURRENCY

_GAP = r"[\s'’]"
_POWER = r"(?:[eE][+-]?\d+)?"


def _pattern(decimal: str, group: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d\d)*(?:(?:{group}|{_GAP})\d{{3}})+)"
    return rf"^[+-]?(?:(?:{whole}(?:{decimal}\d*)?|{decimal}\d+){_POWER}|(?i:inf|infinity))$"


_SPELLED: dict[Mark, str] = {".": _pattern(r"\.", ","), ",": _pattern(",", r"\.")}
PLAIN = r"^-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,2})?$"
CODE = r"^(?:0\d{2,}|\d{16,})$"  # digits that a number would not keep


def in_ascii(text: pl.Series) -> pl.Series:
    """Full-width digits as plain ones, and a rating such as ★★★☆☆ as its count of stars."""
    if not text.str.contains("[*★☆⭐０-９]").any():
        return text
    stars = CELL.str.count_matches("[*★⭐]") + CELL.str.count_matches("½") / 2
    plain = CELL.str.replace_many(list("０１２３４５６７８９．，－＋％"), list("0123456789.,-+%"))
    is_rating = CELL.str.contains("^[*★⭐☆½\ufe0f]+$")
    return mapped(text, pl.when(is_rating).then(stars.cast(pl.String)).otherwise(plain))


def _bare(text: pl.Expr) -> pl.Expr:
    """The number without what surrounds it. Accountants put a loss in brackets."""
    return (
        text.str.replace_all("[−–]", "-")
        .str.replace(rf"\s*(?:{CURRENCY}|%)\s*", "")
        .str.replace(r"^\((.*)\)$", "-$1")
        .str.replace(r"^([\d.,]+)-$", "-$1")
    )


def fits(text: pl.Expr, mark: Mark) -> pl.Expr:
    return _bare(text).str.contains(_SPELLED[mark])


def are_lists(known: pl.Series) -> bool:
    """Whether commas part whole numbers, as 2,3,4 shows, and mark no decimals or thousands."""
    return known.str.contains(r",\d\d?,").any() and known.str.contains(r"^\d+(?:,\d+)*$").all()


def is_number(text: pl.Expr) -> pl.Expr:
    return fits(text, ".") | fits(text, ",")


def votes(text: pl.Expr) -> list[pl.Expr]:
    """How many cells can only have a decimal point, and how many only a decimal comma."""
    text = text.str.replace(r"([0-9]) ?[a-zA-Z°µ/][^.,]*$", "$1")  # a unit says nothing of the mark
    point, comma = fits(text, "."), fits(text, ",")
    return [(point & ~comma).sum().alias("."), (comma & ~point).sum().alias(",")]


def parse(text: pl.Expr, mark: Mark) -> pl.Expr:
    """The numbers, null where a cell is not one."""
    digits = _bare(text).str.replace_all(rf"{_GAP}|{',' if mark == '.' else '[.]'}", "")
    number = digits.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    scaled = pl.when(text.str.contains("%", literal=True)).then(number / 100).otherwise(number)
    return pl.when(fits(text, mark)).then(scaled)


def cast(text: pl.Series, mark: Mark) -> pl.Series:
    """Only the plainest numbers, but quickly."""
    cell = CELL
    if mark == ",":
        cell = pl.when(~CELL.str.contains(".", literal=True)).then(
            CELL.str.replace(",", ".", literal=True)
        )
    return mapped(text, cell.cast(pl.Float64, strict=False))


def read(text: pl.Series, mark: Mark) -> Array:
    """The numbers, NaN where a cell is not one."""
    values = cast(text, mark)
    rest = (values.is_null() & text.is_not_null()).arg_true()
    if len(rest):
        values = values.scatter(rest, mapped(text.gather(rest), parse(CELL, mark)))
    return values.to_numpy()
