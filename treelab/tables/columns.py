"""Decide what a column holds: numbers, dates, true and false, or text.

Each distinct value is read once. `values` lists them, indexed by the first row that holds each.
"""

import re
from collections.abc import Callable

import pandas as pd

from treelab.tables import spellings
from treelab.tables.dates import dates
from treelab.tables.numbers import numbers, readings
from treelab.tables.options import Options, cell_error, note
from treelab.tables.spellings import MISSING_TEXT, is_missing

# As a number, a postcode would lose its leading zero and a long identifier its last digits.
CODE = re.compile(r"0[0-9]+(\.[0-9]+)?|[0-9]{16,}")
TRUTH = {"true": True, "false": False}


def without_missing(table: pd.DataFrame, missing: set[str]) -> pd.DataFrame:
    """Empty the cells that the user calls missing: -200 stands for -200,0 and -200.00 too."""
    codes = {readings(code).get(".") for code in missing} - {None}
    cells = set(table.to_numpy().ravel()) if codes else set()
    same = [c for c in cells if (found := set(readings(c.rstrip("%")).values())) and found <= codes]
    return table.mask(table.isin([*missing, *same]), "") if missing else table


def typed(table: pd.DataFrame, name: str, usual_decimal: str | None, options: Options) -> pd.Series:
    cells = table[name]
    distinct = cells.drop_duplicates()
    values = distinct.iloc[[not is_missing(value) for value in distinct.tolist()]]
    found = values.tolist()
    if name in options.text:
        values = distinct[distinct != ""]
        meanings: pd.Series = values.map(str)
    elif MISSING_TEXT.issuperset(distinct):
        note(f"Column {name!r} is empty.")
        meanings = values.astype(float)
    elif all(v.replace(".", "", 1).isdigit() for v in found) and any(map(CODE.fullmatch, found)):
        meanings = values.map(str)
    elif holds(cells, values, spellings.is_number, "number"):
        meanings = numbers(values, usual_decimal, options)
    elif holds(cells, values, spellings.match_date, "date"):
        meanings = dates(values, options)
    elif holds(cells, values, spellings.DURATION.fullmatch, "time"):
        note(f"Read column {name!r} as lengths of time, with the hours first.")
        meanings = pd.to_timedelta(values.str.replace(r"^-?\d+:\d+$", r"\g<0>:00", regex=True))
    elif found and all(value.lower() in TRUTH for value in found):
        dtype = "bool" if len(values) == len(distinct) else "boolean"
        meanings = values.str.lower().map(TRUTH).astype(pd.api.types.pandas_dtype(dtype))
    else:
        values = levels(table, distinct)
        meanings = one_spelling(cells, values)
    return cells.map(meanings.set_axis(pd.Index(values, dtype=object)))


def holds(cells: pd.Series, values: pd.Series, matches: Callable[[str], object], kind: str) -> bool:
    """True if every value is of this kind. If only most are, the others are mistakes."""
    is_stray = [not matches(value) for value in values.tolist()]
    if all(is_stray) or not any(is_stray):
        return not all(is_stray)
    strays = values[is_stray]
    rows = cells.index[cells.isin(strays)].tolist()
    if 2 * len(strays) >= len(values) and 2 * len(rows) > cells.isin(values).sum():
        return False
    note(f"Not {kind}s, in column {cells.name!r}: {strays.str[:60].tolist()[:200]}")
    # 5+ and <0.1 tell something about the value, which calling them missing would throw away.
    words = [stray for stray in strays if not any(map(str.isnumeric, stray))][:200]
    problem = f"is not a {kind}, unlike most of the column. Correct each such cell"
    problem += f", or pass skip_rows={rows}." if len(rows) <= 20 else "."
    problem += f" If these mean that there is no value, pass missing={words}." if words else ""
    raise cell_error(cells, strays.index[0], problem)


def levels(table: pd.DataFrame, distinct: pd.Series) -> pd.Series:
    """The values that are not missing. Beside EU and AS, or ZA and KE, NA is a place."""
    values, name = distinct[~distinct.isin(MISSING_TEXT)], distinct.name
    if not (is_na := distinct == "NA").any():
        return values
    if values.empty or not values.str.fullmatch("[A-Z]{2}").all():
        note(f"Read 'NA' in column {name!r} as missing. If it is a level, pass text=[{name!r}].")
        return values
    others = (cells for _, cells in table.items() if (cells == "NA").any())
    if not all(cells.str.fullmatch("([A-Z]{2})?").all() for cells in others):
        problem = 'may be a code. If it is missing, as in other columns, pass missing=["NA"].'
        raise cell_error(distinct, is_na.idxmax(), problem)
    note(f"Kept 'NA' in column {name!r} as a code. If it is missing, pass missing=['NA'].")
    return pd.concat([values, distinct[is_na]])


def one_spelling(cells: pd.Series, values: pd.Series) -> pd.Series:
    """`Male`, `male`, `MALE` and `male.` become the first of those that is not a rare slip.

    The commonest would not do: it differs by chance between two files of one table.
    """
    words = values.map(lambda v: " ".join(spellings.plain(v).casefold().split()).removesuffix("."))
    if words.is_unique:
        return values.map(str)
    count = values.map(cells.value_counts())
    is_rare = 4 * count < count.groupby(words).transform("max")
    order = {"rare": is_rare, "size": values.str.len(), "upper": values.str.isupper(), "it": values}
    ranked = pd.DataFrame(order).sort_values(list(order))["it"]
    usual = ranked.groupby(words).transform("first").sort_index().map(str)
    changed = values.index[usual != values]
    for row in changed:
        if len(words[row]) <= 2 and words[row] not in ("no", "ok"):  # Aa and AA, or mW and MW
            raise cell_error(values, row, f"may or may not mean {usual[row]!r}. If so, correct it.")
    merged = ", ".join(f"{values[row]!r} is now {usual[row]!r}" for row in changed[:5])
    note(f"Merged spellings in column {values.name!r}: {merged}.")
    return usual
