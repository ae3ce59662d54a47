"""`read_table`: the steps from a file to a DataFrame."""

import os
from collections.abc import Iterable

import pandas as pd

from treelab.tables.cells import cells_by_column
from treelab.tables.columns import typed
from treelab.tables.layout import find_table
from treelab.tables.numbers import usual_decimal
from treelab.tables.options import Options, TableError, as_set
from treelab.tables.sources import local_file, read_rows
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
    missing: Iterable[str | float] = (),
    text: Iterable[str] = (),
) -> pd.DataFrame:
    """Read a CSV, TSV or xlsx file on this computer into a DataFrame that is ready to fit.

    Try it with no options: if one is needed, a `TableError` says which. Rows are numbered as in a
    spreadsheet, from 1.

    sheet: the name of the sheet, in a workbook that has several.
    sep, encoding: what separates the columns, and the file's encoding, such as "cp1251".
    header: the row that holds the column names.
    skip_rows: rows to leave out.
    keep_totals: treat rows that look like totals as data.
    decimal: "." or ",", the mark before the decimals.
    dayfirst: whether 01/02/2024 is the first of February.
    missing: more spellings of a missing value, such as [-999, "not asked"].
    text: columns to keep as they were typed.
    """
    options = Options(
        sheet=sheet,
        sep=sep,
        encoding=encoding,
        header=header,
        skip_rows=as_set(skip_rows),
        keep_totals=keep_totals,
        decimal=decimal,
        dayfirst=dayfirst,
        missing={str(value).strip() for value in as_set(missing)},
        text=as_set(text),
    )
    rows, separator = read_rows(local_file(path), options)
    table = find_table(rows, options, is_workbook=separator is None)
    if unknown := options.text - set(table.names):
        raise TableError(f"text names {unknown.pop()!r}, but the columns are {table.names}.")
    columns = cells_by_column(table, options)
    if not keep_totals:
        columns = without_totals(columns, options)
    usual = usual_decimal([cells for cells in columns if cells.name not in options.text], separator)
    read = {}
    with progress_bar(len(columns), "Reading columns") as advance:
        for cells in columns:
            read[cells.name] = typed(cells, usual, options)
            advance(1)
    return pd.DataFrame(read)
