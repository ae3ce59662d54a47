"""Read a table as people really save it. Where it could mean two things, stop and say so.

`sources` turns a file into rows of text, `layout` and `totals` find the data among them, and
`columns` decides what each column holds, with the help of `numbers` and `dates`.
"""

import os
from collections.abc import Iterable

import pandas as pd

from treelab.tables.columns import typed, without_missing
from treelab.tables.layout import find_table
from treelab.tables.numbers import usual_decimal
from treelab.tables.options import Options, TableError, as_set
from treelab.tables.sources import read_rows
from treelab.tables.totals import without_totals
from treelab.waiting import progress_bar


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    sep: str | None = None,
    encoding: str | None = None,
    header: int | None = None,
    skip_rows: Iterable[int] = (),
    keep_totals: bool = False,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    yearfirst: bool = False,
    missing: Iterable[str | float] = (),
    text: Iterable[str] = (),
) -> pd.DataFrame:
    """Read a CSV, TSV or xlsx file on this computer into a DataFrame that is ready to fit.

    Try it with no options: if one is needed, a `TableError` says which.

    sheet: the name of the sheet, in a workbook that has several.
    sep, encoding: what separates the columns, and the file's encoding, such as "cp1251".
    header: the row that holds the column names, counted from 1, or False if none does.
    skip_rows, keep_totals: rows to leave out, and whether rows that look like totals are data.
    decimal: "." or ",", the mark before the decimals.
    dayfirst, yearfirst: whether 01/02/03 starts with its day, or with its year.
    missing: more codes for a missing value, such as [-999, "not asked"].
    text: columns to keep as they were typed.
    """
    codes = {str(value).strip() for value in as_set(missing)}
    options = Options(header, as_set(skip_rows), decimal, dayfirst, yearfirst, codes, as_set(text))
    rows, separator = read_rows(path, sheet, sep, encoding, options.skip_rows)
    table = find_table(rows, options)
    if unknown := options.text - set(table):
        raise TableError(f"text names {unknown.pop()!r}, but the columns are {list(table)}.")
    table = without_missing(table, options.missing)
    if not keep_totals:
        table = without_totals(table, options)
    usual = usual_decimal(table.drop(columns=list(options.text)), separator)
    read = {}
    with progress_bar(table.shape[1], "Reading columns") as advance:
        for name in table.columns:
            read[name] = typed(table, name, usual, options)
            advance(1)
    return pd.DataFrame(read).reset_index(drop=True)
