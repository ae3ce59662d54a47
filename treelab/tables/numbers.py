"""Read a column of numbers, whichever marks it uses for decimals and thousands."""

import re
from collections.abc import Iterable
from decimal import Decimal

import numpy as np
import pandas as pd

from treelab.tables.options import Options, cell_error, note
from treelab.tables.spellings import ORDINARY, Stored, is_missing, is_number, match_number

OTHER_MARK = {".": ",", ",": "."}
# By decimal mark. The groups are thousands, or the lakhs and crores of 12,34,567.
DIGITS = {
    decimal: re.compile(
        rf"(?:[1-9]\d{{0,2}}([{thousands} '’])\d{{3}}(?:\1\d{{3}})*"
        rf"|[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}})(?:[{decimal}]\d*)?"
        rf"|\d*(?:[{decimal}]\d*)?(?:e[-+]?\d{{1,3}})?|inf(?:inity)?",
        re.IGNORECASE,
    )
    for decimal, thousands in OTHER_MARK.items()
}
TO_PYTHON = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}
SIGNS = {"": "", "+": "", "-": "-", "()": "-"}


def to_number(cell: str, decimal: str) -> float | None:
    """The cell's value given its decimal mark, or None if it cannot be read that way."""
    if isinstance(cell, Stored) or (OTHER_MARK[decimal] not in cell and ORDINARY.fullmatch(cell)):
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


def readings(cell: str) -> dict[str, float]:
    """The cell's value with each decimal mark that makes sense of it."""
    return {mark: number for mark in ".," if (number := to_number(cell, mark)) is not None}


def own_decimal(values: Iterable[str]) -> str | None:
    """The decimal mark of the first value that can be read only one way, as 0.5 or 12,25 can."""
    marked = (readings(value) for value in values if "." in value or "," in value)
    return next((marks.popitem()[0] for marks in marked if len(marks) == 1), None)


def usual_decimal(table: pd.DataFrame, separator: str | None) -> str | None:
    """The decimal mark for a column like 1.234 that does not show its own. None if in doubt."""
    samples = [[v for v in set(cells) if not is_missing(v)] for cells in table.to_numpy()[:500].T]
    samples = [sorted(sample) for sample in samples if all(map(is_number, sample))]
    if marks := {own_decimal(sample) for sample in samples} - {None}:
        return marks.pop() if len(marks) == 1 else None
    # Those who write 1.234 for a thousand do not separate their columns with commas.
    has_commas = any("," in value for sample in samples for value in sample)
    return "." if separator == "," and not has_commas else None


def numbers(values: pd.Series, usual: str | None, options: Options) -> pd.Series:
    """What each value means: floats, or integers if all are whole."""
    cells = values.tolist()
    if re.search(r"[^-+.,0-9e]", "".join(cells)):
        check_units(values)
    decimal = options.decimal or own_decimal(cells) or usual
    for row, value in () if decimal else values.items():
        if ("." in value or "," in value) and len(set((both := readings(value)).values())) > 1:
            problem = f'could be {both["."]:g} or {both[","]:g}. Pass decimal="." for the first, '
            raise cell_error(values, row, problem + 'or decimal="," for the second.')
    read = np.array([to_number(cell, decimal or ".") for cell in cells], float)
    if np.isnan(read).any():
        problem = f"is not a number with {decimal or '.'!r} before its decimals. Correct it."
        raise cell_error(values, values.index[np.isnan(read)][0], problem)
    read[np.isin(read, [readings(code).get(".", np.nan) for code in options.missing])] = np.nan
    is_whole = read == np.floor(read)
    for row in values.index[pd.Index(read).duplicated() & ~is_whole & (read > 0)]:
        if not options.decimal and re.fullmatch(r"\d+\.\d+", values[row]):
            problem = "has a twin with more or fewer zeros, as codes such as 3.1 and 3.10 do."
            raise cell_error(values, row, f'{problem} If they are one number, pass decimal=".".')
    return pd.Series(read.astype("int64") if is_whole.all() and abs(read).max() < 2**53 else read)


def check_units(values: pd.Series) -> None:
    """A unit can be dropped only if every cell has the same one."""
    found = [(m["currency"] + (m["unit"] or "")).strip() for m in map(match_number, values) if m]
    units = pd.Series(found, values.index)
    is_usual = units == (usual := units.value_counts().idxmax())
    if not is_usual.all():
        problem = f"has a different unit from {values[is_usual].iloc[0]!r}. Use one throughout."
        raise cell_error(values, is_usual.idxmin(), problem)
    if usual:
        reading = "fractions, so 12% is 0.12" if usual == "%" else f"numbers, without {usual!r}"
        note(f"Read column {values.name!r} as {reading}.")
