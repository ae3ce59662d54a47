"""Find the table among titles, units, notes and empty rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from treelab.tables.options import Options, TableError, note
from treelab.tables.sources import SPARE_ROWS, Row, check_size
from treelab.tables.spellings import is_figure, is_missing, tidy

FOOTNOTE = re.compile(r"[#*].* |```|(sources?|notes?)\s*:", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """Column names, and the data rows by their number in the file."""

    names: list[str]
    rows: dict[int, Row]


def find_table(all_rows: list[Row], options: Options, *, is_workbook: bool) -> Table:
    rows = {
        number: row
        for number, row in enumerate(all_rows, start=1)
        if "".join(row).strip() and number not in options.skip_rows
    }
    if not rows:
        raise TableError("The file has no values in it. Save or download it again.")
    header = options.header or header_row(rows)
    if header not in rows:
        raise TableError(f"header={header}, but row {header} is empty. Count the rows from 1.")
    names = tidied(rows[header])
    if header > min(rows) and not options.header:
        note(f"Took the column names from row {header}, and left out the rows above it.")
    body = {
        number: row
        for number, row in rows.items()
        if number > header and row != rows[header]  # files joined end to end repeat their header
    }
    drop_footnotes(body, len(names))
    if not body:
        raise TableError(f"There are column names in row {header}, but no rows of data below them.")
    check_size(rows=len(body), columns=len(names), cells=len(body) * len(names))
    even_out(body, len(names), may_be_short=is_workbook)
    drop_units(body, options)
    return Table(checked_names(names, header, body), body)


def tidied(row: Row) -> list[str]:
    """The cells of a row, up to its last value."""
    cells = [tidy(cell) for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def filled(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def header_row(rows: dict[int, Row]) -> int:
    """The first row that spans the table. Titles and export details fill only a cell or two."""
    top = {number: tidied(rows[number]) for number in islice(rows, SPARE_ROWS)}
    # A well-filled row shows the table's extent. The very fullest may be one that has slipped.
    typical = sorted(top.values(), key=lambda cells: len(filled(cells)))[3 * len(top) // 4]
    width = len(filled(typical))
    start = typical.index(filled(typical)[0])  # a table need not start in column A

    def spans_table(cells: list[str]) -> bool:
        count = len(filled(cells))
        is_wide = 2 * count > width and (count > 2 or len(cells) >= len(typical))
        # The name of the first column may be blank: pandas and R leave it so above row labels.
        return is_wide or 1 + len(filled(cells[start + 1 :])) >= width

    def is_full_of_names(cells: list[str]) -> bool:
        return len({cell for cell in cells if not (is_missing(cell) or is_figure(cell))}) >= width

    first, *below = [number for number, cells in top.items() if spans_table(cells)]
    # A wide title stands apart from the real names. Names of groups of columns have gaps or repeat.
    is_heading = first + 1 not in rows or len({"", *top[first][start + 1 :]}) < width
    has_names_below = len(below) > 1 and is_full_of_names(top[below[0]])
    if is_heading and has_names_below and any(map(is_figure, top[below[1]])):
        return below[0]
    if figures := [cell for cell in top[first] if is_figure(cell)]:
        raise TableError(
            f"Row {first} should hold the column names, but {figures[0]!r} looks like data. Give "
            f"every column a name above it, or point to the row of names, as in header={first}."
        )
    return first


def drop_footnotes(body: dict[int, Row], width: int) -> None:
    """Leave out lone cells at the end that are marked as notes, or are sentences set apart."""
    lone = list(takewhile(lambda number: len(filled(body[number])) == 1, reversed(body)))[::-1]
    for at, number in enumerate(lone if width > 1 else []):
        cell = filled(body[number])[0].strip()
        is_sentence = len(cell.split()) > 2 and not is_figure(cell)
        if FOOTNOTE.match(cell) or (is_sentence and number - 1 not in body):
            note(f"Left out the notes below the table, from row {number} ({cell[:40]!r}).")
            for footnote in lone[at:]:
                del body[footnote]
            return


def even_out(body: dict[int, Row], width: int, *, may_be_short: bool) -> None:
    """Give every row `width` cells. In a text file, a row of another length may have slipped."""
    for number, row in body.items():
        if len(row) == width:
            continue
        if extra := filled(row[width:]):
            raise TableError(
                f"Row {number} has a value, {extra[0]!r}, beyond the last column name. Name that "
                "column, put quotes round any cell that holds the separator, or pass header= if "
                f"the names are in another row. To leave the row out, pass skip_rows=[{number}]."
            )
        if len(row) < width and not may_be_short:
            raise TableError(
                f"Row {number} has {len(row)} of the {width} cells, so the file may be cut short "
                f"or a cell lost. Complete the row, or leave it out with skip_rows=[{number}]."
            )
        body[number] = row[:width] + ("",) * (width - len(row))


def drop_units(body: dict[int, Row], options: Options) -> None:
    """A first row is units if it has symbols only where the rows below it have numbers or dates."""
    first, *below = islice(body, 20)

    def is_unit(at: int, cell: str) -> bool:
        values = [value for number in below if not is_missing(value := tidy(body[number][at]))]
        is_bracketed = cell[0] + cell[-1] in ("()", "[]")
        is_symbol = len(cell) <= 5 and all(map(is_figure, values))
        return bool(values) and not is_figure(cell) and (is_bracketed or is_symbol)

    words = {
        at: cell
        for at, cell in enumerate(tidied(body[first]))
        if not (is_missing(cell) or cell in options.missing)
    }
    if words and all(is_unit(at, cell) for at, cell in words.items()):
        note(f"Left out row {first}, which holds units ({', '.join(words.values())}).")
        del body[first]


def checked_names(names: list[str], header: int, body: dict[int, Row]) -> list[str]:
    """One name for each column; "" marks an empty column that only spaces the others out."""
    names = [" ".join(name.split()) for name in names]
    for at, name in enumerate(names):
        if not name and any(row[at].strip() for row in body.values()):
            names[at] = f"column_{at + 1}"
            note(f"Called a column with no name {names[at]!r}. Drop it if it only labels the rows.")
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise TableError(
            f"Row {header} names two columns {repeated[0]!r}. Rename one of them, or pass header= "
            "if the names are in another row."
        )
    return names
