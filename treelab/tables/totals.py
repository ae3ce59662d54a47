"""Keep a row of totals from being taken for one more observation."""

import math
import re

import numpy as np

from treelab.tables.cells import Cells
from treelab.tables.numbers import own_decimal, to_number
from treelab.tables.options import Options, TableError, note
from treelab.tables.spellings import match_number

TOTAL = re.compile(r"((grand|sub)[- ]?)?total[es]?:?|(sum|summe|gesamt|totaal):?", re.IGNORECASE)
# These may be ordinary answers ("average"), so they count only at the foot of the table.
SUMMARY = re.compile(rf"{TOTAL.pattern}|(mean|average|avg):?|total .*|.* total", re.IGNORECASE)


def without_totals(columns: list[Cells], options: Options) -> list[Cells]:
    """Drop totals that are labelled and add up. If only one of the two is so, ask."""
    rows = columns[0].rows
    free = [cells for cells in columns if cells.name not in options.text]
    end = len(rows)
    while end > 1 and any(has_label(cells, end - 1) for cells in free):
        end -= 1
    for cells in free:
        totals = rows[np.isin(cells.codes, total_codes(cells.values))].tolist()
        if totals and totals[0] <= rows[end - 1]:
            raise doubt(totals, f"has a total's label in column {cells.name!r}")
    if end == len(rows):
        if is_bare_total(columns):
            raise doubt([int(rows[-1])], "holds the sums of the rows above it")
        return columns
    data = [cells.first(end) for cells in columns]
    for at in range(end, len(rows)):
        pairs = zip((cells.at(at) for cells in columns), data, strict=True)
        checks = [summarises(cell, above) for cell, above in pairs if match_number(cell)]
        if 2 * sum(checks) <= len(checks):
            raise doubt([int(rows[at])], "is labelled as a total or a mean, but does not add up")
        note(f"Left out row {rows[at]}, which sums up the rows above it.")
    return data


def doubt(rows: list[int], reason: str) -> TableError:
    return TableError(
        f"Row {rows[0]} {reason}. If it is a total, leave it out with skip_rows={rows[:50]}. "
        "If it is data, pass keep_totals=True."
    )


def total_codes(values: list[str]) -> list[int]:
    """Where `Total` stands among a column's values, or `Adelie total` beside `Adelie`."""
    worded = {value: code for code, value in enumerate(values) if value[-1] > "9"}
    return [
        code
        for value, code in worded.items()
        if TOTAL.fullmatch(value) or (value.lower().endswith(" total") and value[:-6] in worded)
    ]


def has_label(cells: Cells, at: int) -> bool:
    is_unique = np.count_nonzero(cells.codes == cells.codes[at]) == 1
    return bool(is_unique and SUMMARY.fullmatch(cells.at(at)))


def read_both(cell: str, above: Cells) -> tuple[float | None, np.ndarray]:
    """A cell's number, and those of the rows above it."""
    decimal = own_decimal([cell, *above.values]) or "."
    meanings = [to_number(value, decimal) for value in above.values]
    values = above.spread(meanings, float).to_numpy()
    return to_number(cell, decimal), values[np.isfinite(values)]


def summarises(cell: str, above: Cells) -> bool:
    """Is the cell the sum or the mean of the rows above, give or take some rounding?"""
    value, values = read_both(cell, above)
    if value is None or len(values) == 0:
        return False
    return any(
        math.isclose(value, answer, rel_tol=1e-3) for answer in (values.sum(), values.mean())
    )


def is_bare_total(columns: list[Cells]) -> bool:
    """Is every number in the last row the sum of its column, whatever the row is called?"""
    sums = 0
    for cells in columns:
        cell = cells.at(-1)
        if not match_number(cell):
            continue
        value, values = read_both(cell, cells.first(-1))
        if value is None or not math.isclose(value, values.sum(), rel_tol=1e-6):
            return False
        sums += int(np.count_nonzero(values) >= 3)  # 1, 2, 3 is no total
    return sums > 0
