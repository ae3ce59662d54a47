"""Read a column of dates, with or without times."""

import pandas as pd

from treelab.tables.options import Options, cell_error, note
from treelab.tables.spellings import match_date

# Where the year, the month and the day stand in a date of three numbers, a/b/c.
ORDERS = {"day": "cba", "month": "cab", "year": "abc"}


def dates(values: pd.Series, options: Options) -> pd.Series:
    """Read the dates in each order that is allowed. One reading, and only one, must make sense."""
    blank = dict.fromkeys([*"abc", "year", "month", "day"], "")
    found = [blank | match.groupdict("") for match in map(match_date, values) if match]
    parts = pd.DataFrame(found, values.index)
    if (has_zone := parts["zone"] != "").nunique() > 1:
        problem = f"and {values.iloc[0]!r} need a time zone each, or none. Correct one."
        raise cell_error(values, (has_zone != has_zone.iloc[0]).idxmax(), problem)
    short = parts[parts["c"].str.len() == 2]
    firsts = ["day", "month"] + ["year"] * (set(map(len, short["a"])) == {2})
    if options.yearfirst or options.dayfirst is not None or not any(parts["a"]):
        firsts = ["year" if options.yearfirst else "day" if options.dayfirst else "month"]
    readings = {first: moments(parts, ORDERS[first]) for first in firsts}
    first, best = min(readings.items(), key=lambda item: item[1].isna().sum())
    if best.hasnans:
        order = f" with the {first} first" if any(parts["a"]) else ""
        raise cell_error(values, best.isna().idxmax(), f"is not a real date{order}. Correct it.")
    for other, reading in readings.items():
        if not (reading.hasnans or reading.equals(best)):
            problem = f"could have the {first} or the {other} first. Pass dayfirst=True, "
            remedy = "dayfirst=False (month first) or yearfirst=True."
            raise cell_error(values, (reading != best).idxmax(), problem + remedy)
    if has_zone.any():
        note(f"Converted the times in column {values.name!r} to UTC.")
    if len(short) or (parts["year"].str.len() == 2).any():
        note(f"Took the two-digit years in column {values.name!r} to lie from 1930 to 2029.")
    return best


def moments(parts: pd.DataFrame, order: str) -> pd.Series:
    """Spelt with the year first and in full, a date leaves pandas nothing to guess."""
    names = zip(("year", "month", "day"), order, strict=True)
    year, month, day = (parts[name] + parts[place] for name, place in names)
    year = year.map({f"{full % 100:02}": str(full) for full in range(1930, 2030)}).fillna(year)
    spelt = year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + " " + parts["time"]
    read = pd.to_datetime(spelt.str.strip().str.upper(), format="mixed", errors="coerce", utc=True)
    return read.dt.tz_localize(None).dt.as_unit("us")
