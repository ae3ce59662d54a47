"""How people write a number, a date and a missing value in a cell."""

import re
import unicodedata

# In a column of text, "None" and "-" may well be answers. Among numbers they cannot be.
MISSING_TEXT = {"", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "?"} | {
    "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!",
}  # fmt: skip
MISSING_NUMBER = {spelling.lower() for spelling in MISSING_TEXT} | {
    "none", "nat", "n.a.", "missing", "-", "--", "–", "—", ".", "..", "...",
}  # fmt: skip

# What a program writes: 12, -0.5, 1,5e-7. Most cells need no closer look than this.
ORDINARY = re.compile(r"[-+]?[0-9]++(?:[.,][0-9]*+)?+(?:[eE][-+]?[0-9]+)?")
# Wider than any one country's rules: `numbers` decides which of those a column follows.
NUMBER = re.compile(
    r"""(?P<before>[-+(]?)(?P<currency>[$€£¥₹]?)\ ?(?P<sign>[-+(]?)
    (?P<digits>(?:\d+(?:[.,]\d+|[\ '’]\d{3})*[.,]?|[.,]\d+)(?:e[-+]?\d+)?|(?a:inf(?:inity)?))
    (?P<after>[-)]?)
    (?P<unit>\ ?[%$€£¥₹]|\ ?°[CF]?|(?-i:[kcmμ]?[gm]|ml)|\ [^\W\d][\w/.]{0,9})?
    (?P<last>\)?)""",
    re.VERBOSE | re.IGNORECASE,
)

MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
MONTHS = {
    spelling: number
    for number, name in enumerate(MONTH_NAMES.split(), start=1)
    for spelling in (name, name[:3], name[:4])
}
MONTH = "|".join(MONTHS)
TIME = r"""(?:(?:T|,?\ +)(?P<clock>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?)
    \ ?(?P<half>[AP]M)?\ ?(?P<zone>Z|UTC|[-+]\d\d:?(?:\d\d)?)?)?"""
DATES = [
    re.compile(day + TIME, re.VERBOSE | re.IGNORECASE | re.ASCII)
    for day in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        r"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>\d{4})",
        r"(?P<first>\d\d?)/(?P<second>\d\d?)/(?P<year>\d\d)",
        # Two digits each, or the version number 1.2.10 would be a date.
        r"(?P<first>\d\d)(?P<mark>[-.])(?P<second>\d\d)(?P=mark)(?P<year>\d\d)",
        rf"(?P<day>\d\d?)(st|nd|rd|th|\.)?[-\ ]?(?P<month>{MONTH})[-\ .,]*(?P<year>\d\d(\d\d)?)",
        rf"(?P<month>{MONTH})\.?\ (?P<day>\d\d?)(?:st|nd|rd|th)?,?\ (?P<year>\d{{4}})",
    )
]


def tidy(cell: str) -> str:
    """Drop the spaces around a cell, and spell each accented letter in one way."""
    return cell.strip() if cell.isascii() else unicodedata.normalize("NFC", cell).strip()


def plain(cell: str) -> str:
    """Turn full-width characters, no-break spaces and the real minus sign into plain ones."""
    return cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("−", "-")


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING_NUMBER


def match_number(cell: str) -> re.Match[str] | None:
    is_dotted_date = cell.count(".") == 2 and match_date(cell)
    return None if is_dotted_date else NUMBER.fullmatch(plain(cell))


def match_date(cell: str) -> re.Match[str] | None:
    for pattern in DATES:
        if match := pattern.fullmatch(plain(cell)):
            return match
    return None


def is_figure(cell: str) -> bool:
    """True for a number or a date: for data, that is, rather than a name."""
    return bool(match_number(cell) or match_date(cell))
