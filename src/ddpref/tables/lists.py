"""Cells that list several values: whether a column has them, and where they part."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from ddpref.language import Kind
from ddpref.tables import numerals
from ddpref.tables.cells import CELL, tidy
from ddpref.tables.sample import TEXT, Sample
from ddpref.tables.vocabulary import AFTER_NAME, GUEST, JOINER, PEOPLE, PLURAL

_LISTED = r"""^\[\s*(?:(?:'.*'|".*")\s*)?\]$"""  # ['rock', 'pop'], as Python and JSON print lists
_WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{1,3}|[\pL\pN]\S*"
_FULL_NAME = r"^\s*\p{Lu}\S*(?: \S+){0,2} [\p{Lu}\d]\S*\s*$"
_AND = r",? (?:and|&) "
_KEPT = "\x1f"  # stands for a comma that parts nothing
_LONG_TEXT = 8  # words
_JOINED_SHARE = 0.05  # of a column's values; fewer are taken for chance, as among titles


class Splitter(NamedTuple):
    """Where a column's cells part if it is used as tags."""

    marks: str = ";|"  # or "[]" for printed lists; among people, "&" stands for "and" too
    joined: Mapping[str, list[str]] = {}  # values such as PG/SG, and their tags

    def split(self, text: pl.Series) -> pl.Series:
        """Each cell as a list of its untrimmed parts."""
        if self.joined and self.marks != "[]":
            text = text.replace(
                {cell: self.marks[0].join(tags) for cell, tags in self.joined.items()}
            )
        return _split(text, self.marks)


def judge(sample: Sample, declared: bool) -> tuple[Kind, Splitter]:
    """Whether words are tags, text or categories, and how they would be split.

    A column that is `declared` to be tags needs less evidence for each way of joining them.
    """
    known = sample.known
    people = _of_people(sample.name, known)
    if people:
        found = people if (_split(known, people).list.len() > 1).any() else None
    else:
        found = _separator(known) or _rare_separator(sample)
    if found and found[0] != ",":  # lists with such marks have no joiners as well
        return "tags", Splitter(found)
    marks = found or people or _marks(known)
    credits = declared or bool(re.search(PEOPLE, sample.name))
    if sample.is_text and (joined := _joined(sample, found or "", credits)):
        return "tags", Splitter(";" + (marks if found or declared else "|"), joined)
    splitter = Splitter(marks)
    if found or re.search(PLURAL, sample.name):
        return "tags", splitter
    return "text" if _is_prose(known) else "category", splitter


def _rare_separator(sample: Sample) -> str | None:
    """A few lists among many single values may all lie outside the sample."""
    if sample.is_whole or not sample.is_text or _is_prose(sample.known):
        return None
    few = tidy(sample.search(CELL.cast(pl.String).str.contains_any([";", "|"]), 100))
    return _separator(pl.concat([sample.known, few])) if len(few) else None


def _joined(sample: Sample, marks: str, credits: bool) -> dict[str, list[str]]:
    """The cells that join values which the column also holds alone, and their tags."""
    cells = sample.known.unique()
    joins, least = (f"{JOINER}|{GUEST}", 0.0) if credits else (JOINER, _JOINED_SHARE)
    if cells.str.contains(joins).sum() <= least * len(cells) or _words(cells) >= _LONG_TEXT:
        return {}
    if not sample.is_whole:
        if least and len(_joined_among(cells, joins, marks, False)) < least * len(cells):
            return {}
        every = sample.scan().unique().select(TEXT).filter(~CELL.is_in(sample.blanks))
        cells = tidy(sample.origin.collect(every).to_series())
    joined = _joined_among(cells, joins, marks, credits)
    by_chance = len(joined) == 1 and all(cell in tags for cell, tags in joined.items())
    return {} if by_chance or len(joined) < least * len(cells) else joined


def _joined_among(cells: pl.Series, joins: str, marks: str, credits: bool) -> dict[str, list[str]]:
    """AC/DC stays whole, since neither part occurs alone.

    Where only some parts do, as in "Tom Petty & The Heartbreakers", they are tags beside the whole
    name. That is not so of a comma, which often only qualifies: "1 cup, chopped".
    """
    is_joined = cells.str.contains(joins)
    alone = set(cells.filter(~is_joined).str.to_lowercase().to_list())
    cells = cells.filter(is_joined)
    listed = dict(zip(cells, _split(cells, marks).to_list(), strict=True))
    names = {
        cell: [name.strip() for one in values for name in (_guests(one) if credits else [one])]
        for cell, values in listed.items()
    }
    alone.update(name.lower() for own in names.values() for name in own)
    parts = _parted({name for own in names.values() for name in own}, alone)
    uses = Counter(part.lower() for own in parts.values() for part in own)

    def tags(name: str) -> list[str]:
        own = parts.get(name, [name])
        sure = [part for part in own if part.lower() in alone or uses[part.lower()] > 1]
        return own if sure == own else [name, *sure]

    joined = {cell: [tag for name in own for tag in tags(name)] for cell, own in names.items()}
    return {cell: own for cell, own in joined.items() if len(own) > len(listed[cell])}


def _parted(names: set[str], alone: set[str]) -> dict[str, list[str]]:
    """The names that join known values, and their parts.

    Once a slash is seen to join values, a part that recurs beside one is known too: Grass and
    Grass/Poison show that Bug/Poison is two.
    """
    parts = {
        name: own
        for name in names
        if all(own := re.split(JOINER, name))
        and not all(part[:1].isdigit() for part in own)  # 1/2 cup, 2 x 4
    }
    slashed = Counter(part.lower() for name, own in parts.items() if "/" in name for part in own)
    recurring = {part for part, uses in slashed.items() if uses > 1}
    known = alone if alone.isdisjoint(slashed) else alone | recurring
    return {
        name: own
        for name, own in parts.items()
        if (all if "," in name else any)(part.lower() in known for part in own)
    }


def _guests(credit: str) -> list[str]:
    """The names in "Ann feat. Bo" or "Ann (feat. Bo)"."""
    *first, last = re.split(GUEST, credit)
    return [*first, last.rstrip(")]") if first and "(" not in last else last]


def _is_prose(known: pl.Series) -> bool:
    """Free text is long, or is a few words that seldom repeat."""
    words = _words(known)
    return words >= _LONG_TEXT or (words >= 2.5 and known.n_unique() > 0.8 * len(known))


def _words(cells: pl.Series) -> float:
    return float(cells.str.count_matches(_WORD).sum()) / max(len(cells), 1)


def _separator(known: pl.Series) -> str | None:
    """What parts the values of a cell if these cells are lists: "[]", or some of ";|,"."""
    text = "".join(known.unique().to_list())  # asking Python spares most columns every pattern
    if text.startswith("[") and known.str.contains(_LISTED).all():
        return "[]"
    if not (present := [mark for mark in ";|," if mark in text]):
        return None
    if numerals.are_lists(known):
        return ","
    plain = known.str.replace_all(r"&#?\w+;|\w+://\S+", "")
    plain = _whole_names(plain) if "," in present else plain
    if not (main := next((mark for mark in present if _parts_lists(mark, plain, known)), None)):
        return None
    # Lists that were typed by hand may have now one mark and now another.
    values = plain.str.split(main).explode()
    used = (mark for mark in present if values.str.contains(mark, literal=True).any())
    return main + "".join(mark for mark in used if _recur(values, mark, or_alone=True))


def _parts_lists(mark: str, plain: pl.Series, known: pl.Series) -> bool:
    """`plain` is the `known` cells without the marks in links and names."""
    lists = plain.filter(plain.str.contains(mark, literal=True))
    if lists.is_empty() or _words(lists.str.split(mark).explode()) > 5:
        return False
    tight = lists.str.contains(rf"[^\d\s][{mark}]\S|[{mark}][^\d\s]").sum() / len(lists)
    share = len(lists) / len(known)
    if tight >= (0.8 if mark == "," else 0.5) and (share >= 0.05 or not _is_prose(known)):
        return True
    if mark == ",":
        return share >= 0.1 and _recur(plain, mark)
    return share >= 0.3 or _recur(plain, mark, or_alone=share >= _JOINED_SHARE)


def _of_people(name: str, known: pl.Series) -> str | None:
    """The marks that part these cells if they are people's names."""
    header, text = re.search(PEOPLE, name), "\n".join(known.unique().to_list())
    listed = re.search(",| and | & " if header else ",.*,", text)
    if not listed or ";" in text or "|" in text or text.startswith("["):
        return None
    joined = "&" if header and not header["band"] else ""  # Simon & Garfunkel are one artist
    each = _split(known, f";{joined}").explode().str.strip_chars()
    inverted = _most(each.str.contains(r"^(?:\p{Ll}+ )*[^\s,]+, ?[^,]+$"), 0.7)
    if header and inverted and not _recur(known, ","):
        return f";{joined}"  # Surname, Given
    lists = _split(known, f",{joined}")
    lists = lists.filter(lists.list.len() > 1)
    # With no such header, "Los Angeles, United States" is no list.
    several = header or (_most(lists.list.len() > 2, 0.2) and len(lists) > len(known) / 4)
    named = lists.explode().str.contains(_FULL_NAME + r"|^[^,]+, ?\p{Lu}[^,]*$")
    return f",{joined}" if several and _most(named, 0.8 if header else 0.9) else None


def _most(flags: pl.Series, share: float) -> bool:
    return flags.sum() > share * len(flags)


def _whole_names(text: pl.Series, after: str = AFTER_NAME) -> pl.Series:
    """The commas in "Smith, J." and "Davis, Jr." are hidden."""
    for _ in range(2):  # a match takes up the comma that the next one may start with
        text = text.str.replace_all(rf",(\s*(?:{after})\s*(?:[,;|]|$))", f"{_KEPT}$1")
    return text


def _recur(cells: pl.Series, mark: str, *, or_alone: bool = False) -> bool:
    """A tag comes both first and later in lists. In "Butter, salted" each part has its place.

    With `or_alone`, it is enough that a part is also a whole cell.
    """
    lists = [[part.strip() for part in cell.lower().split(mark)] for cell in cells.unique()]
    roaming = {parts[0] for parts in lists} & {part for parts in lists for part in parts[1:]}
    roaming |= {parts[0] for parts in lists if or_alone and len(parts) == 1}
    listed = [part for parts in lists if len(parts) > 1 for part in parts]
    tags = sum(part in roaming and not re.match(r"[\d.]+ ", part) for part in listed)
    return tags >= 0.3 * len(listed)


def _marks(known: pl.Series) -> str:
    """What parts cells that are said to be tags. A mark that few of them hold belongs to a name."""
    text = "".join(known.unique().to_list())
    if ";" in text or "|" in text:
        return ";|"
    for mark in (mark for mark in ",/\n+&" if mark in text):
        cells = _whole_names(known) if mark == "," else known
        marked = cells.filter(cells.str.contains(mark, literal=True))
        common = marked.n_unique() > 1 and len(marked) >= 0.25 * len(known)
        if common or (len(marked) and _recur(cells, mark)):
            return f"{mark};|"
    return ";|"


def _split(text: pl.Series, marks: str) -> pl.Series:
    if not marks:
        return text.to_frame().select(pl.concat_list(pl.first())).to_series()
    if marks == "[]":
        items = text.str.extract_all(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
        return items.list.eval(pl.element().str.slice(1).str.head(-1))
    after = AFTER_NAME
    if "&" in marks:
        text, marks = text.str.replace_all(_AND, ";"), marks.replace("&", ";")
        after += r"|\p{Lu}{1,3}"  # among people, initials need no dots
    text = _whole_names(text, after) if "," in marks else text
    hidden = "," in marks and text.str.contains(_KEPT, literal=True).any()
    for mark in marks[1:]:
        text = text.str.replace_all(mark, marks[0], literal=True)
    parts = text.str.split(marks[0])
    return parts.list.eval(pl.element().str.replace_all(_KEPT, ",")) if hidden else parts
