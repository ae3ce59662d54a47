"""Decide what a column holds: numbers, dates, true and false, or text."""

import re
from collections import defaultdict
from collections.abc import Callable

import numpy as np
import pandas as pd

from treelab.tables.cells import Cells
from treelab.tables.dates import dates
from treelab.tables.numbers import numbers
from treelab.tables.options import Options, note
from treelab.tables.spellings import (
    MISSING_TEXT,
    ORDINARY,
    is_missing,
    match_date,
    match_number,
    plain,
)

# As a number, a postcode would lose its leading zero and a long identifier its last digits.
CODE = re.compile(r"0[0-9]+|[0-9]{16,}")
TRUTH = {"true": True, "false": False}


def typed(cells: Cells, usual_decimal: str | None, options: Options) -> pd.Series:
    if cells.name in options.text:
        return cells.spread(cells.values)
    present = cells.without(is_missing)
    if not present.values and not cells.without(MISSING_TEXT.__contains__).values:
        note(f"Column {cells.name!r} is empty. If it holds formulas, open the file and save it.")
        return present.spread([], float)
    if all(map(str.isdigit, present.values)) and any(map(CODE.fullmatch, present.values)):
        return present.spread(present.values)
    is_ordinary = bool(present.values) and all(map(ORDINARY.fullmatch, present.values))
    if is_ordinary or holds(present, match_number, "number"):
        return numbers(present, usual_decimal, options)
    if holds(present, match_date, "date"):
        return dates(present, options)
    if present.values and all(value.lower() in TRUTH for value in present.values):
        dtype = "boolean" if (present.codes < 0).any() else bool
        return present.spread([TRUTH[value.lower()] for value in present.values], dtype)
    return text(cells)


def holds(cells: Cells, matches: Callable[[str], object], kind: str) -> bool:
    """True if every value is of this kind. If only most are, the others are mistakes."""
    fits = np.fromiter((bool(matches(value)) for value in cells.values), dtype=bool)
    if not fits.any() or fits.all():
        return bool(fits.any())
    if fits.mean() > 0.5 or np.average(fits, weights=cells.counts()) >= 0.5:
        stray = cells.values[fits.argmin()]
        raise cells.error(
            stray,
            f"is not a {kind}, unlike most of the column. Correct it, count it as missing with "
            f"missing=[{stray[:60]!r}], or leave it out with skip_rows=[{cells.row_of(stray)}].",
        )
    return False


def text(cells: Cells) -> pd.Series:
    """Text, in which `Male`, `MALE` and `male.` all become whichever of them is commonest."""
    # Beside EU and AS, or ZA and KE, NA is a place.
    is_codes = all(re.fullmatch("[A-Z]{2}", value) for value in cells.values)
    missing = MISSING_TEXT - {"NA"} if is_codes and len(cells.values) > 1 else MISSING_TEXT
    cells = cells.without(missing.__contains__)
    words = [" ".join(plain(value).casefold().split()).removesuffix(".") for value in cells.values]
    spellings = defaultdict(list)
    for at in np.argsort(-cells.counts(), kind="stable"):
        spellings[words[at]].append(cells.values[at])
    varied = {word: found for word, found in spellings.items() if len(found) > 1}
    for word, (usual, other, *_) in varied.items():
        if len(word) <= 2 and word not in ("no", "ok"):  # Aa and AA, or mW and MW
            raise cells.error(other, f"may or may not mean {usual!r}. If it does, spell it so.")
    if varied:
        usual, other, *_ = next(iter(varied.values()))
        note(f"Merged spellings in column {cells.name!r}: {other!r} is now {usual!r}, for one.")
    return cells.spread([spellings[word][0] for word in words])
