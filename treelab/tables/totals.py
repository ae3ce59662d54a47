"""Keep a row of totals from being taken for one more observation."""

import math
import re

import numpy as np
import pandas as pd

from treelab.tables.numbers import own_decimal, to_number
from treelab.tables.options import Options, note, row_error
from treelab.tables.spellings import is_number

TOTAL = re.compile(r"((grand|sub)[- ]?)?total[es]?:?|(sum|summe|gesamt|totaal):?", re.IGNORECASE)
# These may be ordinary answers ("average"), so they count only at the foot of the table.
SUMMARY = re.compile(rf"{TOTAL.pattern}|(mean|average|avg):?|total .*|.* total", re.IGNORECASE)
REMEDY = "If it is data, pass keep_totals=True."


def without_totals(table: pd.DataFrame, options: Options) -> pd.DataFrame:
    """Drop totals that are labelled and add up. If only one of the two is so, ask."""
    rows, columns = table.index, dict(zip(table, table.to_numpy().T.tolist(), strict=True))
    free = {name: cells for name, cells in columns.items() if name not in options.text}
    end = len(table)
    while end > 1 and any(
        SUMMARY.fullmatch(cells[end - 1]) and cells.count(cells[end - 1]) == 1
        for cells in free.values()
    ):
        end -= 1
    for name, cells in free.items():
        words = {cell for cell in cells if cell[-1:] > "9"}
        labels = {word for word in words if word[-6:].lower() == " total" and word[:-6] in words}
        labels.update(filter(TOTAL.fullmatch, words))  # `Total`, or `Adelie total` beside `Adelie`
        if labels and not labels.isdisjoint(cells[:end]):
            totals = rows[table[name].isin(labels)].tolist()
            raise row_error(totals, f"has a total's label in column {name!r}. {REMEDY}")
    if end == len(table) and is_bare_total(list(columns.values())):
        raise row_error([int(rows[-1])], f"holds the sums of the rows above it. {REMEDY}")
    for at in range(end, len(table)):
        pairs = [read_both(c[at], c[:end]) for c in columns.values() if is_number(c[at])]
        if 2 * sum(summarises(*pair) for pair in pairs) <= len(pairs):
            raise row_error(
                [int(rows[at])], f"is labelled as a total, but does not add up. {REMEDY}"
            )
        note(f"Left out row {rows[at]}, which sums up the rows above it.")
    return table.iloc[:end]


def read_both(cell: str, above: list[str]) -> tuple[float, np.ndarray]:
    """A cell's number, and those of the rows above it."""
    decimal = own_decimal([cell, *above]) or "."
    read = np.array([to_number(value, decimal) for value in (cell, *above)], float)
    return read[0], read[1:][np.isfinite(read[1:])]


def summarises(value: float, above: np.ndarray) -> bool:
    """Is the value the sum or the mean of those above it, give or take some rounding?"""
    answers = (above.sum(), above.mean()) if len(above) else ()
    return any(math.isclose(value, answer, rel_tol=1e-3) for answer in answers)


def is_bare_total(columns: list[list[str]]) -> bool:
    """Is every number in the last row the sum of its column, whatever the row is called?"""
    is_telling = False
    for value, above in (read_both(c[-1], c[:-1]) for c in columns if is_number(c[-1])):
        if not math.isclose(value, above.sum(), rel_tol=1e-6):
            return False
        is_telling |= bool(np.count_nonzero(above) >= 3)  # 1, 2, 3 is no total
    return is_telling
