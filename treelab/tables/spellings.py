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
# A word is a unit only straight after a digit: "1. Male" is a label.
NUMBER = re.compile(
    r"""(?P<before>[-+(]?)(?P<currency>[$€£¥₹]?)\ ?(?P<sign>[-+(]?)
    (?P<digits>(?:\d+(?:[.,]\d+|[\ '’]\d{3})*[.,]?|[.,]\d+)(?:e[-+]?\d+)?|(?a:inf(?:inity)?))
    (?P<after>[-)]?)
    (?P<unit>\ ?[%$€£¥₹]|\ ?°[CF]?|(?-i:[kcmμ]?[gm]|ml)|(?<=\d)\ [^\W\d][\w/.]{0,9})?
    (?P<last>\)?)""",
    re.VERBOSE | re.IGNORECASE,
)

MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?"
TIME = rf"(?:(?:T|,? +)(?P<time>{CLOCK} ?(?P<zone>Z|UTC|[-+]\d\d:?(?:\d\d)?)?))?"
DATES = [
    re.compile(day + TIME, re.IGNORECASE | re.ASCII)
    for day in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        # With dots or dashes and a short year, two digits each: 1.2.10 is a version number.
        r"(?=\d+/|\d\d.\d\d.|\d+.\d+.\d{4})"
        r"(?P<a>\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)(?P=mark)(?P<c>\d\d(\d\d)?)",
        rf"(?P<day>\d\d?)(st|nd|rd|th|\.)?[- ]?(?P<month>{MONTH})[- .,]*(?P<year>\d\d(\d\d)?)",
        rf"(?P<month>{MONTH})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{{4}})",
    )
]
DURATION = re.compile(r"-?[0-9]{1,5}:[0-5][0-9](:[0-5][0-9](\.[0-9]+)?)?")


class Stored(str):
    """A number that a workbook holds as a number, so that its decimal mark is not in doubt."""


def plain(cell: str) -> str:
    """Turn full-width characters, no-break spaces and the real minus sign into plain ones."""
    return cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("−", "-")


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING_NUMBER


def match_number(cell: str) -> re.Match[str] | None:
    return None if cell.count(".") == 2 and match_date(cell) else NUMBER.fullmatch(plain(cell))


def match_date(cell: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(plain(cell)) for pattern in DATES)), None)


def is_number(cell: str) -> bool:
    return bool(ORDINARY.fullmatch(cell) or match_number(cell))


def is_figure(cell: str) -> bool:
    """True for a number or a date: for data, that is, rather than a name."""
    return is_number(cell) or bool(match_date(cell) or DURATION.fullmatch(cell))
