"""Read a column of numbers, whichever marks it uses for decimals and thousands."""

import re
from decimal import Decimal
from statistics import mode

import numpy as np
import pandas as pd

from treelab.tables.cells import Cells
from treelab.tables.options import Options, note
from treelab.tables.spellings import ORDINARY, is_missing, match_number

OTHER_MARK = {".": ",", ",": "."}
# By decimal mark. The groups are thousands, or the lakhs and crores of 12,34,567.
DIGITS = {
    decimal: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}(?:([{thousands} '’])\d{{3}})(?:\1\d{{3}})*"
        rf"|[1-9]\d?(?:{re.escape(thousands)}\d\d)+[{thousands}]\d{{3}})"
        rf"(?:[{decimal}]\d*)?(?:e[-+]?\d{{1,3}})?|inf(?:inity)?",
        re.IGNORECASE,
    )
    for decimal, thousands in OTHER_MARK.items()
}
TO_PYTHON = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}
SIGNS = {"": "", "+": "", "-": "-", "()": "-"}


def to_number(cell: str, decimal: str) -> float | None:
    """The cell's value given its decimal mark, or None if it cannot be read that way."""
    if OTHER_MARK[decimal] not in cell and ORDINARY.fullmatch(cell):
        return float(cell.replace(",", "."))
    match = match_number(cell)
    if not match or not DIGITS[decimal].fullmatch(match["digits"]):
        return None
    sign = SIGNS.get("".join(match.group("before", "sign", "after", "last")))
    if sign is None:
        return None
    number = sign + match["digits"].translate(TO_PYTHON[decimal])
    # A spreadsheet that shows 12% holds 0.12, and both of its files should give the same.
    return float(Decimal(number).scaleb(-2)) if cell.endswith(("%", "%)")) else float(number)


def unit_of(cell: str) -> str:
    match = match_number(cell)
    return (match["currency"] + (match["unit"] or "")).strip() if match else ""


def own_decimal(values: list[str]) -> str | None:
    """The decimal mark of the first value that can be read only one way, as 0.5 or 12,25 can."""
    for value in values:
        if "." in value or "," in value:
            marks = [mark for mark in ".," if to_number(value, mark) is not None]
            if len(marks) == 1:
                return marks[0]
    return None


def usual_decimal(columns: list[Cells], separator: str | None) -> str | None:
    """The decimal mark for a column like 1.234 that does not show its own. None if in doubt."""
    samples = [
        [value for value in cells.values[:200] if not is_missing(value)] for cells in columns
    ]
    samples = [sample for sample in samples if all(map(match_number, sample))]
    marks = {own_decimal(sample) for sample in samples} - {None}
    if marks:
        return marks.pop() if len(marks) == 1 else None
    # Those who write 1.234 for a thousand do not separate their columns with commas.
    has_commas = any("," in value for sample in samples for value in sample)
    return "." if separator == "," and not has_commas else None


def numbers(cells: Cells, usual: str | None, options: Options) -> pd.Series:
    """Floats, or integers if every row has a whole number."""
    if re.search(r"[^-+.,0-9e]", "".join(cells.values)):
        check_units(cells)
    decimal = options.decimal or own_decimal(cells.values) or usual
    if decimal is None:
        check_unambiguous(cells)
    meanings = [to_number(value, decimal or ".") for value in cells.values]
    if None in meanings:
        raise cells.error(
            cells.values[meanings.index(None)],
            f"is not a number with {decimal or '.'!r} before its decimals. Correct it.",
        )
    column = cells.spread(meanings, float)
    if re.search(r"(?<![a-z])(date|day|when)", cells.name.lower()) and looks_serial(column):
        note(f"Column {cells.name!r} may hold dates saved as numbers. If so, format it as dates.")
    is_whole = (column == np.floor(column)).all() and column.abs().max() < 2**53
    return column.astype("int64") if is_whole else column


def looks_serial(column: pd.Series) -> bool:
    """A spreadsheet stores a date as a count of days: these span the years 1954 to 2064."""
    return bool(column.dropna().between(20_000, 60_000).all())


def check_unambiguous(cells: Cells) -> None:
    for value in cells.values:
        if "." in value or "," in value:
            point, comma = to_number(value, "."), to_number(value, ",")
            if point is not None and comma is not None and point != comma:
                raise cells.error(
                    value,
                    f'could be {point:g} or {comma:g}. Pass decimal="." for the first, or '
                    'decimal="," for the second.',
                )


def check_units(cells: Cells) -> None:
    """A unit can be dropped only if every cell has the same one."""
    units = [unit_of(value) for value in cells.values]
    usual = mode(units)
    for value, unit in zip(cells.values, units, strict=True):
        if unit != usual:
            other = cells.values[units.index(usual)]
            raise cells.error(value, f"has a different unit from {other!r}. Use one throughout.")
    if usual:
        reading = "fractions, so 12% is 0.12" if usual == "%" else f"numbers, without {usual!r}"
        note(f"Read column {cells.name!r} as {reading}.")
