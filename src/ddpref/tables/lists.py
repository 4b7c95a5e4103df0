"""Cells that list several values: whether a column has them, and where they part."""

import re

import polars as pl

_LISTED = r"""^\[\s*(?:(?:'.*'|".*")\s*)?\]$"""  # ['rock', 'pop'], as Python and JSON print lists
_PLURAL = re.compile(
    r"(?i)(?:\(s\)|(?:^|[ _])(?:tags|genres|keywords|artists|authors|topics|cast|actors))$"
)
_WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{1,3}|[\pL\pN]\S*"
_PEOPLE = re.compile(
    r"(?i)(?:^|[ _])(?:cast|starring|stars|credits|crew|(?:actor|author|composer|creator|director"
    r"|editor|inventor|member|player|producer|speaker|writer|(?P<band>artist|performer))s?)"
    r"(?:[ _]names?)?(?:\(s\))?$"
)
_FULL_NAME = r"^\s*\p{Lu}\S*(?: \S+){0,2} [\p{Lu}\d]\S*\s*$"
_AND = r",? (?:and|&) "
_AFTER_NAME = r"(?:\p{Lu}\.[ -]?){1,4}|[JS]r\.?|Inc\.?|Ltd\.?"  # what a comma does not part
_KEPT = "\x1f"  # stands for such a comma


def is_prose(known: pl.Series) -> bool:
    """Free text is long, or is a few words that seldom repeat."""
    words = _words(known)
    return words >= 8 or (words >= 2.5 and known.n_unique() > 0.8 * len(known))


def _words(cells: pl.Series) -> float:
    return float(cells.str.count_matches(_WORD).sum()) / max(len(cells), 1)


def separator(known: pl.Series) -> str | None:
    """What parts the values of a cell if these cells are lists: ";", "|", "," or "[]"."""
    text = "".join(known.to_list())  # asking Python spares most columns every pattern
    if text.startswith("[") and known.str.contains(_LISTED).all():
        return "[]"
    if not (present := [mark for mark in ";|," if mark in text]):
        return None
    plain = known.str.replace_all(r"&#?\w+;|\w+://\S+", "")
    plain = _whole_names(plain) if "," in present else plain
    for mark in present:
        lists = plain.filter(plain.str.contains(mark, literal=True))
        if lists.is_empty() or _words(lists.str.split(mark).explode()) > 5:
            continue
        tight = lists.str.contains(rf"[^\d\s][{mark}]\S|[{mark}][^\d\s]").sum() / len(lists)
        share = len(lists) / len(known)
        if tight >= (0.8 if mark == "," else 0.5) and (share >= 0.05 or not is_prose(known)):
            return mark
        if (mark != "," and share >= 0.3) or (
            (mark != "," or share >= 0.1) and _recur(plain, mark)
        ):
            return mark
    return None


def of_people(name: str, known: pl.Series) -> str | None:
    """The marks that part these cells if they are people's names; "&" stands for "and" too."""
    header, text = _PEOPLE.search(name), "\n".join(known.to_list())
    listed = re.search(",| and | & " if header else ",.*,", text)
    if not listed or ";" in text or "|" in text or text.startswith("["):
        return None
    joined = "&" if header and not header["band"] else ""  # Simon & Garfunkel are one artist
    each = split(known, f";{joined}").explode().str.strip_chars()
    inverted = _most(each.str.contains(r"^(?:\p{Ll}+ )*[^\s,]+, ?[^,]+$"), 0.7)
    if header and inverted and not _recur(known, ","):
        return f";{joined}"  # Surname, Given
    lists = split(known, f",{joined}")
    lists = lists.filter(lists.list.len() > 1)
    # With no such header, "Los Angeles, United States" is no list.
    several = header or (_most(lists.list.len() > 2, 0.2) and len(lists) > len(known) / 4)
    named = lists.explode().str.contains(_FULL_NAME + r"|^[^,]+, ?\p{Lu}[^,]*$")
    return f",{joined}" if several and _most(named, 0.8 if header else 0.9) else None


def _most(flags: pl.Series, share: float) -> bool:
    return flags.sum() > share * len(flags)


def _whole_names(text: pl.Series, after: str = _AFTER_NAME) -> pl.Series:
    """The commas in "Smith, J." and "Davis, Jr." are hidden."""
    for _ in range(2):  # a match takes up the comma that the next one may start with
        text = text.str.replace_all(rf",(\s*(?:{after})\s*(?:[,;|]|$))", f"{_KEPT}$1")
    return text


def _recur(cells: pl.Series, mark: str) -> bool:
    """A tag comes both first and later in lists. In "Butter, salted" each part has its place."""
    lists = [[part.strip() for part in cell.split(mark)] for cell in cells.unique().to_list()]
    roaming = {parts[0] for parts in lists} & {part for parts in lists for part in parts[1:]}
    listed = [part for parts in lists if len(parts) > 1 for part in parts]
    tags = sum(part in roaming and not re.match(r"[\d.]+ ", part) for part in listed)
    return tags >= 0.3 * len(listed)


def is_plural(name: str) -> bool:
    """A header may promise lists, though no row of a small table happens to hold one."""
    return bool(_PLURAL.search(name))


def marks(known: pl.Series) -> str:
    """What parts cells that are said to be tags. A rare comma belongs to a name."""
    known = _whole_names(known)
    commas = known.filter(known.str.contains(",", literal=True))
    common = commas.n_unique() > 1 and len(commas) >= 0.25 * len(known)
    listed = common or (len(commas) and _recur(known, ","))
    return ",;|" if listed and not known.str.contains("[;|]").any() else ";|"


def split(text: pl.Series, marks: str) -> pl.Series:
    """Each cell as a list of its untrimmed parts."""
    if not marks:
        return text.to_frame().select(pl.concat_list(pl.first())).to_series()
    if marks == "[]":
        items = text.str.extract_all(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
        return items.list.eval(pl.element().str.slice(1).str.head(-1))
    after = _AFTER_NAME
    if "&" in marks:
        text, marks = text.str.replace_all(_AND, ";"), marks.replace("&", ";")
        after += r"|\p{Lu}{1,3}"  # among people, initials need no dots
    text = _whole_names(text, after) if "," in marks else text
    hidden = "," in marks and text.str.contains(_KEPT, literal=True).any()
    for mark in marks[1:]:
        text = text.str.replace_all(mark, marks[0], literal=True)
    parts = text.str.split(marks[0])
    return parts.list.eval(pl.element().str.replace_all(_KEPT, ",")) if hidden else parts
