"""Read a column of dates, with or without times."""

from datetime import UTC, datetime

import pandas as pd

from treelab.tables.cells import Cells
from treelab.tables.options import Options, note
from treelab.tables.spellings import MONTHS, match_date

Parts = dict[str, str]


def dates(cells: Cells, options: Options) -> pd.Series:
    parts = [match.groupdict("") for match in map(match_date, cells.values) if match]
    dayfirst = shows_day_first(cells, parts) if options.dayfirst is None else options.dayfirst
    moments = []
    for value, part in zip(cells.values, parts, strict=True):
        if bool(part["zone"]) != bool(parts[0]["zone"]):
            problem = f"and {cells.values[0]!r} need a time zone each, or none. Correct one."
            raise cells.error(value, problem)
        try:
            moments.append(to_moment(part, dayfirst))
        except (ValueError, OverflowError):
            order = f" with the {'day' if dayfirst else 'month'} first" if "first" in part else ""
            raise cells.error(value, f"is not a real date{order}. Correct it.") from None
    if parts[0]["zone"]:
        note(f"Converted the times in column {cells.name!r} to UTC.")
    if any(len(part["year"]) == 2 for part in parts):
        note(f"Took the two-digit years in column {cells.name!r} to lie from 1930 to 2029.")
    return cells.spread(moments, "datetime64[us]")


def shows_day_first(cells: Cells, parts: list[Parts]) -> bool:
    """One date such as 31/01/2024 settles the order for its whole column."""
    in_doubt = None
    for value, part in zip(cells.values, parts, strict=True):
        first, second = int(part.get("first", 0)), int(part.get("second", 0))
        if max(first, second) > 12:
            return first > 12
        if first != second:
            in_doubt = in_doubt or value
    if in_doubt:
        raise cells.error(
            in_doubt, "could have the day or the month first. Pass dayfirst=True or dayfirst=False."
        )
    return False


def to_moment(part: Parts, dayfirst: bool) -> datetime:
    if "first" not in part:
        day, month = part["day"], part["month"]
    else:
        day, month = (part["first"], part["second"])[:: 1 if dayfirst else -1]
    year = int(part["year"])
    if len(part["year"]) == 2:  # as spreadsheets do
        year += 2000 if year < 30 else 1900
    hour, _, rest = (part["clock"] or "0:00").partition(":")
    if part["half"]:
        hour = str(int(hour) % 12 + 12 * (part["half"].upper() == "PM"))
    zone = part["zone"].upper().replace("UTC", "Z")
    moment = datetime.fromisoformat(
        f"{year:04}-{MONTHS.get(month.lower(), month):0>2}-{day:0>2}T{hour:0>2}:{rest}{zone}"
    )
    return moment.astimezone(UTC).replace(tzinfo=None) if zone else moment
