"""Every word that is looked for in a header or a cell, in one place."""

import re
from functools import lru_cache


@lru_cache(4096)
def words_of(header: str) -> str:
    """Its words in lower case: "artist name s" for "Artist Name(s)", "track id" for "trackID"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2}|Id)", " ", header)
    return " ".join(re.findall(r"[^\W_]+", spaced)).lower()


SPACES = "\0 \t\r\n\u00a0\u2007\u2009\u202f\u3000\u200b\ufeff"

# No value in any kind of column. "None" and "?" may be categories, so only numbers lose them.
BLANKS = (
    "", "N/A", "n/a", "N/a", "#N/A", "#NA", "#NV", "<NA>", "NA", "n.a.", "N.A.", "NULL", "null",
    "NaN", "nan", "NaT", "\\N", "-", "--", "–", "—",
)  # fmt: skip
NO_NUMBER = (
    r"(?i)^(?:n/?a|n\.[ad]\.?|n/d|nan|null|none|nil|missing|unknown|tb[ad]|k\. ?a\.|\?+|\.+|-+"
    r"|#(?:[a-z/0]+[!?]))$"
)

# Yes and no. TRUTHS are sure wherever they stand, PAIRS only where a column holds just the two,
# and the rest only in a column that is known to be boolean.
TRUTHS = {
    **dict.fromkeys(("true", "yes", "wahr", "vrai", "verdadero"), 1.0),
    **dict.fromkeys(("false", "no", "falsch", "faux", "falso"), 0.0),
}
PAIRS = (("y", "n"), ("t", "f"), ("ja", "nein"), ("oui", "non"))
YES_NO = {
    **TRUTHS,
    **dict.fromkeys(("1", "1.0", "on", "x", "✓", "✔", "sí", "si", *(yes for yes, _ in PAIRS)), 1.0),
    **dict.fromkeys(("0", "0.0", "off", *(no for _, no in PAIRS)), 0.0),
}

# Headers of columns that name a row and do not describe it.
ID_WORDS = {"id", "uri", "uuid", "guid", "isrc", "isbn", "sku", "asin", "doi", "upc", "ean"}
PLACE_WORDS = {"url", "link", "href", "file", "filename", "path"}
CODE_WORDS = {"key", "code", "slug"}
CONTACT_WORDS = {"email", "mail", "phone"}
ITEM_WORDS = {  # what a list may be headed with
    "name", "title", "item", "song", "track", "product", "student", "pupil", "participant",
    "person", "people", "guest", "employee",
}  # fmt: skip
COUNTER = (
    r"#|no\.?|nr\.?|idx|index|row|row[ _]?(?:number|num|nr)|unnamed: 0|column 1|__index_level_0__"
)
# A feature may have one of these names too, as a shirt's number does.
SERIAL = r".*#|(?:.*[\W_])?(?:no|nr|num|number|serial|seq|sequence|line|item|entry|n)\.?|s[lr]?no"
VERSION = r"(?i)(?:^|[\W_])(?:ver|release|section|chapter)$|version$"

# Headers of an item's title and of its maker. The patterns match `words_of` a header.
OWN_TITLE = (
    r"(^|\b(track|song|item|product|food|full|display) )(title|name|headline)$|^(track|song)$"
)
ANY_TITLE = r"\b(title|name)$"
FIRST_NAME = r"\b(first|given|fore) ?name$"
LAST_NAME = r"\b(last|second|family|sur) ?name$"
NOT_THE_ITEM = r"album|list|group|category|label|team|user|file"
MAKERS_OF_WORKS = ("artist", "author", "creator", "performer", "composer")
MAKERS = (*MAKERS_OF_WORKS, "director", "brand", "maker")
# What a title adds for an edition of the same item.
EDITION = r"\b(?:remaster\w*|version|edit|edition|mono|stereo|feat|ft|deluxe|explicit|bonus)\b"

# Headers of lists, and what joins two values in a cell.
PLURAL = r"(?i)(?:\(s\)|(?:^|[ _])(?:tags|genres|keywords|artists|authors|topics|cast|actors))$"
PEOPLE = (
    r"(?i)(?:^|[ _])(?:cast|starring|stars|credits|crew|(?:actor|author|composer|creator|director"
    r"|editor|inventor|member|player|producer|speaker|writer|(?P<band>artist|performer))s?)"
    r"(?:[ _]names?)?(?:\(s\))?$"
)
AFTER_NAME = r"(?:\p{Lu}\.[ -]?){1,4}|[JS]r\.?|Inc\.?|Ltd\.?"  # a comma before these parts nothing
GUEST = r"(?i)\s+[(\[]?(?:feat\.?|ft\.?|featuring)\s+"
JOINER = r"(?i)\s*[/,+]\s*|\s+(?:&|and|with|vs\.?|x|×|feat\.?|ft\.?|featuring)\s+"

# Labels of rows that are not items.
SUBTOTAL = r"grand[- ]?total|sub[- ]?totals?|zwischensumme|gesamtsumme|sous-total"
TOTAL = r"totals?|sum|summe|gesamt"
AVERAGE = r"average|avg\.?|mean"
FOOTNOTE = (
    r"(?i)[#*] |©|```|---|(?:source|notes?):|(?:exported|generated|end of) "
    r"|\(?\d+ (?:rows|records|items)"
)

MONTHS = (
    "january januar janvier janv enero ene jän",
    "february februar février févr febrero",
    "march märz mär mrz mars marzo",
    "april avril avr abril abr",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet juil julio",
    "august août agosto ago",
    "september sept septembre septiembre",
    "october oktober okt octobre octubre",
    "november novembre noviembre",
    "december dezember dez décembre déc diciembre dic",
)

CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|kr\.?|zł)"
SIGNS = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "￥": "¥", "kr.": "kr"}

# Units that convert: for each quantity, the spellings of a unit and its size.
UNITS: dict[str, dict[str, float]] = {
    "time": {
        "ms msec milli millisecond": 0.001, "s sec second": 1, "min minute": 60, "h hr hour": 3600,
        "d day": 86_400,
    },
    "mass": {
        "µg mcg": 1e-6, "mg": 0.001, "g gram": 1, "kg kilogram": 1000, "oz ounce": 28.349523125,
        "lb pound": 453.59237,
    },
    "length": {
        "mm": 0.001, "cm": 0.01, "m metre meter": 1, "km": 1000, "in inch inches": 0.0254,
        "ft feet": 0.3048, "mi mile": 1609.344,
    },
    "volume": {"ml": 1, "cl": 10, "l litre liter": 1000},
    "energy": {"kj": 1, "kcal": 4.184},
    "frequency": {"bpm": 1, "hz": 60, "khz": 6e4, "mhz": 6e7, "ghz": 6e10},
    "data": {
        "byte": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
        "kib": 2**10, "mib": 2**20, "gib": 2**30, "tib": 2**40,
    },
    "share": {"percent % pct": 1, "fraction": 100},
}  # fmt: skip
TIMED = r"(?i)time|duration|length"  # in such a header, "min" is no minimum and "(s)" no plural
